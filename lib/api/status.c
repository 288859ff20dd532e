/* Reading and writing the fields of a status. */
#include "api/status.h"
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

#pragma weak MPI_Status_get_source = PMPI_Status_get_source
int PMPI_Status_get_source(const MPI_Status *status, int *source)
{
    return ON_SELF(get_field(status, FIELD_SOURCE, source));
}

#pragma weak MPI_Status_set_source = PMPI_Status_set_source
int PMPI_Status_set_source(MPI_Status *status, int source)
{
    return ON_SELF(set_field(status, FIELD_SOURCE, source));
}

#pragma weak MPI_Status_get_tag = PMPI_Status_get_tag
int PMPI_Status_get_tag(const MPI_Status *status, int *tag)
{
    return ON_SELF(get_field(status, FIELD_TAG, tag));
}

#pragma weak MPI_Status_set_tag = PMPI_Status_set_tag
int PMPI_Status_set_tag(MPI_Status *status, int tag)
{
    return ON_SELF(set_field(status, FIELD_TAG, tag));
}

#pragma weak MPI_Status_get_error = PMPI_Status_get_error
int PMPI_Status_get_error(const MPI_Status *status, int *error)
{
    return ON_SELF(get_field(status, FIELD_ERROR, error));
}

#pragma weak MPI_Status_set_error = PMPI_Status_set_error
int PMPI_Status_set_error(MPI_Status *status, int error)
{
    return ON_SELF(set_field(status, FIELD_ERROR, error));
}

#pragma weak MPI_Test_cancelled = PMPI_Test_cancelled
int PMPI_Test_cancelled(const MPI_Status *status, int *flag)
{
    return ON_SELF(get_field(status, FIELD_CANCELLED, flag));
}

#pragma weak MPI_Status_set_cancelled = PMPI_Status_set_cancelled
int PMPI_Status_set_cancelled(MPI_Status *status, int flag)
{
    return ON_SELF(set_field(status, FIELD_CANCELLED, flag != 0));
}
