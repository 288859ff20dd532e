/* Moves a part of a buffer's stream by walking its layout.
 *
 * A part of a loop is the end of one iteration, whole iterations, and the start of another. Finding it takes a
 * division for each loop and a bisection for each list, so a piece costs the same wherever in the stream it lies. */
#include "base/checkers.h"
#include "base/copy.h"
#include "datatype/buffer.h"
#include "datatype/strided.h"

enum {
    BOUNCE_BYTES = 4 * KIB,
    TILE_BYTES = 8 * KIB, /* stays in the first cache while each field of its records is copied */
    FEWEST_TILE_ITERATIONS = 4,
};

struct walk {
    enum { PACK, UNPACK, VISIT } action;
    const struct loop *loops;
    char *packed; /* moves on with the walk */
    strided_visitor *visit;
    void *state;
};

static ALWAYS_INLINE char *iteration_at(const struct loop *loop, const char *start, size_t iteration)
{
    return address_plus(start, (MPI_Count)(iteration * (size_t)loop->stride));
}

static ALWAYS_INLINE void copy_runs(const struct walk *walk, char *packed, size_t packed_stride, char *start,
                                    MPI_Count stride, size_t bytes, size_t count)
{
    if (walk->action == PACK)
        copy_strided(packed, (ptrdiff_t)packed_stride, start, stride, bytes, count);
    else
        copy_strided(start, stride, packed, (ptrdiff_t)packed_stride, bytes, count);
}

static ALWAYS_INLINE void move_run(struct walk *walk, char *start, size_t bytes)
{
    if (walk->action == VISIT) {
        walk->visit(walk->state, start, bytes, 1, 0);
        return;
    }
    if (walk->action == PACK)
        copy_data(walk->packed, start, bytes);
    else
        copy_data(start, walk->packed, bytes);
    walk->packed += bytes;
}

static ALWAYS_INLINE void move_runs(struct walk *walk, const struct loop *loop, char *start, size_t iterations)
{
    if (iterations == 1) {
        move_run(walk, start, loop->bytes);
    } else if (walk->action == VISIT) {
        walk->visit(walk->state, start, loop->bytes, iterations, loop->stride);
    } else {
        copy_runs(walk, walk->packed, loop->bytes, start, loop->stride, loop->bytes, iterations);
        walk->packed += iterations * loop->bytes;
    }
}

/* An array of small records is copied field by field, a tile at a time, since each field is then one long stride. */
static OUT_OF_LINE bool move_by_fields(struct walk *walk, const struct loop *loop, char *start, size_t iterations)
{
    const struct loop *fields = &walk->loops[loop->first_inner];
    size_t reach = loop->stride < 0 ? -(size_t)loop->stride : (size_t)loop->stride;
    size_t tile = TILE_BYTES / max_size(reach, loop->bytes);
    if (tile < FEWEST_TILE_ITERATIONS)
        return false;
    for (size_t i = 0; i < loop->inner_count; i++)
        if (fields[i].inner_count > 0 || fields[i].count > min_size(tile, iterations))
            return false;

    for (size_t iteration = 0; iteration < iterations; iteration += tile) {
        size_t count = min_size(tile, iterations - iteration);
        for (const struct loop *field = fields; field < fields + loop->inner_count; field++) {
            char *first = address_plus(iteration_at(loop, start, iteration), field->offset);
            for (size_t i = 0; i < field->count; i++)
                copy_runs(walk, walk->packed + field->before + i * field->bytes, loop->bytes,
                          iteration_at(field, first, i), loop->stride, field->bytes, count);
        }
        walk->packed += count * loop->bytes;
    }
    return true;
}

static ALWAYS_INLINE const struct loop *copy_single_runs(struct walk *walk, bool packing, const struct loop *loop,
                                                         const struct loop *end, char *start)
{
    char *packed = walk->packed;
    for (; loop < end && loop_is_one_run(loop); loop++) {
        char *run = address_plus(start, loop->offset);
        size_t bytes = loop->bytes;
        copy_run(packing ? packed : run, packing ? run : packed, bytes);
        packed += bytes;
    }
    walk->packed = packed;
    return loop;
}

