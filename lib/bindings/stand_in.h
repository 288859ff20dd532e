/* What the dialects of other MPIs share. Each includes this once it has defined FOREIGN_VALUES(kind), the list of a
 * kind's values.
 *
 * A stand-in exports the same names as the main library. So it loads that privately, and the generated targets.h makes
 * each MPI_ and PMPI_ call a macro for a pointer into it. That waits for the first call, since the chooser loads every
 * stand-in before it knows which is wanted. */
#pragma once

#include "bindings/translation.h"
#include "p2p/status_words.h"

#include "targets.h"

#include <stdatomic.h>

extern _Atomic bool has_main_library;
COLD void load_main_library(void);

/* Every exported function that reaches the main library begins with this. */
static ALWAYS_INLINE void require_main_library(void)
{
    if (unlikely(!atomic_load_explicit(&has_main_library, memory_order_acquire))) /* from load_main_library() */
        load_main_library();
}

/* Each stand-in defines these three. The first runs once, when the main library has been loaded. */
void prepare_dialect(void);
int get_library_version(char *version, int *length);
int split_by_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made);

/* Gives a setting another default. */
void prefer_setting(const char *name, int value);

/* Weft's own text behind `heading`, by which programs tell the ABI. */
int describe_library(const char *heading, size_t room, char *version, int *length);

/* An extension of the other library's, which a program must be able to load whether or not it calls it. */
int refuse_extension(const char *name);
#define DEFINE_REFUSED(name)                                                                                           \
    static int refuse_##name(void)                                                                                     \
    {                                                                                                                  \
        return refuse_extension("MPIX_" #name);                                                                        \
    }                                                                                                                  \
    EXPORT_TWINS(refuse_##name, MPIX_##name);

typedef int fortran_integer;
enum { SHARES_REQUEST_STATE = true };

/* `translate` is the name of a pair of functions in translation.h. */
#define DEFINE_TRANSLATED(kind, translate)                                                                             \
    static const struct translation kind##_list[] = {FOREIGN_VALUES(kind)(TRANSLATION)};                               \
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

enum { FOREIGN_ANY_TAG = -1, FOREIGN_DISPLACEMENT_CURRENT = -54278278 };

/* The two wildcards change places, so that every number has one meaning on either side. */
static inline int tag_in(int tag)
{
    if (tag == FOREIGN_ANY_TAG || tag == MPI_ANY_TAG)
        return FOREIGN_ANY_TAG + MPI_ANY_TAG - tag;
    return tag;
}

static inline int tag_out(int tag)
{
    return tag_in(tag);
}

static inline MPI_Offset displacement_in(MPI_Offset displacement)
{
    return displacement == FOREIGN_DISPLACEMENT_CURRENT ? MPI_DISPLACEMENT_CURRENT : displacement;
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

static inline int *c_errcodes_in(void *codes)
{
    return codes;
}

/* Fortran's number for each of Weft's predefined handles. For any other handle it is Weft's own number. */
enum { PREDEFINED_HANDLES = 0x300 };
extern int foreign_handles[PREDEFINED_HANDLES];

static inline bool is_numbered(const void *handle)
{
    return (uintptr_t)handle >= PREDEFINED_HANDLES;
}

static inline int handle_out(void *handle)
{
    return is_numbered(handle) ? PMPI_Comm_toint(handle) : foreign_handles[(uintptr_t)handle];
}

static inline int Request_out(MPI_Request request)
{
    return is_numbered(request) ? PMPI_Request_toint(request) : handle_out(request);
}
