/* MPICH's ABI. For dialect.h alone.
 *
 * The library that speaks it exports the same names as the main one. So it loads that privately, and here each MPI_
 * call is a macro for a pointer into it. */
#pragma once

#include "bindings/mpich_values.h"
#include "p2p/status_words.h"

#include "targets.h"

#define DECLARE_TARGET(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
extern struct targets {
    FOR_EACH_TARGET(DECLARE_TARGET)
} targets;

/* A value that is in neither list stays as it is. */
#define CASE_IN(own, foreign) value == (foreign) ? (own):
#define CASE_OUT(own, foreign) value == (own) ? (foreign):
#define LISTED(kind) CONVERSION(kind, int, int, MPICH_##kind(CASE_IN) value, MPICH_##kind(CASE_OUT) value)
FOR_EACH_ENUMERATION(LISTED)

#define BIT_IN(own, foreign) (value & (foreign) ? (own) : 0) |
#define BIT_OUT(own, foreign) (value & (own) ? (foreign) : 0) |
CONVERSION(amode, int, int, MPICH_amode(BIT_IN)(value & ~(2 * MPI_MODE_WRONLY - 1)), MPICH_amode(BIT_OUT) 0)
CONVERSION(assertion, int, int, MPICH_assertion(BIT_IN)(value & ~(2 * MPI_MODE_NOSUCCEED - MPI_MODE_NOCHECK)),
           MPICH_assertion(BIT_OUT) 0)

/* In Fortran a predefined keyval is one higher. */
#define KEYVAL_IN(own, foreign) value == (foreign) || value == (foreign) + 1 ? (own):
CONVERSION(keyval, int, int, MPICH_keyval(KEYVAL_IN) value, MPICH_keyval(CASE_OUT) value)

/* The special values change places, so that every number has one meaning on either side. */
enum { SPECIAL_RANKS = 4 };
CONVERSION(rank, int, int,
           likely(value >= 0 || value < -SPECIAL_RANKS)
               ? value
               : ((const int[]){MPI_PROC_NULL, MPI_ANY_SOURCE, MPI_ROOT, -2})[-1 - value],
           likely(value >= 0 || value < -SPECIAL_RANKS) ? value : ((const int[]){-2, -4, -1, -3})[-1 - value])
CONVERSION(tag, int, int, value == -1 || value == -2 ? -3 - value : value, tag_in(value))
CONVERSION(displacement, MPI_Offset, MPI_Offset, value == MPICH_DISPLACEMENT_CURRENT ? MPI_DISPLACEMENT_CURRENT : value,
           value)

int failure_in(int code);
int failure_out(int code);
CONVERSION(error, int, int, value ? failure_in(value) : MPI_SUCCESS, unlikely(value) ? failure_out(value) : MPI_SUCCESS)

/* MPICH's predefined handles differ in their highest six bits and lowest seven. Any other is one of Weft's numbers. */
enum { KIND_SHIFT = 26, INDEX_BITS = 7, PREDEFINED_HANDLES = 0x300 };
extern uint16_t own_handles[1 << (32 - KIND_SHIFT + INDEX_BITS)];
extern int foreign_handles[PREDEFINED_HANDLES];

static inline unsigned place_of_handle(unsigned value)
{
    return value >> KIND_SHIFT << INDEX_BITS | (value & ((1 << INDEX_BITS) - 1));
}

static inline bool is_numbered(const void *handle)
{
    return (uintptr_t)handle >= PREDEFINED_HANDLES;
}

CONVERSION(handle, void *, int,
           (unsigned)value >> KIND_SHIFT ? (void *)(uintptr_t)own_handles[place_of_handle((unsigned)value)]
                                         : MPI_Comm_fromint(value),
           is_numbered(value) ? MPI_Comm_toint(value) : foreign_handles[(uintptr_t)value])
CONVERSION(File, MPI_File, int, value ? handle_in(value) : MPI_FILE_NULL, handle_out(value))
CONVERSION(Message, MPI_Message, int, handle_in(value) == MPI_REQUEST_NULL ? MPI_MESSAGE_NULL : handle_in(value),
           handle_out(value))
CONVERSION(Request, MPI_Request, int, handle_in(value),
           is_numbered(value) ? MPI_Request_toint(value) : handle_out(value))

typedef struct {
    uint32_t low_bytes, high_bytes_and_cancelled;
    int source, tag, error;
} foreign_status;

/* Fortran's common blocks. */
extern EXPORTED struct {
    int bottom, in_place;
    foreign_status status_ignore;
} mpipriv1_;
extern EXPORTED struct {
    foreign_status statuses_ignore;
    int errcodes_ignore;
} mpipriv2_;
extern EXPORTED struct {
    char argvs_null, argv_null;
} mpiprivc_;
extern EXPORTED int mpifcmb5_, mpifcmb9_, mpifcmba_;
#define SENTINEL(name) ((void *)&SENTINEL_##name)
#define SENTINEL_bottom mpipriv1_.bottom
#define SENTINEL_in_place mpipriv1_.in_place
#define SENTINEL_status_ignore mpipriv1_.status_ignore
#define SENTINEL_statuses_ignore mpipriv2_.statuses_ignore
#define SENTINEL_errcodes_ignore mpipriv2_.errcodes_ignore
#define SENTINEL_argvs_null mpiprivc_.argvs_null
#define SENTINEL_argv_null mpiprivc_.argv_null
#define SENTINEL_unweighted mpifcmb5_
#define SENTINEL_weights_empty mpifcmb9_
#define SENTINEL_buffer_automatic mpifcmba_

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
    foreign->low_bytes = (uint32_t)status_bytes(own);
    foreign->high_bytes_and_cancelled =
        (uint32_t)(status_bytes(own) >> 32) << 1 | (own->MPI_internal[STATUS_CANCELLED_WORD] != 0);
    foreign->source = rank_out(own->MPI_SOURCE);
    foreign->tag = tag_out(own->MPI_TAG);
}

static inline bool is_ignored(const void *status)
{
    return (uintptr_t)status <= 1 || status == SENTINEL(status_ignore) || status == SENTINEL(statuses_ignore);
}

static inline MPI_Status *statuses_in(MPI_Status own[], const foreign_status foreign[], size_t count, bool is_read)
{
    for (size_t i = 0; i < count; i++)
        if (is_read)
            status_in(&own[i], &foreign[i]);
        else
            own[i].MPI_SOURCE = own[i].MPI_ERROR = UNSET;
    return count > 0 ? own : MPI_STATUSES_IGNORE;
}

#define STATUSES_IN(own, foreign, wanted, is_read)                                                                     \
    SCRATCH(MPI_Status, own, is_ignored(foreign) ? 0 : (wanted));                                                      \
    (own) = statuses_in(own, foreign, own##scratch.count, is_read)
#define STATUSES_OUT(own, foreign)                                                                                     \
    for (size_t i = 0; i < own##scratch.count; i++)                                                                    \
    status_out((foreign_status *)(foreign) + i, &(own)[i])

#define MPICH_IN_PLACE ((void *)-1)
#define MPICH_BUFFER_AUTOMATIC ((void *)-2)
CONVERSION(c_buffer, void *, void *,
           value == MPICH_IN_PLACE           ? MPI_IN_PLACE
           : value == MPICH_BUFFER_AUTOMATIC ? MPI_BUFFER_AUTOMATIC
                                             : value,
           value == MPI_BUFFER_AUTOMATIC ? MPICH_BUFFER_AUTOMATIC : value)
