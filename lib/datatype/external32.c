/* Conversion needs each entry's type, which a layout has merged away, so this walks the definition instead. */
#include "datatype/external32.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are reversed into big-endian order");

/* The rest of an x87 number is padding. */
enum { LONG_DOUBLE_BYTES = LDBL_MANT_DIG == 64 ? 10 : sizeof(long double) };

/* A predefined type, or each half of a complex one. */
struct number_format {
    const struct datatype *type;
    size_t size, external_size;
};

struct conversion {
    int (*convert_number)(struct number_format format, char *memory, char *packed);
    char *packed; /* moves on with the walk */
    MPI_Count entries_left;
};

static bool is_long_double(struct number_format format)
{
    return format.type->scalar == SCALAR_LONG_DOUBLE || format.type->scalar == SCALAR_LONG_DOUBLE_COMPLEX;
}

static void copy_reversed(char *to, const char *from, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        to[i] = from[bytes - 1 - i];
}

/* Only integers are narrowed, and of those only MPI_LONG has a sign. */
static int check_narrowing(struct number_format format, const char *memory)
{
    uint64_t value = 0;
    memcpy(&value, memory, format.size);
    if (format.type->scalar == SCALAR_INT64) {
        if ((int64_t)value < INT32_MIN || (int64_t)value > INT32_MAX)
            return fail(MPI_ERR_CONVERSION, "the %s %" PRId64 " is outside external32's %d..%d; use MPI_INT64_T",
                        format.type->name, (int64_t)value, INT32_MIN, INT32_MAX);
        return MPI_SUCCESS;
    }
    uint64_t highest = (UINT64_C(1) << 8 * format.external_size) - 1;
    if (value > highest)
        return fail(MPI_ERR_CONVERSION, "the %s %" PRIu64 " is outside external32's 0..%" PRIu64 "; use MPI_UINT%zu_T",
                    format.type->name, value, highest, 8 * format.size);
    return MPI_SUCCESS;
}

static int pack_number(struct number_format format, char *memory, char *packed)
{
    if (is_long_double(format)) {
        long double value;
        memcpy(&value, memory, sizeof value);
        quad portable = value;
        copy_reversed(packed, (const char *)&portable, sizeof portable);
        return MPI_SUCCESS;
    }
    if (format.size > format.external_size)
        TRY(check_narrowing(format, memory));
    copy_reversed(packed, memory, format.external_size);
    return MPI_SUCCESS;
}

static int unpack_long_double(char *memory, const char *packed)
{
    quad portable;
    copy_reversed((char *)&portable, packed, sizeof portable);
    long double value = (long double)portable;
    if (isinf(value) && (quad)value != portable)
        return fail(MPI_ERR_CONVERSION, "a number in external32 is beyond the largest long double, %Lg", LDBL_MAX);
    memcpy(memory, &value, LONG_DOUBLE_BYTES);
    return MPI_SUCCESS;
}

static int unpack_number(struct number_format format, char *memory, char *packed)
{
    if (is_long_double(format))
        return unpack_long_double(memory, packed);
    copy_reversed(memory, packed, format.external_size);
    if (format.size > format.external_size) {
        bool is_negative = format.type->scalar == SCALAR_INT64 && (*packed & 0x80) != 0;
        memset(memory + format.external_size, is_negative ? 0xff : 0, format.size - format.external_size);
    }
    return MPI_SUCCESS;
}

/* Out of line, so that the recursion below needs little stack. */
static OUT_OF_LINE int convert_values(struct conversion *conversion, const struct datatype *type, char *memory,
                                      MPI_Count count)
{
    if (count > conversion->entries_left)
        count = conversion->entries_left;
    conversion->entries_left -= count;
    size_t halves = type->family == FAMILY_COMPLEX ? 2 : 1;
    struct number_format format = {type, (size_t)type->size / halves, (size_t)type->external_size / halves};
    for (size_t i = 0; i < (size_t)count * halves; i++) {
        TRY(conversion->convert_number(format, memory, conversion->packed));
        memory += format.size;
        conversion->packed += format.external_size;
    }
    return MPI_SUCCESS;
}

static int convert(struct conversion *conversion, const struct datatype *type, char *start, MPI_Count count)
{
    const struct definition *definition = &type->definition;
    if (definition->block_count == 0)
        return convert_values(conversion, type, start, count);
    for (; count > 0 && conversion->entries_left > 0; count--) {
        char *repeat = start;
        for (MPI_Count left = definition->repeats; left > 0; left--) {
            for (size_t i = 0; i < definition->block_count; i++) {
                const struct block *block = &definition->blocks[i];
                TRY(convert(conversion, block->type, address_plus(repeat, block->displacement), block->length));
            }
            repeat = address_plus(repeat, definition->stride);
        }
        start = address_plus(start, type->extent);
    }
    return MPI_SUCCESS;
}

int external32_pack(const struct buffer *from, void *packed)
{
    if (buffer_bytes(from) == 0)
        return MPI_SUCCESS;
    struct conversion conversion = {pack_number, packed, INT64_MAX};
    return convert(&conversion, from->type, from->base, from->count);
}

int external32_unpack_entries(const struct buffer *to, const void *packed, MPI_Count entries)
{
    if (buffer_bytes(to) == 0)
        return MPI_SUCCESS;
    struct conversion conversion = {unpack_number, (char *)packed, entries};
    return convert(&conversion, to->type, to->base, to->count);
}

int external32_unpack(const struct buffer *to, const void *packed)
{
    return external32_unpack_entries(to, packed, INT64_MAX);
}
