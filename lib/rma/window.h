/* Windows. A handle is one rank's view and belongs to that rank's endpoint, whose lock covers what is not atomic. */
#pragma once

#include "base/handle_numbers.h"
#include "base/sanitizer.h"
#include "comm/comm.h"
#include "rma/hints.h"
#include "rma/placement.h"

enum { WINDOW_MAGIC = 0x57696e64, NO_RANK = INT32_MIN };

/* The access epoch. In the last two, an operation may go to any rank with nothing to note or to check. */
enum epoch {
    EPOCH_NONE,
    EPOCH_FENCED, /* after a fence, and no epoch until an operation makes it one */
    EPOCH_START,
    EPOCH_LOCKS,
    EPOCH_FENCE,
    EPOCH_LOCK_ALL,
};

struct window {
    struct handle_number number;

    /* What a direct operation reads. The atomics change under the lock and are read relaxed, since the program orders
     * an operation after the call that opens its epoch, and a flush after the operations that it completes. */
    uint32_t magic; /* WINDOW_MAGIC while its handle is valid */
    int size;
    _Atomic(enum epoch) epoch;
    _Atomic int last_locked; /* a rank that MPI_Win_lock has locked, or NO_RANK */
    _Atomic int busy_count;  /* the length of `busy` */
    bool ordered;
    const struct site *sites;
    struct control *control;         /* our own */
    struct thread *lock_free_thread; /* the one that may accumulate without the guard */

    struct comm_core core;
    struct placement *placement;
    struct session *session; /* or NULL */
    struct window_hints hints;
    struct attributes attributes;
    struct { /* the predefined attributes, which users get pointers to */
        void *base;
        MPI_Aint size;
        int disp_unit;
        int flavor;
        int model;
    } own;

    struct registration *registration; /* of our memory, or NULL */
    struct rank_table *keys;           /* of every rank's, or NULL if nothing goes by RDMA */

    /* As an origin. */
    struct table targets; /* by rank, and only those that have needed a record */
    struct list busy;     /* targets that may not have applied all we sent, or that have an error to report */
    int lock_count;       /* in EPOCH_LOCKS */
    bool lock_all_unchecked;
    bool was_turned_away;   /* by a target; see failure.h */
    struct list late_locks; /* targets on other nodes that MPI_Win_lock_all has come to lock */
    struct list overtaken;  /* those among them at whose locks we owe a turn in the queue */
    int started_count;
    struct target **started;         /* in EPOCH_START */
    _Atomic bool awaits_lock;        /* some thread has its wait in `control` */
    uint64_t searches_started;       /* see deadlock.h */
    struct table searches_passed_on; /* by first rank: the latest number, in place of a pointer */

    /* As a target. */
    bool exposed; /* between post and wait */
    int exposed_to;
    _Atomic int completions;
    struct list remote_waiters; /* origins on other nodes that wait for our lock */
};

static inline MPI_Win window_handle(struct window *window)
{
    return (MPI_Win)window;
}

static ALWAYS_INLINE bool window_is_valid(MPI_Win handle)
{
    return likely(!handle_is_predefined(handle) && ((struct window *)handle)->magic == WINDOW_MAGIC);
}

COLD int error_bad_window(MPI_Win handle);

static ALWAYS_INLINE int window_resolve(MPI_Win handle, struct window **window)
{
    *window = (struct window *)handle;
    if (!window_is_valid(handle))
        return error_never_success(error_bad_window(handle));
    return MPI_SUCCESS;
}

static ALWAYS_INLINE enum epoch window_epoch(const struct window *window)
{
    return atomic_load_explicit(&window->epoch, memory_order_relaxed);
}

static inline void window_set_epoch(struct window *window, enum epoch epoch)
{
    atomic_store_explicit(&window->epoch, epoch, memory_order_relaxed);
}

static ALWAYS_INLINE bool window_is_last_locked(const struct window *window, int rank)
{
    return rank == atomic_load_explicit(&window->last_locked, memory_order_relaxed);
}

static inline struct attribute_holder window_attribute_holder(struct window *window)
{
    return (struct attribute_holder){OBJECT_WIN, window, &window->attributes};
}

/* Tells ThreadSanitizer of each point where a thread synchronizes or serves a packet. */
static inline void window_show_order(const struct window *window)
{
    sanitizer_acquire(window->placement);
    sanitizer_release(window->placement);
}

/* Accepts MPI_PROC_NULL. */
int window_check_rank(const struct window *window, int rank);

int window_set_info(struct window *window, const struct info *info);
struct info *window_get_info(struct window *window);

/* What MPI_Win_shared_query reports: an empty site for a rank that loads and stores do not reach. */
struct site window_shared_site(const struct window *window, int rank);
