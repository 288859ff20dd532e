/* What a profile shows to be wrong, in sentences. */
#include "profile.h"

#include <math.h>

enum { RANKS_TOLD = 3, MANY_COLLISIONS = 1000, DEEP_QUEUE = 64, MUCH_WITHOUT_CORE_PERCENT = 20 };
enum { MUCH_WAITING_PERCENT = 15, MOST_RANKS_PER_CORE = 16 };
static const double least_work_between_waits = 10e-6; /* seconds */
static const double hot_share_of_traffic = 0.7, least_share_of_worst_blame = 0.2, many_bytes = 64.0 * MIB;

static json_t *finding(const char *kind, const struct rank_profile *rank, struct text text)
{
    return json_pack("{ss si so}", "kind", kind, "rank", rank->rank, "text", json_untrusted(text.chars));
}

/* Empty unless one caller accounts for most of the time before the site. */
static const char *late_caller(const json_t *site)
{
    const char *name;
    json_t *caller;
    json_object_foreach (json_object_get(site, "callers"), name, caller)
        if (number_in(caller, "seconds_before") > number_in(site, "seconds_before") / 2)
            return name;
    return "";
}

struct stretch {
    const char *call, *line;
    const json_t *site; /* NULL if there is none */
};

/* The call that it came to after the most time outside MPI. */
static struct stretch longest_stretch(const struct rank_profile *rank)
{
    const char *name, *line;
    json_t *call, *site;
    struct stretch longest = {0};
    json_object_foreach (json_object_get(rank->json, "calls"), name, call)
        json_object_foreach (json_object_get(call, "sites"), line, site)
            if (number_in(site, "seconds_before") > number_in(longest.site, "seconds_before"))
                longest = (struct stretch){name, line, site};
    return longest;
}

static struct text way_to_late_call(const struct rank_profile *rank)
{
    struct stretch stretch = longest_stretch(rank);
    if (!stretch.site)
        return (struct text){""};
    struct text text = text_of(", on its way to %s", stretch.call);
    if (*stretch.line)
        text_add(&text, " at %s", stretch.line);
    if (*late_caller(stretch.site))
        text_add(&text, ", from %s", late_caller(stretch.site));
    return text;
}

/* How many send to it, if it takes most of the job's traffic; or else 0. */
static int count_senders_if_hot(const struct profile *profile, const struct rank_profile *receiver)
{
    double all_bytes = 0, its_bytes = 0;
    int senders = 0;
    for (const struct rank_profile *rank = profile->ranks; rank < profile->ranks + profile->count; rank++) {
        for (const struct link *link = rank->links; link < rank->links + rank->link_count; link++) {
            all_bytes += link->bytes;
            if (&profile->ranks[link->peer] == receiver && link->bytes > 0) {
                its_bytes += link->bytes;
                senders++;
            }
        }
    }
    return senders > 1 && its_bytes > hot_share_of_traffic * all_bytes ? senders : 0;
}

static json_t *finding_of_slow_rank(const struct profile *profile, const struct rank_profile *rank)
{
    double percent = percent_of(rank->blame / rank->victims, profile->thread_seconds / profile->count);
    struct text text = text_of("Rank %d kept the others waiting for %.0f%% of the run%s.", rank->rank,
                               fmin(percent, 100), way_to_late_call(rank).chars);
    int senders = count_senders_if_hot(profile, rank);
    if (senders == 0)
        return finding("late_rank", rank, text);
    text_add(&text,
             " It is a hot receiver, to which %d ranks send most of the job's traffic; spread that over more ranks, or "
             "use a collective.",
             senders);
    return finding("hot_receiver", rank, text);
}

static void add_slow_ranks(const struct profile *profile, json_t *findings)
{
    for (int place = 0; place < profile->slow_count && place < RANKS_TOLD; place++)
        if (profile->slowest[place]->blame > least_share_of_worst_blame * profile->slowest[0]->blame)
            json_array_append_new(findings, finding_of_slow_rank(profile, profile->slowest[place]));
}

struct extreme {
    const struct rank_profile *rank;
    double value;
};

static struct extreme greatest(const struct profile *profile, const char *key)
{
    struct extreme found = {profile->ranks, 0};
    for (const struct rank_profile *rank = profile->ranks; rank < profile->ranks + profile->count; rank++)
        if (number_in(rank->json, key) > found.value)
            found = (struct extreme){rank, number_in(rank->json, key)};
    return found;
}

