#include "endpoint/dispatch.h"

static _Atomic(packet_handler *) handlers[STAMP_KINDS];
static _Atomic size_t head_sizes[STAMP_KINDS];

void packet_register(enum packet_kind kind, packet_handler *handler, size_t head_bytes)
{
    atomic_store(&head_sizes[kind], head_bytes);
    atomic_store(&handlers[kind], handler);
}

void packet_dispatch(struct peer *from, unsigned kind, const void *body, size_t bytes)
{
    packet_handler *handler = atomic_load_explicit(&handlers[kind], memory_order_relaxed); /* it points to code only */
    if (unlikely(!handler))
        packet_reject(from, "is of an unknown kind");
    handler(from, body, bytes);
}

void packet_dispatch_from_network(struct peer *from, unsigned kind, const void *body, size_t bytes)
{
    size_t head_bytes = atomic_load_explicit(&head_sizes[kind], memory_order_relaxed); /* it has one value */
    if (unlikely(bytes < head_bytes))
        packet_reject(from,
                      head_bytes == NEVER_OVER_NETWORK ? "is of a kind that needs shared memory" : "is cut short");
    packet_dispatch(from, kind, body, bytes);
}

void packet_reject(const struct peer *from, const char *fault)
{
    die("process %d sent a packet that %s; all processes must run the same Weft",
        job_rank_of(address_process(from->address)), fault);
}
