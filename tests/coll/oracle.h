/* Runs one collective, in one of its forms, and compares every word of its buffers with a serial computation. */
#pragma once

#include "harness.h"

enum kind {
    BARRIER,
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    REDUCE,
    ALLREDUCE,
    REDUCE_SCATTER_BLOCK,
    REDUCE_SCATTER,
    SCAN,
    EXSCAN,
    NEIGHBOR_ALLGATHER,
    NEIGHBOR_ALLGATHERV,
    NEIGHBOR_ALLTOALL,
    NEIGHBOR_ALLTOALLV,
    NEIGHBOR_ALLTOALLW,
};

enum form { BLOCKING, NONBLOCKING, PERSISTENT, FORM_COUNT };

enum { MAX_BLOCKS = 70, LAYOUT_COUNT = 4 };

/* One buffer's arguments, in every shape that some call wants them. */
struct side {
    void *base;
    int count;
    MPI_Datatype type;
    int counts[MAX_BLOCKS], displs[MAX_BLOCKS], byte_displs[MAX_BLOCKS];
    MPI_Count large_counts[MAX_BLOCKS];
    MPI_Aint large_displs[MAX_BLOCKS], large_byte_displs[MAX_BLOCKS];
    MPI_Datatype types[MAX_BLOCKS];
};

struct arguments {
    enum kind kind;
    enum form form;
    bool large; /* the _c call */
    struct side send, receive;
    int root;
    MPI_Op op;
    MPI_Comm comm;
};

int invoke(const struct arguments *arguments, MPI_Request *request);

/* A block that a rank receives in a neighbourhood: who sends it, and as which of its own blocks. */
struct route {
    int source;
    int block;
};

struct oracle {
    MPI_Comm comm;
    uint64_t random; /* the same on all ranks */
    int group;       /* 0, or on an intercommunicator 0 on one side and 1 on the other */
    int source_count, destination_count;
    struct route routes[MAX_BLOCKS];
    MPI_Datatype types[LAYOUT_COUNT];
    MPI_Op ops[3];
};

bool spans_nodes(MPI_Comm comm);

void oracle_open(struct oracle *oracle, MPI_Comm comm, uint64_t seed);
void oracle_close(struct oracle *oracle);

/* Tries each kind in each form with empty and short blocks, and once with about `long_words` of 8 bytes on a rank.
 * Types, roots, operations and MPI_IN_PLACE are drawn at random. */
void oracle_try(struct oracle *oracle, enum kind first, enum kind last, int long_words);

/* Tries one kind once, with blocks of an even number of words, and an operation that commutes or does not. */
void oracle_try_once(struct oracle *oracle, enum kind kind, int words, bool commutes);

/* The same, and this rank must plan it with that algorithm, such as "allreduce_ring". */
void oracle_try_algorithm(struct oracle *oracle, enum kind kind, int words, bool commutes, const char *algorithm);
