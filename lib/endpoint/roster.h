/* A roster is the address of each rank of a group. It never changes, and a process keeps one copy of each. */
#pragma once

#include "fifo/address.h"

struct roster {
    int size;
    bool spans_jobs;           /* some member belongs to another job */
    bool has_threads;          /* some member is not its process's endpoint 0 */
    _Atomic(void *) hierarchy; /* one allocation that coll/ may hang here, by compare-and-swap; freed with the roster */
    _Atomic(int *) by_address; /* the ranks sorted by address, made on demand */
    uint64_t hash;
    long references; /* under the lock of the table of rosters */
    struct roster *same_hash;
    address_t addresses[];
};

/* Gives a reference to the roster with these members, so equal rosters are the same pointer. Any thread may call. */
struct roster *roster_of(const address_t addresses[], int size);
struct roster *roster_retain(struct roster *roster);
void roster_release(struct roster *roster);

/* Its ranks, in the order of their addresses. */
const int *roster_by_address(struct roster *roster);

/* MPI_UNDEFINED if it is no member. Takes logarithmic time. */
int roster_rank_of(struct roster *roster, address_t address);

/* How many of its ranks that process has. They lie in roster_by_address() from *first on. */
int roster_ranks_in_process(struct roster *roster, int process, int *first);
