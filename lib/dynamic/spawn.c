#include "dynamic/spawn.h"

#include "base/clock.h"
#include "base/memory.h"
#include "coll/collective.h"
#include "dynamic/connection.h"
#include "dynamic/own_launcher.h"
#include "dynamic/port.h"
#include "dynamic/program.h"

#include <stdio.h>
#include <stdlib.h>

struct tally {
    int asked, started;
};

struct spawning {
    struct spawn_arguments given;
    struct program *programs;
    struct tally *tallies;
    int count; /* of both; 0 until the root has found the lists in order */
};

static int describe_programs(struct spawning *spawning, int *processes)
{
    struct spawn_arguments given = spawning->given;
    if (given.count < 1)
        return fail(MPI_ERR_ARG, "the count of commands is %d, but must be at least 1", given.count);
    TRY(require_argument(given.commands, "array_of_commands"));
    TRY(require_argument(given.most, "array_of_maxprocs"));
    TRY(require_argument(given.infos, "array_of_info"));
    spawning->count = given.count;
    spawning->programs = allocate_zeroed((size_t)given.count, sizeof *spawning->programs);
    spawning->tallies = allocate_zeroed((size_t)given.count, sizeof *spawning->tallies);
    for (int i = 0; i < given.count; i++)
        spawning->tallies[i].asked = given.most[i] <= MAX_PROCESSES / 2 ? given.most[i] : 0;
    for (int i = 0; i < given.count; i++) {
        TRY(program_describe(given.commands[i], given.arguments ? given.arguments[i] : NULL, given.most[i],
                             given.infos[i], &spawning->programs[i]));
        spawning->tallies[i].started = spawning->programs[i].processes;
        *processes += spawning->programs[i].processes;
        if (*processes > MAX_PROCESSES / 2)
            return fail(MPI_ERR_ARG, "the commands ask for more than %d processes", MAX_PROCESSES / 2);
    }
    return MPI_SUCCESS;
}

/* The launcher knows the children by a name, unless it is a child of our own. */
struct launch {
    char name[JOB_NAME_BYTES];
    pid_t own_launcher;
};

static int start_children(const struct spawning *spawning, struct launch *launch)
{
    int code = launcher_spawn(spawning->programs, spawning->count, launch->name);
    if (code == MPI_ERR_UNSUPPORTED_OPERATION)
        return own_launcher_start(spawning->programs, spawning->count, &launch->own_launcher);
    return code;
}

static bool has_lost_a_child(const struct launch *launch)
{
    if (launch->own_launcher)
        return own_launcher_has_ended(launch->own_launcher);
    return job_has_lost_a_process(launch->name);
}

/* A launcher sees no fault in a program that ends with 0 and never calls MPI_Init. */
static int start_and_await(struct comm_core *comm, const struct spawning *spawning, const char *port, int *link)
{
    struct launch launch = {.own_launcher = 0};
    TRY(start_children(spawning, &launch));
    do {
        TRY(port_accept(comm, port, clock_nanoseconds() + SECONDS, link));
        if (*link < 0 && has_lost_a_child(&launch))
            return fail(MPI_ERR_SPAWN, "\"%.200s\" ended without calling MPI_Init, or could not start",
                        spawning->given.commands[0]);
    } while (*link < 0);
    if (!launch.own_launcher)
        launcher_confirm_spawn(launch.name);
    return MPI_SUCCESS;
}

/* A launcher that is told no host may still choose any of its own, and those are not only the job's. */
static enum port_reach reach_for_children(const struct spawning *spawning)
{
    for (int i = 0; i < spawning->count; i++)
        if (spawning->programs[i].hosts || spawning->programs[i].host_file)
            return PORT_FOR_ANY_HOST;
    return launcher_has_one_host() ? PORT_FOR_THIS_HOST : PORT_FOR_ANY_HOST;
}

static int find_children(struct comm_core *comm, void *state, int *link)
{
    struct spawning *spawning = state;
    char port[MPI_MAX_PORT_NAME], variable[2 * MPI_MAX_PORT_NAME];
    int processes = 0;
    TRY(describe_programs(spawning, &processes));
    TRY(port_open(reach_for_children(spawning), port));
    snprintf(variable, sizeof variable, PARENT_VARIABLE "=%d %s",
             contacts_find_room(processes, MAX_PROCESSES, job.first, job.size), port);
    for (int i = 0; i < spawning->count; i++)
        words_add(&spawning->programs[i].environment, variable);
    int code = start_and_await(comm, spawning, port, link);
    port_close(port);
    return code;
}

static int give_codes(struct comm_core *comm, int root, struct spawning *spawning, bool has_started, int codes[])
{
    int count = spawning->count;
    TRY(coll_bcast(comm, LOCAL_SIDE, buffer_of_bytes(&count, sizeof count), root));
    if (!spawning->tallies)
        spawning->tallies = allocate_zeroed((size_t)count, sizeof *spawning->tallies);
    TRY(coll_bcast(comm, LOCAL_SIDE, buffer_of_bytes(spawning->tallies, (size_t)count * sizeof *spawning->tallies),
                   root));
    for (const struct tally *tally = spawning->tallies; codes && tally < spawning->tallies + count; tally++)
        for (int process = 0; process < tally->asked; process++)
            *codes++ = has_started && process < tally->started ? MPI_SUCCESS : MPI_ERR_SPAWN;
    return MPI_SUCCESS;
}

int comm_spawn(struct comm *parent, int root, struct spawn_arguments given, MPI_Comm *result, int codes[])
{
    struct spawning spawning = {.given = given};
    int code = connect_groups(parent, root, find_children, &spawning, result);
    if (code == MPI_SUCCESS || error_class_of(code) == MPI_ERR_SPAWN)
        code = first_error(code, give_codes(&parent->core, root, &spawning, code == MPI_SUCCESS, codes));
    for (int i = 0; i < spawning.count; i++)
        program_clear(&spawning.programs[i]);
    free(spawning.programs);
    free(spawning.tallies);
    return code;
}
