#include "watch/callers.h"

#include "base/digest.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MEAN_SLICE = 1 << 23, MOST_STACKS = 4096 }; /* ticks; for each thread */
enum { THREADS_AT_FULL_RATE = 16 };

static _Atomic int64_t sampled_threads;

void callers_init(struct stack_samples *samples)
{
    pthread_mutex_init(&samples->lock, NULL);
    atomic_fetch_add(&sampled_threads, 1);
}

/* Ranks that take turns on a core all spend its time, so a crowd of them would do little but walk their stacks. */
static int64_t mean_slice(void)
{
    return MEAN_SLICE * (1 + atomic_load(&sampled_threads) / THREADS_AT_FULL_RATE);
}

/* Returns how many slices have ended. Their lengths vary, or they could keep step with the program's loop. */
static uint64_t begin_next_slice(struct stack_samples *samples, int64_t mean)
{
    uint64_t ended = 0;
    for (; samples->rest_of_slice < 0; ended++) {
        samples->slices++;
        samples->rest_of_slice += mean / 2 + (int64_t)(digest_add(0, samples->slices) % (uint64_t)mean);
    }
    return ended;
}

/* NULL if there is nothing above the site, or no more room. */
static struct stack_sample *sample_for_stack(struct stack_samples *samples, const struct call_site *site,
                                             uintptr_t address)
{
    uint64_t frames[SAMPLED_FRAMES], digest = 0;
    int count = return_addresses_here(frames, SAMPLED_FRAMES), first = 1;
    while (first < count && frames[first - 1] != address)
        first++;
    if (first >= count)
        return NULL;
    for (int i = first; i < count; i++)
        digest = digest_add(digest, frames[i]);

    struct table_key key = {digest, (uintptr_t)site};
    char line[SOURCE_LINE_BYTES] = "";
    if (!samples->python && !table_get(&samples->table, key))
        samples->python = python_among(&frames[first], count - first);
    if (samples->python) {
        python_line(samples->python, address, line);
        key = (struct table_key){digest_add_text(digest, line), (uintptr_t)site};
    }
    struct stack_sample *sample = table_get(&samples->table, key);
    if (sample || samples->table.count == MOST_STACKS)
        return sample;
    sample = allocate_zeroed(1, sizeof *sample);
    sample->site = site;
    memcpy(sample->python_line, line, sizeof line);
    memcpy(sample->callers, &frames[first], (size_t)(count - first) * sizeof *frames);
    pthread_mutex_lock(&samples->lock);
    table_set(&samples->table, key, sample);
    pthread_mutex_unlock(&samples->lock);
    return sample;
}

void callers_sample(struct stack_samples *samples, const struct call_site *site, uintptr_t address,
                    struct call_time time)
{
    int64_t mean = mean_slice();
    double ticks = (double)begin_next_slice(samples, mean) * (double)mean;
    struct stack_sample *sample = sample_for_stack(samples, site, address);
    if (!sample)
        return;
    double scale = ticks / (double)(time.inside + time.before);
    counter_add(&sample->inside, (uint64_t)(scale * (double)time.inside));
    counter_add(&sample->before, (uint64_t)(scale * (double)time.before));
}

void callers_forget_times(struct stack_samples *samples)
{
    size_t cursor = 0;
    samples->rest_of_slice = mean_slice() / 2;
    for (struct stack_sample *sample; (sample = table_next(&samples->table, &cursor));) {
        atomic_store(&sample->inside, 0);
        atomic_store(&sample->before, 0);
    }
}

const struct stack_sample **callers_list(struct stack_samples *samples)
{
    size_t cursor = 0;
    pthread_mutex_lock(&samples->lock);
    size_t count = samples->table.count;
    const struct stack_sample **list = (const struct stack_sample **)allocate_zeroed(count + 1, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        list[i] = table_next(&samples->table, &cursor);
    pthread_mutex_unlock(&samples->lock);
    return list;
}

/* What lies above these started the thread, and is not the programmer's. */
static bool is_in_runtime(uint64_t address)
{
    static const char *const runtimes[] = {"libc.so", "libpthread.so", "libgomp.so", "libomp.so", "libweft-"};
    const char *file = module_file_at(getpid(), address);
    for (size_t i = 0; i < LENGTH_OF(runtimes); i++)
        if (strncmp(file, runtimes[i], strlen(runtimes[i])) == 0)
            return true;
    return false;
}

static bool is_in_library(uint64_t address)
{
    return strstr(module_file_at(getpid(), address), ".so");
}

char *callers_describe(const struct stack_sample *sample, char text[CALLERS_BYTES])
{
    const uint64_t *callers = sample->callers;
    snprintf(text, CALLERS_BYTES, "%s", sample->python_line);
    if (*text || is_in_runtime(callers[0]))
        return text;
    source_line(getpid(), callers[0], text);
    for (int i = 1; callers[i] && is_in_library(callers[i - 1]) && !is_in_runtime(callers[i]); i++) {
        char line[SOURCE_LINE_BYTES];
        if (!is_in_library(callers[i]))
            sprintf(text + strlen(text), ", from %s", source_line(getpid(), callers[i], line));
    }
    return text;
}