/* An irregular list is mostly single runs. This takes all that come next, and returns the loop after them. */
static OUT_OF_LINE const struct loop *move_single_runs(struct walk *walk, const struct loop *loop,
                                                       const struct loop *end, char *start)
{
    return walk->action == PACK ? copy_single_runs(walk, true, loop, end, start)
                                : copy_single_runs(walk, false, loop, end, start);
}

static void move_lists(struct walk *walk, const struct loop *loop, char *start, size_t iterations);

/* Here and below, `start` is where the loop's iteration starts: its offset has been added. */
static ALWAYS_INLINE void move_iterations(struct walk *walk, const struct loop *loop, char *start, size_t iterations)
{
    if (loop->inner_count == 0)
        move_runs(walk, loop, start, iterations);
    else
        move_lists(walk, loop, start, iterations);
}

/* The loops of a list from `inner` up to `end`, whole. */
static ALWAYS_INLINE void move_loops(struct walk *walk, const struct loop *inner, const struct loop *end, char *start)
{
    while (inner < end) {
        if (loop_is_one_run(inner) && walk->action != VISIT) {
            inner = move_single_runs(walk, inner, end, start);
        } else {
            move_iterations(walk, inner, address_plus(start, inner->offset), inner->count);
            inner++;
        }
    }
}

static void move_lists(struct walk *walk, const struct loop *loop, char *start, size_t iterations)
{
    if (iterations >= FEWEST_TILE_ITERATIONS && walk->action != VISIT && move_by_fields(walk, loop, start, iterations))
        return;
    const struct loop *first = &walk->loops[loop->first_inner], *end = first + loop->inner_count;
    for (; iterations > 0; iterations--, start = iteration_at(loop, start, 1))
        move_loops(walk, first, end, start);
}

/* The loop of a list that holds the byte at `offset`. */
static const struct loop *seek(const struct loop *list, size_t length, size_t offset)
{
    while (length > 1) {
        size_t half = length / 2;
        if (list[half].before <= offset)
            list += half;
        length -= half;
    }
    return list;
}

static void move_part(struct walk *walk, const struct loop *loop, char *start, size_t offset, size_t bytes);

static void move_part_of_iteration(struct walk *walk, const struct loop *loop, char *start, size_t offset, size_t bytes)
{
    if (loop->inner_count == 0) {
        move_run(walk, address_plus(start, (MPI_Count)offset), bytes);
        return;
    }
    const struct loop *list = &walk->loops[loop->first_inner];
    const struct loop *first = seek(list, loop->inner_count, offset);
    const struct loop *last = seek(list, loop->inner_count, offset + bytes - 1);
    if (first < last) {
        move_part(walk, first, address_plus(start, first->offset), offset - first->before, first[1].before - offset);
        move_loops(walk, first + 1, last, start);
        bytes -= last->before - offset;
        offset = last->before;
    }
    move_part(walk, last, address_plus(start, last->offset), offset - last->before, bytes);
}

static void move_part(struct walk *walk, const struct loop *loop, char *start, size_t offset, size_t bytes)
{
    if (offset > 0) {
        start = iteration_at(loop, start, offset / loop->bytes);
        offset %= loop->bytes;
    }
    if (offset > 0) {
        size_t part = min_size(bytes, loop->bytes - offset);
        move_part_of_iteration(walk, loop, start, offset, part);
        start = iteration_at(loop, start, 1);
        bytes -= part;
    }
    size_t iterations = bytes / loop->bytes, rest = bytes % loop->bytes;
    if (iterations > 0)
        move_iterations(walk, loop, start, iterations);
    if (rest > 0)
        move_part_of_iteration(walk, loop, iteration_at(loop, start, iterations), 0, rest);
}

