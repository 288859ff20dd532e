#include "program.h"

#include "runtime/other_abis.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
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

/* The chooser sees to a program that leaves MPI to a library. */
static enum abi abi_of_image(struct image image, const char *path)
{
    struct words names = needed_libraries(image);
    enum abi abi = ABI_UNKNOWN;
    for (size_t i = 0; i < names.count && abi == ABI_UNKNOWN; i++) {
        const char *name = names.items[i];
        if (other_abi_of(name) == &other_abis[OTHER_MPICH])
            abi = ABI_MPICH;
        else if (other_abi_of(name) == &other_abis[OTHER_OPENMPI])
            abi = ABI_OPENMPI;
        else if (starts_with(name, "libmpi_abi.so") || starts_with(name, "libmpifort_abi"))
            abi = ABI_STANDARD;
        else if (is_other_mpi(name))
            refuse(UNSERVED_ABI_MESSAGE, path, name);
    }
    words_clear(&names);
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
