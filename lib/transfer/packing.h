/* Putting part of a buffer into a packet, in the manner that suits the peer. Both need the endpoint's lock. */
#pragma once

#include "datatype/buffer.h"
#include "endpoint/packet.h"

/* How much of that buffer is best put into one packet. */
size_t piece_bytes(const struct peer *peer, const struct buffer *buffer);

/* `packed` is the end of a reserved packet's body. */
void piece_pack(struct peer *peer, const struct buffer *buffer, size_t offset, char *packed, size_t bytes);
