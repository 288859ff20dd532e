#include "loader/copies.h"

#include "base/error.h"
#include "base/memory.h"
#include "loader/debugger.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Those that read or write the hidden state of another stand with it. */
static const char *const stateful_names[] = {"getopt",         "getopt_long",   "getopt_long_only",
                                             "__posix_getopt", "optarg",        "optind",
                                             "opterr",         "optopt",        "strtok",
                                             "rand",           "srand",         "random",
                                             "srandom",        "initstate",     "setstate",
                                             "drand48",        "erand48",       "lrand48",
                                             "nrand48",        "mrand48",       "jrand48",
                                             "srand48",        "seed48",        "lcong48",
                                             "hcreate",        "hsearch",       "hdestroy",
                                             "localtime",      "gmtime",        "ctime",
                                             "asctime",        "ecvt",          "fcvt",
                                             "l64a",           "tmpnam",        "environ",
                                             "getenv",         "secure_getenv", "setenv",
                                             "unsetenv",       "putenv",        "clearenv",
                                             "system",         "execl",         "execlp",
                                             "execv",          "execvp",        "stdin",
                                             "stdout",         "stderr"};

static uintptr_t stateful[LENGTH_OF(stateful_names)];
static struct object *c_library;

static void make_private(struct object *object, void *unused)
{
    if (object->is_private || object_must_be_shared(object))
        return;
    object->is_private = true;
    object_visit_needed(object, make_private, unused);
}

void objects_make_private(struct object *object)
{
    for (size_t i = 0; !c_library && i < LENGTH_OF(stateful); i++)
        stateful[i] = (uintptr_t)dlsym(RTLD_DEFAULT, stateful_names[i]);
    c_library = object_named("libc.so.6");
    make_private(object, NULL);
}

uintptr_t copies_translate(const struct copies *copies, uintptr_t original)
{
    const struct object *object = object_around(original);
    if (!object && !(object = object_around(original - 1))) /* the end of an array that ends the object */
        return original;
    bool moves = object->is_private;
    for (size_t i = 0; object == c_library && i < LENGTH_OF(stateful); i++)
        moves |= original == stateful[i];
    return moves ? original + copies->shifts[object->index] : original;
}

uintptr_t copies_original_of(const struct copies *copies, uintptr_t address)
{
    for (int index = 0; index < objects_count(); index++) {
        uintptr_t original = address - copies->shifts[index];
        if (original != address && original >= object_at(index)->start && original < object_at(index)->end)
            return original;
    }
    return address;
}

static void *map(const struct object *object, uintptr_t start, size_t bytes, int protection, int flags, int file,
                 size_t offset)
{
    void *memory = mmap((void *)start, bytes, protection, MAP_PRIVATE | flags | (file < 0 ? MAP_ANONYMOUS : 0), file,
                        (off_t)offset);
    if (memory == MAP_FAILED)
        die("cannot map a rank's copy of %s: %s; run fewer ranks in each process, or raise ulimit -v and "
            "vm.max_map_count",
            object->path, strerror(errno));
    return memory;
}

static void map_segment(const struct object *object, const ElfW(Phdr) * segment, uintptr_t shift, int file)
{
    size_t page = (size_t)getpagesize(), head = segment->p_vaddr % page;
    uintptr_t start = object->base + shift + segment->p_vaddr, filled = start + segment->p_filesz,
              end = start + segment->p_memsz;
    int protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) | (segment->p_flags & PF_X ? PROT_EXEC : 0);
    if (segment->p_filesz > 0)
        map(object, start - head, head + segment->p_filesz, protection, MAP_FIXED, file, segment->p_offset - head);
    uintptr_t blank = segment->p_filesz > 0 ? round_up(filled, page) : start - head;
    if (end > filled && blank > filled)
        memset((void *)filled, 0, blank - filled);
    if (end > blank)
        map(object, blank, end - blank, protection, MAP_FIXED, -1, 0);
}

