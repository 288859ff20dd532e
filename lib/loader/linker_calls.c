#include "loader/linker_calls.h"

#include "base/error.h"
#include "base/memory.h"
#include "loader/debugger.h"
#include "loader/rank.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uintptr_t original_of(const void *address)
{
    return current_rank ? copies_original_of(&current_rank->copies, (uintptr_t)address) : (uintptr_t)address;
}

static void *handle_of(const struct object *object)
{
    return dlopen(object && object->index > 0 ? object->path : NULL, RTLD_NOW | RTLD_NOLOAD);
}

/* dlopen() would search the loader's run path, and not its caller's. */
static void *open_for(const struct object *caller, const char *name, int flags)
{
    Dl_serinfo size;
    void *handle = dlopen(name, flags | RTLD_NOLOAD);
    if (handle || strchr(name, '/') || dlinfo(handle_of(caller), RTLD_DI_SERINFOSIZE, &size) != 0)
        return handle ? handle : dlopen(name, flags);
    Dl_serinfo *folders = memcpy(allocate(size.dls_size), &size, sizeof size);
    dlinfo(handle_of(caller), RTLD_DI_SERINFO, folders);
    char path[PATH_MAX];
    bool is_found = false;
    for (const Dl_serpath *folder = folders->dls_serpath; !is_found && folder < folders->dls_serpath + folders->dls_cnt;
         folder++) {
        snprintf(path, sizeof path, "%s/%s", folder->dls_name, name);
        is_found = access(path, R_OK) == 0;
    }
    free(folders);
    return dlopen(is_found ? path : name, flags);
}

static void *open_library(const char *name, int flags)
{
    struct rank *rank = current_rank;
    if (!rank || !name)
        return dlopen(name, flags);
    pthread_mutex_lock(&objects_lock);
    objects_survey();
    int known = objects_count(), first = rank->copies.count;
    const struct object *caller = object_around(original_of(__builtin_return_address(0)));
    current_rank = NULL; /* what the original's constructors do is not this rank's */
    struct link_map *handle = open_for(caller, name, flags | RTLD_NODELETE);
    current_rank = rank;
    objects_survey();
    struct object *object = handle ? object_around((uintptr_t)handle->l_ld) : NULL;
    if (object) {
        objects_make_private(object);
        copies_add(&rank->copies, object, linker_redirections);
        copies_start_thread(&rank->copies, first);
        debugger_notify();
    }
    if (object && object->index >= known && object_number(object, DT_INIT_ARRAYSZ) > sizeof(void *))
        warning("a thread rank opened %s before its process's first rank did, so the library's constructors also run "
                "for that rank now; to avoid that, name it in LD_PRELOAD",
                name);
    pthread_mutex_unlock(&objects_lock);
    copies_construct(&rank->copies, rank->argc, rank->argv, environ);
    return handle;
}

static int close_library(void *handle)
{
    (void)handle; /* copies stay until their rank ends */
    return 0;
}

static void *find_next(const struct object *caller, const char *name)
{
    const struct link_map *map = handle_of(caller);
    for (map = map->l_next; map; map = map->l_next) {
        void *found = dlsym((void *)map, name);
        if (found && object_around((uintptr_t)found) == object_around((uintptr_t)map->l_ld))
            return found;
    }
    return NULL;
}

static void *find_symbol(void *handle, const char *name)
{
    for (const struct redirection *own = linker_redirections; own->name; own++)
        if (strcmp(name, own->name) == 0)
            return own->function;
    const struct object *caller = object_around(original_of(__builtin_return_address(0)));
    void *found = handle == RTLD_NEXT ? find_next(caller, name) : dlsym(handle, name);
    if (!found && handle == RTLD_DEFAULT)
        found = dlsym(handle_of(caller), name);
    return current_rank ? rank_version_of(current_rank, found) : found;
}

static int describe_address(const void *address, Dl_info *info)
{
    uintptr_t original = original_of(address), shift = (uintptr_t)address - original;
    if (!dladdr((void *)original, info))
        return 0;
    info->dli_fbase = (char *)info->dli_fbase + shift;
    info->dli_saddr = info->dli_saddr ? (char *)info->dli_saddr + shift : NULL;
    return 1;
}

const struct redirection linker_redirections[] = {{"dlopen", (void *)open_library},
                                                  {"dlclose", (void *)close_library},
                                                  {"dlsym", (void *)find_symbol},
                                                  {"dladdr", (void *)describe_address},
                                                  {0}};

/* The unwinder is shared, so what it asks is replaced for the whole process. */

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
#if __GLIBC_PREREQ(2, 35)
EXPORTED int _dl_find_object(void *address, struct dl_find_object *found)
{
    uintptr_t original = original_of(address), shift = (uintptr_t)address - original;
    if (REAL(_dl_find_object)((void *)original, found) != 0)
        return -1;
    found->dlfo_map_start = (char *)found->dlfo_map_start + shift;
    found->dlfo_map_end = (char *)found->dlfo_map_end + shift;
    found->dlfo_eh_frame = found->dlfo_eh_frame ? (char *)found->dlfo_eh_frame + shift : NULL;
    return 0;
}
#endif

struct visitor {
    int (*visit)(struct dl_phdr_info *info, size_t bytes, void *state);
    void *state;
};

/* The counts are changed as well, or the unwinder would reuse what it learnt on another rank. */
static int visit_copy(struct dl_phdr_info *info, size_t bytes, void *state)
{
    const struct visitor *visitor = state;
    struct dl_phdr_info own = *info;
    own.dlpi_phdr = rank_version_of(current_rank, info->dlpi_phdr);
    own.dlpi_addr += (uintptr_t)own.dlpi_phdr - (uintptr_t)info->dlpi_phdr;
    own.dlpi_adds += (uintptr_t)current_rank + (uintptr_t)current_rank->copies.count;
    return visitor->visit(&own, min_size(bytes, sizeof own), visitor->state);
}

EXPORTED int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *info, size_t bytes, void *state), void *state)
{
    return current_rank ? REAL(dl_iterate_phdr)(visit_copy, &(struct visitor){visit, state})
                        : REAL(dl_iterate_phdr)(visit, state);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
