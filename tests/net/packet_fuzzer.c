#include "packet_fuzzer.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <ucp/api/ucp.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

/* The formats of net/batch.h and endpoint/network.c: a header, and then packets that each start with a stamp. */
enum { HANDLER_BATCH, HANDLER_PAYLOAD, HANDLERS = 8 };
enum { KEY_BYTES = 8, BATCH_HEADER_BYTES = 24, STAMP_BYTES = 8, KIND_SHIFT = 24, KINDS = 64, KINDS_IN_USE = 32 };

enum { TRIES_OF_A_KIND = 3, CHANGED_PREFIX = 160, SECONDS_FOR_A_COPY = 20 };
enum { MOST_WORKERS = 8, MOST_RANGES = 32, MOST_DESCRIPTORS = 1024 };

struct fuzzer_tally fuzzer_tally;

struct message {
    struct message *next;
    unsigned handler;
    bool has_header;  /* then `bytes` are that, and the data is still with the sender */
    void *descriptor; /* of such data */
    size_t remote_bytes;
    size_t length;
    unsigned char *bytes;
};

struct listener {
    struct tapped_worker *worker;
    unsigned handler;
    ucp_am_recv_callback_t callback;
    void *state;
};

struct tapped_worker {
    ucp_worker_h ucx;
    struct listener listeners[HANDLERS];
    struct message *first;
};

static struct tapped_worker workers[MOST_WORKERS];
static pthread_t fuzzed_thread;
static uint64_t random_state;
static int changes_per_packet;
static const char *scene;
static int tries[KINDS + HANDLERS];
static bool is_copy;

/* Shared memory, through which a copy would send packets to the process itself. */
static struct shared_range {
    uintptr_t start;
    uintptr_t end;
    off_t offset;
    int descriptor;
} shared_ranges[MOST_RANGES];
static int shared_range_count;

static int descriptor_of(ino_t inode)
{
    struct stat file;
    for (int descriptor = 0; descriptor < MOST_DESCRIPTORS; descriptor++)
        if (fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && file.st_ino == inode)
            return descriptor;
    test_failed(__FILE__, __LINE__, "no descriptor has the inode %lu", (unsigned long)inode);
}

static void find_shared_memory(void)
{
    char line[1024];
    FILE *maps = fopen("/proc/self/maps", "r");
    CHECK(maps);
    while (fgets(line, sizeof line, maps)) {
        if (!strstr(line, " rw-s ") || !strstr(line, "memfd:weft"))
            continue;
        CHECK(shared_range_count < MOST_RANGES);
        struct shared_range *range = &shared_ranges[shared_range_count++];
        char *rest;
        range->start = strtoul(line, &rest, 16);
        range->end = strtoul(rest + 1, &rest, 16);
        range->offset = strtol(rest + strlen(" rw-s "), &rest, 16);
        range->descriptor = descriptor_of(strtoul(strchr(rest + 1, ' '), NULL, 10));
    }
    fclose(maps);
    CHECK(shared_range_count > 0);
}

static void make_shared_memory_private(void)
{
    for (const struct shared_range *range = shared_ranges; range < shared_ranges + shared_range_count; range++)
        CHECK(mmap((void *)range->start, range->end - range->start, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, range->descriptor, range->offset) != MAP_FAILED);
}

void fuzzer_start(uint64_t seed, int changes)
{
    find_shared_memory();
    fuzzed_thread = pthread_self();
    random_state = seed;
    changes_per_packet = changes;
}

void fuzzer_stop(void)
{
    changes_per_packet = 0;
}

void fuzzer_next_scene(const char *name)
{
    scene = name;
    memset(tries, 0, sizeof tries);
}

static void end_if_copy(void)
{
    if (is_copy)
        _exit(EXIT_SUCCESS);
}

void fuzzer_after_call(int error)
{
    end_if_copy();
    CHECK_EQUAL(error, MPI_SUCCESS);
}

static size_t random_below(size_t limit)
{
    return random_next(&random_state) % limit;
}

