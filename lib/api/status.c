/* Reading and writing the fields of a status. */
#include "p2p/status.h"
#include "api/raise.h"

enum status_field { FIELD_SOURCE, FIELD_TAG, FIELD_ERROR, FIELD_CANCELLED };

static int *field_of(MPI_Status *status, enum status_field field)
{
    switch (field) {
    case FIELD_SOURCE:
        return &status->MPI_SOURCE;
    case FIELD_TAG:
        return &status->MPI_TAG;
    case FIELD_ERROR:
        return &status->MPI_ERROR;
    default:
        return &status->MPI_internal[STATUS_CANCELLED_WORD];
    }
}

static int get_field(const MPI_Status *status, enum status_field field, int *result)
{
    REQUIRE_POINTER(status);
    REQUIRE_POINTER(result);
    *result = *field_of((MPI_Status *)status, field);
    return MPI_SUCCESS;
}

static int set_field(MPI_Status *status, enum status_field field, int value)
{
    REQUIRE_POINTER(status);
    *field_of(status, field) = value;
    return MPI_SUCCESS;
}

int PMPI_Status_get_source(const MPI_Status *status, int *source)
{
    return ON_SELF(get_field(status, FIELD_SOURCE, source));
}

int PMPI_Status_set_source(MPI_Status *status, int source)
{
    return ON_SELF(set_field(status, FIELD_SOURCE, source));
}

int PMPI_Status_get_tag(const MPI_Status *status, int *tag)
{
    return ON_SELF(get_field(status, FIELD_TAG, tag));
}

int PMPI_Status_set_tag(MPI_Status *status, int tag)
{
    return ON_SELF(set_field(status, FIELD_TAG, tag));
}

int PMPI_Status_get_error(const MPI_Status *status, int *error)
{
    return ON_SELF(get_field(status, FIELD_ERROR, error));
}

int PMPI_Status_set_error(MPI_Status *status, int error)
{
    return ON_SELF(set_field(status, FIELD_ERROR, error));
}

int PMPI_Test_cancelled(const MPI_Status *status, int *flag)
{
    return ON_SELF(get_field(status, FIELD_CANCELLED, flag));
}

int PMPI_Status_set_cancelled(MPI_Status *status, int flag)
{
    return ON_SELF(set_field(status, FIELD_CANCELLED, flag != 0));
}

/* The Fortran library sets them as it loads. */
MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
MPI_F08_status *MPI_F08_STATUS_IGNORE, *MPI_F08_STATUSES_IGNORE;

/* A status is the same in every language. */
static int copy_status(const void *from, void *to)
{
    if (!from || !to || from == MPI_F_STATUS_IGNORE || from == MPI_F_STATUSES_IGNORE)
        return fail(MPI_ERR_ARG, "a status is NULL or MPI_STATUS_IGNORE");
    memcpy(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}

int PMPI_Status_c2f(const MPI_Status *c_status, MPI_Fint *f_status)
{
    return ON_SELF(copy_status(c_status, f_status));
}

int PMPI_Status_c2f08(const MPI_Status *c_status, MPI_F08_status *f08_status)
{
    return ON_SELF(copy_status(c_status, f08_status));
}

int PMPI_Status_f2c(const MPI_Fint *f_status, MPI_Status *c_status)
{
    return ON_SELF(copy_status(f_status, c_status));
}

int PMPI_Status_f2f08(const MPI_Fint *f_status, MPI_F08_status *f08_status)
{
    return ON_SELF(copy_status(f_status, f08_status));
}

int PMPI_Status_f082c(const MPI_F08_status *f08_status, MPI_Status *c_status)
{
    return ON_SELF(copy_status(f08_status, c_status));
}

int PMPI_Status_f082f(const MPI_F08_status *f08_status, MPI_Fint *f_status)
{
    return ON_SELF(copy_status(f08_status, f_status));
}
