#include "watch/file_mappings.h"

#include "base/memory.h"

#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each thread rank lengthens the maps and asks about its own files, so one reading must serve many questions. */
static struct {
    pid_t process;
    struct file_mapping *mappings; /* by address */
    size_t count, room;
} reading;

static void add_mapping(struct file_mapping mapping)
{
    if (reading.count == reading.room) {
        reading.room = 2 * reading.room + 1;
        reading.mappings = reallocate(reading.mappings, reading.room, sizeof mapping);
    }
    reading.mappings[reading.count++] = mapping;
}

static void add_mappings(FILE *maps)
{
    char line[PATH_MAX + 128];
    struct file_mapping mapping = {0};
    uint64_t first_page_before = 0; /* the inode of the line before, if that maps a file's first page */
    while (fgets(line, sizeof line, maps)) {
        char access[5] = "";
        uint64_t offset = 0;
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64, &mapping.start, &mapping.end, access,
               &offset, &mapping.inode);
        bool is_first_page_again = access[2] == 'x' && mapping.inode == first_page_before; /* as code */
        if (offset == 0 && !is_first_page_again)
            mapping.base = mapping.start;
        first_page_before = offset == 0 ? mapping.inode : 0;

        char *path = strchr(line, '/');
        if (!path)
            continue;
        path[strcspn(path, "\n")] = '\0';
        mapping.path = duplicate_text(path);
        add_mapping(mapping);
    }
}

static void read_maps(pid_t process)
{
    while (reading.count > 0)
        free(reading.mappings[--reading.count].path);
    char name[sizeof "/proc/-2147483648/maps"];
    snprintf(name, sizeof name, "/proc/%d/maps", (int)process);
    FILE *maps = fopen(name, "re");
    if (maps) {
        add_mappings(maps);
        fclose(maps);
    }
    reading.process = process;
}

static int compare_with_mapping(const void *key, const void *element)
{
    uint64_t address = *(const uint64_t *)key;
    const struct file_mapping *mapping = element;
    return address < mapping->start ? -1 : address >= mapping->end;
}

static const struct file_mapping *look_up(uint64_t address)
{
    if (reading.count == 0)
        return NULL;
    return bsearch(&address, reading.mappings, reading.count, sizeof *reading.mappings, compare_with_mapping);
}

/* A library may have given way to another at the same address. */
static bool is_still_there(pid_t process, const struct file_mapping *mapping)
{
    char name[sizeof "/proc/-2147483648/map_files/0123456789abcdef-0123456789abcdef"], path[PATH_MAX] = "";
    snprintf(name, sizeof name, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, (int)process, mapping->start, mapping->end);
    return readlink(name, path, sizeof path - 1) > 0 && strcmp(path, mapping->path) == 0;
}

const struct file_mapping *file_mapping_at(pid_t process, uint64_t address)
{
    if (address == 0) /* with which every walk of a whole stack ends */
        return NULL;
    const struct file_mapping *known = reading.process == process ? look_up(address) : NULL;
    if (known && is_still_there(process, known))
        return known;
    read_maps(process);
    return look_up(address);
}
