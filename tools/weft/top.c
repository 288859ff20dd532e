/* `weft top`: asks each process's helper for its profile so far, and reports on that. The first asking starts it. */
#include "command.h"
#include "profile.h"
#include "snapshot.h"

#include "base/clock.h"
#include "base/error.h"

#include <fcntl.h>
#include <unistd.h>

enum { LOOKS_FOR_AN_ANSWER = 200 };

static void pause_for(uint64_t nanoseconds)
{
    struct timespec span = clock_span(nanoseconds);
    nanosleep(&span, NULL);
}

static int open_file_of(const struct process_view *process, int descriptor, int flags)
{
    return open(text_of("/proc/%d/fd/%d", process->pid, descriptor).chars, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* With `question` 0 it only looks. Returns whether the process has a segment still. */
static bool exchange(const struct process_view *process, uint32_t question, struct segment_header *header)
{
    int segment = open_file_of(process, process->descriptor, O_RDWR);
    bool is_there =
        segment >= 0 && segment_read_header(segment, header, &(struct text){""}) &&
        (!question || pwrite(segment, &question, sizeof question, offsetof(struct segment_header, profile_asked)) > 0);
    if (segment >= 0)
        close(segment);
    return is_there;
}

/* NULL if a process has ended. */
static json_t *ask(const struct job_view *job)
{
    struct segment_header header = {0};
    json_t *whole = NULL;
    for (int i = 0; i < job->process_count; i++)
        exchange(&job->processes[i], (uint32_t)clock_nanoseconds() | 1, &header);
    for (const struct process_view *process = job->processes; process < job->processes + job->process_count;
         process++) {
        for (int look = 0; exchange(process, 0, &header) && header.profile_given != header.profile_asked; look++) {
            if (look == LOOKS_FOR_AN_ANSWER)
                die("process %d does not answer; if the job is stopped, `weft why` still reads it", process->rank);
            pause_for(20 * MILLISECONDS);
        }
        FILE *file = header.profile_descriptor > 0
                         ? fdopen(open_file_of(process, header.profile_descriptor, O_RDONLY), "r")
                         : NULL;
        json_t *part = file ? json_loadf(file, 0, NULL) : NULL;
        if (file)
            fclose(file);
        if (!part) {
            json_decref(whole);
            return NULL;
        }
        if (whole) {
            json_array_extend(json_object_get(whole, "ranks"), json_object_get(part, "ranks"));
            json_decref(part);
        }
        whole = whole ? whole : part;
    }
    return whole;
}

void command_top(const struct options *options)
{
    struct job_view *job = snapshot_chosen(options->job);
    bool repeats = options->watch || (isatty(STDOUT_FILENO) && !options->json);
    json_decref(ask(job));
    for (int shown = 0; shown < (repeats ? options->count : 1) || (repeats && options->count == 0); shown++) {
        pause_for(options->interval);
        json_t *json = ask(job);
        if (!json && shown == 0)
            die("job %s has just ended", job->handle);
        if (!json)
            break;
        struct profile profile = profile_of(json, "the job's answer");
        if (!options->json)
            printf("%s%s\n", repeats && isatty(STDOUT_FILENO) ? "\033[H\033[J" : "", job_title(job).chars);
        profile_report(&profile, options->json, repeats);
        output_flush();
        profile_free(&profile);
    }
    snapshot_free(job);
}
