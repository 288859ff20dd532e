#include "watch/trace.h"

#include "base/digest.h"
#include "base/memory.h"
#include "runtime/job.h"
#include "watch/profile.h"
#include "watch/ranks.h"
#include "watch/source_line.h"
#include "watch/stopwatch.h"

#include <inttypes.h>
#include <unistd.h>

/* Messages with one envelope are received in order, so both ends come to the same identity by counting. */
static uint64_t next_identity(enum trace_event_kind kind, struct envelope envelope, int destination)
{
    static pthread_mutex_t counts_lock = PTHREAD_MUTEX_INITIALIZER;
    static struct table counts;
    uint64_t digest = digest_add_ints(envelope.context, (int[]){envelope.source, envelope.tag, destination}, 3);
    struct table_key key = {digest, kind};
    pthread_mutex_lock(&counts_lock);
    uintptr_t count = (uintptr_t)table_get(&counts, key) + 1;
    table_set(&counts, key, (void *)count);
    pthread_mutex_unlock(&counts_lock);
    return digest_add(digest, count);
}

void trace_message(enum trace_event_kind kind, struct envelope envelope, int destination)
{
    struct thread_profile *profile = thread_profile_of_call();
    bool has_room = profile && profile->events && sample_of(&profile->event_count) < TRACED_EVENTS;
    if (!has_room || envelope.source < 0 || destination < 0)
        return;
    uint64_t identity = next_identity(kind, envelope, destination);
    thread_profile_add_event(profile, (struct trace_event){kind, ticks_now(), .message = identity});
}

struct track {
    FILE *stream;
    const struct thread_profile *profile;
    int number;
    struct stopwatch_reading clock;
    int64_t origin;
    char *quoted_lines[PROFILED_SITES]; /* made on demand */
};

/* The format wants microseconds. */
static double duration_of(const struct track *track, uint64_t from, uint64_t to)
{
    return (double)(to - from) * track->clock.seconds_per_tick * 1e6;
}

static double time_of(const struct track *track, uint64_t tick)
{
    return (double)(track->clock.started - track->origin) / 1e3 + duration_of(track, track->clock.first_tick, tick);
}

static const char *quoted_line(struct track *track, const struct call_site *site)
{
    char **quoted = &track->quoted_lines[site - track->profile->sites];
    if (!*quoted) {
        char line[SOURCE_LINE_BYTES];
        json_t *text = json_string(text_for_json(source_line(getpid(), site->address, line)));
        *quoted = json_dumps(text, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
        json_decref(text);
    }
    return *quoted;
}

/* printf's %f would follow the program's locale, which may have a decimal comma. */
static void print_microseconds(FILE *stream, const char *key, double microseconds)
{
    uint64_t nanoseconds = (uint64_t)(microseconds * 1e3);
    fprintf(stream, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, nanoseconds / 1000, nanoseconds % 1000);
}

static void print_event(struct track *track, const struct trace_event *event)
{
    FILE *stream = track->stream;
    fprintf(stream, ",\n{\"pid\":%d,\"tid\":%d", job.rank, track->number);
    print_microseconds(stream, "ts", time_of(track, event->time));
    if (event->kind == TRACE_CALL) {
        print_microseconds(stream, "dur", duration_of(track, event->time, event->end));
        fprintf(stream, ",\"ph\":\"X\",\"name\":\"%s\",\"args\":{\"line\":%s}}", atomic_load(&event->site->call),
                quoted_line(track, event->site));
    } else {
        fprintf(stream, ",\"ph\":\"%s\",\"bp\":\"e\",\"name\":\"message\",\"cat\":\"message\",\"id\":\"%#" PRIx64 "\"}",
                event->kind == TRACE_DEPARTURE ? "s" : "f", event->message);
    }
}

static void print_track(struct track *track, int rank)
{
    uint64_t count = atomic_load(&track->profile->event_count), kept = min_size(count, TRACED_EVENTS);
    fprintf(track->stream,
            ",\n{\"pid\":%d,\"tid\":%d,\"ph\":\"M\",\"name\":\"thread_name\",\"args\":{\"name\":\"rank %d", job.rank,
            track->number, rank);
    if (kept < count) {
        fprintf(track->stream, " (its last %" PRIu64 " events were dropped)", count - kept);
        warning("the trace lacks the last %" PRIu64 " events of rank %d; it holds %d for each thread", count - kept,
                rank, TRACED_EVENTS);
    }
    fputs("\"}}", track->stream);
    for (uint64_t i = 0; i < kept; i++)
        print_event(track, &track->profile->events[i]);
    for (int site = 0; site < PROFILED_SITES; site++)
        free(track->quoted_lines[site]);
}

void trace_print(FILE *stream, int64_t origin)
{
    int *earlier_threads = allocate_zeroed(MAX_FIFOS, sizeof *earlier_threads); /* of each endpoint */
    struct stopwatch_reading clock = stopwatch_read();
    for (const struct thread_profile *profile = thread_profiles(); profile; profile = profile->next) {
        int rank = watched_rank_at(profile->address), *earlier = &earlier_threads[address_index(profile->address)];
        struct track track = {stream, profile, 1 + rank + watched_rank_count() * *earlier, clock, origin, {0}};
        print_track(&track, rank);
        ++*earlier;
    }
    free(earlier_threads);
}
