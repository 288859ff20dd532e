#include "arena.h"

#include <stdlib.h>
#include <string.h>

MPI_Info info_with(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

MPI_Group group_of_ranks(MPI_Comm comm, int count, const int ranks[])
{
    MPI_Group all, some;
    MPI_Comm_group(comm, &all);
    MPI_Group_incl(all, count, ranks, &some);
    MPI_Group_free(&all);
    return some;
}

MPI_Datatype committed_vector(int count, int length, int stride, MPI_Datatype element)
{
    MPI_Datatype vector;
    MPI_Type_vector(count, length, stride, element, &vector);
    MPI_Type_commit(&vector);
    return vector;
}

struct arena arena_open(MPI_Comm comm, enum flavor flavor, size_t bytes, enum order order)
{
    struct arena arena = {.comm = comm, .flavor = flavor};
    if (flavor == SHARED)
        MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &arena.comm);
    arena.rank = rank_in(arena.comm);
    arena.size = size_of(arena.comm);
    arena.next = (arena.rank + 1) % arena.size;
    arena.previous = (arena.rank + arena.size - 1) % arena.size;

    MPI_Info info = info_with("mpix_ordered", order == ORDERED ? "true" : "false");
    MPI_Aint start = 0;
    if (flavor == ON_ALLOC_MEM && arena.rank == 1)
        arena.flavor = CREATED;
    if (flavor == CREATED || flavor == ON_ALLOC_MEM) {
        if (arena.flavor == CREATED)
            arena.memory = test_allocate(bytes, 1);
        else
            MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &arena.memory);
        MPI_Win_create(arena.memory, (MPI_Aint)bytes, 1, info, arena.comm, &arena.win);
    } else if (flavor == ALLOCATED) {
        MPI_Win_allocate((MPI_Aint)bytes, 1, info, arena.comm, &arena.memory, &arena.win);
    } else if (flavor == SHARED) {
        MPI_Win_allocate_shared((MPI_Aint)bytes, 1, info, arena.comm, &arena.memory, &arena.win);
    } else {
        arena.memory = test_allocate(bytes, 1);
        MPI_Win_create_dynamic(info, arena.comm, &arena.win);
        MPI_Win_attach(arena.win, arena.memory, (MPI_Aint)bytes);
        MPI_Get_address(arena.memory, &start);
    }
    MPI_Info_free(&info);
    memset(arena.memory, 0, bytes);
    arena.starts = test_allocate((size_t)arena.size, sizeof start);
    MPI_Allgather(&start, 1, MPI_AINT, arena.starts, 1, MPI_AINT, arena.comm);
    return arena;
}

void arena_close(struct arena *arena)
{
    MPI_Win_free(&arena->win);
    CHECK(arena->win == MPI_WIN_NULL);
    if (arena->flavor == CREATED || arena->flavor == DYNAMIC)
        free(arena->memory);
    if (arena->flavor == ON_ALLOC_MEM)
        MPI_Free_mem(arena->memory);
    if (arena->flavor == SHARED)
        MPI_Comm_free(&arena->comm);
    free(arena->starts);
}

void arena_settle(const struct arena *arena)
{
    MPI_Win_flush_all(arena->win);
    MPI_Win_sync(arena->win);
    MPI_Barrier(arena->comm);
    MPI_Win_sync(arena->win);
}
