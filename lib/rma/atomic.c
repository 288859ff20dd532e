/* The two ways to apply an accumulate: word by word with the processor's atomics, or in chunks under the guard. */
#include "rma/atomic.h"

#include "base/copy.h"
#include "rma/failure.h"
#include "rma/visibility.h"

#include <string.h>

enum {
    FEW_WORDS = 4,         /* up to here, a locked instruction for each is about as fast as the guard */
    CHUNK_BYTES = 4 * KIB, /* what is done under one hold of the guard, and fits the nearest cache three times */
};

THREAD_LOCAL bool owes_fence;

/* A word in memory's own byte order, whatever its width. */
union word {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
};

/* These two are sequentially consistent, like counter_fetch_add(). */
static union word word_load(void *place, size_t bytes)
{
    union word word = {.u64 = 0};
    if (bytes == sizeof word.u64)
        word.u64 = atomic_load((_Atomic uint64_t *)place);
    else if (bytes == sizeof word.u32)
        word.u32 = atomic_load((_Atomic uint32_t *)place);
    else if (bytes == sizeof word.u16)
        word.u16 = atomic_load((_Atomic uint16_t *)place);
    else
        word.u8 = atomic_load((_Atomic uint8_t *)place);
    return word;
}

static bool word_swap_if(void *place, size_t bytes, union word *expected, union word desired)
{
    if (bytes == sizeof desired.u64)
        return atomic_compare_exchange_strong((_Atomic uint64_t *)place, &expected->u64, desired.u64);
    if (bytes == sizeof desired.u32)
        return atomic_compare_exchange_strong((_Atomic uint32_t *)place, &expected->u32, desired.u32);
    if (bytes == sizeof desired.u16)
        return atomic_compare_exchange_strong((_Atomic uint16_t *)place, &expected->u16, desired.u16);
    return atomic_compare_exchange_strong((_Atomic uint8_t *)place, &expected->u8, desired.u8);
}

static union word word_at(const char *from, size_t bytes)
{
    union word word = {.u64 = 0};
    memcpy(&word, from, bytes);
    return word;
}

static void update_word(const struct update *update, char *place, const char *operand, char *previous)
{
    const struct datatype *basic = update->target.type->basic;
    size_t bytes = (size_t)basic->size;
    MPI_Op op = update->op->handle;
    union word old;
    if (op == MPI_NO_OP) {
        old = word_load(place, bytes);
    } else if (op == MPI_SUM && counter_bytes(basic->handle)) {
        counter_fetch_add(place, bytes, operand, &old);
    } else {
        op_kernel *kernel = op == MPI_REPLACE ? NULL : op_kernel_for(update->op, basic);
        union word given = word_at(operand, bytes), new = given;
        old = word_load(place, bytes);
        do {
            if (kernel)
                kernel(&given, &old, &new, 1);
        } while (!word_swap_if(place, bytes, &old, new));
    }
    if (previous)
        memcpy(previous, &old, bytes);
}

static bool is_few_words(const struct buffer *target)
{
    size_t word = (size_t)target->type->basic->size;
    return buffer_is_contiguous(target) && target->type->basic->contiguous && word <= sizeof(union word) &&
           (word & (word - 1)) == 0 && ((uintptr_t)buffer_start(target) & (word - 1)) == 0 &&
           buffer_bytes(target) <= FEW_WORDS * word;
}

static COLD void end_lock_free_mode(const struct update *update)
{
    const struct placement *placement = update->window->placement;
    atomic_store_explicit(&update->control->guarded_only, true, memory_order_relaxed); /* ordered by the barrier */
    doorbell_barrier();
    for (int i = 0; i < placement->node_size; i++) {
        unsigned looks = 0;
        /* Takes the words from the release in lock_free_leave(). */
        while (atomic_load_explicit(&placement->controls[i].updating, memory_order_acquire) &&
               window_check_alive(update->window, placement->node_ranks[i]) == MPI_SUCCESS)
            yield_to_holder(&looks);
    }
}

enum method { LOCK_FREE, GUARDED_WORDS, GUARDED_PLAIN };

static enum method begin(const struct update *update)
{
    bool words = is_few_words(&update->target);
    if (words && lock_free_enter(update->window, update->control))
        return LOCK_FREE;
    guard_take(update->control);
    /* Relaxed: it changes under the guard. */
    if (!atomic_load_explicit(&update->control->guarded_only, memory_order_relaxed)) {
        if (words)
            return GUARDED_WORDS;
        end_lock_free_mode(update);
    }
    window_show_order(update->window);
    note_stores();
    return GUARDED_PLAIN;
}

