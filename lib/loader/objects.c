#include "loader/objects.h"

#include "base/error.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

pthread_mutex_t objects_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static struct object *objects[MOST_OBJECTS];
static _Atomic int count;

int objects_count(void)
{
    return count;
}

struct object *object_at(int index)
{
    return objects[index];
}

struct object *object_around(uintptr_t address)
{
    for (int index = count - 1; index >= 0; index--) /* the newest first, for an older one may have been closed */
        if (address >= objects[index]->start && address < objects[index]->end)
            return objects[index];
    return NULL;
}

const ElfW(Phdr) * object_segment(const struct object *object, ElfW(Word) type)
{
    for (int i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == type)
            return &object->segments[i];
    return NULL;
}

uintptr_t object_number(const struct object *object, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The dynamic linker has added the base to some entries, and not to others. */
uintptr_t object_address(const struct object *object, ElfW(Sxword) tag)
{
    uintptr_t value = object_number(object, tag);
    return value && value < object->start ? value + object->base : value;
}

static int note_object(struct dl_phdr_info *info, size_t bytes UNUSED, void *unused UNUSED)
{
    struct object object = {.index = count,
                            .base = info->dlpi_addr,
                            .start = UINTPTR_MAX,
                            .segments = info->dlpi_phdr,
                            .segment_count = info->dlpi_phnum,
                            .tls_module = info->dlpi_tls_modid};
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
        if (segment->p_type == PT_DYNAMIC)
            object.dynamic = (const void *)(object.base + segment->p_vaddr);
        if (segment->p_type == PT_LOAD) {
            object.start = min_size(object.start, object.base + segment->p_vaddr);
            object.end = max_size(object.end, object.base + segment->p_vaddr + segment->p_memsz);
        }
    }
    const struct object *known = object_around(object.start);
    if (known && known->start == object.start && (known->index == 0 || strcmp(known->path, info->dlpi_name) == 0))
        return 0;
    if (count == MOST_OBJECTS)
        die("the program has loaded more than %d libraries, which is the limit for thread ranks", MOST_OBJECTS);
    object.path = count == 0 ? realpath("/proc/self/exe", NULL) : duplicate_text(info->dlpi_name);
    objects[count] = memcpy(allocate(sizeof object), &object, sizeof object);
    count++;
    return 0;
}

void objects_survey(void)
{
    REAL(dl_iterate_phdr)(note_object, NULL);
}

struct name_search {
    const char *name;
    struct object *found;
};

static int match_name(struct dl_phdr_info *info, size_t bytes UNUSED, void *state)
{
    struct name_search *search = state;
    struct object *object = object_around((uintptr_t)info->dlpi_phdr);
    uintptr_t soname = object ? object_number(object, DT_SONAME) : 0;
    const char *strings = soname ? (const char *)object_address(object, DT_STRTAB) : NULL;
    if (object && (strcmp(basename(object->path), basename(search->name)) == 0 ||
                   (strings && strcmp(strings + soname, search->name) == 0)))
        search->found = object;
    return search->found != NULL;
}

struct object *object_named(const char *name)
{
    struct name_search search = {name, NULL};
    REAL(dl_iterate_phdr)(match_name, &search);
    return search.found;
}

static bool begins_with_one_of(const char *name, const char *list)
{
    for (size_t length; list && (length = strcspn(list += strspn(list, ", "), ", ")) > 0; list += length)
        if (strncasecmp(name, list, length) == 0)
            return true;
    return false;
}

bool object_must_be_shared(const struct object *object)
{
    static const char always[] =
        "libc.so,libm.so,libmvec.so,libpthread.so,libdl.so,librt.so,libutil.so,libresolv.so,ld-linux,ld64.so,"
        "linux-vdso,libgcc_s.so,libmpi_abi.so,libweft-loader.so";
    const char *name = basename(object->path);
    return object->index > 0 &&
           (begins_with_one_of(name, always) || begins_with_one_of(name, getenv("WEFT_SHARED_LIBRARIES")) ||
            object == object_around((uintptr_t)malloc)); /* one heap serves all */
}

void object_visit_needed(const struct object *object, void (*visit)(struct object *needed, void *state), void *state)
{
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        struct object *needed = entry->d_tag == DT_NEEDED
                                    ? object_named((const char *)object_address(object, DT_STRTAB) + entry->d_un.d_val)
                                    : NULL;
        if (needed)
            visit(needed, state);
    }
}
