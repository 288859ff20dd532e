/* What the calls of the tool interface share. They raise no error, as the standard asks, and only return one. */
#pragma once

#include "base/error.h"
#include "base/list.h"

/* One lock covers all of the interface. It is recursive, since an event's callback may call back. */
void tool_lock(void);
void tool_unlock(void);
bool tool_is_initialized(void);

static inline void tool_unlock_on_return(const bool *is_initialized UNUSED)
{
    tool_unlock();
}

/* Starts every call: holds the lock until the call returns, which it does at once without MPI_T_init_thread. */
#define ENTER_TOOL()                                                                                                   \
    __attribute__((cleanup(tool_unlock_on_return))) const bool is_initialized = (tool_lock(), tool_is_initialized());  \
    TRY(is_initialized ? MPI_SUCCESS : MPI_T_ERR_NOT_INITIALIZED)

#define REQUIRE(condition, error) TRY((condition) ? MPI_SUCCESS : (error))
#define REQUIRE_INDEX(index, count) REQUIRE((size_t)(index) < (size_t)(count), MPI_T_ERR_INVALID_INDEX)

/* For a result that the caller may not want. */
#define GIVE(pointer, value) ((pointer) ? (void)(*(pointer) = (value)) : (void)0)

void give_text(const char *text, char *room, int *length);

/* Finds a name, in any letter case, in a table whose rows start with theirs. */
int give_index(const char *name, const void *table, size_t rows, size_t row_bytes, int *index);

/* A handle is the address of a link in such a list, at the start of its object. */
bool handle_is_in(const struct list *handles, const void *handle);

/* An enumeration is a list of names, whose values are their places. */
struct enumeration {
    const char *name;
    const char *const *items;
    int count;
};

MPI_T_enum enumeration_handle(struct enumeration enumeration);

/* For the last MPI_T_finalize. */
void tool_drop_sessions(void);
void tool_drop_registrations(void);
