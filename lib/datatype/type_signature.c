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
    for (; times > 0; times /= 2) {
        if (times % 2 == 1)
            whole = join(whole, part);
        part = join(part, part);
    }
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
    if (type->definition.block_count == 0) {
        uint64_t slot = type->predefined ? (uintptr_t)type->handle % PREDEFINED_TYPE_SLOTS : 0;
        struct sequence entry = {digest_add(0, slot), HASH_MULTIPLIER};
        return repeat(entry, bytes / (size_t)type->size);
    }
    size_t repeat_bytes = (size_t)(type->size / type->definition.repeats);
    struct sequence whole_repeats = empty;
    if (bytes >= repeat_bytes)
        whole_repeats = repeat(of_blocks(&type->definition, repeat_bytes), bytes / repeat_bytes);
    return join(whole_repeats, of_blocks(&type->definition, bytes % repeat_bytes));
}

uint32_t type_signature(const struct datatype *type, size_t bytes)
{
    bool is_untyped = type->basic && (type->basic->handle == MPI_BYTE || type->basic->handle == MPI_PACKED);
    if (is_untyped || bytes == 0)
        return 0;
    return (uint32_t)digest_add(beginning_of(type, bytes).sum, 0) | 1;
}
