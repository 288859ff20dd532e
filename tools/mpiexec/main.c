/* mpiexec reads the command line into a job, places its processes, and then runs it here or through prterun. */
#include "base/launch_protocol.h"
#include "base/random.h"
#include "binding.h"
#include "command_line.h"
#include "environment.h"
#include "local.h"
#include "machine.h"
#include "output.h"
#include "placement.h"
#include "program.h"
#include "proxy.h"
#include "prterun.h"
#include "remote.h"

#include <fcntl.h>
#include <inttypes.h>

/* Were one of our descriptors to take such a number, the job's output would land in it. */
static void fill_standard_descriptors(void)
{
    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        if (fcntl(standard, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            _exit(EXIT_FAILURE);
}

static void print_plan(const struct job *job, FILE *stream)
{
    for (const struct process *process = job->processes; process < job->processes + job->process_count; process++) {
        const struct host *host = &job->hosts[process->host];
        if (process->ranks == 1)
            fprintf(stream, "# rank %d", process->first_rank);
        else
            fprintf(stream, "# ranks %d to %d", process->first_rank, process->first_rank + process->ranks - 1);
        fprintf(stream, " on %s", host->name);
        if (host->is_this_one) {
            hwloc_bitmap_t cpus = binding_of(process);
            char *where = binding_describe(cpus);
            fprintf(stream, ", %s", where);
            free(where);
            hwloc_bitmap_free(cpus);
        }
        fputc('\n', stream);
    }
}

static void print_parts(const struct job *job)
{
    for (const struct part *part = job->parts; part < job->parts + job->part_count; part++) {
        printf("# -n %d ", part->ranks);
        words_print(&part->arguments);
    }
}

/* Under another launcher, gives the one process what mpiexec would: another ABI, thread ranks, variables. */
static _Noreturn void run_in_place(char *arguments[])
{
    program_invocation_short_name = "weft run";
    struct job *job = command_line_read_in_place(arguments);
    struct part *part = job->parts;
    program_prepare(part);
    if (!part->executable) {
        say("found no program \"%s\" on %s", part->arguments.items[0], own_host_name());
        _exit(EXIT_NOT_FOUND);
    }
    if (part->must_enter_folder && chdir(part->folder) != 0)
        refuse("-wdir is \"%s\", which is no folder that you can enter", part->folder);
    if (part->threads == AUTOMATIC_THREADS)
        part->threads = machine_count(job, HWLOC_OBJ_CORE);
    struct words variables = environment_of_part(part, true);
    environment_add_preloads(part, part->threads, &variables);
    execvpe(part->executable, part->arguments.items, variables.items);
    say("cannot run \"%s\": %s", part->executable, strerror(errno));
    _exit(EXIT_CANNOT_RUN);
}

static void place(struct job *job)
{
    placement_find_hosts(job);
    if (placement_needs_counts(job) && (job_is_on_this_host(job) || job->is_only_shown)) {
        for (int i = 0; i < job->host_count; i++)
            job->hosts[i].units = machine_count(job, placement_unit(job));
    } else if (placement_needs_counts(job)) {
        remote_count_units(job);
    }
    placement_make_processes(job);
}

int main(int argc, char *argv[])
{
    fill_standard_descriptors();
    if (argc == 2 && strcmp(argv[1], PROXY_OPTION) == 0)
        proxy_run();
    if (argc == 2 && strcmp(argv[1], COUNT_OPTION) == 0)
        proxy_count();
    if (argc > 1 && strcmp(argv[1], IN_PLACE_OPTION) == 0)
        run_in_place(argv + 2);

    bool is_spawn = argc == 2 && strcmp(argv[1], SPAWN_OPTION) == 0;
    struct job *job = is_spawn ? command_line_read_spawn() : command_line_read(argv + 1);
    snprintf(job->name, sizeof job->name, OWN_JOB_PREFIX "%d-%016" PRIx64, getpid(), random_number());
    for (int i = 0; i < job->part_count; i++)
        program_prepare(&job->parts[i]);
    place(job);
    bool is_local = job_is_on_this_host(job) && !prterun_is_demanded();
    if (job->is_only_shown) {
        print_parts(job);
        print_plan(job, stdout);
        if (!is_local) {
            struct words command = prterun_command(job, "");
            words_print(&command);
            words_clear(&command);
        }
        return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    if (job->shows_plan)
        print_plan(job, stderr);
    output_prepare_files(job);
    if (is_local)
        local_run(job);
    remote_run(job);
}
