/* Create, Attach and Free, with process p bringing p + 2 endpoints. */
#include "harness.h"

#include <hwloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

enum { MOST = 8, LARGE = 3 << 20 };

static MPIX_Endpoint endpoints[MOST];
static int process, processes, count;

static int first_rank_of(int other)
{
    return other * (other + 3) / 2;
}

static void on_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    CHECK_EQUAL(pthread_create(&thread, NULL, work, argument), 0);
    pthread_join(thread, NULL);
}

static void on_every_endpoint(void *(*work)(void *), int endpoint_count)
{
    pthread_t threads[MOST];
    for (int i = 0; i < endpoint_count; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, work, (void *)(intptr_t)i), 0);
    for (int i = 0; i < endpoint_count; i++)
        pthread_join(threads[i], NULL);
}

static void world_traffic_survives_create(void)
{
    int next = (process + 1) % processes, previous = (process + processes - 1) % processes, small = -1, sum = 0;
    char *out = test_allocate(LARGE, 1), *in = test_allocate(LARGE, 1);
    pattern_fill(out, LARGE, (uint64_t)process);
    MPI_Request requests[3];
    MPI_Isend(out, LARGE, MPI_BYTE, next, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&small, 1, MPI_INT, previous, 2, MPI_COMM_WORLD, &requests[1]);
    MPI_Iallreduce(&count, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[2]);

    MPIX_Create_endpoints(count, MPI_INFO_NULL, endpoints);

    MPI_Recv(in, LARGE, MPI_BYTE, previous, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&process, 1, MPI_INT, next, 2, MPI_COMM_WORLD);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    CHECK(pattern_holds(in, LARGE, (uint64_t)previous));
    CHECK_EQUAL(small, previous);
    CHECK_EQUAL(sum, first_rank_of(processes));
    free(out);
    free(in);
}

static void *check_ranks(void *argument)
{
    int index = (int)(intptr_t)argument, ranks[MOST * MOST];
    MPIX_Endpoint attached;
    MPIX_Get_endpoint(&attached);
    CHECK(attached == MPIX_ENDPOINT_NULL); /* whatever an earlier thread with this record did */
    MPIX_Attach_endpoint(endpoints[0]);
    MPIX_Attach_endpoint(endpoints[index]);
    MPIX_Attach_endpoint(endpoints[index]);
    MPIX_Get_endpoint(&attached);
    CHECK(attached == endpoints[index]);

    int rank = rank_in(MPIX_COMM_ENDPOINTS);
    CHECK_EQUAL(rank, first_rank_of(process) + index);
    CHECK_EQUAL(size_of(MPIX_COMM_ENDPOINTS), first_rank_of(processes));
    CHECK_EQUAL(rank_in(MPI_COMM_WORLD), process);
    MPI_Allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, MPIX_COMM_ENDPOINTS);
    for (int other = 0; other < first_rank_of(processes); other++)
        CHECK_EQUAL(ranks[other], other);

    int echo = -1;
    MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &echo, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    CHECK_EQUAL(echo, rank);
    return NULL;
}

static void messages_wait_for_an_attach(void)
{
    int next = (process + 1) % processes, previous = (process + processes - 1) % processes, got = -1;
    MPIX_Attach_endpoint(endpoints[0]);
    for (int i = 0; i < 5000; i++) /* more than its rings hold */
        MPI_Send(&i, 1, MPI_INT, first_rank_of(next) + 1, 0, MPIX_COMM_ENDPOINTS);
    MPI_Barrier(MPI_COMM_WORLD);
    MPIX_Attach_endpoint(endpoints[1]);
    for (int i = 0; i < 5000; i++) {
        MPI_Recv(&got, 1, MPI_INT, first_rank_of(previous), 0, MPIX_COMM_ENDPOINTS, MPI_STATUS_IGNORE);
        CHECK_EQUAL(got, i);
    }
    MPIX_Detach_endpoint();
    MPIX_Detach_endpoint();
}

struct pending {
    MPI_Request request;
    int value;
};

static void *start_receive(void *argument)
{
    struct pending *pending = argument;
    MPIX_Attach_endpoint(endpoints[1]);
    MPI_Irecv(&pending->value, 1, MPI_INT, first_rank_of(process), 9, MPIX_COMM_ENDPOINTS, &pending->request);
    return NULL;
}

static void *finish_receive(void *argument)
{
    struct pending *pending = argument;
    MPIX_Attach_endpoint(endpoints[1]);
    MPI_Wait(&pending->request, MPI_STATUS_IGNORE);
    return NULL;
}

static void endpoint_moves_with_operations_pending(void)
{
    struct pending pending = {0};
    on_thread(start_receive, &pending);
    MPIX_Attach_endpoint(endpoints[0]);
    MPI_Ssend(&(int){42}, 1, MPI_INT, first_rank_of(process) + 1, 9, MPIX_COMM_ENDPOINTS);
    on_thread(finish_receive, &pending);
    CHECK_EQUAL(pending.value, 42);
}

