/* A profile as one HTML page, which needs no script and no other file. */
#include "profile.h"

#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { MOST_ROWS = 128, MOST_LABELS = 16, SCALE_STEPS = 4, HOSTS_NAMED = 8, SIZE_CLASSES = 64, SITES_LISTED = 200 };
enum { SIDE = 480, LEFT_MARGIN = 52, RIGHT_MARGIN = 36, TOP_MARGIN = 20, BOTTOM_MARGIN = 48, BAR_WIDTH = 240 };

#define OUTSIDE_COLOUR "#0072b2"
#define WORKING_COLOUR "#009e73"
#define WAITING_COLOUR "#c77700"
#define IN_MPI_COLOUR "#a63603"
#define TRAFFIC_COLOUR "#5b2a86"

static const char head[] =
    "<!doctype html><html lang=en><meta charset=utf-8><title>Weft profile</title><style>\n"
    "body{font:16px/1.5 system-ui,sans-serif;max-width:76em;margin:2em auto;padding:0 1em;color:#222;background:#fff;"
    "overflow-wrap:anywhere}\n"
    "section{display:inline-block;vertical-align:top;margin-right:1em}\n"
    "svg{font-size:12px;max-width:100%}\n"
    "td,th{padding:0 1em 0 0;text-align:left;vertical-align:top;white-space:nowrap}\n"
    ".number{text-align:right}.long{white-space:normal}\n"
    ".bar{display:inline-block;height:.8em;background:" TRAFFIC_COLOUR "}\n"
    "</style><h1>Where the time went</h1>\n";

static void print_escaped(FILE *page, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            fprintf(page, "&#%d;", *text);
        else
            fputc(*text, page);
    }
}

static void print_hosts(FILE *page, const struct profile *profile)
{
    json_t *seen = json_object();
    for (int place = 0; place < profile->count; place++) {
        const char *host = text_in(profile->ranks[place].json, "host");
        if (!*host || json_object_get(seen, host))
            continue;
        json_object_set_new(seen, host, json_true());
        if (json_object_size(seen) <= HOSTS_NAMED) {
            fputs(json_object_size(seen) == 1 ? ", on " : ", ", page);
            print_escaped(page, host);
        }
    }
    if (json_object_size(seen) > HOSTS_NAMED)
        fprintf(page, " and %zu more", json_object_size(seen) - HOSTS_NAMED);
    json_decref(seen);
}

/* Profiles of earlier releases do not say. */
static void print_origin(FILE *page, const struct profile *profile)
{
    time_t started = (time_t)number_in(profile->json, "started");
    struct tm fields;
    char date[64];
    if (started == 0 || !gmtime_r(&started, &fields))
        return;
    strftime(date, sizeof date, "%Y-%m-%d %H:%M UTC", &fields);
    fputs("<p><b>", page);
    print_escaped(page, text_in(profile->json, "program"));
    fprintf(page, "</b>, %s", date);
    print_hosts(page, profile);
    fputs("</p>\n", page);
}

static void print_findings(FILE *page, const struct profile *profile)
{
    json_t *findings = profile_findings(profile);
    fprintf(page, "<p>%s %s</p><ul>", profile_summary(profile).chars, profile_caveat(profile).chars);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        fputs("<li>", page);
        print_escaped(page, text_in(json_array_get(findings, i), "text"));
    }
    fputs("</ul>\n", page);
    json_decref(findings);
}

/* Beyond MOST_ROWS, neighbouring ranks share a row. */
static int count_rows(const struct profile *profile)
{
    return profile->count < MOST_ROWS ? profile->count : MOST_ROWS;
}

static int row_of(const struct profile *profile, int place)
{
    return (int)((long)place * count_rows(profile) / profile->count);
}

/* That of the row's ranks which waited least, so that a late one is never averaged away. */
static const struct rank_profile *rank_shown_in(const struct profile *profile, int row)
{
    int place = (int)(((long)row * profile->count + count_rows(profile) - 1) / count_rows(profile));
    const struct rank_profile *shown = &profile->ranks[place];
    for (; place < profile->count && row_of(profile, place) == row; place++)
        if (profile->ranks[place].waited < shown->waited)
            shown = &profile->ranks[place];
    return shown;
}

static void begin_chart(FILE *page, const struct profile *profile, const char *title, const char *legend,
                        bool has_columns)
{
    fprintf(page, "<section><h2>%s</h2><p>%s</p><svg width=%d height=%d shape-rendering=crispEdges>", title, legend,
            LEFT_MARGIN + SIDE + RIGHT_MARGIN, TOP_MARGIN + SIDE + BOTTOM_MARGIN);
    fprintf(page, "<g transform='translate(%d,%d)'><rect width=%d height=%d fill='#f4f4f4'/>\n", LEFT_MARGIN,
            TOP_MARGIN, SIDE, SIDE);
    int step = (profile->count + MOST_LABELS - 1) / MOST_LABELS;
    for (int place = 0; place < profile->count; place += step) {
        double middle = (place + 0.5) * SIDE / profile->count;
        fprintf(page, "<text x=-6 y=%.0f text-anchor=end>%d</text>", middle + 4, profile->ranks[place].rank);
        if (has_columns && (profile->count <= 1000 || place / step % 2 == 0)) /* long numbers would collide */
            fprintf(page, "<text x=%.0f y=-6 text-anchor=middle>%d</text>", middle, profile->ranks[place].rank);
    }
}

