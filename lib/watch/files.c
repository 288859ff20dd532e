#include "watch/files.h"

#include "base/memory.h"
#include "coll/collective.h"
#include "comm/channel.h"
#include "comm/comm.h"
#include "runtime/job.h"
#include "watch/profile.h"
#include "watch/stopwatch.h"
#include "watch/trace.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
    const char *setting;
    char path[LONGEST_SETTING + 32]; /* empty if the file is not wanted */
    FILE *stream;                    /* in process 0 */
};

static struct output profile = {.setting = "WEFT_PROFILE"}, trace = {.setting = "WEFT_TRACE"};

static pthread_mutex_t parts_lock = PTHREAD_MUTEX_INITIALIZER;
static char *parts_folder;   /* absolute, since the program may change its folder; NULL once no part is wanted */
static double next_save = 1; /* in seconds since the start */

static int error_cannot_write(const struct output *output)
{
    return fail(MPI_ERR_IO, "cannot write \"%.300s\", which %s names: %s", output->path, output->setting,
                strerror(errno));
}

/* As opposed to a pipe or a terminal. One that is not there yet will be. */
static bool is_plain_file(const char *path)
{
    struct stat status;
    return lstat(path, &status) != 0 || S_ISREG(status.st_mode) ||
           (stat(path, &status) == 0 && S_ISREG(status.st_mode) && strncmp(path, "/dev/", 5) != 0);
}

/* A spawned job has inherited its parent's setting, and must not overwrite its parent's file. */
static int open_output(struct output *output, const char *path)
{
    if (*path && job.parent_port && is_plain_file(path))
        snprintf(output->path, sizeof output->path, "%s.spawned-%08" PRIx32, path,
                 (uint32_t)job_identity_of(job.process));
    else
        snprintf(output->path, sizeof output->path, "%s", path);
    if (!*path || job.rank != 0)
        return MPI_SUCCESS;
    output->stream = fopen(output->path, "we");
    if (output->stream)
        return MPI_SUCCESS;
    if (!job.parent_port)
        return error_cannot_write(output);
    warning("this spawned job cannot write \"%.300s\": %s", output->path, strerror(errno));
    return MPI_SUCCESS;
}

static void choose_parts_folder(void)
{
    char here[PATH_MAX] = "";
    if (profile.path[0] != '/' && !getcwd(here, sizeof here))
        return;
    size_t bytes = strlen(here) + strlen(profile.path) + sizeof "/.parts";
    parts_folder = allocate(bytes);
    snprintf(parts_folder, bytes, "%s/%s.parts", here, profile.path);
}

static int write_heading_alone(void)
{
    json_t *heading = profile_heading();
    json_object_set_new(heading, "unfinished", json_true());
    json_dumpf(heading, profile.stream, PROFILE_JSON_FORMAT);
    json_decref(heading);
    return fflush(profile.stream) == 0 ? MPI_SUCCESS : error_cannot_write(&profile);
}

int files_open(void)
{
    static bool were_opened; /* a session may start the library again after MPI_Finalize */
    if (were_opened)
        return MPI_SUCCESS;
    were_opened = true;
    TRY(open_output(&profile, settings.profile));
    TRY(open_output(&trace, settings.trace));
    if (!*profile.path || !is_plain_file(profile.path))
        return MPI_SUCCESS;
    choose_parts_folder();
    return profile.stream ? write_heading_alone() : MPI_SUCCESS;
}

/* The job may be killed at any moment, so a part gets its name only when it is whole. */
static bool write_part(void)
{
    char draft[PATH_MAX], part[PATH_MAX];
    snprintf(draft, sizeof draft, "%s/%d.draft", parts_folder, job.rank);
    snprintf(part, sizeof part, "%s/%d.json", parts_folder, job.rank);
    if (mkdir(parts_folder, 0777) != 0 && errno != EEXIST)
        return false;
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    return descriptor >= 0 && profile_write_own(descriptor) && rename(draft, part) == 0;
}

/* Needs the lock. */
static void stop_saving_parts(void)
{
    free(parts_folder);
    parts_folder = NULL;
}

void files_save_part(void)
{
    pthread_mutex_lock(&parts_lock);
    if (parts_folder && !write_part()) {
        warning(
            "cannot write in \"%.300s\": %s; unless the job reaches MPI_Finalize, its profile will lack this process",
            parts_folder, strerror(errno));
        stop_saving_parts();
    }
    pthread_mutex_unlock(&parts_lock);
}

/* Ever more rarely, so that at most a second or a fifth of the run is lost. */
void files_save_part_if_due(void)
{
    if (!*profile.path)
        return;
    double seconds = stopwatch_read().seconds;
    if (seconds < next_save)
        return;
    next_save = seconds < 4 ? seconds + 1 : seconds * 1.25;
    files_save_part();
}

