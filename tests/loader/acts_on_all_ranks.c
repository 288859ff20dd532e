/* Rank 1 makes the named call so that it would reach rank 0, after harmless forms of the same calls. */
#include "harness.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/vlimit.h>
#include <unistd.h>

enum { BYTES = 1 << 16, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

static char *const fixed = (char *)0x20000000;

static void make_harmless_calls(void)
{
    char *room = mmap(NULL, BYTES, PROT_NONE, ANONYMOUS, -1, 0);
    CHECK(mmap(room, BYTES, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) == room);
    CHECK(mmap(fixed, BYTES, PROT_READ, ANONYMOUS | MAP_FIXED, -1, 0) == fixed);
    CHECK(mmap(fixed, BYTES, PROT_READ, ANONYMOUS | MAP_FIXED, -1, 0) == fixed);
    CHECK_EQUAL(munmap(fixed, BYTES), 0);
    struct rlimit limit;
    getrlimit(RLIMIT_AS, &limit);
    CHECK_EQUAL(setrlimit(RLIMIT_AS, &limit), 0);
    CHECK_EQUAL(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}), 0);
    CHECK_EQUAL(prctl(PR_SET_NAME, "harmless"), 0);
    CHECK_EQUAL(syscall(SYS_getpid), getpid());
}

static void make_harmful_call(const char *call)
{
    struct rlimit64 low = {1 << 30, 1 << 30};
    if (strcmp(call, "mlockall") == 0)
        mlockall(MCL_FUTURE);
    if (strcmp(call, "munlockall") == 0)
        munlockall();
    if (strcmp(call, "pkey_alloc") == 0)
        pkey_alloc(0, 0);
    if (strcmp(call, "mmap") == 0)
        CHECK(mmap(fixed, BYTES, PROT_READ, ANONYMOUS | MAP_FIXED, -1, 0));
    if (strcmp(call, "mmap64") == 0)
        CHECK(mmap64(fixed - BYTES / 2, BYTES, PROT_READ, ANONYMOUS | MAP_FIXED, -1, 0));
    if (strcmp(call, "mremap") == 0)
        mremap(mmap(NULL, BYTES, PROT_READ, ANONYMOUS, -1, 0), BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, fixed);
    if (strcmp(call, "shmat") == 0) {
        int segment = shmget(IPC_PRIVATE, BYTES, 0600);
        shmat(segment, NULL, 0);
        shmctl(segment, IPC_RMID, NULL); /* so that it goes with the job */
        shmat(segment, fixed, SHM_REMAP);
    }
    if (strcmp(call, "prctl") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    if (strcmp(call, "prlimit") == 0)
        prlimit(0, RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30}, NULL);
    if (strcmp(call, "prlimit64") == 0)
        prlimit64(getpid(), RLIMIT_DATA, &low, NULL);
    if (strcmp(call, "setrlimit") == 0)
        setrlimit(RLIMIT_DATA, &(struct rlimit){1 << 30, 1 << 30});
    if (strcmp(call, "setrlimit64") == 0)
        setrlimit64(RLIMIT_AS, &low);
    if (strcmp(call, "vlimit") == 0)
        vlimit(LIM_DATA, 1 << 30);
    if (strcmp(call, "syscall") == 0)
        syscall(SYS_mlockall, MCL_FUTURE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = rank_in(MPI_COMM_WORLD);
    for (int turn = 1; turn >= 0; turn--) {
        if (turn == rank)
            make_harmless_calls();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    if (rank == 0)
        CHECK(mmap(fixed, BYTES, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_FIXED, -1, 0) == fixed);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1)
        make_harmful_call(argv[1]);
    MPI_Barrier(MPI_COMM_WORLD);
    puts("went on");
    return MPI_Finalize();
}