static void end_chart(FILE *page)
{
    fputs("</g></svg></section>\n", page);
}

static void print_time_scale(FILE *page, const struct profile *profile)
{
    for (int step = 0; step <= SCALE_STEPS; step++) {
        int x = SIDE * step / SCALE_STEPS;
        fprintf(page, "<path d='M%d %dv6' stroke='#222'/><text x=%d y=%d text-anchor=middle>%.3g s</text>", x, SIDE, x,
                SIDE + 20, profile->seconds * step / SCALE_STEPS);
    }
}

/* One step of a scale of shades. */
static void print_swatch(FILE *page, int step, int y, const char *colour, double opacity, const char *label)
{
    int x = SIDE * step / SCALE_STEPS;
    fprintf(page, "<rect x=%d y=%d width=16 height=16 fill='%s' opacity='%.2f'/><text x=%d y=%d>%s</text>", x, y,
            colour, opacity, x + 22, y + 12, label);
}

/* The parts are drawn over one another, the longest first. */
static void print_time_bar(FILE *page, const struct profile *profile, const struct rank_profile *rank, int row)
{
    static const char *const colours[] = {WAITING_COLOUR, WORKING_COLOUR, OUTSIDE_COLOUR};
    double length = profile->seconds > 0 ? SIDE * rank->seconds / profile->seconds : 0;
    double pitch = (double)SIDE / count_rows(profile), height = pitch >= 8 ? pitch - 1 : pitch;
    double left_out[] = {0, rank->waited, fmax(rank->in_mpi, rank->waited)};
    fprintf(page, "<g><title>rank %d: %.3g s in MPI, %.3g s waiting</title>", rank->rank, rank->in_mpi, rank->waited);
    for (size_t part = 0; part < LENGTH_OF(colours); part++)
        fprintf(page, "<rect y=%.2f height=%.2f width=%.1f fill='%s'/>", row * pitch, height,
                length * (1 - percent_of(left_out[part], rank->thread_seconds) / 100), colours[part]);
    fputs("</g>\n", page);
}

static void print_times(FILE *page, const struct profile *profile)
{
    begin_chart(page, profile, "Time by rank",
                "<b style=color:" OUTSIDE_COLOUR ">Outside MPI</b>, <b style=color:" WORKING_COLOUR
                ">working in MPI</b>, <b style=color:" WAITING_COLOUR ">waiting</b>",
                false);
    for (int row = 0; row < count_rows(profile); row++)
        print_time_bar(page, profile, rank_shown_in(profile, row), row);
    print_time_scale(page, profile);
    end_chart(page);
}

static const json_t *timeline_of(const struct rank_profile *rank)
{
    return json_object_get(rank->json, "microseconds_in_mpi");
}

static void print_timeline_row(FILE *page, const struct profile *profile, int row)
{
    const struct rank_profile *rank = rank_shown_in(profile, row);
    const json_t *parts = timeline_of(rank);
    double count = (double)json_array_size(parts), pitch = (double)SIDE / count_rows(profile);
    for (size_t part = 0; part < json_array_size(parts); part++) {
        double width = SIDE * rank->seconds / profile->seconds / count;
        double whole = rank->seconds * rank->thread_seconds / profile->seconds / count;
        double percent = fmin(100, percent_of(json_number_value(json_array_get(parts, part)) / 1e6, whole));
        if (percent >= 0.5)
            fprintf(page, "<rect x=%.2f y=%.2f width=%.2f height=%.2f opacity='%.2f'/>", (double)part * width,
                    row * pitch, width, pitch, percent / 100);
    }
}

static void print_timeline(FILE *page, const struct profile *profile)
{
    bool has_any = false;
    for (int place = 0; place < profile->count; place++)
        has_any |= json_array_size(timeline_of(&profile->ranks[place])) > 0;
    if (!has_any || profile->seconds == 0)
        return;
    begin_chart(page, profile, "Time along the run", "The share of each moment that a rank spent in MPI", false);
    fputs("<g fill='" IN_MPI_COLOUR "'>", page);
    for (int row = 0; row < count_rows(profile); row++)
        print_timeline_row(page, profile, row);
    fputs("</g>\n", page);
    print_time_scale(page, profile);
    for (int step = 0; step < SCALE_STEPS; step++) {
        double share = (step + 1.0) / SCALE_STEPS;
        print_swatch(page, step, SIDE + 28, IN_MPI_COLOUR, share, text_of("%.0f%%", 100 * share).chars);
    }
    end_chart(page);
}

/* The root lets light traffic show beside heavy. */
static double opacity_of(double share)
{
    return 0.1 + 0.9 * sqrt(share);
}

