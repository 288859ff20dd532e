#include "net/convoy.h"

#include "base/clock.h"
#include "base/copy.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/yield.h"
#include "fifo/pool.h"
#include "net/fabric.h"
#include "net/listen.h"
#include "net/ucx_connection.h"
#include "scheduler/scheduler.h"

#include <pthread.h>
#include <string.h>

enum { LARGEST_MEMBER = 4 * KIB, CONVOY_BYTES = 64 * KIB, MOST_WAITING = 16, MOST_IN_FLIGHT = 16 };

/* The helper delays a convoy by as much as several writes cost. So the first batches of a row go ahead by themselves,
 * and more of them after a row that had too few for its convoys to pay. */
enum { FEWEST_AHEAD = 3, MOST_AHEAD = 32, FEWEST_THAT_PAY = 4 };

/* A convoy leaves after the first time at the latest, if a rank takes a turn. If it has waited the second, ranks are
 * computing for too long between their turns, and batches go by themselves for a pause that doubles each time. */
static const uint64_t longest_wait = 100 * MICROSECONDS, harmful_wait = 200 * MICROSECONDS;
static const uint64_t shortest_pause = 1 * MILLISECONDS, longest_pause = 1 * SECONDS;

/* Its batch follows, padded to a word. */
struct member {
    uint32_t fifo;
    uint32_t bytes;
};

struct convoy {
    address_t to;
    size_t used;
    uint64_t key; /* what is sent starts here */
    char members[CONVOY_BYTES];
};

/* A lock for what follows. Ranks hold it briefly, and one that blocked would have to leave its runner. */
static atomic_flag is_boarding = ATOMIC_FLAG_INIT;
_Atomic unsigned batches_in_a_row;
static struct convoy *waiting[MOST_WAITING];
static int waiting_count;
static unsigned going_ahead = FEWEST_AHEAD;
static uint64_t waiting_since; /* or while no convoy waits, the time of the latest batch */
static uint64_t paused_until, next_pause;

static pthread_mutex_t worker_lock = PTHREAD_MUTEX_INITIALIZER;
static struct worker *own_worker; /* or NULL */
static _Atomic int in_flight;

bool convoys_are_possible(void)
{
    return !fabric.has_rdma && !job.survives && pool.size > 1 && settings.help == SWITCH_ON;
}

static size_t room_for(size_t batch_bytes)
{
    return sizeof(struct member) + round_up(batch_bytes, sizeof(uint64_t));
}

/* Receiving */

static void hand_over(int fifo, const char *data, size_t bytes)
{
    struct worker *worker = worker_at(fifo);
    struct arrived_batch *batch = batch_copy(data, bytes);
    struct list *older = atomic_load(&worker->from_convoys);
    do
        batch->link.next = older;
    while (!atomic_compare_exchange_weak(&worker->from_convoys, &older, &batch->link));
    doorbell_wake(&pool_slot(atomic_load(&pool_slot(fifo)->owner))->doorbell);
}

static ucs_status_t convoy_arrived(void *worker, const void *header UNUSED, size_t header_bytes UNUSED, void *data,
                                   size_t bytes, const ucp_am_recv_param_t *how)
{
    if (data_is_still_remote(how) || !worker_admits(worker, data, bytes))
        return UCS_OK;
    for (size_t at = sizeof(uint64_t); at < bytes;) {
        struct member member = {0};
        memcpy(&member, (const char *)data + at, min_size(sizeof member, bytes - at));
        if (member.fifo >= (uint32_t)pool.size || room_for(member.bytes) > bytes - at)
            die("a malformed convoy came over the network: it has %u bytes for FIFO %u, of %d, with %zu bytes left",
                member.bytes, member.fifo, pool.size, bytes - at);
        hand_over((int)member.fifo, (const char *)data + at + sizeof member, member.bytes);
        at += room_for(member.bytes);
    }
    return UCS_OK;
}

/* With the worker's lock. */
static void poll_and_arm(void)
{
    while (worker_poll(own_worker, NULL, NULL) || !worker_arm(own_worker))
        continue;
}

void convoys_serve(void)
{
    pthread_mutex_lock(&worker_lock);
    poll_and_arm();
    pthread_mutex_unlock(&worker_lock);
}

int convoys_open(struct worker *worker)
{
    TRY(listen_for(worker, HANDLER_CONVOY, convoy_arrived));
    own_worker = worker;
    convoys_serve();
    return MPI_SUCCESS;
}

void convoys_close(void)
{
    while (waiting_count > 0)
        free(waiting[--waiting_count]);
    atomic_store(&batches_in_a_row, 0);
    own_worker = NULL;
}

/* Boarding */

static void begin_boarding(void)
{
    unsigned looks = 0;
    while (atomic_flag_test_and_set(&is_boarding))
        yield_to_holder(&looks);
}

static bool others_are_ready(void)
{
    return current_fiber && scheduler_has_others();
}

