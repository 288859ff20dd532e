/* Every operation is checked in full at its origin, and then goes by one of four ways (transfer/ways.h):
 *
 *     mapped     the target is in this process, or on this node with memory that Weft has allocated
 *     kernel     a contiguous put or get, at a created window of another process on this node
 *     rdma       a put or get in large blocks, at memory that another node has registered
 *     packets    everything else */
#include "rma/access.h"

#include "base/clock.h"
#include "datatype/contents.h"
#include "progress/turn.h"
#include "rma/attachments.h"
#include "rma/epoch.h"
#include "rma/late_copies.h"
#include "rma/origin.h"
#include "rma/rdma.h"
#include "rma/rma_peer.h"
#include "rma/visibility.h"
#include "transfer/choice.h"

#include <string.h>

/* An origin that only issues must still take in answers and make room. */
enum { OPERATIONS_PER_TURN = 256 };

static const uint64_t a_moment = 2 * MICROSECONDS;

static int resolve_given(struct given_buffer given, struct buffer *buffer)
{
    return buffer_resolve(given.base, given.count, given.type, buffer);
}

static int resolve_target(struct given_target given, struct window **window, struct access *access)
{
    TRY(window_resolve(given.win, window));
    TRY(window_check_rank(*window, given.rank));
    access->rank = given.rank;
    TRY(buffer_resolve(*window, given.count, given.type, &access->target)); /* any real address stands in */
    if (given.disp < 0 && (*window)->own.flavor != MPI_WIN_FLAVOR_DYNAMIC)
        return fail(MPI_ERR_DISP, "the target displacement is %td, and must not be negative", given.disp);
    return MPI_SUCCESS;
}

static int check_fits(const struct buffer *from, const char *from_name, const struct buffer *to, const char *to_name)
{
    if (buffer_bytes(from) > buffer_bytes(to))
        return fail(MPI_ERR_TRUNCATE, "the %s buffer has %zu bytes, but the %s buffer takes only %zu", from_name,
                    buffer_bytes(from), to_name, buffer_bytes(to));
    return MPI_SUCCESS;
}

/* Sets the target's offset. The range of a dynamic window is checked where its regions are known. */
static int locate(const struct window *window, MPI_Aint disp, struct access *access)
{
    if (window->own.flavor == MPI_WIN_FLAVOR_DYNAMIC) {
        access->target.base = (void *)disp;
        return MPI_SUCCESS;
    }
    const struct site *site = &window->sites[access->rank];
    MPI_Count lowest, offset, start;
    size_t span;
    buffer_span(&access->target, &lowest, &span);
    if (__builtin_mul_overflow(disp, site->disp_unit, &offset) || __builtin_add_overflow(offset, lowest, &start))
        return fail(MPI_ERR_RMA_RANGE, "displacement %td in units of %zu is beyond the %zu bytes of rank %d's window",
                    disp, (size_t)site->disp_unit, (size_t)site->bytes, access->rank);
    if (start < 0 || (uint64_t)start > site->bytes || span > site->bytes - (uint64_t)start)
        return fail(MPI_ERR_RMA_RANGE, "an access of %zu bytes at offset %lld leaves the %zu bytes of rank %d's window",
                    span, (long long)start, (size_t)site->bytes, access->rank);
    access->target.base = (void *)(uintptr_t)offset;
    return MPI_SUCCESS;
}

static COLD bool lands_late(const struct window *window, const struct access *access, const struct buffer *target)
{
    if (access->action == ACTION_PUT)
        return late_copy_keep(window, &access->origin, target, access->bytes);
    return access->action == ACTION_GET && late_copy_keep(window, target, &access->result, access->bytes);
}

static int go_direct(const struct window *window, const struct access *access, bool has_request)
{
    const struct site *site = &window->sites[access->rank];
    struct update update = {window, site->control, access->target, access->op};
    update.target.base = address_plus(access->target.base, (MPI_Count)site->base);
    if (window->own.flavor == MPI_WIN_FLAVOR_DYNAMIC && !attachments_cover(site->control, &update.target))
        return error_not_attached(access->rank, (uintptr_t)update.target.base, access->bytes);
    way_count(window->core.endpoint, WAY_MAPPED);
    if (job_is_seeded() && !has_request && lands_late(window, access, &update.target))
        return MPI_SUCCESS;
    if (window->ordered)
        publish_stores();
    if (access->action == ACTION_PUT) {
        buffer_copy(&access->origin, &update.target, 0, access->bytes);
        note_stores();
    } else if (access->action == ACTION_GET) {
        buffer_copy(&update.target, &access->result, 0, access->bytes);
    } else if (access->action == ACTION_SWAP) {
        update_if_equal(&update, access->origin.base, access->result.base);
    } else {
        update_buffers(&update, access->bytes, &access->origin, &access->result);
    }
    return MPI_SUCCESS;
}

