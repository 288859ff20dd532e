#include "command_line.h"

#include "base/launch_protocol.h"
#include "defaults.h"
#include "option_values.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FILES = 100 }; /* which also ends a file that names itself */

/* The words that are still to be read. NULL stands for the colon between two programs. */
struct queue {
    char **words;
    size_t count, next;
};

static void queue_add(struct queue *queue, char *word)
{
    bool is_full = (queue->count & (queue->count - 1)) == 0;
    if (is_full)
        queue->words = reallocate(queue->words, 2 * queue->count + 1, sizeof *queue->words);
    queue->words[queue->count++] = word;
}

/* NULL at a colon, and at the end. */
static char *peek(const struct queue *queue)
{
    return queue->next < queue->count ? queue->words[queue->next] : NULL;
}

/* Reads one word as a shell would, with its quotes and backslashes. Gives NULL if a quote is not closed. */
static char *read_word(const char **text)
{
    char *word = allocate(strlen(*text) + 1), *end = word, quote = 0;
    const char *at = *text;
    for (; *at && (quote || !isspace((unsigned char)*at)); at++) {
        bool is_escape = *at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`\n", at[1])));
        if (is_escape) {
            at++;
            if (*at != '\n')
                *end++ = *at;
        } else if (*at == quote) {
            quote = 0;
        } else if (!quote && (*at == '"' || *at == '\'')) {
            quote = *at;
        } else {
            *end++ = *at;
        }
    }
    *end = '\0';
    *text = at;
    if (!quote)
        return reallocate(word, strlen(word) + 1, 1);
    free(word);
    return NULL;
}

/* A line that holds only options has no colon after it. That shows only as it is parsed, so see read_options(). */
static void read_file(const struct reading *reading, struct queue *queue)
{
    const char *problem, *path = reading->file_to_insert;
    char *text = read_text_file(path, &problem);
    if (!text)
        refuse("cannot read the %s \"%.200s\": %s", reading->typed, path, problem);
    bool is_new_line = false;
    for (const char *at = text; *at;) {
        if (starts_with(at, "\\\n")) {
            at += 2;
        } else if (isspace((unsigned char)*at)) {
            is_new_line |= *at++ == '\n';
        } else if (*at == '#') {
            at += strcspn(at, "\n");
        } else {
            const char *start = at;
            char *word = read_word(&at);
            if (!word)
                refuse("cannot split this line of %.200s, where a quote is not closed: %.*s", path,
                       (int)strcspn(start, "\n"), start);
            if (is_new_line && reading->file_has_programs && queue->count > 0)
                queue_add(queue, NULL);
            is_new_line = false;
            bool is_colon = at == start + 1 && *start == ':';
            queue_add(queue, is_colon ? NULL : word);
        }
    }
    free(text);
}

static void insert_file(struct reading *reading, struct queue *queue)
{
    static int files;
    if (++files > MOST_FILES)
        refuse("more than %d files of options were named; does \"%.200s\" name itself?", MOST_FILES,
               reading->file_to_insert);
    struct queue joined = {0};
    read_file(reading, &joined);
    for (size_t i = queue->next; i < queue->count; i++)
        queue_add(&joined, queue->words[i]);
    free(queue->words);
    *queue = joined;
    reading->file_to_insert = NULL;
}

/* The value that is joined to an option, as in --timeout=60 or -np4, or NULL. Leaves the name alone. */
static char *cut_off_value(char *name)
{
    char *digits = name + strcspn(name, "0123456789"), *equals = strchr(name, '=');
    if (equals) {
        *equals = '\0';
        return equals + 1;
    }
    if (!*digits || (strncmp(name, "np", (size_t)(digits - name)) != 0) || digits == name)
        return NULL;
    char *value = duplicate_text(digits);
    *digits = '\0';
    return value;
}

static void read_option(struct reading *reading, struct queue *queue)
{
    char *typed = duplicate_text(queue->words[queue->next++]), *name = typed + (typed[1] == '-' ? 2 : 1);
    char *values[3] = {cut_off_value(name)};
    if (reading->is_in_place && !is_one_of(name, "ranks-per-process abi env wdir"))
        refuse("it takes only --ranks-per-process, --abi, --env and --wdir; give %.200s to the launcher", typed);
    const struct option *option = option_named(name, typed);
    size_t given = values[0] != NULL,
           wanted = (size_t)(*option->values != '\0') + (strchr(option->values, ' ') != NULL);
    if (given > wanted && option->take != take_refusal)
        refuse("%s takes no value; see mpiexec --help-all", typed);
    bool takes_assignment = option->take == take_variable || option->take == take_common_variable;
    for (; given < wanted; given++) {
        if (given == 1 && takes_assignment && strchr(values[0], '='))
            break;
        if (queue->next == queue->count)
            refuse("%s lacks a value; it takes %s", typed, option->values);
        char *value = queue->words[queue->next++];
        values[given] = value ? value : duplicate_text(":");
    }
    if (option->implied)
        values[0] = duplicate_text(option->implied);
    reading->option = option;
    reading->typed = typed;
    if (option->take)
        option->take(reading, values);
    if (reading->file_to_insert)
        insert_file(reading, queue);
}

static void read_options(struct reading *reading, struct queue *queue)
{
    while (queue->next < queue->count) {
        const char *word = peek(queue);
        if (word && strcmp(word, "--") == 0) {
            queue->next++;
            return;
        }
        if (word && *word != '-')
            return;
        if (word)
            read_option(reading, queue);
        else if (reading->part->ranks == 0)
            queue->next++; /* options for all programs may stand on a line, or before a colon, of their own */
        else
            return;
    }
}

/* Beside a host file, -host chooses among its hosts, and takes their slots from it. */
static void settle_hosts(struct reading *reading)
{
    struct host_list *own = &reading->part->hosts, *file = &reading->host_file;
    if (reading->is_sequential) {
        file->is_cycled = true;
        file->slots_by_core = false;
    }
    if (own->count == 0) {
        *own = *file;
        *file = (struct host_list){0};
        return;
    }
    for (struct host_entry *entry = own->entries; entry < own->entries + own->count; entry++) {
        int slots = 0;
        for (size_t i = 0; i < file->count; i++)
            if (strcmp(file->entries[i].name, entry->name) == 0 && slots < MOST_RANKS)
                slots += file->entries[i].slots;
        if (entry->slots == 0)
            entry->slots = slots;
    }
    own->slots_by_core |= file->slots_by_core;
    host_list_clear(file);
}

static void read_part(struct reading *reading, struct queue *queue)
{
    struct part *part = job_add_part(reading->job);
    reading->part = part;
    read_options(reading, queue);
    for (; peek(queue); queue->next++)
        words_add(&part->arguments, peek(queue));
    if (part->arguments.count == 0)
        refuse("no program to run; see %s --help", program_invocation_short_name);
    settle_hosts(reading);
    part->abi = reading->abi;
    part->threads = reading->threads;
}

static void apply_common_choices(const struct reading *reading, struct part *part)
{
    struct words own = part->variables;
    part->variables = (struct words){0};
    words_add_all(&part->variables, reading->variables.items);
    for (size_t i = 0; i < own.count; i++)
        variables_put(&part->variables, own.items[i]);
    words_clear(&own);
    if (part->inheritance == INHERIT_USUAL)
        part->inheritance = reading->inheritance;
    if (!part->folder)
        part->folder = reading->folder;
    part->must_enter_folder = part->folder != NULL;
}

static struct job *read_queue(struct queue queue, struct reading reading)
{
    reading.job = job_create();
    read_part(&reading, &queue);
    while (queue.next < queue.count) {
        queue.next++;
        read_part(&reading, &queue);
    }
    if (reading.takes_defaults) {
        defaults_read(&reading);
        settle_hosts(&reading);
    }
    for (int i = 0; i < reading.job->part_count; i++)
        apply_common_choices(&reading, &reading.job->parts[i]);
    free(queue.words);
    return reading.job;
}

struct job *command_line_read(char *arguments[])
{
    struct queue queue = {0};
    for (; *arguments; arguments++)
        queue_add(&queue, strcmp(*arguments, ":") == 0 ? NULL : duplicate_text(*arguments));
    return read_queue(queue, (struct reading){.takes_defaults = true});
}

struct job *command_line_read_in_place(char *arguments[])
{
    struct queue queue = {0};
    for (; *arguments; arguments++)
        queue_add(&queue, duplicate_text(*arguments));
    return read_queue(queue, (struct reading){.is_in_place = true});
}

struct job *command_line_read_spawn(void)
{
    size_t bytes;
    const char *problem;
    char *words = read_whole(STDIN_FILENO, &bytes, &problem);
    if (!words)
        refuse("cannot read what to spawn: %s", problem);
    struct queue queue = {0};
    for (char *word = words; word < words + bytes; word += strlen(word) + 1)
        queue_add(&queue, *word == MARK_WORD ? duplicate_text(word + 1) : NULL);
    free(words);
    return read_queue(queue, (struct reading){0});
}
