#include "job.h"

enum { USUAL_GRACE = 3 };

struct job *job_create(void)
{
    struct job *job = allocate(sizeof *job);
    *job = (struct job){.grace = USUAL_GRACE, .number = 1, .binding.memory_node = -1};
    return job;
}

struct part *job_add_part(struct job *job)
{
    job->parts = reallocate(job->parts, (size_t)job->part_count + 1, sizeof *job->parts);
    job->parts[job->part_count] = (struct part){0};
    return &job->parts[job->part_count++];
}

struct process *job_add_process(struct job *job, int part, int host, int ranks)
{
    size_t count = (size_t)job->process_count;
    bool is_full = (count & (count - 1)) == 0;
    if (is_full)
        job->processes = reallocate(job->processes, 2 * count + 1, sizeof *job->processes);
    job->processes[count] = (struct process){.job = job, .part = part, .host = host, .ranks = ranks};
    return &job->processes[job->process_count++];
}

void job_number_processes(struct job *job)
{
    job->rank_count = 0;
    for (int i = 0; i < job->host_count; i++)
        job->hosts[i].processes = job->hosts[i].ranks = 0;
    for (int i = 0; i < job->process_count; i++) {
        struct process *process = &job->processes[i];
        struct host *host = &job->hosts[process->host];
        process->index = i;
        process->first_rank = job->rank_count;
        process->local_index = host->processes++;
        process->first_local_rank = host->ranks;
        job->rank_count += process->ranks;
        host->ranks += process->ranks;
    }
}

bool job_is_on_this_host(const struct job *job)
{
    return job->host_count == 1 && job->hosts[0].is_this_one;
}

bool process_takes_input(const struct process *process)
{
    return process->job->input_rank == INPUT_TO_ALL || process->job->input_rank == process->first_rank;
}

char *process_describe(const struct process *process)
{
    const struct job *job = process->job;
    char *where;
    if (job->number > 1)
        where = text_format(" of the spawned job %d", job->number);
    else if (!job_is_on_this_host(job))
        where = text_format(" on %s", own_host_name());
    else
        where = duplicate_text("");
    int first = process->first_rank, last = first + process->ranks - 1;
    char *text = first == last ? text_format("rank %d%s", first, where)
                               : text_format("the process of ranks %d to %d%s", first, last, where);
    free(where);
    return text;
}
