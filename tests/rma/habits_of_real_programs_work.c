/* What libraries built on other MPIs rely on, beyond the letter of the standard. */
#include "harness.h"

#include <stdlib.h>

/* Ranks 0 and 1 take two shared locks in opposite orders, while the others queue for exclusive ones. */
static void shared_locks_do_not_deadlock(MPI_Comm comm)
{
    int rank = rank_in(comm), *cell, seen;
    MPI_Win win;
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, comm, &cell, &win);
    if (rank < 2) {
        MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
        MPI_Get(&seen, 1, MPI_INT, rank, 0, 1, MPI_INT, win);
        MPI_Win_flush(rank, win);
    }
    MPI_Barrier(comm);
    if (rank < 2) {
        sleep_milliseconds(100);
        MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, win);
        MPI_Get(&seen, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, win);
        MPI_Win_unlock(1 - rank, win);
        MPI_Win_unlock(rank, win);
    } else {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank - 2, 0, win);
        MPI_Put(&rank, 1, MPI_INT, rank - 2, 0, 1, MPI_INT, win);
        MPI_Win_unlock(rank - 2, win);
    }
    MPI_Barrier(comm);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    CHECK(rank >= 2 || *cell == rank + 2);
    MPI_Win_unlock(rank, win);
    MPI_Win_free(&win);
}

static void a_get_sees_an_earlier_accumulate(MPI_Comm node)
{
    enum { CELLS = 8192, ROUNDS = 200 };
    long *cells = test_allocate(CELLS, sizeof *cells), *seen = test_allocate(CELLS, sizeof *seen), one = 1;
    int next = (rank_in(node) + 1) % size_of(node);
    MPI_Win win;
    MPI_Win_create(cells, CELLS * sizeof *cells, sizeof *cells, MPI_INFO_NULL, node, &win);
    MPI_Win_lock_all(0, win);
    for (int round = 1; round <= ROUNDS; round++) {
        MPI_Accumulate(&one, 1, MPI_LONG, next, 0, 1, MPI_LONG, MPI_SUM, win);
        MPI_Get(seen, CELLS, MPI_LONG, next, 0, CELLS, MPI_LONG, win);
        MPI_Win_flush_local(next, win);
        CHECK_EQUAL(seen[0], round);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    free(cells), free(seen);
}

static void nobody_stands_for_the_first_with_memory(MPI_Comm node)
{
    int last = size_of(node) - 1, unit;
    char *ours, *found, *expected;
    MPI_Aint size;
    MPI_Win win;
    MPI_Win_allocate_shared(rank_in(node) == last ? 24 : 0, 1, MPI_INFO_NULL, node, &ours, &win);
    MPI_Win_shared_query(win, last, &size, &unit, &expected);
    MPI_Win_shared_query(win, MPI_PROC_NULL, &size, &unit, &found);
    CHECK(size == 24 && found == expected);
    MPI_Win_free(&win);
}

/* In the reverse order too, which a sorted array would take quadratic time over. */
static void many_attachments_are_found(MPI_Comm comm)
{
    enum { COUNT = 50000 };
    unsigned char *cells = test_allocate(COUNT, 2), three = 3;
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win);
    for (size_t i = COUNT; i-- > 0;)
        MPI_Win_attach(win, cells + 2 * i, 1);
    MPI_Aint middle;
    MPI_Get_address(cells + COUNT, &middle);
    MPI_Win_lock_all(0, win);
    MPI_Accumulate(&three, 1, MPI_BYTE, rank_in(comm), middle, 1, MPI_BYTE, MPI_SUM, win);
    MPI_Win_unlock_all(win);
    CHECK_EQUAL(cells[COUNT], 3);
    for (size_t i = 0; i < COUNT; i++)
        MPI_Win_detach(win, cells + 2 * i);
    MPI_Win_free(&win);
    free(cells);
}

void run_test(MPI_Comm comm)
{
    MPI_Comm node;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    shared_locks_do_not_deadlock(comm);
    a_get_sees_an_earlier_accumulate(node);
    nobody_stands_for_the_first_with_memory(node);
    many_attachments_are_found(comm);
    MPI_Comm_free(&node);
}
