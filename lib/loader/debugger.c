#include "loader/debugger.h"

#include "base/memory.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>

/* Version 2 of the protocol, which gdb reads from version 13 on. It skips the first object of each namespace. */
struct namespace
{
    struct r_debug base;
    struct namespace *next;
};

static struct namespace first, *last = &first;
static pthread_mutex_t namespaces_lock = PTHREAD_MUTEX_INITIALIZER;

static struct link_map *append_copy(struct link_map *previous, const struct link_map *object, const char *path)
{
    struct link_map *copy = allocate(sizeof *copy);
    *copy = (struct link_map){object->l_addr, duplicate_text(path), object->l_ld, NULL, previous};
    if (previous)
        previous->l_next = copy;
    return copy;
}

static void append_namespace(struct link_map *objects)
{
    struct namespace *added = allocate(sizeof *added);
    *added = (struct namespace){.base = first.base};
    added->base.r_map = objects;
    last->next = added;
    last = added;
}

bool debugger_is_attached(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    char line[256];
    int tracer = 0;
    while (status && !tracer && fgets(line, sizeof line, status))
        sscanf(line, "TracerPid: %d", &tracer);
    if (status)
        fclose(status);
    return tracer != 0;
}

void debugger_notify(void)
{
    ((void (*)(void))first.base.r_brk)();
}

void debugger_start(const struct origin *origin)
{
    struct link_map *end = append_copy(NULL, origin->objects->r_map, "");
    first.base = (struct r_debug){2, end, origin->objects->r_brk, RT_CONSISTENT, origin->objects->r_ldbase};
    char host_path[PATH_MAX];
    bare_copy(bare_copy(host_path, origin->folder), HOST_FILE);
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next)
        end = append_copy(end, object, object->l_prev ? object->l_name : host_path);
    dynamic_entry(origin->objects->r_map->l_ld, DT_DEBUG)->d_un.d_ptr = (uintptr_t)&first;
    debugger_notify();
}

void debugger_add(struct link_map *objects, const char *program_path)
{
    struct link_map *skipped = append_copy(NULL, objects, "");
    append_copy(skipped, objects, program_path);
    pthread_mutex_lock(&namespaces_lock);
    append_namespace(skipped);
    append_namespace(objects);
    debugger_notify();
    pthread_mutex_unlock(&namespaces_lock);
}
