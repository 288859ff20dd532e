/* Data representations: how values look in a file. They belong to the process, and are never freed. */
#pragma once

#include "datatype/buffer.h"

enum direction { READING, WRITING };

struct datarep {
    char name[MPI_MAX_DATAREP_STRING + 1];
    enum { DATAREP_NATIVE, DATAREP_EXTERNAL32, DATAREP_REGISTERED } kind;

    /* Of a registered one. A direction with neither function is not converted. */
    MPI_Datarep_conversion_function *convert[2];
    MPI_Datarep_conversion_function_c *convert_large[2];
    MPI_Datarep_extent_function *extent;
    void *state;

    const struct datarep *next;
};

int datarep_register(const char *name, struct datarep functions);
int datarep_find(const char *name, const struct datarep **found);

/* A type with the size, the extent and the places that `type` has in a file. The caller releases it. */
int datarep_translate(const struct datarep *datarep, struct datatype *type, struct datatype **stored);

static inline bool datarep_converts(const struct datarep *datarep, enum direction direction)
{
    return datarep->kind == DATAREP_EXTERNAL32 || datarep->convert[direction] || datarep->convert_large[direction];
}

int datarep_encode(const struct datarep *datarep, const struct buffer *from, void *stored);

/* Converts the values that lie whole within *bytes, and sets that to what they take in memory. */
int datarep_decode(const struct datarep *datarep, const struct buffer *to, void *stored, size_t *bytes);
