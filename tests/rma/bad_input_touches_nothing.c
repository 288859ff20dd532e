/* Wrong calls get the standard's class and their values, leave the target's memory alone, and leave the window usable.
 */
#include "arena.h"

#include <stdlib.h>
#include <string.h>

enum { INTS = 16, BYTES = INTS * sizeof(int) };

static const int ones[2 * INTS] = {1, 1, 1, 1};

static int put_one(const struct arena *arena, int rank)
{
    return MPI_Put(ones, 1, MPI_INT, rank, at(arena, rank, 0), 1, MPI_INT, arena->win);
}

static void check_untouched(const struct arena *arena)
{
    MPI_Barrier(arena->comm);
    CHECK(memcmp(arena->memory, (int[INTS]){0}, BYTES) == 0);
    MPI_Barrier(arena->comm);
}

static void check_creation(MPI_Comm comm)
{
    bool is_culprit = rank_in(comm) == 1;
    char memory[8];
    void *base;
    MPI_Win win;
    CHECK_ERROR(MPI_Win_create(memory, is_culprit ? -8 : 8, 1, MPI_INFO_NULL, comm, &win), MPI_ERR_SIZE,
                is_culprit ? "-8" : "rank 1");
    CHECK(win == MPI_WIN_NULL);
    CHECK_ERROR(MPI_Win_create(memory, 8, 0, MPI_INFO_NULL, comm, &win), MPI_ERR_DISP, "is 0");
    CHECK_ERROR(MPI_Win_create(NULL, 8, 1, MPI_INFO_NULL, comm, &win), MPI_ERR_ARG, "NULL");
    CHECK_ERROR(MPI_Win_create_dynamic(MPI_INFO_NULL, comm, NULL), MPI_ERR_ARG, "win");
    CHECK_ERROR(MPI_Win_allocate(8, 1, MPI_INFO_NULL, comm, NULL, &win), MPI_ERR_ARG, "baseptr");
    CHECK_ERROR(MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_NULL, &base, &win), MPI_ERR_COMM, "MPI_COMM_NULL");
    CHECK_ERROR(MPI_Win_allocate(is_culprit ? INTPTR_MAX : 8, 1, MPI_INFO_NULL, comm, &base, &win), MPI_ERR_NO_MEM, "");

    MPI_Info info = info_with("mpix_ordered", is_culprit ? "true" : "false");
    CHECK_ERROR(MPI_Win_create_dynamic(info, comm, &win), MPI_ERR_NOT_SAME, "false on rank 0 but true on rank 1");
    MPI_Info_set(info, "mpix_ordered", "sorted");
    CHECK_ERROR(MPI_Win_create_dynamic(info, comm, &win), MPI_ERR_INFO_VALUE, "sorted");
    MPI_Info_free(&info);

    MPI_Comm node;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    if (size_of(node) < size_of(comm))
        CHECK_ERROR(MPI_Win_allocate_shared(8, 1, MPI_INFO_NULL, comm, &base, &win), MPI_ERR_RMA_SHARED, "no memory");
    MPI_Comm_free(&node);

    win = MPI_WIN_NULL;
    CHECK_ERROR(MPI_Win_free(&win), MPI_ERR_WIN, "MPI_WIN_NULL");
    CHECK_ERROR(MPI_Win_flush(0, win), MPI_ERR_WIN, "MPI_WIN_NULL");
    CHECK_ERROR(MPI_Put(ones, 1, MPI_INT, 0, 0, 1, MPI_INT, win), MPI_ERR_WIN, "MPI_WIN_NULL");
}

