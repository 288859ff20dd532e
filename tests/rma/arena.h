/* A window of any flavour with the same zeroed bytes on each rank, so that one test serves all flavours. */
#pragma once

#include "harness.h"

/* In ON_ALLOC_MEM, rank 1 has ordinary memory, so that one window takes several ways. */
enum flavor { CREATED, ON_ALLOC_MEM, ALLOCATED, DYNAMIC, SHARED, FLAVORS };
enum order { UNORDERED, ORDERED };

struct arena {
    MPI_Win win;
    MPI_Comm comm; /* for a shared window, only the ranks of this node */
    int rank;
    int size;
    int next; /* the ranks on either side, in a ring */
    int previous;
    enum flavor flavor;
    void *memory;
    MPI_Aint *starts; /* the displacement of each rank's first byte; the unit is 1 */
};

/* Both are collective. No rank returns from the first until all memory is zero. */
struct arena arena_open(MPI_Comm comm, enum flavor flavor, size_t bytes, enum order order);
void arena_close(struct arena *arena);

static inline MPI_Aint at(const struct arena *arena, int rank, size_t offset)
{
    return arena->starts[rank] + (MPI_Aint)offset;
}

/* Inside MPI_Win_lock_all: afterwards, every rank sees what every rank has done so far. */
void arena_settle(const struct arena *arena);

MPI_Info info_with(const char *key, const char *value);
MPI_Group group_of_ranks(MPI_Comm comm, int count, const int ranks[]);
MPI_Datatype committed_vector(int count, int length, int stride, MPI_Datatype element);
