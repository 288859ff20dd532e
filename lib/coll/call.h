/* A call is a collective's arguments just as the user gave them. The blocking, nonblocking, persistent and large-count
 * forms all make the same one, and it is checked only when no schedule is at hand for it. */
#pragma once

#include "coll/choices.h"
#include "datatype/numbers.h"
#include "endpoint/request.h"

/* What the v and w forms have for each rank. */
struct block_lists {
    struct numbers counts;
    struct numbers displacements; /* in elements, but in bytes if `typed` */
    const MPI_Datatype *types;
    bool typed;
};

struct call_buffer {
    const void *base;
    MPI_Count count;
    MPI_Datatype type;
    const struct block_lists *lists; /* NULL if all blocks are alike */
};

/* A rank's neighbours in a process topology, in the order of the neighbourhood collectives. A Cartesian grid has two
 * for each dimension, the lower first, with MPI_PROC_NULL past an edge. */
struct neighbours {
    int source_count, destination_count;
    int *sources, *destinations;
    bool cartesian;
};

/* Added to a collective's kind. */
enum {
    VARYING = 0x100,          /* a v or w form */
    WITHIN_ONE_GROUP = 0x200, /* of an intercommunicator, as if that group were alone */
    KIND_MASK = 0xff,
};

struct call {
    int kind;
    int root;
    MPI_Op op;
    struct call_buffer send, receive; /* a broadcast has only `receive` */
};
static_assert(sizeof(struct call) <= 80, "gcc fills a larger one with a slow string instruction");

/* The ways to give one side of a call. Like CALL, they last until the enclosing block ends. */
/* clang-format off */
#define NUMBERS(array) {sizeof *(array) == sizeof(int) ? NUMBER_INT : NUMBER_COUNT, array}
#define LISTS(...) (&(struct block_lists){__VA_ARGS__})
#define UNIFORM(buf, count, type) {buf, count, type, NULL}
#define COUNTED(buf, counts, type) {buf, 0, type, LISTS(NUMBERS(counts), {0}, NULL, false)}
#define DISPLACED(buf, counts, displs, type) {buf, 0, type, LISTS(NUMBERS(counts), NUMBERS(displs), NULL, false)}
#define TYPED(buf, counts, displs, types) {buf, 0, NULL, LISTS(NUMBERS(counts), NUMBERS(displs), types, true)}
/* clang-format on */
#define CALL(collective, ...) (&(struct call){.kind = (collective), __VA_ARGS__})
