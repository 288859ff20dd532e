#include "io/datarep.h"

#include "base/memory.h"
#include "base/own_state.h"
#include "base/table.h"
#include "datatype/contents.h"
#include "datatype/derive.h"
#include "datatype/external32.h"

#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct datarep native = {.name = "native"};
static const struct datarep internal = {.name = "internal", .next = &native};
static const struct datarep external32 = {.name = "external32", .kind = DATAREP_EXTERNAL32, .next = &internal};

static pthread_mutex_t datareps_lock = PTHREAD_MUTEX_INITIALIZER;

static const struct datarep **datareps(void)
{
    static const struct datarep *newest = &external32;
    return (const struct datarep **)own_state((void *)&newest, (const void *)&newest, sizeof(void *));
}

static int check_name(const char *name)
{
    if (!name)
        return error_null_argument("datarep");
    if (!*name || strlen(name) > MPI_MAX_DATAREP_STRING)
        return fail(MPI_ERR_ARG, "the representation's name has %zu characters, outside 1..%d", strlen(name),
                    MPI_MAX_DATAREP_STRING);
    return MPI_SUCCESS;
}

/* The standard's own names work in any letter case, as they do elsewhere. */
static const struct datarep *named(const char *name)
{
    for (const struct datarep *datarep = *datareps(); datarep; datarep = datarep->next) {
        if (strcmp(datarep->name, name) == 0)
            return datarep;
        if (datarep->kind != DATAREP_REGISTERED && strcasecmp(datarep->name, name) == 0)
            return datarep;
    }
    return NULL;
}

int datarep_register(const char *name, struct datarep functions)
{
    TRY(check_name(name));
    if (!functions.extent)
        return error_null_argument("dtype_file_extent_fn");
    pthread_mutex_lock(&datareps_lock);
    bool is_new = !named(name);
    if (is_new) {
        functions.kind = DATAREP_REGISTERED;
        functions.next = *datareps();
        memcpy(functions.name, name, strlen(name) + 1);
        *datareps() = memcpy(allocate(sizeof functions), &functions, sizeof functions);
    }
    pthread_mutex_unlock(&datareps_lock);
    if (!is_new)
        return fail(MPI_ERR_DUP_DATAREP, "there is a representation named \"%s\" already", name);
    return MPI_SUCCESS;
}

int datarep_find(const char *name, const struct datarep **found)
{
    TRY(check_name(name));
    pthread_mutex_lock(&datareps_lock);
    *found = named(name);
    pthread_mutex_unlock(&datareps_lock);
    if (!*found)
        return fail(MPI_ERR_UNSUPPORTED_DATAREP,
                    "the representation \"%s\" is not native, internal, external32 or a registered one", name);
    return MPI_SUCCESS;
}

/* Types share their parts, so each is translated once, and the table owns the results. */
struct translation {
    const struct datarep *datarep;
    struct table done;
};

static void translation_end(struct translation *translation)
{
    size_t cursor = 0;
    for (struct datatype *stored; (stored = table_next(&translation->done, &cursor));)
        datatype_release(stored);
    table_clear(&translation->done);
}

static bool is_named(const struct datatype *type)
{
    return type->predefined || (type->contents && datatype_is_permanent(type));
}

static int translate_named(const struct datarep *datarep, const struct datatype *type, struct datatype **stored)
{
    MPI_Aint bytes = type->external_size;
    int code = MPI_SUCCESS;
    if (datarep->kind == DATAREP_REGISTERED)
        code = datarep->extent(type->handle, &bytes, datarep->state);
    if (code != MPI_SUCCESS || bytes <= 0)
        return fail(MPI_ERR_CONVERSION, "the representation \"%s\" gives no extent for %s", datarep->name, type->name);
    return datatype_derive_block((struct block){0, bytes, datatype_predefined(MPI_BYTE)}, NULL, stored);
}

/* The type in whose extents the constructor counted, or NULL if it counted in bytes. */
static struct datatype *unit_of(const struct datatype *type)
{
    int combiner = type->contents->combiner;
    bool in_bytes = combiner == MPI_COMBINER_HVECTOR || combiner == MPI_COMBINER_HINDEXED ||
                    combiner == MPI_COMBINER_HINDEXED_BLOCK || combiner == MPI_COMBINER_STRUCT ||
                    combiner == MPI_COMBINER_RESIZED;
    return in_bytes ? NULL : type->contents->types[0];
}

static int translate(struct translation *translation, struct datatype *type, struct datatype *unit,
                     struct datatype **stored);

static MPI_Count rescale(MPI_Count bytes, const struct datatype *unit, const struct datatype *stored_unit)
{
    if (!unit || unit->extent == 0)
        return bytes;
    return (MPI_Count)((uint64_t)(bytes / unit->extent) * (uint64_t)stored_unit->extent);
}

