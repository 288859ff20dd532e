/* The parsers of host lists, host files and rank files. A line of a host file is one of
 *
 *     NAME slots=4 max_slots=8     Open MPI
 *     NAME:4 ifhn=other user=me    Hydra and Intel MPI
 *     NAME 4 queue UNDEFINED       Grid Engine
 *     NAME,NAME[01-04]:2           a list as -host takes it
 *
 * and a line of a rank file is `rank 0=NAME slot=1:0-2`. */
#include "hosts.h"

#include "base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 255, MOST_ENTRIES = 1024 * 1024 };

struct host_entry *host_list_add(struct host_list *list, const char *name, int slots)
{
    bool is_full = (list->count & (list->count - 1)) == 0;
    if (is_full)
        list->entries = reallocate(list->entries, 2 * list->count + 1, sizeof *list->entries);
    list->entries[list->count] = (struct host_entry){.name = duplicate_text(name), .slots = slots};
    return &list->entries[list->count++];
}

void host_list_clear(struct host_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->entries[i].name);
        free(list->entries[i].cpus);
    }
    free(list->entries);
    *list = (struct host_list){0};
}

/* It goes to ssh, so it must not pass for an option. */
static char *check_name(const char *name)
{
    bool is_valid = *name && *name != '-' && strlen(name) <= LONGEST_NAME && name[strlen(name) - 1] != '@';
    for (const char *at = name; *at; at++)
        is_valid &= isalnum((unsigned char)*at) || strchr("-._@:", *at);
    return is_valid ? NULL : text_format("\"%.100s\" is not the name of a host", name);
}

static char *parse_slots(const char *text, int *slots)
{
    if (parse_number(text, MOST_RANKS, slots) && *slots > 0)
        return NULL;
    return text_format("\"%.100s\" is no count of slots from 1 to %d", text, MOST_RANKS);
}

static char *add_names(const char *pattern, int slots, struct host_list *list);

/* `range` is 7 or 01-04, of which the first number's width is kept. */
static char *add_range(const char *before, const char *range, const char *after, int slots, struct host_list *list)
{
    char first_text[10], last_text[10];
    int used = 0, first, last;
    if (sscanf(range, "%9[0-9]-%9[0-9]%n", first_text, last_text, &used) != 2 &&
        sscanf(range, "%9[0-9]%n", first_text, &used) == 1)
        memcpy(last_text, first_text, sizeof last_text);
    if (used == 0 || range[used] || !parse_number(first_text, INT32_MAX, &first) ||
        !parse_number(last_text, INT32_MAX, &last) || last < first)
        return text_format("\"%.100s\" is no range of hosts, such as 01-04", range);
    char *problem = NULL;
    for (int number = first; number <= last && !problem; number++) {
        char *name = text_format("%s%0*d%s", before, (int)strlen(first_text), number, after);
        problem = add_names(name, slots, list);
        free(name);
    }
    return problem;
}

static char *add_names(const char *pattern, int slots, struct host_list *list)
{
    if (list->count >= MOST_ENTRIES)
        return text_format("there are more than %d hosts", MOST_ENTRIES);
    const char *open = strchr(pattern, '['), *close = open ? strchr(open, ']') : NULL;
    if (!close || close == open + 1 || strlen(pattern) > 64 * LONGEST_NAME) {
        char *problem = check_name(pattern);
        if (!problem)
            host_list_add(list, pattern, slots);
        return problem;
    }
    char *before = text_format("%.*s", (int)(open - pattern), pattern);
    char *ranges = text_format("%.*s", (int)(close - open - 1), open + 1);
    char *problem = NULL, *rest = ranges;
    while (rest && !problem)
        problem = add_range(before, strsep(&rest, ","), close + 1, slots, list);
    free(ranges);
    free(before);
    return problem;
}

/* NAME or NAME:SLOTS. A name with several colons is an IPv6 address. */
static char *add_item(char *item, int slots, struct host_list *list)
{
    char *colon = strchr(item, ':');
    if (colon && colon == strrchr(item, ':')) {
        *colon = '\0';
        char *problem = strcmp(colon + 1, "*") == 0 ? NULL : parse_slots(colon + 1, &slots);
        if (problem)
            return problem;
    }
    return add_names(text_trim(item), slots, list);
}

/* Up to the first comma outside brackets. */
static size_t item_length(const char *text)
{
    bool is_in_brackets = false;
    size_t length = 0;
    for (; text[length] && (text[length] != ',' || is_in_brackets); length++)
        if (text[length] == '[' || text[length] == ']')
            is_in_brackets = text[length] == '[';
    return length;
}

static char *add_items(const char *text, int slots, struct host_list *list)
{
    char *problem = NULL;
    for (text += strspn(text, ", "); *text && !problem; text += strspn(text, ", ")) {
        size_t length = item_length(text);
        char *item = text_format("%.*s", (int)length, text);
        problem = add_item(item, slots, list);
        free(item);
        text += length;
    }
    return problem;
}

char *hosts_parse_option(const char *text, struct host_list *list)
{
    size_t before = list->count;
    char *problem = add_items(text, 0, list);
    if (!problem && list->count == before)
        return duplicate_text("it names no host");
    return problem;
}