/* How this access could get at its target's memory, other than by loads and stores. Needs the lock. */
static enum reach reach_for(struct target *target, const struct access *access)
{
    struct window *window = target->window;
    const struct site *site = &window->sites[target->rank];
    if (access->action != ACTION_PUT && access->action != ACTION_GET)
        return REACH_NONE;
    bool keeps_order = site->control || window->ordered;
    if (keeps_order && target_is_behind(target))
        return REACH_NONE; /* it would overtake packets */
    if (!site->control)
        return rdma_reaches(target) ? REACH_RDMA : REACH_NONE;
    if (site->direct || window->own.flavor != MPI_WIN_FLAVOR_CREATE || job.survives)
        return REACH_NONE;
    return reach_of_peer(target_peer(target));
}

/* A fence waits for the target anyway, and a small put before a complete needs no answer. Otherwise we trust one that
 * has just answered for an accumulate, and only once, since it may leave MPI at any moment. */
static bool target_attends(struct target *target, const struct access *access)
{
    enum epoch epoch = window_epoch(target->window);
    uint64_t answered_at = target->accumulate_answered_at;
    target->accumulate_answered_at = 0;
    if (epoch == EPOCH_START)
        return access->action == ACTION_PUT && access->bytes <= RING_BODY_LIMIT;
    return epoch == EPOCH_FENCED || epoch == EPOCH_FENCE ||
           (answered_at && clock_nanoseconds() - answered_at < a_moment);
}

static enum way way_for(struct target *target, const struct access *access)
{
    enum reach reach = reach_for(target, access);
    return way_choose(&(struct transfer){.use = USE_WINDOW,
                                         .reach = reach,
                                         .peer = reach == REACH_KERNEL ? target_peer(target) : NULL,
                                         .is_put = access->action == ACTION_PUT,
                                         .bytes = access->bytes,
                                         .here = access_local_buffer(access),
                                         .there = &access->target,
                                         .target_attends = target_attends(target, access)});
}

/* Gives up the lock meanwhile. False if the kernel refused. */
static bool copy_by_kernel(struct target *target, const struct access *access)
{
    const struct window *window = target->window;
    const struct site *site = &window->sites[target->rank];
    struct remote_memory memory = {REACH_KERNEL, site->base, site->bytes, target_peer(target)->mate};
    size_t offset = (uintptr_t)buffer_start(&access->target);
    if (access->action == ACTION_PUT && access->bytes > RING_BODY_LIMIT)
        peer_note_bulk(target_peer(target), access->bytes);
    endpoint_unlock(window->core.endpoint);
    if (window->ordered)
        publish_stores();
    bool has_copied;
    if (access->action == ACTION_GET) {
        has_copied = remote_read(&memory, offset, buffer_start(&access->result), access->bytes);
    } else {
        note_stores();
        has_copied = remote_write(&memory, offset, buffer_start(&access->origin), access->bytes);
    }
    endpoint_lock(window->core.endpoint);
    return has_copied;
}

static void go_indirect(struct window *window, const struct access *access, MPI_Request *request)
{
    struct endpoint *endpoint = window->core.endpoint;
    endpoint_lock(endpoint);
    struct target *target = target_at(window, access->rank);
    epoch_enter_target(target);
    enum way way = way_for(target, access);
    if (way == WAY_KERNEL && !copy_by_kernel(target, access))
        way = WAY_PACKETS;
    way_count(endpoint, way);
    if (way == WAY_RDMA)
        rdma_send(target, access, request);
    else if (way == WAY_PACKETS)
        origin_send(target, access, request);
    if (way != WAY_KERNEL && ++target->rma_peer->operations % OPERATIONS_PER_TURN == 0)
        progress_turn(endpoint);
    endpoint_unlock(endpoint);
}

static int perform(struct window *window, MPI_Aint disp, struct access *access, MPI_Request *request)
{
    bool moves_data = access->rank != MPI_PROC_NULL && access->bytes > 0;
    if (access->rank != MPI_PROC_NULL)
        TRY(epoch_check_access(window, access->rank, request != NULL));
    if (moves_data)
        TRY(locate(window, disp, access));
    MPI_Request started = request_handle(window->core.endpoint->finished);
    if (moves_data && window->sites[access->rank].takes_mapped_way)
        TRY(go_direct(window, access, request != NULL));
    else if (moves_data)
        go_indirect(window, access, request ? &started : NULL);
    if (access->rank != MPI_PROC_NULL)
        epoch_note_access(window);
    if (request) {
        finish_loads();
        *request = started;
    }
    return MPI_SUCCESS;
}

int access_put(struct given_buffer origin, struct given_target target, MPI_Request *request)
{
    struct window *window;
    struct access access = {.action = ACTION_PUT};
    TRY(resolve_target(target, &window, &access));
    TRY(resolve_given(origin, &access.origin));
    if (target.rank != MPI_PROC_NULL)
        TRY(check_fits(&access.origin, "origin", &access.target, "target"));
    access.bytes = buffer_bytes(&access.origin);
    return perform(window, target.disp, &access, request);
}

