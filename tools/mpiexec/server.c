#include "server.h"

#include "base/launch_protocol.h"
#include "binding.h"
#include "machine.h"
#include "names.h"
#include "supervisor.h"

#include <pmix.h>
#include <pmix_server.h>
#include <stdio.h>
#include <unistd.h>

/* What PMIx's thread leaves to the main one. */
struct task {
    enum { TASK_SPAWN, TASK_CONFIRM, TASK_ABORT } kind;
    struct job *job;
    int status;
    pmix_spawn_cbfunc_t spawned;
    pmix_op_cbfunc_t aborted;
    void *state;
};

static int tasks[2];
static bool (*start_spawned)(struct job *job);

static void check(pmix_status_t status, const char *action)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        refuse("cannot %s: PMIx says %s", action, PMIx_Error_string(status));
}

static pmix_proc_t name_of(const struct process *process)
{
    pmix_proc_t name = {.rank = (pmix_rank_t)process->index};
    snprintf(name.nspace, sizeof name.nspace, "%s", process->job->name);
    return name;
}

struct job *server_job_named(const char *name)
{
    struct job *job = supervisor_first_job();
    while (job && strcmp(job->name, name) != 0)
        job = job->next;
    return job;
}

static pmix_status_t defer(struct task task)
{
    return write_all(tasks[1], &task, sizeof task) ? PMIX_SUCCESS : PMIX_ERROR;
}

static bool attend_task(int descriptor)
{
    struct task task;
    if (read(descriptor, &task, sizeof task) != sizeof task)
        return true;
    if (task.kind == TASK_CONFIRM) {
        if (!supervisor_first_job()->survives) /* there the trial lasts until its MPI_Init is over */
            supervisor_confirm(task.job);
    } else if (task.kind == TASK_ABORT) {
        supervisor_fail(task.job, task.status, NULL); /* the library has said why */
        task.aborted(PMIX_SUCCESS, task.state);
    } else {
        bool has_started = start_spawned(task.job);
        pmix_proc_t name = name_of(task.job->processes);
        task.spawned(has_started ? PMIX_SUCCESS : PMIX_ERR_JOB_FAILED_TO_LAUNCH, name.nspace, task.state);
    }
    return true;
}

