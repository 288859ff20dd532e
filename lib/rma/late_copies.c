#include "rma/late_copies.h"

enum { MOST_LATE_COPIES = 256 };

struct late_copy {
    const struct window *origin;
    struct buffer from, to; /* with references to their types */
    size_t bytes;
    uint64_t time;
};

static pthread_mutex_t copies_lock = PTHREAD_MUTEX_INITIALIZER;
static struct late_copy copies[MOST_LATE_COPIES];
static int copy_count;

bool late_copy_keep(const struct window *origin, const struct buffer *from, const struct buffer *to, size_t bytes)
{
    if (!thread_is_seeded() || origin->ordered)
        return false;
    bool waits_for_origin = seed_choose(3) == 0;
    uint64_t time = waits_for_origin ? UINT64_MAX : seed_plan_arrival();
    pthread_mutex_lock(&copies_lock);
    bool keeps = copy_count < MOST_LATE_COPIES && !seed_time_has_come(time);
    if (keeps) {
        datatype_retain(from->type);
        datatype_retain(to->type);
        copies[copy_count++] = (struct late_copy){origin, *from, *to, bytes, time};
    }
    pthread_mutex_unlock(&copies_lock);
    return keeps;
}

static void land(const struct late_copy *copy)
{
    buffer_copy(&copy->from, &copy->to, 0, copy->bytes);
    datatype_release(copy->from.type);
    datatype_release(copy->to.type);
}

void late_copies_land(const struct window *origin)
{
    pthread_mutex_lock(&copies_lock);
    int kept = 0;
    for (int i = 0; i < copy_count; i++) {
        if (copies[i].origin == origin || copies[i].time <= seed_now())
            land(&copies[i]);
        else
            copies[kept++] = copies[i];
    }
    copy_count = kept;
    pthread_mutex_unlock(&copies_lock);
}
