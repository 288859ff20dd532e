#pragma once

#include "harness.h"

#include <string.h>

/* `expected` is NULL for a key that must be absent. */
static inline bool info_says(MPI_Info info, const char *key, const char *expected)
{
    char value[MPI_MAX_INFO_VAL + 1];
    int capacity = sizeof value, flag;
    CHECK_EQUAL(MPI_Info_get_string(info, key, &capacity, value, &flag), MPI_SUCCESS);
    return expected ? flag && strcmp(value, expected) == 0 : !flag;
}

static inline MPI_Info info_with(const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    CHECK_EQUAL(MPI_Info_set(info, key, value), MPI_SUCCESS);
    return info;
}
