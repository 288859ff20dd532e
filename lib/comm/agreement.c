#include "comm/agreement.h"

#include "base/error_codes.h"
#include "coll/collective.h"

static int spread_error(struct comm_core *comm, int own_error, int culprit)
{
    struct {
        int class;
        char text[MPI_MAX_ERROR_STRING];
    } error = {MPI_ERR_UNKNOWN, ""};
    if (comm->rank == culprit) {
        error_code_class(own_error, &error.class);
        error_code_text(own_error, error.text);
    }
    int code = coll_bcast(comm, LOCAL_SIDE, buffer_of_bytes(&error, sizeof error), culprit);
    TRY(first_error(own_error, code));
    return fail(error.class, "on rank %d: %s", culprit, error.text);
}

int agree_on_maxima(struct comm_core *comm, int own_error, int64_t values[], int count)
{
    int64_t all[1 + MOST_AGREED_VALUES] = {own_error == MPI_SUCCESS ? 0 : comm->size - comm->rank};
    for (int i = 0; i < count; i++)
        all[1 + i] = values[i];
    struct buffer result = {all, 1 + count, datatype_predefined(MPI_INT64_T)};
    TRY(coll_allreduce(comm, LOCAL_SIDE, (struct buffer){.base = MPI_IN_PLACE}, result, op_predefined(MPI_MAX)));
    for (int i = 0; i < count; i++)
        values[i] = all[1 + i];
    return all[0] == 0 ? MPI_SUCCESS : spread_error(comm, own_error, comm->size - (int)all[0]);
}

int agree_on_value(struct comm_core *comm, int own_error, int64_t value, const char *meaning)
{
    int64_t extremes[] = {value, ~value};
    TRY(agree_on_maxima(comm, own_error, extremes, LENGTH_OF(extremes)));
    return extremes[0] == ~extremes[1] ? MPI_SUCCESS : fail(MPI_ERR_NOT_SAME, "the ranks differ in %s", meaning);
}