/* Process 0 also removes what killed runs have left. Whoever finds the folder empty removes that. */
static void remove_parts(void)
{
    pthread_mutex_lock(&parts_lock);
    DIR *folder = parts_folder ? opendir(parts_folder) : NULL;
    if (folder) {
        char own[sizeof "2147483647.json"];
        snprintf(own, sizeof own, "%d.json", job.rank);
        unlinkat(dirfd(folder), own, 0);
        for (const struct dirent *entry; job.rank == 0 && (entry = readdir(folder));) {
            const char *ending = entry->d_name + strspn(entry->d_name, "0123456789");
            if (ending > entry->d_name && (strcmp(ending, ".json") == 0 || strcmp(ending, ".draft") == 0))
                unlinkat(dirfd(folder), entry->d_name, 0);
        }
        closedir(folder);
        rmdir(parts_folder);
    }
    stop_saving_parts();
    pthread_mutex_unlock(&parts_lock);
}

/* A process's elements of a file's array, each after a comma. */
struct elements {
    char *text;
    size_t bytes;
};

static struct elements own_ranks(void)
{
    struct elements elements;
    FILE *stream = open_memstream(&elements.text, &elements.bytes);
    json_t *ranks = profile_of_own_ranks();
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        fputs(",\n", stream);
        json_dumpf(json_array_get(ranks, i), stream, PROFILE_JSON_FORMAT);
    }
    json_decref(ranks);
    fclose(stream);
    return elements;
}

static struct elements own_events(int64_t origin)
{
    struct elements elements;
    FILE *stream = open_memstream(&elements.text, &elements.bytes);
    trace_print(stream, origin);
    fclose(stream);
    return elements;
}

/* Each process waits to be asked, so that process 0 holds one process's text at a time. */
static int send_elements(const struct channel *channel, address_t to, struct elements elements)
{
    TRY(channel_receive(channel, to, buffer_of_bytes(NULL, 0)));
    TRY(channel_send(channel, to, buffer_of_bytes(&elements.bytes, sizeof elements.bytes)));
    return channel_send(channel, to, buffer_of_bytes(elements.text, elements.bytes));
}

static int fetch_elements(const struct channel *channel, address_t from, struct elements *elements)
{
    TRY(channel_swap(channel, from, buffer_of_bytes(NULL, 0), buffer_of_bytes(&elements->bytes, sizeof(size_t))));
    elements->text = reallocate(elements->text, elements->bytes + 1, 1);
    return channel_receive(channel, from, buffer_of_bytes(elements->text, elements->bytes));
}

/* Collective. Completes an array that process 0 has begun, closes the file, and frees the elements. */
static int gather_array(struct output *output, struct comm_core *world, struct elements elements)
{
    struct channel channel = channel_in(world, CHANNEL_PROFILE, 0);
    int code = MPI_SUCCESS;
    if (world->rank != 0) {
        code = send_elements(&channel, world->local->addresses[0], elements);
        free(elements.text);
        return code;
    }
    size_t skipped = 1; /* the first comma */
    for (int rank = 0; rank < world->size; rank++) {
        if (rank > 0)
            code = first_error(code, fetch_elements(&channel, world->local->addresses[rank], &elements));
        if (output->stream && code == MPI_SUCCESS && elements.bytes > 0) {
            fwrite(elements.text + skipped, 1, elements.bytes - skipped, output->stream);
            skipped = 0;
        }
    }
    free(elements.text);
    if (!output->stream)
        return code;
    fputs("\n]}\n", output->stream);
    bool has_failed = ferror(output->stream);
    if (fclose(output->stream) != 0 || has_failed)
        code = error_cannot_write(output);
    output->stream = NULL;
    return code;
}

/* The whole profile is longer than the heading that it overwrites, since the array follows. */
static void begin_profile(void)
{
    rewind(profile.stream);
    json_t *heading = profile_heading();
    fputs("{", profile.stream);
    json_dumpf(heading, profile.stream, PROFILE_JSON_FORMAT | JSON_EMBED);
    fputs(",\"ranks\":[", profile.stream);
    json_decref(heading);
}

static int write_profile(struct comm_core *world)
{
    remove_parts();
    if (profile.stream)
        begin_profile();
    return gather_array(&profile, world, own_ranks());
}

static int write_trace(struct comm_core *world)
{
    int64_t origin = stopwatch_read().started;
    struct buffer earliest = {&origin, 1, datatype_predefined(MPI_INT64_T)};
    TRY(coll_allreduce(world, BOTH_SIDES, (struct buffer){.base = MPI_IN_PLACE}, earliest, op_predefined(MPI_MIN)));
    if (trace.stream)
        fputs("{\"traceEvents\": [", trace.stream);
    return gather_array(&trace, world, own_events(origin));
}

int watch_write_files(struct comm_core *world)
{
    int code = *profile.path ? write_profile(world) : MPI_SUCCESS;
    if (*trace.path)
        code = first_error(code, write_trace(world));
    return code;
}
