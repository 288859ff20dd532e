/* Info objects: keys and values in the order they were set. Safe to use from any thread. */
#pragma once

#include "base/abi.h"

struct info;

/* MPI_INFO_NULL gives NULL, which the functions that read take as an info with no keys. */
int info_resolve(MPI_Info handle, struct info **info);

static inline MPI_Info info_handle(struct info *info)
{
    return (MPI_Info)info;
}

struct info *info_create(void);
struct info *info_duplicate(const struct info *info);
void info_free(struct info *info);

int info_set(struct info *info, const char *key, const char *value);
bool info_get(const struct info *info, const char *key, char value[MPI_MAX_INFO_VAL + 1]);

/* The value without the spaces around it, somewhere in `value`, or NULL if the key is absent. */
const char *info_get_trimmed(const struct info *info, const char *key, char value[MPI_MAX_INFO_VAL + 1]);
/* Reads a hint that takes one of `words`, a list that ends in NULL, in any letter case and with spaces around it.
 * Leaves *choice alone if the key is absent; any other value is MPI_ERR_INFO_VALUE. */
int info_get_choice(const struct info *info, const char *key, const char *const words[], int *choice);
int info_get_flag(const struct info *info, const char *key, bool *flag);

/* Reads a decimal number above 0 in the same way. */
int info_get_size(const struct info *info, const char *key, size_t *size);

/* Raises *alignment to the hint mpi_minimum_memory_alignment, which must be a power of two. */
int info_get_alignment(const struct info *info, size_t *alignment);

/* For MPI_Info_delete and the calls that list keys. */
int info_delete(struct info *info, const char *key);
int info_key_count(const struct info *info);
int info_nth_key(const struct info *info, int n, char key[MPI_MAX_INFO_KEY]);

/* Refuses what no info could hold: NULL, the empty key, and one that would not fit in MPI_MAX_INFO_KEY bytes. */
int info_check_key(const char *key);

void info_set_number(struct info *info, const char *key, long long number);
void info_set_flag(struct info *info, const char *key, bool flag);
/* Reports the kinds of memory that Weft takes, which are the same for every object. */
void info_set_memory_kinds(struct info *info);

/* Sets the keys of MPI_INFO_ENV that need no launcher. With no arguments it takes the process's own. */
void info_describe_program(struct info *info, int argc, char *const argv[]);