/* It comes first if it is also why the slowest rank was late. */
static void add_shared_cores(const struct profile *profile, json_t *findings)
{
    struct extreme most = greatest(profile, "seconds_without_core");
    double percent = fmin(percent_of(most.value, most.rank->thread_seconds), 100);
    if (percent <= MUCH_WITHOUT_CORE_PERCENT)
        return;
    const struct rank_profile *slowest = profile->slowest[0];
    bool explains_slowest = !slowest || slowest->without_core > slowest->blame / slowest->victims / 2;
    struct text text = text_of("Ranks share cores: rank %d was ready to run but had no core for %.0f%% of the run. Run "
                               "fewer ranks or threads on the host, or check their binding.",
                               most.rank->rank, percent);
    json_array_insert_new(findings, explains_slowest ? 0 : json_array_size(findings),
                          finding("shared_cores", most.rank, text));
}

/* Each rank that shares a core should still work for some time between its waits. */
static int useful_ranks_per_core(const struct rank_profile *rank)
{
    const json_t *site = longest_stretch(rank).site;
    double work = number_in(site, "seconds_before") / fmax(number_in(site, "count"), 1);
    int ranks = 1;
    while (ranks < MOST_RANKS_PER_CORE && work / (2 * ranks) >= least_work_between_waits)
        ranks *= 2;
    return ranks;
}

static bool ranks_have_cores(const struct profile *profile)
{
    struct extreme most = greatest(profile, "seconds_without_core");
    return !profile->has_turns && percent_of(most.value, most.rank->thread_seconds) <= MUCH_WITHOUT_CORE_PERCENT;
}

static void add_more_ranks(const struct profile *profile, json_t *findings)
{
    double percent = percent_of(profile->waited, profile->thread_seconds);
    if (profile->count == 1 || percent <= MUCH_WAITING_PERCENT || !ranks_have_cores(profile))
        return;
    const struct rank_profile *busiest = profile->ranks;
    for (const struct rank_profile *rank = profile->ranks; rank < profile->ranks + profile->count; rank++)
        if (rank->in_mpi < busiest->in_mpi)
            busiest = rank;
    int per_core = useful_ranks_per_core(busiest);
    if (per_core == 1)
        return;
    struct text text =
        text_of("Cores were idle for %.0f%% of the run while their ranks waited. If the work divides more "
                "finely, other ranks can use that time: try -n %ld -ranks-per-process auto, which is %d "
                "ranks for each of these.",
                percent, (long)per_core * profile->count, per_core);
    json_array_append_new(findings, finding("more_ranks", busiest, text));
}

static void add_collisions(const struct profile *profile, json_t *findings)
{
    struct extreme most = greatest(profile, "collisions");
    if (most.value <= MANY_COLLISIONS)
        return;
    struct text text = text_of("Threads of rank %d collided on a FIFO %.0f times. Give each a communicator of its own.",
                               most.rank->rank, most.value);
    json_array_append_new(findings, finding("collisions", most.rank, text));
}

static void add_deep_queue(const struct profile *profile, json_t *findings)
{
    struct extreme most = greatest(profile, "most_unexpected");
    if (most.value <= DEEP_QUEUE)
        return;
    struct text text =
        text_of("Up to %.0f messages queued at rank %d before it received them. Post its receives earlier.", most.value,
                most.rank->rank);
    json_array_append_new(findings, finding("deep_queue", most.rank, text));
}

static void add_no_direct_copy(const struct profile *profile, json_t *findings)
{
    struct extreme most = greatest(profile, "bytes_without_direct_copy");
    if (most.value <= many_bytes)
        return;
    struct text text = text_of("Rank %d sent %s to processes that it may not copy to directly. Check WEFT_DIRECT_COPY, "
                               "kernel.yama.ptrace_scope and the container's seccomp profile.",
                               most.rank->rank, text_bytes(most.value).chars);
    json_array_append_new(findings, finding("no_direct_copy", most.rank, text));
}

json_t *profile_findings(const struct profile *profile)
{
    json_t *findings = json_array();
    add_slow_ranks(profile, findings);
    add_shared_cores(profile, findings);
    add_more_ranks(profile, findings);
    add_collisions(profile, findings);
    add_deep_queue(profile, findings);
    add_no_direct_copy(profile, findings);
    return findings;
}
