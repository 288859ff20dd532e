/* The procedures that only Fortran has, and that every dialect exports. */
#include "bindings/dialect.h"

static void copy_none(const int *handle UNUSED, const int *keyval UNUSED, const void *state UNUSED,
                      const void *old UNUSED, const void *copy UNUSED, int *flag, int *ierror)
{
    *flag = false;
    *ierror = MPI_SUCCESS;
}

static void copy_old(const int *handle UNUSED, const int *keyval UNUSED, const void *state UNUSED, const int *old,
                     int *copy, int *flag, int *ierror)
{
    *copy = *old;
    *flag = true;
    *ierror = MPI_SUCCESS;
}

static void copy_value(const int *handle UNUSED, const int *keyval UNUSED, const void *state UNUSED,
                       const MPI_Aint *old, MPI_Aint *copy, int *flag, int *ierror)
{
    *copy = *old;
    *flag = true;
    *ierror = MPI_SUCCESS;
}

static void delete_none(const int *handle UNUSED, const int *keyval UNUSED, const void *value UNUSED,
                        const void *state UNUSED, int *ierror)
{
    *ierror = MPI_SUCCESS;
}

#define EXPORT_CALLBACKS(prefix, copy)                                                                                 \
    EXPORT(copy_none, prefix##_null_copy_fn_);                                                                         \
    EXPORT(copy, prefix##_dup_fn_);                                                                                    \
    EXPORT(delete_none, prefix##_null_delete_fn_)
EXPORT_CALLBACKS(mpi, copy_old);
EXPORT_CALLBACKS(mpi_comm, copy_value);
EXPORT_CALLBACKS(mpi_type, copy_value);
EXPORT_CALLBACKS(mpi_win, copy_value);

/* It is enough that the caller's compiler cannot see this. */
static void do_nothing(void)
{
}

EXPORT(do_nothing, mpi_f_sync_reg_);

static void copy_status(const foreign_status *from, foreign_status *to, int *ierror)
{
    *to = *from;
    if (ierror)
        *ierror = MPI_SUCCESS;
}

EXPORT(copy_status, mpi_status_f2f08_);
EXPORT(copy_status, mpi_status_f082f_);
