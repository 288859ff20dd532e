#include "endpoint/ledger.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/memory.h"
#include "base/source_line.h"
#include "runtime/loader_hook.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TICKS_PER_SAMPLE = 1 << 25, TICKS_BETWEEN_POLLS = 1 << 13, PROBES = 32, DEEPEST_BINDING = 4 * KIB };

_Atomic bool is_watched;
static _Atomic(struct ledger *) newest;

uint64_t ticks_now(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    return clock_nanoseconds();
#endif
}

struct ledger *ledgers(void)
{
    return atomic_load(&newest);
}

static COLD struct ledger *find_ledger(struct endpoint *home)
{
    struct ledger *ledger = ledgers();
    while (ledger && (ledger->thread != current_thread || ledger->home != home))
        ledger = ledger->next;
    if (ledger)
        return ledger;
    ledger = allocate_zeroed(1, sizeof *ledger);
    ledger->thread = current_thread;
    ledger->home = home;
    ledger->address = home->address;
    ledger->left = ticks_now();
    ledger->events = *settings.trace ? allocate_zeroed(TRACED_EVENTS, sizeof *ledger->events) : NULL;
    pthread_mutex_init(&ledger->waits_lock, NULL);
    while (!atomic_compare_exchange_weak(&newest, &ledger->next, ledger)) {
    }
    return ledger;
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
static struct call_site *site_of(struct ledger *ledger, const char *call, uintptr_t address, const uintptr_t *frame)
{
    size_t first = (address ^ (uintptr_t)call) * HASH_MULTIPLIER >> 32;
    for (size_t probe = 0; probe < (address ? PROBES : LEDGER_SITES); probe++) {
        struct call_site *site = &ledger->sites[(first + probe) % LEDGER_SITES];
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
    return address ? site_of(ledger, call, 0, NULL) : &ledger->sites[0];
}

OUT_OF_LINE void ledger_enter(const char *call, void *return_address)
{
    struct thread *self = thread_self();
    struct ledger *ledger = self->ledger;
    if (ledger && ledger->depth > 0) {
        ledger->depth++;
        return;
    }
    struct endpoint *home = endpoint_of_caller();
    if (unlikely(!home))
        return;
    if (unlikely(!ledger || ledger->home != home))
        ledger = self->ledger = find_ledger(home);
    const uintptr_t *frame = __builtin_frame_address(0);
    ledger->current = site_of(ledger, call, (uintptr_t)return_address, frame);
    if (unlikely(ledger->current->outer_distance == SIZE_MAX))
        return;
    ledger->depth = 1;
    if (ledger->current->outer_distance)
        ledger->current = site_of(ledger, call, frame[ledger->current->outer_distance], NULL);
    ledger->entered = ticks_now();
    bool is_polling = ledger->idle > 0 && ledger->entered - ledger->left < TICKS_BETWEEN_POLLS;
    if (!is_polling) {
        ledger->idle = 0;
        ledger->turned = ledger->entered;
        counter_add(&ledger->current->before, ledger->entered - ledger->left);
    }
}

static COLD void sample_scheduler(struct ledger *ledger)
{
    char line[80] = "", *rest;
    FILE *file = fopen("/proc/thread-self/schedstat", "re");
    if (!file)
        return;
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);
    strtoull(line, &rest, 10);
    uint64_t delay = strtoull(rest, NULL, 10);
    if (ledger->sampled && delay > ledger->kernel_delay)
        counter_add(&ledger->ready_nanoseconds, delay - ledger->kernel_delay);
    ledger->kernel_delay = delay;
    ledger->sampled = ledger->left;
}

static void add_event(struct ledger *ledger, struct trace_event event)
{
    if (ledger->event_count < TRACED_EVENTS)
        ledger->events[ledger->event_count] = event;
    ledger->event_count++;
}

static void note_depth(_Atomic uint64_t *deepest, const _Atomic uint64_t *depth)
{
    /* Relaxed: samples. */
    uint64_t now = atomic_load_explicit(depth, memory_order_relaxed);
    if (now > atomic_load_explicit(deepest, memory_order_relaxed))
        atomic_store_explicit(deepest, now, memory_order_relaxed);
}

struct ledger *ledger_of_call(void)
{
    struct ledger *ledger = thread_self()->ledger;
    return ledger && ledger->depth > 0 ? ledger : NULL;
}

OUT_OF_LINE int ledger_leave(int code)
{
    struct ledger *ledger = ledger_of_call();
    if (!ledger || --ledger->depth > 0 || !endpoint_at(0))
        return code;
    ledger->left = ticks_now();
    counter_add(&ledger->current->count, 1);
    counter_add(&ledger->current->inside, ledger->left - ledger->entered);
    note_depth(&ledger->deepest_posted, &ledger->home->slot->posted_receives);
    note_depth(&ledger->deepest_unexpected, &ledger->home->slot->unexpected_messages);
    if (unlikely(ledger->events))
        add_event(ledger, (struct trace_event){ledger->entered, ledger->left, ledger->current, false});
    if (unlikely(ledger->left - ledger->sampled > TICKS_PER_SAMPLE))
        sample_scheduler(ledger);
    return code;
}

OUT_OF_LINE void ledger_note_turn(const struct endpoint *endpoint, bool progressed)
{
    struct ledger *ledger = ledger_of_call();
    if (!ledger)
        return;
    uint64_t now = ticks_now();
    ledger->idle += progressed ? 0 : now - ledger->turned;
    ledger->turned = now;
    if (!progressed || ledger->idle == 0)
        return;
    address_t peer = atomic_load_explicit(&endpoint->last_partner, memory_order_relaxed); /* a sample */
    if (endpoint != ledger->home && endpoint->slot->is_route)
        peer -= (address_t)endpoint->index;
    struct wait_sum *sum = table_get(&ledger->waits, table_key_of(peer));
    if (!sum) {
        sum = allocate_zeroed(1, sizeof *sum);
        sum->peer = peer;
        pthread_mutex_lock(&ledger->waits_lock);
        table_set(&ledger->waits, table_key_of(peer), sum);
        pthread_mutex_unlock(&ledger->waits_lock);
    }
    counter_add(&sum->ticks, ledger->idle);
    ledger->idle = 0;
}

/* Messages with one envelope are received in order, so both sides come to the same identity by counting. */
void ledger_note_message(struct envelope envelope, int destination, bool is_arrival)
{
    static pthread_mutex_t counts_lock = PTHREAD_MUTEX_INITIALIZER;
    static struct table counts;
    struct ledger *ledger = ledger_of_call();
    if (!ledger || !ledger->events || ledger->event_count >= TRACED_EVENTS || envelope.source < 0 || destination < 0)
        return;
    struct table_key key = {digest_add_ints(envelope.context, (int[]){envelope.source, envelope.tag, destination}, 3),
                            is_arrival};
    pthread_mutex_lock(&counts_lock);
    uintptr_t count = (uintptr_t)table_get(&counts, key) + 1;
    table_set(&counts, key, (void *)count);
    pthread_mutex_unlock(&counts_lock);
    add_event(ledger, (struct trace_event){ticks_now(), digest_add(key.first, count), NULL, is_arrival});
}
