#include "arbiter.h"

#include "base/bulletin.h"
#include "base/list.h"
#include "base/memory.h"
#include "base/random.h"
#include "base/settings.h"
#include "support.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

struct member {
    struct stream *stream; /* or NULL, before it has enrolled and after its end */
    int meeting;           /* the latest that it has come to */
    int passed;            /* and that it was let out of */
    bool awaits_all, is_expelled, has_ended;
};

/* The processes of one job. */
struct crew {
    struct list link;
    char *name;
    int first, size;
    int arrived[MEETING_FINISHED + 1]; /* how many have come to each meeting, or died before it */
    struct member members[];
};

struct stream {
    int descriptor;
    struct crew *crew; /* NULL until it has enrolled */
    int rank;
    bool is_lost; /* its process has not closed it, but stopped answering */
    size_t filled;
    union {
        struct enrolment enrolment;
        struct bulletin bulletin;
    };
};

static int listener, events;
static char *secret;
static void (*when_started)(const char *job);
static void (*when_lost)(int index);
static struct list crews = {&crews, &crews};
static int *deaths;
static size_t death_count;

static struct crew *crew_at(struct list *link)
{
    return CONTAINER_OF(link, struct crew, link);
}

static struct crew *crew_named(const char *name)
{
    LIST_FOR_EACH (link, &crews)
        if (!name || strcmp(crew_at(link)->name, name) == 0)
            return crew_at(link);
    return NULL;
}

static struct member *member_numbered(int process)
{
    for (struct list *link = crews.prev; link != &crews; link = link->prev) {
        struct crew *crew = crew_at(link);
        if (process >= crew->first && process - crew->first < crew->size)
            return &crew->members[process - crew->first];
    }
    return NULL;
}

/* The kernel reports that it has given up on a stream only once, to whichever call comes first. */
static void note_error(struct stream *stream)
{
    stream->is_lost |= errno != ECONNRESET && errno != EPIPE && errno != EAGAIN;
}

/* One that cannot be written to must not miss a bulletin, so its stream is ended. */
static void tell(const struct member *member, enum bulletin_kind kind, int value)
{
    struct bulletin bulletin = {(int32_t)kind, value};
    struct stream *stream = member->stream;
    ssize_t sent = stream ? send(stream->descriptor, &bulletin, sizeof bulletin, MSG_NOSIGNAL) : 0;
    if (!stream || sent == sizeof bulletin)
        return;
    if (sent < 0)
        note_error(stream);
    shutdown(stream->descriptor, SHUT_WR);
}

/* Meetings */

static bool all_jobs_have_come(int meeting)
{
    LIST_FOR_EACH (link, &crews)
        if (crew_at(link)->arrived[meeting] < crew_at(link)->size && crew_at(link)->arrived[MEETING_STARTED] > 0)
            return false;
    return true;
}

static void end_meeting_if_complete(struct crew *crew, int meeting)
{
    if (crew->arrived[meeting] < crew->size)
        return;
    bool all_have_come = all_jobs_have_come(meeting);
    for (struct member *member = crew->members; member < crew->members + crew->size; member++) {
        if (member->meeting == meeting && member->passed < meeting && (all_have_come || !member->awaits_all)) {
            member->passed = meeting;
            tell(member, BULLETIN_MEETING_IS_OVER, meeting);
        }
    }
}

static void arrive(struct crew *crew, int meeting)
{
    if (++crew->arrived[meeting] < crew->size)
        return;
    if (meeting == MEETING_STARTED && when_started)
        when_started(crew->name);
    LIST_FOR_EACH (link, &crews)
        end_meeting_if_complete(crew_at(link), meeting);
}

/* Deaths */

static void announce_death(int process)
{
    deaths = reallocate(deaths, death_count + 1, sizeof *deaths);
    deaths[death_count++] = process;
    LIST_FOR_EACH (link, &crews)
        for (int rank = 0; rank < crew_at(link)->size; rank++)
            tell(&crew_at(link)->members[rank], BULLETIN_DEATH, process);
}

static bool is_announced(int process)
{
    for (size_t i = 0; i < death_count; i++)
        if (deaths[i] == process)
            return true;
    return false;
}

/* Its death is announced only once its stream has ended, when it can no longer write to anyone's memory. */
static void expel(const struct member *accuser, int process)
{
    struct member *accused = member_numbered(process);
    if (accuser->is_expelled || accuser->passed == MEETING_FINISHED)
        return;
    if (!accused && !is_announced(process)) /* of a job that another launcher has started */
        announce_death(process);
    if (accused && accused->passed < MEETING_FINISHED && !accused->is_expelled) {
        accused->is_expelled = true;
        tell(accused, BULLETIN_EXPELLED, 0);
    }
}

static void note_end(struct crew *crew, int rank)
{
    struct member *member = &crew->members[rank];
    member->stream = NULL;
    member->has_ended = true;
    if (member->passed == MEETING_FINISHED)
        return;
    announce_death(crew->first + rank);
    if (crew->arrived[MEETING_STARTED] < crew->size) { /* the job fails, and no other need wait for it */
        crew->arrived[MEETING_STARTED] = -crew->size;
        return;
    }
    for (int meeting = member->meeting + 1; meeting <= MEETING_FINISHED; meeting++)
        arrive(crew, meeting);
}

bool arbiter_job_has_started(const char *job)
{
    const struct crew *crew = crew_named(job);
    return crew && crew->arrived[MEETING_STARTED] == crew->size;
}

bool arbiter_accepts_death(const char *job, int index)
{
    const struct crew *crew = crew_named(job);
    return arbiter_job_has_started(job) && index < crew->size && crew->members[index].passed < MEETING_FINISHED;
}

