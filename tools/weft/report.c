/* `weft report`: where a profile's time went, in a few plain lines. */
#include "command.h"
#include "grid.h"
#include "profile.h"

#include "base/clock.h"

#include <string.h>

enum { RANKS_TOLD = 3, SITES_TOLD = 8, MANY_COLLISIONS = 1000, DEEP_QUEUE = 64 };

static double percent(const struct profile *profile, double seconds)
{
    return profile->seconds > 0 ? 100 * seconds / profile->seconds : 0;
}

static void add_finding(json_t *findings, size_t place, const char *kind, const struct rank_profile *rank,
                        struct text text)
{
    json_array_insert_new(
        findings, place, json_pack("{ss si so}", "kind", kind, "rank", rank->rank, "text", json_untrusted(text.chars)));
}

/* The call that it came to after the most time outside MPI. */
static struct text late_call(const struct rank_profile *rank)
{
    const char *name, *line;
    json_t *call, *site;
    struct text text = {""};
    double most = 0;
    json_object_foreach(json_object_get(rank->json, "calls"), name, call)
    {
        json_object_foreach(json_object_get(call, "sites"), line, site)
        {
            if (number_in(site, "seconds_before") > most)
                text = text_of(", on its way to %s%s%s", name, *line ? " at " : "", line);
            most = number_in(site, "seconds_before") > most ? number_in(site, "seconds_before") : most;
        }
    }
    return text;
}

/* How many send to it, if it takes most of the job's traffic; or else 0. */
static int count_senders_if_hot(const struct profile *profile, const struct rank_profile *receiver)
{
    double all = 0, its = 0;
    int senders = 0;
    for (const struct rank_profile *rank = profile->ranks; rank < profile->ranks + profile->count; rank++) {
        for (const struct link *link = rank->links; link < rank->links + rank->link_count; link++) {
            bool is_its = &profile->ranks[link->peer] == receiver && link->bytes > 0;
            all += link->bytes;
            its += is_its ? link->bytes : 0;
            senders += is_its;
        }
    }
    return senders > 1 && its > 0.7 * all ? senders : 0;
}

static void tell_of_slowest(const struct profile *profile, json_t *findings)
{
    for (int place = 0; place < profile->slow_count && place < RANKS_TOLD &&
                        profile->slowest[place]->blame > profile->slowest[0]->blame / 5;
         place++) {
        const struct rank_profile *rank = profile->slowest[place];
        int senders = count_senders_if_hot(profile, rank);
        struct text text = text_of("Rank %d kept the others waiting for %.0f%% of the run%s.", rank->rank,
                                   percent(profile, rank->blame / rank->victims), late_call(rank).chars);
        if (senders)
            text_add(&text,
                     " It is a hot receiver, to which %d ranks send most of the job's traffic; spread that over more "
                     "ranks, or use a collective.",
                     senders);
        add_finding(findings, json_array_size(findings), senders ? "hot_receiver" : "late_rank", rank, text);
    }
}

static const struct rank_profile *rank_with_most(const struct profile *profile, const char *key, double *most)
{
    const struct rank_profile *found = profile->ranks;
    for (const struct rank_profile *rank = found; rank < profile->ranks + profile->count; rank++)
        found = number_in(rank->json, key) > number_in(found->json, key) ? rank : found;
    *most = number_in(found->json, key);
    return found;
}

json_t *profile_findings(const struct profile *profile)
{
    json_t *findings = json_array();
    double most;
    tell_of_slowest(profile, findings);
    const struct rank_profile *rank = rank_with_most(profile, "seconds_without_core", &most),
                              *worst = profile->slowest[0];
    bool explains_worst = !worst || worst->without_core > worst->blame / worst->victims / 2;
    if (percent(profile, most) > 20)
        add_finding(findings, explains_worst ? 0 : json_array_size(findings), "shared_cores", rank,
                    text_of("Ranks share cores: rank %d was ready to run but had no core for %.0f%% of the run. Run "
                            "fewer ranks or threads on the host, or check their binding.",
                            rank->rank, percent(profile, most)));
    rank = rank_with_most(profile, "collisions", &most);
    if (most > MANY_COLLISIONS)
        add_finding(findings, json_array_size(findings), "collisions", rank,
                    text_of("Threads of rank %d collided on a FIFO %.0f times. Give each a communicator of its own.",
                            rank->rank, most));
    rank = rank_with_most(profile, "most_unexpected", &most);
    if (most > DEEP_QUEUE)
        add_finding(findings, json_array_size(findings), "deep_queue", rank,
                    text_of("Up to %.0f messages queued at rank %d before it received them. Post its receives earlier.",
                            most, rank->rank));
    rank = rank_with_most(profile, "bytes_without_direct_copy", &most);
    if (most > 64.0 * MIB)
        add_finding(findings, json_array_size(findings), "no_direct_copy", rank,
                    text_of("Rank %d sent %s to processes that it may not copy to directly. Check WEFT_DIRECT_COPY, "
                            "kernel.yama.ptrace_scope and the container's seccomp profile.",
                            rank->rank, text_bytes(most).chars));
    return findings;
}

