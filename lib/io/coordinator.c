#include "io/coordinator.h"

#include "base/memory.h"
#include "base/table.h"
#include "endpoint/dispatch.h"
#include "progress/wait.h"
#include "runtime/job.h"

#include <stdlib.h>

enum question_kind { ADVANCE_POINTER, SET_POINTER, TAKE_SHARED_LOCK, TAKE_EXCLUSIVE_LOCK, UNLOCK };

struct question {
    uint64_t context; /* the file's */
    token_t token;    /* for the answer to bring back */
    int32_t rank;     /* the asker's */
    uint32_t kind;
    union {
        MPI_Offset etypes;
        struct file_span span;
        token_t lock; /* the token of the question that took it */
    };
};

struct answer {
    token_t token;
    MPI_Offset pointer; /* as it was before */
};

/* An endpoint's table of the files that it coordinates. */

struct coordinated_files {
    struct extension extension;
    struct table by_context;
};

static void destroy_table(struct extension *extension)
{
    struct coordinated_files *files = CONTAINER_OF(extension, struct coordinated_files, extension);
    table_clear(&files->by_context);
    free(files);
}

static struct table *files_of(struct endpoint *endpoint)
{
    if (!endpoint->extensions[EXTENSION_FILES]) {
        struct coordinated_files *files = allocate_zeroed(1, sizeof *files);
        files->extension.destroy = destroy_table;
        endpoint->extensions[EXTENSION_FILES] = &files->extension;
    }
    return &CONTAINER_OF(endpoint->extensions[EXTENSION_FILES], struct coordinated_files, extension)->by_context;
}

/* The coordinator's side. */

struct range_lock {
    struct list link;
    struct peer *asker;
    token_t token;
    struct file_span span;
    bool is_exclusive;
    bool is_held;
};

static void send_answer(struct peer *asker, token_t token, MPI_Offset pointer)
{
    struct answer answer = {token, pointer};
    packet_send(asker, PACKET_FILE_ANSWER, &answer, sizeof answer, NULL, 0);
}

static bool locks_conflict(const struct range_lock *a, const struct range_lock *b)
{
    bool overlap = a->span.low < b->span.high && b->span.low < a->span.high;
    return overlap && (a->is_exclusive || b->is_exclusive);
}

static void try_to_grant(struct file *file, struct range_lock *lock)
{
    for (struct list *older = file->range_locks.next; older != &lock->link; older = older->next)
        if (locks_conflict(CONTAINER_OF(older, struct range_lock, link), lock))
            return;
    lock->is_held = true;
    send_answer(lock->asker, lock->token, 0);
}

static void queue_lock(struct file *file, struct peer *asker, const struct question *question)
{
    struct range_lock *lock = allocate(sizeof *lock);
    *lock = (struct range_lock){.asker = asker,
                                .token = question->token,
                                .span = question->span,
                                .is_exclusive = question->kind == TAKE_EXCLUSIVE_LOCK};
    list_append(&file->range_locks, &lock->link);
    try_to_grant(file, lock);
}

static struct range_lock *held_lock(struct file *file, const struct peer *holder, token_t token)
{
    LIST_FOR_EACH (link, &file->range_locks) {
        struct range_lock *lock = CONTAINER_OF(link, struct range_lock, link);
        if (lock->is_held && lock->asker == holder && lock->token == token)
            return lock;
    }
    packet_reject(holder, "unlocks a range of a file that it has not locked");
}

static void release_lock(struct file *file, struct range_lock *released)
{
    list_remove(&released->link);
    LIST_FOR_EACH (link, &file->range_locks) {
        struct range_lock *lock = CONTAINER_OF(link, struct range_lock, link);
        if (!lock->is_held && locks_conflict(lock, released))
            try_to_grant(file, lock);
    }
    free(released);
}

static void move_pointer(struct file *file, const struct peer *asker, const struct question *question)
{
    if (question->etypes < 0)
        packet_reject(asker, "gives a file's pointer a negative value");
    if (question->kind == SET_POINTER)
        file->shared_pointer = question->etypes;
    else if (question->etypes > INT64_MAX - file->shared_pointer)
        file->shared_pointer = INT64_MAX; /* where every access is refused */
    else
        file->shared_pointer += question->etypes;
}

/* NULL if it was closed after a death, which the asker will learn of by itself. */
static struct file *file_in_question(struct peer *from, const struct question *question)
{
    struct file *file = table_get(files_of(from->endpoint), table_key_of(question->context));
    if (!file && job.survives)
        return NULL;
    if (!file)
        packet_reject(from, "names a file that is not open");
    if (question->rank < 0 || question->rank >= file->core.size || comm_core_peer(&file->core, question->rank) != from)
        packet_reject(from, "names a file that its sender has not opened");
    return file;
}

