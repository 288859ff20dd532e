/* Partitioned communication. */
#include "p2p/partitioned.h"
#include "api/p2p_call.h"
#include "p2p/blame.h"

enum role { SENDER, RECEIVER };

/* `given.count` is that of one partition. Neither side may use a wildcard. */
static int prepare(enum role role, int partitions, struct p2p_arguments given, MPI_Info info, MPI_Request *request)
{
    struct p2p_call call;
    struct info *hints;
    if (partitions < 0)
        return fail(MPI_ERR_ARG, "the number of partitions is %d, but cannot be negative", partitions);
    MPI_Count each = given.count;
    if (each > 0 && __builtin_mul_overflow(each, partitions, &given.count))
        return fail(MPI_ERR_COUNT, "%d partitions of %lld elements overflow a count", partitions, (long long)each);
    TRY(resolve_p2p_call(given, &call));
    if (role == RECEIVER && (given.rank < 0 || given.rank >= call.comm->remote_size) && given.rank != MPI_PROC_NULL)
        return error_bad_rank(call.comm, "source", given.rank);
    TRY(check_destination(call.comm, given.rank, given.tag));
    TRY(info_resolve(info, &hints));
    REQUIRE_POINTER(request);

    struct request *made = NULL;
    endpoint_lock(call.comm->endpoint);
    int code = partitioned_prepare(call.comm, given.rank, given.tag, &call.buffer, partitions, role == SENDER, &made);
    endpoint_unlock(call.comm->endpoint);
    *request = made ? request_handle(made) : MPI_REQUEST_NULL;
    return code;
}

static int blame_request(struct blame *blame, MPI_Request handle, int code)
{
    if (code == MPI_SUCCESS || handle_is_predefined(handle))
        return code;
    return blame_on(blame, ((struct request *)handle)->comm, code);
}

static int mark(MPI_Request handle, struct partition_choice choice)
{
    struct request *request;
    TRY(request_resolve(handle, &request));
    return partitioned_mark_ready(request, choice);
}

static int mark_range(MPI_Request handle, int low, int high)
{
    if (low > high)
        return fail(MPI_ERR_ARG, "the range of partitions %d..%d runs backwards", low, high);
    return mark(handle, (struct partition_choice){.first = low, .count = (long)high - low + 1});
}

static int mark_list(MPI_Request handle, int length, const int array_of_partitions[])
{
    if (length < 0)
        return fail(MPI_ERR_ARG, "the length of the list is %d, but cannot be negative", length);
    if (length > 0)
        REQUIRE_POINTER(array_of_partitions);
    return mark(handle, (struct partition_choice){.list = array_of_partitions, .count = length});
}

static int test_partition(MPI_Request handle, int partition, int *flag)
{
    REQUIRE_POINTER(flag);
    bool arrived = true;
    if (handle != MPI_REQUEST_NULL) {
        struct request *request;
        TRY(request_resolve(handle, &request));
        TRY(partitioned_has_arrived(request, partition, &arrived));
    }
    *flag = arrived;
    return MPI_SUCCESS;
}

int PMPI_Psend_init(const void *buf, int partitions, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                    MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(SENDER, partitions, P2P(buf, count, datatype, dest, tag, comm), info, request));
}

int PMPI_Psend_init_c(const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                      MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(SENDER, partitions, P2P(buf, count, datatype, dest, tag, comm), info, request));
}

int PMPI_Precv_init(void *buf, int partitions, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                    MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(RECEIVER, partitions, P2P(buf, count, datatype, dest, tag, comm), info, request));
}

int PMPI_Precv_init_c(void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                      MPI_Comm comm, MPI_Info info, MPI_Request *request)
{
    return ON_COMM(comm, prepare(RECEIVER, partitions, P2P(buf, count, datatype, dest, tag, comm), info, request));
}

int PMPI_Pready(int partition, MPI_Request request)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, blame_request(&blame, request, mark_range(request, partition, partition)));
}

int PMPI_Pready_range(int partition_low, int partition_high, MPI_Request request)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, blame_request(&blame, request, mark_range(request, partition_low, partition_high)));
}

int PMPI_Pready_list(int length, const int array_of_partitions[], MPI_Request request)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, blame_request(&blame, request, mark_list(request, length, array_of_partitions)));
}

int PMPI_Parrived(MPI_Request request, int partition, int *flag)
{
    struct blame blame = {0};
    return ON_BLAMED(&blame, blame_request(&blame, request, test_partition(request, partition, flag)));
}
