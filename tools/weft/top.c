/* `weft top`: asks each process's helper for its profile so far, and reports on that. A process is profiled from the
 * first question until the questions stop. */
#include "command.h"
#include "profile.h"
#include "snapshot.h"

#include "base/clock.h"
#include "base/error.h"
#include "fifo/mailbox.h"

#include <fcntl.h>
#include <unistd.h>

enum { LOOKS_FOR_AN_ANSWER = 200 };
static const uint64_t between_looks = 20 * MILLISECONDS, between_questions = SECONDS;

static void pause_for(uint64_t nanoseconds)
{
    struct timespec span = clock_span(nanoseconds);
    nanosleep(&span, NULL);
}

static int open_file_of(const struct process_view *process, int descriptor, int flags)
{
    return open(text_of("/proc/%d/fd/%d", process->pid, descriptor).chars, flags | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

/* -1 if the process has no segment any more. */
static int open_segment(const struct process_view *process, struct segment_header *header)
{
    struct text reason;
    int segment = open_file_of(process, process->descriptor, O_RDWR);
    if (segment < 0 || segment_read_header(segment, header, &reason))
        return segment;
    close(segment);
    return -1;
}

/* From another network namespace this fails, and the helper sees the question at its next safety net. */
static void wake_helper(const struct segment_header *header)
{
    struct sockaddr_un place = mailbox_place(header->mailbox_name);
    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    sendto(sender, "", 1, MSG_DONTWAIT, (const struct sockaddr *)&place, sizeof place);
    close(sender);
}

/* A question is any number that differs from the last. */
static void ask(const struct job_view *job)
{
    for (int i = 0; i < job->process_count; i++) {
        struct segment_header header;
        int segment = open_segment(&job->processes[i], &header);
        if (segment < 0)
            continue;
        uint32_t question = header.profile_asked + 1;
        if (pwrite(segment, &question, sizeof question, offsetof(struct segment_header, profile_asked)) < 0)
            die("cannot ask process %d for its profile", job->processes[i].rank);
        close(segment);
        wake_helper(&header);
    }
}

/* NULL if the process has ended. */
static json_t *await_answer(const struct process_view *process)
{
    for (int look = 0; look < LOOKS_FOR_AN_ANSWER; look++) {
        struct segment_header header;
        int segment = open_segment(process, &header);
        if (segment < 0)
            return NULL;
        close(segment);
        if (header.profile_given == header.profile_asked) {
            FILE *file = fdopen(open_file_of(process, header.profile_descriptor, O_RDONLY), "r");
            json_t *answer = file ? json_loadf(file, 0, NULL) : NULL;
            if (file)
                fclose(file);
            if (answer) /* or else another `weft top` has had it replaced meanwhile */
                return answer;
        }
        pause_for(between_looks);
    }
    die("process %d does not answer; if the job is stopped, `weft why` still reads it", process->rank);
}

/* NULL if a process has ended. */
static json_t *fetch_profile(const struct job_view *job)
{
    ask(job);
    json_t *whole = await_answer(&job->processes[0]);
    for (int i = 1; whole && i < job->process_count; i++) {
        json_t *part = await_answer(&job->processes[i]);
        if (!part) {
            json_decref(whole);
            return NULL;
        }
        json_array_extend(json_object_get(whole, "ranks"), json_object_get(part, "ranks"));
        json_decref(part);
    }
    return whole;
}

static void keep_profiling_for(const struct job_view *job, uint64_t nanoseconds)
{
    for (; nanoseconds > between_questions; nanoseconds -= between_questions) {
        pause_for(between_questions);
        ask(job);
    }
    pause_for(nanoseconds);
}

void command_top(const struct options *options)
{
    struct job_view *job = snapshot_chosen(options->operands[0]);
    bool is_screen = isatty(STDOUT_FILENO) && !options->json, repeats = options->watch || is_screen;
    long refreshes = repeats ? options->count : 1;
    json_decref(fetch_profile(job));
    for (long shown = 0; refreshes == 0 || shown < refreshes; shown++) {
        keep_profiling_for(job, options->interval);
        json_t *json = fetch_profile(job);
        if (!json && shown == 0)
            die("job %s has just ended", job->handle);
        if (!json)
            break;
        struct profile profile = profile_of(json, "the job's answer");
        if (is_screen)
            fputs(CLEAR_SCREEN, stdout);
        if (!options->json)
            puts(job_title(job).chars);
        profile_report(&profile, options->json, repeats);
        output_flush();
        profile_free(&profile);
    }
    snapshot_free(job);
}