static ALWAYS_INLINE void walk_buffer(struct walk *walk, const struct buffer *buffer, size_t offset, size_t bytes)
{
    const struct datatype *type = buffer->type;
    if (bytes == 0)
        return;
    if (buffer_is_contiguous(buffer)) {
        move_run(walk, address_plus(buffer_start(buffer), (MPI_Count)offset), bytes);
        return;
    }
    struct loop elements = *layout_outermost(&type->layout);
    if (!loop_absorb(&elements, (size_t)buffer->count, type->extent))
        elements = (struct loop){.stride = type->extent,
                                 .count = (size_t)buffer->count,
                                 .bytes = (size_t)type->size,
                                 .first_inner = (uint32_t)type->layout.length - 1,
                                 .inner_count = 1};
    walk->loops = type->layout.loops;
    move_part(walk, &elements, address_plus(buffer->base, elements.offset), offset, bytes);
}

void buffer_pack(const struct buffer *from, size_t offset, void *packed, size_t bytes)
{
    walk_buffer(&(struct walk){.action = PACK, .packed = packed}, from, offset, bytes);
}

void buffer_unpack(const struct buffer *to, size_t offset, const void *packed, size_t bytes)
{
    if (unlikely(memory_is_checked))
        buffer_visit_runs(to, offset, bytes, checkers_show_write, NULL);
    walk_buffer(&(struct walk){.action = UNPACK, .packed = (char *)packed}, to, offset, bytes);
}

void buffer_visit_strides(const struct buffer *buffer, size_t offset, size_t bytes, strided_visitor *visit, void *state)
{
    walk_buffer(&(struct walk){.action = VISIT, .visit = visit, .state = state}, buffer, offset, bytes);
}

/* The layout may give touching runs one by one, such as the end of an element and the start of the next. */
struct joiner {
    char *start;
    size_t bytes;
    run_visitor *visit;
    void *state;
};

static void join_runs(void *state, char *start, size_t bytes, size_t count, MPI_Count stride)
{
    struct joiner *joiner = state;
    for (; count > 0; count--, start = address_plus(start, stride)) {
        if (start != address_plus(joiner->start, (MPI_Count)joiner->bytes)) {
            if (joiner->bytes > 0)
                joiner->visit(joiner->state, joiner->start, joiner->bytes);
            joiner->start = start;
            joiner->bytes = 0;
        }
        joiner->bytes += bytes;
    }
}

void buffer_visit_runs(const struct buffer *buffer, size_t offset, size_t bytes, run_visitor *visit, void *state)
{
    struct joiner joiner = {.visit = visit, .state = state};
    buffer_visit_strides(buffer, offset, bytes, join_runs, &joiner);
    if (joiner.bytes > 0)
        visit(state, joiner.start, joiner.bytes);
}

static OUT_OF_LINE void copy_scattered(const struct buffer *from, const struct buffer *to, size_t offset, size_t bytes)
{
    alignas(CACHE_LINE) char bounce[BOUNCE_BYTES];
    for (size_t end = offset + bytes; offset < end; offset += sizeof bounce) {
        size_t part = min_size(sizeof bounce, end - offset);
        buffer_pack(from, offset, bounce, part);
        buffer_unpack(to, offset, bounce, part);
    }
}

void buffer_copy(const struct buffer *from, const struct buffer *to, size_t offset, size_t bytes)
{
    if (bytes == 0)
        return;
    if (unlikely(memory_is_checked))
        buffer_visit_runs(to, offset, bytes, checkers_show_write, NULL);
    char *source = address_plus(buffer_start(from), (MPI_Count)offset);
    char *target = address_plus(buffer_start(to), (MPI_Count)offset);
    if (buffer_is_contiguous(from) && buffer_is_contiguous(to))
        copy_data(target, source, bytes);
    else if (buffer_is_contiguous(from))
        buffer_unpack(to, offset, source, bytes);
    else if (buffer_is_contiguous(to))
        buffer_pack(from, offset, target, bytes);
    else
        copy_scattered(from, to, offset, bytes);
}
