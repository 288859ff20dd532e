/* The options that set the processes' environment. */
#include "option_values.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

static void check_name(const char *name, size_t length)
{
    bool is_valid = length > 0 && !isdigit((unsigned char)*name);
    for (size_t i = 0; i < length; i++)
        is_valid &= isalnum((unsigned char)name[i]) || name[i] == '_';
    if (!is_valid)
        refuse("\"%.*s\" is not the name of a variable", (int)length, name);
}

/* A value of NULL stands for NAME=VALUE in one word. */
static void set(struct words *variables, char *values[])
{
    check_name(values[0], strcspn(values[0], "="));
    if (values[1])
        variables_set(variables, values[0], "%s", values[1]);
    else
        variables_put(variables, values[0]);
}

static void forward(struct words *variables, const char *name)
{
    size_t length = strlen(name);
    bool is_prefix = length > 1 && name[length - 1] == '*';
    length -= is_prefix;
    check_name(name, length);
    for (char **own = environ; *own; own++)
        if (strncmp(*own, name, length) == 0 && (is_prefix || (*own)[length] == '='))
            variables_put(variables, *own);
}

void take_variable(struct reading *reading, char *values[])
{
    set(&reading->part->variables, values);
}

void take_common_variable(struct reading *reading, char *values[])
{
    set(&reading->variables, values);
}

void take_export(struct reading *reading, char *values[])
{
    if (strchr(values[0], '='))
        set(&reading->variables, (char *[]){values[0], NULL});
    else
        forward(&reading->variables, values[0]);
}

static void forward_list(struct words *variables, const char *list)
{
    struct words names = words_split(list, ", ");
    for (size_t i = 0; i < names.count; i++)
        forward(variables, names.items[i]);
    words_clear(&names);
}

void take_variable_list(struct reading *reading, char *values[])
{
    reading->part->inheritance = INHERIT_NONE;
    forward_list(&reading->part->variables, values[0]);
}

void take_common_variable_list(struct reading *reading, char *values[])
{
    reading->inheritance = INHERIT_NONE;
    forward_list(&reading->variables, values[0]);
}

void take_inheritance(struct reading *reading, char *values[])
{
    reading->part->inheritance = is_one_of(values[0], "all") ? INHERIT_ALL : INHERIT_NONE;
}

void take_common_inheritance(struct reading *reading, char *values[])
{
    reading->inheritance = is_one_of(values[0], "all") ? INHERIT_ALL : INHERIT_NONE;
}

void take_removal(struct reading *reading, char *values[])
{
    struct words names = words_split(values[0], ", ");
    for (size_t i = 0; i < names.count; i++) {
        check_name(names.items[i], strcspn(names.items[i], "*"));
        words_add(&reading->variables, names.items[i]);
    }
    words_clear(&names);
}

/* Open MPI writes a separator other than the colon behind the name, as in FLAGS[,]. */
static void extend(struct reading *reading, char *values[], bool is_before)
{
    char *name = values[0], *bracket = strchr(name, '['), separator = ':';
    if (bracket && bracket[1]) {
        separator = bracket[1];
        *bracket = '\0';
    }
    check_name(name, strlen(name));
    const char *old = variables_get(&reading->variables, name);
    if (!old)
        old = getenv(name);
    if (!old || !*old)
        variables_set(&reading->variables, name, "%s", values[1]);
    else if (is_before)
        variables_set(&reading->variables, name, "%s%c%s", values[1], separator, old);
    else
        variables_set(&reading->variables, name, "%s%c%s", old, separator, values[1]);
}

void take_prepended(struct reading *reading, char *values[])
{
    extend(reading, values, true);
}

void take_appended(struct reading *reading, char *values[])
{
    extend(reading, values, false);
}
