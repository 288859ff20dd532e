/* Finds a profile's JSON: in its file, or if the job never wrote that, in the parts that its processes saved. */
#include "profile.h"

#include "base/error.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <string.h>

enum { PEEKED_BYTES = 64 };

/* A pipe cannot be rewound, so the parser gets the bytes that were peeked at, and then the rest. */
struct peeked_file {
    FILE *stream;
    char start[PEEKED_BYTES + 1];
    size_t unread;
};

static size_t read_more(void *buffer, size_t capacity, void *state)
{
    struct peeked_file *file = state;
    if (file->unread == 0)
        return fread(buffer, 1, capacity, file->stream);
    size_t bytes = min_size(file->unread, capacity);
    memcpy(buffer, file->start, bytes);
    file->unread -= bytes;
    memmove(file->start, file->start + bytes, file->unread);
    return bytes;
}

static json_t *read_json(const char *path)
{
    struct text name = text_printable(path);
    struct peeked_file file = {.stream = fopen(path, "re")};
    if (file.stream)
        file.unread = fread(file.start, 1, PEEKED_BYTES, file.stream);
    if (!file.stream || ferror(file.stream))
        die("cannot read %s: %s", name.chars, strerror(errno));
    if (file.unread == 0)
        die("%s is no profile: it is empty", name.chars);
    /* A trace can be large enough that parsing it would take gigabytes. */
    if (strstr(file.start, "\"traceEvents\""))
        die("%s is no profile of Weft's, but a trace; Perfetto opens it, and WEFT_PROFILE makes a profile", name.chars);

    json_error_t error;
    json_t *json = json_load_callback(read_more, &file, 0, &error);
    fclose(file.stream);
    if (!json)
        die("%s is no profile, or is damaged: line %d: %s", name.chars, error.line, text_printable(error.text).chars);
    return json;
}

static bool is_name_of_part(const char *name)
{
    return isdigit((unsigned char)*name) && strcmp(name + strspn(name, "0123456789"), ".json") == 0;
}

/* Parts of other runs may lie there too. */
static void add_parts(json_t *profile, const char *path)
{
    json_t *ranks = json_array();
    int parts = 0;
    DIR *folder = opendir(text_of("%s.parts", path).chars);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (!is_name_of_part(entry->d_name))
            continue;
        json_t *part = read_json(text_of("%s.parts/%s", path, entry->d_name).chars);
        if (strcmp(text_in(part, "run"), text_in(profile, "run")) == 0) {
            json_array_extend(ranks, json_object_get(part, "ranks"));
            parts++;
        }
        json_decref(part);
    }
    if (folder)
        closedir(folder);
    if (parts == 0)
        die("%s holds no figures: its job has not reached MPI_Finalize, and has saved nothing in %s.parts, as it does "
            "after its first second",
            text_printable(path).chars, text_printable(path).chars);
    json_object_set_new(profile, "ranks", ranks);
    json_object_set_new(profile, "parts", json_integer(parts));
}

json_t *profile_load(const char *path)
{
    json_t *json = read_json(path);
    if (json_is_true(json_object_get(json, "unfinished")))
        add_parts(json, path);
    return json;
}
