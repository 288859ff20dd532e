/* Requests. A request belongs to one endpoint and is changed under its lock; only `state` may be read without it.
 *
 * Those with a handle come from the endpoint's pool, or are the first member of a larger object whose class frees it.
 * A blocking call keeps its own on the stack, and a schedule embeds one for each transfer. */
#pragma once

#include "base/handle_numbers.h"
#include "datatype/buffer.h"
#include "endpoint/comm_core.h"
#include "endpoint/token.h"

enum request_state { REQUEST_INACTIVE, REQUEST_ACTIVE, REQUEST_DONE };

/* What a status reports. */
struct outcome {
    int source;
    int tag;
    int error;
    bool cancelled;
    size_t bytes;
};

#define EMPTY_OUTCOME ((struct outcome){.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG})
#define OUTCOME_FROM_NOBODY ((struct outcome){.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG})

/* Told what a request still waits for: `peer` is NULL for a receive from any source. */
typedef void awaited_visitor(void *state, const struct peer *peer, const struct envelope *envelope, bool sending);

/* What differs between kinds of request. Any member may be NULL. */
struct request_class {
    /* With the lock. */
    int (*start)(struct request *request);    /* begins a persistent request, which is already marked active */
    void (*destroy)(struct request *request); /* frees the enclosing object; without it, the pool takes it back */
    void (*visit_awaited)(const struct request *request, awaited_visitor *visit, void *state);

    /* With the lock. If a contiguous receive has this, a large message may be handed to it in place of the copy into
     * its buffer: all or none, in parts that are multiples of 8 bytes and aligned like the sender's data. */
    void (*absorb)(struct request *receive, size_t offset, const void *data, size_t bytes);

    /* Without the lock, so they may run the user's code. */
    bool (*poll)(struct request *request); /* in a Wait or Test on it; returns whether anything happened */
    int (*cancel)(struct request *request);
    int (*query)(struct request *request, MPI_Status *status); /* fills the status in place of `outcome` */
    int (*retire)(struct request *request);                    /* after the query in a Wait or Test that completes it */
    int (*free)(struct request *request);                      /* stands in for MPI_Request_free */

    bool is_collective;
    bool is_send;
    bool is_blocking_send;
    bool is_receive;
    bool completes_without_lock; /* and so cannot alert a watcher */
};

enum message_state { MESSAGE_POSTED, MESSAGE_QUEUED, MESSAGE_ANNOUNCED, MESSAGE_MOVING, MESSAGE_SHUT_OUT };

struct request {
    struct handle_number number;
    _Atomic uint8_t state;
    bool persistent;
    bool synchronous; /* a send that completes only once it is matched */
    uint8_t message_state;
    const struct request_class *class;
    struct endpoint *endpoint;
    struct comm_core *comm; /* may be NULL */
    struct outcome outcome;
    int references; /* the handle's, and one for each schedule that nests it */
    int claim;      /* which of a sender's copy_claims, or -1 */

    /* If set, runs under the lock when it completes. It may start other operations, and it may destroy the request. */
    void (*on_complete)(struct request *request);
    struct thread *watcher; /* if set, is alerted when it completes */
    void *owner;            /* for whoever set on_complete */

    /* A send or a receive. Other kinds leave buffer.type NULL. */
    struct buffer buffer;
    union {
        struct posted posted;     /* a receive */
        struct envelope envelope; /* a send */
        struct request *next_spare;
    };
    struct peer *peer; /* a send's destination; a receive's source once it is known */

    /* The state of a transfer in several packets. */
    struct outgoing outgoing;
    token_t token;   /* by which the other side names it */
    token_t partner; /* the other side's request */
    size_t wanted;   /* the bytes that will move */
    size_t moved;
    bool is_at_hand; /* a send whose thread does nothing but wait for it, and whose data goes to nobody else */
};

static inline MPI_Request request_handle(struct request *request)
{
    return (MPI_Request)request;
}

/* How a packet names a request, for the reply to bring back. */
static inline uint64_t request_token(struct request *request)
{
    return (uintptr_t)request;
}

static inline struct request *request_of_token(uint64_t token)
{
    return (struct request *)(uintptr_t)token;
}

