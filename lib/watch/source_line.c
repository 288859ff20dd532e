#include "watch/source_line.h"

#include "base/compiler.h"
#include "base/memory.h"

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

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *frame, void *state)
{
    uint64_t *frames = ((struct call_stack *)state)->frames;
    int depth = 0;
    while (frames[depth])
        depth++;
    frames[depth] = _Unwind_GetIP(frame);
    return depth + 1 < CALL_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

struct call_stack call_stack_here(void)
{
    struct call_stack stack = {0};
    _Unwind_Backtrace(note_frame, &stack);
    return stack;
}

/* A debugging file is never fetched from a server. */
static int find_no_debug_file(Dwfl_Module *module UNUSED, void **state UNUSED, const char *name UNUSED,
                              Dwarf_Addr base UNUSED, const char *file UNUSED, const char *link UNUSED,
                              GElf_Word checksum UNUSED, char **found UNUSED)
{
    return -1;
}

/* libdw's own reading of the maps would take two ranks' copies of one file for a single module. */
static Dwfl_Module *load_module_at(pid_t process, uint64_t address)
{
    char line[PATH_MAX + 128], access[5] = "";
    snprintf(line, sizeof line, "/proc/%d/maps", (int)process);
    FILE *maps = fopen(line, "re");
    if (!maps)
        return NULL;
    uint64_t start = 0, end = 0, offset = 0, file = 0, base = 0;
    for (uint64_t head_before = 0; end <= address && fgets(line, sizeof line, maps);
         head_before = offset == 0 ? file : 0) {
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64, &start, &end, access, &offset, &file);
        base = offset == 0 && (access[2] != 'x' || file != head_before) ? start
                                                                        : base; /* code may map the first page again */
    }
    fclose(maps);
    char *path = strchr(line, '/');
    if (!path || address < start || address >= end)
        return NULL;
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debug_file};
    struct known_module *known = allocate(sizeof *known);
    *known = (struct known_module){process, start, end, dwfl_begin(&callbacks), NULL, known_modules};
    path[strcspn(path, "\n")] = '\0';
    known->module = dwfl_report_elf(known->session, path, path, -1, base, false);
    dwfl_report_end(known->session, NULL, NULL);
    known_modules = known;
    return known->module;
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

uint64_t program_frame(pid_t process, const struct call_stack *stack)
{
    uint64_t found = 0;
    pthread_mutex_lock(&modules_lock);
    for (int depth = 0; !found && depth < CALL_FRAMES && stack->frames[depth]; depth++) {
        const char *file = file_of(module_at(process, stack->frames[depth]));
        if (!strstr(file, "libmpi_abi.") && !strstr(file, "libmpifort_abi.") && !strstr(file, "libweft-"))
            found = stack->frames[depth];
    }
    pthread_mutex_unlock(&modules_lock);
    return found;
}

char *source_line(pid_t process, uint64_t return_address, char text[SOURCE_LINE_BYTES])
{
    uint64_t call = return_address - 1;
    GElf_Off offset;
    int number;
    pthread_mutex_lock(&modules_lock);
    Dwfl_Module *module = return_address ? module_at(process, call) : NULL;
    Dwfl_Line *line = module ? dwfl_module_getsrc(module, call) : NULL;
    const char *name = line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
    if (name)
        snprintf(text, SOURCE_LINE_BYTES, "%s:%d", basename(name), number);
    else if (module && (name = dwfl_module_addrinfo(module, call, &offset, &(GElf_Sym){0}, NULL, NULL, NULL)))
        snprintf(text, SOURCE_LINE_BYTES, "%s+%#" PRIx64, name, offset);
    else
        snprintf(text, SOURCE_LINE_BYTES, "%s", file_of(module));
    pthread_mutex_unlock(&modules_lock);
    return text;
}
