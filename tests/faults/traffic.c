/* Checked messages of every size and one-sided calls between all processes, for a job that is short of something:
 *
 *     traffic [descriptors|memory|large]
 *
 * With the first two, each process uses up that resource right after it has started MPI. With "large" it fills a large
 * window. */
#include "setting.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LARGEST = 3 << 20, LARGE_WINDOW = 32 << 20, REPEATS = 20 };

static MPI_Comm comm;
static char out[LARGEST], in[LARGEST], own_window[LARGEST];

/* A stack that may not grow is a segmentation fault in any program. */
static __attribute__((noinline)) void grow_stack(void)
{
    char room[1 << 20];
    explicit_bzero(room, sizeof room);
}

static void use_up(const char *resource)
{
    if (strcmp(resource, "descriptors") == 0) {
        CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, 256}), 0);
        while (dup(STDERR_FILENO) >= 0) {
        }
        CHECK_EQUAL(errno, EMFILE);
    } else {
        grow_stack();
        CHECK_EQUAL(setrlimit(RLIMIT_AS, &(struct rlimit){0, 0}), 0); /* what is mapped stays */
    }
}

/* Often enough to earn lanes. */
static void shift_messages(int rank, int to, int from)
{
    static const int sizes[] = {8, 3000, 8 << 10, 50 << 10, 400 << 10, LARGEST};
    for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++) {
        int bytes = sizes[size];
        for (int repeat = 0; repeat < (bytes < 64 << 10 ? REPEATS : 2); repeat++) {
            pattern_fill(out, (size_t)bytes, (uint64_t)rank + (uint64_t)repeat);
            MPI_Sendrecv(out, bytes, MPI_BYTE, to, 0, in, bytes, MPI_BYTE, from, 0, comm, MPI_STATUS_IGNORE);
            CHECK(pattern_holds(in, (size_t)bytes, (uint64_t)from + (uint64_t)repeat));
        }
    }
}

static void shift_through_window(MPI_Win window, const char *memory, int rank, int to, int from)
{
    pattern_fill(out, LARGEST, (uint64_t)rank);
    MPI_Win_fence(0, window);
    MPI_Put(out, LARGEST, MPI_BYTE, to, 0, LARGEST, MPI_BYTE, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    CHECK(pattern_holds(memory, LARGEST, (uint64_t)from));
    MPI_Barrier(comm);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, to, 0, window);
    MPI_Get(in, LARGEST, MPI_BYTE, to, 0, LARGEST, MPI_BYTE, window);
    MPI_Win_flush(to, window);
    MPI_Accumulate(out, 64, MPI_BYTE, to, 0, 64, MPI_BYTE, MPI_BXOR, window);
    MPI_Win_unlock(to, window);
    CHECK(pattern_holds(in, LARGEST, (uint64_t)rank));
    MPI_Barrier(comm);
    CHECK(memcmp(memory, (char[64]){0}, 64) == 0);
}

int main(int argc, char **argv)
{
    comm = setting_start(argv[0]);
    int rank = rank_in(comm), size = size_of(comm);
    bool is_large = argc > 1 && strcmp(argv[1], "large") == 0;
    if (argc > 1 && !is_large)
        use_up(argv[1]);
    for (int shift = 1; shift < size; shift++)
        shift_messages(rank, (rank + shift) % size, (rank + size - shift) % size);

    MPI_Win created, allocated;
    char *memory;
    MPI_Win_create(own_window, LARGEST, 1, MPI_INFO_NULL, comm, &created);
    MPI_Aint bytes = is_large ? LARGE_WINDOW : LARGEST;
    MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, comm, &memory, &allocated);
    memset(memory, 1, (size_t)bytes);
    for (int shift = 1; shift < size; shift++) {
        shift_through_window(created, own_window, rank, (rank + shift) % size, (rank + size - shift) % size);
        shift_through_window(allocated, memory, rank, (rank + shift) % size, (rank + size - shift) % size);
    }
    MPI_Win_free(&allocated);
    MPI_Win_free(&created);
    setting_end(comm);
    if (rank == 0)
        puts("all data arrived");
    return EXIT_SUCCESS;
}