static void check_passive_epochs(struct arena *arena)
{
    MPI_Win win = arena->win;
    int next = arena->next;
    CHECK_ERROR(put_one(arena, next), MPI_ERR_RMA_SYNC, "no epoch");
    CHECK_ERROR(MPI_Win_unlock(next, win), MPI_ERR_RMA_SYNC, "not locked");
    CHECK_ERROR(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC, "no MPI_Win_lock_all");
    CHECK_ERROR(MPI_Win_flush(next, win), MPI_ERR_RMA_SYNC, "needs a lock");
    CHECK_ERROR(MPI_Win_flush_local_all(win), MPI_ERR_RMA_SYNC, "needs a lock");
    CHECK_ERROR(MPI_Win_lock(7, next, 0, win), MPI_ERR_LOCKTYPE, "7");
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, 99, 0, win), MPI_ERR_RANK, "99");
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, next, MPI_MODE_NOPUT, win), MPI_ERR_ASSERT, "MPI_MODE_NOCHECK");

    CHECK_EQUAL(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win), MPI_SUCCESS);
    CHECK_ERROR(put_one(arena, arena->previous), MPI_ERR_RMA_SYNC, "not locked");
    CHECK_ERROR(MPI_Win_flush(arena->previous, win), MPI_ERR_RMA_SYNC, "not locked");
    CHECK_ERROR(MPI_Win_unlock(arena->previous, win), MPI_ERR_RMA_SYNC, "not locked");
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win), MPI_ERR_RMA_SYNC, "already locked");
    CHECK_ERROR(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC, "MPI_Win_unlock");
    CHECK_ERROR(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC, "MPI_Win_unlock");
    CHECK_ERROR(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC, "MPI_Win_unlock");
    CHECK_ERROR(MPI_Win_start(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC, "MPI_Win_unlock");
    CHECK_ERROR(MPI_Win_free(&arena->win), MPI_ERR_RMA_SYNC, "MPI_Win_unlock");
    CHECK_EQUAL(MPI_Win_unlock(next, win), MPI_SUCCESS);
    CHECK_ERROR(put_one(arena, next), MPI_ERR_RMA_SYNC, "no epoch");

    CHECK_EQUAL(MPI_Win_lock_all(0, win), MPI_SUCCESS);
    CHECK_ERROR(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC, "MPI_Win_unlock_all");
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win), MPI_ERR_RMA_SYNC, "MPI_Win_unlock_all");
    CHECK_ERROR(MPI_Win_unlock(next, win), MPI_ERR_RMA_SYNC, "MPI_Win_unlock_all");
    CHECK_ERROR(MPI_Win_post(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC, "MPI_Win_unlock_all");
    CHECK_EQUAL(MPI_Win_unlock_all(win), MPI_SUCCESS);
    check_untouched(arena);
}

static void check_active_epochs(struct arena *arena)
{
    MPI_Win win = arena->win;
    MPI_Request request;
    int value;
    CHECK_ERROR(MPI_Win_complete(win), MPI_ERR_RMA_SYNC, "no MPI_Win_start");
    CHECK_ERROR(MPI_Win_wait(win), MPI_ERR_RMA_SYNC, "MPI_Win_post");
    CHECK_ERROR(MPI_Win_test(win, &value), MPI_ERR_RMA_SYNC, "MPI_Win_post");
    CHECK_ERROR(MPI_Win_post(MPI_GROUP_NULL, 0, win), MPI_ERR_GROUP, "MPI_GROUP_NULL");
    CHECK_ERROR(MPI_Win_fence(1, win), MPI_ERR_ASSERT, "assertion 1");

    CHECK_EQUAL(MPI_Win_post(MPI_GROUP_EMPTY, 0, win), MPI_SUCCESS);
    CHECK_ERROR(MPI_Win_post(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC, "MPI_Win_wait");
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, arena->rank, 0, win), MPI_ERR_RMA_SYNC, "MPI_Win_post");
    CHECK_ERROR(MPI_Win_free(&arena->win), MPI_ERR_RMA_SYNC, "MPI_Win_wait");
    CHECK_EQUAL(MPI_Win_start(MPI_GROUP_EMPTY, 0, win), MPI_SUCCESS);
    CHECK_ERROR(MPI_Win_start(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC, "MPI_Win_complete");
    CHECK_ERROR(MPI_Win_lock(MPI_LOCK_SHARED, arena->next, 0, win), MPI_ERR_RMA_SYNC, "MPI_Win_complete");
    CHECK_ERROR(put_one(arena, arena->next), MPI_ERR_RMA_SYNC, "not in the group");
    CHECK_EQUAL(MPI_Win_complete(win), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Win_wait(win), MPI_SUCCESS);

    CHECK_EQUAL(MPI_Win_fence(0, win), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Get(&value, 1, MPI_INT, 0, at(arena, 0, 0), 1, MPI_INT, win), MPI_SUCCESS);
    CHECK_ERROR(MPI_Rput(ones, 1, MPI_INT, 0, at(arena, 0, 0), 1, MPI_INT, win, &request), MPI_ERR_RMA_SYNC, "a lock");
    CHECK_ERROR(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC, "next fence");
    CHECK_ERROR(MPI_Win_free(&arena->win), MPI_ERR_RMA_SYNC, "next fence");
    CHECK_EQUAL(MPI_Win_fence(MPI_MODE_NOSUCCEED, win), MPI_SUCCESS);
    CHECK_ERROR(put_one(arena, arena->next), MPI_ERR_RMA_SYNC, "no epoch");
    check_untouched(arena);
}

