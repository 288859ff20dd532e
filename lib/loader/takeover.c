/* Runs the host in place of an MPI program. That happens while the dynamic linker relocates this library: it has found
 * every library by then, and has run no constructor. Nothing of the C library may be used so early. */
#include "loader/image.h"
#include "runtime/loader_hook.h"
#include "runtime/other_abis.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

extern void *__libc_stack_end; // NOLINT(bugprone-reserved-identifier): the count of arguments, and what follows it

static struct origin origin;
static char folder[PATH_MAX], host_path[PATH_MAX + sizeof HOST_FILE], library_path[PATH_MAX + sizeof "../" MPI_SONAME];

static bool begins_with(const char *text, const char *head)
{
    while (*head && *head == *text)
        head++, text++;
    return !*head;
}

static const char *file_name_of(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/')
            name = path + 1;
    return name;
}

/* `head` is the name and an equals sign. */
static const char *variable(const char *head)
{
    for (char **entry = origin.environment; *entry; entry++)
        if (begins_with(*entry, head))
            return *entry + bare_length(head);
    return NULL;
}

static bool names_mpi(const struct link_map *object)
{
    const char *strings = object_table(object, DT_STRTAB);
    for (const ElfW(Dyn) *entry = object->l_ld; strings && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED)
            continue;
        const char *name = file_name_of(strings + entry->d_un.d_val);
        if (begins_with(name, "libmpi_") || begins_with(name, "libmpi.so") || begins_with(name, "libmpich") ||
            begins_with(name, "libmpifort"))
            return true;
    }
    return false;
}

/* Weft's own libraries do not count, since they are preloaded into every program on the way. */
static bool is_linked_to_mpi(void)
{
    for (const struct link_map *object = origin.objects->r_map; object; object = object->l_next)
        if (!begins_with(file_name_of(object->l_name), "libweft-") && names_mpi(object))
            return true;
    return false;
}

static bool has_loaded(const char *head)
{
    for (const struct link_map *object = origin.objects->r_map; object; object = object->l_next)
        if (begins_with(file_name_of(object->l_name), head))
            return true;
    return false;
}

/* The chooser is about to start the program again, with stand-ins for the MPI that it has loaded. */
static bool will_start_again(void)
{
    return has_loaded(CHOOSER_FILE) && (has_loaded("libmpi.so") || has_loaded("libmpich.so"));
}

static bool is_separator(char letter)
{
    return letter == ',' || letter == ' ' || letter == '\0';
}

static bool begins_with_one_of(const char *name, const char *list)
{
    while (*list) {
        size_t same = 0;
        while (!is_separator(list[same]) && list[same] == name[same])
            same++;
        if (same > 0 && is_separator(list[same]))
            return true;
        while (!is_separator(*list))
            list++;
        if (*list)
            list++;
    }
    return false;
}

/* Unless it is named, Python counts only as the launcher's own process: a job script may also run it as a tool. */
static bool loads_mpi_later(void)
{
    const char *name = file_name_of((const char *)auxiliary_value(origin.auxiliary, AT_EXECFN));
    static char file[PATH_MAX];
    SYSTEM_CALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", file, sizeof file - 1);
    const char *list = variable(INTERPRETERS_VARIABLE "=");
    if (list && *list)
        return begins_with_one_of(name, list) || begins_with_one_of(file_name_of(file), list);
    return begins_with(file_name_of(file), "python") && SYSTEM_CALL(SYS_getpgid, 0) == SYSTEM_CALL(SYS_getpid);
}

static _Noreturn void give_up(const char *path)
{
    const char *parts[] = {"weft: thread ranks need ", path, ", which cannot be loaded; install Weft whole\n"};
    for (size_t i = 0; i < LENGTH_OF(parts); i++)
        SYSTEM_CALL(SYS_write, STDERR_FILENO, parts[i], bare_length(parts[i]));
    for (;;)
        SYSTEM_CALL(SYS_exit_group, 1);
}