/* Delivering */

/* From memory of just its size, so that AddressSanitizer sees a read past its end. */
static ucs_status_t deliver(struct tapped_worker *worker, const struct message *message)
{
    const struct listener *listener = &worker->listeners[message->handler];
    void *bytes = memcpy(malloc(message->length + !message->length), message->bytes, message->length);
    ucp_am_recv_param_t how = {.recv_attr = message->has_header ? UCP_AM_RECV_ATTR_FLAG_RNDV : 0};
    ucs_status_t status;
    if (message->has_header)
        status = listener->callback(listener->state, bytes, message->length, message->descriptor, message->remote_bytes,
                                    &how);
    else
        status = listener->callback(listener->state, NULL, 0, bytes, message->length, &how);
    free(bytes);
    return status;
}

/* If this counted, the real one would come twice, and the job would end. */
static void deliver_with_wrong_key(struct tapped_worker *worker, struct message *message)
{
    size_t bit = random_below(8UL * KEY_BYTES);
    message->bytes[bit / 8] ^= 1 << bit % 8;
    CHECK_EQUAL(deliver(worker, message), UCS_OK);
    message->bytes[bit / 8] ^= 1 << bit % 8;
    fuzzer_tally.with_wrong_key++;
}

/* Changing */

/* A packet with its stamp, or what follows the key in a message that is no batch. */
struct span {
    size_t start;
    size_t end;
    bool is_packet;
};

static uint64_t changed_number(uint64_t old)
{
    const uint64_t choices[] = {0,
                                1,
                                old + 1,
                                old - 1,
                                old + 8,
                                2 * old,
                                old + 4096,
                                INT32_MAX,
                                INT64_MAX,
                                UINT64_MAX,
                                -(uint64_t)8,
                                1ULL << random_below(64),
                                random_below(16),
                                random_next(&random_state)};
    return choices[random_below(sizeof choices / sizeof *choices)];
}

static void change_field(struct message *message, size_t start, size_t end, char *story, size_t room)
{
    static const size_t widths[] = {1, 4, 4, 8, 8};
    size_t width = widths[random_below(sizeof widths / sizeof *widths)];
    size_t length = end - start < CHANGED_PREFIX ? end - start : CHANGED_PREFIX;
    if (length < width)
        return;
    size_t offset = random_below(length / width) * width;
    uint64_t old = 0;
    memcpy(&old, message->bytes + start + offset, width);
    uint64_t changed = changed_number(old);
    memcpy(message->bytes + start + offset, &changed, width);
    snprintf(story, room, "%zu bytes at %zu changed from %#llx to %#llx", width, offset, (unsigned long long)old,
             (unsigned long long)changed);
}

static uint32_t stamp_at(const struct message *message, size_t offset)
{
    uint32_t stamp;
    memcpy(&stamp, message->bytes + offset, sizeof stamp);
    return stamp;
}

static size_t body_bytes_of(uint32_t stamp)
{
    return stamp % (1U << KIND_SHIFT);
}

static size_t room_for_packet(size_t body_bytes)
{
    return STAMP_BYTES + (body_bytes + 7) / 8 * 8;
}

static void change(struct message *message, struct span span, char *story, size_t room)
{
    size_t choice = random_below(16);
    if (choice == 0) {
        message->length = random_below(span.end);
        snprintf(story, room, "the message cut to %zu bytes", message->length);
    } else if (choice == 1 && message->has_header) {
        message->remote_bytes = changed_number(message->remote_bytes);
        snprintf(story, room, "%zu bytes of data", message->remote_bytes);
    } else if (!span.is_packet) {
        change_field(message, span.start, span.end, story, room);
    } else if (choice == 2) {
        change_field(message, KEY_BYTES, BATCH_HEADER_BYTES, story, room);
        strncat(story, " in the batch's header", room - strlen(story) - 1);
    } else if (choice <= 4) {
        message->bytes[span.start + KIND_SHIFT / 8] = (unsigned char)random_below(KINDS_IN_USE);
        snprintf(story, room, "the kind changed to %d", message->bytes[span.start + KIND_SHIFT / 8]);
    } else if (choice <= 6) {
        uint32_t stamp = stamp_at(message, span.start);
        size_t body_bytes = body_bytes_of(stamp);
        size_t kept = random_below((body_bytes < CHANGED_PREFIX ? body_bytes : CHANGED_PREFIX) + 1);
        stamp -= (uint32_t)(body_bytes - kept);
        memcpy(message->bytes + span.start, &stamp, sizeof stamp);
        message->length = span.start + room_for_packet(kept);
        snprintf(story, room, "the body cut to %zu bytes", kept);
    } else {
        change_field(message, span.start + STAMP_BYTES, span.end, story, room);
    }
}

