#include "local.h"

#include "arbiter.h"
#include "binding.h"
#include "environment.h"
#include "input.h"
#include "other_mpi.h"
#include "server.h"
#include "signals.h"
#include "start.h"
#include "supervisor.h"

#include <stdio.h>

/* Gives false, and fails the job, if a process cannot start. */
static bool start_job(struct job *job)
{
    server_add_job(job);
    int status = 0;
    for (int i = 0; i < job->process_count; i++) {
        struct process *process = &job->processes[i];
        if (status != 0) {
            process->state = PROCESS_ENDED;
            continue;
        }
        const struct part *part = &job->parts[process->part];
        struct words variables = environment_of_part(part, false);
        server_add_variables(process, &variables);
        char *problem;
        status = start_process(process, &variables, other_mpi_prepare(part, &variables), &problem);
        words_clear(&variables);
        if (status != 0) {
            process->state = PROCESS_ENDED;
            supervisor_fail(job, status, problem);
        }
    }
    return status == 0;
}

/* Its processes' records stay, since the output and the names point to them. */
static void forget(struct job *job)
{
    server_remove_job(job);
    for (int i = 0; i < job->part_count; i++) {
        words_clear(&job->parts[i].arguments);
        words_clear(&job->parts[i].variables);
    }
}

static bool spawn(struct job *job)
{
    static int spawns;
    if (supervisor_is_ending())
        return false;
    snprintf(job->name, sizeof job->name, "%.48s-%d", supervisor_first_job()->name, ++spawns);
    supervisor_add(job, forget);
    if (start_job(job))
        return true;
    say("%s", job->failure);
    if (job->running == 0)
        forget(job);
    return false;
}

static void note_start(const char *name)
{
    struct job *job = server_job_named(name);
    if (job)
        supervisor_confirm(job);
}

void local_run(struct job *job)
{
    binding_set_memory_policy(job);
    supervisor_open(job, ROLE_LAUNCHER);
    server_open(job, spawn);
    if (job->survives)
        supervisor_watch(arbiter_open(job, note_start, NULL), arbiter_attend);
    start_job(job);
    input_start();
    int status = supervisor_run();
    signals_exit(status, supervisor_interruption());
}
