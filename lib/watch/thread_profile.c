#include "watch/thread_profile.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/memory.h"
#include "runtime/loader_hook.h"
#include "watch/source_line.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TICKS_PER_SAMPLE = 1 << 25, TICKS_BETWEEN_POLLS = 1 << 13, PROBES = 32, DEEPEST_BINDING = 4 * KIB };

_Atomic bool is_watched;
static _Atomic(struct thread_profile *) newest;

uint64_t ticks_now(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    return clock_nanoseconds();
#endif
}

struct thread_profile *thread_profiles(void)
{
    return atomic_load(&newest);
}

static COLD struct thread_profile *find_profile(struct endpoint *home)
{
    struct thread_profile *profile = thread_profiles();
    while (profile && (profile->thread != current_thread || profile->home != home))
        profile = profile->next;
    if (profile)
        return profile;
    profile = allocate_zeroed(1, sizeof *profile);
    profile->thread = current_thread;
    profile->home = home;
    profile->address = home->address;
    profile->left = ticks_now();
    profile->events = *settings.trace ? allocate_zeroed(TRACED_EVENTS, sizeof *profile->events) : NULL;
    pthread_mutex_init(&profile->waits_lock, NULL);
    while (!atomic_compare_exchange_weak(&newest, &profile->next, profile)) {
    }
    return profile;
}

/* A binding's frame has a fixed size, so one walk of the stack shows for good where the program's address lies. */
__attribute__((no_sanitize("address", "thread"))) static COLD size_t find_outer_address(uintptr_t address,
                                                                                        const uintptr_t *frame)
{
    Dl_info caller;
    if (dladdr((void *)address, &caller) && strstr(caller.dli_fname, LOADER_FILE))
        return SIZE_MAX; /* the call is not the program's */
    struct call_stack stack = call_stack_here();
    uint64_t outer = program_frame(getpid(), &stack);
    for (size_t distance = 1; outer && outer != address && distance < DEEPEST_BINDING; distance++)
        if (frame[distance] == outer)
            return distance;
    return 0;
}

/* In a table that is too full, a site loses its address. */
static struct call_site *site_of(struct thread_profile *profile, const char *call, uintptr_t address,
                                 const uintptr_t *frame)
{
    size_t first = (address ^ (uintptr_t)call) * HASH_MULTIPLIER >> 32;
    for (size_t probe = 0; probe < (address ? PROBES : PROFILED_SITES); probe++) {
        struct call_site *site = &profile->sites[(first + probe) % PROFILED_SITES];
        const char *held = atomic_load_explicit(&site->call, memory_order_relaxed); /* our own */
        if (likely(held == call && site->address == address))
            return site;
        if (!held) {
            site->address = address;
            site->outer_distance = frame ? find_outer_address(address, frame) : 0;
            atomic_store(&site->call, call);
            return site;
        }
    }
    return address ? site_of(profile, call, 0, NULL) : &profile->sites[0];
}

OUT_OF_LINE void watch_enter_call(const char *call, void *return_address)
{
    struct thread *self = thread_self();
    struct thread_profile *profile = self->profile;
    if (profile && profile->depth > 0) {
        profile->depth++;
        return;
    }
    struct endpoint *home = endpoint_of_caller();
    if (unlikely(!home))
        return;
    if (unlikely(!profile || profile->home != home))
        profile = self->profile = find_profile(home);
    const uintptr_t *frame = __builtin_frame_address(0);
    profile->current = site_of(profile, call, (uintptr_t)return_address, frame);
    if (unlikely(profile->current->outer_distance == SIZE_MAX))
        return;
    profile->depth = 1;
    if (profile->current->outer_distance)
        profile->current = site_of(profile, call, frame[profile->current->outer_distance], NULL);
    profile->entered = ticks_now();
    bool is_polling = profile->idle > 0 && profile->entered - profile->left < TICKS_BETWEEN_POLLS;
    if (!is_polling) {
        profile->idle = 0;
        profile->turned = profile->entered;
        counter_add(&profile->current->before, profile->entered - profile->left);
    }
}

