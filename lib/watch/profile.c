#include "base/memory.h"
#include "comm/channel.h"
#include "comm/comm.h"
#include "fifo/pool.h"
#include "progress/helper.h"
#include "runtime/job.h"
#include "watch/deadlock.h"
#include "watch/source_line.h"
#include "watch/thread_profile.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PROFILE_VERSION = 1, DIGITS = 15 };

static pthread_mutex_t profile_lock = PTHREAD_MUTEX_INITIALIZER;
static struct roster *thread_ranks; /* or NULL */
static uint64_t first_tick, first_nanosecond;
static double first_wall_microsecond, tick_seconds;
static int files[2]; /* for the profile and the trace, in process 0 */

static void start_watching(void)
{
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    first_wall_microsecond = (double)(wall.tv_sec % 86400) * 1e6 + (double)wall.tv_nsec / 1e3;
    first_nanosecond = clock_nanoseconds();
    first_tick = ticks_now();
    atomic_store(&is_watched, true);
}

void watch_stop(void)
{
    atomic_store(&is_watched, false);
}

void watch_new_ranks(struct roster *ranks)
{
    pthread_mutex_lock(&profile_lock);
    if (thread_ranks)
        roster_release(thread_ranks);
    thread_ranks = roster_retain(ranks);
    pthread_mutex_unlock(&profile_lock);
}

/* Negative in another job. */
static int rank_at(address_t address)
{
    int process = address_process(address), rank = thread_ranks ? roster_rank_of(thread_ranks, address) : -1;
    if (rank >= 0 || !job_includes(process))
        return rank;
    return thread_ranks ? roster_rank_of(thread_ranks, address_of(process, 0)) : process - job.first;
}

static json_t *member(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static json_t *numbered_member(json_t *object, long long number)
{
    char key[24];
    snprintf(key, sizeof key, "%lld", number);
    return member(object, key);
}

static void add_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key,
                        json_integer(json_integer_value(json_object_get(object, key)) + (json_int_t)count));
}

static void add_seconds(json_t *object, const char *key, double seconds)
{
    json_object_set_new(object, key, json_real(json_real_value(json_object_get(object, key)) + seconds));
}

static const char *line_of(const struct call_site *site, char line[SOURCE_LINE_BYTES])
{
    json_t *text = json_string(source_line(getpid(), site->address, line));
    for (char *next = line; !text && *next; next++) /* JSON takes only UTF-8 */
        *next = (char)(*next & 0x80 ? '?' : *next);
    json_decref(text);
    return line;
}

static void add_profile(json_t *rank, struct thread_profile *profile)
{
    char line[SOURCE_LINE_BYTES];
    for (const struct call_site *site = profile->sites; site < profile->sites + PROFILED_SITES; site++) {
        if (!site->call || site->count == 0)
            continue;
        json_t *call = member(member(rank, "calls"), site->call),
               *place = member(member(call, "sites"), line_of(site, line));
        for (json_t *each = call; each; each = each == call ? place : NULL) {
            add_count(each, "count", site->count);
            add_seconds(each, "seconds", (double)site->inside * tick_seconds);
        }
        add_seconds(place, "seconds_before", (double)site->before * tick_seconds);
    }
    for (int size = 0; size < SIZE_CLASSES; size++)
        if (profile->sizes[size])
            add_count(numbered_member(member(rank, "sizes"), size ? 1LL << (size - 1) : 0), "count",
                      profile->sizes[size]);
    add_seconds(rank, "seconds_without_core", (double)profile->ready_nanoseconds / (double)SECONDS);
    add_count(rank, "most_posted", profile->deepest_posted);
    add_count(rank, "most_unexpected", profile->deepest_unexpected);
    size_t cursor = 0;
    pthread_mutex_lock(&profile->waits_lock);
    for (const struct wait_sum *sum; (sum = table_next(&profile->waits, &cursor));)
        if (rank_at(sum->peer) >= 0)
            add_seconds(numbered_member(member(rank, "peers"), rank_at(sum->peer)), "waited",
                        (double)sum->ticks * tick_seconds);
    pthread_mutex_unlock(&profile->waits_lock);
}

