#include "runtime/arbiter.h"

#include "base/clock.h"
#include "base/descriptors.h"
#include "base/error.h"
#include "base/thread.h"
#include "runtime/deaths.h"
#include "runtime/job.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* From a death until it is settled. A collective that the dead had done its part in has this long to end well. */
static const uint64_t grace = 250 * MILLISECONDS;

static int stream = -1;
static pthread_t listener;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static void (*tell_news)(void);
static _Atomic int last_meeting_over;
static _Atomic bool is_leaving;

static void write_to_arbiter(const void *data, size_t bytes)
{
    pthread_mutex_lock(&writing);
    TEMP_FAILURE_RETRY(send(stream, data, bytes, MSG_NOSIGNAL)); /* the listener sees any failure */
    pthread_mutex_unlock(&writing);
}

void arbiter_enter_meeting(enum arbiter_meeting meeting, bool with_all_jobs)
{
    struct bulletin bulletin = {with_all_jobs ? BULLETIN_AWAITS_ALL : BULLETIN_AWAITS_JOB, (int32_t)meeting};
    write_to_arbiter(&bulletin, sizeof bulletin);
}

bool arbiter_meeting_is_over(enum arbiter_meeting meeting)
{
    return atomic_load(&last_meeting_over) >= (int)meeting;
}

void arbiter_report_unreachable(int process)
{
    struct bulletin bulletin = {BULLETIN_UNREACHABLE, process};
    write_to_arbiter(&bulletin, sizeof bulletin);
}

/* False once we have closed the stream. */
static bool take_bulletin(void)
{
    struct bulletin bulletin;
    if (recv(stream, &bulletin, sizeof bulletin, MSG_WAITALL) != sizeof bulletin) {
        if (atomic_load(&is_leaving))
            return false;
        die("mpiexec is gone or out of reach, so this process ends");
    }
    if (bulletin.kind == BULLETIN_EXPELLED)
        die("another process has lost its network connection to this one, which therefore ends");
    if (bulletin.kind == BULLETIN_DEATH)
        deaths_add(bulletin.value);
    else
        atomic_store(&last_meeting_over, bulletin.value);
    return true;
}

static void *listen_to_arbiter(void *unused UNUSED)
{
    int settling = 0;
    uint64_t settles_at = 0;
    for (;;) {
        uint64_t now = clock_nanoseconds();
        if (settles_at && now >= settles_at) {
            settles_at = 0;
            atomic_store(&deaths_settled, settling);
            tell_news();
        }
        if (!settles_at && atomic_load(&deaths_heard) > settling) {
            settling = atomic_load(&deaths_heard);
            settles_at = now + grace;
        }
        int timeout = settles_at ? (int)((settles_at - now) / MILLISECONDS) + 1 : -1;
        if (poll(&(struct pollfd){.fd = stream, .events = POLLIN}, 1, timeout) <= 0)
            continue;
        if (!take_bulletin())
            return NULL;
        tell_news();
    }
}

static int connect_to(const struct sockaddr *place, socklen_t bytes)
{
    stream = descriptor_raise(socket(place->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (stream >= 0 && place->sa_family != AF_UNIX)
        stream_set_patience(stream, PROCESS_PATIENCE_SECONDS);
    if (stream < 0 || TEMP_FAILURE_RETRY(connect(stream, place, bytes)) != 0)
        return fail(MPI_ERR_OTHER, "cannot connect to mpiexec, as -survive needs: %s", strerror(errno));
    return MPI_SUCCESS;
}

static int connect_by_name(const char *host, const char *port)
{
    struct addrinfo *found;
    int status = getaddrinfo(host, port, &(struct addrinfo){.ai_family = AF_INET, .ai_socktype = SOCK_STREAM}, &found);
    if (status != 0)
        return fail(MPI_ERR_OTHER, "cannot find %s, where mpiexec runs, as -survive needs: %s", host,
                    gai_strerror(status));
    int error = connect_to(found->ai_addr, found->ai_addrlen);
    freeaddrinfo(found);
    return error;
}

/* Also in a forked child, which would otherwise keep this process alive in the eyes of the arbiter. */
static void close_stream(void)
{
    if (stream >= 0)
        close(stream);
    stream = -1;
}

int arbiter_join(void (*on_news)(void))
{
    const char *value = getenv(ARBITER_VARIABLE);
    if (!value || strlen(value) < ARBITER_SECRET_LENGTH)
        return fail(MPI_ERR_OTHER, "%s is not what mpiexec has set it to", ARBITER_VARIABLE);
    char host[256], port[8];
    struct sockaddr_un local = arbiter_local_address(value);
    if (sscanf(value + ARBITER_SECRET_LENGTH, "%255s %7s", host, port) == 2)
        TRY(connect_by_name(host, port));
    else
        TRY(connect_to((const struct sockaddr *)&local, sizeof local));
    pthread_atfork(NULL, NULL, close_stream);

    struct enrolment enrolment = {.first = job.first, .rank = job.rank, .size = job.size};
    memcpy(enrolment.secret, value, sizeof enrolment.secret);
    memcpy(enrolment.job, job.name, sizeof enrolment.job);
    write_to_arbiter(&enrolment, sizeof enrolment);
    tell_news = on_news;
    return thread_start("weft-arbiter", listen_to_arbiter, NULL, &listener);
}

void arbiter_leave(void)
{
    atomic_store(&is_leaving, true);
    shutdown(stream, SHUT_RDWR);
    pthread_join(listener, NULL);
    close_stream();
}