static void check_operations(const struct arena *arena)
{
    MPI_Win win = arena->win;
    int to = arena->next, out[2];
    MPI_Datatype wide = committed_vector(2, 1, INTS, MPI_INT), falling = committed_vector(2, 1, -1, MPI_INT);
    MPI_Win_lock_all(0, win);
    CHECK_ERROR(MPI_Put(ones, 2, MPI_INT, to, BYTES - 4, 2, MPI_INT, win), MPI_ERR_RMA_RANGE,
                "8 bytes at offset 60 leaves the 64 bytes");
    CHECK_ERROR(MPI_Put(ones, 2, MPI_INT, to, 0, 1, wide, win), MPI_ERR_RMA_RANGE, "68 bytes");
    CHECK_ERROR(MPI_Put(ones, 2, MPI_INT, to, 0, 1, falling, win), MPI_ERR_RMA_RANGE, "offset -4");
    CHECK_ERROR(MPI_Get(out, 1, MPI_INT, to, INTPTR_MAX, 1, MPI_INT, win), MPI_ERR_RMA_RANGE, "64 bytes");
    CHECK_ERROR(MPI_Fetch_and_op(ones, out, MPI_INT, to, BYTES, MPI_SUM, win), MPI_ERR_RMA_RANGE, "offset 64");
    CHECK_ERROR(MPI_Compare_and_swap(ones, ones + 4, out, MPI_INT, to, BYTES - 1, win), MPI_ERR_RMA_RANGE, "offset 63");
    CHECK_ERROR(MPI_Put(ones, 1, MPI_INT, to, -4, 1, MPI_INT, win), MPI_ERR_DISP, "-4");
    CHECK_ERROR(MPI_Put(ones, 1, MPI_INT, arena->size, 0, 1, MPI_INT, win), MPI_ERR_RANK, "outside");
    CHECK_ERROR(MPI_Put(ones, -1, MPI_INT, to, 0, -1, MPI_INT, win), MPI_ERR_COUNT, "-1");
    CHECK_ERROR(MPI_Put(NULL, 1, MPI_INT, to, 0, 1, MPI_INT, win), MPI_ERR_BUFFER, "NULL");
    CHECK_ERROR(MPI_Put(ones, 1, MPI_DATATYPE_NULL, to, 0, 1, MPI_DATATYPE_NULL, win), MPI_ERR_TYPE, "NULL");
    CHECK_ERROR(MPI_Put(ones, 2, MPI_INT, to, 0, 1, MPI_INT, win), MPI_ERR_TRUNCATE, "8 bytes");
    CHECK_ERROR(MPI_Get(out, 1, MPI_INT, to, 0, 2, MPI_INT, win), MPI_ERR_TRUNCATE, "only 4");
    CHECK_ERROR(MPI_Rput(ones, 1, MPI_INT, to, 0, 1, MPI_INT, win, NULL), MPI_ERR_ARG, "request");
    CHECK_ERROR(MPI_Accumulate(ones, 1, MPI_INT, to, 0, 1, MPI_FLOAT, MPI_SUM, win), MPI_ERR_TYPE, "MPI_FLOAT");
    CHECK_ERROR(MPI_Accumulate(ones, 1, MPI_INT, to, 0, 1, MPI_INT, MPI_MAXLOC, win), MPI_ERR_OP, "MPI_MAXLOC");
    CHECK_ERROR(MPI_Accumulate(ones, 1, MPI_INT, to, 0, 1, MPI_INT, MPI_NO_OP, win), MPI_ERR_OP, "MPI_NO_OP");
    CHECK_ERROR(MPI_Fetch_and_op(ones, out, falling, to, 4, MPI_SUM, win), MPI_ERR_TYPE, "derived");
    CHECK_ERROR(MPI_Fetch_and_op(ones, NULL, MPI_INT, to, 0, MPI_SUM, win), MPI_ERR_BUFFER, "NULL");
    CHECK_ERROR(MPI_Compare_and_swap(ones, ones + 4, out, MPI_FLOAT, to, 0, win), MPI_ERR_TYPE, "MPI_FLOAT");
    CHECK_ERROR(MPI_Compare_and_swap(ones, NULL, out, MPI_INT, to, 0, win), MPI_ERR_ARG, "compare_addr");
    MPI_Win_unlock_all(win);
    MPI_Type_free(&wide);
    MPI_Type_free(&falling);

    CHECK_ERROR(MPI_Win_attach(win, out, sizeof out), MPI_ERR_RMA_FLAVOR, "MPI_Win_create_dynamic");
    CHECK_ERROR(MPI_Win_set_attr(win, MPI_WIN_SIZE, out), MPI_ERR_KEYVAL, "");
    MPI_Info info = info_with("mpix_ordered", "true");
    CHECK_ERROR(MPI_Win_set_info(win, info), MPI_ERR_INFO_VALUE, "cannot be changed");
    MPI_Info_free(&info);
    info = info_with("accumulate_ordering", "rar,wow");
    CHECK_ERROR(MPI_Win_set_info(win, info), MPI_ERR_INFO_VALUE, "wow");
    MPI_Info_free(&info);
    check_untouched(arena);
}