static void add_endpoint(json_t *rank, struct endpoint *endpoint)
{
    size_t cursor = 0;
    add_count(rank, "collisions", endpoint->slot->collisions);
    endpoint_lock(endpoint);
    for (const struct peer *peer; (peer = table_next(&endpoint->peers, &cursor));) {
        if (peer->bytes_sent > 0 && rank_at(peer->address) >= 0)
            add_count(numbered_member(member(rank, "peers"), rank_at(peer->address)), "bytes", peer->bytes_sent);
        if (peer->path == PATH_PROCESS && !peer->mate->reachable)
            add_count(rank, "bytes_without_direct_copy", peer->bytes_sent);
    }
    endpoint_unlock(endpoint);
}

static double seconds_watched(void)
{
    double seconds = (double)(clock_nanoseconds() - first_nanosecond) / (double)SECONDS;
    tick_seconds = seconds / (double)(ticks_now() - first_tick + 1);
    return seconds;
}

static void emit(FILE *stream, json_t *value)
{
    fputs(",\n", stream);
    json_dumpf(value, stream, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS));
    json_decref(value);
}

/* This and the next write the process's elements of an array, each after a comma. */
static void print_ranks(FILE *stream)
{
    double seconds = seconds_watched();
    json_t *ranks = json_object(), *rank;
    const char *number;
    for (int index = 0; index < pool.size && endpoint_at(index); index++)
        add_endpoint(numbered_member(ranks, rank_at(endpoint_at(index)->address)), endpoint_at(index));
    for (struct thread_profile *profile = thread_profiles(); profile; profile = profile->next)
        add_profile(numbered_member(ranks, rank_at(profile->address)), profile);
    json_object_foreach(ranks, number, rank)
    {
        json_t *whole = json_pack("{sI si sf s{}}", "rank", (json_int_t)strtol(number, NULL, 10), "process", job.rank,
                                  "seconds", seconds, "calls");
        json_object_update(whole, rank);
        emit(stream, whole);
    }
    json_decref(ranks);
}

static void print_track(FILE *stream, const struct thread_profile *profile, int track)
{
    char text[SOURCE_LINE_BYTES];
    int rank = rank_at(profile->address);
    uint64_t count = profile->event_count, dropped = count - min_size(count, TRACED_EVENTS);
    snprintf(text, sizeof text, dropped ? "rank %d (its last %llu events were dropped)" : "rank %d", rank,
             (unsigned long long)dropped);
    emit(stream, json_pack("{ss ss si si s{ss}}", "ph", "M", "name", "thread_name", "pid", job.rank, "tid", track,
                           "args", "name", text));
    if (dropped)
        warning("the trace lacks the last %llu events of rank %d; it holds %d for each thread",
                (unsigned long long)dropped, rank, TRACED_EVENTS);
    for (const struct trace_event *event = profile->events; event < profile->events + count - dropped; event++) {
        double start = first_wall_microsecond + (double)(event->start - first_tick) * tick_seconds * 1e6;
        snprintf(text, sizeof text, "%#llx", (unsigned long long)event->detail);
        if (event->site)
            emit(stream, json_pack("{ss ss si si sf sf s{ss}}", "ph", "X", "name", atomic_load(&event->site->call),
                                   "pid", job.rank, "tid", track, "ts", start, "dur",
                                   (double)(event->detail - event->start) * tick_seconds * 1e6, "args", "line",
                                   line_of(event->site, text)));
        else
            emit(stream,
                 json_pack("{ss ss ss ss ss si si sf}", "ph", event->is_arrival ? "f" : "s", "bp", "e", "name",
                           "message", "cat", "message", "id", text, "pid", job.rank, "tid", track, "ts", start));
    }
}

static void print_tracks(FILE *stream)
{
    int threads[MAX_FIFOS] = {0}, ranks = thread_ranks ? thread_ranks->size : job.size;
    seconds_watched();
    for (const struct thread_profile *profile = thread_profiles(); profile; profile = profile->next)
        print_track(stream, profile,
                    1 + rank_at(profile->address) + ranks * threads[address_index(profile->address)]++);
}

/* The caller frees it. */
static char *text_from(void (*print)(FILE *stream), size_t *bytes)
{
    char *text;
    FILE *stream = open_memstream(&text, bytes);
    pthread_mutex_lock(&profile_lock);
    print(stream);
    pthread_mutex_unlock(&profile_lock);
    fclose(stream);
    return text;
}

