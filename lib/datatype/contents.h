/* A constructor's arguments, kept for MPI_Type_get_contents. The standard lists them in the order of the call, each in
 * the array for its C type, so one rule serves every constructor in both its forms. */
#pragma once

#include "datatype/datatype.h"

enum number_kind { NUMBER_INT, NUMBER_AINT, NUMBER_COUNT, NUMBER_KINDS };

/* An argument that is a number or an array of them, in whichever C type the call has it. */
struct numbers {
    enum number_kind kind;
    const void *values;
};

#define INTS(values) ((struct numbers){NUMBER_INT, values})
#define AINTS(values) ((struct numbers){NUMBER_AINT, values})
#define COUNTS(values) ((struct numbers){NUMBER_COUNT, values})

static inline MPI_Count number_at(struct numbers numbers, MPI_Count index)
{
    if (numbers.kind == NUMBER_INT)
        return ((const int *)numbers.values)[index];
    if (numbers.kind == NUMBER_AINT)
        return ((const MPI_Aint *)numbers.values)[index];
    return ((const MPI_Count *)numbers.values)[index];
}

static inline MPI_Count number_of(struct numbers number)
{
    return number_at(number, 0);
}

static inline size_t number_size(enum number_kind kind)
{
    return kind == NUMBER_INT ? sizeof(int) : kind == NUMBER_AINT ? sizeof(MPI_Aint) : sizeof(MPI_Count);
}

struct recorded_numbers {
    size_t length;
    char *values;
};

struct contents {
    int combiner;
    struct recorded_numbers numbers[NUMBER_KINDS];
    size_t type_count;
    struct datatype *types[]; /* a reference each */
};

/* Starts the record of a type that a call has made, and makes the caller's reference the user's handle. */
void contents_begin(struct datatype *type, int combiner, size_t type_count, const MPI_Datatype types[]);
void contents_add(struct datatype *type, struct numbers numbers, MPI_Count length);

/* The combiner that made a type. */
int contents_combiner(const struct datatype *type);

/* Gives the user one more handle of a type, to be freed like any other. */
MPI_Datatype datatype_hand_out(struct datatype *type);

/* Takes one back. With the last, it deletes the attributes; operations and other types keep the rest alive. */
int datatype_take_back(struct datatype *type);
