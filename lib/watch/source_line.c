#include "watch/source_line.h"

#include "base/compiler.h"
#include "base/memory.h"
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

/* Each has a session of its own, since libdw loses modules that are added to one out of order. */
static struct known_module {
    pid_t process;
    uint64_t start, end; /* of the mapping that it was first asked about */
    Dwfl *session;
    Dwfl_Module *module;
    struct known_module *next;
} * known_modules;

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

static Dwfl_Module *load_module_at(pid_t process, uint64_t address)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debug_file};
    const struct file_mapping *mapping = file_mapping_at(process, address);
    if (!mapping)
        return NULL;
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = dwfl_report_elf(session, mapping->path, mapping->path, -1, mapping->base, false);
    dwfl_report_end(session, NULL, NULL);
    struct known_module *known = allocate(sizeof *known);
    *known = (struct known_module){process, mapping->start, mapping->end, session, module, known_modules};
    known_modules = known;
    return module;
}

/* Needs the lock. */
static Dwfl_Module *module_at(pid_t process, uint64_t address)
{
    for (const struct known_module *known = known_modules; known; known = known->next)
        if (known->process == process && address >= known->start && address < known->end)
            return known->module;
    return load_module_at(process, address);
}

static const char *file_of(Dwfl_Module *module)
{
    return module ? basename(dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL)) : "";
}

const char *module_file_at(pid_t process, uint64_t address)
{
    pthread_mutex_lock(&modules_lock);
    const char *file = file_of(module_at(process, address));
    pthread_mutex_unlock(&modules_lock);
    return file;
}

uint64_t symbol_beside(pid_t process, uint64_t address, const char *name)
{
    uint64_t found = 0;
    pthread_mutex_lock(&modules_lock);
    Dwfl_Module *module = module_at(process, address);
    int count = module ? dwfl_module_getsymtab(module) : 0;
    for (int i = 0; i < count && !found; i++) {
        GElf_Sym entry;
        GElf_Addr place;
        const char *symbol = dwfl_module_getsym_info(module, i, &entry, &place, NULL, NULL, NULL);
        if (symbol && entry.st_shndx != SHN_UNDEF && strcmp(symbol, name) == 0)
            found = place;
    }
    pthread_mutex_unlock(&modules_lock);
    return found;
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
    void **index; /* libdw keeps a pointer of ours with each module */
    dwfl_module_info(module, &index, NULL, NULL, NULL, NULL, NULL, NULL);
    if (!*index)
        *index = function_index_of(module);
    uint64_t offset;
    const char *symbol = function_index_find(*index, address, &offset);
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
    uint64_t call = return_address - 1;
    pthread_mutex_lock(&modules_lock);
    Dwfl_Module *module = module_at(process, call);
    if (module && !print_file_and_line(module, call, text) && !print_function(module, call, text))
        snprintf(text, SOURCE_LINE_BYTES, "%s", file_of(module));
    pthread_mutex_unlock(&modules_lock);
    return text;
}