static void print_traffic_scale(FILE *page, double most)
{
    double share = 1;
    for (int step = SCALE_STEPS - 1; step >= 0; step--) {
        print_swatch(page, step, SIDE + 10, TRAFFIC_COLOUR, opacity_of(share), text_bytes(share * most).chars);
        share /= 4;
    }
}

static void print_traffic(FILE *page, const struct profile *profile)
{
    int rows = count_rows(profile);
    double *cells = allocate_zeroed((size_t)rows * (size_t)rows, sizeof *cells), most = 0;
    for (int place = 0; place < profile->count; place++) {
        const struct rank_profile *rank = &profile->ranks[place];
        for (const struct link *link = rank->links; link < rank->links + rank->link_count; link++) {
            double *cell = &cells[row_of(profile, place) * rows + row_of(profile, link->peer)];
            *cell += link->bytes;
            most = fmax(most, *cell);
        }
    }
    begin_chart(page, profile, "Who talks to whom", "Senders down, receivers across", true);
    double side = (double)SIDE / rows;
    for (int cell = 0; cell < rows * rows; cell++) {
        int row = cell / rows, column = cell % rows;
        if (cells[cell] > 0)
            fprintf(page,
                    "<rect x=%.2f y=%.2f width=%.2f height=%.2f fill='" TRAFFIC_COLOUR
                    "' opacity=%.2f><title>%s</title></rect>",
                    column * side, row * side, side, side, opacity_of(cells[cell] / most),
                    text_bytes(cells[cell]).chars);
    }
    print_traffic_scale(page, most);
    end_chart(page);
    free(cells);
}

static void print_sizes(FILE *page, const struct profile *profile)
{
    double counts[SIZE_CLASSES + 1] = {0}, most = 0; /* by the number of bits in the size */
    const char *size;
    json_t *entry;
    for (int place = 0; place < profile->count; place++) {
        json_object_foreach (json_object_get(profile->ranks[place].json, "sizes"), size, entry) {
            unsigned long long bytes = strtoull(size, NULL, 10);
            int bits = bytes == 0 ? 0 : SIZE_CLASSES - __builtin_clzll(bytes);
            counts[bits] += number_in(entry, "count");
            most = fmax(most, counts[bits]);
        }
    }
    if (most == 0)
        return;
    fputs("<section><h2>Sizes of sends</h2><table><tr><th class=number>From<th class=number>Count<th>\n", page);
    for (int bits = 0; bits <= SIZE_CLASSES; bits++)
        if (counts[bits] > 0)
            fprintf(page,
                    "<tr><td class=number>%s<td class=number>%.0f<td><span class=bar style=width:%.0fpx></span>\n",
                    text_bytes(bits == 0 ? 0 : ldexp(1, bits - 1)).chars, counts[bits],
                    ceil(BAR_WIDTH * counts[bits] / most));
    fputs("</table></section>\n", page);
}

static void print_costs(FILE *page, const struct profile *profile, const struct costs *costs, const char *title)
{
    if (costs->count == 0)
        return;
    fprintf(page,
            "<section><h2>%s</h2><table><tr><th class=number>Of the run<th class=number>Seconds a rank"
            "<th class=number>Count<th>Call<th>\n",
            title);
    for (size_t i = 0; i < costs->count && i < SITES_LISTED; i++) {
        const struct cost *cost = &costs->list[i];
        fprintf(page, "<tr><td class=number>%.1f%%<td class=number>%.3f<td class=number>",
                percent_of(cost->seconds, profile->thread_seconds), cost->seconds / profile->count);
        if (!*cost->caller)
            fprintf(page, "%.0f", cost->count);
        fputs("<td>", page);
        print_escaped(page, cost->call);
        fputs("<td class=long>", page);
        print_escaped(page, cost->line);
        if (*cost->caller)
            fputs(", from ", page);
        print_escaped(page, cost->caller);
        fputc('\n', page);
    }
    fputs("</table>", page);
    if (costs->count > SITES_LISTED)
        fprintf(page, "<p>There are %zu more, which <code>--json</code> lists.</p>", costs->count - SITES_LISTED);
    fputs("</section>\n", page);
}

void profile_write_page(const struct profile *profile, const char *path)
{
    FILE *page = fopen(path, "we");
    if (!page)
        die("cannot write %s: %s", text_printable(path).chars, strerror(errno));
    fputs(head, page);
    print_origin(page, profile);
    print_findings(page, profile);
    print_times(page, profile);
    print_timeline(page, profile);
    print_traffic(page, profile);
    print_costs(page, profile, &profile->calls, "Calls");
    print_sizes(page, profile);
    print_costs(page, profile, &profile->sites, "Calls by place");
    print_costs(page, profile, &profile->callers, "Places by caller, from samples");
    fputs("</html>\n", page);
    bool has_failed = ferror(page);
    if (fclose(page) != 0 || has_failed)
        die("cannot write %s: %s", text_printable(path).chars, strerror(errno));
}
