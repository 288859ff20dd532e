#include "watch/thread_profile.h"

#include "base/memory.h"
#include "base/rank_host.h"
#include "base/seed.h"
#include "progress/baton.h"
#include "rma/late_copies.h"
#include "scheduler/fiber.h"
#include "watch/stopwatch.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    TICKS_PER_SCHEDULER_SAMPLE = 1 << 25,
    TICKS_BETWEEN_POLLS = 1 << 13, /* a thread that comes back this soon after a vain test is still waiting */
    SITE_PROBES = 32,
    MOST_BINDING_WORDS = 4 * KIB,
};

_Atomic bool is_watched;
static _Atomic(struct thread_profile *) newest;

static ALWAYS_INLINE void set_sample(_Atomic uint64_t *figure, uint64_t value)
{
    atomic_store_explicit(figure, value, memory_order_relaxed);
}

/* The cores' counters may differ a little, and a thread that moves must not see time run backwards. */
static ALWAYS_INLINE uint64_t ticks_no_earlier_than(uint64_t earlier)
{
    uint64_t now = ticks_now();
    return likely(now > earlier) ? now : earlier;
}

struct thread_profile *thread_profiles(void)
{
    return atomic_load(&newest);
}

struct thread_profile *thread_profile_of_call(void)
{
    struct thread_profile *profile = thread_self()->profile;
    return profile && profile->depth > 0 ? profile : NULL;
}

void thread_profile_add_event(struct thread_profile *profile, struct trace_event event)
{
    uint64_t count = sample_of(&profile->event_count);
    if (count < TRACED_EVENTS)
        profile->events[count] = event;
    atomic_store_explicit(&profile->event_count, count + 1, memory_order_release); /* to trace_print() */
}

static ALWAYS_INLINE bool is_of_this_period(const struct thread_profile *profile)
{
    /* Relaxed: a late sight only misses a call. */
    return atomic_load_explicit(&profile->period, memory_order_relaxed) ==
           atomic_load_explicit(&stopwatch_period, memory_order_relaxed);
}

/* The last period may have ended in the middle of a call. */
static COLD void begin_period(struct thread_profile *profile)
{
    profile->depth = 0;
    profile->outside = 0;
    set_sample(&profile->idle, 0);
    profile->scheduler_sampled = 0;
    uint64_t now = ticks_now();
    set_sample(&profile->began, now);
    set_sample(&profile->left, now);
    set_sample(&profile->nanoseconds_without_core, 0);
    set_sample(&profile->deepest_posted, 0);
    set_sample(&profile->deepest_unexpected, 0);
    for (int size = 0; size < SIZE_CLASSES; size++)
        set_sample(&profile->sizes[size], 0);
    for (struct call_site *site = profile->sites; site < profile->sites + PROFILED_SITES; site++) {
        set_sample(&site->count, 0);
        set_sample(&site->inside, 0);
        set_sample(&site->before, 0);
    }
    size_t cursor = 0;
    for (struct peer_wait *wait; (wait = table_next(&profile->waits, &cursor));)
        set_sample(&wait->ticks, 0);
    callers_forget_times(&profile->stacks);
    timeline_begin(&profile->timeline, now);
    atomic_store(&profile->period, atomic_load(&stopwatch_period));
}

static COLD struct thread_profile *find_profile(struct endpoint *home)
{
    for (struct thread_profile *profile = thread_profiles(); profile; profile = profile->next)
        if (profile->thread == current_thread && profile->home == home)
            return profile;

    struct thread_profile *profile = allocate_zeroed(1, sizeof *profile);
    profile->thread = current_thread;
    profile->home = home;
    profile->address = home->address;
    if (*settings.trace)
        profile->events = allocate_zeroed(TRACED_EVENTS, sizeof *profile->events);
    pthread_mutex_init(&profile->waits_lock, NULL);
    callers_init(&profile->stacks);
    while (!atomic_compare_exchange_weak(&newest, &profile->next, profile)) {
    }
    return profile;
}

/* A binding's stack frame has a fixed size, so one walk of the stack shows for good where the program's return
 * address lies. */
__attribute__((no_sanitize("address", "thread"))) static COLD void find_caller(struct call_site *site,
                                                                               const uintptr_t *stack)
{
    site->is_weft = ranks_are_hosted() && !hosted_rank();
    if (site->is_weft)
        return;
    struct call_stack callers = call_stack_here();
    uint64_t in_program = program_frame(getpid(), &callers);
    if (in_program == 0 || in_program == site->address)
        return;
    for (size_t words = 1; words < MOST_BINDING_WORDS && !site->binding_words; words++)
        if (stack[words] == in_program)
            site->binding_words = words;
}

/* NULL if none of the places that it probes is free. Without `stack`, the address is known to be the program's. */
static struct call_site *probe_for_site(struct thread_profile *profile, const char *call, uintptr_t address,
                                        const uintptr_t *stack, size_t probes)
{
    size_t first = (address ^ (uintptr_t)call) * HASH_MULTIPLIER >> 32;
    for (size_t probe = 0; probe < probes; probe++) {
        struct call_site *site = &profile->sites[(first + probe) % PROFILED_SITES];
        const char *held = atomic_load_explicit(&site->call, memory_order_relaxed); /* our own */
        if (likely(held == call && site->address == address))
            return site;
        if (!held) {
            site->address = address;
            if (stack)
                find_caller(site, stack);
            atomic_store(&site->call, call);
            return site;
        }
    }
    return NULL;
}

/* In a table that is too full, a site loses its address. */
static struct call_site *site_of(struct thread_profile *profile, const char *call, uintptr_t address,
                                 const uintptr_t *stack)
{
    struct call_site *site = probe_for_site(profile, call, address, stack, SITE_PROBES);
    if (unlikely(!site))
        site = probe_for_site(profile, call, 0, NULL, PROFILED_SITES);
    return likely(site) ? site : &profile->sites[0];
}

