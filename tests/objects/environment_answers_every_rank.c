/* The predefined attributes, the clock, the machine and MPI's own memory. */
#include "info_text.h"

#include <limits.h>
#include <sched.h>
#include <unistd.h>

static int predefined(MPI_Comm comm, int keyval)
{
    int *value, flag;
    MPI_Comm_get_attr(comm, keyval, &value, &flag);
    CHECK(flag);
    return *value;
}

static void attributes_are_predefined_on(MPI_Comm comm)
{
    CHECK_EQUAL(predefined(comm, MPI_TAG_UB), INT_MAX);
    CHECK_EQUAL(predefined(comm, MPI_IO), MPI_ANY_SOURCE);
    CHECK_EQUAL(predefined(comm, MPI_HOST), MPI_PROC_NULL);
    CHECK_EQUAL(predefined(comm, MPI_APPNUM), 0);
    CHECK_EQUAL(predefined(comm, MPI_LASTUSEDCODE), MPI_ERR_LASTCODE);
    int *universe, flag;
    MPI_Comm_get_attr(comm, MPI_UNIVERSE_SIZE, &universe, &flag);
    CHECK(flag ? *universe >= size_of(comm) : size_of(comm) > 1);

    int rank = rank_in(comm), size = size_of(comm), from;
    MPI_Status status;
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, INT_MAX, &from, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm,
                 &status);
    CHECK(from == (rank + size - 1) % size && status.MPI_TAG == INT_MAX);
}

static void clock_advances(MPI_Comm comm)
{
    double start = MPI_Wtime();
    sleep_milliseconds(20);
    CHECK(MPI_Wtime() - start >= 0.019);
    CHECK(MPI_Wtick() > 0 && MPI_Wtick() <= 0.01);

    double latest = MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &latest, 1, MPI_DOUBLE, MPI_MAX, comm);
    CHECK(!predefined(comm, MPI_WTIME_IS_GLOBAL) || MPI_Wtime() >= latest);
}

static void machine_is_described(void)
{
    char name[MPI_MAX_PROCESSOR_NAME], host[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(name, &length);
    CHECK_EQUAL(gethostname(host, sizeof host), 0);
    CHECK(strcmp(name, host) == 0 && length == (int)strlen(host));
    CHECK_ERROR(MPI_Get_processor_name(NULL, &length), MPI_ERR_ARG, "name is NULL");

    MPI_Comm parent = MPI_COMM_WORLD;
    MPI_Comm_get_parent(&parent);
    CHECK(parent == MPI_COMM_NULL);
    CHECK_EQUAL(MPI_Pcontrol(1, "any", 2), MPI_SUCCESS);
}

static void check_hardware(const char *key, bool confined)
{
    MPI_Info hardware;
    MPI_Get_hw_resource_info(&hardware);
    CHECK(info_says(hardware, key, confined ? "true" : "false"));
    MPI_Info_free(&hardware);

    MPI_Info guide = info_with("mpi_hw_resource_type", key);
    MPI_Comm sharers;
    MPI_Comm_split_type(MPI_COMM_SELF, MPI_COMM_TYPE_HW_GUIDED, 0, guide, &sharers);
    CHECK_EQUAL(sharers != MPI_COMM_NULL, confined);
    if (confined)
        MPI_Comm_free(&sharers);
    MPI_Info_free(&guide);
}

static void hardware_follows_the_binding(void)
{
    cpu_set_t allowed, one;
    CHECK_EQUAL(sched_getaffinity(0, sizeof allowed, &allowed), 0);
    check_hardware("hwloc://Machine", true);
    check_hardware("hwloc://PU", CPU_COUNT(&allowed) == 1);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK_EQUAL(sched_setaffinity(0, sizeof one, &one), 0);
    check_hardware("hwloc://PU", true);
    CHECK_EQUAL(sched_setaffinity(0, sizeof allowed, &allowed), 0);
    CHECK_ERROR(MPI_Get_hw_resource_info(NULL), MPI_ERR_ARG, "hw_info is NULL");
}

static int allocate_aligned(const char *alignment, void **memory)
{
    MPI_Info info = info_with("mpi_minimum_memory_alignment", alignment);
    int code = MPI_Alloc_mem(1000, info, memory);
    MPI_Info_free(&info);
    return code;
}

static void memory_is_aligned(void)
{
    void *memory;
    for (MPI_Aint size = 0; size < 1 << 22; size = 9 * size + 1) {
        CHECK_EQUAL(MPI_Alloc_mem(size, MPI_INFO_NULL, &memory), MPI_SUCCESS);
        CHECK(memory && (uintptr_t)memory % 64 == 0);
        pattern_fill(memory, (size_t)size, 1);
        CHECK_EQUAL(MPI_Free_mem(memory), MPI_SUCCESS);
    }
    CHECK_EQUAL(allocate_aligned("2", &memory), MPI_SUCCESS);
    CHECK_EQUAL((uintptr_t)memory % 64, 0);
    MPI_Free_mem(memory);
    CHECK_EQUAL(allocate_aligned(" 1048576 ", &memory), MPI_SUCCESS);
    CHECK_EQUAL((uintptr_t)memory % 1048576, 0);
    CHECK_ERROR(MPI_Free_mem((char *)memory + 8), MPI_ERR_BASE, "did not come from MPI_Alloc_mem");
    CHECK_EQUAL(MPI_Free_mem(memory), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Free_mem(NULL), MPI_SUCCESS);

    CHECK_ERROR(allocate_aligned("48", &memory), MPI_ERR_INFO_VALUE, "48; it accepts a power of two");
    const char *const no_numbers[] = {"4K", "", "-64", "0", "99999999999999999999"};
    for (size_t i = 0; i < sizeof no_numbers / sizeof *no_numbers; i++)
        CHECK_ERROR(allocate_aligned(no_numbers[i], &memory), MPI_ERR_INFO_VALUE, "a whole number");
    CHECK_ERROR(MPI_Alloc_mem(-3, MPI_INFO_NULL, &memory), MPI_ERR_ARG, "-3");
    CHECK_ERROR(MPI_Alloc_mem(8, MPI_INFO_NULL, NULL), MPI_ERR_ARG, "baseptr is NULL");
    CHECK_ERROR(MPI_Alloc_mem(INTPTR_MAX, MPI_INFO_NULL, &memory), MPI_ERR_NO_MEM, "9223372036854775807 bytes");
}

void run_test(MPI_Comm comm)
{
    return_errors(comm);
    attributes_are_predefined_on(comm);
    attributes_are_predefined_on(MPI_COMM_SELF);
    MPI_Comm half;
    MPI_Comm_split(comm, rank_in(comm) % 2, 0, &half);
    attributes_are_predefined_on(half);
    MPI_Comm_free(&half);
    clock_advances(comm);
    machine_is_described();
    hardware_follows_the_binding();
    memory_is_aligned();
}
