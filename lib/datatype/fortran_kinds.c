/* The types of Fortran's selected_int_kind and selected_real_kind, as gfortran chooses them. */
#include "datatype/commit.h"
#include "datatype/constructors.h"
#include "datatype/derive.h"

#include <pthread.h>

struct kind {
    int precision; /* decimal digits */
    int range;     /* decimal exponent */
    MPI_Datatype type;
    MPI_Datatype complex_type;
};

static const struct kind integer_kinds[] = {
    {.range = 2, .type = MPI_INTEGER1},  {.range = 4, .type = MPI_INTEGER2},   {.range = 9, .type = MPI_INTEGER4},
    {.range = 18, .type = MPI_INTEGER8}, {.range = 38, .type = MPI_INTEGER16},
};

static const struct kind real_kinds[] = {
    {6, 37, MPI_REAL4, MPI_COMPLEX8},
    {15, 307, MPI_REAL8, MPI_COMPLEX16},
#if LDBL_MANT_DIG == 64
    {18, 4931, MPI_LONG_DOUBLE, MPI_C_LONG_DOUBLE_COMPLEX},
#endif
    {33, 4931, MPI_REAL16, MPI_COMPLEX32},
};

/* They last as long as the process. */
static struct datatype *made_kinds;
static pthread_mutex_t made_kinds_lock = PTHREAD_MUTEX_INITIALIZER;

static int choose_integer(int range, MPI_Datatype *chosen)
{
    for (size_t i = 0; i < LENGTH_OF(integer_kinds) && range != MPI_UNDEFINED; i++) {
        if (range <= integer_kinds[i].range) {
            *chosen = integer_kinds[i].type;
            return MPI_SUCCESS;
        }
    }
    return fail(MPI_ERR_ARG, "no integer has the range %d; the limit is %d", range,
                integer_kinds[LENGTH_OF(integer_kinds) - 1].range);
}

/* MPI_UNDEFINED is negative, so every kind meets it. */
static int choose_real(bool complex, int precision, int range, MPI_Datatype *chosen)
{
    if (precision == MPI_UNDEFINED && range == MPI_UNDEFINED)
        return fail(MPI_ERR_ARG, "the precision and the range are both MPI_UNDEFINED");
    for (size_t i = 0; i < LENGTH_OF(real_kinds); i++) {
        if (precision <= real_kinds[i].precision && range <= real_kinds[i].range) {
            *chosen = complex ? real_kinds[i].complex_type : real_kinds[i].type;
            return MPI_SUCCESS;
        }
    }
    const struct kind *widest = &real_kinds[LENGTH_OF(real_kinds) - 1];
    return fail(MPI_ERR_ARG, "no real has the precision %d and the range %d; the limits are %d and %d", precision,
                range, widest->precision, widest->range);
}

static bool was_made_with(const struct datatype *type, int combiner, const int arguments[], int length)
{
    if (type->contents->combiner != combiner)
        return false;
    for (int i = 0; i < length; i++)
        if (number_at(INTS(type->contents->numbers[NUMBER_INT].values), i) != arguments[i])
            return false;
    return true;
}

static int find_or_make(int combiner, const int arguments[], int length, MPI_Datatype chosen, MPI_Datatype *newtype)
{
    struct datatype *type = made_kinds;
    while (type && !was_made_with(type, combiner, arguments, length))
        type = type->next;
    if (!type) {
        TRY(datatype_derive_block((struct block){0, 1, datatype_predefined(chosen)}, NULL, &type));
        contents_begin(type, combiner, 0, NULL);
        contents_add(type, INTS(arguments), length);
        datatype_commit(type);
        type->next = made_kinds;
        made_kinds = type;
    }
    *newtype = type->handle;
    return MPI_SUCCESS;
}

int construct_fortran_kind(int combiner, int precision, int range, MPI_Datatype *newtype)
{
    MPI_Datatype chosen;
    REQUIRE_POINTER(newtype);
    int arguments[] = {precision, range};
    int length = LENGTH_OF(arguments);
    if (combiner == MPI_COMBINER_F90_INTEGER) {
        TRY(choose_integer(range, &chosen));
        arguments[0] = range;
        length = 1;
    } else {
        TRY(choose_real(combiner == MPI_COMBINER_F90_COMPLEX, precision, range, &chosen));
    }
    pthread_mutex_lock(&made_kinds_lock);
    int code = find_or_make(combiner, arguments, length, chosen, newtype);
    pthread_mutex_unlock(&made_kinds_lock);
    return code;
}
