#include "watch/source_line.h"

#include "base/compiler.h"
#include "base/digest.h"
#include "base/memory.h"
#include "base/table.h"
#include "watch/file_mappings.h"
#include "watch/function_index.h"
#include "watch/function_name.h"

#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unwind.h>

static pthread_mutex_t modules_lock = PTHREAD_MUTEX_INITIALIZER;

enum { CODE_PAGE = 4 * KIB };

/* A program or library. libdw reads it once, at one base, however many ranks have a copy of it. */
struct known_file {
    Dwfl *session; /* its own, since libdw loses modules that are added to one out of order */
    Dwfl_Module *module;
    uint64_t base;
};

/* One mapping of it. */
struct copy {
    Dwfl_Module *module; /* NULL if there is none, or libdw cannot read it */
    uint64_t shift;      /* added to an address in the copy, it gives that in the module */
};

static struct table files;  /* by path and inode */
static struct table copies; /* by process and page */

struct walk {
    uint64_t *addresses;
    int count, capacity;
};

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *frame, void *state)
{
    struct walk *walk = state;
    walk->addresses[walk->count++] = _Unwind_GetIP(frame);
    return walk->count < walk->capacity ? _URC_NO_REASON : _URC_END_OF_STACK;
}

int return_addresses_here(uint64_t addresses[], int capacity)
{
    struct walk walk = {addresses, 0, capacity};
    _Unwind_Backtrace(note_frame, &walk);
    return walk.count;
}

struct call_stack call_stack_here(void)
{
    struct call_stack stack = {0};
    struct walk walk = {stack.frames, 0, CALL_FRAMES};
    _Unwind_Backtrace(note_frame, &walk);
    return stack;
}

/* A debugging file is never fetched from a server. */
static int find_no_debug_file(Dwfl_Module *module UNUSED, void **state UNUSED, const char *name UNUSED,
                              Dwarf_Addr base UNUSED, const char *file UNUSED, const char *link UNUSED,
                              GElf_Word checksum UNUSED, char **found UNUSED)
{
    return -1;
}

static const struct known_file *file_mapped_by(const struct file_mapping *mapping)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debug_file};
    struct table_key key = {digest_add_text(0, mapping->path), mapping->inode};
    struct known_file *file = table_get(&files, key);
    if (file)
        return file;
    file = allocate(sizeof *file);
    file->session = dwfl_begin(&callbacks);
    file->module = dwfl_report_elf(file->session, mapping->path, mapping->path, -1, mapping->base, false);
    file->base = mapping->base;
    dwfl_report_end(file->session, NULL, NULL);
    table_set(&files, key, file);
    return file;
}

/* Needs the lock. */
static struct copy copy_at(pid_t process, uint64_t address)
{
    struct table_key key = {(uint64_t)process, address / CODE_PAGE};
    struct copy *copy = table_get(&copies, key);
    if (copy)
        return *copy;
    const struct file_mapping *mapping = file_mapping_at(process, address);
    if (!mapping)
        return (struct copy){0};
    const struct known_file *file = file_mapped_by(mapping);
    copy = allocate(sizeof *copy);
    *copy = (struct copy){file->module, file->base - mapping->base};
    table_set(&copies, key, copy);
    return *copy;
}

static const char *file_of(Dwfl_Module *module)
{
    return module ? basename(dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL)) : "";
}

const char *module_file_at(pid_t process, uint64_t address)
{
    pthread_mutex_lock(&modules_lock);
    const char *file = file_of(copy_at(process, address).module);
    pthread_mutex_unlock(&modules_lock);
    return file;
}

/* Needs the lock. */
static const struct function_index *functions_of(Dwfl_Module *module)
{
    void **index; /* libdw keeps a pointer of ours with each module */
    dwfl_module_info(module, &index, NULL, NULL, NULL, NULL, NULL, NULL);
    if (!*index)
        *index = function_index_of(module);
    return *index;
}

uint64_t function_beside(pid_t process, uint64_t address, const char *name)
{
    pthread_mutex_lock(&modules_lock);
    struct copy copy = copy_at(process, address);
    uint64_t start = copy.module ? function_index_start_of(functions_of(copy.module), name) : 0;
    pthread_mutex_unlock(&modules_lock);
    return start ? start - copy.shift : 0;
}

uint64_t program_frame(pid_t process, const struct call_stack *stack)
{
    for (int depth = 0; depth < CALL_FRAMES && stack->frames[depth]; depth++) {
        const char *file = module_file_at(process, stack->frames[depth]);
        if (!strstr(file, "libmpi_abi.") && !strstr(file, "libmpifort_abi.") && !strstr(file, "libweft-"))
            return stack->frames[depth];
    }
    return 0;
}

/* Each of these two returns whether it could tell. */
static bool print_file_and_line(Dwfl_Module *module, uint64_t address, char text[SOURCE_LINE_BYTES])
{
    int number;
    Dwfl_Line *line = dwfl_module_getsrc(module, address);
    const char *file = line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
    if (file)
        snprintf(text, SOURCE_LINE_BYTES, "%s:%d", basename(file), number);
    return file != NULL;
}

static bool print_function(Dwfl_Module *module, uint64_t address, char text[SOURCE_LINE_BYTES])
{
    uint64_t offset;
    const char *symbol = function_index_find(functions_of(module), address, &offset);
    if (!symbol)
        return false;
    char name[SOURCE_LINE_BYTES - sizeof "+0x0123456789abcdef"];
    function_name_of(symbol, name, sizeof name);
    snprintf(text, SOURCE_LINE_BYTES, "%s+%#" PRIx64, name, offset);
    return true;
}

char *source_line(pid_t process, uint64_t return_address, char text[SOURCE_LINE_BYTES])
{
    *text = '\0';
    if (!return_address)
        return text;
    pthread_mutex_lock(&modules_lock);
    struct copy copy = copy_at(process, return_address - 1);
    uint64_t call = return_address - 1 + copy.shift;
    if (copy.module && !print_file_and_line(copy.module, call, text) && !print_function(copy.module, call, text))
        snprintf(text, SOURCE_LINE_BYTES, "%s", file_of(copy.module));
    pthread_mutex_unlock(&modules_lock);
    return text;
}
