#include "endpoint/dispatch.h"

static _Atomic(packet_handler *) handlers[STAMP_KINDS];

void packet_register(enum packet_kind kind, packet_handler *handler)
{
    atomic_store(&handlers[kind], handler);
}

void packet_dispatch(struct peer *from, unsigned kind, const void *body, size_t bytes)
{
    packet_handler *handler = atomic_load_explicit(&handlers[kind], memory_order_relaxed); /* it points to code only */
    if (unlikely(!handler))
        packet_reject(from, "is of an unknown kind");
    handler(from, body, bytes);
}

void packet_reject(const struct peer *from, const char *fault)
{
    die("process %d sent a packet that %s; all processes must run the same Weft",
        job_rank_of(address_process(from->address)), fault);
}
