/* A schedule is a collective as data: a list of steps that one small machine runs under the endpoint's lock.
 *
 * Steps start in order. Transfers run together until a STEP_WAIT, which ends their round, and the completion of the
 * last one resumes the machine, so nothing is ever polled. Steps name memory by area and offset, which lets a schedule
 * run again on other buffers. */
#pragma once

#include "datatype/op.h"
#include "progress/user_code.h"
#include "protocol/message.h"

enum area { AREA_ABSOLUTE, AREA_SEND, AREA_RECEIVE, AREA_SCRATCH, AREA_COUNT };

struct place {
    MPI_Count offset;
    enum area area;
};

/* A buffer whose base is a place. */
struct region {
    struct place at;
    MPI_Count count;
    struct datatype *type;
};

enum step_kind {
    STEP_SEND_LINE, /* bytes that fit one cache line */
    STEP_SEND,
    STEP_RECEIVE_BYTES, /* few and contiguous */
    STEP_RECEIVE,
    STEP_RECEIVE_OPERAND, /* reduces its data as that arrives, if it can */
    STEP_WAIT,
    STEP_KERNEL,      /* a reduction that has one */
    STEP_LATE_KERNEL, /* the same, unless the STEP_RECEIVE_OPERAND two steps earlier has done it */
    STEP_REDUCE,
    STEP_COPY,
    STEP_USER_REDUCE,
    STEP_USER_CALL,
    STEP_NOTIFY, /* the library's own call, under the lock */
    STEP_NESTED,
    STEP_END_IF_FAILED,
    STEP_END,
};

static inline bool step_is_send(enum step_kind kind)
{
    return kind == STEP_SEND_LINE || kind == STEP_SEND;
}

static inline bool step_is_transfer(enum step_kind kind)
{
    return step_is_send(kind) || kind == STEP_RECEIVE_BYTES || kind == STEP_RECEIVE || kind == STEP_RECEIVE_OPERAND;
}

/* A step holds a reference to each type and operation that it names. */
struct step {
    enum step_kind kind;
    union {
        struct {
            struct region data;
            uint64_t space; /* added to the schedule's context */
            int rank;
            address_t address;
            struct peer *peer; /* NULL in a STEP_RECEIVE */
            union {
                size_t place_in_round;   /* while it is planned */
                struct request *request; /* shared with that place in the other rounds */
            };
        } transfer;
        struct {
            struct place left, right;
            struct region result;
            op_kernel *kernel;
            struct op *op;
        } reduce;
        struct {
            struct region from, to;
        } copy;
        struct {
            int (*function)(void *state);
            void *state;
        } call;
        struct {
            void (*function)(void *state);
            void *state;
        } notify;
        struct {
            struct request *request;
            struct endpoint *endpoint; /* the request's */
            struct schedule *parent;
            bool running;
        } nested;
    };
};

/* One allocation holds this, its steps, the requests of its widest round and its scratch. */
struct schedule {
    struct request request; /* its `class` is the maker's to set */
    struct step *steps;
    struct step *next;
    int pending;         /* transfers of this round, and one more until the machine reaches the round's STEP_WAIT */
    bool runs_user_code; /* or has nested requests, which may */
    bool exact_lengths;
    struct envelope envelope; /* of its sends */
    void *areas[AREA_COUNT];
    const struct step *absorbing; /* the latest STEP_RECEIVE_OPERAND */
    bool has_absorbed;
    struct user_task task;
    size_t footprint;
};

static ALWAYS_INLINE char *address_at(const struct schedule *schedule, const struct place *place)
{
    return address_plus(schedule->areas[place->area], place->offset);
}

static ALWAYS_INLINE struct envelope step_envelope(const struct schedule *schedule, const struct step *step, int source)
{
    return (struct envelope){schedule->envelope.context + step->transfer.space, source, schedule->envelope.tag};
}

/* The rest need the lock. */

static ALWAYS_INLINE bool step_send_line(const struct schedule *schedule, const struct step *step)
{
    return send_in_one_line(step->transfer.peer, step_envelope(schedule, step, schedule->envelope.source),
                            address_at(schedule, &step->transfer.data.at), (size_t)step->transfer.data.count);
}

static ALWAYS_INLINE void step_apply_kernel(const struct schedule *schedule, const struct step *step)
{
    step->reduce.kernel(address_at(schedule, &step->reduce.left), address_at(schedule, &step->reduce.right),
                        address_at(schedule, &step->reduce.result.at), (size_t)step->reduce.result.count);
}

/* Runs a STEP_COPY that cannot fail, a STEP_REDUCE, or a STEP_SEND that needs no request. False for anything else. */
bool step_run_at_once(struct schedule *schedule, const struct step *step);

void schedule_advance(struct schedule *schedule);
void schedule_begin_user_code(struct schedule *schedule);

/* Runs it as far as it goes, which may be to completion. The envelope and the areas must be set. */
static ALWAYS_INLINE void schedule_start_at(struct schedule *schedule, struct step *first)
{
    request_set_state(&schedule->request, REQUEST_ACTIVE);
    schedule->next = first;
    schedule->pending = 1;
    if (unlikely(schedule->runs_user_code))
        schedule_begin_user_code(schedule);
    schedule_advance(schedule);
}

static ALWAYS_INLINE void schedule_start(struct schedule *schedule)
{
    schedule->request.outcome.error = MPI_SUCCESS;
    schedule_start_at(schedule, schedule->steps);
}

/* Tells a schedule that something it counted in `pending` has ended with `code`. */
void schedule_resume(struct schedule *schedule, int code);

/* The on_complete hooks of its transfers. The second also refuses a message that is too short. */
void schedule_transfer_done(struct request *transfer);
void schedule_exact_transfer_done(struct request *transfer);

bool schedule_run_user_steps(struct user_task *task);
void schedule_visit_awaited(const struct request *request, awaited_visitor *visit, void *state);

/* Drops the references that steps hold. `endpoint` is the one whose lock is held. */
void steps_release(struct endpoint *endpoint, const struct step steps[], size_t count);
void schedule_free(struct schedule *schedule);

/* The class of those that are freed with their request: all but the ones that a communicator may keep. */
extern const struct request_class schedule_class;