/* Prepares an inactive request in the caller's memory. It takes no references, and must not be released. */
static ALWAYS_INLINE void request_init(struct request *request, struct endpoint *endpoint, struct comm_core *comm,
                                       const struct request_class *class)
{
    atomic_init(&request->number.value, 0);
    atomic_store_explicit(&request->state, REQUEST_INACTIVE, memory_order_relaxed); /* nobody else has it yet */
    request->persistent = false;
    request->synchronous = false;
    request->message_state = MESSAGE_POSTED;
    request->references = 1;
    request->class = class;
    request->endpoint = endpoint;
    request->comm = comm;
    request->outcome = EMPTY_OUTCOME;
    request->on_complete = NULL;
    request->watcher = NULL;
    request->buffer.type = NULL;
}

static ALWAYS_INLINE enum request_state request_state(const struct request *request)
{
    /* Takes the outcome and the data from the release in request_complete(). */
    return atomic_load_explicit(&request->state, memory_order_acquire);
}

static ALWAYS_INLINE bool request_is_done(const struct request *request)
{
    return request_state(request) == REQUEST_DONE;
}

/* The rest need the lock. */

/* For each request on a communicator, which takes over a reference to it. */
static ALWAYS_INLINE void request_open_on(const struct comm_core *comm)
{
    endpoint_open_request(comm->endpoint);
}

/* Undoes that, and drops the reference. */
static ALWAYS_INLINE void request_close_on(struct comm_core *comm)
{
    endpoint_close_request(comm->endpoint);
    comm_core_release(comm);
}

/* For a request that will be released. It retains `comm`, and whoever sets `buffer` retains its type. */
static ALWAYS_INLINE void request_init_counted(struct request *request, struct endpoint *endpoint,
                                               struct comm_core *comm, const struct request_class *class)
{
    request_init(request, endpoint, comm, class);
    if (comm) {
        comm_core_retain(comm);
        request_open_on(comm);
    }
}

COLD __attribute__((returns_nonnull)) struct request *request_pool_grow(struct endpoint *endpoint);
void request_pool_destroy(struct endpoint *endpoint);

/* `visit` may give up the lock for a while. */
void request_pool_visit(struct endpoint *endpoint, enum request_state wanted,
                        void (*visit)(struct request *request, void *state), void *state);

bool request_is_pooled(const struct request *request);

/* The same, from the pool. */
static ALWAYS_INLINE struct request *request_new(struct endpoint *endpoint, struct comm_core *comm,
                                                 const struct request_class *class)
{
    struct request *request = likely(endpoint->spare_requests) ? endpoint->spare_requests : request_pool_grow(endpoint);
    endpoint->spare_requests = request->next_spare;
    request_init_counted(request, endpoint, comm, class);
    return request;
}

static ALWAYS_INLINE void request_destroy(struct request *request)
{
    struct comm_core *comm = request->comm;
    handle_forget(&request->number);
    if (request->buffer.type)
        datatype_release(request->buffer.type);
    if (unlikely(request->class->destroy)) {
        request->class->destroy(request);
    } else {
        request->next_spare = request->endpoint->spare_requests;
        request->endpoint->spare_requests = request;
    }
    if (comm)
        request_close_on(comm);
}

COLD void request_count_abandoned(const struct request *request, long change);
COLD void request_destroy_abandoned(struct request *request);

/* Drops a reference. An active request goes on without any, and is destroyed when it completes. */
static inline void request_release(struct request *request)
{
    if (--request->references > 0)
        return;
    if (request_state(request) == REQUEST_ACTIVE)
        request_count_abandoned(request, 1);
    else
        request_destroy(request);
}

static ALWAYS_INLINE void request_set_state(struct request *request, enum request_state state)
{
    atomic_store_explicit(&request->state, (uint8_t)state, memory_order_release);
}

/* Set `outcome` first, and do not touch the request afterwards: its waiter may already have left with it.
 * Outside a turn, follow it with endpoint_wake() if another thread could be waiting for it. */
static ALWAYS_INLINE void request_complete(struct request *request)
{
    void (*on_complete)(struct request *) = request->on_complete;
    struct thread *watcher = request->watcher;
    bool abandoned = request->references == 0;
    if (unlikely(watcher))
        request->watcher = NULL;
    request_set_state(request, REQUEST_DONE);
    if (unlikely(watcher))
        thread_alert(watcher);
    if (on_complete)
        on_complete(request);
    else if (unlikely(abandoned))
        request_destroy_abandoned(request);
}

/* Whether request_complete() would do nothing but set the state. */
static ALWAYS_INLINE bool request_completes_quietly(const struct request *request)
{
    return !request->on_complete && !request->watcher && request->references > 0;
}

/* Starts a persistent request, or says why it cannot be started. */
int request_start(struct request *request);