/* Trying */

static void judge(pid_t copy, int log, int kind, const char *story)
{
    int status;
    char said[4096] = "";
    CHECK_EQUAL(waitpid(copy, &status, 0), copy);
    CHECK(pread(log, said, sizeof said - 1, 0) >= 0);
    bool has_exited = WIFEXITED(status) && !strstr(said, "Sanitizer") && !strstr(said, "runtime error");
    if (has_exited && WEXITSTATUS(status) == EXIT_SUCCESS) {
        fuzzer_tally.taken++;
    } else if (has_exited && strncmp(said, "weft: ", strlen("weft: ")) == 0) {
        fuzzer_tally.refused++;
    } else {
        fuzzer_tally.crashed++;
        fprintf(stderr, "in the scene %s, kind %d with %s gave the wait status %#x\n%s", scene, kind, story, status,
                said);
    }
}

/* Returns true in a copy, which has got the changed message. */
static bool try_changes(struct tapped_worker *worker, const struct message *message, struct span span, int kind)
{
    if (tries[kind] == TRIES_OF_A_KIND)
        return false;
    tries[kind]++;
    for (int i = 0; i < changes_per_packet; i++) {
        char story[128] = "no change";
        struct message changed = *message;
        changed.bytes = memcpy(test_allocate(message->length, 1), message->bytes, message->length);
        change(&changed, span, story, sizeof story);
        int log = memfd_create("log", 0);
        pid_t copy = fork();
        CHECK(log >= 0 && copy >= 0);
        if (copy == 0) {
            is_copy = true;
            dup2(log, STDERR_FILENO);
            make_shared_memory_private();
            alarm(SECONDS_FOR_A_COPY);
            deliver(worker, &changed);
            free(changed.bytes);
            return true;
        }
        judge(copy, log, kind, story);
        close(log);
        free(changed.bytes);
    }
    return false;
}

static bool try_message(struct tapped_worker *worker, const struct message *message)
{
    if (message->handler != HANDLER_BATCH && message->handler != HANDLER_PAYLOAD)
        return try_changes(worker, message, (struct span){KEY_BYTES, message->length, false},
                           KINDS + (int)message->handler);
    for (size_t start = BATCH_HEADER_BYTES; start < message->length;) {
        uint32_t stamp = stamp_at(message, start);
        int kind = (int)(stamp >> KIND_SHIFT) % KINDS;
        struct span packet = {start, start + room_for_packet(body_bytes_of(stamp)), true};
        CHECK(packet.end <= message->length);
        fuzzer_tally.kinds |= 1ULL << kind;
        if (try_changes(worker, message, packet, kind))
            return true;
        start = packet.end;
    }
    return false;
}

/* In place of UCX's calls */

static struct tapped_worker *tapped(ucp_worker_h ucx)
{
    int index = 0;
    while (workers[index].ucx && workers[index].ucx != ucx)
        index++;
    CHECK(index < MOST_WORKERS - 1);
    workers[index].ucx = ucx;
    return &workers[index];
}

