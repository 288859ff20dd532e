/* A profile as one HTML page, which needs no script and no other file. */
#include "profile.h"

#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 128, SIDE = 512, MARGIN = 44 };

static const char head[] =
    "<!doctype html><html lang=en><meta charset=utf-8><title>Weft profile</title><style>"
    "body{font:16px/1.5 system-ui,sans-serif;max-width:76em;margin:2em auto;padding:0 1em;color:#222;background:#fff}"
    "section{display:inline-block;vertical-align:top;margin-right:1em}svg{font-size:12px;max-width:100%}"
    "td,th{padding:0 1em 0 0;text-align:left}</style><h1>Where the time went</h1>";

static void print_text(FILE *page, const json_t *object, const char *key)
{
    for (const char *next = json_string_value(json_object_get(object, key)); *next; next++)
        fprintf(page, strchr("<>&\"'", *next) ? "&#%d;" : "%c", *next);
}

/* Beyond MOST_ROWS, neighbouring ranks share a row. */
static int row_of(const struct profile *profile, int place, int rows)
{
    return (int)((long)place * rows / profile->count);
}

static void begin_chart(FILE *page, const struct profile *profile, const char *title, const char *legend,
                        bool has_columns)
{
    fprintf(page,
            "<section><h2>%s</h2><p>%s</p><svg width=%d height=%d shape-rendering=crispEdges><g "
            "transform='translate(%d,20)'>"
            "<rect width=%d height=%d fill='#f4f4f4'/>",
            title, legend, SIDE + MARGIN + 12, SIDE + 28, MARGIN, SIDE, SIDE);
    for (int place = 0; place < profile->count; place += (profile->count + 15) / 16) {
        double middle = (place + 0.5) * SIDE / profile->count;
        fprintf(page, "<text x=-6 y=%.0f text-anchor=end>%d</text>", middle + 4, profile->ranks[place].rank);
        if (has_columns)
            fprintf(page, "<text x=%.0f y=-6 text-anchor=middle>%d</text>", middle, profile->ranks[place].rank);
    }
}

/* A row shows the rank of it that waited least, so that a late one is never averaged away. */
static void print_times(FILE *page, const struct profile *profile, int rows)
{
    begin_chart(page, profile, "Time by rank",
                "<b style=color:#0072b2>Outside MPI</b>, <b style=color:#009e73>working in MPI</b>, <b "
                "style=color:#c77700>waiting</b>",
                false);
    for (int place = 0, row = 0; row < rows; row++) {
        const struct rank_profile *rank = &profile->ranks[place];
        for (; place < profile->count && row_of(profile, place, rows) == row; place++)
            rank = profile->ranks[place].waited < rank->waited ? &profile->ranks[place] : rank;
        double ends[] = {rank->seconds, rank->seconds - rank->waited, rank->seconds - fmax(rank->in_mpi, rank->waited)};
        static const char *const colours[] = {"#e69f00", "#009e73", "#0072b2"};
        for (int part = 0; part < 3; part++)
            fprintf(page,
                    "<rect y=%.2f height=%.2f width=%.1f fill='%s'><title>rank %d: %.3g s in MPI, %.3g s "
                    "waiting</title></rect>",
                    (double)row * SIDE / rows, (double)SIDE / rows - (rows < 64),
                    SIDE * fmax(ends[part], 0) / fmax(profile->seconds, 1e-9), colours[part], rank->rank, rank->in_mpi,
                    rank->waited);
    }
    fputs("</g></svg></section>", page);
}

static void print_traffic(FILE *page, const struct profile *profile, int rows)
{
    double *cells = allocate_zeroed((size_t)rows * (size_t)rows, sizeof *cells), most = 0, side = (double)SIDE / rows;
    for (int place = 0; place < profile->count; place++) {
        const struct rank_profile *rank = &profile->ranks[place];
        for (const struct link *link = rank->links; link < rank->links + rank->link_count; link++)
            most = fmax(most,
                        cells[row_of(profile, place, rows) * rows + row_of(profile, link->peer, rows)] += link->bytes);
    }
    begin_chart(page, profile, "Who talks to whom",
                text_of("Senders down, receivers across; the darkest is %s", text_bytes(most).chars).chars, true);
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < rows; column++)
            if (cells[row * rows + column] > 0)
                fprintf(
                    page,
                    "<rect x=%.2f y=%.2f width=%.2f height=%.2f fill='#5b2a86' opacity=%.2f><title>%s</title></rect>",
                    column * side, row * side, side, side, 0.1 + 0.9 * sqrt(cells[row * rows + column] / most),
                    text_bytes(cells[row * rows + column]).chars);
    fputs("</g></svg></section>", page);
    free(cells);
}

void profile_write_page(const struct profile *profile, const char *path)
{
    FILE *page = fopen(path, "we");
    if (!page)
        die("cannot write %s: %s", text_printable(path).chars, strerror(errno));
    json_t *findings = profile_findings(profile), *sites = profile_sites(profile), *entry;
    size_t place;
    int rows = profile->count < MOST_ROWS ? profile->count : MOST_ROWS;
    fprintf(page, "%s<p>%s, %.3g s</p><ul>", head, text_counted(profile->count, "rank", "ranks").chars,
            profile->seconds);
    json_array_foreach(findings, place, entry)
    {
        fputs("<li>", page);
        print_text(page, entry, "text");
    }
    fputs("</ul>", page);
    print_times(page, profile, rows);
    print_traffic(page, profile, rows);
    fputs("<h2>Calls</h2><table><tr><th>Seconds a rank<th>Count<th>Call<th>At", page);
    json_array_foreach(sites, place, entry)
    {
        fprintf(page, "<tr><td>%.3g<td>%.0f<td>", number_in(entry, "seconds") / profile->count,
                number_in(entry, "count"));
        print_text(page, entry, "call");
        fputs("<td>", page);
        print_text(page, entry, "line");
    }
    json_decref(findings);
    json_decref(sites);
    if ((fputs("</table></html>\n", page) == EOF) + (fclose(page) == EOF) > 0)
        die("cannot write %s: %s", text_printable(path).chars, strerror(errno));
}