static COLD void sample_scheduler(struct thread_profile *profile)
{
    char line[80] = "", *rest;
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    if (!file)
        return;
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);
    strtoull(line, &rest, 10);
    uint64_t delay = strtoull(rest, NULL, 10);
    if (profile->sampled && delay > profile->kernel_delay)
        counter_add(&profile->ready_nanoseconds, delay - profile->kernel_delay);
    profile->kernel_delay = delay;
    profile->sampled = profile->left;
}

static void add_event(struct thread_profile *profile, struct trace_event event)
{
    if (profile->event_count < TRACED_EVENTS)
        profile->events[profile->event_count] = event;
    profile->event_count++;
}

static void note_depth(_Atomic uint64_t *deepest, const _Atomic uint64_t *depth)
{
    /* Relaxed: samples. */
    uint64_t now = atomic_load_explicit(depth, memory_order_relaxed);
    if (now > atomic_load_explicit(deepest, memory_order_relaxed))
        atomic_store_explicit(deepest, now, memory_order_relaxed);
}

struct thread_profile *thread_profile_of_call(void)
{
    struct thread_profile *profile = thread_self()->profile;
    return profile && profile->depth > 0 ? profile : NULL;
}

OUT_OF_LINE int watch_leave_call(int code)
{
    struct thread_profile *profile = thread_profile_of_call();
    if (!profile || --profile->depth > 0 || !endpoint_at(0))
        return code;
    profile->left = ticks_now();
    counter_add(&profile->current->count, 1);
    counter_add(&profile->current->inside, profile->left - profile->entered);
    note_depth(&profile->deepest_posted, &profile->home->slot->posted_receives);
    note_depth(&profile->deepest_unexpected, &profile->home->slot->unexpected_messages);
    if (unlikely(profile->events))
        add_event(profile, (struct trace_event){profile->entered, profile->left, profile->current, false});
    if (unlikely(profile->left - profile->sampled > TICKS_PER_SAMPLE))
        sample_scheduler(profile);
    return code;
}

OUT_OF_LINE void watch_turn(const struct endpoint *endpoint, bool progressed)
{
    struct thread_profile *profile = thread_profile_of_call();
    if (!profile)
        return;
    uint64_t now = ticks_now();
    profile->idle += progressed ? 0 : now - profile->turned;
    profile->turned = now;
    if (!progressed || profile->idle == 0)
        return;
    address_t peer = atomic_load_explicit(&endpoint->last_partner, memory_order_relaxed); /* a sample */
    if (endpoint != profile->home && endpoint->slot->is_route)
        peer -= (address_t)endpoint->index;
    struct wait_sum *sum = table_get(&profile->waits, table_key_of(peer));
    if (!sum) {
        sum = allocate_zeroed(1, sizeof *sum);
        sum->peer = peer;
        pthread_mutex_lock(&profile->waits_lock);
        table_set(&profile->waits, table_key_of(peer), sum);
        pthread_mutex_unlock(&profile->waits_lock);
    }
    counter_add(&sum->ticks, profile->idle);
    profile->idle = 0;
}

/* Messages with one envelope are received in order, so both sides come to the same identity by counting. */
void thread_profile_note_message(struct envelope envelope, int destination, bool is_arrival)
{
    static pthread_mutex_t counts_lock = PTHREAD_MUTEX_INITIALIZER;
    static struct table counts;
    struct thread_profile *profile = thread_profile_of_call();
    if (!profile || !profile->events || profile->event_count >= TRACED_EVENTS || envelope.source < 0 || destination < 0)
        return;
    struct table_key key = {digest_add_ints(envelope.context, (int[]){envelope.source, envelope.tag, destination}, 3),
                            is_arrival};
    pthread_mutex_lock(&counts_lock);
    uintptr_t count = (uintptr_t)table_get(&counts, key) + 1;
    table_set(&counts, key, (void *)count);
    pthread_mutex_unlock(&counts_lock);
    add_event(profile, (struct trace_event){ticks_now(), digest_add(key.first, count), NULL, is_arrival});
}
