#include "coll/blocks.h"

#include "base/memory.h"

struct region blocks_range(const struct blocks *blocks, int first, int end)
{
    if (blocks->starts)
        return region_slice(blocks->first, blocks->starts[first], blocks->starts[end] - blocks->starts[first]);
    MPI_Count stride = blocks->stride ? blocks->stride : blocks->first.count;
    return region_slice(blocks->first, first * stride, (end - first) * blocks->first.count);
}

struct region block_of(const struct blocks *blocks, int index)
{
    const struct block_lists *lists = blocks->lists;
    if (!lists)
        return blocks_range(blocks, index, index + 1);
    MPI_Count count = number_at(lists->counts, index);
    if (count == 0)
        return no_data();
    MPI_Count displacement = number_at(lists->displacements, index);
    if (!lists->typed)
        return region_slice(blocks->first, displacement, count);
    struct region block = {{displacement, blocks->first.at.area}, count, blocks->first.type};
    datatype_resolve(lists->types[index], &block.type); /* it passed collective_check() */
    return block;
}

struct blocks blocks_split(struct region whole, int parts)
{
    MPI_Count *starts = reallocate(NULL, (size_t)parts + 1, sizeof *starts);
    MPI_Count each = whole.count / parts;
    MPI_Count spare = whole.count % parts; /* one for each of the first blocks */
    for (int i = 0; i <= parts; i++)
        starts[i] = i * each + (i < spare ? i : spare);
    return (struct blocks){.first = whole, .starts = starts};
}
