/* Fortran on the standard ABI: only handles and the special addresses need converting. For dialect.h alone. */
#pragma once

#define ALIKE(kind) CONVERSION(kind, int, int, value, value)
FOR_EACH_ENUMERATION(ALIKE)
ALIKE(amode)
ALIKE(assertion)
ALIKE(error)
ALIKE(keyval)
ALIKE(rank)
ALIKE(tag)
CONVERSION(displacement, MPI_Offset, MPI_Offset, value, value)

/* All kinds of handle share one range of numbers, in which the predefined ones are their own. */
CONVERSION(handle, void *, int,
           (unsigned)value <= (uintptr_t)MPIX_COMM_ENDPOINTS ? (void *)(intptr_t)value : PMPI_Comm_fromint(value),
           PMPI_Comm_toint(value))
CONVERSION(File, MPI_File, int, handle_in(value), handle_out(value))
CONVERSION(Message, MPI_Message, int, handle_in(value), handle_out(value))
CONVERSION(Request, MPI_Request, int, handle_in(value), PMPI_Request_toint(value))

/* Fortran's common blocks, which the modules define. */
/* clang-format off */
#define FOR_EACH_SENTINEL(X) \
    X(bottom) X(in_place) X(buffer_automatic) X(unweighted) X(weights_empty) X(errcodes_ignore) X(argv_null) \
    X(argvs_null) X(status_ignore) X(statuses_ignore)
/* clang-format on */
#define SENTINEL(name) ((void *)weft_##name##_)
#define DECLARE_SENTINEL(name) extern EXPORTED int weft_##name##_[];
FOR_EACH_SENTINEL(DECLARE_SENTINEL)

typedef MPI_Status foreign_status;

static inline void status_in(MPI_Status *own, const foreign_status *foreign)
{
    *own = *foreign;
}

static inline void status_out(foreign_status *foreign, const MPI_Status *own)
{
    *foreign = *own;
}

#define STATUSES_IN(own, foreign, count, is_read)                                                                      \
    MPI_Status *own = (foreign) == SENTINEL(status_ignore) || (foreign) == SENTINEL(statuses_ignore) ? NULL : (foreign)
#define STATUSES_OUT(own, foreign) ((void)0)
