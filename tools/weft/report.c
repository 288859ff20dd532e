/* `weft report`: where a profile's time went, on one screen or as JSON. */
#include "command.h"
#include "grid.h"
#include "profile.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

enum { CALLS_TOLD = 6, FEWEST_SITES_TOLD = 8, MOST_SITES_TOLD = 20, CALLERS_TOLD = 3 };
static const double share_to_explain = 0.95; /* of the time in MPI */

struct text profile_summary(const struct profile *profile)
{
    struct text text = text_of("%s ran for %s, and spent %.0f%% of it in MPI and %.0f%% waiting.",
                               text_counted(profile->count, "rank", "ranks").chars,
                               text_duration((uint64_t)(profile->seconds * (double)SECONDS)).chars,
                               percent_of(profile->in_mpi, profile->thread_seconds),
                               percent_of(profile->waited, profile->thread_seconds));
    if (profile->has_turns)
        text_add(&text, " They took turns on the cores, so that includes the time in which others worked.");
    return text;
}

static bool is_unfinished(const struct profile *profile)
{
    return json_is_true(json_object_get(profile->json, "unfinished"));
}

struct text profile_caveat(const struct profile *profile)
{
    if (!is_unfinished(profile))
        return (struct text){""};
    long processes = (long)number_in(profile->json, "processes");
    return text_of("The job has not reached MPI_Finalize. This is what %.0f of its %s last saved.",
                   number_in(profile->json, "parts"), text_counted(processes, "process", "processes").chars);
}

static json_t *costs_json(const struct costs *costs, bool with_lines)
{
    json_t *list = json_array();
    for (const struct cost *cost = costs->list; cost < costs->list + costs->count; cost++) {
        json_t *json = json_pack("{ss sI sf}", "call", cost->call, "count", (json_int_t)fmin(cost->count, 1e18),
                                 "seconds", cost->seconds);
        if (with_lines)
            json_object_set_new(json, "line", json_string(cost->line));
        json_array_append_new(list, json);
    }
    return list;
}

static json_t *callers_json(const struct costs *callers)
{
    json_t *list = json_array();
    for (const struct cost *cost = callers->list; cost < callers->list + callers->count; cost++)
        json_array_append_new(list, json_pack("{ss ss ss sf}", "call", cost->call, "line", cost->line, "caller",
                                              cost->caller, "seconds", cost->seconds));
    return list;
}

static json_t *report_json(const struct profile *profile)
{
    json_t *slowest = json_array();
    for (int i = 0; i < profile->slow_count; i++)
        json_array_append_new(
            slowest, json_pack("{si sf}", "rank", profile->slowest[i]->rank, "seconds", profile->slowest[i]->blame));
    json_t *report = json_object();
    json_object_set_new(report, "ranks", json_integer(profile->count));
    json_object_set_new(report, "unfinished", json_boolean(is_unfinished(profile)));
    json_object_set_new(report, "seconds", json_real(profile->seconds));
    json_object_set_new(report, "thread_seconds", json_real(profile->thread_seconds / profile->count));
    json_object_set_new(report, "seconds_in_mpi", json_real(profile->in_mpi / profile->count));
    json_object_set_new(report, "seconds_waiting", json_real(profile->waited / profile->count));
    json_object_set_new(report, "slowest", slowest);
    json_object_set_new(report, "findings", profile_findings(profile));
    json_object_set_new(report, "calls", costs_json(&profile->calls, false));
    json_object_set_new(report, "sites", costs_json(&profile->sites, true));
    json_object_set_new(report, "callers", callers_json(&profile->callers));
    return report;
}

static void print_findings(const struct profile *profile)
{
    json_t *findings = profile_findings(profile);
    for (size_t i = 0; i < json_array_size(findings); i++)
        puts(text_printable(text_in(json_array_get(findings, i), "text")).chars);
    if (json_array_size(findings) == 0)
        puts("No rank stands out as keeping the others waiting.");
    json_decref(findings);
}

static void add_row(struct grid *grid, const struct profile *profile, struct cost cost)
{
    grid_add(grid, "%.1f%%", percent_of(cost.seconds, profile->thread_seconds));
    grid_add(grid, "%.0f", cost.count);
    grid_add(grid, "%s", text_printable(cost.call).chars);
    grid_add(grid, "%s", text_printable(cost.line).chars);
}

static void add_rows_of_callers(struct grid *grid, const struct profile *profile, const struct cost *site)
{
    int told = 0;
    for (size_t i = 0; i < profile->callers.count && told < CALLERS_TOLD; i++) {
        const struct cost *caller = &profile->callers.list[i];
        double percent = percent_of(caller->seconds, profile->thread_seconds);
        if (percent < 1)
            return;
        if (strcmp(caller->call, site->call) != 0 || strcmp(caller->line, site->line) != 0)
            continue;
        grid_skip(grid, 3);
        grid_add(grid, "  %.0f%% from %s", percent, text_printable(caller->caller).chars);
        told++;
    }
}

/* A last row holds the rest, so that the rows add up to the time in MPI. */
static void print_costs(const struct profile *profile, const struct costs *costs, size_t rows, const char *headings)
{
    struct grid grid = grid_new("rrll", headings);
    if (costs->count <= rows + 1)
        rows = costs->count;
    for (size_t i = 0; i < rows; i++) {
        add_row(&grid, profile, costs->list[i]);
        if (*costs->list[i].line)
            add_rows_of_callers(&grid, profile, &costs->list[i]);
    }
    if (rows < costs->count) {
        struct text name = text_of("(%zu others)", costs->count - rows);
        struct cost rest = {.call = name.chars, .line = ""};
        for (size_t i = rows; i < costs->count; i++) {
            rest.count += costs->list[i].count;
            rest.seconds += costs->list[i].seconds;
        }
        add_row(&grid, profile, rest);
    }
    putchar('\n');
    grid_print(&grid);
}

static size_t count_sites_to_tell(const struct profile *profile)
{
    size_t count = 0;
    double explained = 0;
    while (count < profile->sites.count && count < MOST_SITES_TOLD && explained < share_to_explain * profile->in_mpi)
        explained += profile->sites.list[count++].seconds;
    return max_size(count, FEWEST_SITES_TOLD);
}

void profile_report(const struct profile *profile, bool as_json, bool on_one_line)
{
    if (as_json) {
        output_json(report_json(profile), on_one_line);
        return;
    }
    if (is_unfinished(profile))
        puts(profile_caveat(profile).chars);
    printf("%s\n\n", profile_summary(profile).chars);
    print_findings(profile);
    if (profile->calls.count < profile->sites.count) /* or else the two tables would be the same */
        print_costs(profile, &profile->calls, CALLS_TOLD, "OF THE RUN|COUNT|CALL|");
    print_costs(profile, &profile->sites, count_sites_to_tell(profile), "OF THE RUN|COUNT|CALL|AT");
}

void command_report(const struct options *options)
{
    const char *file = options->operands[0], *later_file = options->operands[1];
    if (!file)
        refuse("report needs the file that WEFT_PROFILE named; see `weft report --help`");
    if (later_file && options->page)
        refuse("--html draws one profile, and there are two; see `weft report --help`");
    struct profile profile = profile_of(profile_load(file), file);
    if (options->page)
        profile_write_page(&profile, options->page);
    if (later_file) {
        struct profile later = profile_of(profile_load(later_file), later_file);
        profiles_compare(&profile, &later, options->json);
        profile_free(&later);
    } else {
        profile_report(&profile, options->json, false);
    }
    profile_free(&profile);
}