static void end(const struct update *update, enum method method)
{
    if (method == LOCK_FREE)
        lock_free_leave(update->window);
    else
        guard_drop(update->control);
}

/* Reduces packed elements into packed ones. */
static void reduce_packed(const struct update *update, const char *operand, char *values, size_t bytes)
{
    struct datatype *basic = update->target.type->basic;
    op_kernel *kernel = op_kernel_for(update->op, basic);
    size_t count = bytes / (size_t)basic->size;
    if (basic->contiguous) {
        kernel(operand, values, values, count);
        return;
    }
    /* A pair with padding, which is less than its data. Kernels want it laid out as in C. */
    alignas(max_align_t) char left[2 * CHUNK_BYTES], right[2 * CHUNK_BYTES];
    struct buffer lefts = {left, (MPI_Count)count, basic}, rights = {right, (MPI_Count)count, basic};
    buffer_unpack(&lefts, 0, operand, bytes);
    buffer_unpack(&rights, 0, values, bytes);
    kernel(left, right, right, count);
    buffer_pack(&rights, 0, values, bytes);
}

static void update_plainly(const struct update *update, size_t offset, size_t bytes, const char *operand,
                           char *previous)
{
    const struct buffer *target = &update->target;
    if (previous)
        buffer_pack(target, offset, previous, bytes);
    if (update->op->handle == MPI_NO_OP)
        return;
    if (update->op->handle == MPI_REPLACE) {
        buffer_unpack(target, offset, operand, bytes);
    } else if (buffer_is_contiguous(target)) {
        reduce_packed(update, operand, buffer_start(target) + offset, bytes);
    } else {
        alignas(max_align_t) char values[CHUNK_BYTES];
        buffer_pack(target, offset, values, bytes);
        reduce_packed(update, operand, values, bytes);
        buffer_unpack(target, offset, values, bytes);
    }
}

static size_t next_chunk(const struct update *update, size_t left)
{
    if (left <= CHUNK_BYTES)
        return left;
    return CHUNK_BYTES - CHUNK_BYTES % (size_t)update->target.type->basic->size;
}

void update_part(const struct update *update, size_t offset, size_t bytes, const char *operand, char *previous)
{
    for (size_t done = 0, step; done < bytes; done += step) {
        const char *from = address_plus(operand, (MPI_Count)done);
        char *to = previous ? previous + done : NULL;
        enum method method = begin(update);
        if (method == GUARDED_PLAIN) {
            step = next_chunk(update, bytes - done);
            update_plainly(update, offset + done, step, from, to);
        } else {
            step = (size_t)update->target.type->basic->size;
            update_word(update, buffer_start(&update->target) + offset + done, from, to);
        }
        end(update, method);
    }
}

void update_buffers(const struct update *update, size_t bytes, const struct buffer *operand,
                    const struct buffer *previous)
{
    alignas(max_align_t) char packed_operand[CHUNK_BYTES], packed_previous[CHUNK_BYTES];
    for (size_t done = 0, step; done < bytes; done += step) {
        step = next_chunk(update, bytes - done);
        char *from = packed_operand, *to = NULL;
        if (operand->type && buffer_is_contiguous(operand))
            from = buffer_start(operand) + done;
        else if (operand->type)
            buffer_pack(operand, done, packed_operand, step);
        /* The result may be the operand's own variable, as programs write for a swap, so it is stored last. */
        if (previous->type)
            to = packed_previous;
        update_part(update, done, step, from, to);
        if (to)
            buffer_unpack(previous, done, to, step);
    }
}

void update_if_equal(const struct update *update, const char *operands, char *previous)
{
    char *place = buffer_start(&update->target);
    size_t bytes = buffer_bytes(&update->target);
    enum method method = begin(update);
    if (method == GUARDED_PLAIN) {
        copy_data(previous, place, bytes);
        if (memcmp(place, operands + bytes, bytes) == 0)
            copy_data(place, operands, bytes);
    } else {
        union word old = word_at(operands + bytes, bytes);
        word_swap_if(place, bytes, &old, word_at(operands, bytes));
        memcpy(previous, &old, bytes);
    }
    end(update, method);
}
