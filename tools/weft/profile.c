/* Checks a profile's JSON, and sums it up. */
#include "profile.h"

#include "base/error.h"
#include "base/memory.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROFILE_VERSION = 1 };
static const double least_blame = 0.02;     /* of the run */
static const double greatest_number = 1e18; /* so that sums stay finite */
static const double longest_run = 1e10;     /* seconds, whose nanoseconds fit 64 bits */

double number_in(const json_t *object, const char *key)
{
    double number = json_number_value(json_object_get(object, key));
    return number > 0 && number < greatest_number ? number : 0;
}

static int descending(double first, double second)
{
    return (first < second) - (first > second);
}

static int by_rank(const void *first, const void *second)
{
    return ((const struct rank_profile *)first)->rank - ((const struct rank_profile *)second)->rank;
}

static int by_blame(const void *first, const void *second)
{
    return descending((*(struct rank_profile *const *)first)->blame, (*(struct rank_profile *const *)second)->blame);
}

static int by_name(const void *first, const void *second)
{
    const struct cost *one = first, *other = second;
    int order = strcmp(one->call, other->call);
    if (order == 0)
        order = strcmp(one->line, other->line);
    if (order == 0)
        order = strcmp(one->caller, other->caller);
    return order;
}

static int by_seconds(const void *first, const void *second)
{
    int order = descending(((const struct cost *)first)->seconds, ((const struct cost *)second)->seconds);
    return order != 0 ? order : by_name(first, second);
}

static void check_version(const json_t *json, const char *name)
{
    const json_t *version = json_object_get(json, "version");
    if (json_is_integer(version) && json_integer_value(version) != PROFILE_VERSION)
        die("%s has version %lld, but this command reads version %d", text_printable(name).chars,
            json_integer_value(version), PROFILE_VERSION);
    if (!json_is_integer(version) || json_array_size(json_object_get(json, "ranks")) == 0)
        die("%s is no profile of Weft's: it lacks \"version\" or \"ranks\"", text_printable(name).chars);
}

static void list_ranks(struct profile *profile, const char *name)
{
    const json_t *entries = json_object_get(profile->json, "ranks");
    profile->count = (int)json_array_size(entries);
    profile->ranks = allocate_zeroed((size_t)profile->count, sizeof *profile->ranks);
    for (int place = 0; place < profile->count; place++) {
        json_t *entry = json_array_get(entries, (size_t)place), *calls = NULL;
        json_int_t number = -1;
        double seconds = -1;
        json_unpack(entry, "{sI sF so}", "rank", &number, "seconds", &seconds, "calls", &calls);
        if (number < 0 || number > INT_MAX || seconds < 0 || seconds > longest_run || !json_is_object(calls))
            die("%s is damaged: entry %d of \"ranks\" lacks a sound \"rank\", \"seconds\" or \"calls\"",
                text_printable(name).chars, place);
        profile->ranks[place] = (struct rank_profile){.rank = (int)number, .json = entry, .seconds = seconds};
        profile->seconds = fmax(profile->seconds, seconds);
    }
    qsort(profile->ranks, (size_t)profile->count, sizeof *profile->ranks, by_rank);
}

/* -1 for a rank that the profile lacks. */
static int place_of_rank(const struct profile *profile, const char *number)
{
    struct rank_profile wanted = {.rank = (int)(strtoul(number, NULL, 10) & INT_MAX)};
    const struct rank_profile *found = bsearch(&wanted, profile->ranks, (size_t)profile->count, sizeof wanted, by_rank);
    return found ? (int)(found - profile->ranks) : -1;
}

