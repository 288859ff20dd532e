/* Putting part of a buffer into a packet, in the manner that suits the peer. All need the endpoint's lock. */
#pragma once

#include "datatype/buffer.h"
#include "endpoint/packet.h"

enum { LARGEST_PIECE = SHUTTLE_BODY_LIMIT - ONE_LINE_BODY };

/* How much of that buffer is best put into one packet. */
size_t piece_bytes(const struct peer *peer, const struct buffer *buffer);

/* The same for a long stream that nobody is waiting to begin on. Only packets_stream() can send so much. */
size_t long_piece_bytes(const struct peer *peer, const struct buffer *buffer);

/* `packed` is the end of a reserved packet's body. */
void piece_pack(struct peer *peer, const struct buffer *buffer, size_t offset, char *packed, size_t bytes);
