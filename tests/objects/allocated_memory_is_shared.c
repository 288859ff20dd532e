/* Other processes reach MPI_Alloc_mem's memory by loads and stores, but a forked child has its own. */
#include "counters.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LARGE = 3 << 20, HUGE = 200 << 20, BLOCKS = 300, PARTITIONS = 4, MOST_DESCRIPTORS = 1024 };

static char *allocated(size_t bytes)
{
    char *memory;
    MPI_Alloc_mem((MPI_Aint)bytes, MPI_INFO_NULL, &memory);
    return memory;
}

static bool is_on_one_node(MPI_Comm comm)
{
    MPI_Comm node;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    bool is_whole = size_of(node) == size_of(comm);
    MPI_Comm_free(&node);
    return is_whole;
}

/* Enough of them to need several chunks, and to be used again. */
static void blocks_stay_apart(void)
{
    char *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS];
    uint64_t random = 1;
    for (int step = 0; step < 4 * BLOCKS; step++) {
        size_t place = step < BLOCKS ? (size_t)step : random_next(&random) % BLOCKS;
        if (blocks[place]) {
            CHECK(pattern_holds(blocks[place], sizes[place], place));
            MPI_Free_mem(blocks[place]);
        }
        sizes[place] = random_next(&random) % (2 << random_next(&random) % 20);
        blocks[place] = allocated(sizes[place]);
        pattern_fill(blocks[place], sizes[place], place);
    }
    for (size_t place = 0; place < BLOCKS; place++) {
        CHECK(pattern_holds(blocks[place], sizes[place], place));
        MPI_Free_mem(blocks[place]);
    }
}

static void messages_are_direct(MPI_Comm comm, char *in)
{
    int rank = rank_in(comm), next = (rank + 1) % size_of(comm), previous = (rank + size_of(comm) - 1) % size_of(comm);
    char *out = allocated(LARGE + 5) + 5;
    pattern_fill(out, LARGE, (uint64_t)rank);
    bool is_direct = is_on_one_node(comm);
    struct counter mapped = counter_start("way_mapped");
    MPI_Sendrecv(out, LARGE, MPI_BYTE, next, 0, in, LARGE, MPI_BYTE, previous, 0, comm, MPI_STATUS_IGNORE);
    CHECK(counter_stop(mapped) == 1 || !is_direct);
    CHECK(pattern_holds(in, LARGE, (uint64_t)previous));

    MPI_Request requests[2];
    pattern_fill(out, LARGE, (uint64_t)next);
    MPI_Psend_init(out, PARTITIONS, LARGE / PARTITIONS, MPI_BYTE, next, 0, comm, MPI_INFO_NULL, &requests[0]);
    MPI_Precv_init(in, PARTITIONS, LARGE / PARTITIONS, MPI_BYTE, previous, 0, comm, MPI_INFO_NULL, &requests[1]);
    MPI_Barrier(comm);
    MPI_Startall(2, requests);
    MPI_Barrier(comm);
    MPI_Pready_range(0, PARTITIONS - 1, requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): it knows no Start
    CHECK(pattern_holds(in, LARGE, (uint64_t)rank));
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Free_mem(out - 5);
}

static void windows_are_direct(MPI_Comm comm)
{
    int next = (rank_in(comm) + 1) % size_of(comm), unit;
    long *own = (long *)(void *)allocated(3 * sizeof *own) + 1, *theirs;
    *own = rank_in(comm);
    MPI_Win window;
    MPI_Aint bytes;
    MPI_Win_create(own, sizeof *own, 1, MPI_INFO_NULL, comm, &window);
    MPI_Win_shared_query(window, next, &bytes, &unit, &theirs);
    if (is_on_one_node(comm))
        CHECK(bytes == sizeof *own && *theirs == next);
    MPI_Win_free(&window);
    MPI_Free_mem(own - 1);
}

static size_t resident_bytes(char *start, size_t bytes)
{
    size_t page = (size_t)getpagesize(), count = 0;
    unsigned char *pages = test_allocate(bytes / page + 1, 1);
    if (mincore(start - (uintptr_t)start % page, bytes, pages) == 0) /* or else it is gone altogether */
        for (size_t place = 0; place < bytes / page; place++)
            count += pages[place] & 1;
    free(pages);
    return count * page;
}

/* The child sees what was there at the fork, though the parent writes first. Untouched pages cost nothing. */
static void forks_copy(void)
{
    char *memory = allocated(HUGE), go;
    int ends[2], status;
    pattern_fill(memory + HUGE / 2, LARGE, 1);
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        bool is_as_it_was = read(ends[0], &go, 1) == 1 && pattern_holds(memory + HUGE / 2, LARGE, 1);
        memset(memory + HUGE / 2, 0, LARGE);
        _exit(is_as_it_was ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    pattern_fill(memory + HUGE / 2, LARGE, 2);
    CHECK(write(ends[1], "", 1) == 1 && waitpid(child, &status, 0) == child && status == 0);
    CHECK(pattern_holds(memory + HUGE / 2, LARGE, 2));
    CHECK(resident_bytes(memory, HUGE) < HUGE / 10);
    close(ends[0]);
    close(ends[1]);
    MPI_Free_mem(memory);
    CHECK_EQUAL(resident_bytes(memory, HUGE), 0);
}

/* As a program may that closes descriptors which it did not open. */
static void forks_copy_without_descriptors(void)
{
    char *memory = allocated(LARGE), path[64], target[64];
    int other = open("/proc/self/exe", O_RDONLY), status;
    pattern_fill(memory, LARGE, 3);
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++) {
        snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
        memset(target, 0, sizeof target);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "weft-heap"))
            dup2(other, descriptor);
    }
    pid_t child = fork();
    if (child == 0)
        _exit(pattern_holds(memory, LARGE, 3) ? EXIT_SUCCESS : EXIT_FAILURE);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK_EQUAL(lseek(other, 0, SEEK_CUR), 0);
    close(other);
    MPI_Free_mem(memory);
}

void run_test(MPI_Comm comm)
{
    blocks_stay_apart();
    char *shared = allocated(LARGE), *ordinary = test_allocate(LARGE, 1);
    messages_are_direct(comm, shared);
    messages_are_direct(comm, ordinary);
    MPI_Free_mem(shared);
    free(ordinary);
    windows_are_direct(comm);
    for (int turn = 0; turn < size_of(comm); turn++) { /* another thread might get the addresses that are freed */
        if (turn == rank_in(comm))
            forks_copy();
        MPI_Barrier(comm);
    }
    if (rank_in(comm) == 0)
        forks_copy_without_descriptors();
}