static void find_files(void)
{
    const struct link_map *self = origin.objects->r_map;
    while (self->l_ld != _DYNAMIC)
        self = self->l_next;
    bare_copy(folder, self->l_name);
    folder[file_name_of(folder) - folder] = '\0';
    bare_copy(bare_copy(host_path, folder), HOST_FILE);
    size_t parent = bare_length(folder) - 1;
    while (parent > 0 && folder[parent - 1] != '/')
        parent--;
    bare_copy(library_path, folder);
    bare_copy(library_path + parent, MPI_SONAME);
    origin.folder = folder;
}

/* The host's own block of thread-local variables grows to keep its libraries' clear of the program's: see overlay.h. */
static void make_room_for_variables(const struct image *program, const struct image *host, size_t page)
{
    const ElfW(Phdr) *variables = image_segment(program, PT_TLS);
    size_t alignment = max_size(variables ? variables->p_align : 0, CACHE_LINE);
    origin.program_tls_bytes = round_up(variables ? variables->p_memsz : 0, alignment) + 2 * alignment;
    origin.program_tls_slack = 4 * alignment;

    ElfW(Phdr) *room = image_segment(host, PT_TLS);
    uintptr_t start = (uintptr_t)room - (uintptr_t)room % page;
    SYSTEM_CALL(SYS_mprotect, start, page, PROT_READ | PROT_WRITE | PROT_EXEC);
    room->p_memsz = origin.program_tls_bytes + 2 * CACHE_LINE;
}

/* $ORIGIN in the host would mean the program's folder, so the host is given the library's full path. */
static void name_library(const struct image *host)
{
    ElfW(Dyn) *dynamic = image_contents(host, PT_DYNAMIC);
    uintptr_t strings = host->base + dynamic_entry(dynamic, DT_STRTAB)->d_un.d_ptr;
    for (ElfW(Dyn) *entry = dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && begins_with((const char *)strings + entry->d_un.d_val, MPI_SONAME))
            entry->d_un.d_val = (uintptr_t)library_path - strings;
}

static _Noreturn void run_host(char **arguments, const struct image *program)
{
    size_t page = auxiliary_value(origin.auxiliary, AT_PAGESZ);
    static struct start_frame frame;
    find_files();
    if (image_map(host_path, page, &frame.program) != 0)
        give_up(host_path);
    const char *linker = image_contents(&frame.program, PT_INTERP);
    if (image_map(linker, page, &frame.linker) != 0)
        give_up(linker);
    make_room_for_variables(program, &frame.program, page);
    name_library(&frame.program);

    /* What the user preloads is for the ranks. */
    size_t count = 0;
    char **environment = __builtin_alloca((size_t)((const char *)origin.auxiliary - (const char *)origin.environment));
    for (char **entry = origin.environment; *entry; entry++)
        if (!begins_with(*entry, "LD_PRELOAD="))
            environment[count++] = *entry;
    environment[count] = NULL;

    frame.arguments = arguments;
    frame.environment = environment;
    frame.auxiliary = origin.auxiliary;
    frame.contract = &origin;
    void *stack = __builtin_alloca(start_frame_bytes(&frame));
    start_frame_write(&frame, stack);
    image_run(&frame.linker, stack);
}

static void do_nothing(void)
{
}

/* A shell or a debugger between the launcher and the program passes the loader on, and is itself left alone. */
__attribute__((used)) static void (*take_over(void))(void)
{
    uintptr_t *start = __libc_stack_end;
    char **arguments = (char **)(start + 1), **end = arguments + *start + 1;
    origin.environment = end;
    while (*end)
        end++;
    origin.auxiliary = (const ElfW(auxv_t) *)(end + 1);
    struct image program = image_of_process(origin.auxiliary);
    const ElfW(Dyn) *debug = dynamic_entry(image_contents(&program, PT_DYNAMIC), DT_DEBUG);
    origin.objects = debug ? (struct r_debug *)debug->d_un.d_ptr : NULL;
    if (origin.objects && variable(RANKS_VARIABLE "=") && !will_start_again() &&
        (is_linked_to_mpi() || loads_mpi_later()))
        run_host(arguments, &program);
    return do_nothing;
}

static void chosen_early(void) __attribute__((ifunc("take_over")));
__attribute__((used)) static void (*const cause_of_choice)(void) = chosen_early;
