/* The options that say what runs, and for how long. */
#include "option_values.h"

#include "base/text.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

void refuse_value(const struct reading *reading, const char *value, const char *accepted)
{
    refuse("%s is \"%.200s\"; it accepts %s", reading->typed, value, accepted);
}

void take_count(struct reading *reading, char *values[])
{
    reading->part->ranks = count_or_refuse(reading->typed, values[0], MOST_RANKS);
}

void take_ranks_per_process(struct reading *reading, char *values[])
{
    if (is_one_of(text_trim(values[0]), "auto"))
        reading->threads = AUTOMATIC_THREADS;
    else if (!parse_number(values[0], MOST_THREADS, &reading->threads) || reading->threads == 0)
        refuse_value(reading, values[0], "auto or a number from 1 to 16384");
}

void take_soft(struct reading *reading, char *values[])
{
    reading->part->soft_counts = values[0];
}

void take_abi(struct reading *reading, char *values[])
{
    const char *name = text_trim(values[0]);
    if (is_one_of(name, "mpich intel"))
        reading->abi = ABI_MPICH;
    else if (is_one_of(name, "openmpi ompi open-mpi"))
        reading->abi = ABI_OPENMPI;
    else if (is_one_of(name, "standard"))
        reading->abi = ABI_STANDARD;
    else
        refuse_value(reading, name, "mpich, openmpi or standard");
}

void take_folder(struct reading *reading, char *values[])
{
    reading->part->folder = values[0];
}

void take_common_folder(struct reading *reading, char *values[])
{
    reading->folder = values[0];
}

void take_path(struct reading *reading, char *values[])
{
    reading->part->search_path = values[0];
}

void take_architecture(struct reading *reading, char *values[])
{
    struct utsname system;
    uname(&system);
    if (strcmp(values[0], system.machine) != 0)
        refuse("%s is \"%.200s\", but this host is %s", reading->typed, values[0], system.machine);
}

void take_config_file(struct reading *reading, char *values[])
{
    reading->file_to_insert = values[0];
    reading->file_has_programs = true;
}

void take_option_file(struct reading *reading, char *values[])
{
    reading->file_to_insert = values[0];
    reading->file_has_programs = false;
}

void take_universe_size(struct reading *reading, char *values[])
{
    if (is_one_of(values[0], "system"))
        reading->job->universe_size = 0;
    else if (is_one_of(values[0], "infinite"))
        reading->job->universe_size = MOST_RANKS;
    else
        reading->job->universe_size = count_or_refuse(reading->typed, values[0], MOST_RANKS);
}

void take_umask(struct reading *reading, char *values[])
{
    char *end;
    long mask = strtol(values[0], &end, 8);
    if (end == values[0] || *end || mask < 0 || mask > 0777)
        refuse_value(reading, values[0], "an octal number from 0 to 777");
    umask((mode_t)mask);
}

void take_error_handler(struct reading *reading, char *values[])
{
    if (!is_one_of(values[0], "mpi_errors_are_fatal fatal"))
        refuse_value(reading, values[0], "mpi_errors_are_fatal");
}

static int seconds_or_refuse(const struct reading *reading, const char *value)
{
    int seconds;
    if (!parse_number(value, INT_MAX, &seconds))
        refuse_value(reading, value, "a whole number of seconds");
    return seconds;
}

void take_timeout(struct reading *reading, char *values[])
{
    reading->job->timeout = seconds_or_refuse(reading, values[0]);
    reading->has_timeout = true;
}

void take_grace(struct reading *reading, char *values[])
{
    reading->job->grace = seconds_or_refuse(reading, values[0]);
}

void take_survival(struct reading *reading, char *values[])
{
    bool is_on = strcmp(values[0], "ulfm") == 0 || strcmp(values[0], "mpi") == 0;
    if (!is_on && strcmp(values[0], "no") != 0)
        refuse("%s is \"%.200s\"; it accepts ulfm, mpi or no", reading->typed, values[0]);
    reading->job->survives = is_on;
}

void take_show(struct reading *reading, char *values[] UNUSED)
{
    reading->job->is_only_shown = true;
}

void take_refusal(struct reading *reading, char *values[] UNUSED)
{
    refuse("%s is not supported. %s", reading->typed, reading->option->meaning);
}