static MPI_Comm derived[MOST];
static int self_key;
static _Atomic int deletions;

static int count_deletion(MPI_Comm comm, int key, void *value, void *state)
{
    (void)key, (void)state;
    CHECK(comm == MPI_COMM_SELF);
    CHECK_EQUAL(rank_in(MPIX_COMM_ENDPOINTS), first_rank_of(process) + (intptr_t)value);
    deletions++;
    return MPI_SUCCESS;
}

static void *derive(void *argument)
{
    int index = (int)(intptr_t)argument;
    MPIX_Attach_endpoint(endpoints[index]);
    MPI_Comm_dup(MPIX_COMM_ENDPOINTS, &derived[index]);
    if (index > 0)
        MPI_Comm_set_attr(MPI_COMM_SELF, self_key, argument);
    return NULL;
}

static void *use_derived(void *argument)
{
    int index = (int)(intptr_t)argument, total = 0;
    MPI_Allreduce(&(int){1}, &total, 1, MPI_INT, MPI_SUM, derived[index]);
    CHECK_EQUAL(total, first_rank_of(processes));
    MPI_Comm_free(&derived[index]);
    return NULL;
}

static void derived_communicators_outlive_free(void)
{
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, count_deletion, &self_key, NULL);
    on_every_endpoint(derive, count);
    MPIX_Attach_endpoint(endpoints[1]);
    MPIX_Free_endpoints(count, endpoints);
    CHECK_EQUAL(deletions, count - 1);
    MPI_Comm_free_keyval(&self_key);
    MPIX_Endpoint attached;
    MPIX_Get_endpoint(&attached);
    CHECK(attached == MPIX_ENDPOINT_NULL);
    for (int index = 0; index < count; index++)
        CHECK(endpoints[index] == MPIX_ENDPOINT_NULL);

    MPIX_Create_endpoints(1, MPI_INFO_NULL, endpoints);
    on_every_endpoint(use_derived, count);
    MPIX_Free_endpoints(1, endpoints);
}

static int cores_in(const cpu_set_t *cpus)
{
    hwloc_topology_t topology;
    hwloc_topology_init(&topology);
    hwloc_topology_load(topology);
    int cores = 0;
    for (hwloc_obj_t core = NULL; (core = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_CORE, core));) {
        bool is_ours = false;
        for (int cpu = hwloc_bitmap_first(core->cpuset); cpu >= 0; cpu = hwloc_bitmap_next(core->cpuset, cpu))
            is_ours |= CPU_ISSET(cpu, cpus);
        cores += is_ours;
    }
    hwloc_topology_destroy(topology);
    return cores;
}

static cpu_set_t bindings[MOST];

static void *note_binding(void *argument)
{
    MPIX_Attach_endpoint(endpoints[(intptr_t)argument]);
    sched_getaffinity(0, sizeof(cpu_set_t), &bindings[(intptr_t)argument]);
    MPI_Barrier(MPIX_COMM_ENDPOINTS);
    return NULL;
}

static void attach_pins_only_on_request(void)
{
    cpu_set_t own, common;
    sched_getaffinity(0, sizeof own, &own);
    MPIX_Create_endpoints(2, MPI_INFO_NULL, endpoints);
    on_every_endpoint(note_binding, 2);
    CHECK(CPU_EQUAL(&bindings[0], &own) && CPU_EQUAL(&bindings[1], &own));
    MPIX_Free_endpoints(2, endpoints);

    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpix_bind", " Core ");
    MPIX_Create_endpoints(2, info, endpoints);
    MPI_Info_free(&info);
    on_every_endpoint(note_binding, 2);
    CPU_AND(&common, &bindings[0], &bindings[1]);
    CHECK(CPU_COUNT(&common) == 0 || cores_in(&own) == 1);
}

int main(int argc, char **argv)
{
    int flag, provided;
    MPI_Initialized(&flag);
    CHECK(!flag);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SINGLE, &provided);
    CHECK_EQUAL(provided, MPI_THREAD_MULTIPLE);
    MPI_Query_thread(&provided);
    CHECK_EQUAL(provided, MPI_THREAD_MULTIPLE);
    MPI_Is_thread_main(&flag);
    CHECK(flag);
    process = rank_in(MPI_COMM_WORLD);
    processes = size_of(MPI_COMM_WORLD);
    count = process + 2;

    world_traffic_survives_create();
    on_every_endpoint(check_ranks, count);
    messages_wait_for_an_attach();
    endpoint_moves_with_operations_pending();
    derived_communicators_outlive_free();
    attach_pins_only_on_request();

    MPI_Finalized(&flag);
    CHECK(!flag);
    MPI_Finalize(); /* frees the last endpoints */
    MPI_Finalized(&flag);
    CHECK(flag);
    MPI_Initialized(&flag);
    CHECK(flag);
    return EXIT_SUCCESS;
}
