/* The point-to-point acts. All ranks walk one list of messages in one order, so blocking calls cannot deadlock. */
#include "stress.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_MESSAGES = 24, PARTITIONS = 4, READY_TAG = 0 };
enum mode { STANDARD, SYNCHRONOUS, BUFFERED, READY, IMMEDIATE, IMMEDIATE_SYNCHRONOUS, PERSISTENT, PARTITIONED, MODES };

struct message {
    int from, to, tag, words;
    enum mode mode;
    uint64_t seed;
    int stride; /* in words; each side has its own */
    uint64_t *data;
    MPI_Datatype type;
};

static void lay_out(struct actor *actor, struct message *message)
{
    message->stride = chosen(actor, 4) == 0 ? 2 : 1;
    message->data = test_allocate((size_t)message->words * (size_t)message->stride, sizeof(uint64_t));
    MPI_Type_create_resized(MPI_UINT64_T, 0, message->stride * (MPI_Aint)sizeof(uint64_t), &message->type);
    MPI_Type_commit(&message->type);
}

static void send_one(struct actor *actor, const struct message *message, MPI_Request *request)
{
    uint64_t *data = message->data, seed = message->seed;
    int words = message->words, to = message->to, tag = message->tag;
    for (ptrdiff_t i = 0; i < words; i++)
        data[i * message->stride] = random_next(&seed);
    switch (message->mode) {
    case STANDARD:
        MPI_Send(data, words, message->type, to, tag, actor->comm);
        break;
    case SYNCHRONOUS:
        MPI_Ssend(data, words, message->type, to, tag, actor->comm);
        break;
    case BUFFERED:
        MPI_Bsend(data, words, message->type, to, tag, actor->comm);
        break;
    case READY:
        MPI_Recv(NULL, 0, MPI_BYTE, to, READY_TAG, actor->comm, MPI_STATUS_IGNORE);
        MPI_Rsend(data, words, message->type, to, tag, actor->comm);
        break;
    case IMMEDIATE:
        MPI_Isend(data, words, message->type, to, tag, actor->comm, request);
        break;
    case IMMEDIATE_SYNCHRONOUS:
        MPI_Issend(data, words, message->type, to, tag, actor->comm, request);
        break;
    case PERSISTENT:
        MPI_Send_init(data, words, message->type, to, tag, actor->comm, request);
        MPI_Start(request);
        break;
    default:
        MPI_Psend_init(data, PARTITIONS, words / PARTITIONS, message->type, to, tag, actor->comm, MPI_INFO_NULL,
                       request);
        MPI_Start(request);
        for (int partition = PARTITIONS; partition-- > 0; dawdle(actor))
            MPI_Pready(partition, *request);
    }
}

static void receive_one(struct actor *actor, const struct message *message, MPI_Request *request)
{
    int words = message->words, tag = message->tag, from = chosen(actor, 3) ? message->from : MPI_ANY_SOURCE, count;
    MPI_Status status;
    MPI_Message matched;
    if (message->mode == PARTITIONED) {
        MPI_Precv_init(message->data, 1, words, message->type, message->from, tag, actor->comm, MPI_INFO_NULL, request);
        MPI_Start(request);
        return;
    }
    if (message->mode == READY || chosen(actor, 2)) {
        MPI_Irecv(message->data, words, message->type, from, tag, actor->comm, request);
        if (message->mode == READY)
            MPI_Send(NULL, 0, MPI_BYTE, message->from, READY_TAG, actor->comm);
        return;
    }
    if (chosen(actor, 3) == 0) {
        MPI_Mprobe(from, tag, actor->comm, &matched, &status);
        dawdle(actor);
        MPI_Mrecv(message->data, words, message->type, &matched, &status);
    } else {
        if (chosen(actor, 3) == 0)
            MPI_Probe(from, tag, actor->comm, &status);
        MPI_Recv(message->data, words, message->type, from, tag, actor->comm, &status);
    }
    MPI_Get_count(&status, MPI_UINT64_T, &count);
    CHECK_EQUAL(count, words);
    CHECK_EQUAL(status.MPI_SOURCE, message->from);
}

static void check_and_free(struct message *message)
{
    for (ptrdiff_t i = 0; i < message->words; i++) {
        CHECK_EQUAL(message->data[i * message->stride], random_next(&message->seed));
        CHECK(message->stride == 1 || message->data[2 * i + 1] == 0);
    }
    free(message->data);
    MPI_Type_free(&message->type);
}

static int agreed_other(struct actor *actor, int rank)
{
    return (rank + 1 + agreed(actor, actor->size - 1)) % actor->size;
}