/* An origin in the target's process hears at once, and any other when it completes the operation. */
static int once_flushed(int code, const struct arena *arena)
{
    return code != MPI_SUCCESS ? code : MPI_Win_flush(arena->next, arena->win);
}

static void check_detached_memory(MPI_Comm comm)
{
    enum { QUARTER = BYTES / 4, LARGE = 100 * 1000 };
    struct arena arena = arena_open(comm, DYNAMIC, BYTES, UNORDERED);
    MPI_Win win = arena.win;
    char *memory = arena.memory, *large = test_allocate(LARGE, 1);
    memset(large, 1, LARGE);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_Win_attach(win, memory + 4, 4), MPI_ERR_RMA_ATTACH, "overlap");
    CHECK_ERROR(MPI_Win_attach(win, large, -1), MPI_ERR_SIZE, "-1");
    CHECK_ERROR(MPI_Win_detach(win, memory + 4), MPI_ERR_RMA_ATTACH, "no attached region");
    CHECK_EQUAL(MPI_Win_detach(win, memory), MPI_SUCCESS);
    for (int quarter = 3; quarter >= 0; quarter--) /* all but the third */
        CHECK_EQUAL(quarter == 2 ? MPI_SUCCESS : MPI_Win_attach(win, memory + quarter * QUARTER, QUARTER), MPI_SUCCESS);
    MPI_Barrier(comm);

    int to = arena.next, out[INTS] = {-1};
    MPI_Aint start = at(&arena, to, 0), hole = start + 2 * QUARTER;
    MPI_Win_lock_all(0, win);
    CHECK_ERROR(once_flushed(MPI_Put(ones, INTS, MPI_INT, to, start, INTS, MPI_INT, win), &arena), MPI_ERR_RMA_RANGE,
                "64 bytes");
    CHECK_ERROR(once_flushed(MPI_Put(large, LARGE, MPI_BYTE, to, start, LARGE, MPI_BYTE, win), &arena),
                MPI_ERR_RMA_RANGE, "100000 bytes");
    CHECK_ERROR(once_flushed(MPI_Get(out, 1, MPI_INT, to, 0, 1, MPI_INT, win), &arena), MPI_ERR_RMA_RANGE, "attached");
    CHECK_ERROR(once_flushed(MPI_Fetch_and_op(ones, out, MPI_INT, to, hole, MPI_SUM, win), &arena), MPI_ERR_RMA_RANGE,
                "attached");
    MPI_Request request;
    int code = MPI_Rget(out, 1, MPI_INT, to, hole, 1, MPI_INT, win, &request);
    CHECK_ERROR(code != MPI_SUCCESS ? code : MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_RMA_RANGE, "attached");
    CHECK_EQUAL(out[0], -1);
    code = MPI_Put(ones, 1, MPI_INT, to, hole, 1, MPI_INT, win);
    int unlocked = MPI_Win_unlock_all(win);
    CHECK_ERROR(code != MPI_SUCCESS ? code : unlocked, MPI_ERR_RMA_RANGE, "attached");
    check_untouched(&arena);

    /* A run may cross from one region into the next, and a type may step over the hole. */
    MPI_Datatype around = committed_vector(2, 2, 10, MPI_INT);
    CHECK_EQUAL(MPI_Win_fence(0, win), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Put(ones, 4, MPI_INT, to, start + QUARTER - 4, 1, around, win), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Win_fence(0, win), MPI_SUCCESS);
    CHECK(memcmp(memory, (int[INTS]){[3] = 1, 1, [13] = 1, 1}, BYTES) == 0);
    MPI_Type_free(&around);
    free(large);
    arena_close(&arena);
}

void run_test(MPI_Comm comm)
{
    return_errors(comm);
    check_creation(comm);
    for (enum flavor flavor = CREATED; flavor <= ALLOCATED; flavor++) {
        struct arena arena = arena_open(comm, flavor, BYTES, UNORDERED);
        MPI_Win_set_errhandler(arena.win, MPI_ERRORS_RETURN);
        check_passive_epochs(&arena);
        check_active_epochs(&arena);
        check_operations(&arena);
        arena_close(&arena);
    }
    check_detached_memory(comm);
}
