/* A schedule is a collective as data: a list of instructions that one small machine runs under the endpoint's lock.
 *
 * Instructions start in order. Transfers run together until a DO_WAIT, which ends their round, and the completion of
 * the last one resumes the machine, so nothing is ever polled. Instructions name memory by area and offset, which lets
 * a schedule run again on other buffers. */
#pragma once

#include "datatype/op.h"
#include "progress/user_code.h"
#include "protocol/message.h"

enum area { AREA_ABSOLUTE, AREA_SEND, AREA_RECEIVE, AREA_SCRATCH, AREA_STAGE, AREA_COUNT };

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

enum instruction_kind {
    DO_SEND_LINE, /* bytes that fit one cache line */
    DO_SEND,
    DO_RECEIVE_BYTES, /* few and contiguous */
    DO_RECEIVE,
    DO_RECEIVE_OPERAND, /* reduces its data as that arrives, if it can */
    DO_WAIT,
    DO_LEAVE_SENDS, /* those under way, which are all that is, no longer hold up a DO_WAIT; no others may start until */
    DO_REJOIN_SENDS,
    DO_TAKE_STAGE, /* AREA_STAGE moves to the endpoint's stage, if that is free */
    DO_LEAVE_STAGE,
    DO_KERNEL,      /* a reduction that has one */
    DO_LATE_KERNEL, /* the same, unless the DO_RECEIVE_OPERAND two instructions earlier has done it */
    DO_REDUCE,
    DO_COPY,
    DO_USER_REDUCE,
    DO_USER_CALL,
    DO_NOTIFY, /* the library's own call, under the lock */
    DO_NESTED,
    DO_END_IF_FAILED,
    DO_END,
};

static inline bool instruction_is_send(enum instruction_kind kind)
{
    return kind == DO_SEND_LINE || kind == DO_SEND;
}

static inline bool instruction_is_transfer(enum instruction_kind kind)
{
    return instruction_is_send(kind) || kind == DO_RECEIVE_BYTES || kind == DO_RECEIVE || kind == DO_RECEIVE_OPERAND;
}

/* An instruction holds a reference to each type and operation that it names. */
struct instruction {
    enum instruction_kind kind;
    union {
        struct {
            struct region data;
            uint64_t space; /* added to the schedule's context */
            int rank;
            address_t address;
            struct peer *peer; /* NULL in a DO_RECEIVE */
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
            void (*resume)(struct schedule *parent, int code);
            bool running;
        } nested;
    };
};

/* One allocation holds this, its instructions, the requests of its widest round and its scratch. */
struct schedule {
    struct request request; /* its `class` is the maker's to set */
    struct instruction *instructions;
    struct instruction *next;
    int pending;         /* transfers of this round, and one more until the machine reaches the round's DO_WAIT */
    int lingering;       /* sends that have been left */
    bool runs_user_code; /* or has nested requests, which may */
    bool exact_lengths;
    bool computes; /* and so needs `float_mode`, which is its starter's */
    float_mode float_mode;
    struct envelope envelope; /* of its sends */
    void *areas[AREA_COUNT];
    size_t stage_bytes;
    void *stand_in;                         /* what AREA_STAGE was before it took the stage, or NULL */
    const struct instruction *absorbing;    /* the latest DO_RECEIVE_OPERAND */
    const struct instruction *last_receive; /* to have started, of any kind; or NULL */
    bool has_absorbed;
    struct user_task task;
    size_t footprint;
};

static ALWAYS_INLINE char *address_at(const struct schedule *schedule, const struct place *place)
{
    return address_plus(schedule->areas[place->area], place->offset);
}

static ALWAYS_INLINE struct envelope instruction_envelope(const struct schedule *schedule,
                                                          const struct instruction *instruction, int source)
{
    return (struct envelope){schedule->envelope.context + instruction->transfer.space, source, schedule->envelope.tag};
}

static inline size_t region_bytes(struct region region)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a reduction's total may lack a type, and not once used
    return (size_t)(region.count * region.type->size);
}
