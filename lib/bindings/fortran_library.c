/* What the Fortran library has besides the calls of the table. */
#include "base/error.h"
#include "bindings/sizes.h"

/* The common blocks of mpif.h and the modules, by which code tells the width of its integers. Both libraries have the
 * same names, so one process can have only one of them. */
extern EXPORTED __attribute__((weak)) char weft_integer4_mark_[], weft_integer8_mark_[];

__attribute__((constructor)) static void introduce_fortran(void)
{
    if (weft_integer4_mark_ && weft_integer8_mark_)
        die("the program mixes Fortran for MPI with 4-byte and with 8-byte integers; give mpifort -fdefault-integer-8 "
            "for all of it and when it links, or never");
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
        PMPI_Abi_set_fortran_booleans(sizeof(fortran_integer), &(fortran_integer){true}, &(fortran_integer){false});
    }
    PMPI_Info_free(&info);
}

EXPORT(size_of_element, mpi_sizeof_);
