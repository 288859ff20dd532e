/* MPICH's ABI. For dialect.h alone.
 *
 * The library that speaks it exports the same names as the main one. So it loads that privately, and the generated
 * targets.h makes each MPI_ and PMPI_ call a macro for a pointer into it. */
#pragma once

#include "bindings/mpich_values.h"
#include "bindings/translation.h"
#include "p2p/status_words.h"

#include "mpich/targets.h"

enum { SHARES_REQUEST_STATE = true };

/* `translate` is the name of a pair of functions in translation.h. */
#define DEFINE_TRANSLATED(kind, translate)                                                                             \
    static const struct translation kind##_list[] = {MPICH_##kind(TRANSLATION)};                                       \
    static inline int kind##_in(int value)                                                                             \
    {                                                                                                                  \
        return translate##_in(kind##_list, LENGTH_OF(kind##_list), value);                                             \
    }                                                                                                                  \
    static inline int kind##_out(int value)                                                                            \
    {                                                                                                                  \
        return translate##_out(kind##_list, LENGTH_OF(kind##_list), value);                                            \
    }
#define DEFINE_ENUMERATION(kind) DEFINE_TRANSLATED(kind, translate)
FOR_EACH_ENUMERATION(DEFINE_ENUMERATION)
DEFINE_TRANSLATED(amode, translate_bits)
DEFINE_TRANSLATED(assertion, translate_bits)
DEFINE_TRANSLATED(predefined_keyval, translate)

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

/* The special ranks and tags change places, so that every number has one meaning on either side. */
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

static inline int tag_in(int tag)
{
    if (tag == MPICH_ANY_TAG || tag == MPI_ANY_TAG)
        return MPICH_ANY_TAG + MPI_ANY_TAG - tag;
    return tag;
}

static inline int tag_out(int tag)
{
    return tag_in(tag);
}

static inline MPI_Offset displacement_in(MPI_Offset displacement)
{
    return displacement == MPICH_DISPLACEMENT_CURRENT ? MPI_DISPLACEMENT_CURRENT : displacement;
}

static inline MPI_Offset displacement_out(MPI_Offset displacement)
{
    return displacement;
}

int failure_in(int code);
int failure_out(int code);

static inline int error_in(int code)
{
    return code ? failure_in(code) : MPI_SUCCESS;
}

static inline int error_out(int code)
{
    return unlikely(code) ? failure_out(code) : MPI_SUCCESS;
}

/* MPICH's predefined handles differ in their highest six bits and lowest seven. Any other is one of Weft's numbers. */
enum { KIND_SHIFT = 26, INDEX_BITS = 7, PREDEFINED_HANDLES = 0x300 };
extern uint16_t own_handles[1 << (32 - KIND_SHIFT + INDEX_BITS)];
extern int foreign_handles[PREDEFINED_HANDLES];

static inline unsigned place_of_handle(unsigned number)
{
    return number >> KIND_SHIFT << INDEX_BITS | (number & ((1 << INDEX_BITS) - 1));
}

static inline bool is_numbered(const void *handle)
{
    return (uintptr_t)handle >= PREDEFINED_HANDLES;
}

static inline void *handle_in(int number)
{
    if ((unsigned)number >> KIND_SHIFT)
        return (void *)(uintptr_t)own_handles[place_of_handle((unsigned)number)];
    return PMPI_Comm_fromint(number);
}

static inline int handle_out(void *handle)
{
    return is_numbered(handle) ? PMPI_Comm_toint(handle) : foreign_handles[(uintptr_t)handle];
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

static inline int Request_out(MPI_Request request)
{
    return is_numbered(request) ? PMPI_Request_toint(request) : handle_out(request);
}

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
    bool is_cancelled = own->MPI_internal[STATUS_CANCELLED_WORD] != 0;
    foreign->low_bytes = (uint32_t)status_bytes(own);
    foreign->high_bytes_and_cancelled = (uint32_t)(status_bytes(own) >> 32) << 1 | is_cancelled;
    foreign->source = rank_out(own->MPI_SOURCE);
    foreign->tag = tag_out(own->MPI_TAG);
}

/* C's MPI_STATUS_IGNORE is 1. */
static inline bool is_ignored(const foreign_status *status)
{
    return (uintptr_t)status <= 1 || status == SENTINEL(status_ignore) || status == SENTINEL(statuses_ignore);
}

static ALWAYS_INLINE MPI_Status *Status_results(struct scratch *scratch, const foreign_status foreign[], int count)
{
    if (is_ignored(foreign) || count <= 0) {
        scratch_leave_empty(scratch);
        return MPI_STATUSES_IGNORE;
    }
    MPI_Status *own = scratch_open(scratch, count, sizeof *own);
    for (int i = 0; i < count; i++)
        own[i].MPI_SOURCE = own[i].MPI_ERROR = UNSET;
    return own;
}

static ALWAYS_INLINE MPI_Status *Status_array(struct scratch *scratch, const foreign_status foreign[], int count)
{
    MPI_Status *own = Status_results(scratch, foreign, count);
    for (int i = 0; own && i < count; i++)
        status_in(&own[i], &foreign[i]);
    return own;
}

static ALWAYS_INLINE void Status_store_array(foreign_status foreign[], const MPI_Status own[],
                                             const struct scratch *scratch)
{
    for (size_t i = 0; own && i < scratch->count; i++)
        status_out(&foreign[i], &own[i]);
}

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

int split_by_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made);