/* A copy that was forked inside UCX would go on to read the sockets, so messages wait until it has returned. */
static ucs_status_t hold_message(void *state, const void *header, size_t header_bytes, void *data, size_t bytes,
                                 const ucp_am_recv_param_t *how)
{
    struct listener *listener = state;
    struct message *message = test_allocate(1, sizeof *message);
    message->handler = listener->handler;
    message->has_header = how->recv_attr & UCP_AM_RECV_ATTR_FLAG_RNDV;
    message->descriptor = data;
    message->remote_bytes = bytes;
    message->length = message->has_header ? header_bytes : bytes;
    message->bytes = memcpy(test_allocate(message->length, 1), message->has_header ? header : data, message->length);
    struct message **last = &listener->worker->first;
    while (*last)
        last = &(*last)->next;
    *last = message;
    return message->has_header ? UCS_INPROGRESS : UCS_OK;
}

ucs_status_t ucp_worker_set_am_recv_handler(ucp_worker_h worker, const ucp_am_handler_param_t *param)
{
    CHECK(param->id < HANDLERS);
    struct listener *listener = &tapped(worker)->listeners[param->id];
    *listener = (struct listener){tapped(worker), param->id, param->cb, param->arg};
    ucp_am_handler_param_t ours = *param;
    ours.cb = hold_message;
    ours.arg = listener;
    return REAL(ucp_worker_set_am_recv_handler)(worker, &ours);
}

unsigned ucp_worker_progress(ucp_worker_h worker)
{
    end_if_copy();
    unsigned events = REAL(ucp_worker_progress)(worker);
    struct tapped_worker *tap = tapped(worker);
    while (tap->first) {
        struct message *message = tap->first;
        tap->first = message->next;
        if (changes_per_packet > 0 && pthread_equal(pthread_self(), fuzzed_thread)) {
            if (try_message(tap, message))
                return 1;
            deliver_with_wrong_key(tap, message);
        }
        CHECK_EQUAL(deliver(tap, message), message->has_header ? UCS_INPROGRESS : UCS_OK);
        free(message->bytes);
        free(message);
    }
    return events;
}

ucs_status_t ucp_worker_arm(ucp_worker_h worker)
{
    end_if_copy();
    return REAL(ucp_worker_arm)(worker);
}

ucs_status_t ucp_ep_create(ucp_worker_h worker, const ucp_ep_params_t *params, ucp_ep_h *ep_p)
{
    end_if_copy();
    return REAL(ucp_ep_create)(worker, params, ep_p);
}

/* A copy touches the ends of what UCX would. */
ucs_status_ptr_t ucp_am_send_nbx(ucp_ep_h ep, unsigned id, const void *header, size_t header_length, const void *buffer,
                                 size_t count, const ucp_request_param_t *param)
{
    if (!is_copy)
        return REAL(ucp_am_send_nbx)(ep, id, header, header_length, buffer, count, param);
    const volatile char *data = buffer;
    if (count > 0)
        (void)(data[0] + data[count - 1]);
    return NULL;
}

ucs_status_ptr_t ucp_am_recv_data_nbx(ucp_worker_h worker, void *data_desc, void *buffer, size_t count,
                                      const ucp_request_param_t *param)
{
    if (!is_copy)
        return REAL(ucp_am_recv_data_nbx)(worker, data_desc, buffer, count, param);
    memset(buffer, 0, count);
    return NULL;
}

void ucp_am_data_release(ucp_worker_h worker, void *data)
{
    if (!is_copy)
        REAL(ucp_am_data_release)(worker, data);
}

/* Nor does a copy reach the launcher. */
int PMIx_Get(const void *process, const char key[], const void *hints, size_t hint_count, void **value);
int PMIx_Abort(int status, const char message[], void *processes, size_t count);

int PMIx_Get(const void *process, const char key[], const void *hints, size_t hint_count, void **value)
{
    end_if_copy();
    return REAL(PMIx_Get)(process, key, hints, hint_count, value);
}

int PMIx_Abort(int status, const char message[], void *processes, size_t count)
{
    if (is_copy)
        _exit(EXIT_FAILURE);
    return REAL(PMIx_Abort)(status, message, processes, count);
}
