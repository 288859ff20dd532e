#include "program.h"

#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WRAPPED_WORDS = 32 }; /* how far a program is sought among the arguments of another, such as nice */

char *absolute_path(const char *path)
{
    char *here = *path == '/' ? NULL : get_current_dir_name();
    if (!here)
        return duplicate_text(path);
    char *whole = *path ? text_format("%s/%s", here, path) : duplicate_text(here);
    free(here);
    return whole;
}

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static char *find_in_folder(const char *folder, const char *name)
{
    char *joined = *folder ? text_format("%s/%s", folder, name) : duplicate_text(name);
    char *path = is_executable(joined) ? absolute_path(joined) : NULL;
    free(joined);
    return path;
}

static char *find_in_list(const char *list, const char *name)
{
    struct words folders = words_split(list ? list : "", ":");
    char *path = NULL;
    for (size_t i = 0; i < folders.count && !path; i++)
        path = find_in_folder(folders.items[i], name);
    words_clear(&folders);
    return path;
}

char *program_find(const struct part *part, const char *name)
{
    if (*name == '/')
        return find_in_folder("", name);
    char *path = find_in_list(part->search_path, name);
    if (!path && !strchr(name, '/'))
        path = find_in_list(variables_get(&part->variables, "PATH"), name);
    if (!path && !strchr(name, '/'))
        path = find_in_list(getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin", name);
    if (!path && part->folder)
        path = find_in_folder(part->folder, name);
    return path ? path : find_in_folder("", name);
}

struct image {
    const char *bytes;
    size_t size;
};

/* NULL if it would reach past the end. */
static const void *image_at(struct image image, size_t offset, size_t bytes)
{
    return offset <= image.size && bytes <= image.size - offset ? image.bytes + offset : NULL;
}

static void add_needed(struct image image, const ElfW(Shdr) * dynamic, const ElfW(Shdr) * strings, struct words *names)
{
    const ElfW(Dyn) *entries = image_at(image, dynamic->sh_offset, dynamic->sh_size);
    const char *text = image_at(image, strings->sh_offset, strings->sh_size);
    for (size_t i = 0; entries && text && i < dynamic->sh_size / sizeof *entries; i++) {
        size_t offset = entries[i].d_un.d_val;
        if (entries[i].d_tag == DT_NEEDED && offset < strings->sh_size)
            words_add_format(names, "%.*s", (int)strnlen(text + offset, strings->sh_size - offset), text + offset);
    }
}

/* The libraries that an ELF file names itself. */
static struct words needed_libraries(struct image image)
{
    struct words names = {0};
    const ElfW(Ehdr) *header = image_at(image, 0, sizeof *header);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64)
        return names;
    const ElfW(Shdr) *sections = image_at(image, header->e_shoff, header->e_shnum * sizeof *sections);
    for (size_t i = 0; sections && i < header->e_shnum; i++)
        if (sections[i].sh_type == SHT_DYNAMIC && sections[i].sh_link < header->e_shnum)
            add_needed(image, &sections[i], &sections[sections[i].sh_link], &names);
    return names;
}

/* All that the dynamic linker would load, by asking ldd. */
static struct words all_libraries(const char *path)
{
    int listing = memfd_create("ldd", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, listing, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t ldd;
    if (posix_spawnp(&ldd, "ldd", &actions, NULL, (char *[]){"ldd", (char *)path, NULL}, environ) == 0)
        waitpid(ldd, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
    const char *problem;
    char *name = text_format("/proc/self/fd/%d", listing), *text = read_text_file(name, &problem);
    struct words words = words_split(text ? text : "", " \t\n");
    free(text);
    free(name);
    close(listing);
    return words;
}

static const char *find_library(const struct words *names, const char *start)
{
    for (size_t i = 0; i < names->count; i++)
        if (starts_with(names->items[i], start))
            return names->items[i];
    return NULL;
}

static bool names_mpich(const struct words *names)
{
    return find_library(names, "libmpi.so.12") || find_library(names, "libmpich.so.12") ||
           find_library(names, "libmpifort.so.12") || find_library(names, "libmpichfort.so.12");
}

/* Spares the time of ldd for a shell or a plain tool. */
static bool may_lead_to_mpi(const struct words *names)
{
    bool may = false;
    for (size_t i = 0; i < names->count; i++)
        may |= !is_one_of(names->items[i], "libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0 libtinfo.so.6");
    return may;
}

static enum abi abi_of_image(struct image image, const char *path)
{
    struct words names = needed_libraries(image);
    if (!find_library(&names, "libmpi_abi.so") && !names_mpich(&names) && may_lead_to_mpi(&names)) {
        words_clear(&names);
        names = all_libraries(path);
    }
    enum abi abi = ABI_UNKNOWN;
    const char *other = find_library(&names, "libmpi.so.");
    if (!other)
        other = find_library(&names, "libmpich.so.");
    if (names_mpich(&names))
        abi = ABI_MPICH;
    else if (find_library(&names, "libmpi_abi.so"))
        abi = ABI_STANDARD;
    else if (other)
        refuse("%s was built for the ABI of %s (Open MPI's, or an old MPICH's), which Weft does not serve; rebuild it "
               "with Weft's mpicc",
               path, other);
    words_clear(&names);
    static const char *const f08_calls[] = {"mpi_init_f08_", "mpi_init_thread_f08_"};
    for (size_t i = 0; i < LENGTH_OF(f08_calls) && abi == ABI_MPICH; i++)
        if (memmem(image.bytes, image.size, f08_calls[i], strlen(f08_calls[i])))
            refuse("%s uses MPICH's mpi_f08, whose ABI Weft does not serve; rebuild it with Weft's mpifort", path);
    return abi;
}

static enum abi abi_of_file(const char *path)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return ABI_UNKNOWN;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (bytes == MAP_FAILED)
        return ABI_UNKNOWN;
    enum abi abi = abi_of_image((struct image){bytes, size}, path);
    munmap(bytes, size);
    return abi;
}

void program_prepare(struct part *part)
{
    part->folder = absolute_path(part->folder ? part->folder : "");
    part->executable = program_find(part, part->arguments.items[0]);
    for (size_t i = 0; i < part->arguments.count && i < WRAPPED_WORDS && part->abi == ABI_UNKNOWN; i++) {
        char *path = program_find(part, part->arguments.items[i]);
        if (path)
            part->abi = abi_of_file(path);
        free(path);
    }
}
