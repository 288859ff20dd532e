/* The procedures that only Fortran has, and that every dialect exports. */
#include "bindings/fortran.h"

static void copy_none(const fortran_integer *handle UNUSED, const fortran_integer *keyval UNUSED,
                      const void *state UNUSED, const void *old UNUSED, const void *copy UNUSED, fortran_integer *flag,
                      fortran_integer *ierror)
{
    *flag = false;
    *ierror = MPI_SUCCESS;
}

static void copy_old(const fortran_integer *handle UNUSED, const fortran_integer *keyval UNUSED,
                     const void *state UNUSED, const fortran_integer *old, fortran_integer *copy, fortran_integer *flag,
                     fortran_integer *ierror)
{
    *copy = *old;
    *flag = true;
    *ierror = MPI_SUCCESS;
}

static void copy_value(const fortran_integer *handle UNUSED, const fortran_integer *keyval UNUSED,
                       const void *state UNUSED, const MPI_Aint *old, MPI_Aint *copy, fortran_integer *flag,
                       fortran_integer *ierror)
{
    *copy = *old;
    *flag = true;
    *ierror = MPI_SUCCESS;
}

static void delete_none(const fortran_integer *handle UNUSED, const fortran_integer *keyval UNUSED,
                        const void *value UNUSED, const void *state UNUSED, fortran_integer *ierror)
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

/* MPICH's and Open MPI's mpi_f08 have them in a module of this name. */
#define EXPORT_MODULE_CALLBACKS(kind)                                                                                  \
    EXPORT(copy_none, __mpi_f08_callbacks_MOD_mpi_##kind##_null_copy_fn);                                              \
    EXPORT(copy_value, __mpi_f08_callbacks_MOD_mpi_##kind##_dup_fn);                                                   \
    EXPORT(delete_none, __mpi_f08_callbacks_MOD_mpi_##kind##_null_delete_fn)
EXPORT_MODULE_CALLBACKS(comm);
EXPORT_MODULE_CALLBACKS(type);
EXPORT_MODULE_CALLBACKS(win);

/* It is enough that the caller's compiler cannot see this. */
static void do_nothing(void)
{
}

EXPORT(do_nothing, mpi_f_sync_reg_);
EXPORT(do_nothing, mpi_f_sync_reg_f08_);
EXPORT(do_nothing, mpi_f_sync_reg_f08ts_);

EXPORT(copy_fortran_status, mpi_status_f2f08_);
EXPORT(copy_fortran_status, mpi_status_f082f_);
