/* What the generated wrappers do with an argument whose value is converted. A wrapper only calls these in turn.
 *
 * A result goes back to the caller only if the call has changed it. So a call that fails, or that has fewer results
 * than there is room for, leaves the caller's memory as it would in C. A NULL stays one, for the call to complain of.
 */
#pragma once

#include "bindings/dialect.h"

/* Defines these for a kind that has a KIND_in() and a KIND_out():
 *
 *     KIND_given()          the value of an argument that is read and written
 *     KIND_unset()          the value of one that is only written, until it is
 *     KIND_store()          gives either back
 *     KIND_array(), KIND_results(), KIND_store_array()    the same for an array */
/* NOLINTBEGIN(bugprone-macro-parentheses): it takes types */
#define DEFINE_ARGUMENTS(kind, own_type, foreign_type)                                                                 \
    static UNUSED ALWAYS_INLINE own_type kind##_unset(void)                                                            \
    {                                                                                                                  \
        return (own_type)UNSET;                                                                                        \
    }                                                                                                                  \
                                                                                                                       \
    static UNUSED ALWAYS_INLINE own_type kind##_given(const foreign_type *foreign)                                     \
    {                                                                                                                  \
        return foreign ? (own_type)kind##_in(*foreign) : (own_type)0;                                                  \
    }                                                                                                                  \
                                                                                                                       \
    static UNUSED ALWAYS_INLINE void kind##_store(foreign_type *foreign, own_type now, own_type before)                \
    {                                                                                                                  \
        if (now != before)                                                                                             \
            *foreign = kind##_out(now);                                                                                \
    }                                                                                                                  \
                                                                                                                       \
    static UNUSED ALWAYS_INLINE own_type *kind##_array(struct scratch *scratch, const foreign_type *foreign,           \
                                                       MPI_Count count)                                                \
    {                                                                                                                  \
        own_type *own = scratch_open(scratch, foreign ? count : 0, sizeof *own);                                       \
        for (size_t i = 0, end = scratch->count; i < end; i++)                                                         \
            own[i] = kind##_in(foreign[i]);                                                                            \
        return foreign ? own : NULL;                                                                                   \
    }                                                                                                                  \
                                                                                                                       \
    static UNUSED ALWAYS_INLINE own_type *kind##_results(struct scratch *scratch, const foreign_type *foreign,         \
                                                         MPI_Count count)                                              \
    {                                                                                                                  \
        own_type *own = scratch_open(scratch, foreign ? count : 0, sizeof *own);                                       \
        for (size_t i = 0, end = scratch->count; i < end; i++)                                                         \
            own[i] = kind##_unset();                                                                                   \
        return foreign ? own : NULL;                                                                                   \
    }                                                                                                                  \
                                                                                                                       \
    static UNUSED ALWAYS_INLINE void kind##_store_array(foreign_type *foreign, own_type const *own,                    \
                                                        const struct scratch *scratch)                                 \
    {                                                                                                                  \
        for (size_t i = 0, end = scratch->count; i < end; i++)                                                         \
            kind##_store(&foreign[i], own[i], kind##_unset());                                                         \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Where the call puts a result of a C program's. */
static ALWAYS_INLINE void *if_given(const void *foreign, void *own)
{
    return foreign ? own : NULL;
}

static ALWAYS_INLINE void store_on_success(int code, void **foreign, void *address)
{
    if (code == MPI_SUCCESS)
        *foreign = address;
}

/* It is optional in mpi_f08. */
static ALWAYS_INLINE void ierror_store(fortran_integer *ierror, int code)
{
    if (ierror)
        *ierror = error_out(code);
}
