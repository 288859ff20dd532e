/* How one rank gets at another's memory without packets, and the copies that it can then make. */
#pragma once

#include "datatype/buffer.h"
#include "endpoint/peer.h"

enum reach {
    REACH_NONE,
    REACH_MAPPED, /* by loads and stores */
    REACH_STAGED, /* by loads, in its owner's stage */
    REACH_KERNEL, /* by the kernel's copies between processes */
    REACH_UCX,    /* by UCX's transfers, in which both sides take part */
    REACH_RDMA,   /* by the adapter alone, since it is registered */
};

/* How we reach a peer's private memory, and it ours. */
enum reach reach_of_peer(const struct peer *peer);

/* How the peer would reach this buffer of ours. */
enum reach reach_of_buffer(const struct peer *peer, const struct buffer *buffer);

/* What a packet says of a contiguous buffer. Zeroed, it shows nothing. */
struct exposure {
    uint64_t reach;
    union {
        uint64_t address;        /* in its owner: for REACH_MAPPED and REACH_KERNEL */
        uint64_t segment_offset; /* for REACH_STAGED */
    };
};

struct exposure expose_buffer(const struct buffer *buffer, enum reach reach);

/* Contiguous memory of another rank's. */
struct remote_memory {
    enum reach reach;
    uintptr_t start; /* in its owner's process for REACH_KERNEL, and else in ours */
    size_t bytes;
    struct mate *mate;
};

/* Its reach is REACH_NONE if we cannot use what the owner has shown. */
struct remote_memory remote_memory_of(const struct peer *owner, struct exposure exposure, size_t bytes);

/* For memory that is mapped, staged or reached by the kernel. They need no lock. False if the kernel refused, as it
 * may at any time: the data must then go in packets. */
bool remote_read(const struct remote_memory *memory, size_t offset, void *to, size_t bytes);
bool remote_write(const struct remote_memory *memory, size_t offset, const void *from, size_t bytes);

/* Data and its copy that do not fit in the caches together come from memory and go back there. */
bool outgrows_caches(size_t bytes);
