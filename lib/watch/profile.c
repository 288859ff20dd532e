#include "watch/profile.h"

#include "base/digest.h"
#include "base/memory.h"
#include "endpoint/peer.h"
#include "fifo/pool.h"
#include "runtime/job.h"
#include "watch/callers.h"
#include "watch/ranks.h"
#include "watch/stopwatch.h"
#include "watch/thread_profile.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

enum { PROFILE_VERSION = 1, PARTS_OF_A_RUN = 60 };

/* A thread with less of its time in MPI, such as one that only starts the others, would water the shares down. */
static const double least_share_in_mpi = 0.01;

/* Each of these two makes the member if there is none. */
static json_t *member(json_t *object, const char *key)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

static json_t *numbered_member(json_t *object, long long number)
{
    char key[sizeof "-9223372036854775808"];
    snprintf(key, sizeof key, "%lld", number);
    return member(object, key);
}

static void add_count(json_t *object, const char *key, uint64_t count)
{
    json_int_t sum = json_integer_value(json_object_get(object, key)) + (json_int_t)count;
    json_object_set_new(object, key, json_integer(sum));
}

static void add_seconds(json_t *object, const char *key, double seconds)
{
    double sum = json_real_value(json_object_get(object, key)) + seconds;
    json_object_set_new(object, key, json_real(sum));
}

static void raise_to(json_t *object, const char *key, uint64_t count)
{
    if ((json_int_t)count >= json_integer_value(json_object_get(object, key)))
        json_object_set_new(object, key, json_integer((json_int_t)count));
}

static double seconds_of(uint64_t ticks, const struct stopwatch_reading *clock)
{
    return (double)ticks * clock->seconds_per_tick;
}

static json_t *call_object(json_t *rank, const struct call_site *site)
{
    return member(member(rank, "calls"), atomic_load(&site->call));
}

static json_t *site_object(json_t *rank, const struct call_site *site)
{
    char line[SOURCE_LINE_BYTES];
    return member(member(call_object(rank, site), "sites"), text_for_json(source_line(getpid(), site->address, line)));
}

/* Returns the site's object. */
static json_t *add_calls(json_t *rank, const struct call_site *site, uint64_t count, double seconds)
{
    json_t *of_call = call_object(rank, site), *of_site = site_object(rank, site);
    add_count(of_call, "count", count);
    add_seconds(of_call, "seconds", seconds);
    add_count(of_site, "count", count);
    add_seconds(of_site, "seconds", seconds);
    return of_site;
}

/* Each of these two returns the seconds that it has added. */
static double add_finished_calls(json_t *rank, const struct thread_profile *profile,
                                 const struct stopwatch_reading *clock)
{
    double total = 0;
    for (const struct call_site *site = profile->sites; site < profile->sites + PROFILED_SITES; site++) {
        if (!atomic_load(&site->call) || sample_of(&site->count) == 0)
            continue;
        double seconds = seconds_of(sample_of(&site->inside), clock);
        json_t *of_site = add_calls(rank, site, sample_of(&site->count), seconds);
        add_seconds(of_site, "seconds_before", seconds_of(sample_of(&site->before), clock));
        total += seconds;
    }
    return total;
}

/* In a job that hangs, this one call is most of the time. */
static double add_open_call(json_t *rank, const struct thread_profile *profile, const struct stopwatch_reading *clock)
{
    const struct call_site *site = atomic_load(&profile->current);
    uint64_t entered = sample_of(&profile->entered);
    if (!site || entered <= sample_of(&profile->left) || entered >= clock->last_tick)
        return 0;
    double seconds = seconds_of(clock->last_tick - entered, clock);
    add_calls(rank, site, 1, seconds);
    uint64_t idle = sample_of(&profile->idle), last_turn = sample_of(&profile->last_turn);
    if (idle > 0 && last_turn < clock->last_tick) /* it has slept since that turn */
        add_seconds(rank, "seconds_still_waiting", seconds_of(idle + clock->last_tick - last_turn, clock));
    return seconds;
}

static void add_sizes(json_t *rank, const struct thread_profile *profile)
{
    for (int bits = 0; bits < SIZE_CLASSES; bits++) {
        uint64_t count = sample_of(&profile->sizes[bits]);
        long long least_bytes = bits == 0 ? 0 : 1LL << (bits - 1);
        if (count > 0)
            add_count(numbered_member(member(rank, "sizes"), least_bytes), "count", count);
    }
}

static void add_waits(json_t *rank, struct thread_profile *profile, const struct stopwatch_reading *clock)
{
    size_t cursor = 0;
    pthread_mutex_lock(&profile->waits_lock);
    for (const struct peer_wait *wait; (wait = table_next(&profile->waits, &cursor));) {
        int peer = watched_rank_at(wait->peer);
        if (peer >= 0)
            add_seconds(numbered_member(member(rank, "peers"), peer), "waited",
                        seconds_of(sample_of(&wait->ticks), clock));
    }
    pthread_mutex_unlock(&profile->waits_lock);
}

static void add_callers(json_t *rank, struct thread_profile *profile, const struct stopwatch_reading *clock)
{
    const struct stack_sample **samples = callers_list(&profile->stacks);
    for (size_t i = 0; samples[i]; i++) {
        char callers[CALLERS_BYTES];
        uint64_t inside = sample_of(&samples[i]->inside), before = sample_of(&samples[i]->before);
        if (inside + before == 0 || !*callers_describe(samples[i], callers))
            continue;
        json_t *object = member(member(site_object(rank, samples[i]->site), "callers"), text_for_json(callers));
        add_seconds(object, "seconds", seconds_of(inside, clock));
        add_seconds(object, "seconds_before", seconds_of(before, clock));
    }
    free((void *)samples);
}

