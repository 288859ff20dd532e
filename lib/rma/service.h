/* The target's side of the packet path. It needs no call by the target: any turn of its endpoint serves. */
#pragma once

#include "endpoint/packet.h"
#include "rma/wire.h"

packet_handler serve_type, serve_operation, serve_more;

/* An answer without data. */
void answer_send(struct peer *origin, uint64_t token, enum verdict verdict);