static void map_copy(struct copies *copies, struct object *object)
{
    size_t alignment = (size_t)getpagesize();
    for (int i = 0; i < object->segment_count; i++)
        alignment = max_size(alignment, object->segments[i].p_type == PT_LOAD ? object->segments[i].p_align : 0);
    int file = open(object->index == 0 ? "/proc/self/exe" : object->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        die("cannot open %s for a rank's copy: %s", object->path, strerror(errno));
    uintptr_t room =
        (uintptr_t)map(object, 0, object->end - object->start + 2 * alignment, PROT_NONE, MAP_NORESERVE, -1, 0);
    uintptr_t shift = (room - object->start + alignment - 1) & ~(alignment - 1);
    for (int i = 0; i < object->segment_count; i++)
        if (object->segments[i].p_type == PT_LOAD)
            map_segment(object, &object->segments[i], shift, file);
    close(file);
    const ElfW(Phdr) *identity = object_segment(object, PT_NOTE);
    uintptr_t note = identity ? object->base + identity->p_vaddr : 0;
    if (identity && memcmp((void *)note, (void *)(note + shift), identity->p_filesz) != 0)
        die("%s has changed since the program loaded it", object->path);
    copies->shifts[object->index] = shift;
}

static void map_with_needed(struct object *object, void *state)
{
    struct copies *copies = state;
    if (!object->is_private || copies->shifts[object->index])
        return;
    map_copy(copies, object);
    object_visit_needed(object, map_with_needed, copies);
    copies->in_order =
        (struct object **)reallocate((void *)copies->in_order, (size_t)copies->count + 1, sizeof(void *));
    copies->in_order[copies->count++] = object;
}

static void relocate(const struct copies *copies, struct object *object, const struct redirection redirections[])
{
    uintptr_t shift = copies->shifts[object->index];
    if (!object->fixes)
        object_find_fixes(object, redirections);
    for (const struct fix *fix = object->fixes; fix < object->fixes + object->fix_count; fix++) {
        void *place = (void *)(fix->place + shift);
        uintptr_t value = fix->value;
        if (fix->copied_bytes) {
            memcpy(place, (void *)(value == fix->place ? value : copies_translate(copies, value)), fix->copied_bytes);
            continue;
        }
        if (value == ADDEND_IN_PLACE) {
            memcpy(&value, place, sizeof value);
            value += object->base;
        }
        if (!fix->stays)
            value = value >= object->start && value < object->end ? value + shift : copies_translate(copies, value);
        memcpy(place, &value, sizeof value);
    }
}

/* The heap is the original's. */
static void copy_c_library(struct copies *copies)
{
    const struct redirection heap[] = {{"malloc", (void *)malloc},
                                       {"calloc", (void *)calloc},
                                       {"realloc", (void *)realloc},
                                       {"free", (void *)free},
                                       {0}};
    map_copy(copies, c_library);
    relocate(copies, c_library, heap);
}

void copies_add(struct copies *copies, struct object *object, const struct redirection redirections[])
{
    int first = copies->count;
    map_with_needed(object, copies);
    for (int index = 0; object->index == 0 && index < objects_count(); index++) /* those that were preloaded */
        map_with_needed(object_at(index), copies);
    if (object->index == 0) { /* the program comes last, and takes variables from the others */
        int place = 0;
        while (copies->in_order[place] != object)
            place++;
        memmove((void *)&copies->in_order[place], (void *)&copies->in_order[place + 1],
                (size_t)(copies->count - 1 - place) * sizeof(void *));
        copies->in_order[copies->count - 1] = object;
        copy_c_library(copies);
    }
    for (int i = first; i < copies->count; i++) {
        relocate(copies, copies->in_order[i], redirections);
        debugger_add(copies->in_order[i], copies->shifts[copies->in_order[i]->index]);
    }
}

struct tls_index {
    size_t module, offset;
};

void *__tls_get_addr(struct tls_index *index); // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)

void copies_start_thread(const struct copies *copies, int first)
{
    for (int i = first; i < copies->count; i++) {
        const struct object *object = copies->in_order[i];
        const ElfW(Phdr) *image = object_segment(object, PT_TLS);
        if (image && image->p_filesz > 0)
            memcpy(__tls_get_addr(&(struct tls_index){object->tls_module, 0}),
                   (void *)(object->base + image->p_vaddr + copies->shifts[object->index]), image->p_filesz);
    }
}

typedef void constructor(int argc, char **argv, char **environment);

static constructor **functions_at(const struct copies *copies, const struct object *object, int tag)
{
    return (constructor **)(object_address(object, tag) + copies->shifts[object->index]);
}

void copies_construct(struct copies *copies, int argc, char **argv, char **environment)
{
    const struct object *program = object_at(0);
    for (size_t i = 0; copies->constructed == 0 && i < object_number(program, DT_PREINIT_ARRAYSZ) / sizeof(void *); i++)
        functions_at(copies, program, DT_PREINIT_ARRAY)[i](argc, argv, environment);
    while (copies->constructed < copies->count) {
        const struct object *object = copies->in_order[copies->constructed++];
        if (object_address(object, DT_INIT))
            ((constructor *)(void *)functions_at(copies, object, DT_INIT))(argc, argv, environment);
        for (size_t i = 0; i < object_number(object, DT_INIT_ARRAYSZ) / sizeof(void *); i++)
            functions_at(copies, object, DT_INIT_ARRAY)[i](argc, argv, environment);
    }
}

void copies_destruct(struct copies *copies)
{
    while (copies->constructed > 0) {
        const struct object *object = copies->in_order[--copies->constructed];
        for (size_t i = object_number(object, DT_FINI_ARRAYSZ) / sizeof(void *); i > 0; i--)
            functions_at(copies, object, DT_FINI_ARRAY)[i - 1](0, NULL, NULL);
        if (object_address(object, DT_FINI))
            ((constructor *)(void *)functions_at(copies, object, DT_FINI))(0, NULL, NULL);
    }
}