int access_get(struct given_buffer result, struct given_target target, MPI_Request *request)
{
    struct window *window;
    struct access access = {.action = ACTION_GET};
    TRY(resolve_target(target, &window, &access));
    TRY(resolve_given(result, &access.result));
    if (target.rank != MPI_PROC_NULL)
        TRY(check_fits(&access.target, "target", &access.result, "origin"));
    access.bytes = buffer_bytes(&access.target);
    return perform(window, target.disp, &access, request);
}

static int check_elements(const struct buffer *buffer, const char *name, const struct buffer *target)
{
    if (buffer_bytes(buffer) == 0 || buffer_bytes(target) == 0)
        return MPI_SUCCESS;
    const struct datatype *basic = buffer->type->basic;
    const struct datatype *wanted = target->type->basic;
    if (!basic || !wanted)
        return fail(MPI_ERR_TYPE, "the %s datatype mixes predefined types, and an accumulate takes only one",
                    basic ? "target" : name);
    if (basic != wanted)
        return fail(MPI_ERR_TYPE, "the %s datatype is made of %s, but the target's of %s", name, basic->name,
                    wanted->name);
    return MPI_SUCCESS;
}

static int resolve_op(MPI_Op handle, struct access *access)
{
    struct op *op;
    TRY(op_resolve(handle, &op));
    access->op = op;
    return op_check_for_accumulate(op, access->target.type);
}

static int resolve_operand(struct given_buffer origin, struct access *access)
{
    TRY(resolve_given(origin, &access->origin));
    access->bytes = buffer_bytes(&access->origin);
    if (access->rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    TRY(check_elements(&access->origin, "origin", &access->target));
    return check_fits(&access->origin, "origin", &access->target, "target");
}

int access_accumulate(struct given_buffer origin, struct given_target target, MPI_Op op, MPI_Request *request)
{
    struct window *window;
    struct access access = {.action = ACTION_ACCUMULATE};
    TRY(resolve_target(target, &window, &access));
    TRY(resolve_operand(origin, &access));
    TRY(resolve_op(op, &access));
    if (op == MPI_NO_OP)
        return fail(MPI_ERR_OP, "MPI_NO_OP is only for the accumulates that fetch");
    return perform(window, target.disp, &access, request);
}

int access_get_accumulate(struct given_buffer origin, struct given_buffer result, struct given_target target, MPI_Op op,
                          MPI_Request *request)
{
    struct window *window;
    struct access access = {.action = op == MPI_NO_OP ? ACTION_READ : ACTION_ACCUMULATE};
    TRY(resolve_target(target, &window, &access));
    TRY(resolve_given(result, &access.result));
    if (op != MPI_NO_OP)
        TRY(resolve_operand(origin, &access));
    if (target.rank != MPI_PROC_NULL) {
        TRY(check_elements(&access.result, "result", &access.target));
        TRY(check_fits(&access.target, "target", &access.result, "result"));
        if (op != MPI_NO_OP && access.bytes < buffer_bytes(&access.target))
            return fail(MPI_ERR_COUNT, "the origin buffer has %zu bytes, but the target buffer has %zu", access.bytes,
                        buffer_bytes(&access.target));
    }
    TRY(resolve_op(op, &access));
    access.bytes = buffer_bytes(&access.target);
    return perform(window, target.disp, &access, request);
}

int access_fetch_and_op(const void *origin, void *result, struct given_target target, MPI_Op op)
{
    struct window *window;
    struct datatype *type;
    TRY(window_resolve(target.win, &window));
    TRY(datatype_resolve(target.type, &type));
    if (!datatype_is_permanent(type))
        return fail(MPI_ERR_TYPE, "the datatype is derived, and this call takes only predefined ones");
    return access_get_accumulate((struct given_buffer){origin, 1, target.type},
                                 (struct given_buffer){result, 1, target.type}, target, op, NULL);
}

/* Integers, logicals and bytes: the types whose values are equal when their bits are. */
static bool is_comparable(const struct datatype *type)
{
    return datatype_is_permanent(type) &&
           (op_kernel_for(op_predefined(MPI_BAND), type->basic) || op_kernel_for(op_predefined(MPI_LAND), type->basic));
}

int access_compare_and_swap(const void *origin, const void *compare, void *result, struct given_target target)
{
    struct window *window;
    struct access access = {.action = ACTION_SWAP};
    TRY(resolve_target(target, &window, &access));
    if (!is_comparable(access.target.type))
        return fail(MPI_ERR_TYPE, "%s cannot be compared and swapped; use a predefined integer, logical or byte type",
                    access.target.type->predefined ? access.target.type->name : "a derived datatype");
    if (target.rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    TRY(require_argument(origin, "origin_addr"));
    TRY(require_argument(compare, "compare_addr"));
    TRY(require_argument(result, "result_addr"));
    char operands[2 * LARGEST_ELEMENT];
    access.target.type = access.target.type->basic;
    access.bytes = buffer_bytes(&access.target);
    memcpy(operands, origin, access.bytes);
    memcpy(operands + access.bytes, compare, access.bytes);
    access.origin = buffer_of_bytes(operands, 2 * access.bytes);
    access.result = buffer_of_bytes(result, access.bytes);
    return perform(window, target.disp, &access, NULL);
}
