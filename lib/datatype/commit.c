/* Flattens a definition into a layout, from the inside out.
 *
 * Each type of the nest is summarised once as one loop, however often it is used. Runs that touch become one run,
 * evenly spaced copies become a loop, and a loop that continues the one inside it disappears. */
#include "datatype/commit.h"

#include "base/memory.h"
#include "base/table.h"

/* A short list is spliced into a short enclosing list, where its ends may merge. The limit keeps the layout small. */
enum { SPLICE_LIMIT = 16 };

enum { FEWEST_ITERATIONS = 6 };

struct loop_list {
    struct loop *loops;
    size_t length;
    size_t capacity;
};

struct builder {
    struct loop_list layout;
    struct loop_list pending;   /* the list of the type being summarised */
    struct loop_list summaries; /* in the order made */
    struct table places;        /* from a type to its place in `summaries`, counted from 1 */
};

static void append(struct loop_list *list, struct loop loop)
{
    if (list->length == list->capacity) {
        list->capacity = max_size(2 * list->capacity, 4);
        list->loops = reallocate(list->loops, list->capacity, sizeof loop);
    }
    list->loops[list->length++] = loop;
}

/* An offset within a loop may wrap around, as long as the address that it leads to does not. */
static MPI_Count wrapping_sum(MPI_Count a, MPI_Count b)
{
    return (MPI_Count)((uint64_t)a + (uint64_t)b);
}

static MPI_Count distance(const struct loop *from, const struct loop *to)
{
    return (MPI_Count)((uint64_t)to->offset - (uint64_t)from->offset);
}

/* Stores a list in the layout and gives a loop of one iteration around it. */
static struct loop enclose(struct builder *builder, const struct loop *loops, size_t length)
{
    if (builder->layout.length + length > UINT32_MAX)
        die("a datatype has more than %u irregular pieces", UINT32_MAX);
    struct loop outer = {.count = 1, .first_inner = (uint32_t)builder->layout.length, .inner_count = (uint32_t)length};
    for (size_t i = 0; i < length; i++) {
        struct loop inner = loops[i];
        inner.before = outer.bytes;
        outer.bytes += inner.count * inner.bytes;
        append(&builder->layout, inner);
    }
    return outer;
}

static struct loop repeat(struct builder *builder, struct loop loop, MPI_Count count, MPI_Count stride)
{
    if (loop_absorb(&loop, (size_t)count, stride))
        return loop;
    struct loop outer = enclose(builder, &loop, 1);
    outer.count = (size_t)count;
    outer.stride = stride;
    return outer;
}

static void add_pending(struct builder *builder, struct loop loop, MPI_Count displacement)
{
    struct loop_list *pending = &builder->pending;
    loop.offset = wrapping_sum(loop.offset, displacement);
    if (pending->length > 0) {
        struct loop *last = &pending->loops[pending->length - 1];
        if (loop_is_one_run(last) && loop_is_one_run(&loop) && distance(last, &loop) == (MPI_Count)last->bytes) {
            last->bytes += loop.bytes;
            return;
        }
    }
    append(pending, loop);
}

/* Makes the iterations of `next` further iterations of `loop`, if they have its body and keep its pace. */
static bool extend(struct loop *loop, const struct loop *next)
{
    if (loop->bytes != next->bytes || loop->first_inner != next->first_inner || loop->inner_count != next->inner_count)
        return false;
    MPI_Count stride = loop->count == 1 ? distance(loop, next) : loop->stride;
    if ((uint64_t)distance(loop, next) != loop->count * (uint64_t)stride || (next->count > 1 && next->stride != stride))
        return false;
    loop->stride = stride;
    loop->count += next->count;
    return true;
}

/* A few runs that happen to be evenly spaced in an irregular list are faster left as they are. */
static void find_strides(struct loop_list *list)
{
    size_t kept = 0;
    for (size_t first = 0, end; first < list->length; first = end) {
        struct loop loop = list->loops[first];
        for (end = first + 1; end < list->length; end++)
            if (!extend(&loop, &list->loops[end]))
                break;
        if (loop_is_one_run(&list->loops[first]) && loop.count < FEWEST_ITERATIONS && end - first < list->length) {
            loop = list->loops[first];
            end = first + 1;
        }
        list->loops[kept++] = loop;
    }
    list->length = kept;
}

static size_t place_of(const struct builder *builder, const struct datatype *type)
{
    return (uintptr_t)table_get(&builder->places, table_key_of((uintptr_t)type));
}

static bool is_single_value(const struct datatype *type)
{
    return type->definition.block_count == 0;
}

static struct loop summary_of(const struct builder *builder, const struct datatype *type)
{
    if (is_single_value(type))
        return (struct loop){.count = 1, .bytes = (size_t)type->size};
    return builder->summaries.loops[place_of(builder, type) - 1];
}

/* Out of line, so that the recursion below needs little stack. */
static OUT_OF_LINE struct loop summarise(struct builder *builder, const struct datatype *type)
{
    const struct definition *definition = &type->definition;
    struct loop_list *pending = &builder->pending;
    pending->length = 0;
    for (size_t i = 0; i < definition->block_count; i++) {
        const struct block *block = &definition->blocks[i];
        struct loop loop = repeat(builder, summary_of(builder, block->type), block->length, block->type->extent);
        bool is_short_list = loop.count == 1 && loop.inner_count > 0 && loop.inner_count <= SPLICE_LIMIT;
        if (is_short_list && definition->block_count > 1 && definition->block_count <= SPLICE_LIMIT) {
            for (size_t inner = 0; inner < loop.inner_count; inner++)
                add_pending(builder, builder->layout.loops[loop.first_inner + inner],
                            wrapping_sum(block->displacement, loop.offset));
        } else {
            add_pending(builder, loop, block->displacement);
        }
    }
    find_strides(pending);
    struct loop body = pending->length == 1 ? pending->loops[0] : enclose(builder, pending->loops, pending->length);
    return repeat(builder, body, definition->repeats, definition->stride);
}

static void summarise_inner_types(struct builder *builder, const struct datatype *type)
{
    for (size_t i = 0; i < type->definition.block_count; i++) {
        const struct datatype *inner = type->definition.blocks[i].type;
        if (is_single_value(inner) || place_of(builder, inner))
            continue;
        summarise_inner_types(builder, inner);
        append(&builder->summaries, summarise(builder, inner));
        table_set(&builder->places, table_key_of((uintptr_t)inner), (void *)builder->summaries.length);
    }
}

/* Flattens and merges the type's definition. The caller frees `loops`. */
static struct layout layout_of(const struct datatype *type)
{
    struct builder builder = {0};
    summarise_inner_types(&builder, type);
    struct loop outermost = is_single_value(type) ? summary_of(&builder, type) : summarise(&builder, type);
    outermost.before = 0;
    append(&builder.layout, outermost);
    free(builder.pending.loops);
    free(builder.summaries.loops);
    table_clear(&builder.places);
    return (struct layout){reallocate(builder.layout.loops, builder.layout.length, sizeof(struct loop)),
                           builder.layout.length};
}

/* Flattens outside any lock, so that threads commit side by side. */
void datatype_commit(struct datatype *type)
{
    if (!datatype_is_committed(type))
        datatype_adopt_layout(type, layout_of(type));
}
