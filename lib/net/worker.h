/* The network side of a FIFO: one UCX worker. Only the endpoint that owns the FIFO uses it, under that endpoint's lock.
 * What arrives is queued or counted, and the endpoint looks after it has polled. */
#pragma once

#include "base/compiler.h"
#include "base/list.h"
#include "base/table.h"
#include "fifo/address.h"

/* The kinds of active message. Each starts with its receiver's key, and one that does not is dropped. */
enum handler { HANDLER_BATCH, HANDLER_PAYLOAD, HANDLER_STRIPE, HANDLER_GREETING, HANDLER_CONVOY };

struct borrowed;

/* Reads a batch as it arrives, after those that are queued, and must not poll. If it returns false, the batch is
 * queued. */
typedef bool batch_opener(void *state, const void *data, size_t bytes, struct borrowed *payload);

struct worker {
    alignas(CACHE_LINE) struct ucp_worker *ucx;
    uint64_t key;
    struct table connections; /* by the address of the FIFO that they lead to */
    struct list batches;      /* that have arrived */
    struct list finished;     /* RDMA transfers */
    struct list postponed;
    batch_opener *opener; /* during a poll */
    void *opener_state;
    bool is_polling;

    struct table sentinels; /* connections, by node */
    struct list payloads;   /* borrowed */
    struct list keys;       /* borrowed */
    unsigned payloads_out;  /* sent, and neither fetched nor declined */
    int fifo;
    int descriptor;
    bool is_watched;
    bool was_greeted;

    _Atomic(struct list *) from_convoys; /* batches that other threads have handed over, the latest first */
};

/* Only workers.c sets it. */
extern struct worker *all_workers;

static inline struct worker *worker_at(int fifo)
{
    return &all_workers[fifo];
}

/* Returns whether anything happened. `opener` may be NULL. */
bool worker_poll(struct worker *worker, batch_opener *opener, void *state);

/* Work that cannot be done inside a poll, and is run as that ends. */
struct postponed {
    struct list link;
    void (*run)(struct postponed *postponed);
};

static inline void worker_postpone(struct worker *worker, struct postponed *postponed)
{
    list_append(&worker->postponed, &postponed->link);
}

/* Has the worker's next event reported once to the helper. False if there is an event already. */
bool worker_arm(struct worker *worker);

/* Undoes that for one who is polling. Even a spent arming costs the kernel a further step for each arrival. */
void worker_unwatch(struct worker *worker);

static inline bool worker_is_connected(const struct worker *worker)
{
    return worker->connections.count > 0 || worker->was_greeted;
}

/* Whether what has arrived starts with this process's key. */
bool worker_admits(const struct worker *worker, const void *message, size_t bytes);

/* A payload or a remote key, which UCX wants back before the worker ends. */
struct borrowed {
    struct list link;
    void *object;
    size_t bytes; /* of a payload */
    int process;  /* that it comes from */
};

struct borrowed *borrowed_new(struct list *list, void *object, int process);
void *borrowed_release(struct borrowed *borrowed);
