#include "proxy.h"

#include "base/launch_protocol.h"
#include "base/random.h"
#include "binding.h"
#include "description.h"
#include "environment.h"
#include "input.h"
#include "machine.h"
#include "notice.h"
#include "other_mpi.h"
#include "output.h"
#include "placement.h"
#include "start.h"
#include "supervisor.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>

static char *secret;
static int own_index;
static bool has_awaited_all;

static void confirm_input(void)
{
    notice_send(NOTICE_INPUT, 0);
}

static bool attend_report(int descriptor)
{
    char report[128] = "";
    if (recv(descriptor, report, sizeof report - 1, MSG_DONTWAIT) <= 0 || strcmp(report + 1, secret) != 0)
        return true;
    if (*report == REPORT_ABORTS)
        notice_send(NOTICE_ABORTS, 0);
    if (*report == REPORT_AWAITS_ALL && !has_awaited_all)
        notice_send(NOTICE_AWAITS_ALL, 0);
    has_awaited_all |= *report == REPORT_AWAITS_ALL;
    return true;
}

static void listen_for_reports(struct words *variables)
{
    struct sockaddr_un place = {.sun_family = AF_UNIX};
    snprintf(place.sun_path + 1, sizeof place.sun_path - 1, "weft-proxy-%016" PRIx64, random_number());
    int listener = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (const struct sockaddr *)&place, sizeof place) != 0)
        refuse("cannot open a socket on %s: %s", own_host_name(), strerror(errno));
    supervisor_watch(listener, attend_report);
    variables_set(variables, PROXY_VARIABLE, "%s %s", place.sun_path + 1, secret);
}

static void read_own_index(int count)
{
    const char *rank = getenv("PMIX_RANK");
    if (!rank || !parse_number(rank, count - 1, &own_index))
        refuse("the launcher gave no PMIX_RANK from 0 to %d; WEFT_LAUNCHER must name a PMIx launcher", count - 1);
    notices_open(secret, own_index);
}

/* Were this process to end first, prterun would cut the others' time short, or end a job that survives. */
static void await_end_of_prterun(void)
{
    sigset_t termination;
    sigemptyset(&termination);
    sigaddset(&termination, SIGTERM);
    sigwaitinfo(&termination, NULL);
}

void proxy_run(void)
{
    struct job *job = description_import(&secret);
    read_own_index(job->process_count);
    struct process *process = &job->processes[own_index];
    const struct part *part = &job->parts[process->part];
    size_t length = strlen(job->name); /* each proxy minds only its own strays */
    snprintf(job->name + length, sizeof job->name - length, ".%d.", own_index);
    binding_set_memory_policy(job);
    output_divert(notice_send_output);
    supervisor_open(job, ROLE_PROXY);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    input_expect_pieces(confirm_input);

    struct words variables = environment_of_part(part, true);
    listen_for_reports(&variables);
    char *problem;
    int status = start_process(process, &variables, other_mpi_prepare(part, &variables), &problem);
    if (status != 0)
        supervisor_fail(job, status, problem);
    input_start();
    status = supervisor_run();

    bool is_ended_by_prterun = supervisor_interruption() && !job->was_interrupted_from_above;
    if (!is_ended_by_prterun)
        notice_send(status == 0 && !has_awaited_all ? NOTICE_ENDED_EARLY : NOTICE_ENDED, status);
    if (job->was_interrupted_from_above || (job->survives && !is_ended_by_prterun))
        await_end_of_prterun();
    _exit(status);
}

void proxy_count(void)
{
    struct job *job = description_import(&secret);
    read_own_index(job->host_count);
    notice_send(NOTICE_COUNT, machine_count(job, placement_unit(job)));
    _exit(EXIT_SUCCESS);
}
