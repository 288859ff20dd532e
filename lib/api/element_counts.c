/* A status holds bytes. These calls translate them to and from a datatype's elements. */
#include "api/counts.h"
#include "p2p/status.h"

static int get_count(const MPI_Status *status, MPI_Datatype datatype, struct count_result count)
{
    struct datatype *type;
    REQUIRE_POINTER(status);
    TRY(datatype_resolve(datatype, &type));
    if (type->size == 0)
        return give_count(count, "count", 0);
    MPI_Count bytes = status_bytes(status);
    return give_count(count, "count", bytes % type->size == 0 ? bytes / type->size : MPI_UNDEFINED);
}

int PMPI_Get_count(const MPI_Status *status, MPI_Datatype datatype, int *count)
{
    return ON_SELF(get_count(status, datatype, AS_INT(count)));
}

int PMPI_Get_count_c(const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    return ON_SELF(get_count(status, datatype, AS_COUNT(count)));
}

static int get_elements(const MPI_Status *status, MPI_Datatype datatype, struct count_result count)
{
    struct datatype *type;
    REQUIRE_POINTER(status);
    TRY(datatype_resolve(datatype, &type));
    return give_count(count, "count", datatype_elements_in(type, status_bytes(status)));
}

int PMPI_Get_elements(const MPI_Status *status, MPI_Datatype datatype, int *count)
{
    return ON_SELF(get_elements(status, datatype, AS_INT(count)));
}

int PMPI_Get_elements_c(const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    return ON_SELF(get_elements(status, datatype, AS_COUNT(count)));
}

int PMPI_Get_elements_x(const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    return ON_SELF(get_elements(status, datatype, AS_COUNT(count)));
}

static int set_elements(MPI_Status *status, MPI_Datatype datatype, MPI_Count count)
{
    struct datatype *type;
    MPI_Count bytes;
    REQUIRE_POINTER(status);
    TRY(datatype_resolve(datatype, &type));
    TRY(datatype_bytes_of_elements(type, count, &bytes));
    status_set_bytes(status, bytes);
    return MPI_SUCCESS;
}

int PMPI_Status_set_elements(MPI_Status *status, MPI_Datatype datatype, int count)
{
    return ON_SELF(set_elements(status, datatype, count));
}

int PMPI_Status_set_elements_c(MPI_Status *status, MPI_Datatype datatype, MPI_Count count)
{
    return ON_SELF(set_elements(status, datatype, count));
}

int PMPI_Status_set_elements_x(MPI_Status *status, MPI_Datatype datatype, MPI_Count count)
{
    return ON_SELF(set_elements(status, datatype, count));
}
