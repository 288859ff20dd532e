#include "loader/debugger.h"

#include "base/memory.h"

#include <gnu/libc-version.h>
#include <string.h>

/* Version 2 of the protocol, which came with glibc 2.35. */
struct namespace
{
    struct r_debug base;
    struct namespace *next;
};

static struct namespace copies = {.base.r_version = 2};
static struct link_map *last;

void debugger_add(const struct object *object, uintptr_t shift)
{
    struct link_map *entry = allocate(sizeof *entry);
    *entry = (struct link_map){object->base + shift, (char *)object->path, (void *)((uintptr_t)object->dynamic + shift),
                               NULL, last};
    *(last ? &last->l_next : &copies.base.r_map) = entry;
    last = entry;
}

void debugger_notify(void)
{
    struct namespace *first = (struct namespace *)object_number(object_at(0), DT_DEBUG);
    if (!first || strverscmp(gnu_get_libc_version(), "2.35") < 0)
        return;
    if (!copies.base.r_brk) {
        copies.base.r_brk = first->base.r_brk;
        copies.base.r_ldbase = first->base.r_ldbase;
        copies.next = first->next;
        first->next = &copies;
        first->base.r_version = 2;
    }
    ((void (*)(void))first->base.r_brk)();
}