void exchange_messages(struct actor *actor)
{
    struct message messages[MOST_MESSAGES];
    MPI_Request requests[MOST_MESSAGES];
    int mine = 0, ignored_size;
    void *ignored_buffer;
    MPI_Comm_attach_buffer(actor->comm, MPI_BUFFER_AUTOMATIC, 0);
    for (int left = 1 + agreed(actor, MOST_MESSAGES); left > 0; left--) {
        struct message *message = &messages[mine];
        message->from = agreed(actor, actor->size);
        message->to = agreed_other(actor, message->from);
        message->tag = ++actor->tag;
        message->mode = (enum mode)agreed(actor, MODES);
        message->words = agreed_bytes(actor) / (int)sizeof(uint64_t);
        message->words -= message->mode == PARTITIONED ? message->words % PARTITIONS : 0;
        message->seed = random_next(&actor->script);
        if (actor->rank != message->from && actor->rank != message->to)
            continue;
        lay_out(actor, message);
        dawdle(actor);
        requests[mine] = MPI_REQUEST_NULL;
        (actor->rank == message->from ? send_one : receive_one)(actor, message, &requests[mine++]);
    }
    dawdle(actor);
    complete(actor, mine, requests);
    for (int i = 0; i < mine; i++) {
        check_and_free(&messages[i]);
        if (requests[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&requests[i]);
    }
    MPI_Comm_detach_buffer(actor->comm, &ignored_buffer, &ignored_size);
}

/* The rings fill, so that senders sleep until there is space. */
void flood_one_rank(struct actor *actor)
{
    int victim = agreed(actor, actor->size), lone_sender = agreed(actor, 2) ? agreed_other(actor, victim) : -1;
    int bytes = agreed_bytes(actor) % (12 << 10), count = 1 + agreed(actor, (1 << 20) / (bytes + 512));
    int tag = ++actor->tag;
    char *data = test_allocate((size_t)bytes, 1);
    if (actor->rank == victim) {
        int *arrived = test_allocate((size_t)actor->size, sizeof *arrived);
        for (int left = count * (lone_sender < 0 ? actor->size - 1 : 1); left > 0; left--) {
            MPI_Status status;
            if (chosen(actor, count) < 4)
                dawdle(actor);
            MPI_Recv(data, bytes, MPI_BYTE, MPI_ANY_SOURCE, tag, actor->comm, &status);
            int serial = arrived[status.MPI_SOURCE]++;
            CHECK(pattern_holds(data, (size_t)bytes, (uint64_t)serial << 16 | (uint64_t)status.MPI_SOURCE));
        }
        free(arrived);
    } else if (lone_sender < 0 || lone_sender == actor->rank) {
        for (int serial = 0; serial < count; serial++) {
            if (chosen(actor, count) < 4)
                dawdle(actor);
            pattern_fill(data, (size_t)bytes, (uint64_t)serial << 16 | (uint64_t)actor->rank);
            MPI_Send(data, bytes, MPI_BYTE, victim, tag, actor->comm);
        }
    }
    free(data);
}

/* One rank makes no MPI call until a peer that needs its answers has removed a file. A wake-up that the helper loses
 * is then not covered up by the rank's return. */
void rely_on_the_helper(struct actor *actor)
{
    int absent = agreed(actor, actor->size), peer = agreed_other(actor, absent), bytes = agreed_bytes(actor);
    int tag = ++actor->tag;
    uint64_t seed = random_next(&actor->script);
    char flag[] = "absent-XXXXXX", *out = test_allocate((size_t)bytes, 1), *in = test_allocate((size_t)bytes, 1);
    MPI_Request requests[3];
    pattern_fill(out, (size_t)bytes, seed);
    if (actor->rank == absent) {
        CHECK_EQUAL(close(mkstemp(flag)), 0);
        MPI_Irecv(in, bytes, MPI_BYTE, peer, tag, actor->comm, &requests[0]);
        MPI_Isend(flag, sizeof flag, MPI_CHAR, peer, tag, actor->comm, &requests[1]);
        MPI_Isend(out, bytes, MPI_BYTE, peer, tag, actor->comm, &requests[2]);
        while (access(flag, F_OK) == 0)
            sleep_milliseconds(2);
        complete(actor, 3, requests);
    } else if (actor->rank == peer) {
        char name[sizeof flag];
        MPI_Recv(name, sizeof name, MPI_CHAR, absent, tag, actor->comm, MPI_STATUS_IGNORE);
        dawdle(actor);
        MPI_Recv(in, bytes, MPI_BYTE, absent, tag, actor->comm, MPI_STATUS_IGNORE);
        dawdle(actor);
        MPI_Ssend(out, bytes, MPI_BYTE, absent, tag, actor->comm);
        CHECK_EQUAL(remove(name), 0);
    }
    CHECK((actor->rank != absent && actor->rank != peer) || pattern_holds(in, (size_t)bytes, seed));
    free(in);
    free(out);
}
