#include "base/source_line.h"

#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unwind.h>

static pthread_mutex_t session_lock = PTHREAD_MUTEX_INITIALIZER;
static Dwfl *session;
static pid_t session_process;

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
static int find_no_debug_file(Dwfl_Module *module, void **state, const char *name, Dwarf_Addr base, const char *file,
                              const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)state, (void)name, (void)base, (void)file, (void)link, (void)checksum, (void)found;
    return -1;
}

/* Needs the lock. */
static Dwfl_Module *module_at(pid_t process, uint64_t address)
{
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_debug_file};
    if (!session || session_process != process || !dwfl_addrmodule(session, address)) {
        dwfl_end(session);
        session = dwfl_begin(&callbacks);
        session_process = process;
        dwfl_linux_proc_report(session, process);
        dwfl_report_end(session, NULL, NULL);
    }
    return dwfl_addrmodule(session, address);
}

static const char *file_of(Dwfl_Module *module)
{
    return module ? basename(dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL)) : "";
}

uint64_t program_frame(pid_t process, const struct call_stack *stack)
{
    uint64_t found = 0;
    pthread_mutex_lock(&session_lock);
    for (int depth = 0; !found && depth < CALL_FRAMES && stack->frames[depth]; depth++) {
        const char *file = file_of(module_at(process, stack->frames[depth]));
        if (!strstr(file, "libmpi_abi.") && !strstr(file, "libmpifort_abi.") && !strstr(file, "libweft-"))
            found = stack->frames[depth];
    }
    pthread_mutex_unlock(&session_lock);
    return found;
}

char *source_line(pid_t process, uint64_t return_address, char text[SOURCE_LINE_BYTES])
{
    uint64_t call = return_address - 1;
    GElf_Off offset;
    int number;
    pthread_mutex_lock(&session_lock);
    Dwfl_Module *module = return_address ? module_at(process, call) : NULL;
    Dwfl_Line *line = module ? dwfl_module_getsrc(module, call) : NULL;
    const char *name = line ? dwfl_lineinfo(line, NULL, &number, NULL, NULL, NULL) : NULL;
    if (name)
        snprintf(text, SOURCE_LINE_BYTES, "%s:%d", basename(name), number);
    else if (module && (name = dwfl_module_addrinfo(module, call, &offset, &(GElf_Sym){0}, NULL, NULL, NULL)))
        snprintf(text, SOURCE_LINE_BYTES, "%s+%#" PRIx64, name, offset);
    else
        snprintf(text, SOURCE_LINE_BYTES, "%s", file_of(module));
    pthread_mutex_unlock(&session_lock);
    return text;
}