static void on_question(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct question *question = body;
    struct file *file = file_in_question(from, question);
    if (!file)
        return;
    MPI_Offset pointer_before = file->shared_pointer;
    switch (question->kind) {
    case TAKE_SHARED_LOCK:
    case TAKE_EXCLUSIVE_LOCK:
        queue_lock(file, from, question);
        return;
    case UNLOCK:
        release_lock(file, held_lock(file, from, question->lock));
        break;
    case ADVANCE_POINTER:
    case SET_POINTER:
        move_pointer(file, from, question);
        break;
    default:
        packet_reject(from, "asks an unknown question about a file");
    }
    send_answer(from, question->token, pointer_before);
}

/* The asker's side. */

struct awaited_answer {
    _Atomic bool has_come;
    MPI_Offset pointer;
};

static void on_answer(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct answer *answer = body;
    token_t token = answer->token;
    if (job.survives && !token_find(from, TOKEN_FILE_QUESTION, token)) /* the asker has given up */
        return;
    struct awaited_answer *awaited = token_object(from, TOKEN_FILE_QUESTION, token);
    token_retire(from->endpoint, &token);
    awaited->pointer = answer->pointer;
    atomic_store(&awaited->has_come, true);
}

/* False if the answer has come after all. */
static COLD bool gives_up(struct endpoint *endpoint, const struct awaited_answer *answer, token_t token)
{
    endpoint_lock(endpoint);
    bool is_unanswered = !atomic_load(&answer->has_come);
    if (is_unanswered)
        token_retire(endpoint, &token);
    endpoint_unlock(endpoint);
    return is_unanswered;
}

/* After a death it fails, since the dead may be the coordinator, or hold a lock. */
static int ask(struct file *file, struct question question, struct answer *given)
{
    struct endpoint *endpoint = file->core.endpoint;
    struct awaited_answer answer = {.has_come = false};
    question.context = file->core.context;
    question.rank = file->core.rank;

    endpoint_lock(endpoint);
    struct peer *coordinator = comm_core_peer(&file->core, 0);
    question.token = token_issue(coordinator, TOKEN_FILE_QUESTION, &answer);
    packet_send(coordinator, PACKET_FILE_QUESTION, &question, sizeof question, NULL, 0);
    endpoint_unlock(endpoint);

    struct awaited awaited = {.comm = &file->core, .peer = 0, .tag = MPI_ANY_TAG};
    struct wait wait = wait_on(endpoint, &awaited);
    while (!atomic_load(&answer.has_come) && !comm_core_is_broken(&file->core))
        wait_turn(&wait);
    wait_end(&wait);
    if (unlikely(!atomic_load(&answer.has_come)) && gives_up(endpoint, &answer, question.token))
        return MPIX_ERR_PROC_FAILED;
    *given = (struct answer){question.token, answer.pointer};
    return MPI_SUCCESS;
}

int shared_pointer_advance(struct file *file, MPI_Offset etypes, MPI_Offset *before)
{
    struct answer answer;
    TRY(ask(file, (struct question){.kind = ADVANCE_POINTER, .etypes = etypes}, &answer));
    *before = answer.pointer;
    return MPI_SUCCESS;
}

int shared_pointer_set(struct file *file, MPI_Offset etypes)
{
    return ask(file, (struct question){.kind = SET_POINTER, .etypes = etypes}, &(struct answer){0});
}

int range_lock(struct file *file, enum lock_mode mode, struct file_span span, token_t *lock)
{
    enum question_kind kind = mode == LOCK_EXCLUSIVE ? TAKE_EXCLUSIVE_LOCK : TAKE_SHARED_LOCK;
    struct answer answer;
    TRY(ask(file, (struct question){.kind = kind, .span = span}, &answer));
    *lock = answer.token;
    return MPI_SUCCESS;
}

int range_unlock(struct file *file, token_t lock)
{
    return ask(file, (struct question){.kind = UNLOCK, .lock = lock}, &(struct answer){0});
}

static void register_handlers(void)
{
    packet_register(PACKET_FILE_QUESTION, on_question, sizeof(struct question));
    packet_register(PACKET_FILE_ANSWER, on_answer, sizeof(struct answer));
}

void coordinator_add_file(struct file *file)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_handlers);
    if (file->core.rank != 0)
        return;
    endpoint_lock(file->core.endpoint);
    table_set(files_of(file->core.endpoint), table_key_of(file->core.context), file);
    endpoint_unlock(file->core.endpoint);
}

void coordinator_remove_file(struct file *file)
{
    if (file->core.rank != 0)
        return;
    endpoint_lock(file->core.endpoint);
    table_remove(files_of(file->core.endpoint), table_key_of(file->core.context));
    for (struct list *link; (link = list_pop(&file->range_locks));) /* left by a death */
        free(CONTAINER_OF(link, struct range_lock, link));
    endpoint_unlock(file->core.endpoint);
}
