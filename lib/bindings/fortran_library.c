/* What the Fortran library has besides the calls of the table. */
#include "bindings/sizes.h"

__attribute__((constructor)) static void introduce_fortran(void)
{
    MPI_F_STATUS_IGNORE = F08_SENTINEL(status_ignore);
    MPI_F_STATUSES_IGNORE = F08_SENTINEL(statuses_ignore);
    MPI_F08_STATUS_IGNORE = F08_SENTINEL(status_ignore);
    MPI_F08_STATUSES_IGNORE = F08_SENTINEL(statuses_ignore);

    static const char *const sizes[][2] = {{"mpi_logical_size", "4"},
                                           {"mpi_integer_size", "4"},
                                           {"mpi_real_size", "4"},
                                           {"mpi_double_precision_size", "8"}};
    MPI_Info info;
    PMPI_Abi_get_fortran_info(&info);
    if (info == MPI_INFO_NULL) { /* another binding may have come first */
        PMPI_Info_create(&info);
        for (size_t i = 0; i < LENGTH_OF(sizes); i++)
            PMPI_Info_set(info, sizes[i][0], sizes[i][1]);
        PMPI_Abi_set_fortran_info(info);
        PMPI_Abi_set_fortran_booleans(sizeof(int), &(int){true}, &(int){false});
    }
    PMPI_Info_free(&info);
}

EXPORT(size_of_element, mpi_sizeof_);
