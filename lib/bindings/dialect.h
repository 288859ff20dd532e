/* A dialect is what callers mean by their integers: the standard ABI's values, or with WEFT_MPICH_DIALECT, MPICH's.
 * Each kind of tools/bindings/kinds.py has a KIND_in(), from the caller's value to Weft's, and a KIND_out(). */
#pragma once

#include "base/abi.h"
#include "base/compiler.h"
#include "base/memory.h"

#include <limits.h>
#include <stdlib.h>

/* Gives a function an exported name, which a profiling tool may replace, and which a header may declare otherwise. */
#define EXPORT(function, name)                                                                                         \
    extern __typeof__(function) exported_##name __asm__(#name)                                                         \
        __attribute__((weak, alias(#function), visibility("default")))
#define EXPORT_TWINS(function, name)                                                                                   \
    EXPORT(function, name);                                                                                            \
    EXPORT(function, P##name)
#define EXPORTED __attribute__((visibility("default")))

/* What a result holds until the call has set it. */
#define UNSET ((intptr_t)INT_MIN)

/* MPI_LB and MPI_UB, which older programs give in a struct's types. */
#define MARKER_LB ((MPI_Datatype)0x2fe)
#define MARKER_UB ((MPI_Datatype)0x2ff)

/* An array for the length of a call, on the stack if it is short. */
struct scratch {
    size_t count;
    void *on_heap;
    alignas(void *) char on_stack[KIB];
};

static inline void *scratch_open(struct scratch *scratch, MPI_Count count, size_t size)
{
    scratch->count = count > 0 ? (size_t)count : 0;
    scratch->on_heap = scratch->count > sizeof scratch->on_stack / size ? allocate_zeroed(scratch->count, size) : NULL;
    return scratch->on_heap ? scratch->on_heap : scratch->on_stack;
}

static inline void scratch_close(struct scratch *scratch)
{
    if (unlikely(scratch->on_heap))
        free(scratch->on_heap);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): they take types and names */
#define SCRATCH(type, name, count)                                                                                     \
    __attribute__((cleanup(scratch_close))) struct scratch name##scratch;                                              \
    type *name = scratch_open(&name##scratch, count, sizeof(type))

#define CONVERSION(kind, own, foreign, inward, outward)                                                                \
    static inline own kind##_in(foreign value)                                                                         \
    {                                                                                                                  \
        return inward;                                                                                                 \
    }                                                                                                                  \
    static inline foreign kind##_out(own value)                                                                        \
    {                                                                                                                  \
        return outward;                                                                                                \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
#define FOR_EACH_ENUMERATION(X) \
    X(bind) X(combiner) X(comparison) X(darg) X(distribution) X(flavor) X(lock) X(model) X(order) X(ordering) \
    X(safety) X(scope) X(split) X(threads) X(topology) X(typeclass) X(variable_class) X(verbosity) X(whence)
/* clang-format on */

#ifdef WEFT_MPICH_DIALECT
#include "bindings/mpich_dialect.h"
#else
#include "bindings/standard_dialect.h"
#endif

#define HANDLE(kind) CONVERSION(kind, MPI_##kind, int, handle_in(value), handle_out(value))
HANDLE(Comm)
HANDLE(Datatype)
HANDLE(Errhandler)
HANDLE(Group)
HANDLE(Info)
HANDLE(Op)
HANDLE(Session)
HANDLE(Win)
