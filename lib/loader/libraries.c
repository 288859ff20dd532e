#include "loader/libraries.h"

#include "base/error.h"
#include "base/memory.h"
#include "loader/facade.h"
#include "loader/image.h"
#include "runtime/loader_hook.h"
#include "runtime/other_abis.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct link_map **shared;
static size_t shared_count;

static bool begins_with(const char *text, const char *head)
{
    return strncmp(text, head, strlen(head)) == 0;
}

/* A library's first page has its headers, unless it was linked to start elsewhere than at 0. */
static struct image image_of_library(const struct link_map *library)
{
    const ElfW(Ehdr) *header = (const ElfW(Ehdr) *)library->l_addr;
    struct image image = {.base = library->l_addr};
    if (msync((void *)library->l_addr, 1, MS_ASYNC) == 0 && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0) {
        image.segments = (ElfW(Phdr) *)(library->l_addr + header->e_phoff);
        image.segment_count = header->e_phnum;
    }
    if (image_contents(&image, PT_DYNAMIC) != library->l_ld)
        image.segment_count = 0;
    return image;
}

/* Its name is in the program's own strings if it was linked statically, as clang does. */
static bool has_sanitizer(const struct link_map *object)
{
    static const char *const entries[] = {"__asan_init", "__tsan_init", "__msan_init", "__lsan_init", "__hwasan_init"};
    size_t bytes = dynamic_entry(object->l_ld, DT_STRSZ)->d_un.d_val;
    for (size_t i = 0; i < LENGTH_OF(entries); i++)
        if (memmem(object_table(object, DT_STRTAB), bytes, entries[i], strlen(entries[i]) + 1))
            return true;
    return false;
}

static const char *obstacle_in(const struct origin *origin)
{
    const struct link_map *program = origin->objects->r_map;
    if (program->l_addr == 0)
        return "it is linked to a fixed address; rebuild it with Weft's mpicc, or with -fPIE -pie";
    if (!auxiliary_value(origin->auxiliary, AT_BASE))
        return "it was started through the dynamic linker; start it by its own name";
    if (has_sanitizer(program))
        return "its sanitizer needs an address space to itself; run it as processes";
    for (const struct link_map *library = program->l_next; library; library = library->l_next) {
        const char *name = basename(library->l_name);
        if (begins_with(name, "libasan.") || begins_with(name, "libtsan.") || begins_with(name, "liblsan."))
            return "its sanitizer needs an address space to itself; run it as processes";
        if (begins_with(name, "vgpreload_"))
            return "Valgrind cannot follow them; run it as processes";
    }
    return NULL;
}

void libraries_check(const struct origin *origin, const char *program_path)
{
    const char *obstacle = obstacle_in(origin);
    if (obstacle)
        die("%s cannot run as thread ranks: %s", program_path, obstacle);
}

static struct link_map *load(const char *path)
{
    struct link_map *library = dlopen(path, RTLD_NOW);
    if (!library)
        die("cannot load a library for all ranks of the process: %s", dlerror());
    return library;
}

static void share(struct link_map *library)
{
    for (size_t i = 0; i < shared_count; i++)
        if (shared[i] == library)
            return;
    shared = (struct link_map **)reallocate((void *)shared, shared_count + 1, sizeof(struct link_map *));
    shared[shared_count++] = library;
}

/* A name that is none of the program's libraries may be the full name of one that it opens later. */
static void share_by_name(const struct origin *origin, const char *name)
{
    bool is_linked = false;
    for (const struct link_map *library = origin->objects->r_map->l_next; library; library = library->l_next) {
        const char *file = basename(library->l_name);
        if (strncasecmp(file, name, strlen(name)) != 0 || !strchr(library->l_name, '/'))
            continue;
        is_linked = true;
        if (begins_with(file, "libc.so") || begins_with(file, "ld-linux") || begins_with(file, "libweft-") ||
            begins_with(file, "libmpi_abi."))
            continue;
        share(load(library->l_name));
    }
    struct link_map *later = is_linked ? NULL : dlopen(name, RTLD_NOW);
    if (later)
        share(later);
}

void libraries_load_shared(const struct origin *origin)
{
    const char *typed = getenv("WEFT_SHARED_LIBRARIES");
    char *list = duplicate_text(typed ? typed : ""), *rest = list;
    while (rest) {
        const char *name = strsep(&rest, ", \t");
        if (*name && strcasecmp(name, "none") != 0)
            share_by_name(origin, name);
    }
    free(list);
}

static void append_path(char **list, const char *path)
{
    size_t length = strlen(*list);
    *list = reallocate(*list, length + strlen(path) + 2, 1);
    sprintf(*list + length, ":%s", path);
}

static char *path_of_rank_library(const struct origin *origin)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s" RANK_FILE, origin->folder);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        die("thread ranks need %s: %s; install Weft whole", path, strerror(errno));
    if (strpbrk(path, ": "))
        return path_of_descriptor(file);
    close(file);
    return duplicate_text(path);
}

static bool has_loaded(const struct origin *origin, const char *file)
{
    for (const struct link_map *library = origin->objects->r_map; library; library = library->l_next)
        if (strcmp(basename(library->l_name), file) == 0)
            return true;
    return false;
}

struct preloads libraries_prepare(const struct origin *origin, size_t overlay_bytes)
{
    const struct link_map *library = load(MPI_SONAME);
    char *mpi = facade_of(library, true), *rank_library = path_of_rank_library(origin);

    /* In the global scope, the facade's names would hide those of a stand-in that the program comes to need. */
    bool is_left_to_chooser = has_loaded(origin, CHOOSER_FILE) && !has_loaded(origin, MPI_SONAME);
    if (is_left_to_chooser)
        setenv(FACADE_VARIABLE, mpi, true);
    else
        unsetenv(FACADE_VARIABLE);
    struct preloads preloads = {.front = facade_front(overlay_bytes, is_left_to_chooser ? NULL : mpi, rank_library),
                                .library = library->l_name};
    preloads.list = duplicate_text(preloads.front);
    for (size_t i = 0; i < shared_count; i++) {
        char *facade = facade_of(shared[i], false);
        append_path(&preloads.list, facade);
        free(facade);
    }
    const char *users = getenv("LD_PRELOAD");
    if (users)
        append_path(&preloads.list, users);
    append_path(&preloads.list, rank_library);
    free(mpi);
    free(rank_library);
    return preloads;
}

void libraries_unmap_unused(const struct origin *origin)
{
    for (const struct link_map *library = origin->objects->r_map->l_next; library; library = library->l_next) {
        if (!strchr(library->l_name, '/') || library->l_addr == origin->objects->r_ldbase ||
            strcmp(basename(library->l_name), LOADER_FILE) == 0)
            continue;
        struct image image = image_of_library(library);
        size_t end = 0;
        for (int i = 0; i < image.segment_count; i++)
            if (image.segments[i].p_type == PT_LOAD)
                end = max_size(end, image.segments[i].p_vaddr + image.segments[i].p_memsz);
        if (end > 0)
            munmap((void *)image.base, end);
    }
}