/* Streams */

static struct crew *add_crew(const struct enrolment *enrolment)
{
    struct crew *crew = allocate_zeroed(1, sizeof *crew + (size_t)enrolment->size * sizeof *crew->members);
    crew->name = duplicate_text(enrolment->job);
    crew->first = enrolment->first;
    crew->size = enrolment->size;
    list_append(&crews, &crew->link);
    return crew;
}

static bool enrol(struct stream *stream)
{
    struct enrolment *enrolment = &stream->enrolment;
    enrolment->job[sizeof enrolment->job - 1] = '\0';
    if (memcmp(enrolment->secret, secret, sizeof enrolment->secret) != 0 || enrolment->size < 1 ||
        enrolment->size > MAX_PROCESSES || enrolment->first < 0 || enrolment->first >= MAX_PROCESSES)
        return false;
    struct crew *crew = crew_named(enrolment->job);
    if (!crew)
        crew = add_crew(enrolment);
    if (enrolment->rank < 0 || enrolment->rank >= crew->size)
        return false;
    struct member *member = &crew->members[enrolment->rank];
    if (member->stream || member->has_ended)
        return false;
    member->stream = stream;
    stream->crew = crew;
    stream->rank = enrolment->rank;
    for (size_t i = 0; i < death_count; i++)
        tell(member, BULLETIN_DEATH, deaths[i]);
    return true;
}

static bool take_bulletin(const struct stream *stream)
{
    struct member *member = &stream->crew->members[stream->rank];
    struct bulletin bulletin = stream->bulletin;
    if (bulletin.kind == BULLETIN_UNREACHABLE) {
        expel(member, bulletin.value);
        return true;
    }
    if (bulletin.value != member->meeting + 1 || bulletin.value > MEETING_FINISHED)
        return false;
    member->meeting = bulletin.value;
    member->awaits_all = bulletin.kind == BULLETIN_AWAITS_ALL;
    arrive(stream->crew, member->meeting);
    return true;
}

static void close_stream(struct stream *stream)
{
    epoll_ctl(events, EPOLL_CTL_DEL, stream->descriptor, NULL);
    close(stream->descriptor);
    if (stream->crew)
        note_end(stream->crew, stream->rank);
    if (stream->is_lost && when_lost && stream->crew && stream->crew == crew_named(NULL))
        when_lost(stream->rank);
    free(stream);
}

static void read_stream(struct stream *stream)
{
    size_t wanted = stream->crew ? sizeof stream->bulletin : sizeof stream->enrolment;
    ssize_t got = recv(stream->descriptor, (char *)&stream->enrolment + stream->filled, wanted - stream->filled, 0);
    if (got < 0 && errno == EAGAIN)
        return;
    if (got < 0)
        note_error(stream);
    if (got <= 0) {
        close_stream(stream);
        return;
    }
    stream->filled = (stream->filled + (size_t)got) % wanted;
    if (stream->filled == 0 && !(stream->crew ? take_bulletin(stream) : enrol(stream)))
        close_stream(stream);
}

static void watch(int descriptor, struct stream *stream)
{
    if (epoll_ctl(events, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){.events = EPOLLIN, .data.ptr = stream}) != 0)
        refuse("cannot watch the processes, as -survive needs: %s", strerror(errno));
}

static void accept_stream(void)
{
    int descriptor = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (descriptor < 0 && (errno == EMFILE || errno == ENFILE))
        refuse("-survive needs a descriptor for each process: %s; check ulimit -n", strerror(errno));
    if (descriptor < 0)
        return;
    stream_set_patience(descriptor, ARBITER_PATIENCE_SECONDS);
    struct stream *stream = allocate_zeroed(1, sizeof *stream);
    stream->descriptor = descriptor;
    watch(descriptor, stream);
}

bool arbiter_attend(int descriptor)
{
    struct epoll_event ready[64];
    int count = epoll_wait(descriptor, ready, LENGTH_OF(ready), 0);
    for (int i = 0; i < count; i++) {
        if (ready[i].data.ptr)
            read_stream(ready[i].data.ptr);
        else
            accept_stream();
    }
    return true;
}

static void listen_at(const struct sockaddr *place, socklen_t bytes)
{
    listener = socket(place->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    events = epoll_create1(EPOLL_CLOEXEC);
    if (listener < 0 || events < 0 || bind(listener, place, bytes) != 0 || listen(listener, SOMAXCONN) != 0)
        refuse("cannot open a socket, as -survive needs: %s", strerror(errno));
    watch(listener, NULL);
}

/* Each gives the variable for the processes. */
static char *listen_on_this_host(void)
{
    struct sockaddr_un place = arbiter_local_address(secret);
    listen_at((const struct sockaddr *)&place, sizeof place);
    return text_format("%s=%s", ARBITER_VARIABLE, secret);
}

static char *listen_on_network(void)
{
    struct sockaddr_in place = {.sin_family = AF_INET};
    listen_at((const struct sockaddr *)&place, sizeof place);
    getsockname(listener, (struct sockaddr *)&place, &(socklen_t){sizeof place});
    return text_format("%s=%s %s %d", ARBITER_VARIABLE, secret, own_host_name(), ntohs(place.sin_port));
}

int arbiter_open(struct job *job, void (*on_start)(const char *job), void (*on_loss)(int index))
{
    when_started = on_start;
    when_lost = on_loss;
    secret = text_format("%016" PRIx64 "%016" PRIx64, random_number(), random_number());
    char *variable = job_is_on_this_host(job) ? listen_on_this_host() : listen_on_network();
    for (int i = 0; i < job->part_count; i++)
        words_add(&job->parts[i].variables, variable);
    free(variable);
    return events;
}