static void sum_up_rank(struct profile *profile, struct rank_profile *rank)
{
    const char *key;
    json_t *value, *peers = json_object_get(rank->json, "peers");
    json_object_foreach (json_object_get(rank->json, "calls"), key, value)
        rank->in_mpi += number_in(value, "seconds");
    rank->links = allocate_zeroed(json_object_size(peers) + 1, sizeof *rank->links);
    json_object_foreach (peers, key, value) {
        struct link link = {place_of_rank(profile, key), number_in(value, "waited"), number_in(value, "bytes")};
        rank->waited += link.waited;
        if (link.peer >= 0)
            rank->links[rank->link_count++] = link;
    }
    rank->waited += number_in(rank->json, "seconds_still_waiting");
    rank->without_core = number_in(rank->json, "seconds_without_core");
    if (json_is_true(json_object_get(rank->json, "takes_turns")))
        profile->has_turns = true;

    /* Where the profile does not say how long the threads ran, they ran at least as long as they were in MPI. */
    double at_least = fmax(profile->seconds, fmax(rank->in_mpi, rank->waited));
    rank->thread_seconds = fmax(at_least, number_in(rank->json, "thread_seconds"));
    profile->thread_seconds += rank->thread_seconds;
    profile->in_mpi += rank->in_mpi;
    profile->waited += rank->waited;
}

static void add_cost(struct costs *costs, struct cost names, const json_t *figures)
{
    if ((costs->count & (costs->count + 1)) == 0) /* full at each power of two, less one */
        costs->list = reallocate(costs->list, 2 * costs->count + 1, sizeof *costs->list);
    costs->list[costs->count++] =
        (struct cost){names.call, names.line, names.caller, number_in(figures, "count"), number_in(figures, "seconds")};
}

static void merge_and_sort(struct costs *costs)
{
    if (costs->count == 0)
        return;
    qsort(costs->list, costs->count, sizeof *costs->list, by_name);
    struct cost *last = costs->list;
    for (const struct cost *next = last + 1; next < costs->list + costs->count; next++) {
        if (by_name(last, next) == 0) {
            last->count += next->count;
            last->seconds += next->seconds;
        } else {
            *++last = *next;
        }
    }
    costs->count = (size_t)(last - costs->list) + 1;
    qsort(costs->list, costs->count, sizeof *costs->list, by_seconds);
}

static void add_costs_of_call(struct profile *profile, const char *name, const json_t *call)
{
    const char *line, *caller;
    json_t *sites = json_object_get(call, "sites"), *site, *figures;
    struct cost names = {.call = name, .line = "", .caller = ""};
    add_cost(&profile->calls, names, call);
    if (json_object_size(sites) == 0)
        add_cost(&profile->sites, names, call);
    json_object_foreach (sites, line, site) {
        add_cost(&profile->sites, (struct cost){.call = name, .line = line, .caller = ""}, site);
        json_object_foreach (json_object_get(site, "callers"), caller, figures)
            add_cost(&profile->callers, (struct cost){.call = name, .line = line, .caller = caller}, figures);
    }
}

static void list_costs(struct profile *profile)
{
    const char *name;
    json_t *call;
    for (int place = 0; place < profile->count; place++)
        json_object_foreach (json_object_get(profile->ranks[place].json, "calls"), name, call)
            add_costs_of_call(profile, name, call);
    merge_and_sort(&profile->calls);
    merge_and_sort(&profile->sites);
    merge_and_sort(&profile->callers);
}

static void list_slowest(struct profile *profile)
{
    profile->slowest = (struct rank_profile **)allocate_zeroed((size_t)profile->count, sizeof(struct rank_profile *));
    for (int place = 0; place < profile->count; place++)
        if (profile->ranks[place].blame > least_blame * profile->seconds)
            profile->slowest[profile->slow_count++] = &profile->ranks[place];
    qsort((void *)profile->slowest, (size_t)profile->slow_count, sizeof(struct rank_profile *), by_blame);
}

struct profile profile_of(json_t *json, const char *name)
{
    check_version(json, name);
    struct profile profile = {.json = json};
    list_ranks(&profile, name);
    for (int place = 0; place < profile.count; place++)
        sum_up_rank(&profile, &profile.ranks[place]);
    list_costs(&profile);
    profile_share_out_blame(&profile);
    list_slowest(&profile);
    return profile;
}

void profile_free(struct profile *profile)
{
    for (int place = 0; place < profile->count; place++)
        free(profile->ranks[place].links);
    free(profile->ranks);
    free((void *)profile->slowest);
    free(profile->calls.list);
    free(profile->sites.list);
    free(profile->callers.list);
    json_decref(profile->json);
}
