/* MPICH's ABI. For dialect.h alone. */
#pragma once

#include "bindings/mpich_sentinels.h"
#include "bindings/mpich_values.h"

#define FOREIGN_VALUES(kind) MPICH_##kind
#include "bindings/stand_in.h"

/* In Fortran a predefined keyval is one higher than in C, where all are odd. */
static inline int keyval_in(int keyval)
{
    if (keyval < MPICH_KEYVAL_INVALID)
        return keyval;
    if (keyval % 2 == 0 && keyval != MPICH_KEYVAL_INVALID)
        return predefined_keyval_in(keyval - 1);
    return predefined_keyval_in(keyval);
}

static inline int keyval_out(int keyval)
{
    return predefined_keyval_out(keyval);
}

/* The special ranks change places, so that every number has one meaning on either side. */
enum { SPECIAL_RANKS = 4, NO_SPECIAL_RANK = -2 };

static inline int rank_in(int rank)
{
    static const int special[SPECIAL_RANKS] = {MPI_PROC_NULL, MPI_ANY_SOURCE, MPI_ROOT, NO_SPECIAL_RANK};
    if (likely(rank >= 0 || rank < -SPECIAL_RANKS))
        return rank;
    return special[-1 - rank];
}

static inline int rank_out(int rank)
{
    static const int special[SPECIAL_RANKS] = {MPICH_ANY_SOURCE, -SPECIAL_RANKS, MPICH_PROC_NULL, MPICH_ROOT};
    if (likely(rank >= 0 || rank < -SPECIAL_RANKS))
        return rank;
    return special[-1 - rank];
}

/* MPICH's predefined handles differ in their highest six bits and lowest seven. Any other is one of Weft's numbers. */
enum { KIND_SHIFT = 26, INDEX_BITS = 7 };
extern uint16_t own_handles[1 << (32 - KIND_SHIFT + INDEX_BITS)];

static inline unsigned place_of_handle(unsigned number)
{
    return number >> KIND_SHIFT << INDEX_BITS | (number & ((1 << INDEX_BITS) - 1));
}

static inline void *handle_in(int number)
{
    if ((unsigned)number >> KIND_SHIFT)
        return (void *)(uintptr_t)own_handles[place_of_handle((unsigned)number)];
    return PMPI_Comm_fromint(number);
}

static inline intptr_t c_handle_out(void *handle)
{
    return handle_out(handle);
}

DEFINE_NUMBERED_HANDLE(Comm)
DEFINE_NUMBERED_HANDLE(Datatype)
DEFINE_NUMBERED_HANDLE(Errhandler)
DEFINE_NUMBERED_HANDLE(Group)
DEFINE_NUMBERED_HANDLE(Info)
DEFINE_NUMBERED_HANDLE(Op)
DEFINE_NUMBERED_HANDLE(Session)
DEFINE_NUMBERED_HANDLE(Win)

static inline MPI_File File_in(int number)
{
    return number ? handle_in(number) : MPI_FILE_NULL;
}

static inline int File_out(MPI_File file)
{
    return handle_out(file);
}

static inline MPI_File c_File_in(intptr_t number)
{
    return File_in((int)number);
}

static inline intptr_t c_File_out(MPI_File file)
{
    return File_out(file);
}

/* A null message has the number of a null request. */
static inline MPI_Message Message_in(int number)
{
    void *handle = handle_in(number);
    return handle == MPI_REQUEST_NULL ? MPI_MESSAGE_NULL : handle;
}

static inline int Message_out(MPI_Message message)
{
    return handle_out(message);
}

static inline MPI_Request Request_in(int number)
{
    return handle_in(number);
}

typedef struct {
    uint32_t low_bytes, high_bytes_and_cancelled;
    int source, tag, error;
} foreign_status;

#define IS_SENTINEL(address, name) ((address) == (void *)&OLDER_##name || (address) == F08_SENTINEL(name))
#define F08_SENTINEL(name) ((void *)&f08_##name)

static inline void status_in(MPI_Status *own, const foreign_status *foreign)
{
    *own = (MPI_Status){rank_in(foreign->source), tag_in(foreign->tag), error_in(foreign->error), {0}};
    status_set_bytes(own, (MPI_Count)(foreign->high_bytes_and_cancelled >> 1) << 32 | foreign->low_bytes);
    own->MPI_internal[STATUS_CANCELLED_WORD] = foreign->high_bytes_and_cancelled & 1;
}

/* It leaves alone what the call did. */
static inline void status_out(foreign_status *foreign, const MPI_Status *own)
{
    if (own->MPI_ERROR != UNSET && own->MPI_ERROR != error_in(foreign->error))
        foreign->error = error_out(own->MPI_ERROR);
    if (own->MPI_SOURCE == UNSET)
        return;
    bool is_cancelled = own->MPI_internal[STATUS_CANCELLED_WORD] != 0;
    foreign->low_bytes = (uint32_t)status_bytes(own);
    foreign->high_bytes_and_cancelled = (uint32_t)(status_bytes(own) >> 32) << 1 | is_cancelled;
    foreign->source = rank_out(own->MPI_SOURCE);
    foreign->tag = tag_out(own->MPI_TAG);
}

/* C's MPI_STATUS_IGNORE is 1. */
static inline bool is_ignored(const foreign_status *status)
{
    return (uintptr_t)status <= 1 || IS_SENTINEL(status, status_ignore) || IS_SENTINEL(status, statuses_ignore);
}

#include "bindings/status_arrays.h"

#define MPICH_IN_PLACE ((void *)-1)
#define MPICH_BUFFER_AUTOMATIC ((void *)-2)

static inline void *c_buffer_in(void *buffer)
{
    if (likely((uintptr_t)buffer < (uintptr_t)MPICH_BUFFER_AUTOMATIC))
        return buffer;
    return buffer == MPICH_IN_PLACE ? MPI_IN_PLACE : MPI_BUFFER_AUTOMATIC;
}

static inline void *c_buffer_out(void *buffer)
{
    return buffer == MPI_BUFFER_AUTOMATIC ? MPICH_BUFFER_AUTOMATIC : buffer;
}

/* The constants of C point to those of mpif.h. */
static inline int *c_weights_in(void *weights)
{
    if (weights == &OLDER_unweighted)
        return MPI_UNWEIGHTED;
    return weights == &OLDER_weights_empty ? MPI_WEIGHTS_EMPTY : weights;
}

int deny_standard_abi(int *major, int *minor);
