#include "datatype/type_signature.h"

#include "base/digest.h"

/* A polynomial in the entries, so that the digest of a sequence follows from those of its parts. */
struct sequence {
    uint64_t sum, power;
};

static const struct sequence empty = {0, 1};

static struct sequence join(struct sequence first, struct sequence second)
{
    return (struct sequence){first.sum * second.power + second.sum, first.power * second.power};
}

static struct sequence repeat(struct sequence part, size_t times)
{
    struct sequence whole = empty;
    for (; times > 0; times /= 2, part = join(part, part))
        whole = times % 2 ? join(whole, part) : whole;
    return whole;
}

static struct sequence beginning_of(const struct datatype *type, size_t bytes);

/* Of the blocks of one repeat, as far as they lie within `bytes`. */
static struct sequence of_blocks(const struct definition *definition, size_t bytes)
{
    struct sequence whole = empty;
    for (const struct block *block = definition->blocks;
         bytes > 0 && block < definition->blocks + definition->block_count; block++) {
        size_t share = min_size(bytes, (size_t)(block->length * block->type->size));
        whole = join(whole, beginning_of(block->type, share));
        bytes -= share;
    }
    return whole;
}

static struct sequence beginning_of(const struct datatype *type, size_t bytes)
{
    if (bytes == 0 || type->size == 0)
        return empty;
    if (type->definition.block_count == 0)
        return repeat(
            (struct sequence){digest_add(0, (uintptr_t)type->handle % PREDEFINED_TYPE_SLOTS * type->predefined),
                              HASH_MULTIPLIER},
            bytes / (size_t)type->size);
    size_t unit = (size_t)(type->size / type->definition.repeats);
    return join(repeat(of_blocks(&type->definition, bytes < unit ? 0 : unit), bytes / unit),
                of_blocks(&type->definition, bytes % unit));
}

uint32_t type_signature(const struct datatype *type, size_t bytes)
{
    bool is_untyped = type->basic && (type->basic->handle == MPI_BYTE || type->basic->handle == MPI_PACKED);
    return is_untyped || bytes == 0 ? 0 : (uint32_t)digest_add(beginning_of(type, bytes).sum, 0) | 1;
}
