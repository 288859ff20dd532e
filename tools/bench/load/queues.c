/* Loads that pile things up: messages, requests and communicators. */
#include "footprint.h"
#include "load.h"

#include <limits.h>
#include <stdlib.h>

enum { FLOOD_TAG, ABSENT_TAG };

/* Memory is the growth of the whole job, from the start to the fullest moment. */
struct bill {
    double start;
    double memory;
};

static struct bill bill_open(const struct rank *rank)
{
    MPI_Barrier(rank->comm);
    double memory = sum_over_processes(rank, footprint_now().own);
    return (struct bill){nanoseconds_now(), -memory};
}

static void bill_at_fullest(const struct rank *rank, struct bill *bill)
{
    MPI_Barrier(rank->comm);
    bill->memory += sum_over_processes(rank, footprint_now().own);
}

static void bill_close(const struct rank *rank, struct bill bill)
{
    report(rank, "seconds", largest_of_ranks(rank, nanoseconds_now() - bill.start) / 1e9);
    report(rank, "growth", bill.memory);
}

/* Rank 0's growth is that of its process's peak, with the lanes that it reads, plus that of its segment. */
static void flood(const struct rank *rank)
{
    uint64_t *next = new_buffer((size_t)rank->size * sizeof *next);
    struct footprint before = footprint_now();
    MPI_Barrier(rank->comm);
    double start = nanoseconds_now();
    for (uint64_t number = 0; rank->number != 0 && number < (uint64_t)rank->count; number++)
        MPI_Send(&number, 1, MPI_UINT64_T, 0, FLOOD_TAG, rank->comm);
    while (rank->number == 0 && nanoseconds_now() - start < rank->pause) {
        int found;
        MPI_Iprobe(MPI_ANY_SOURCE, ABSENT_TAG, rank->comm, &found, MPI_STATUS_IGNORE);
        expect("the flag of a probe for what nobody sent", (uint64_t)found, false);
    }
    start = nanoseconds_now();
    long received = 0;
    for (; rank->number == 0 && received < rank->count * (rank->size - 1); received++) {
        uint64_t number;
        MPI_Status status;
        MPI_Recv(&number, 1, MPI_UINT64_T, MPI_ANY_SOURCE, FLOOD_TAG, rank->comm, &status);
        expect("the number of a message", number, next[status.MPI_SOURCE]++);
    }
    struct footprint after = footprint_now();
    report(rank, "in_order", (double)received);
    report(rank, "seconds", (nanoseconds_now() - start) / 1e9);
    report(rank, "growth", after.most_resident - before.resident + after.segments - before.segments);
    free(next);
}

/* Every message has a tag of its own, which is the hardest case for an index. */
static void needle(const struct rank *rank)
{
    int last = (int)rank->count;
    uint64_t *values = new_buffer((size_t)(last + 1) * sizeof *values), value;
    MPI_Request *requests = new_buffer((size_t)(last + 1) * sizeof *requests);
    struct bill bill = bill_open(rank);
    for (int tag = 0; rank->number == 1 && tag <= last; tag++) {
        values[tag] = (uint64_t)tag;
        MPI_Isend(&values[tag], 1, MPI_UINT64_T, 0, tag, rank->comm, &requests[tag]);
    }
    if (rank->number == 0) {
        MPI_Recv(&value, 1, MPI_UINT64_T, 1, last, rank->comm, MPI_STATUS_IGNORE);
        expect("the wanted message", value, (uint64_t)last);
    }
    report(rank, "found_after", (nanoseconds_now() - bill.start) / 1e9);
    bill_at_fullest(rank, &bill);
    for (int i = 0; rank->number == 0 && i < last; i++)
        MPI_Irecv(&values[i], 1, MPI_UINT64_T, 1, MPI_ANY_TAG, rank->comm, &requests[i]);
    MPI_Waitall(last + rank->number, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < last; i++)
        expect("the number of a message", values[i], (uint64_t)i);
    bill_close(rank, bill);
    free(values);
    free(requests);
}

/* Each carries a collective while all are alive. */
static void communicators(const struct rank *rank)
{
    MPI_Comm *comms = new_buffer((size_t)rank->count * sizeof *comms);
    struct bill bill = bill_open(rank);
    for (long i = 0; i < rank->count; i++)
        MPI_Comm_dup(rank->comm, &comms[i]);
    for (long i = 0; i < rank->count; i++) {
        uint64_t sum = (uint64_t)i;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, comms[i]);
        expect("a sum", sum, (uint64_t)(i * rank->size));
    }
    bill_at_fullest(rank, &bill);
    for (long i = 0; i < rank->count; i++)
        MPI_Comm_free(&comms[i]);
    bill_close(rank, bill);
    free(comms);
}

/* Round a ring. The messages come in the reverse order of their receives. */
static void receives(const struct rank *rank)
{
    int count = (int)rank->count, next = (rank->number + 1) % rank->size;
    uint64_t *values = new_buffer((size_t)count * sizeof *values);
    MPI_Request *requests = new_buffer((size_t)count * sizeof *requests);
    struct bill bill = bill_open(rank);
    for (int tag = 0; tag < count; tag++)
        MPI_Irecv(&values[tag], 1, MPI_UINT64_T, MPI_ANY_SOURCE, tag, rank->comm, &requests[tag]);
    MPI_Barrier(rank->comm);
    for (int tag = count - 1; tag >= 0; tag--)
        MPI_Send(&(uint64_t){(uint64_t)tag + 1}, 1, MPI_UINT64_T, next, tag, rank->comm);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    bill_at_fullest(rank, &bill);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    for (int tag = 0; tag < count; tag++)
        expect("a message", values[tag], (uint64_t)tag + 1);
    bill_close(rank, bill);
    free(values);
    free(requests);
}

/* The last rank joins only when the others have started all theirs. */
static void collectives(const struct rank *rank)
{
    int count = (int)rank->count;
    bool is_late = rank->number == rank->size - 1;
    uint64_t *sums = new_buffer((size_t)count * sizeof *sums);
    MPI_Request *requests = new_buffer((size_t)count * sizeof *requests);
    MPI_Comm comm;
    MPI_Comm_dup(rank->comm, &comm);
    struct bill bill = bill_open(rank);
    if (is_late)
        bill_at_fullest(rank, &bill);
    for (int i = 0; i < count; i++) {
        sums[i] = (uint64_t)i;
        MPI_Iallreduce(MPI_IN_PLACE, &sums[i], 1, MPI_UINT64_T, MPI_SUM, comm, &requests[i]);
    }
    if (!is_late)
        bill_at_fullest(rank, &bill);
    for (int i = count - 1; i >= 0; i--) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        expect("a sum", sums[i], (uint64_t)i * (uint64_t)rank->size);
    }
    bill_close(rank, bill);
    MPI_Comm_free(&comm);
    free(sums);
    free(requests);
}

const struct load queue_loads[] = {
    {"flood", "each sends COUNT messages to rank 0, which first probes for another", 1000000, 2, INT_MAX, flood},
    {"needle", "rank 0 wants the message behind COUNT unmatched Isends", 1000000, 2, 2, needle},
    {"communicators", "COUNT live communicators", 100000, 1, INT_MAX, communicators},
    {"receives", "COUNT pending receives on each rank", 100000, 1, INT_MAX, receives},
    {"collectives", "COUNT pending Iallreduces", 100000, 2, INT_MAX, collectives},
    {0},
};