/* The dimensions of an array are types with no constructor of their own, and count in the array's `unit`. */
static int translate_derived(struct translation *translation, struct datatype *type, struct datatype *unit,
                             struct datatype **stored)
{
    int combiner = MPI_COMBINER_SUBARRAY;
    if (type->contents) {
        combiner = type->contents->combiner;
        unit = unit_of(type);
    }
    struct datatype *stored_unit = NULL;
    if (unit)
        TRY(translate(translation, unit, NULL, &stored_unit));

    struct definition definition = type->definition;
    definition.stride = rescale(definition.stride, unit, stored_unit);
    definition.blocks = allocate_zeroed(definition.block_count, sizeof(struct block));
    int code = MPI_SUCCESS;
    for (size_t i = 0; i < definition.block_count && code == MPI_SUCCESS; i++) {
        struct block block = type->definition.blocks[i];
        definition.blocks[i] = (struct block){rescale(block.displacement, unit, stored_unit), block.length, NULL};
        code = translate(translation, block.type, unit, &definition.blocks[i].type);
    }
    struct bounds bounds = {rescale(type->lb, unit, stored_unit), rescale(type->extent, unit, stored_unit)};
    bool sets_bounds =
        combiner == MPI_COMBINER_RESIZED || combiner == MPI_COMBINER_SUBARRAY || combiner == MPI_COMBINER_DARRAY;
    if (code == MPI_SUCCESS)
        code = datatype_derive(definition, sets_bounds ? &bounds : NULL, stored);
    free(definition.blocks);
    return code;
}

static int translate(struct translation *translation, struct datatype *type, struct datatype *unit,
                     struct datatype **stored)
{
    struct table_key key = table_key_of((uintptr_t)type);
    *stored = table_get(&translation->done, key);
    if (*stored)
        return MPI_SUCCESS;
    if (is_named(type))
        TRY(translate_named(translation->datarep, type, stored));
    else
        TRY(translate_derived(translation, type, unit, stored));
    table_set(&translation->done, key, *stored);
    return MPI_SUCCESS;
}

int datarep_translate(const struct datarep *datarep, struct datatype *type, struct datatype **stored)
{
    struct translation translation = {.datarep = datarep};
    struct datatype *result = type;
    int code = MPI_SUCCESS;
    if (datarep->kind != DATAREP_NATIVE)
        code = translate(&translation, type, NULL, &result);
    if (code == MPI_SUCCESS) {
        datatype_retain(result);
        *stored = result;
    }
    translation_end(&translation);
    return code;
}

/* The entries of the type map that lie whole in `bytes` of a file. The two types have the same shape. */
static MPI_Count entries_within(const struct datatype *type, const struct datatype *stored, MPI_Count bytes)
{
    MPI_Count entries = bytes / stored->size * type->elements;
    bytes %= stored->size;
    if (bytes == 0 || is_named(type))
        return entries;
    MPI_Count repeats = type->definition.repeats, per_repeat = stored->size / repeats;
    entries += bytes / per_repeat * (type->elements / repeats);
    bytes %= per_repeat;
    const struct block *block = type->definition.blocks, *stored_block = stored->definition.blocks;
    for (; bytes >= block->length * stored_block->type->size; block++, stored_block++) {
        bytes -= block->length * stored_block->type->size;
        entries += block->length * block->type->elements;
    }
    return entries + entries_within(block->type, stored_block->type, bytes);
}

static int call_user(const struct datarep *datarep, enum direction direction, const struct buffer *memory,
                     MPI_Count entries, void *stored)
{
    int code = MPI_SUCCESS;
    if (entries == 0)
        return code;
    if (datarep->convert_large[direction])
        code =
            datarep->convert_large[direction](memory->base, memory->type->handle, entries, stored, 0, datarep->state);
    else if (entries <= INT_MAX)
        code = datarep->convert[direction](memory->base, memory->type->handle, (int)entries, stored, 0, datarep->state);
    else
        return fail(MPI_ERR_COUNT,
                    "the representation \"%s\" converts at most %d values, not %" PRId64
                    "; register it with MPI_Register_datarep_c",
                    datarep->name, INT_MAX, entries);
    if (code != MPI_SUCCESS)
        return fail(MPI_ERR_CONVERSION, "the conversion for \"%s\" returned the error %d", datarep->name, code);
    return MPI_SUCCESS;
}

int datarep_encode(const struct datarep *datarep, const struct buffer *from, void *stored)
{
    if (datarep->kind == DATAREP_REGISTERED)
        return call_user(datarep, WRITING, from, from->count * from->type->elements, stored);
    return external32_pack(from, stored);
}

int datarep_decode(const struct datarep *datarep, const struct buffer *to, void *stored, size_t *bytes)
{
    struct datatype *stored_type;
    TRY(datarep_translate(datarep, to->type, &stored_type));
    MPI_Count entries = entries_within(to->type, stored_type, (MPI_Count)*bytes), in_memory;
    datatype_release(stored_type);
    TRY(datatype_bytes_of_elements(to->type, entries, &in_memory));
    *bytes = (size_t)in_memory;
    if (datarep->kind == DATAREP_REGISTERED)
        return call_user(datarep, READING, to, entries, stored);
    return external32_unpack_entries(to, stored, entries);
}
