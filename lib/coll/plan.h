/* A plan is a schedule being written. Adding an instruction cannot fail and needs no lock.
 *
 * Messages between two ranks match in the order in which both plan them. Plan a round's sends before its receives, so
 * that posting overlaps the flight. */
#pragma once

#include "coll/schedule.h"

/* The memory of a schedule that was used once, and of a short plan. The next may take it, since the C library's would
 * cost two locks. */
struct spare_memory {
    void *start; /* or NULL */
    size_t bytes;
    struct instruction *instructions; /* or NULL */
};

struct plan {
    struct comm_core *comm;
    struct instruction *instructions;
    size_t instruction_count, capacity;
    struct spare_memory *spare;    /* or NULL */
    size_t in_round, widest_round; /* transfers */
    size_t lingering;
    bool round_is_open; /* something has started since the last wait */
    bool runs_user_code;
    bool reduces;
    bool exact_lengths;  /* a message that is too short is an error too */
    size_t scratch_used; /* put an earlier value back to reuse what no instruction needs any longer */
    size_t scratch_bytes;
    size_t stage_used; /* likewise, once the others have read it */
    size_t stage_bytes;
};

static inline struct region region_of_buffer(struct buffer buffer, enum area area)
{
    MPI_Count offset = area == AREA_ABSOLUTE ? (MPI_Count)(uintptr_t)buffer.base : 0;
    return (struct region){{offset, area}, buffer.count, buffer.type};
}

/* What a message without data carries. */
static inline struct region no_data(void)
{
    return region_of_buffer(buffer_of_bytes(NULL, 0), AREA_ABSOLUTE);
}

/* Stands for a region that a rank does not have, or not yet. */
static inline struct region no_region(void)
{
    return (struct region){.type = NULL};
}

static inline bool region_exists(struct region region)
{
    return region.type != NULL;
}

// NOLINTBEGIN(clang-analyzer-core.NullDereference): only a reduction's total may lack a type, and not once it is used
static inline struct region region_slice(struct region region, MPI_Count first, MPI_Count count)
{
    return (struct region){{region.at.offset + first * region.type->extent, region.at.area}, count, region.type};
}

// NOLINTEND(clang-analyzer-core.NullDereference)

/* The same memory as plain bytes if it is contiguous, and else as it is. */
static inline struct region region_simplified(struct region region)
{
    if (!region.type->contiguous)
        return region;
    return (struct region){{region.at.offset + region.type->true_lb, region.at.area},
                           region.count * region.type->size,
                           datatype_predefined(MPI_BYTE)};
}

static inline bool same_place(struct region a, struct region b)
{
    return a.at.area == b.at.area && a.at.offset == b.at.offset;
}

/* Memory of the schedule's own, laid out like `model` or as plain bytes. */
struct region plan_scratch_like(struct plan *plan, struct region model);
struct region plan_scratch_bytes(struct plan *plan, size_t bytes);

/* The same for contiguous data, where other processes of the node read it in place. There are STAGE_BYTES of it. */
struct region plan_stage_like(struct plan *plan, struct region model);

/* Ranks are of the local group. MPI_PROC_NULL adds nothing. */
void plan_send(struct plan *plan, struct region data, int rank);
void plan_receive(struct plan *plan, struct region data, int rank);

/* The same with the other group of an intercommunicator. */
void plan_send_across(struct plan *plan, struct region data, int rank);
void plan_receive_across(struct plan *plan, struct region data, int rank);

/* Ends the round, if one is open. */
void plan_wait(struct plan *plan);

/* Lets the rounds in between end without the sends of the open one, which has nothing else. They may only receive. */
void plan_leave_sends(struct plan *plan);
void plan_rejoin_sends(struct plan *plan);

/* result = left op right. The result may replace either; if it replaces `left`, then `right` may be overwritten. */
void plan_reduce(struct plan *plan, struct op *op, struct region left, struct region right, struct region result);

/* After a receive, a wait and the reduction of what it received: lets the receive reduce its data as that arrives.
 * No other transfer of that round may touch the reduction's regions. */
void plan_reduce_on_arrival(struct plan *plan);

/* Adds nothing if both are the same place. */
void plan_copy(struct plan *plan, struct region from, struct region to);

/* For the remaining kinds of instruction, which the caller fills. */
struct instruction *plan_instruction(struct plan *plan, enum instruction_kind kind);

/* These two need the lock. The first makes an inactive schedule in SPACE_SCHEDULES with no reference to the
 * communicator, as the first member of an object of `object_bytes`. If it fails, the plan is still whole. */
int plan_finish(struct plan *plan, size_t object_bytes, const struct request_class *class, struct schedule **schedule);
void plan_discard(struct plan *plan);
