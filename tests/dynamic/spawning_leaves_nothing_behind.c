/* The address space, the heap and the descriptors of a parent stay flat over many spawns, whatever each child leaves.
 */
#include "harness.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { WARM_UPS = 6, SPAWNS = 12, LARGE = 1 << 20 };

struct usage {
    long long address_space, heap, descriptors;
};

static struct usage usage_now(void)
{
    struct usage usage = {.heap = heap_in_use(MPI_COMM_SELF)};
    char text[64] = "";
    FILE *sizes = fopen("/proc/self/statm", "r");
    CHECK(sizes && fgets(text, sizeof text, sizes));
    fclose(sizes);
    usage.address_space = strtoll(text, NULL, 10) * sysconf(_SC_PAGESIZE);
    DIR *descriptors = opendir("/proc/self/fd");
    CHECK(descriptors);
    while (readdir(descriptors))
        usage.descriptors++;
    closedir(descriptors);
    return usage;
}

static void work_and_part(MPI_Comm between, bool is_child)
{
    static char data[2][LARGE];
    static int exposed;
    MPI_Comm family;
    MPI_Win window;
    MPI_Intercomm_merge(between, is_child, &family);
    pattern_fill(data[0], LARGE, is_child);
    MPI_Sendrecv(data[0], LARGE, MPI_BYTE, 0, 0, data[1], LARGE, MPI_BYTE, 0, 0, between, MPI_STATUS_IGNORE);
    CHECK(pattern_holds(data[1], LARGE, !is_child));
    MPI_Win_create(&exposed, sizeof exposed, 1, MPI_INFO_NULL, family, &window);
    MPI_Win_fence(0, window);
    MPI_Accumulate(&(int){1}, 1, MPI_INT, !is_child, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_Comm_disconnect(&family);
    MPI_Comm_disconnect(&between);
}

int main(int argc, char **argv)
{
    MPI_Comm between;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&between);
    if (between != MPI_COMM_NULL) {
        work_and_part(between, true);
        return MPI_Finalize();
    }
    int spawns = argc > 1 ? (int)strtol(argv[1], NULL, 10) : SPAWNS;
    struct usage before = {0};
    for (int round = 0; round < WARM_UPS + spawns; round++) {
        if (round == WARM_UPS)
            before = usage_now();
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &between, MPI_ERRCODES_IGNORE);
        work_and_part(between, false);
    }
    struct usage after = usage_now();
    printf("%d spawns added %lld bytes of address space, %lld of heap and %lld descriptors\n", spawns,
           after.address_space - before.address_space, after.heap - before.heap,
           after.descriptors - before.descriptors);
    /* A child that is slow to end is released one spawn later. */
    CHECK(after.address_space - before.address_space < 200 << 20);
    CHECK(after.heap - before.heap < 200 << 10);
    CHECK(after.descriptors - before.descriptors < 8);
    return MPI_Finalize();
}
