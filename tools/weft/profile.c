/* Reading a profile, and finding who is to blame for its waits. */
#include "profile.h"

#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { PROFILE_VERSION = 1 };
static const double least_blame = 0.02; /* of the run */

double number_in(const json_t *object, const char *key)
{
    double number = json_number_value(json_object_get(object, key));
    return number > 0 && number < 1e18 ? number : 0;
}

json_t *profile_load(const char *path)
{
    json_error_t error;
    FILE *file = fopen(path, "re");
    if (!file)
        die("cannot read %s: %s", text_printable(path).chars, strerror(errno));
    json_t *json = json_loadf(file, 0, &error);
    fclose(file);
    if (!json)
        die("%s is no profile, or is damaged: line %d: %s", text_printable(path).chars, error.line,
            text_printable(error.text).chars);
    return json;
}

static int by_rank(const void *first, const void *second)
{
    return ((const struct rank_profile *)first)->rank - ((const struct rank_profile *)second)->rank;
}

static int by_blame(const void *first, const void *second)
{
    double one = (*(struct rank_profile *const *)first)->blame, other = (*(struct rank_profile *const *)second)->blame;
    return (one < other) - (one > other);
}

static void read_rank(const struct profile *profile, struct rank_profile *rank)
{
    const char *key;
    json_t *value, *peers = json_object_get(rank->json, "peers");
    json_object_foreach(json_object_get(rank->json, "calls"), key, value) rank->in_mpi += number_in(value, "seconds");
    rank->without_core = number_in(rank->json, "seconds_without_core");
    rank->links = allocate_zeroed(json_object_size(peers) + 1, sizeof *rank->links);
    json_object_foreach(peers, key, value)
    {
        struct rank_profile wanted = {.rank = (int)(strtoul(key, NULL, 10) & INT_MAX)};
        const struct rank_profile *peer =
            bsearch(&wanted, profile->ranks, (size_t)profile->count, sizeof wanted, by_rank);
        if (peer)
            rank->links[rank->link_count++] =
                (struct link){(int)(peer - profile->ranks), number_in(value, "waited"), number_in(value, "bytes")};
        rank->waited += number_in(value, "waited");
    }
}

/* A rank is to blame for as much of the others' waiting as it did not wait itself. The rest it only passed on, so that
 * goes to those whom it waited for, and so on. What goes round in a circle is nobody's. */
static void share_out_blame(struct profile *profile)
{
    struct flow {
        double held, next, total, level;
    } *flows = allocate_zeroed((size_t)profile->count, sizeof *flows);
    struct rank_profile *ranks = profile->ranks, *end = ranks + profile->count;
    for (const struct rank_profile *rank = ranks; rank < end; rank++) {
        for (const struct link *link = rank->links; link < rank->links + rank->link_count; link++) {
            flows[link->peer].total += link->waited;
            flows[link->peer].held += link->waited;
            flows[link->peer].level += link->waited * rank->waited;
        }
    }
    double moving = profile->seconds;
    for (int round = 0; round < profile->count + 8 && moving > profile->seconds / 1000; round++) {
        moving = 0;
        for (struct rank_profile *rank = ranks; rank < end; rank++) {
            const struct flow *flow = &flows[rank - ranks];
            double level = flow->total > 0 ? flow->level / flow->total : 0; /* how long those who wait for it wait */
            double kept = level > 1.25 * rank->waited ? 1 - rank->waited / level : 0;
            rank->blame += kept * flow->held;
            rank->victims = level > 0 && rank->blame > level ? rank->blame / level : 1;
            moving += (1 - kept) * flow->held;
            for (const struct link *link = rank->links;
                 rank->waited > 0 && flow->held > 0 && link < rank->links + rank->link_count; link++)
                flows[link->peer].next += (1 - kept) * flow->held * link->waited / rank->waited;
        }
        for (struct flow *flow = flows; flow < flows + profile->count; flow++)
            *flow = (struct flow){flow->next, 0, flow->total, flow->level};
    }
    free(flows);
}

struct profile profile_of(json_t *json, const char *name)
{
    const json_t *version = json_object_get(json, "version"), *ranks = json_object_get(json, "ranks");
    if (json_is_integer(version) && json_integer_value(version) != PROFILE_VERSION)
        die("%s has version %lld, but this command reads version %d", text_printable(name).chars,
            json_integer_value(version), PROFILE_VERSION);
    if (!json_is_integer(version) || json_array_size(ranks) == 0)
        die("%s is no profile of Weft's: it lacks \"version\" or \"ranks\"", text_printable(name).chars);
    struct profile profile = {.json = json, .count = (int)json_array_size(ranks)};
    profile.ranks = allocate_zeroed((size_t)profile.count, sizeof *profile.ranks);
    profile.slowest = (struct rank_profile **)allocate_zeroed((size_t)profile.count, sizeof(void *));
    for (int place = 0; place < profile.count; place++) {
        struct rank_profile *rank = &profile.ranks[place];
        json_t *entry = json_array_get(ranks, (size_t)place), *calls = NULL;
        json_int_t number = -1;
        if (json_unpack(entry, "{sI sF so}", "rank", &number, "seconds", &rank->seconds, "calls", &calls) != 0 ||
            number < 0 || number > INT_MAX || rank->seconds < 0 || !json_is_object(calls))
            die("%s is damaged: entry %d of \"ranks\" lacks a sound \"rank\", \"seconds\" or \"calls\"",
                text_printable(name).chars, place);
        rank->rank = (int)number;
        rank->json = entry;
        profile.seconds = rank->seconds > profile.seconds ? rank->seconds : profile.seconds;
    }
    qsort(profile.ranks, (size_t)profile.count, sizeof *profile.ranks, by_rank);
    for (int place = 0; place < profile.count; place++)
        read_rank(&profile, &profile.ranks[place]);
    share_out_blame(&profile);
    for (int place = 0; place < profile.count; place++)
        if (profile.ranks[place].blame > least_blame * profile.seconds)
            profile.slowest[profile.slow_count++] = &profile.ranks[place];
    qsort((void *)profile.slowest, (size_t)profile.slow_count, sizeof(void *), by_blame);
    return profile;
}

void profile_free(struct profile *profile)
{
    for (int place = 0; place < profile->count; place++)
        free(profile->ranks[place].links);
    free(profile->ranks);
    free((void *)profile->slowest);
    json_decref(profile->json);
}
