/* `weft report A B`: what has changed from one run to another. Times are seconds for each rank, so that jobs of
 * different sizes compare. Calls are compared by name, since an edit moves their lines. */
#include "grid.h"
#include "profile.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

enum { CHANGES_TOLD = 12 };

struct change {
    const char *name;
    double before, after;
};

static int by_name(const void *first, const void *second)
{
    return strcmp(((const struct change *)first)->name, ((const struct change *)second)->name);
}

static int by_size(const void *first, const void *second)
{
    const struct change *one = first, *other = second;
    double difference = fabs(other->after - other->before) - fabs(one->after - one->before);
    if (difference == 0)
        return by_name(first, second);
    return difference > 0 ? 1 : -1;
}

/* The greatest first. The caller frees them. */
static struct change *changes_of_calls(const struct profile *before, const struct profile *after, size_t *count)
{
    size_t earlier = before->calls.count;
    struct change *changes = allocate_zeroed(earlier + after->calls.count + 1, sizeof *changes);
    for (size_t i = 0; i < earlier; i++)
        changes[i] = (struct change){before->calls.list[i].call, before->calls.list[i].seconds / before->count, 0};
    qsort(changes, earlier, sizeof *changes, by_name);
    *count = earlier;
    for (size_t i = 0; i < after->calls.count; i++) {
        struct change wanted = {.name = after->calls.list[i].call};
        struct change *change = bsearch(&wanted, changes, earlier, sizeof wanted, by_name);
        if (!change) {
            change = &changes[(*count)++];
            *change = wanted;
        }
        change->after = after->calls.list[i].seconds / after->count;
    }
    qsort(changes, *count, sizeof *changes, by_size);
    return changes;
}

enum { RUN, OUTSIDE_MPI, IN_MPI, WAITING, TOTALS };

static json_t *pair_json(struct change change)
{
    return json_pack("[ff]", change.before, change.after);
}

static void print_json(const struct change totals[TOTALS], const struct change calls[], size_t count, json_t *ranks)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_pack("{ss so}", "call", calls[i].name, "seconds", pair_json(calls[i])));
    output_json(json_pack("{so so so so so}", "ranks", ranks, "seconds", pair_json(totals[RUN]), "seconds_in_mpi",
                          pair_json(totals[IN_MPI]), "seconds_waiting", pair_json(totals[WAITING]), "calls", list),
                false);
}

static void add_row(struct grid *grid, struct change change)
{
    grid_add(grid, "%s", text_printable(change.name).chars);
    grid_add(grid, "%.3f", change.before);
    grid_add(grid, "%.3f", change.after);
    grid_add(grid, "%+.3f", change.after - change.before);
}

static void print_table(const struct change totals[TOTALS], const struct change calls[], size_t count)
{
    struct grid grid = grid_new("lrrr", "SECONDS FOR EACH RANK|A|B|CHANGE");
    for (int i = 0; i < TOTALS; i++)
        add_row(&grid, totals[i]);
    grid_skip(&grid, 4);
    struct change rest = {"(the other calls)", 0, 0};
    for (size_t i = 0; i < count; i++) {
        if (i < CHANGES_TOLD) {
            add_row(&grid, calls[i]);
        } else {
            rest.before += calls[i].before;
            rest.after += calls[i].after;
        }
    }
    if (count > CHANGES_TOLD)
        add_row(&grid, rest);
    grid_print(&grid);
}

static void print_summary(const char *letter, const struct profile *profile)
{
    struct text caveat = profile_caveat(profile);
    printf("%s: %s%s%s\n", letter, profile_summary(profile).chars, *caveat.chars ? " " : "", caveat.chars);
}

void profiles_compare(const struct profile *before, const struct profile *after, bool as_json)
{
    const struct change totals[TOTALS] = {
        [RUN] = {"The run", before->seconds, after->seconds},
        [OUTSIDE_MPI] = {"Outside MPI", (before->thread_seconds - before->in_mpi) / before->count,
                         (after->thread_seconds - after->in_mpi) / after->count},
        [IN_MPI] = {"In MPI", before->in_mpi / before->count, after->in_mpi / after->count},
        [WAITING] = {"Of that, waiting", before->waited / before->count, after->waited / after->count},
    };
    size_t count;
    struct change *calls = changes_of_calls(before, after, &count);
    if (as_json) {
        print_json(totals, calls, count, json_pack("[ii]", before->count, after->count));
    } else {
        print_summary("A", before);
        print_summary("B", after);
        putchar('\n');
        print_table(totals, calls, count);
    }
    free(calls);
}
