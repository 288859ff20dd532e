/* Open MPI's ABI. For dialect.h alone. */
#pragma once

#include "bindings/openmpi_sentinels.h"
#include "bindings/openmpi_values.h"

#define FOREIGN_VALUES(kind) OPENMPI_##kind
#include "bindings/stand_in.h"

static inline int keyval_in(int keyval)
{
    return predefined_keyval_in(keyval);
}

static inline int keyval_out(int keyval)
{
    return predefined_keyval_out(keyval);
}

/* Only the null process differs, and changes places with a number that means nothing. */
static inline int rank_in(int rank)
{
    if (unlikely(rank == OPENMPI_PROC_NULL || rank == MPI_PROC_NULL))
        return OPENMPI_PROC_NULL + MPI_PROC_NULL - rank;
    return rank;
}

static inline int rank_out(int rank)
{
    return rank_in(rank);
}

/* In C a predefined handle is the address of an exported object, which the program may have moved into its own memory.
 * Any other is Weft's own. An argument that a call ignores may hold anything, so a table tells them apart by the
 * address alone. No object is smaller than 256 bytes. */
enum { OBJECT_SLOTS = 2048, OBJECT_SHIFT = 8 };
extern struct predefined_object {
    intptr_t address;
    void *handle;
} predefined_objects[OBJECT_SLOTS];
extern intptr_t object_of_handle[PREDEFINED_HANDLES];

/* The one that has this address, or else an empty one. */
static inline struct predefined_object *slot_of_object(intptr_t address)
{
    size_t slot = (size_t)address >> OBJECT_SHIFT;
    while (unlikely(predefined_objects[slot % OBJECT_SLOTS].address != address &&
                    predefined_objects[slot % OBJECT_SLOTS].address != 0))
        slot++;
    return &predefined_objects[slot % OBJECT_SLOTS];
}

static inline void *c_handle_in(intptr_t address)
{
    const struct predefined_object *object = slot_of_object(address);
    return object->address ? object->handle : (void *)address;
}

static inline intptr_t c_handle_out(void *handle)
{
    return is_numbered(handle) ? (intptr_t)handle : object_of_handle[(uintptr_t)handle];
}

/* In Fortran each kind counts its predefined handles from 0. Any other is one of Weft's numbers, which are higher. */
enum { PREDEFINED_NUMBERS = 128 };

#define DEFINE_HANDLE(kind)                                                                                            \
    extern uint16_t kind##_of_number[PREDEFINED_NUMBERS];                                                              \
    static inline MPI_##kind kind##_in(int number)                                                                     \
    {                                                                                                                  \
        if ((unsigned)number < PREDEFINED_NUMBERS)                                                                     \
            return (MPI_##kind)(uintptr_t)kind##_of_number[number];                                                    \
        return (MPI_##kind)PMPI_Comm_fromint(number);                                                                  \
    }                                                                                                                  \
    static inline intptr_t c_##kind##_out(MPI_##kind handle)                                                           \
    {                                                                                                                  \
        return c_handle_out(handle);                                                                                   \
    }

#define DEFINE_PLAIN_HANDLE(kind)                                                                                      \
    DEFINE_HANDLE(kind)                                                                                                \
    static inline int kind##_out(MPI_##kind handle)                                                                    \
    {                                                                                                                  \
        return handle_out(handle);                                                                                     \
    }                                                                                                                  \
    static inline MPI_##kind c_##kind##_in(intptr_t address)                                                           \
    {                                                                                                                  \
        return c_handle_in(address);                                                                                   \
    }

DEFINE_PLAIN_HANDLE(Comm)
DEFINE_PLAIN_HANDLE(Datatype)
DEFINE_PLAIN_HANDLE(Errhandler)
DEFINE_PLAIN_HANDLE(File)
DEFINE_PLAIN_HANDLE(Group)
DEFINE_PLAIN_HANDLE(Info)
DEFINE_PLAIN_HANDLE(Message)
DEFINE_PLAIN_HANDLE(Op)
DEFINE_PLAIN_HANDLE(Session)
DEFINE_PLAIN_HANDLE(Win)
DEFINE_HANDLE(Request)

static inline MPI_Request c_Request_in(intptr_t address)
{
    return address == c_Request_out(MPI_REQUEST_NULL) ? MPI_REQUEST_NULL : (MPI_Request)address;
}

/* Fortran's arrays of integers are the same, but less aligned. */
typedef struct __attribute__((packed, aligned(sizeof(int)))) {
    int source, tag, error, is_cancelled;
    MPI_Count bytes;
} foreign_status;

#define F08_SENTINEL(name) ((void *)&mpi_fortran_##name##_)
#define IS_SENTINEL(address, name) ((address) == F08_SENTINEL(name))

static inline void status_in(MPI_Status *own, const foreign_status *foreign)
{
    *own = (MPI_Status){rank_in(foreign->source), tag_in(foreign->tag), error_in(foreign->error), {0}};
    status_set_bytes(own, foreign->bytes);
    own->MPI_internal[STATUS_CANCELLED_WORD] = foreign->is_cancelled != 0;
}

/* It leaves alone what the call did. */
static inline void status_out(foreign_status *foreign, const MPI_Status *own)
{
    if (own->MPI_ERROR != UNSET && own->MPI_ERROR != error_in(foreign->error))
        foreign->error = error_out(own->MPI_ERROR);
    if (own->MPI_SOURCE == UNSET)
        return;
    foreign->source = rank_out(own->MPI_SOURCE);
    foreign->tag = tag_out(own->MPI_TAG);
    foreign->is_cancelled = own->MPI_internal[STATUS_CANCELLED_WORD] != 0;
    foreign->bytes = status_bytes(own);
}

static inline bool is_ignored(const foreign_status *status)
{
    return !status || IS_SENTINEL(status, status_ignore) || IS_SENTINEL(status, statuses_ignore);
}

#include "bindings/status_arrays.h"

/* Its MPI_BOTTOM and MPI_IN_PLACE are the standard ABI's. */
static inline void *c_buffer_in(void *buffer)
{
    return buffer;
}

static inline void *c_buffer_out(void *buffer)
{
    return buffer;
}

#define OPENMPI_UNWEIGHTED ((void *)2)
#define OPENMPI_WEIGHTS_EMPTY ((void *)3)

static inline int *c_weights_in(void *weights)
{
    if (weights == OPENMPI_UNWEIGHTED)
        return MPI_UNWEIGHTED;
    return weights == OPENMPI_WEIGHTS_EMPTY ? MPI_WEIGHTS_EMPTY : weights;
}

/* The latest code of a class that this thread has been given as that class, or else the same value. */
int latest_code_of(int error_class);

/* These are called in place of the library's; see tools/bindings/dialects.py. */
int get_version(int *version, int *subversion);
int reset_variables(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
int start_variables(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
int stop_variables(MPI_T_pvar_session session, MPI_T_pvar_handle handle);
int get_short_error_string(int code, char *text, int *length);
int get_short_comm_name(MPI_Comm comm, char *name, int *length);
int get_short_type_name(MPI_Datatype type, char *name, int *length);
int get_short_win_name(MPI_Win win, char *name, int *length);
int count_short_keys(MPI_Info info, int *count);
int get_short_key(MPI_Info info, int index, char *key);
