/* Conversion needs each entry's type, which a layout has merged away, so this walks the definition instead. */
#include "datatype/external32.h"

#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are reversed into big-endian order");

struct conversion {
    bool packing;
    char *packed; /* moves on with the walk */
    MPI_Count entries_left;
};

static void copy_reversed(char *to, const char *from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        to[i] = from[bytes - 1 - i];
}

static void pack_long_double(char *packed, const char *memory)
{
    long double value;
    memcpy(&value, memory, sizeof value);
    quad portable = value;
    copy_reversed(packed, (const char *)&portable, sizeof portable);
}

static void unpack_long_double(char *memory, const char *packed)
{
    quad portable;
    copy_reversed((char *)&portable, packed, sizeof portable);
    long double value = (long double)portable;
    memcpy(memory, &value, LDBL_MANT_DIG == 64 ? 10 : sizeof value); /* the rest of an x87 number is padding */
}

static OUT_OF_LINE void convert_values(struct conversion *conversion, const struct datatype *type, char *memory,
                                       MPI_Count count)
{
    count = count < conversion->entries_left ? count : conversion->entries_left;
    conversion->entries_left -= count;
    size_t parts = type->family == FAMILY_COMPLEX ? 2 : 1;
    size_t size = (size_t)type->size / parts, external_size = (size_t)type->external_size / parts;
    bool long_double = type->scalar == SCALAR_LONG_DOUBLE || type->scalar == SCALAR_LONG_DOUBLE_COMPLEX;
    for (size_t i = 0; i < (size_t)count * parts; i++, memory += size, conversion->packed += external_size) {
        char *packed = conversion->packed;
        if (long_double && conversion->packing) {
            pack_long_double(packed, memory);
        } else if (long_double) {
            unpack_long_double(memory, packed);
        } else if (conversion->packing) {
            copy_reversed(packed, memory, external_size);
        } else {
            copy_reversed(memory, packed, external_size);
            if (size > external_size)
                memset(memory + external_size, type->scalar == SCALAR_INT64 && *packed & 0x80 ? 0xff : 0,
                       size - external_size);
        }
    }
}

static void convert(struct conversion *conversion, const struct datatype *type, char *start, MPI_Count count)
{
    const struct definition *definition = &type->definition;
    if (definition->block_count == 0) {
        convert_values(conversion, type, start, count);
        return;
    }
    for (; count > 0 && conversion->entries_left > 0; count--, start = address_plus(start, type->extent)) {
        char *repeat = start;
        for (MPI_Count left = definition->repeats; left > 0; left--, repeat = address_plus(repeat, definition->stride))
            for (const struct block *block = definition->blocks; block < definition->blocks + definition->block_count;
                 block++)
                convert(conversion, block->type, address_plus(repeat, block->displacement), block->length);
    }
}

void external32_pack(const struct buffer *from, void *packed)
{
    if (buffer_bytes(from) > 0)
        convert(&(struct conversion){true, packed, INT64_MAX}, from->type, from->base, from->count);
}

void external32_unpack_entries(const struct buffer *to, const void *packed, MPI_Count entries)
{
    if (buffer_bytes(to) > 0)
        convert(&(struct conversion){false, (char *)packed, entries}, to->type, to->base, to->count);
}

void external32_unpack(const struct buffer *to, const void *packed)
{
    external32_unpack_entries(to, packed, INT64_MAX);
}
