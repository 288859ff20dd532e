/* The constructors that list or repeat blocks. */
#include "datatype/constructors.h"

#include "base/memory.h"
#include "datatype/commit.h"
#include "datatype/derive.h"

#include <inttypes.h>

static int check_blocklength(MPI_Count length)
{
    return length >= 0 ? MPI_SUCCESS : fail(MPI_ERR_ARG, "the block length %" PRId64 " is negative", length);
}

int construct_dup(MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct datatype *old, *type;
    TRY(datatype_resolve(oldtype, &old));
    REQUIRE_POINTER(newtype);
    TRY(datatype_derive_block((struct block){0, 1, old}, NULL, &type));
    type->lb = old->lb; /* by MPICH's rule, any other constructor drops the bounds of an empty type */
    type->extent = old->extent;
    contents_begin(type, MPI_COMBINER_DUP, 1, &oldtype);
    if (datatype_is_committed(old))
        datatype_commit(type);
    int code = attributes_copy(datatype_attribute_holder(old), datatype_attribute_holder(type));
    if (code != MPI_SUCCESS) {
        datatype_release(type);
        *newtype = MPI_DATATYPE_NULL;
        return code;
    }
    *newtype = type->handle;
    return MPI_SUCCESS;
}

int construct_contiguous(struct numbers count, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct datatype *old, *type;
    TRY(require_count(number_of(count)));
    TRY(datatype_resolve(oldtype, &old));
    REQUIRE_POINTER(newtype);
    TRY(datatype_derive_block((struct block){0, number_of(count), old}, NULL, &type));
    contents_begin(type, MPI_COMBINER_CONTIGUOUS, 1, &oldtype);
    contents_add(type, count, 1);
    *newtype = type->handle;
    return MPI_SUCCESS;
}

int construct_resized(MPI_Datatype oldtype, struct numbers lb, struct numbers extent, MPI_Datatype *newtype)
{
    struct datatype *old, *type;
    TRY(datatype_resolve(oldtype, &old));
    REQUIRE_POINTER(newtype);
    TRY(datatype_derive_block((struct block){0, 1, old}, &(struct bounds){number_of(lb), number_of(extent)}, &type));
    contents_begin(type, MPI_COMBINER_RESIZED, 1, &oldtype);
    contents_add(type, lb, 1);
    contents_add(type, extent, 1);
    *newtype = type->handle;
    return MPI_SUCCESS;
}

int construct_vector(int combiner, struct numbers count, struct numbers blocklength, struct numbers stride,
                     MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct block block = {.length = number_of(blocklength)};
    struct definition definition = {
        .repeats = number_of(count), .stride = number_of(stride), .block_count = 1, .blocks = &block};
    struct datatype *type;
    TRY(require_count(definition.repeats));
    TRY(check_blocklength(block.length));
    TRY(datatype_resolve(oldtype, &block.type));
    REQUIRE_POINTER(newtype);
    if (combiner == MPI_COMBINER_VECTOR && definition.repeats > 1 && block.length > 0)
        TRY(datatype_scale(block.type, number_of(stride), "stride", &definition.stride));
    TRY(datatype_derive(definition, NULL, &type));
    contents_begin(type, combiner, 1, &oldtype);
    contents_add(type, count, 1);
    contents_add(type, blocklength, 1);
    contents_add(type, stride, 1);
    *newtype = type->handle;
    return MPI_SUCCESS;
}

struct listing {
    MPI_Count count;
    struct numbers lengths;
    struct numbers displacements;
    const MPI_Datatype *types;
    bool one_length;
    bool one_type;
    bool in_elements; /* displacements count extents, not bytes */
};

static int check_listing(const struct listing *listing)
{
    struct datatype *old;
    TRY(require_count(listing->count));
    if (listing->one_length)
        TRY(check_blocklength(number_of(listing->lengths)));
    if (listing->one_type)
        TRY(datatype_resolve(listing->types[0], &old));
    if (listing->count == 0)
        return MPI_SUCCESS;
    TRY(require_argument(listing->lengths.values, "array_of_blocklengths"));
    TRY(require_argument(listing->displacements.values, "array_of_displacements"));
    return require_argument(listing->types, "array_of_types");
}

static int derive_listed(const struct listing *listing, struct block blocks[], struct datatype **type)
{
    for (MPI_Count i = 0; i < listing->count; i++) {
        struct block *block = &blocks[i];
        block->length = number_at(listing->lengths, listing->one_length ? 0 : i);
        block->displacement = number_at(listing->displacements, i);
        if (block->length < 0)
            return fail(MPI_ERR_ARG, "the length %" PRId64 " of block %" PRId64 " is negative", block->length, i);
        TRY(datatype_resolve(listing->types[listing->one_type ? 0 : i], &block->type));
        if (listing->in_elements && block->length > 0)
            TRY(datatype_scale(block->type, block->displacement, "displacement", &block->displacement));
    }
    struct definition definition = {.repeats = 1, .block_count = (size_t)listing->count, .blocks = blocks};
    return datatype_derive(definition, NULL, type);
}

int construct_listed(int combiner, struct numbers count, struct numbers blocklengths, struct numbers displacements,
                     const MPI_Datatype types[], MPI_Datatype *newtype)
{
    struct listing listing = {
        .count = number_of(count),
        .lengths = blocklengths,
        .displacements = displacements,
        .types = types,
        .one_length = combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK,
        .one_type = combiner != MPI_COMBINER_STRUCT,
        .in_elements = combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK,
    };
    TRY(check_listing(&listing));
    REQUIRE_POINTER(newtype);

    size_t bytes;
    void *blocks;
    struct datatype *type;
    if (__builtin_mul_overflow(listing.count, sizeof(struct block), &bytes))
        return fail(MPI_ERR_COUNT, "a list of %" PRId64 " blocks overflows the address space", listing.count);
    TRY(try_allocate(bytes, "a datatype's blocks", &blocks));
    int code = derive_listed(&listing, blocks, &type);
    free(blocks);
    TRY(code);

    contents_begin(type, combiner, listing.one_type ? 1 : (size_t)listing.count, types);
    contents_add(type, count, 1);
    contents_add(type, blocklengths, listing.one_length ? 1 : listing.count);
    contents_add(type, displacements, listing.count);
    *newtype = type->handle;
    return MPI_SUCCESS;
}
