/* What other MPIs' Fortran modules define beside the calls. tools/bindings/module_symbols.py gives these their names.
 */
#pragma once

#include "bindings/fortran.h"
#include "bindings/sizes.h"

/* The operators of handles. */
static inline int are_same(const int *one, const int *other)
{
    return *one == *other;
}

static inline int differ(const int *one, const int *other)
{
    return *one != *other;
}

static inline void assign_status(foreign_status *to, const foreign_status *from)
{
    *to = *from;
}

/* How gfortran describes a type to polymorphic code. */
struct derived_type {
    int hash;
    size_t bytes;
    const void *parent, *initial_value, *copy, *finalize, *deallocate;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it takes a type */
#define DEFINE_DERIVED_TYPE(module, name, type, its_hash)                                                              \
    static void copy_##name(const type *from, type *to)                                                                \
    {                                                                                                                  \
        *to = *from;                                                                                                   \
    }                                                                                                                  \
    EXPORT(copy_##name, __##module##_MOD___copy_##name);                                                               \
    EXPORTED type initial_##name __asm__("__" #module "_MOD___def_init_" #name);                                       \
    EXPORTED struct derived_type type_##name __asm__("__" #module "_MOD___vtab_" #name) = {                            \
        .hash = (its_hash), .bytes = sizeof(type), .initial_value = &initial_##name, .copy = copy_##name};
/* NOLINTEND(bugprone-macro-parentheses) */