/* Drops the comment, and the white space on either side of an equals sign or a colon. */
static struct words split_line(char *line)
{
    line[strcspn(line, "#")] = '\0';
    char *to = line;
    for (const char *from = line; *from;) {
        size_t blanks = strspn(from, " \t");
        if (blanks == 0) {
            *to++ = *from++;
            continue;
        }
        from += blanks;
        bool is_after_joint = to > line && (to[-1] == '=' || to[-1] == ':');
        if (!is_after_joint && *from != '=' && *from != ':')
            *to++ = ' ';
    }
    *to = '\0';
    return words_split(line, " ");
}

struct host_keys {
    int slots, most_slots;
    const char *user, *cpus;
};

static char *read_key(char *word, struct host_keys *keys)
{
    char *value = strchr(word, '=');
    *value++ = '\0';
    if (is_one_of(word, "slots cpu cpus count ncpus"))
        return parse_slots(value, &keys->slots);
    if (is_one_of(word, "max_slots max-slots slots_max slots-max max_cpu max-cpu max_count max-count"))
        return parse_slots(value, &keys->most_slots);
    if (is_one_of(word, "user username user_name user-name"))
        keys->user = value;
    else if (is_one_of(word, "slot"))
        keys->cpus = value;
    else if (!is_one_of(word, "ifhn binding boards sockets sockets_per_board cores cores_per_socket"))
        return text_format("\"%.100s\" is no key of a host; there are slots, max_slots and user", word);
    return NULL;
}

static char *read_host_line(const struct words *words, struct host_list *list)
{
    struct host_keys keys = {0};
    char *problem = NULL;
    bool is_grid_engine = words->count > 1 && parse_number(words->items[1], MOST_RANKS, &keys.slots);
    if (is_grid_engine)
        problem = parse_slots(words->items[1], &keys.slots);
    size_t names = is_grid_engine ? 1 : words->count;
    for (size_t i = words->count - 1; i > 0 && !problem && strchr(words->items[i], '='); i--) {
        problem = read_key(words->items[i], &keys);
        names = names < i ? names : i;
    }
    if (!problem && keys.cpus)
        return duplicate_text("it has slot=, which is for rank files; a host file takes slots=");
    size_t first = list->count;
    for (size_t i = 0; i < names && !problem; i++)
        problem = add_items(words->items[i], keys.slots ? keys.slots : keys.most_slots, list);
    for (size_t i = first; i < list->count && !problem; i++) {
        struct host_entry *entry = &list->entries[i];
        entry->most_slots = keys.most_slots;
        if (keys.user) {
            char *name = text_format("%s@%s", keys.user, entry->name);
            free(entry->name);
            entry->name = name;
            problem = check_name(name);
        }
    }
    return problem;
}

/* The entry's slots hold the rank, until all lines are read. */
static char *read_rank_line(const struct words *words, struct host_list *list)
{
    char *name = words->count > 1 ? strchr(words->items[1], '=') : NULL;
    int rank;
    if (!name || !is_one_of(words->items[0], "rank"))
        return duplicate_text("it should read like \"rank 0=NAME slot=0-3\"");
    *name++ = '\0';
    if (!parse_number(words->items[1], MOST_ENTRIES - 1, &rank))
        return text_format("\"%.100s\" is no rank from 0 to %d", words->items[1], MOST_ENTRIES - 1);
    int place;
    bool is_relative = starts_with(name, "+n") && parse_number(name + 2, MOST_ENTRIES, &place);
    char *problem = is_relative ? NULL : check_name(name);
    if (problem)
        return problem;
    struct host_entry *entry = host_list_add(list, name, rank);
    for (size_t i = 2; i < words->count; i++) {
        const char *word = words->items[i], *value = strchr(word, '=');
        bool is_slot =
            strncasecmp(word, "slot=", strlen("slot=")) == 0 || strncasecmp(word, "slots=", strlen("slots=")) == 0;
        if (!is_slot || i > 2 || !value[1] || value[1 + strspn(value + 1, "0123456789:,;-*")])
            return text_format("\"%.100s\" should read like slot=0-3 or slot=PACKAGE:CORES", word);
        entry->cpus = duplicate_text(value + 1);
    }
    return NULL;
}

static char *read_lines(const char *text, char *(*read_line)(const struct words *, struct host_list *),
                        struct host_list *list)
{
    size_t before = list->count;
    char *copy = duplicate_text(text), *rest = copy, *message = NULL;
    for (int number = 1; rest && !message; number++) {
        struct words words = split_line(strsep(&rest, "\n"));
        char *problem = words.count > 0 ? read_line(&words, list) : NULL;
        if (problem)
            message = text_format("line %d: %s", number, problem);
        free(problem);
        words_clear(&words);
    }
    free(copy);
    if (!message && list->count == before)
        return duplicate_text("it names no host");
    return message;
}

char *hosts_parse_file(const char *text, struct host_list *list)
{
    return read_lines(text, read_host_line, list);
}

static int compare_slots(const void *first, const void *second)
{
    return ((const struct host_entry *)first)->slots - ((const struct host_entry *)second)->slots;
}

char *hosts_parse_rank_file(const char *text, struct host_list *list)
{
    char *problem = read_lines(text, read_rank_line, list);
    if (problem)
        return problem;
    qsort(list->entries, list->count, sizeof *list->entries, compare_slots);
    for (int rank = 0; rank < (int)list->count; rank++) {
        if (list->entries[rank].slots < rank)
            return text_format("it places rank %d twice", rank - 1);
        if (list->entries[rank].slots > rank)
            return text_format("it does not place rank %d", rank);
        list->entries[rank].slots = 1;
    }
    list->is_cycled = true;
    return NULL;
}