/* In whole microseconds, which keeps the file small. */
static void add_timeline(json_t *rank, const struct thread_profile *profile, double open_seconds,
                         const struct stopwatch_reading *clock)
{
    static const char key[] = "microseconds_in_mpi";
    const json_t *of_other_threads = json_object_get(rank, key);
    json_t *parts = json_array();
    json_int_t so_far = 0;
    for (size_t part = 0; part < PARTS_OF_A_RUN; part++) {
        uint64_t rest = (clock->last_tick - clock->first_tick) / PARTS_OF_A_RUN * (PARTS_OF_A_RUN - 1 - part);
        double finished = timeline_total_at(&profile->timeline, clock->last_tick - rest, sample_of(&profile->left));
        double seconds = finished * clock->seconds_per_tick + fmax(0, open_seconds - seconds_of(rest, clock));
        json_int_t own = llround(fmax(0, seconds * 1e6 - (double)so_far));
        json_array_append_new(parts, json_integer(own + json_integer_value(json_array_get(of_other_threads, part))));
        so_far += own;
    }
    json_object_set_new(rank, key, parts);
}

static void add_thread(json_t *rank, struct thread_profile *profile, const struct stopwatch_reading *clock)
{
    double finished = add_finished_calls(rank, profile, clock), open = add_open_call(rank, profile, clock);
    uint64_t began = sample_of(&profile->began), ended = open > 0 ? clock->last_tick : sample_of(&profile->left);
    double lifetime = ended > began ? fmin(seconds_of(ended - began, clock), clock->seconds) : 0;
    if (atomic_load(&pool.header->asks_for_threads) && finished + open >= least_share_in_mpi * lifetime)
        add_seconds(rank, "thread_seconds", lifetime);
    add_seconds(rank, "seconds_without_core", (double)sample_of(&profile->nanoseconds_without_core) / (double)SECONDS);
    if (sample_of(&profile->takes_turns))
        json_object_set_new(rank, "takes_turns", json_true());
    raise_to(rank, "most_posted", sample_of(&profile->deepest_posted));
    raise_to(rank, "most_unexpected", sample_of(&profile->deepest_unexpected));
    add_sizes(rank, profile);
    add_timeline(rank, profile, open, clock);
    add_callers(rank, profile, clock);
    add_waits(rank, profile, clock);
}

static void add_traffic(json_t *rank, struct endpoint *endpoint)
{
    size_t cursor = 0;
    add_count(rank, "collisions", sample_of(&endpoint->slot->collisions));
    endpoint_lock(endpoint);
    for (const struct peer *peer; (peer = table_next(&endpoint->peers, &cursor));) {
        int receiver = watched_rank_at(peer->address);
        if (peer->bytes_sent > 0 && receiver >= 0)
            add_count(numbered_member(member(rank, "peers"), receiver), "bytes", peer->bytes_sent);
        if (peer->path == PATH_PROCESS && !peer->mate->reachable)
            add_count(rank, "bytes_without_direct_copy", peer->bytes_sent);
    }
    endpoint_unlock(endpoint);
}

/* The object of the endpoint's rank, which it makes if there is none. */
static json_t *rank_object(json_t *by_number, address_t address, const struct stopwatch_reading *clock)
{
    int number = watched_rank_at(address);
    json_t *rank = numbered_member(by_number, number);
    if (json_object_size(rank) == 0) {
        char host[HOST_NAME_MAX + 1] = "";
        gethostname(host, sizeof host - 1);
        json_object_update_new(rank, json_pack("{si si ss sf s{}}", "rank", number, "process", job.rank, "host",
                                               text_for_json(host), "seconds", clock->seconds, "calls"));
    }
    return rank;
}

json_t *profile_of_own_ranks(void)
{
    struct stopwatch_reading clock = stopwatch_read();
    json_t *by_number = json_object();
    for (int index = 0; index < pool.size && endpoint_at(index); index++)
        add_traffic(rank_object(by_number, endpoint_at(index)->address, &clock), endpoint_at(index));
    for (struct thread_profile *profile = thread_profiles(); profile; profile = profile->next)
        if (atomic_load(&profile->period) == atomic_load(&stopwatch_period))
            add_thread(rank_object(by_number, profile->address, &clock), profile, &clock);

    json_t *ranks = json_array(), *rank;
    const char *number;
    json_object_foreach (by_number, number, rank)
        json_array_append(ranks, rank);
    json_decref(by_number);
    return ranks;
}

json_t *profile_heading(void)
{
    char program[NAME_MAX + 1], run[sizeof "0123456789abcdef"];
    snprintf(program, sizeof program, "%s", program_invocation_short_name);
    snprintf(run, sizeof run, "%016" PRIx64, digest_add_text((uint64_t)job.first, job.name));
    return json_pack("{si ss ss sI si}", "version", PROFILE_VERSION, "run", run, "program", text_for_json(program),
                     "started", (json_int_t)(stopwatch_read().started / (int64_t)SECONDS), "processes", job.size);
}

bool profile_write_own(int descriptor)
{
    FILE *stream = fdopen(descriptor, "w");
    if (!stream)
        return false;
    json_t *profile = profile_heading();
    json_object_set_new(profile, "ranks", profile_of_own_ranks());
    bool is_written = json_dumpf(profile, stream, PROFILE_JSON_FORMAT) == 0;
    json_decref(profile);
    return fclose(stream) == 0 && is_written;
}

char *text_for_json(char *text)
{
    json_t *as_json = json_string(text);
    if (as_json) {
        json_decref(as_json);
        return text;
    }
    for (char *byte = text; *byte; byte++)
        if (*byte & 0x80)
            *byte = '?';
    return text;
}
