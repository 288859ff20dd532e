/* One set of functions goes over the job in both directions, so the two cannot disagree. Both sides are one program. */
#include "description.h"

#include "base/launch_protocol.h"

#include <stdio.h>
#include <sys/param.h>

#define PIECE_VARIABLE PROXY_VARIABLE "_%d"

enum { BYTES_IN_VARIABLE = 32 * 1024 }; /* the kernel allows 128 KiB, and each byte takes two letters */

struct channel {
    FILE *file;
    bool is_reading;
};

static void pass_bytes(struct channel channel, void *data, size_t bytes)
{
    if (!channel.is_reading)
        fwrite(data, 1, bytes, channel.file);
    else if (fread(data, 1, bytes, channel.file) != bytes)
        refuse("the job's description is cut short; all hosts must have the same Weft");
}

#define PASS(channel, field) pass_bytes(channel, &(field), sizeof(field))

static void pass_text(struct channel channel, char **text)
{
    uint32_t bytes = *text ? (uint32_t)strlen(*text) + 1 : 0;
    PASS(channel, bytes);
    if (bytes == 0)
        return;
    if (channel.is_reading)
        *text = allocate(bytes);
    pass_bytes(channel, *text, bytes);
}

static void pass_words(struct channel channel, struct words *words)
{
    size_t count = words->count;
    PASS(channel, count);
    for (size_t i = 0; i < count; i++) {
        char *word = channel.is_reading ? NULL : words->items[i];
        pass_text(channel, &word);
        if (channel.is_reading) {
            words_add(words, word);
            free(word);
        }
    }
}

static void pass_parts(struct channel channel, struct job *job)
{
    int count = job->part_count;
    PASS(channel, count);
    for (int i = 0; i < count; i++) {
        struct part *part = channel.is_reading ? job_add_part(job) : &job->parts[i];
        pass_words(channel, &part->arguments);
        pass_words(channel, &part->variables);
        pass_text(channel, &part->folder);
        pass_text(channel, &part->search_path);
        pass_text(channel, &part->executable);
        PASS(channel, part->inheritance);
        PASS(channel, part->must_enter_folder);
        PASS(channel, part->abi);
        PASS(channel, part->threads);
    }
}

static bool are_alike(const struct process *first, const struct process *second)
{
    return first->part == second->part && first->host == second->host && first->ranks == second->ranks &&
           !first->cpus && !second->cpus;
}

/* In runs of like processes. */
static void pass_processes(struct channel channel, struct job *job)
{
    int count = job->process_count;
    PASS(channel, count);
    for (int done = 0; done < count;) {
        struct process fresh = {0}, *first = channel.is_reading ? &fresh : &job->processes[done];
        int run = 1;
        while (!channel.is_reading && done + run < count && are_alike(first, first + run))
            run++;
        PASS(channel, run);
        PASS(channel, first->part);
        PASS(channel, first->host);
        PASS(channel, first->ranks);
        pass_text(channel, &first->cpus);
        for (int i = 0; i < run && channel.is_reading; i++)
            job_add_process(job, fresh.part, fresh.host, fresh.ranks)->cpus = fresh.cpus;
        done += run;
    }
}

static void pass_job(struct channel channel, struct job *job, char **secret)
{
    pass_text(channel, secret);
    PASS(channel, job->name);
    PASS(channel, job->binding);
    PASS(channel, job->input_rank);
    PASS(channel, job->grace);
    PASS(channel, job->survives);
    PASS(channel, job->shows_statuses);
    pass_text(channel, &job->cpu_list);
    pass_text(channel, &job->user_cpus);
    pass_text(channel, &job->output.label);
    for (int which = 0; which < OUTPUTS; which++)
        pass_text(channel, &job->output.files[which]);
    PASS(channel, job->output.copies);
    PASS(channel, job->output.merges);
    PASS(channel, job->output.is_raw);
    PASS(channel, job->output.is_terminal);
    PASS(channel, job->host_count);
    if (channel.is_reading)
        job->hosts = allocate_zeroed((size_t)job->host_count, sizeof *job->hosts);
    for (int i = 0; i < job->host_count; i++)
        pass_text(channel, &job->hosts[i].name);
    pass_parts(channel, job);
    pass_processes(channel, job);
}

void description_export(struct job *job, char *secret, struct words *names)
{
    char *data;
    size_t bytes;
    FILE *file = open_text(&data, &bytes);
    pass_job((struct channel){file, false}, job, &secret);
    fclose(file);
    char *letters = allocate(2 * BYTES_IN_VARIABLE + 1);
    for (size_t done = 0; done < bytes; done += BYTES_IN_VARIABLE) {
        size_t count = MIN(bytes - done, BYTES_IN_VARIABLE);
        for (size_t i = 0; i < count; i++) {
            letters[2 * i] = (char)('a' + (unsigned char)data[done + i] / 16);
            letters[2 * i + 1] = (char)('a' + (unsigned char)data[done + i] % 16);
        }
        letters[2 * count] = '\0';
        words_add_format(names, PIECE_VARIABLE, (int)(done / BYTES_IN_VARIABLE));
        setenv(names->items[names->count - 1], letters, true);
    }
    free(letters);
    free(data);
}

struct job *description_import(char **secret)
{
    char *data;
    size_t bytes;
    FILE *file = open_text(&data, &bytes);
    for (int piece = 0;; piece++) {
        char name[32];
        snprintf(name, sizeof name, PIECE_VARIABLE, piece);
        const char *letters = getenv(name);
        if (!letters)
            break;
        for (; letters[0] && letters[1]; letters += 2)
            fputc((letters[0] - 'a') * 16 + letters[1] - 'a', file);
        unsetenv(name);
    }
    fclose(file);
    file = bytes > 0 ? fmemopen(data, bytes, "r") : NULL;
    if (!file)
        refuse("only mpiexec itself starts a proxy");
    struct job *job = job_create();
    *secret = NULL;
    pass_job((struct channel){file, true}, job, secret);
    fclose(file);
    free(data);
    job_number_processes(job);
    return job;
}
