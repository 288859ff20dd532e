#include "start.h"

#include "binding.h"
#include "child.h"
#include "environment.h"
#include "input.h"
#include "machine.h"
#include "output.h"
#include "program.h"
#include "strays.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define RANK_OUTPUTS_VARIABLE "WEFT_RANK_OUTPUTS" /* for the loader: the two descriptors of each rank but the first */

/* The input, then two outputs for each rank that has its own. Gives false, with errno set, if one cannot be had. */
static bool open_streams(const struct process *process, int ranks, int descriptors[])
{
    descriptors[0] = input_for(process);
    bool is_open = descriptors[0] >= 0;
    for (int i = 0; i < OUTPUTS * ranks; i++) {
        descriptors[1 + i] = is_open ? output_add_stream(process, process->first_rank + i / OUTPUTS, i % OUTPUTS) : -1;
        is_open = descriptors[1 + i] >= 0;
    }
    return is_open;
}

static void name_rank_outputs(const int outputs[], int ranks, struct words *variables)
{
    enum { PAIR_BYTES = 24 };
    char *list = allocate((size_t)ranks * PAIR_BYTES), *end = list;
    for (int place = 1; place < ranks; place++)
        end += sprintf(end, "%s%d,%d", place > 1 ? " " : "", outputs[OUTPUTS * place], outputs[OUTPUTS * place + 1]);
    variables_set(variables, RANK_OUTPUTS_VARIABLE, "%s", list);
    free(list);
}

static void report_binding(const struct process *process, hwloc_const_bitmap_t cpus)
{
    char *who = process_describe(process), *where = binding_describe(cpus);
    say("%s %s %s", who, cpus ? "is bound to" : "is not bound, and may use", where);
    free(where);
    free(who);
}

static const char *hint_for(int reason)
{
    if (reason == EMFILE || reason == ENFILE)
        return "; check ulimit -n";
    return reason == EAGAIN ? "; check ulimit -u" : "";
}

static int start_with_streams(struct process *process, struct child *child, struct words *variables, int descriptor,
                              char **problem)
{
    int ranks = output_tells_ranks_apart() ? process->ranks : 1, count = 1 + OUTPUTS * ranks;
    int *descriptors = allocate_zeroed((size_t)count + 1, sizeof *descriptors);
    const char *step = "open the streams of";
    pid_t pid = -1;
    if (open_streams(process, ranks, descriptors)) {
        if (ranks > 1)
            name_rank_outputs(descriptors + 1, ranks, variables);
        descriptors[count] = descriptor;
        memcpy(child->streams, descriptors, sizeof child->streams);
        child->kept = descriptors + LENGTH_OF(child->streams);
        child->kept_count = (size_t)count - LENGTH_OF(child->streams) + (descriptor >= 0);
        child->environment = variables->items;
        pid = child_start(child, &step);
    }
    int reason = errno;
    for (int i = 0; i < count; i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    free(descriptors);
    if (pid < 0) {
        *problem = text_format("cannot %s \"%s\": %s%s", step, child->arguments[0], strerror(reason), hint_for(reason));
        return EXIT_CANNOT_RUN;
    }
    strays_note_start(pid);
    process->pid = pid;
    process->state = PROCESS_RUNNING;
    process->job->running++;
    return 0;
}

int start_process(struct process *process, struct words *variables, int descriptor, char **problem)
{
    const struct job *job = process->job;
    const struct part *part = &job->parts[process->part];
    const char *name = part->arguments.items[0];
    bool can_enter = access(part->folder, X_OK) == 0;
    if (!can_enter && part->must_enter_folder) {
        *problem = text_format("-wdir is \"%s\", which is no folder that you can enter", part->folder);
        return EXIT_USAGE;
    }
    bool is_here = part->executable && access(part->executable, X_OK) == 0;
    char *executable = is_here ? duplicate_text(part->executable) : program_find(part, name);
    if (!executable) {
        bool exists = strchr(name, '/') && access(name, F_OK) == 0;
        *problem = exists ? text_format("\"%s\" is not an executable file", name)
                          : text_format("found no program \"%s\" on %s", name, own_host_name());
        return exists ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND;
    }
    environment_add_rank(process, variables);
    environment_add_preloads(part, process->ranks, variables);
    if (can_enter)
        variables_set(variables, "PWD", "%s", part->folder);
    hwloc_bitmap_t cpus = binding_of(process);
    if (job->binding.is_reported)
        report_binding(process, cpus);
    struct child child = {.executable = executable,
                          .arguments = part->arguments.items,
                          .folder = can_enter ? part->folder : NULL,
                          .cpus = cpus && hwloc_topology_is_thissystem(machine_topology(job)) ? cpus : NULL,
                          .signal_if_orphaned = SIGKILL};
    int status = start_with_streams(process, &child, variables, descriptor, problem);
    hwloc_bitmap_free(cpus);
    free(executable);
    return status;
}