static void begin_profile(FILE *stream)
{
    fprintf(stream, "{\"version\": %d, \"ranks\": [", PROFILE_VERSION);
}

static void answer_weft_top(void)
{
    uint32_t asked = atomic_load(&pool.header->profile_asked);
    if (asked == atomic_load(&pool.header->profile_given))
        return;
    if (!watching())
        start_watching();
    size_t bytes;
    char *text = text_from(print_ranks, &bytes);
    int file = memfd_create("weft-profile", MFD_CLOEXEC);
    FILE *stream = fdopen(dup(file), "w");
    if (stream) {
        begin_profile(stream);
        fprintf(stream, "%s]}", text + 1);
        fclose(stream);
    }
    free(text);
    file = atomic_exchange(&pool.header->profile_descriptor, file);
    if (file > 0)
        close(file);
    atomic_store(&pool.header->profile_given, asked);
}

static void do_chores(void)
{
    answer_weft_top();
    if (settings.checks)
        end_job_if_deadlocked();
}

/* The files are opened now, so that a long run is not lost to a wrong name. A spawned job leaves them to its parent. */
int watch_start(void)
{
    const char *paths[] = {settings.profile, settings.trace};
    if (job.parent_port)
        *settings.profile = *settings.trace = '\0';
    for (int place = 0; place < 2; place++)
        if (job.rank == 0 && *paths[place] &&
            (files[place] = open(paths[place], O_WRONLY | O_CREAT | O_CLOEXEC, 0666)) < 0)
            return fail(MPI_ERR_IO, "cannot write \"%.300s\", which %s names: %s", paths[place],
                        place ? "WEFT_TRACE" : "WEFT_PROFILE", strerror(errno));
    if (*settings.profile || *settings.trace || settings.checks)
        start_watching();
    helper_set_chore(do_chores);
    return MPI_SUCCESS;
}

/* Process 0 holds one process's text at a time. */
static int gather_into(FILE *stream, struct comm_core *world, void (*print)(FILE *stream))
{
    struct channel channel = channel_in(world, CHANNEL_PROFILE, 0);
    size_t bytes, skipped = 1; /* the first comma */
    char *text = text_from(print, &bytes);
    int code = MPI_SUCCESS;
    if (world->rank > 0) {
        channel_receive(&channel, world->local->addresses[0], buffer_of_bytes(NULL, 0));
        channel_send(&channel, world->local->addresses[0], buffer_of_bytes(&bytes, sizeof bytes));
        code = channel_send(&channel, world->local->addresses[0], buffer_of_bytes(text, bytes));
    }
    for (int rank = 0; world->rank == 0 && rank < world->size; rank++) {
        address_t from = world->local->addresses[rank];
        if (rank > 0) {
            channel_swap(&channel, from, buffer_of_bytes(NULL, 0), buffer_of_bytes(&bytes, sizeof bytes));
            text = reallocate(text, bytes + 1, 1);
            code = first_error(code, channel_receive(&channel, from, buffer_of_bytes(text, bytes)));
        }
        if (bytes > 0) {
            fwrite(text + skipped, 1, bytes - skipped, stream);
            skipped = 0;
        }
    }
    free(text);
    return code;
}

int watch_write_files(struct comm_core *world)
{
    const char *paths[] = {settings.profile, settings.trace};
    int code = MPI_SUCCESS;
    for (int place = 0; place < 2; place++) {
        if (!*paths[place])
            continue;
        FILE *stream = world->rank == 0 ? fdopen(files[place], "w") : NULL;
        if (stream && (ftruncate(files[place], 0) == 0 || errno == EINVAL))
            place ? (void)fputs("{\"traceEvents\": [", stream) : begin_profile(stream);
        code = first_error(code, gather_into(stream, world, place ? print_tracks : print_ranks));
        if (stream && (fputs("\n]}\n", stream) == EOF) + (fclose(stream) == EOF) > 0)
            code = fail(MPI_ERR_IO, "cannot write \"%.300s\": %s", paths[place], strerror(errno));
    }
    return code;
}
