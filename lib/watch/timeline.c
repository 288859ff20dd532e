#include "watch/timeline.h"

enum { FIRST_SPACING = 1 << 14 };

void timeline_begin(struct timeline *timeline, uint64_t now)
{
    atomic_store(&timeline->origin, now);
    atomic_store(&timeline->spacing, FIRST_SPACING);
    atomic_store(&timeline->total, 0);
    atomic_store(&timeline->marks, 1);
    timeline->next_mark = now + FIRST_SPACING;
}

static void drop_every_other_mark(struct timeline *timeline)
{
    atomic_store(&timeline->marks, TIMELINE_MARKS / 2);
    for (size_t mark = 1; mark < TIMELINE_MARKS / 2; mark++)
        atomic_store(&timeline->totals[mark], atomic_load(&timeline->totals[2 * mark]));
    atomic_store(&timeline->spacing, 2 * atomic_load(&timeline->spacing));
}

void timeline_pass_marks(struct timeline *timeline, uint64_t entered, uint64_t left)
{
    while (timeline->next_mark <= left) {
        if (atomic_load(&timeline->marks) == TIMELINE_MARKS)
            drop_every_other_mark(timeline);
        uint64_t of_this_call = timeline->next_mark > entered ? timeline->next_mark - entered : 0;
        atomic_store(&timeline->totals[atomic_load(&timeline->marks)], atomic_load(&timeline->total) + of_this_call);
        atomic_fetch_add(&timeline->marks, 1);
        timeline->next_mark += atomic_load(&timeline->spacing);
    }
}

double timeline_total_at(const struct timeline *timeline, uint64_t moment, uint64_t left)
{
    uint64_t origin = atomic_load(&timeline->origin), spacing = atomic_load(&timeline->spacing);
    uint64_t total = atomic_load(&timeline->total), marks = atomic_load(&timeline->marks);
    if (moment <= origin)
        return 0;
    uint64_t mark = (moment - origin) / spacing;
    if (moment >= left || mark >= marks)
        return (double)total;
    bool is_last = mark + 1 == marks;
    uint64_t start = origin + mark * spacing, end = is_last ? left : start + spacing;
    double at_start = (double)atomic_load(&timeline->totals[mark]);
    double at_end = (double)(is_last ? total : atomic_load(&timeline->totals[mark + 1]));
    return at_start + (at_end - at_start) * (double)(moment - start) / (double)(end - start);
}
