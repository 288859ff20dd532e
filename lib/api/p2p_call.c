/* The checks of point-to-point calls that are not inline, and what the others say when they fail. */
#include "api/p2p_call.h"

int error_bad_rank(const struct comm_core *comm, const char *role, int rank)
{
    if (rank == MPI_ANY_SOURCE)
        return fail(MPI_ERR_RANK, "the %s cannot be MPI_ANY_SOURCE (%d); give a rank in 0..%d", role, rank,
                    comm->remote_size - 1);
    const struct endpoint *attached = endpoint_attached();
    if (comm->handle == MPI_COMM_WORLD && attached && attached->everyone && rank >= 0 &&
        rank < attached->everyone->size)
        return fail(MPI_ERR_RANK,
                    "%s rank %d is outside 0..%d, since the ranks of MPI_COMM_WORLD are processes; threads are ranks "
                    "of MPIX_COMM_ENDPOINTS",
                    role, rank, comm->size - 1);
    return fail(MPI_ERR_RANK, "%s rank %d is outside 0..%d%s", role, rank, comm->remote_size - 1,
                comm->is_inter ? ", the remote group" : "");
}

int error_bad_tag(int tag)
{
    if (tag == MPI_ANY_TAG)
        return fail(MPI_ERR_TAG, "the tag cannot be MPI_ANY_TAG (%d) here; give one in 0..%d", tag, INT32_MAX);
    return fail(MPI_ERR_TAG, "tag %d is outside 0..%d", tag, INT32_MAX);
}

int request_resolve(MPI_Request handle, struct request **request)
{
    if (handle == MPI_REQUEST_NULL)
        return fail(MPI_ERR_REQUEST, "the request is MPI_REQUEST_NULL");
    if (handle_is_predefined(handle))
        return fail(MPI_ERR_REQUEST, "the handle %#lx is no request", (unsigned long)(uintptr_t)handle);
    *request = (struct request *)handle;
    return MPI_SUCCESS;
}

int error_no_branch(int tag)
{
    if (tag != MPI_ANY_TAG)
        return error_bad_tag(tag);
    return fail(MPI_ERR_TAG, "the tag is MPI_ANY_TAG, but the communicator has mpi_assert_no_any_tag");
}