/* NULL if too many are waiting. */
static struct convoy *convoy_to(address_t to)
{
    for (int place = 0; place < waiting_count; place++)
        if (waiting[place]->to == to)
            return waiting[place];
    if (waiting_count == MOST_WAITING)
        return NULL;
    struct convoy *convoy = waiting[waiting_count++] = allocate(sizeof *convoy);
    convoy->to = to;
    convoy->used = 0;
    return convoy;
}

static bool board(struct convoy *convoy, struct member member, const struct batch_header *batch)
{
    size_t room = room_for(member.bytes);
    if (!convoy || convoy->used + room > CONVOY_BYTES)
        return false;
    char *place = convoy->members + convoy->used;
    memset(place + room - sizeof(uint64_t), 0, sizeof(uint64_t));
    memcpy(place, &member, sizeof member);
    copy_data(place + sizeof member, batch, member.bytes);
    convoy->used += room;
    return true;
}

bool convoy_join(struct worker *from, address_t to, struct batch_header *batch, size_t bytes)
{
    int process = address_process(to);
    if (!others_are_ready() || !own_worker || bytes > LARGEST_MEMBER || !job_includes(process))
        return false;
    const struct ucx_connection *direct = ucx_connection_to(from, to);
    if (!direct || direct->has_failed || direct->convoy_fifo == NO_CONVOYS)
        return false;
    batch->key = direct->key;
    uint64_t now = clock_nanoseconds();
    begin_boarding();
    unsigned earlier = now < paused_until ? 0 : atomic_fetch_add(&batches_in_a_row, 1);
    if (waiting_count == 0)
        waiting_since = now;
    bool has_joined = earlier >= going_ahead && atomic_load(&in_flight) < MOST_IN_FLIGHT &&
                      board(convoy_to(address_of(process, direct->convoy_fifo)),
                            (struct member){(uint32_t)address_index(to), (uint32_t)bytes}, batch);
    atomic_flag_clear(&is_boarding);
    if (has_joined)
        counter_add(&pool_slot(from->fifo)->shared_writes, 1);
    return has_joined;
}

/* Sending */

static void finish_convoy(struct convoy *convoy, ucs_status_t status)
{
    check_outcome(status, address_process(convoy->to), LOSS_OF_CONNECTION);
    atomic_fetch_sub(&in_flight, 1);
    free(convoy);
}

static void convoy_sent(void *request, ucs_status_t status, void *convoy)
{
    finish_convoy(convoy, status);
    ucp_request_free(request);
}

/* With the worker's lock. */
static void send_convoy(struct convoy *convoy)
{
    struct ucx_connection *connection = ucx_connection_to(own_worker, convoy->to);
    atomic_fetch_add(&in_flight, 1);
    if (connection->has_failed) {
        finish_convoy(convoy, UCS_ERR_NOT_CONNECTED);
        return;
    }
    convoy->key = connection->key;
    ucp_request_param_t options = send_options(UCP_AM_SEND_FLAG_EAGER, convoy_sent, convoy);
    ucs_status_ptr_t request = ucp_am_send_nbx(connection->ucx, HANDLER_CONVOY, NULL, 0, &convoy->key,
                                               sizeof convoy->key + convoy->used, &options);
    if (UCS_PTR_IS_PTR(request))
        poll_and_arm();
    else
        finish_convoy(convoy, UCS_PTR_STATUS(request));
}

static void learn_from_row(uint64_t now)
{
    unsigned batches = atomic_load(&batches_in_a_row);
    if (batches - going_ahead < FEWEST_THAT_PAY * (unsigned)waiting_count)
        going_ahead = batches < MOST_AHEAD ? batches : MOST_AHEAD;
    else if (going_ahead > FEWEST_AHEAD)
        going_ahead--;

    if (now - waiting_since > harmful_wait) {
        paused_until = now + next_pause;
        next_pause = min_size(max_size(2 * next_pause, shortest_pause), longest_pause);
    } else {
        next_pause /= 2;
    }
}

/* Returns how many it has taken. */
static int take_those_due(struct convoy *leaving[MOST_WAITING])
{
    int count = 0;
    begin_boarding();
    uint64_t now = clock_nanoseconds();
    if (!others_are_ready() || now - waiting_since > longest_wait) {
        if (waiting_count > 0)
            learn_from_row(now);
        for (; count < waiting_count; count++)
            leaving[count] = waiting[count];
        waiting_count = 0;
        atomic_store(&batches_in_a_row, 0);
    }
    atomic_flag_clear(&is_boarding);
    return count;
}

void convoys_send_if_due(void)
{
    struct convoy *leaving[MOST_WAITING];
    int count = take_those_due(leaving);
    if (count == 0)
        return;
    bool were_allowed = fabric_allow_syscalls();
    pthread_mutex_lock(&worker_lock);
    for (int place = 0; place < count; place++)
        send_convoy(leaving[place]);
    pthread_mutex_unlock(&worker_lock);
    scheduler_trap_syscalls(were_allowed);
}