static pmix_status_t on_connection(const pmix_proc_t *name UNUSED, void *object, pmix_op_cbfunc_t done UNUSED,
                                   void *state UNUSED)
{
    ((struct process *)object)->is_attached = true;
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_farewell(const pmix_proc_t *name UNUSED, void *object, pmix_op_cbfunc_t done UNUSED,
                                 void *state UNUSED)
{
    struct process *process = object;
    process->has_detached = true;
    process->is_attached = false;
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_abort(const pmix_proc_t *name UNUSED, void *object, int status, const char reason[] UNUSED,
                              pmix_proc_t targets[] UNUSED, size_t target_count UNUSED, pmix_op_cbfunc_t done,
                              void *state)
{
    struct job *job = ((struct process *)object)->job;
    return defer((struct task){.kind = TASK_ABORT, .job = job, .status = status, .aborted = done, .state = state});
}

/* All processes are on this host, and the server has their data. */
static pmix_status_t on_fence(const pmix_proc_t members[] UNUSED, size_t member_count UNUSED,
                              const pmix_info_t info[] UNUSED, size_t info_count UNUSED, char *data UNUSED,
                              size_t bytes UNUSED, pmix_modex_cbfunc_t done UNUSED, void *state UNUSED)
{
    return PMIX_OPERATION_SUCCEEDED;
}

static const char *text_of(const pmix_info_t info[], size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(info[i].key, key) == 0 && info[i].value.type == PMIX_STRING)
            return info[i].value.data.string;
    return NULL;
}

static bool stays_on_this_host(const pmix_app_t *program)
{
    const char *names = text_of(program->info, program->ninfo, PMIX_HOST);
    struct host_list hosts = {0};
    char *problem = names ? hosts_parse_option(names, &hosts) : NULL;
    bool stays = !problem && !text_of(program->info, program->ninfo, PMIX_HOSTFILE);
    for (size_t i = 0; i < hosts.count; i++)
        stays &= host_is_this_one(hosts.entries[i].name);
    host_list_clear(&hosts);
    free(problem);
    return stays;
}

/* Children get their parent's environment and no other, and are not bound. */
static struct job *describe_spawn(const pmix_app_t programs[], size_t count)
{
    const struct job *first = supervisor_first_job();
    struct job *job = job_create();
    job->hosts = memcpy(allocate(sizeof *job->hosts), first->hosts, sizeof *job->hosts);
    job->host_count = 1;
    job->universe_size = first->universe_size;
    job->input_rank = INPUT_TO_NONE;
    job->cpu_list = first->cpu_list;
    job->binding.grain = (struct unit){HWLOC_OBJ_MACHINE, 1};
    for (size_t i = 0; i < count; i++) {
        struct part *part = job_add_part(job);
        words_add_all(&part->arguments, programs[i].argv);
        if (part->arguments.count == 0)
            words_add(&part->arguments, programs[i].cmd);
        words_add_all(&part->variables, programs[i].env);
        part->inheritance = programs[i].env ? INHERIT_NONE : INHERIT_ALL;
        part->executable = duplicate_text(programs[i].cmd);
        part->folder = duplicate_text(programs[i].cwd ? programs[i].cwd : first->parts[0].folder);
        part->must_enter_folder = true;
        for (int process = 0; process < programs[i].maxprocs; process++)
            job_add_process(job, (int)i, 0, 1);
    }
    job_number_processes(job);
    return job;
}

/* For other hosts the library runs an mpiexec of its own, which goes through prterun. */
static pmix_status_t on_spawn(const pmix_proc_t *parent UNUSED, const pmix_info_t info[] UNUSED,
                              size_t info_count UNUSED, const pmix_app_t programs[], size_t count,
                              pmix_spawn_cbfunc_t done, void *state)
{
    for (size_t i = 0; i < count; i++) {
        if (!programs[i].cmd || programs[i].maxprocs < 1 || programs[i].maxprocs > MOST_RANKS)
            return PMIX_ERR_BAD_PARAM;
        if (!stays_on_this_host(&programs[i]))
            return PMIX_ERR_NOT_SUPPORTED;
    }
    if (count == 0)
        return PMIX_ERR_BAD_PARAM;
    struct job *job = describe_spawn(programs, count);
    return defer((struct task){.kind = TASK_SPAWN, .job = job, .spawned = done, .state = state});
}

static pmix_status_t on_job_control(const pmix_proc_t *name UNUSED, const pmix_proc_t targets[] UNUSED,
                                    size_t target_count UNUSED, const pmix_info_t orders[], size_t order_count,
                                    pmix_info_cbfunc_t done, void *state)
{
    const char *children = text_of(orders, order_count, SPAWN_MET_KEY);
    struct job *job = children ? server_job_named(children) : NULL;
    if (!job)
        return PMIX_ERR_NOT_SUPPORTED;
    done(defer((struct task){.kind = TASK_CONFIRM, .job = job}), NULL, 0, state, NULL, NULL);
    return PMIX_SUCCESS;
}

struct answer {
    pmix_info_t info;
    pmix_data_array_t array;
    pmix_proc_info_t rows[];
};

static void release_answer(void *answer)
{
    free(answer);
}

/* Only a job's table of processes, by which those that wait for one see that it has ended. */
static pmix_status_t on_query(pmix_proc_t *asker UNUSED, pmix_query_t *queries, size_t count, pmix_info_cbfunc_t done,
                              void *state)
{
    const char *key = count == 1 && queries->keys ? queries->keys[0] : NULL;
    if (!key || (strcmp(key, PMIX_QUERY_PROC_TABLE) != 0 && strcmp(key, PMIX_QUERY_LOCAL_PROC_TABLE) != 0))
        return PMIX_ERR_NOT_SUPPORTED;
    const char *name = text_of(queries->qualifiers, queries->nqual, PMIX_NSPACE);
    const struct job *job = name ? server_job_named(name) : NULL;
    if (!job)
        return PMIX_ERR_NOT_FOUND;
    size_t rows = (size_t)job->process_count;
    struct answer *answer = allocate_zeroed(1, sizeof *answer + rows * sizeof *answer->rows);
    for (size_t i = 0; i < rows; i++) {
        const struct process *process = &job->processes[i];
        answer->rows[i].proc = name_of(process);
        answer->rows[i].hostname = (char *)own_host_name(); /* PMIx 4.2's client crashes without these two */
        answer->rows[i].executable_name =
            job->parts[process->part].executable ? job->parts[process->part].executable : "";
        answer->rows[i].pid = process->pid;
        answer->rows[i].state = process->state == PROCESS_ENDED ? PMIX_PROC_STATE_TERMINATED : PMIX_PROC_STATE_RUNNING;
    }
    answer->array = (pmix_data_array_t){.type = PMIX_PROC_INFO, .size = rows, .array = answer->rows};
    snprintf(answer->info.key, sizeof answer->info.key, "%s", key);
    answer->info.value = (pmix_value_t){.type = PMIX_DATA_ARRAY, .data.darray = &answer->array};
    done(PMIX_SUCCESS, &answer->info, 1, state, release_answer, answer);
    return PMIX_SUCCESS;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): a string in parentheses cannot initialize an array
#define INFO(name, kind, member, given) ((pmix_info_t){.key = name, .value = {.type = (kind), .data.member = (given)}})
#define NUMBER_INFO(name, number) INFO(name, PMIX_UINT32, uint32, (uint32_t)(number))
#define TEXT_INFO(name, text) INFO(name, PMIX_STRING, string, (char *)(text))

void server_open(const struct job *first, bool (*spawn)(struct job *job))
{
    static pmix_server_module_t calls = {.client_connected = on_connection,
                                         .client_finalized = on_farewell,
                                         .abort = on_abort,
                                         .fence_nb = on_fence,
                                         .publish = names_publish,
                                         .lookup = names_look_up,
                                         .unpublish = names_unpublish,
                                         .spawn = on_spawn,
                                         .query = on_query,
                                         .job_control = on_job_control};
    start_spawned = spawn;
    make_pipe(tasks);
    supervisor_watch(tasks[0], attend_task);

    /* The other stores make files, and the other way to tell users apart needs a daemon. */
    setenv("PMIX_MCA_gds", "hash", true);
    setenv("PMIX_MCA_psec", "native", true);
    unsetenv("PMIX_SECURITY_MODE");
    char *name = text_format("%s-server", first->name);
    pmix_topology_t topology = {.source = "hwloc", .topology = machine_topology(first)};
    pmix_info_t info[] = {TEXT_INFO(PMIX_SERVER_NSPACE, name), INFO(PMIX_SERVER_RANK, PMIX_PROC_RANK, rank, 0),
                          TEXT_INFO(PMIX_HOSTNAME, own_host_name()), INFO(PMIX_TOPOLOGY2, PMIX_TOPO, topo, &topology)};
    check(PMIx_server_init(&calls, info, LENGTH_OF(info)), "start the PMIx server, which needs the loopback device");
    free(name);
}

enum { JOB_KEYS = 6, MOST_PROCESS_KEYS = 5 };

struct process_data {
    pmix_data_array_t array;
    pmix_info_t info[MOST_PROCESS_KEYS];
    char *cpus;
};

static pmix_info_t describe_process(const struct process *process, struct process_data *data)
{
    size_t count = 0;
    data->info[count++] = INFO(PMIX_RANK, PMIX_PROC_RANK, rank, (pmix_rank_t)process->index);
    data->info[count++] = NUMBER_INFO(PMIX_APPNUM, process->part);
    data->info[count++] = INFO(PMIX_LOCAL_RANK, PMIX_UINT16, uint16, (uint16_t)process->index);
    data->info[count++] = TEXT_INFO(PMIX_HOSTNAME, own_host_name());
    hwloc_bitmap_t cpus = binding_of(process);
    if (cpus && hwloc_bitmap_list_asprintf(&data->cpus, cpus) > 0)
        data->info[count++] = TEXT_INFO(PMIX_CPUSET, data->cpus);
    hwloc_bitmap_free(cpus);
    data->array = (pmix_data_array_t){.type = PMIX_INFO, .size = count, .array = data->info};
    return INFO(PMIX_PROC_DATA, PMIX_DATA_ARRAY, darray, &data->array);
}

void server_add_job(struct job *job)
{
    size_t count = (size_t)job->process_count;
    char *peers = allocate(count * sizeof ",4194304"), *end = peers;
    for (int i = 0; i < job->process_count; i++)
        end += sprintf(end, i > 0 ? ",%d" : "%d", i);
    pmix_info_t *info = allocate_zeroed(JOB_KEYS + count, sizeof *info);
    size_t keys = 0;
    info[keys++] = NUMBER_INFO(PMIX_JOB_SIZE, count);
    info[keys++] = NUMBER_INFO(PMIX_LOCAL_SIZE, count);
    info[keys++] = NUMBER_INFO(PMIX_UNIV_SIZE, job->universe_size);
    info[keys++] = NUMBER_INFO(PMIX_JOB_NUM_APPS, job->part_count);
    info[keys++] = NUMBER_INFO(PMIX_NUM_ALLOCATED_NODES, 1);
    info[keys++] = TEXT_INFO(PMIX_LOCAL_PEERS, peers);
    struct process_data *data = allocate_zeroed(count, sizeof *data);
    for (size_t i = 0; i < count; i++)
        info[keys++] = describe_process(&job->processes[i], &data[i]);

    pmix_proc_t name = name_of(job->processes);
    check(PMIx_server_register_nspace(name.nspace, job->process_count, info, keys, NULL, NULL), "register the job");
    for (size_t i = 0; i < count; i++) {
        name.rank = (pmix_rank_t)i;
        check(PMIx_server_register_client(&name, geteuid(), getegid(), &job->processes[i], NULL, NULL),
              "register a process");
        free(data[i].cpus);
    }
    free(data);
    free(info);
    free(peers);
}

void server_remove_job(struct job *job)
{
    pmix_proc_t name = name_of(job->processes);
    PMIx_server_deregister_nspace(name.nspace, NULL, NULL);
}

void server_add_variables(const struct process *process, struct words *variables)
{
    pmix_proc_t name = name_of(process);
    char **added = NULL;
    check(PMIx_server_setup_fork(&name, &added), "prepare a process");
    for (char **variable = added; variable && *variable; variable++) {
        variables_put(variables, *variable);
        free(*variable);
    }
    free(added);
}
