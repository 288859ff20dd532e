#include "transfer/ways.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

#define WAY_DESCRIPTION(way, name, meaning, ...) [way] = {name, meaning},
const struct way_description way_descriptions[WAY_COUNT] = {FOR_EACH_WAY(WAY_DESCRIPTION)};

static void add_once(struct way_list *list, enum way way)
{
    for (int place = 0; place < list->count; place++)
        if (list->ways[place] == way)
            return;
    list->ways[list->count++] = way;
}

static int add_named(struct way_list *list, const char *name, size_t length)
{
    char valid[MPI_MAX_ERROR_STRING] = "";
    for (enum way way = 0; way < WAY_COUNT; way++) {
        const char *known = way_descriptions[way].name;
        if (strlen(known) == length && memcmp(name, known, length) == 0) {
            add_once(list, way);
            return MPI_SUCCESS;
        }
        text_append(valid, sizeof valid, ", ", known);
    }
    return fail(MPI_ERR_ARG, "WEFT_WAYS has \"%.*s\"; it accepts auto, or some of these with commas between: %s",
                (int)min_size(length, 64), name, valid);
}

int ways_parse(const char *text, struct way_list *list)
{
    list->count = 0;
    text += strspn(text, ",");
    while (*text) {
        size_t length = strcspn(text, ",");
        TRY(add_named(list, text, length));
        text += length;
        text += strspn(text, ",");
    }
    return MPI_SUCCESS;
}
