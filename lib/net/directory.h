/* A process's directory is what it publishes for those who would connect to it: its key, its node, and the UCX address
 * of each of its workers. Only its job and the jobs that it meets can read it. */
#pragma once

#include "fifo/address.h"

struct ucp_address;

struct directory {
    uint64_t key; /* a random number that every message to this process must start with */
    uint64_t node;
    int64_t convoy_fifo; /* the entry of the worker for convoys, or NO_CONVOYS */
    uint64_t bytes;      /* with this head */
    char entries[];      /* for each FIFO a uint32_t, and an address of that length */
};

/* The caller frees a directory. */
struct directory *directory_create(void);
struct directory *directory_add(struct directory *directory, const struct ucp_address *address,
                                size_t bytes); /* may move it */
int directory_publish(const struct directory *directory);

/* These end the job if there is no such process or FIFO. */
struct directory *directory_fetch(int process);
const struct ucp_address *directory_look_up(const struct directory *directory, address_t fifo);
