/* An info is a short array that is searched from the front. Hints are read when an object is made, never for each
 * message, so one lock serves all infos. */
#include "base/info.h"

#include "base/error.h"
#include "base/handle_numbers.h"
#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { INFO_MAGIC = 0x496e666f };

struct entry {
    char *key;
    char *value;
};

struct info {
    struct handle_number number;
    uint32_t magic; /* INFO_MAGIC while its handle is valid */
    int count;
    struct entry *entries;
};

static pthread_mutex_t infos_lock = PTHREAD_MUTEX_INITIALIZER;
static struct info environment = {.magic = INFO_MAGIC};

static void describe_environment(void)
{
    info_describe_program(&environment, 0, NULL);
}

int info_resolve(MPI_Info handle, struct info **info)
{
    static pthread_once_t environment_described = PTHREAD_ONCE_INIT;
    if (handle == MPI_INFO_NULL) {
        *info = NULL;
    } else if (handle == MPI_INFO_ENV) {
        pthread_once(&environment_described, describe_environment);
        *info = &environment;
    } else if (!handle_is_predefined(handle) && ((struct info *)handle)->magic == INFO_MAGIC) {
        *info = (struct info *)handle;
    } else {
        return fail(MPI_ERR_INFO, "the handle %#zx is not an info, or it was freed", (size_t)handle);
    }
    return MPI_SUCCESS;
}

/* This and store() need the lock. */
static struct entry *find(const struct info *info, const char *key)
{
    for (int i = 0; info && i < info->count; i++)
        if (strcmp(info->entries[i].key, key) == 0)
            return &info->entries[i];
    return NULL;
}

static void store(struct info *info, const char *key, const char *value)
{
    char *copy = duplicate_text(value);
    struct entry *entry = find(info, key);
    if (entry) {
        free(entry->value);
        entry->value = copy;
        return;
    }
    info->entries = reallocate(info->entries, (size_t)info->count + 1, sizeof *info->entries);
    info->entries[info->count++] = (struct entry){duplicate_text(key), copy};
}

struct info *info_create(void)
{
    struct info *info = allocate_zeroed(1, sizeof *info);
    info->magic = INFO_MAGIC;
    return info;
}

struct info *info_duplicate(const struct info *info)
{
    struct info *copy = info_create();
    pthread_mutex_lock(&infos_lock);
    for (int i = 0; info && i < info->count; i++)
        store(copy, info->entries[i].key, info->entries[i].value);
    pthread_mutex_unlock(&infos_lock);
    return copy;
}

void info_free(struct info *info)
{
    if (!info)
        return;
    handle_forget(&info->number);
    for (int i = 0; i < info->count; i++) {
        free(info->entries[i].key);
        free(info->entries[i].value);
    }
    free(info->entries);
    explicit_bzero(&info->magic, sizeof info->magic);
    free(info);
}

int info_check_key(const char *key)
{
    if (!key || !*key)
        return fail(MPI_ERR_INFO_KEY, "the key is %s", key ? "empty" : "NULL");
    if (strlen(key) >= MPI_MAX_INFO_KEY)
        return fail(MPI_ERR_INFO_KEY, "the key \"%.32s...\" has %zu characters, and the limit is %d", key, strlen(key),
                    MPI_MAX_INFO_KEY - 1);
    return MPI_SUCCESS;
}

int info_set(struct info *info, const char *key, const char *value)
{
    TRY(info_check_key(key));
    if (!value)
        return fail(MPI_ERR_INFO_VALUE, "the value of \"%s\" is NULL", key);
    if (strlen(value) > MPI_MAX_INFO_VAL)
        return fail(MPI_ERR_INFO_VALUE, "the value of \"%s\" has %zu characters, and the limit is %d", key,
                    strlen(value), MPI_MAX_INFO_VAL);
    pthread_mutex_lock(&infos_lock);
    store(info, key, value);
    pthread_mutex_unlock(&infos_lock);
    return MPI_SUCCESS;
}

void info_set_number(struct info *info, const char *key, long long number)
{
    char value[sizeof "-9223372036854775808"];
    snprintf(value, sizeof value, "%lld", number);
    info_set(info, key, value);
}

