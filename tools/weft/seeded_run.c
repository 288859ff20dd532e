#include "seeded_run.h"

#include "text.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ERROR_LINES_KEPT = 40 };
static const uint64_t between_looks = 2 * MILLISECONDS;

static const char sign_of_deadlock[] = "WEFT_CHECK: deadlock";

static FILE *open_scratch_file(void)
{
    FILE *file = tmpfile();
    if (!file)
        die("cannot make a temporary file for the program's output: %s", strerror(errno));
    fcntl(fileno(file), F_SETFD, FD_CLOEXEC);
    return file;
}

/* Every run must read the same, which only a file can give. */
static int open_input(void)
{
    struct stat status;
    bool is_file = fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
    return open(is_file ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC);
}

/* Returns the child's id. `words` begins with the name of a program beside this one. */
static pid_t start(char *words[], FILE *output, FILE *errors)
{
    char *program = program_beside_this(words[0]);
    pid_t child = fork();
    if (child < 0)
        die("cannot start %s: %s", program, strerror(errno));
    if (child > 0) {
        free(program);
        return child;
    }
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* or a hundred seeds could leave a hundred cores */
    dup2(open_input(), STDIN_FILENO);
    dup2(fileno(output), STDOUT_FILENO);
    dup2(fileno(errors), STDERR_FILENO);
    execv(program, words);
    error_print("cannot run %s: %s", program, strerror(errno));
    _exit(STATUS_CANNOT_RUN);
}

static pid_t start_job(const struct options *options, int seed, FILE *output, FILE *errors)
{
    struct text ranks = text_of("%d", options->ranks);
    char *launcher[] = {"mpiexec", "-l", "-n", ranks.chars, "-ranks-per-process", ranks.chars};
    char **words = (char **)allocate_zeroed(LENGTH_OF(launcher) + (size_t)options->program_words + 1, sizeof *words);
    memcpy((void *)words, (void *)launcher, sizeof launcher);
    memcpy((void *)(words + LENGTH_OF(launcher)), (void *)options->program,
           (size_t)options->program_words * sizeof *words);
    setenv("WEFT_CHECK", "on", true);
    setenv("WEFT_SCHEDULE", text_of("%d", seed).chars, true);
    pid_t job = start(words, output, errors);
    free((void *)words);
    return job;
}

/* As a shell gives it, or -1 if the child is still there at the deadline. */
static int await_status(pid_t child, uint64_t deadline)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        if (clock_nanoseconds() > deadline)
            return -1;
        struct timespec pause = clock_span(between_looks);
        nanosleep(&pause, NULL);
    }
    return WIFSIGNALED(status) ? STATUS_OF_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

static int explain_and_end(pid_t job, FILE *errors)
{
    struct text pid = text_of("%d", (int)job);
    await_status(start((char *[]){"weft", "why", pid.chars, NULL}, errors, errors), UINT64_MAX);
    kill(job, SIGTERM);
    return await_status(job, UINT64_MAX);
}

/* Without its newline, or NULL at the end of the file. The caller frees it. */
static char *read_line(FILE *file)
{
    char *line = NULL;
    if (getline(&line, &(size_t){0}, file) < 0) {
        free(line);
        return NULL;
    }
    line[strcspn(line, "\n")] = '\0';
    return line;
}

/* mpiexec has put "[RANK] " before each line. Takes that off, and returns the rank. */
static int take_label(char *line)
{
    char *end;
    long rank = *line == '[' ? strtol(line + 1, &end, 10) : -1;
    if (rank < 0 || strncmp(end, "] ", 2) != 0)
        return -1;
    memmove(line, end + 2, strlen(end + 2) + 1);
    return (int)rank;
}

/* Returns whether the checker has declared a deadlock. */
static bool read_errors(struct seeded_run *run, FILE *errors)
{
    bool is_deadlock = false;
    rewind(errors);
    for (char *line; (line = read_line(errors)); free(line)) {
        take_label(line);
        is_deadlock |= strstr(line, sign_of_deadlock) != NULL;
        json_array_append_new(run->errors, json_untrusted(line));
        if (json_array_size(run->errors) > ERROR_LINES_KEPT)
            json_array_remove(run->errors, 0);
    }
    return is_deadlock;
}

static int by_rank_and_place(const void *first, const void *second)
{
    const struct printed_line *one = first, *other = second;
    if (one->rank != other->rank)
        return one->rank < other->rank ? -1 : 1;
    return one->place < other->place ? -1 : 1;
}

/* How the lines of different ranks mingle is no result of the program's. */
static void read_output(struct seeded_run *run, FILE *output)
{
    size_t capacity = 0;
    rewind(output);
    for (char *line; (line = read_line(output)); run->line_count++) {
        if (run->line_count == capacity) {
            capacity = 2 * capacity + 1;
            run->lines = reallocate(run->lines, capacity, sizeof *run->lines);
        }
        run->lines[run->line_count] = (struct printed_line){take_label(line), run->line_count, line, false};
    }
    if (run->line_count > 0)
        qsort(run->lines, run->line_count, sizeof *run->lines, by_rank_and_place);
}

struct seeded_run seeded_run_make(const struct options *options, int seed)
{
    FILE *output = open_scratch_file(), *errors = open_scratch_file();
    uint64_t began = clock_nanoseconds();
    pid_t job = start_job(options, seed, output, errors);
    struct seeded_run run = {.seed = seed, .errors = json_array()};
    run.status = await_status(job, began + (uint64_t)options->time_limit * SECONDS);
    run.ran_out_of_time = run.status < 0;
    if (run.ran_out_of_time)
        run.status = explain_and_end(job, errors);
    run.nanoseconds = clock_nanoseconds() - began;

    bool is_deadlock = read_errors(&run, errors);
    if (run.ran_out_of_time || (is_deadlock && run.status != 0))
        run.verdict = VERDICT_HANGS;
    else if (run.status != 0)
        run.verdict = VERDICT_FAILS;
    else
        read_output(&run, output);
    fclose(output);
    fclose(errors);
    return run;
}

void seeded_run_free(struct seeded_run *run)
{
    for (size_t i = 0; i < run->line_count; i++)
        free(run->lines[i].text);
    free(run->lines);
    json_decref(run->errors);
}

static bool is_printable_ascii(char byte)
{
    return byte >= ' ' && byte <= '~';
}

static void print_for_shell(FILE *stream, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
    if (*word && word[strspn(word, plain)] == '\0') {
        fputs(word, stream);
        return;
    }
    fputc('\'', stream);
    for (const char *byte = word; *byte; byte++) {
        if (*byte == '\'')
            fputs("'\\''", stream);
        else if (is_printable_ascii(*byte))
            fputc(*byte, stream);
        else
            fprintf(stream, "'$'\\x%02x''", (unsigned char)*byte);
    }
    fputc('\'', stream);
}

char *seeded_run_command(const struct options *options, int seed)
{
    char *command;
    size_t bytes;
    FILE *stream = open_memstream(&command, &bytes);
    fprintf(stream, "WEFT_SCHEDULE=%d WEFT_CHECK=on mpiexec -n %d -ranks-per-process %d", seed, options->ranks,
            options->ranks);
    for (int i = 0; i < options->program_words; i++) {
        fputc(' ', stream);
        print_for_shell(stream, options->program[i]);
    }
    fclose(stream);
    return command;
}
