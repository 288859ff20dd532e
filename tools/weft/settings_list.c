/* `weft settings`: the library's own table of settings, and what the environment makes of it. */
#include "command.h"
#include "grid.h"
#include "text.h"

#include "base/error.h"
#include "base/settings.h"
#include "coll/choices.h"
#include "transfer/ways.h"

#include <string.h>

enum { MEANING_WIDTH = 60 };

static struct text value_of(const struct setting *setting)
{
    struct text value;
    setting_format(setting, value.chars, sizeof value.chars);
    return value;
}

static void print_json(void)
{
    json_t *list = json_array();
    for (const struct setting *setting = setting_table; setting < setting_table + setting_count; setting++)
        json_array_append_new(list, json_pack("{ss so ss ss ss sb}", "name", setting->name, "value",
                                              json_untrusted(value_of(setting).chars), "default", setting->preset,
                                              "accepts", setting->accepts, "meaning", setting->meaning, "must_agree",
                                              setting->must_agree));
    output_json(json_pack("{so}", "settings", list), false);
}

/* Fills the last column, over as many rows as the words take. */
static void add_wrapped(struct grid *grid, const char *words)
{
    for (const char *space; strlen(words) > MEANING_WIDTH && (space = memrchr(words, ' ', MEANING_WIDTH + 1));
         words = space + 1) {
        grid_add(grid, "%.*s", (int)(space - words), words);
        grid_skip(grid, 3);
    }
    grid_add(grid, "%s", words);
}

static void print_table(void)
{
    struct grid grid = grid_new("llll", "SETTING|VALUE|DEFAULT|MEANING");
    for (const struct setting *setting = setting_table; setting < setting_table + setting_count; setting++) {
        grid_add(&grid, "%s", setting->name);
        grid_add(&grid, "%s", text_printable(value_of(setting).chars).chars);
        grid_add(&grid, "%s", setting->preset);
        add_wrapped(&grid, text_of("%s. Accepts %s%s.", setting->meaning, setting->accepts,
                                   setting->must_agree ? ", the same in all processes" : "")
                               .chars);
    }
    grid_print(&grid);
}

void settings_read_or_die(void)
{
    int rows[COLLECTIVE_COUNT], error = settings_read(true);
    if (!error)
        error = algorithms_parse(settings.algorithms, rows);
    struct way_list ways;
    if (!error)
        error = ways_parse(settings.ways, &ways);
    if (error) {
        char message[MPI_MAX_ERROR_STRING];
        error_describe(error, message);
        die("%s", text_printable(message).chars);
    }
}

void command_settings(const struct options *options)
{
    settings_read_or_die();
    if (options->json)
        print_json();
    else
        print_table();
}