void info_set_flag(struct info *info, const char *key, bool flag)
{
    info_set(info, key, flag ? "true" : "false");
}

void info_set_memory_kinds(struct info *info)
{
    info_set(info, "mpi_memory_alloc_kinds", "mpi,system");
}

bool info_get(const struct info *info, const char *key, char value[MPI_MAX_INFO_VAL + 1])
{
    if (!info)
        return false;
    pthread_mutex_lock(&infos_lock);
    const struct entry *entry = find(info, key);
    if (entry)
        snprintf(value, MPI_MAX_INFO_VAL + 1, "%s", entry->value);
    pthread_mutex_unlock(&infos_lock);
    return entry != NULL;
}

int info_delete(struct info *info, const char *key)
{
    TRY(info_check_key(key));
    pthread_mutex_lock(&infos_lock);
    struct entry *entry = find(info, key);
    if (entry) {
        free(entry->key);
        free(entry->value);
        info->count--;
        memmove(entry, entry + 1, (size_t)(info->entries + info->count - entry) * sizeof *entry);
    }
    pthread_mutex_unlock(&infos_lock);
    return entry ? MPI_SUCCESS : fail(MPI_ERR_INFO_NOKEY, "the info has no key \"%s\"", key);
}

int info_key_count(const struct info *info)
{
    pthread_mutex_lock(&infos_lock);
    int count = info ? info->count : 0;
    pthread_mutex_unlock(&infos_lock);
    return count;
}

int info_nth_key(const struct info *info, int n, char key[MPI_MAX_INFO_KEY])
{
    pthread_mutex_lock(&infos_lock);
    int count = info ? info->count : 0;
    bool exists = n >= 0 && n < count;
    if (exists)
        memcpy(key, info->entries[n].key, strlen(info->entries[n].key) + 1);
    pthread_mutex_unlock(&infos_lock);
    return exists ? MPI_SUCCESS : fail(MPI_ERR_ARG, "there is no key number %d: the info has %d, from 0", n, count);
}

const char *info_get_trimmed(const struct info *info, const char *key, char value[MPI_MAX_INFO_VAL + 1])
{
    return info_get(info, key, value) ? text_trim(value) : NULL;
}

int info_get_choice(const struct info *info, const char *key, const char *const words[], int *choice)
{
    char value[MPI_MAX_INFO_VAL + 1];
    const char *given = info_get_trimmed(info, key, value);
    if (!given)
        return MPI_SUCCESS;
    char accepted[MPI_MAX_INFO_VAL + 1] = "";
    for (int i = 0; words[i]; i++) {
        if (strcasecmp(given, words[i]) == 0) {
            *choice = i;
            return MPI_SUCCESS;
        }
        text_append(accepted, sizeof accepted, words[i + 1] ? ", " : " or ", words[i]);
    }
    return fail(MPI_ERR_INFO_VALUE, "the hint %s is \"%.64s\"; it accepts %s", key, given, accepted);
}

int info_get_flag(const struct info *info, const char *key, bool *flag)
{
    int choice = -1;
    TRY(info_get_choice(info, key, (const char *const[]){"true", "false", NULL}, &choice));
    if (choice >= 0)
        *flag = choice == 0;
    return MPI_SUCCESS;
}

int info_get_size(const struct info *info, const char *key, size_t *size)
{
    char value[MPI_MAX_INFO_VAL + 1];
    const char *given = info_get_trimmed(info, key, value);
    if (!given)
        return MPI_SUCCESS;
    char *end;
    errno = 0;
    long long number = strtoll(given, &end, 10);
    if (*end || errno || number <= 0)
        return fail(MPI_ERR_INFO_VALUE, "the hint %s is \"%.64s\"; it accepts a whole number above 0", key, given);
    *size = (size_t)number;
    return MPI_SUCCESS;
}

int info_get_alignment(const struct info *info, size_t *alignment)
{
    const char *key = "mpi_minimum_memory_alignment";
    size_t asked = 1;
    TRY(info_get_size(info, key, &asked));
    if (asked & (asked - 1))
        return fail(MPI_ERR_INFO_VALUE, "the hint %s is %zu; it accepts a power of two", key, asked);
    *alignment = max_size(*alignment, asked);
    return MPI_SUCCESS;
}
