/* `weft ways` and `weft algorithms`: the tables from which the library chooses, and which a setting can force. */
#include "command.h"
#include "grid.h"
#include "text.h"

#include "coll/choices.h"
#include "transfer/ways.h"

void command_ways(const struct options *options)
{
    if (options->json) {
        json_t *list = json_array();
        for (const struct way_description *way = way_descriptions; way < way_descriptions + WAY_COUNT; way++)
            json_array_append_new(list, json_pack("{ss ss}", "name", way->name, "meaning", way->meaning));
        output_json(json_pack("{so}", "ways", list), false);
        return;
    }
    struct grid grid = grid_new("ll", "WAY|HOW THE DATA MOVES");
    for (const struct way_description *way = way_descriptions; way < way_descriptions + WAY_COUNT; way++) {
        grid_add(&grid, "%s", way->name);
        grid_add(&grid, "%s", way->meaning);
    }
    grid_print(&grid);
}

static json_t *algorithms_of(int collective)
{
    json_t *names = json_array();
    for (const struct algorithm_name *row = algorithm_names; row < algorithm_names + ALGORITHM_COUNT; row++)
        if ((int)row->kind == collective)
            json_array_append_new(names, json_string(row->name));
    return names;
}

void command_algorithms(const struct options *options)
{
    json_t *table = json_object(), *names;
    for (int collective = 0; collective < COLLECTIVE_COUNT; collective++)
        json_object_set_new(table, collective_names[collective], algorithms_of(collective));
    if (options->json) {
        output_json(json_pack("{so}", "algorithms", table), false);
        return;
    }
    struct grid grid = grid_new("ll", "COLLECTIVE|ALGORITHMS");
    const char *collective;
    json_object_foreach (table, collective, names) {
        struct text list = {""};
        for (size_t i = 0; i < json_array_size(names); i++)
            text_list(&list, ", ", json_string_value(json_array_get(names, i)));
        grid_add(&grid, "%s", collective);
        grid_add(&grid, "%s", list.chars);
    }
    grid_print(&grid);
    json_decref(table);
}
