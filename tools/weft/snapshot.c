#include "snapshot.h"

#include "base/error.h"
#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

/* One pass over /proc. */
struct search {
    struct job_view *jobs;
    struct fault {
        int pid;
        char job[sizeof((struct job_view *)NULL)->name]; /* empty if the header did not tell */
        struct text reason;
    } * faults;
    int fault_count;
};

/* Fills in what the kernel knows, and gives the pid that the process has in its own namespace. */
static int read_status(struct process_view *process)
{
    int own_pid = process->pid;
    FILE *status = fopen(text_of("/proc/%d/status", process->pid).chars, "r");
    if (!status)
        return own_pid;
    for (char line[256]; fgets(line, sizeof line, status);) {
        line[strcspn(line, "\n")] = '\0';
        char *value = strchr(line, '\t');
        if (!value)
            continue;
        *value++ = '\0';
        const char *last_tab = strrchr(value, '\t');
        if (strcmp(line, "Name:") == 0)
            snprintf(process->program, sizeof process->program, "%s", value);
        else if (strcmp(line, "State:") == 0)
            process->stopped = *value == 'T' || *value == 't';
        else if (strcmp(line, "PPid:") == 0)
            process->parent = (int)strtol(value, NULL, 10);
        else if (strcmp(line, "NSpid:") == 0)
            own_pid = (int)strtol(last_tab ? last_tab : value, NULL, 10);
    }
    fclose(status);
    return own_pid;
}

/* Letters only, so that it is never taken for a pid, and no vowels, so that it is never a word. */
static void make_handle(struct job_view *job, int lone_pid)
{
    static const char letters[] = "bcdfghjkmnpqrstvwxz";
    uint64_t hash = (uint64_t)lone_pid;
    for (const char *letter = job->name; *letter; letter++)
        hash = (hash + (unsigned char)*letter) * UINT64_C(0x9e3779b97f4a7c15);
    hash ^= hash >> 32;
    for (int i = 0; i < HANDLE_LETTERS; i++, hash /= sizeof letters - 1)
        job->handle[i] = letters[hash % (sizeof letters - 1)];
}

/* A job of one process stands alone, whatever it is called. */
static struct job_view *job_for(struct search *search, const struct segment_header *header, int pid)
{
    struct job_view **link = &search->jobs;
    for (; *link; link = &(*link)->next)
        if (header->job_size > 1 && (*link)->size == header->job_size && strcmp((*link)->name, header->job) == 0)
            return *link;
    struct job_view *job = *link = allocate_zeroed(1, sizeof *job);
    memcpy(job->name, header->job, sizeof job->name);
    job->size = header->job_size;
    make_handle(job, job->size == 1 ? pid : 0);
    return job;
}

/* Takes over the process's slots. */
static bool add_process(struct job_view *job, const struct process_view *process, struct text *reason)
{
    const struct process_view *twin = job_process(job, process->rank);
    if (twin) {
        *reason = text_of("its segment claims process %d of job %s, but pid %d is that", process->rank, job->handle,
                          twin->pid);
        free(process->slots);
        return false;
    }
    job->processes = reallocate(job->processes, (size_t)job->process_count + 1, sizeof *job->processes);
    int place = job->process_count++;
    for (; place > 0 && job->processes[place - 1].rank > process->rank; place--)
        job->processes[place] = job->processes[place - 1];
    job->processes[place] = *process;
    return true;
}

/* True if the segment is the process's own. It may also hold a mate's for a moment, or its parent's. */
static bool take_segment(struct search *search, int pid, int descriptor, int its_descriptor)
{
    struct segment_header header;
    struct process_view process = {.pid = pid, .descriptor = its_descriptor};
    struct fault fault = {.pid = pid};
    if (segment_read_header(descriptor, &header, &fault.reason)) {
        if (header.pid != read_status(&process))
            return false;
        memcpy(fault.job, header.job, sizeof fault.job);
        if (segment_read_process(descriptor, &header, &process, &fault.reason) &&
            add_process(job_for(search, &header, pid), &process, &fault.reason))
            return true;
    }
    search->faults = reallocate(search->faults, (size_t)search->fault_count + 1, sizeof fault);
    search->faults[search->fault_count++] = fault;
    return true;
}

