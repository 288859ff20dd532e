/* What both widths of Fortran's integers share on the standard ABI: its values, handles and special addresses. */
#pragma once

enum { SHARES_REQUEST_STATE = false };

#define DEFINE_ALIKE(kind)                                                                                             \
    static inline int kind##_in(int value)                                                                             \
    {                                                                                                                  \
        return value;                                                                                                  \
    }                                                                                                                  \
    static inline int kind##_out(int value)                                                                            \
    {                                                                                                                  \
        return value;                                                                                                  \
    }
FOR_EACH_ENUMERATION(DEFINE_ALIKE)
DEFINE_ALIKE(amode)
DEFINE_ALIKE(assertion)
DEFINE_ALIKE(error)
DEFINE_ALIKE(keyval)
DEFINE_ALIKE(rank)
DEFINE_ALIKE(tag)

static inline MPI_Offset displacement_in(MPI_Offset displacement)
{
    return displacement;
}

static inline MPI_Offset displacement_out(MPI_Offset displacement)
{
    return displacement;
}

/* All kinds of handle share one range of numbers, in which the predefined ones are their own. */
static inline void *handle_in(int number)
{
    if ((unsigned)number <= (uintptr_t)MPIX_COMM_ENDPOINTS)
        return (void *)(intptr_t)number;
    return PMPI_Comm_fromint(number);
}

static inline int handle_out(void *handle)
{
    return PMPI_Comm_toint(handle);
}

static inline intptr_t c_handle_out(void *handle)
{
    return (intptr_t)handle;
}

DEFINE_NUMBERED_HANDLE(Comm)
DEFINE_NUMBERED_HANDLE(Datatype)
DEFINE_NUMBERED_HANDLE(Errhandler)
DEFINE_NUMBERED_HANDLE(File)
DEFINE_NUMBERED_HANDLE(Group)
DEFINE_NUMBERED_HANDLE(Info)
DEFINE_NUMBERED_HANDLE(Message)
DEFINE_NUMBERED_HANDLE(Op)
DEFINE_NUMBERED_HANDLE(Session)
DEFINE_NUMBERED_HANDLE(Win)

static inline MPI_Request Request_in(int number)
{
    return handle_in(number);
}

static inline int Request_out(MPI_Request request)
{
    return PMPI_Request_toint(request);
}

/* Fortran's common blocks, which the modules define. */
extern EXPORTED int weft_bottom_[], weft_in_place_[], weft_buffer_automatic_[], weft_unweighted_[],
    weft_weights_empty_[], weft_errcodes_ignore_[], weft_argv_null_[], weft_argvs_null_[], weft_status_ignore_[],
    weft_statuses_ignore_[];
#define F08_SENTINEL(name) ((void *)weft_##name##_)
#define IS_SENTINEL(address, name) ((address) == F08_SENTINEL(name))

static inline int split_by_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made)
{
    return MPI_Comm_split_type(comm, type, key, info, made);
}
