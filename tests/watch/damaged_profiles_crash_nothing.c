/* Damages a profile at random, and has `weft report` read it. That must give a sound report, or one line that says
 * what is wrong. Usage: THIS WEFT-COMMAND PROFILE SEED CASES */
#include "harness.h"

#include <fcntl.h>
#include <jansson.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_OUTPUT = 1 << 20 };

static uint64_t seed;

static size_t draw(size_t bound)
{
    return random_next(&seed) % bound;
}

static json_t *odd_value(void)
{
    static const char *const values[] = {"null",       "true",
                                         "0",          "-1",
                                         "3",          "0.0",
                                         "1e-320",     "1e9",
                                         "9e17",       "1e308",
                                         "-1e308",     "2147483647",
                                         "2147483648", "9223372036854775807",
                                         "\"\"",       "\"<b>\\u001b%s%n\"",
                                         "[]",         "{}",
                                         "[{}]",       "{\"0\":{}}"};
    return json_loads(values[draw(sizeof values / sizeof *values)], JSON_DECODE_ANY, NULL);
}

static const char *odd_key(void)
{
    static const char *const keys[] = {"",
                                       "0",
                                       "-1",
                                       "99999999999999999999",
                                       "<b>\x1b%s%n",
                                       "sites",
                                       "callers",
                                       "waited",
                                       "bytes",
                                       "thread_seconds",
                                       "seconds_without_core",
                                       "collisions",
                                       "started",
                                       "program",
                                       "host",
                                       "unfinished"};
    return keys[draw(sizeof keys / sizeof *keys)];
}

static const char *random_key_of(json_t *object)
{
    void *member = json_object_iter(object);
    for (size_t skipped = draw(json_object_size(object)); skipped > 0; skipped--)
        member = json_object_iter_next(object, member);
    return json_object_iter_key(member);
}

/* Walks down at random, and changes one thing. */
static void damage(json_t *value)
{
    if (json_array_size(value) > 0) {
        size_t place = draw(json_array_size(value));
        if (draw(8) > 0)
            damage(json_array_get(value, place));
        else if (draw(2) > 0)
            json_array_append_new(value, json_deep_copy(json_array_get(value, place)));
        else
            json_array_remove(value, place);
    } else if (json_object_size(value) > 0) {
        const char *key = random_key_of(value);
        json_t *member = json_object_get(value, key);
        if (json_object_size(member) + json_array_size(member) > 0 && draw(8) > 0)
            damage(member);
        else if (draw(4) == 0)
            json_object_set_new(value, odd_key(), draw(2) > 0 ? odd_value() : json_deep_copy(member));
        else if (draw(8) == 0)
            json_object_del(value, key);
        else
            json_object_set_new(value, key, odd_value());
    }
}

static void write_damaged(const json_t *sound, const char *path)
{
    json_t *profile = json_deep_copy(sound);
    for (size_t changes = 1 + draw(12); changes > 0; changes--)
        damage(draw(16) > 0 ? json_object_get(profile, "ranks") : profile);
    char *text = json_dumps(profile, JSON_COMPACT);
    size_t bytes = strlen(text);
    if (draw(8) == 0)
        text[draw(bytes)] = (char)draw(256);
    if (draw(16) == 0)
        bytes = draw(bytes);
    FILE *file = fopen(path, "we");
    CHECK(file && fwrite(text, 1, bytes, file) == bytes && fclose(file) == 0);
    free(text);
    json_decref(profile);
}

static const char *contents_of(const char *path)
{
    static char text[LONGEST_OUTPUT];
    FILE *file = fopen(path, "re");
    CHECK(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

/* Returns whether it gave a report, which is then in output.txt. */
static bool reports(char *const command[])
{
    pid_t child;
    int status;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "output.txt", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "errors.txt", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    CHECK_EQUAL(posix_spawn(&child, command[0], &files, NULL, command, environ), 0);
    posix_spawn_file_actions_destroy(&files);
    CHECK_EQUAL(waitpid(child, &status, 0), child);

    const char *errors = contents_of("errors.txt");
    bool is_one_message = strncmp(errors, "weft: ", 6) == 0 && strchr(errors, '\n') == errors + strlen(errors) - 1;
    bool is_refusal = WIFEXITED(status) && WEXITSTATUS(status) == 1 && is_one_message;
    if (!is_refusal && (status != 0 || *errors))
        test_failed(__FILE__, __LINE__, "damaged.json gave the wait status %d, and: %s", status, errors);
    return !is_refusal;
}

static void check_no_odd_figure(const char *text)
{
    CHECK(!strstr(text, "nan") && !strstr(text, "inf%") && !strstr(text, "=inf"));
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 5);
    json_t *sound = json_load_file(argv[2], 0, NULL);
    CHECK(sound);
    seed = strtoull(argv[3], NULL, 10);
    long cases = strtol(argv[4], NULL, 10), accepted = 0;
    for (long i = 0; i < cases; i++) {
        write_damaged(sound, "damaged.json");
        if (!reports((char *[]){argv[1], "report", "damaged.json", "--html", "page.html", NULL}))
            continue;
        accepted++;
        check_no_odd_figure(contents_of("output.txt"));
        CHECK(!strchr(contents_of("output.txt"), '\x1b'));
        check_no_odd_figure(contents_of("page.html"));
        CHECK(!strstr(contents_of("page.html"), "<b>\x1b"));

        char *other = i % 2 ? argv[2] : NULL;
        CHECK(reports((char *[]){argv[1], "report", "--json", "damaged.json", other, NULL}));
        json_t *report = json_load_file("output.txt", 0, NULL);
        CHECK(json_object_get(report, "seconds_in_mpi") && json_is_array(json_object_get(report, "calls")));
        json_decref(report);
    }
    CHECK(accepted > cases / 10 && accepted < cases); /* or else the damage is too heavy or too light to show much */
    json_decref(sound);
    return EXIT_SUCCESS;
}
