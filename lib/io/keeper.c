#include "io/keeper.h"

#include "base/memory.h"
#include "progress/wait.h"

#include <stdlib.h>

struct question {
    enum { ADVANCE, SET, LOCK_TO_READ, LOCK_TO_WRITE, UNLOCK } kind;
    int64_t first, second;
    uint64_t file, token;
};

struct answer {
    uint64_t token;
    int64_t value;
};

struct range_lock {
    struct list link;
    struct question question;
    struct peer *asker;
    bool is_held;
};

static void answer(struct peer *asker, const struct question *question, int64_t value)
{
    packet_send(asker, PACKET_FILE_ANSWER, &(struct answer){question->token, value}, sizeof(struct answer), NULL, 0);
}

static bool conflict(const struct question *a, const struct question *b)
{
    return (a->kind == LOCK_TO_WRITE || b->kind == LOCK_TO_WRITE) && a->first < b->second && b->first < a->second;
}

static void try_to_grant(struct file *file, struct range_lock *lock)
{
    for (struct list *older = file->range_locks.next; older != &lock->link; older = older->next)
        if (conflict(&CONTAINER_OF(older, struct range_lock, link)->question, &lock->question))
            return;
    lock->is_held = true;
    answer(lock->asker, &lock->question, (intptr_t)lock);
}

static void unlock(struct file *file, struct range_lock *freed)
{
    list_remove(&freed->link);
    LIST_FOR_EACH (link, &file->range_locks) {
        struct range_lock *lock = CONTAINER_OF(link, struct range_lock, link);
        if (!lock->is_held && conflict(&lock->question, &freed->question))
            try_to_grant(file, lock);
    }
    free(freed);
}

static void on_question(struct peer *from, const void *body, size_t bytes UNUSED)
{
    const struct question *question = body;
    struct file *file = (struct file *)(uintptr_t)question->file;
    if (question->kind == LOCK_TO_READ || question->kind == LOCK_TO_WRITE) {
        struct range_lock *lock = allocate(sizeof *lock);
        *lock = (struct range_lock){.question = *question, .asker = from};
        list_append(&file->range_locks, &lock->link);
        try_to_grant(file, lock);
        return;
    }
    MPI_Offset before = file->shared_pointer;
    if (question->kind == UNLOCK)
        unlock(file, (struct range_lock *)(intptr_t)question->first);
    else if (question->kind == SET)
        file->shared_pointer = question->first;
    else if (__builtin_add_overflow(before, question->first, &file->shared_pointer))
        file->shared_pointer = INT64_MAX; /* where every access is refused */
    answer(from, question, before);
}

static void on_answer(struct peer *from UNUSED, const void *body, size_t bytes UNUSED)
{
    const struct answer *given = body;
    struct request *request = request_of_token(given->token);
    request->partner = (uint64_t)given->value;
    request_complete(request);
}

void keeper_register_handlers(void)
{
    packet_register(PACKET_FILE_QUESTION, on_question, sizeof(struct question));
    packet_register(PACKET_FILE_ANSWER, on_answer, sizeof(struct answer));
}

static int64_t ask(struct file *file, struct question question)
{
    static const struct request_class question_class;
    struct endpoint *endpoint = file->core.endpoint;
    struct request request;
    request_init(&request, endpoint, &file->core, &question_class);
    request_set_state(&request, REQUEST_ACTIVE);
    question.file = file->keeper;
    question.token = request_token(&request);

    endpoint_lock(endpoint);
    packet_send(comm_core_peer(&file->core, 0), PACKET_FILE_QUESTION, &question, sizeof question, NULL, 0);
    endpoint_unlock(endpoint);
    struct awaited awaited = {.comm = &file->core, .peer = 0, .tag = MPI_ANY_TAG};
    struct wait wait = wait_on(endpoint, &awaited);
    while (!request_is_done(&request))
        wait_turn(&wait);
    wait_end(&wait);
    return (int64_t)request.partner;
}

MPI_Offset shared_pointer_advance(struct file *file, MPI_Offset etypes)
{
    return ask(file, (struct question){.kind = ADVANCE, .first = etypes});
}

void shared_pointer_set(struct file *file, MPI_Offset etypes)
{
    ask(file, (struct question){.kind = SET, .first = etypes});
}

uint64_t range_lock(struct file *file, enum direction direction, MPI_Offset low, MPI_Offset high)
{
    int64_t lock = ask(
        file,
        (struct question){.kind = direction == WRITING ? LOCK_TO_WRITE : LOCK_TO_READ, .first = low, .second = high});
    storage_refresh(&file->storage);
    return (uint64_t)lock;
}

void range_unlock(struct file *file, uint64_t lock)
{
    storage_refresh(&file->storage);
    ask(file, (struct question){.kind = UNLOCK, .first = (int64_t)lock});
}
