/* The options about input, output and reports. */
#include "option_values.h"

#include <string.h>

void take_input(struct reading *reading, char *values[])
{
    if (is_one_of(values[0], "all"))
        reading->job->input_rank = INPUT_TO_ALL;
    else if (is_one_of(values[0], "none"))
        reading->job->input_rank = INPUT_TO_NONE;
    else if (!parse_number(values[0], MOST_RANKS, &reading->job->input_rank))
        refuse_value(reading, values[0], "one rank, all or none");
}

void take_label(struct reading *reading, char *values[])
{
    reading->job->output.label = duplicate_text(values[0]);
}

void take_output_file(struct reading *reading, char *values[])
{
    reading->job->output.files[STANDARD_OUTPUT] = values[0];
}

void take_error_file(struct reading *reading, char *values[])
{
    reading->job->output.files[STANDARD_ERROR] = values[0];
}

/* Names the files by a path, whose percent signs mean nothing, and an ending for each stream. */
static void write_to_files(struct reading *reading, const char *path, const char *output, const char *errors)
{
    if (!*path)
        refuse_value(reading, path, "the name of a file or a folder");
    char *escaped = allocate(2 * strlen(path) + 1), *end = escaped;
    for (; *path; path++) {
        if (*path == '%')
            *end++ = '%';
        *end++ = *path;
    }
    *end = '\0';
    reading->job->output.files[STANDARD_OUTPUT] = text_format("%s%s", escaped, output);
    reading->job->output.files[STANDARD_ERROR] = text_format("%s%s", escaped, errors);
    reading->job->output.copies = true;
    free(escaped);
}

static void write_to_folder(struct reading *reading, const char *path)
{
    write_to_files(reading, path, "/%j/rank.%r/stdout", "/%j/rank.%r/stderr");
}

void take_output_folder(struct reading *reading, char *values[])
{
    char *colon = strrchr(values[0], ':');
    bool is_only_there = colon && is_one_of(colon + 1, "nocopy");
    if (is_only_there)
        *colon = '\0';
    write_to_folder(reading, values[0]);
    reading->job->output.copies = !is_only_there;
}

static void add_to_label(struct output_choices *output, const char *before, const char *after)
{
    char *old = output->label;
    output->label = text_format("%s%s%s", before, old ? old : "", after);
    free(old);
}

void take_output(struct reading *reading, char *values[])
{
    struct output_choices *output = &reading->job->output;
    struct words words = words_split(values[0], ",:");
    for (size_t i = 0; i < words.count; i++) {
        char *value = words.items[i];
        const char *key = strsep(&value, "=");
        if (is_one_of(key, "tag tag-detailed tag-fullname"))
            add_to_label(output, "", "[%j,%r]<%s>: ");
        else if (is_one_of(key, "rank"))
            add_to_label(output, "", "[%r]<%s>: ");
        else if (is_one_of(key, "timestamp"))
            add_to_label(output, "[%t] ", "");
        else if (is_one_of(key, "merge merge-stderr-to-stdout"))
            output->merges = true;
        else if (is_one_of(key, "raw"))
            output->is_raw = true;
        else if (is_one_of(key, "copy nocopy"))
            output->copies = is_one_of(key, "copy");
        else if (value && is_one_of(key, "dir directory"))
            write_to_folder(reading, value);
        else if (value && is_one_of(key, "file filename"))
            write_to_files(reading, value, ".%j.%r.out", ".%j.%r.err");
        else
            refuse_value(reading, key, "tag, rank, timestamp, merge, raw, nocopy, dir=FOLDER and file=NAME");
    }
    words_clear(&words);
}

void take_display(struct reading *reading, char *values[])
{
    struct words words = words_split(values[0], ",");
    for (size_t i = 0; i < words.count; i++) {
        if (is_one_of(words.items[i], "bind bindings"))
            reading->job->binding.is_reported = true;
        else if (is_one_of(words.items[i], "map map-devel allocation alloc"))
            reading->job->shows_plan = true;
        else if (is_one_of(words.items[i], "statuses"))
            reading->job->shows_statuses = true;
        else
            refuse_value(reading, words.items[i], "bind, map, allocation and statuses");
    }
    words_clear(&words);
}