static void add_site(json_t *sums, const char *name, const char *line, const json_t *site)
{
    struct text key = text_of("%s %s", name, line);
    const json_t *sum = json_object_get(sums, key.chars);
    json_object_set_new_nocheck(sums, key.chars,
                                json_pack("{ss ss sI sf}", "call", name, "line", line, "count",
                                          (json_int_t)(number_in(sum, "count") + number_in(site, "count")), "seconds",
                                          number_in(sum, "seconds") + number_in(site, "seconds")));
}

json_t *profile_sites(const struct profile *profile)
{
    json_t *sums = json_object(), *sorted = json_array(), *call, *site;
    const char *name, *line;
    for (const struct rank_profile *rank = profile->ranks; rank < profile->ranks + profile->count; rank++) {
        json_object_foreach(json_object_get(rank->json, "calls"), name, call)
        {
            json_object_foreach(json_object_get(call, "sites"), line, site) add_site(sums, name, line, site);
            if (!json_object_get(call, "sites"))
                add_site(sums, name, "", call);
        }
    }
    json_object_foreach(sums, name, site)
    {
        size_t place = 0;
        while (place < SITES_TOLD && number_in(json_array_get(sorted, place), "seconds") > number_in(site, "seconds"))
            place++;
        json_array_insert(sorted, place, site);
        json_array_remove(sorted, SITES_TOLD);
    }
    json_decref(sums);
    return sorted;
}

static struct text printable_in(const json_t *object, const char *key)
{
    return text_printable(json_string_value(json_object_get(object, key)));
}

void profile_report(const struct profile *profile, bool as_json, bool on_one_line)
{
    json_t *slowest = json_array(), *findings = profile_findings(profile), *sites = profile_sites(profile), *entry;
    double in_mpi = 0, waited = 0;
    size_t place;
    for (const struct rank_profile *rank = profile->ranks; rank < profile->ranks + profile->count; rank++) {
        in_mpi += rank->in_mpi / profile->count;
        waited += rank->waited / profile->count;
    }
    for (int i = 0; i < profile->slow_count; i++)
        json_array_append_new(
            slowest, json_pack("{si sf}", "rank", profile->slowest[i]->rank, "seconds", profile->slowest[i]->blame));
    json_t *report =
        json_pack("{si sf sf sf so so so}", "ranks", profile->count, "seconds", profile->seconds, "seconds_in_mpi",
                  in_mpi, "seconds_waiting", waited, "slowest", slowest, "findings", findings, "sites", sites);
    if (as_json) {
        output_json(report, on_one_line);
        return;
    }
    printf("%s ran for %s, and spent %.0f%% of it in MPI and %.0f%% waiting.\n\n",
           text_counted(profile->count, "rank", "ranks").chars,
           text_duration((uint64_t)(number_in(report, "seconds") * (double)SECONDS)).chars, percent(profile, in_mpi),
           percent(profile, waited));
    json_array_foreach(findings, place, entry) puts(printable_in(entry, "text").chars);
    puts(json_array_size(findings) > 0 ? "" : "No rank stands out as keeping the others waiting.\n");
    struct grid grid = grid_new("rrll", "OF THE RUN|COUNT|CALL|AT");
    json_array_foreach(sites, place, entry)
    {
        grid_add(&grid, "%.1f%%", percent(profile, number_in(entry, "seconds") / profile->count));
        grid_add(&grid, "%.0f", number_in(entry, "count"));
        grid_add(&grid, "%s", printable_in(entry, "call").chars);
        grid_add(&grid, "%s", printable_in(entry, "line").chars);
    }
    grid_print(&grid);
    json_decref(report);
}

void command_report(const struct options *options)
{
    if (!options->job)
        refuse("report needs the file that WEFT_PROFILE named; see `weft report --help`");
    struct profile profile = profile_of(profile_load(options->job), options->job);
    if (options->page)
        profile_write_page(&profile, options->page);
    profile_report(&profile, options->json, false);
    profile_free(&profile);
}