/* The hooks are cold to their callers, which would keep the compiler from inlining anything into them. */
__attribute__((flatten)) void watch_enter_call(const char *call, void *return_address)
{
    if (job_is_seeded()) {
        baton_enter_call();
        late_copies_land(NULL);
    }
    struct thread *self = thread_self();
    struct thread_profile *profile = self->profile;
    if (profile && profile->depth > 0 && is_of_this_period(profile)) {
        profile->depth++;
        return;
    }
    struct endpoint *home = endpoint_of_caller();
    if (unlikely(!home))
        return;
    if (unlikely(!profile || profile->home != home)) {
        profile = find_profile(home);
        self->profile = profile;
    }
    if (unlikely(!is_of_this_period(profile)))
        begin_period(profile);

    const uintptr_t *stack = __builtin_frame_address(0);
    struct call_site *site = site_of(profile, call, (uintptr_t)return_address, stack);
    if (unlikely(site->is_weft))
        return;
    if (site->binding_words)
        site = site_of(profile, call, stack[site->binding_words], NULL);
    atomic_store_explicit(&profile->current, site, memory_order_release); /* to add_open_call() */
    profile->depth = 1;
    profile->involves_others = false;

    uint64_t left = sample_of(&profile->left), now = ticks_no_earlier_than(left), away = now - left;
    set_sample(&profile->entered, now);
    bool is_polling = sample_of(&profile->idle) > 0 && away < TICKS_BETWEEN_POLLS;
    if (!is_polling) {
        set_sample(&profile->idle, 0);
        set_sample(&profile->last_turn, now);
        profile->outside += away;
    }
}

/* The second figure of schedstat is the time that the thread has spent on a run queue. */
static COLD void sample_scheduler(struct thread_profile *profile, uint64_t now)
{
    bool is_first = profile->scheduler_sampled == 0;
    profile->scheduler_sampled = now;
    if (current_fiber) { /* it shares its core on purpose, and would have to leave its runner to read the file */
        set_sample(&profile->takes_turns, true);
        return;
    }
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    if (!file)
        return;
    uint64_t delay;
    if (fscanf(file, "%*u %" SCNu64, &delay) == 1) {
        if (!is_first && delay > profile->scheduler_delay)
            counter_add(&profile->nanoseconds_without_core, delay - profile->scheduler_delay);
        profile->scheduler_delay = delay;
    }
    fclose(file);
}

static void note_depth(_Atomic uint64_t *deepest, const _Atomic uint64_t *depth)
{
    uint64_t now = sample_of(depth);
    if (now > sample_of(deepest))
        set_sample(deepest, now);
}

__attribute__((flatten)) int watch_leave_call(int code)
{
    if (job_is_seeded())
        baton_leave_call();
    struct thread_profile *profile = thread_profile_of_call();
    if (!profile)
        return code;
    profile->depth--;
    bool library_has_stopped = !endpoint_at(0);
    if (profile->depth > 0 || library_has_stopped)
        return code;

    struct call_site *site = current_site(profile);
    uint64_t entered = sample_of(&profile->entered), now = ticks_no_earlier_than(entered);
    set_sample(&profile->left, now);
    counter_add(&site->count, 1);
    counter_add(&site->inside, now - entered);
    timeline_add_call(&profile->timeline, entered, now);
    /* Nobody waits for a local call such as MPI_Comm_size, so the time before it goes to the next that is not. */
    bool may_block = current_thread->call == atomic_load_explicit(&site->call, memory_order_relaxed); /* our own */
    uint64_t before = may_block || profile->involves_others ? profile->outside : 0;
    counter_add(&site->before, before);
    profile->outside -= before;
    callers_count_call(&profile->stacks, site, site->address, (struct call_time){now - entered, before});
    note_depth(&profile->deepest_posted, &profile->home->slot->posted_receives);
    note_depth(&profile->deepest_unexpected, &profile->home->slot->unexpected_messages);
    if (unlikely(profile->events))
        thread_profile_add_event(profile, (struct trace_event){TRACE_CALL, entered, .end = now, .site = site});
    if (unlikely(now - profile->scheduler_sampled > TICKS_PER_SCHEDULER_SAMPLE))
        sample_scheduler(profile, now);
    return code;
}

static struct peer_wait *wait_for(struct thread_profile *profile, address_t peer)
{
    struct peer_wait *wait = table_get(&profile->waits, table_key_of(peer));
    if (wait)
        return wait;
    wait = allocate_zeroed(1, sizeof *wait);
    wait->peer = peer;
    pthread_mutex_lock(&profile->waits_lock);
    table_set(&profile->waits, table_key_of(peer), wait);
    pthread_mutex_unlock(&profile->waits_lock);
    return wait;
}

__attribute__((flatten)) void watch_turn(const struct endpoint *endpoint, bool progressed)
{
    struct thread_profile *profile = thread_profile_of_call();
    if (!profile)
        return;
    profile->involves_others = true;
    uint64_t now = ticks_no_earlier_than(sample_of(&profile->last_turn));
    if (!progressed)
        counter_add(&profile->idle, now - sample_of(&profile->last_turn));
    set_sample(&profile->last_turn, now);
    if (!progressed || sample_of(&profile->idle) == 0)
        return;

    address_t peer = atomic_load_explicit(&endpoint->last_partner, memory_order_relaxed); /* a sample */
    if (endpoint != profile->home && endpoint->slot->is_route)
        peer -= (address_t)endpoint->index;
    counter_add(&wait_for(profile, peer)->ticks, sample_of(&profile->idle));
    set_sample(&profile->idle, 0);
}
