/* Decoding a datatype: which call made it, and with what arguments. */
#include "api/counts.h"
#include "datatype/contents.h"

#include <inttypes.h>
#include <string.h>

/* The int forms have no array for large counts. */
static int resolve_contents(MPI_Datatype datatype, bool large_form, const struct contents **contents)
{
    static const struct contents named = {.combiner = MPI_COMBINER_NAMED};
    struct datatype *type;
    TRY(datatype_resolve(datatype, &type));
    *contents = type->predefined ? &named : type->contents;
    if (!large_form && (*contents)->numbers[NUMBER_COUNT].length > 0)
        return fail(MPI_ERR_TYPE, "the datatype was made with large counts, so only the _c form can decode it");
    return MPI_SUCCESS;
}

struct envelope_results {
    bool large_form;
    struct count_result integers;
    struct count_result addresses;
    struct count_result large_counts;
    struct count_result datatypes;
};

static int get_envelope(MPI_Datatype datatype, struct envelope_results results, int *combiner)
{
    const struct contents *contents;
    TRY(resolve_contents(datatype, results.large_form, &contents));
    REQUIRE_POINTER(combiner);
    TRY(give_count(results.integers, "num_integers", (MPI_Count)contents->numbers[NUMBER_INT].length));
    TRY(give_count(results.addresses, "num_addresses", (MPI_Count)contents->numbers[NUMBER_AINT].length));
    if (results.large_form)
        TRY(give_count(results.large_counts, "num_large_counts", (MPI_Count)contents->numbers[NUMBER_COUNT].length));
    TRY(give_count(results.datatypes, "num_datatypes", (MPI_Count)contents->type_count));
    *combiner = contents->combiner;
    return MPI_SUCCESS;
}

int PMPI_Type_get_envelope(MPI_Datatype datatype, int *num_integers, int *num_addresses, int *num_datatypes,
                           int *combiner)
{
    struct envelope_results results = {
        .integers = AS_INT(num_integers), .addresses = AS_INT(num_addresses), .datatypes = AS_INT(num_datatypes)};
    return ON_SELF(get_envelope(datatype, results, combiner));
}

int PMPI_Type_get_envelope_c(MPI_Datatype datatype, MPI_Count *num_integers, MPI_Count *num_addresses,
                             MPI_Count *num_large_counts, MPI_Count *num_datatypes, int *combiner)
{
    struct envelope_results results = {true, AS_COUNT(num_integers), AS_COUNT(num_addresses),
                                       AS_COUNT(num_large_counts), AS_COUNT(num_datatypes)};
    return ON_SELF(get_envelope(datatype, results, combiner));
}

struct room {
    void *array;
    MPI_Count length;
};

static int check_room(struct room room, size_t needed, const char *what)
{
    if (room.length < (MPI_Count)needed)
        return fail(MPI_ERR_ARG, "max_%s is %" PRId64 ", but the datatype has %zu", what, room.length, needed);
    return room.array || needed == 0 ? MPI_SUCCESS : fail(MPI_ERR_ARG, "the argument array_of_%s is NULL", what);
}

static int get_contents(MPI_Datatype datatype, bool large_form, const struct room numbers[NUMBER_KINDS],
                        struct room datatypes)
{
    static const char *const names[NUMBER_KINDS] = {"integers", "addresses", "large_counts"};
    const struct contents *contents;
    TRY(resolve_contents(datatype, large_form, &contents));
    if (contents->combiner == MPI_COMBINER_NAMED)
        return fail(MPI_ERR_TYPE, "a named predefined datatype has no contents");
    for (enum number_kind kind = 0; kind < NUMBER_KINDS; kind++)
        TRY(check_room(numbers[kind], contents->numbers[kind].length, names[kind]));
    TRY(check_room(datatypes, contents->type_count, "datatypes"));

    for (enum number_kind kind = 0; kind < NUMBER_KINDS; kind++) {
        const struct recorded_numbers *recorded = &contents->numbers[kind];
        if (recorded->length > 0)
            memcpy(numbers[kind].array, recorded->values, recorded->length * number_size(kind));
    }
    MPI_Datatype *handles = datatypes.array;
    for (size_t i = 0; i < contents->type_count; i++)
        handles[i] = datatype_hand_out(contents->types[i]);
    return MPI_SUCCESS;
}

int PMPI_Type_get_contents(MPI_Datatype datatype, int max_integers, int max_addresses, int max_datatypes,
                           int array_of_integers[], MPI_Aint array_of_addresses[], MPI_Datatype array_of_datatypes[])
{
    struct room numbers[NUMBER_KINDS] = {{array_of_integers, max_integers}, {array_of_addresses, max_addresses}};
    return ON_SELF(get_contents(datatype, false, numbers, (struct room){array_of_datatypes, max_datatypes}));
}

int PMPI_Type_get_contents_c(MPI_Datatype datatype, MPI_Count max_integers, MPI_Count max_addresses,
                             MPI_Count max_large_counts, MPI_Count max_datatypes, int array_of_integers[],
                             MPI_Aint array_of_addresses[], MPI_Count array_of_large_counts[],
                             MPI_Datatype array_of_datatypes[])
{
    struct room numbers[NUMBER_KINDS] = {{array_of_integers, max_integers},
                                         {array_of_addresses, max_addresses},
                                         {array_of_large_counts, max_large_counts}};
    return ON_SELF(get_contents(datatype, true, numbers, (struct room){array_of_datatypes, max_datatypes}));
}
