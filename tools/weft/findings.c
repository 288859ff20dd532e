/* What a profile shows to be wrong, in sentences. */
#include "profile.h"

#include <math.h>

enum { RANKS_TOLD = 3, MANY_COLLISIONS = 1000, DEEP_QUEUE = 64, MUCH_WITHOUT_CORE_PERCENT = 20 };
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

/* The call that it came to after the most time outside MPI. */
static struct text way_to_late_call(const struct rank_profile *rank)
{
    const char *name, *line;
    json_t *call, *site;
    struct text text = {""};
    double most = 0;
    json_object_foreach (json_object_get(rank->json, "calls"), name, call) {
        json_object_foreach (json_object_get(call, "sites"), line, site) {
            double before = number_in(site, "seconds_before");
            if (before <= most)
                continue;
            most = before;
            text = text_of(", on its way to %s", name);
            if (*line)
                text_add(&text, " at %s", line);
            if (*late_caller(site))
                text_add(&text, ", from %s", late_caller(site));
        }
    }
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
    add_collisions(profile, findings);
    add_deep_queue(profile, findings);
    add_no_direct_copy(profile, findings);
    return findings;
}