/* -1 unless the entry of /proc/PID/fd is a segment. */
static int open_segment(DIR *descriptors, const char *entry)
{
    static const char target[] = "/memfd:" SEGMENT_LABEL " (deleted)";
    char link[sizeof target];
    if (readlinkat(dirfd(descriptors), entry, link, sizeof link) != sizeof target - 1 ||
        memcmp(link, target, sizeof target - 1) != 0)
        return -1;
    /* By now the number may stand for something else, such as a pipe or a terminal. */
    int descriptor = openat(dirfd(descriptors), entry, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat file;
    if (descriptor >= 0 && (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode))) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

static bool belongs_to_another(int pid)
{
    struct stat folder;
    return stat(text_of("/proc/%d", pid).chars, &folder) == 0 && folder.st_uid != geteuid();
}

static void search_process(struct search *search, int pid)
{
    DIR *descriptors = belongs_to_another(pid) ? NULL : opendir(text_of("/proc/%d/fd", pid).chars);
    if (!descriptors)
        return;
    bool found = false;
    for (const struct dirent *entry; !found && (entry = readdir(descriptors));) {
        int descriptor = open_segment(descriptors, entry->d_name);
        if (descriptor >= 0) {
            found = take_segment(search, pid, descriptor, (int)strtol(entry->d_name, NULL, 10));
            close(descriptor);
        }
    }
    closedir(descriptors);
}

/* 0 if the text is not a pid. */
static int parse_pid(const char *text)
{
    char *end;
    long pid = strtol(text, &end, 10);
    return *end == '\0' && pid > 0 && pid <= INT_MAX ? (int)pid : 0;
}

static void rename_peer(const struct job_view *job, struct wait_peer *peer)
{
    const struct process_view *process = job_process(job, address_process(peer->address));
    peer->rank = process ? process_endpoint_rank(process, address_index(peer->address)) : -1;
}

/* A process that calls MPI_Finalize gives up MPIX_COMM_ENDPOINTS at once. While others still have it, and may be
 * waiting for that process, its endpoints keep their ranks here. */
static void restore_given_up_ranks(struct job_view *job)
{
    struct process_view *end = job->processes + job->process_count;
    bool has_endpoints = false;
    for (const struct process_view *process = job->processes; process < end; process++)
        has_endpoints |= process->created_endpoints > 0;
    if (!has_endpoints)
        return;
    for (struct process_view *process = job->processes; process < end; process++)
        if (process->phase == PHASE_FINALIZING && process->created_endpoints == 0)
            process->created_endpoints = process->endpoint_count;
    for (struct process_view *process = job->processes; process < end; process++) {
        struct slot_view *slot = &process->slots[0];
        for (int i = 0; process->phase == PHASE_FINALIZING && i < slot->note_count; i++)
            for (uint32_t operation = 0; operation < slot->notes[i].operation_count; operation++)
                rename_peer(job, &slot->notes[i].operations[operation].peer);
    }
}

static struct search search_node(void)
{
    struct search search = {0};
    DIR *processes = opendir("/proc");
    if (!processes)
        die("cannot read /proc, through which jobs are found: %s", strerror(errno));
    for (const struct dirent *entry; (entry = readdir(processes));)
        if (parse_pid(entry->d_name))
            search_process(&search, parse_pid(entry->d_name));
    closedir(processes);
    for (struct job_view *job = search.jobs; job; job = job->next)
        restore_given_up_ranks(job);
    return search;
}

/* Warns of the faults in one job, or in all if `job` is NULL. */
static void warn_of_faults(const struct search *search, const struct job_view *job)
{
    for (int i = 0; i < search->fault_count; i++) {
        const struct fault *fault = &search->faults[i];
        bool is_sibling = false;
        if (job && !fault->job[0]) {
            struct process_view process = {.pid = fault->pid};
            read_status(&process);
            is_sibling = job->size > job->process_count && process.parent == job->processes[0].parent;
        }
        if (!job || is_sibling || strcmp(fault->job, job->name) == 0)
            warning("pid %d is left out: %s", fault->pid, fault->reason.chars);
    }
}

/* Ends the search, and frees all its jobs but `kept`, which may be NULL. */
static struct job_view *keep_only(struct search *search, struct job_view *kept)
{
    for (struct job_view **link = &search->jobs; *link; link = &(*link)->next)
        if (*link == kept) {
            *link = kept->next;
            kept->next = NULL;
            break;
        }
    snapshot_free(search->jobs);
    free(search->faults);
    return kept;
}

static bool job_answers_to(const struct job_view *job, const char *wanted)
{
    int pid = parse_pid(wanted);
    for (int i = 0; pid && i < job->process_count; i++)
        if (job->processes[i].pid == pid || job->processes[i].parent == pid)
            return true;
    return strcasecmp(job->handle, wanted) == 0 || strcmp(job->name, wanted) == 0;
}

/* A thread rank has a pid of its own, and is a child of its process. */
static struct job_view *job_of_thread_rank(const struct search *search, int pid)
{
    struct process_view rank = {.pid = pid};
    read_status(&rank);
    for (struct job_view *job = search->jobs; job; job = job->next)
        for (int i = 0; i < job->process_count; i++)
            if (job->processes[i].pid == rank.parent)
                return job;
    return NULL;
}

static _Noreturn void die_of_no_job(const struct search *search, const char *wanted)
{
    if (!wanted) {
        warn_of_faults(search, NULL);
        die("you have no job that can be read on this node; run this where the job's processes are, as their user");
    }
    if (parse_pid(wanted) && belongs_to_another(parse_pid(wanted)))
        die("pid %d belongs to another user, and only your own jobs can be read", parse_pid(wanted));
    for (int i = 0; i < search->fault_count; i++)
        if (search->faults[i].job[0] && strcmp(search->faults[i].job, wanted) == 0)
            die("cannot read pid %d: %s", search->faults[i].pid, search->faults[i].reason.chars);
    die("none of your jobs on this node answers to \"%s\"; `weft jobs` lists them", text_printable(wanted).chars);
}

struct job_view *snapshot_chosen(const char *wanted)
{
    struct search search = search_node();
    for (int i = 0; wanted && i < search.fault_count; i++)
        if (search.faults[i].pid == parse_pid(wanted))
            die("cannot read pid %d: %s", search.faults[i].pid, search.faults[i].reason.chars);

    struct job_view *chosen = NULL;
    struct text handles = {""};
    int count = 0;
    for (struct job_view *job = search.jobs; job; job = job->next)
        if (!wanted || job_answers_to(job, wanted)) {
            text_list(&handles, ", ", job->handle);
            count++;
            chosen = job;
        }
    if (!chosen && wanted && parse_pid(wanted))
        chosen = job_of_thread_rank(&search, parse_pid(wanted));
    if (!chosen)
        die_of_no_job(&search, wanted);
    if (count > 1)
        die("that could mean %d jobs; name one by its handle (see `weft jobs`): %s", count, handles.chars);
    warn_of_faults(&search, wanted ? chosen : NULL);
    return keep_only(&search, chosen);
}

struct job_view *snapshot_again(const struct job_view *job)
{
    struct search search = search_node();
    struct job_view *same = search.jobs;
    while (same && (strcmp(same->handle, job->handle) != 0 || strcmp(same->name, job->name) != 0))
        same = same->next;
    return keep_only(&search, same);
}

struct job_view *snapshot_all(void)
{
    struct search search = search_node();
    warn_of_faults(&search, NULL);
    free(search.faults);
    return search.jobs;
}

void snapshot_free(struct job_view *list)
{
    for (struct job_view *next; list; list = next) {
        next = list->next;
        for (int i = 0; i < list->process_count; i++)
            free(list->processes[i].slots);
        free(list->processes);
        free(list);
    }
}

const struct process_view *job_process(const struct job_view *job, int rank)
{
    for (int i = 0; i < job->process_count; i++)
        if (job->processes[i].rank == rank)
            return &job->processes[i];
    return NULL;
}

const struct process_view *job_witness_of_deaths(const struct job_view *job)
{
    const struct process_view *witness = job->processes;
    for (const struct process_view *process = witness; process < job->processes + job->process_count; process++)
        if (process->death_count > witness->death_count)
            witness = process;
    return witness;
}

struct text job_title(const struct job_view *job)
{
    struct text title = text_of("Job %s (%s): ", job->handle, text_printable(job->processes[0].program).chars);
    if (job->process_count < job->size)
        text_add(&title, "%d of %d processes on this node", job->process_count, job->size);
    else
        text_add(&title, "%s", text_counted(job->size, "process", "processes").chars);
    return title;
}

json_t *job_json(const struct job_view *job)
{
    return json_pack("{ss so so si}", "job", job->handle, "name", json_untrusted(job->name), "program",
                     json_untrusted(job->processes[0].program), "size", job->size);
}
