/* What Weft knows about a thread. A record outlives its thread and goes to a later one, so pointers to it stay good. */
#pragma once

#include "base/compiler.h"
#include "base/settings.h"
#include "base/yield.h"

#include <pthread.h>

enum { SPARE_NUMBERS = 64 };

struct endpoint;
struct owner_lock;

struct thread {
    /* The thread writes these, and others read them; MPIX_Free_endpoints also clears `attached`. */
    _Atomic(struct owner_lock *) holding; /* the lock it holds by bias */
    _Atomic(struct endpoint *) attached;

    _Atomic uint32_t alerts; /* a count, above a bit that says that it sleeps on the word */

    /* Only the thread itself uses these. */
    struct endpoint *stepping; /* the endpoint whose step, schedule call or reduction it is running */
    const char *call;          /* the latest MPI call of its that may block */
    unsigned spin_turns;       /* how long it spins before it yields; learnt from past waits */
    unsigned sleeps_owed;      /* waits in which it will sleep rather than yield */
    unsigned sleep_penalty, yields_since_loss;
    unsigned empty_polls;                /* tests and probes in vain since it last yielded */
    struct yield_gauge yields;           /* what a yield costs it */
    bool started_user_code;              /* some bit of `started_on` is set */
    uint64_t started_on[MAX_FIFOS / 64]; /* endpoints where it started operations that need the user's code */
    uint64_t routes_used;              /* a bit for each of the first endpoints that it may have been the last to use */
    struct thread_profile *profile;    /* the latest that it wrote to */
    uint64_t polling_since, polled_at; /* of its latest run of polls in vain, by a coarse clock */
    int polling_on; /* one more than the index of the endpoint where that run has a wait record, or 0 */
    int spare_number_count;
    int spare_numbers[SPARE_NUMBERS]; /* for handles; they pass to the record's next thread */

    /* Under the registry's lock. */
    bool alive;
    struct thread *next;

    struct seat *seat; /* see progress/baton.h */
};

extern THREAD_LOCAL struct thread *current_thread;

COLD __attribute__((returns_nonnull)) struct thread *thread_enrol(void);

static ALWAYS_INLINE struct thread *thread_self(void)
{
    struct thread *self = current_thread;
    return likely(self) ? self : thread_enrol();
}

/* As its yields have shown. */
static inline bool thread_shares_its_core(void)
{
    enum { FEW_SPIN_TURNS = 32 };
    return thread_self()->spin_turns < FEW_SPIN_TURNS;
}

/* Whether the endpoints were created with mpix_world=endpoints. Changes only in Create and Free. */
extern bool world_is_endpoints;

/* In that case the endpoint that this thread works for, if any. Otherwise NULL. */
static inline struct endpoint *thread_world_rank(void)
{
    if (!world_is_endpoints)
        return NULL;
    struct thread *self = thread_self();
    return self->stepping ? self->stepping : atomic_load(&self->attached);
}

/* `attach` runs on each thread of a thread rank as it enrols, and `detach` on each thread that exits while attached. */
void thread_set_attachment_calls(void (*attach)(struct endpoint *endpoint), void (*detach)(void));

void thread_detach_all(void);

/* Starts a thread of the library's own, which takes none of the program's signals. `name` is at most 15 characters. */
int thread_start(const char *name, void *(*run)(void *), void *argument, pthread_t *started);

/* Tells a thread that something it watches has happened. An alert may be stale, so it proves nothing. */
void thread_alert(struct thread *thread);
void thread_alert_all(void);

static inline uint32_t thread_alert_count(const struct thread *self)
{
    return atomic_load(&self->alerts) / 2;
}

/* Returns at once if the count has moved on from `seen`. */
void thread_await_alert(struct thread *self, uint32_t seen, uint64_t nanoseconds);
