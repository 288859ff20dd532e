/* `weft jobs`: one line for each of this user's jobs on the node. */
#include "command.h"
#include "grid.h"
#include "snapshot.h"

#include "base/clock.h"

struct summary {
    enum phase phase; /* of the process that is furthest behind */
    uint64_t age;
    int endpoints;
    int waiting; /* endpoints */
    bool stopped;
};

static struct summary summarize(const struct job_view *job)
{
    struct summary summary = {.phase = PHASE_FINALIZING};
    for (int i = 0; i < job->process_count; i++) {
        const struct process_view *process = &job->processes[i];
        if (process->phase < summary.phase)
            summary.phase = process->phase;
        if (process->started_at < process->read_at && process->read_at - process->started_at > summary.age)
            summary.age = process->read_at - process->started_at;
        summary.stopped |= process->stopped;
        summary.endpoints += process->endpoint_count;
        for (int index = 0; index < process->endpoint_count; index++)
            summary.waiting += process->slots[index].note_count + process->slots[index].unrecorded_waits > 0;
    }
    return summary;
}

static void print_json(const struct job_view *jobs)
{
    json_t *list = json_array();
    for (const struct job_view *job = jobs; job; job = job->next) {
        struct summary summary = summarize(job);
        json_t *json = job_json(job), *pids = json_array();
        for (int i = 0; i < job->process_count; i++)
            json_array_append_new(pids, json_integer(job->processes[i].pid));
        json_object_update_new(json, json_pack("{so ss si si sb sf}", "pids", pids, "phase", phase_name(summary.phase),
                                               "endpoints", summary.endpoints, "waiting", summary.waiting, "stopped",
                                               summary.stopped, "seconds", (double)summary.age / SECONDS));
        json_array_append_new(list, json);
    }
    output_json(json_pack("{so}", "jobs", list), false);
}

static void print_table(const struct job_view *jobs)
{
    struct grid grid = grid_new("llrrrrlrl", "JOB|PROGRAM|PID|PROCESSES|ENDPOINTS|WAITING|PHASE|AGE|NAME");
    for (const struct job_view *job = jobs; job; job = job->next) {
        struct summary summary = summarize(job);
        grid_add(&grid, "%s", job->handle);
        grid_add(&grid, "%s", text_printable(job->processes[0].program).chars);
        grid_add(&grid, "%d", job->processes[0].pid);
        if (job->process_count < job->size)
            grid_add(&grid, "%d of %d", job->process_count, job->size);
        else
            grid_add(&grid, "%d", job->size);
        grid_add(&grid, "%d", summary.endpoints);
        grid_add(&grid, "%d", summary.waiting);
        grid_add(&grid, "%s%s", phase_name(summary.phase), summary.stopped ? ", stopped" : "");
        grid_add(&grid, "%s", text_duration(summary.age).chars);
        grid_add(&grid, "%s", text_printable(job->name).chars);
    }
    grid_print(&grid);
}

void command_jobs(const struct options *options)
{
    struct job_view *jobs = snapshot_all();
    if (options->json)
        print_json(jobs);
    else if (jobs)
        print_table(jobs);
    else
        puts("You have no jobs on this node.");
    snapshot_free(jobs);
}
