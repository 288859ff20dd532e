/* Halo cases. The ranks form a ring, and each swaps a face with both neighbours. */
#include "bench.h"

#include <stdlib.h>

enum { PARTITIONS = 4, ROW_BYTES = 256, REQUESTS = 4 };

static int neighbour(const struct run *run, int side)
{
    return (run->rank + (side ? 1 : run->size - 1)) % run->size;
}

/* Faces of `span` bytes each start on a word. */
static char *face_of(void *buffer, int side, size_t span)
{
    return (char *)buffer + (size_t)side * ((span + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t));
}

/* Without a `row`, the data is written and checked all over the span. */
static inline void swap_faces(struct run *run, long iterations, int count, MPI_Datatype type, size_t span, size_t row)
{
    int neighbours[2] = {neighbour(run, 0), neighbour(run, 1)};
    size_t bytes = row ? span / 2 : span;
    for (long i = 0; i < iterations; i++, run->round += 2) {
        MPI_Request requests[REQUESTS];
        for (int side = 0; side < 2; side++)
            MPI_Irecv(face_of(run->in, side, span), count, type, neighbours[!side], side, run->comm, &requests[side]);
        for (int side = 0; side < 2; side++) {
            write_rows(face_of(run->out, side, span), bytes, row ? row : bytes, run->round + (uint64_t)side);
            MPI_Isend(face_of(run->out, side, span), count, type, neighbours[side], side, run->comm,
                      &requests[2 + side]);
        }
        MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
        for (int side = 0; side < 2; side++)
            check_rows(face_of(run->in, side, span), bytes, row ? row : bytes, run->round + (uint64_t)side);
    }
}

static void halo(struct run *run, long iterations)
{
    swap_faces(run, iterations, (int)run->bytes, MPI_BYTE, run->bytes, 0);
}

static void make_strided_face(struct run *run)
{
    MPI_Type_vector(doubles_in(run), 1, 2, MPI_DOUBLE, &run->type);
    MPI_Type_commit(&run->type);
}

static void halo_strided(struct run *run, long iterations)
{
    swap_faces(run, iterations, 1, run->type, 2 * whole_words(run), 0);
}

static size_t row_of_face(const struct run *run)
{
    return whole_words(run) < ROW_BYTES ? whole_words(run) : ROW_BYTES;
}

/* One plane of a 3-D array that is two planes thick. */
static void make_subarray_face(struct run *run)
{
    if (doubles_in(run) == 0)
        bench_fail("a subarray needs at least %zu bytes", sizeof(double));
    int row = (int)(row_of_face(run) / sizeof(double)), rows = doubles_in(run) / row;
    MPI_Type_create_subarray(3, (int[]){rows, 2, row}, (int[]){rows, 1, row}, (int[]){0, 0, 0}, MPI_ORDER_C, MPI_DOUBLE,
                             &run->type);
    MPI_Type_commit(&run->type);
}

static void halo_subarray(struct run *run, long iterations)
{
    size_t row = row_of_face(run);
    swap_faces(run, iterations, 1, run->type, 2 * (run->bytes / row * row), row);
}

static void free_face(struct run *run)
{
    MPI_Type_free(&run->type);
}

static void check_faces(const struct run *run, size_t bytes)
{
    for (int side = 0; side < 2; side++)
        check_lines(face_of(run->in, side, bytes), bytes, run->round + (uint64_t)side);
}

static void make_persistent(struct run *run)
{
    MPI_Request *requests = run->scratch = new_buffer(REQUESTS * sizeof(MPI_Request));
    for (int side = 0; side < 2; side++) {
        MPI_Recv_init(face_of(run->in, side, run->bytes), (int)run->bytes, MPI_BYTE, neighbour(run, !side), side,
                      run->comm, &requests[side]);
        MPI_Send_init(face_of(run->out, side, run->bytes), (int)run->bytes, MPI_BYTE, neighbour(run, side), side,
                      run->comm, &requests[2 + side]);
    }
}

static void halo_persistent(struct run *run, long iterations)
{
    MPI_Request *requests = run->scratch;
    for (long i = 0; i < iterations; i++, run->round += 2) {
        MPI_Startall(2, requests);
        for (int side = 0; side < 2; side++) {
            write_lines(face_of(run->out, side, run->bytes), run->bytes, run->round + (uint64_t)side);
            MPI_Startall(1, &requests[2 + side]);
        }
        MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
        check_faces(run, run->bytes);
    }
}

/* A partition is whole lines, so a short face has but one. */
static int partitions_of(const struct run *run)
{
    return run->bytes < (size_t)PARTITIONS * LINE ? 1 : PARTITIONS;
}

static size_t partition_bytes(const struct run *run)
{
    return partitions_of(run) == 1 ? run->bytes : run->bytes / PARTITIONS / LINE * LINE;
}

static void make_partitioned(struct run *run)
{
    MPI_Request *requests = run->scratch = new_buffer(REQUESTS * sizeof(MPI_Request));
    size_t bytes = partition_bytes(run) * (size_t)partitions_of(run);
    for (int side = 0; side < 2; side++) {
        MPI_Precv_init(face_of(run->in, side, bytes), partitions_of(run), (int)partition_bytes(run), MPI_BYTE,
                       neighbour(run, !side), side, run->comm, MPI_INFO_NULL, &requests[side]);
        MPI_Psend_init(face_of(run->out, side, bytes), partitions_of(run), (int)partition_bytes(run), MPI_BYTE,
                       neighbour(run, side), side, run->comm, MPI_INFO_NULL, &requests[2 + side]);
    }
}

static void halo_partitioned(struct run *run, long iterations)
{
    MPI_Request *requests = run->scratch;
    size_t each = partition_bytes(run), bytes = each * (size_t)partitions_of(run);
    for (long i = 0; i < iterations; i++, run->round += 2) {
        MPI_Startall(REQUESTS, requests);
        for (int side = 0; side < 2; side++) {
            for (int partition = 0; partition < partitions_of(run); partition++) {
                size_t at = (size_t)partition * each;
                write_lines(face_of(run->out, side, bytes) + at, each,
                            run->round + (uint64_t)side + at / sizeof(uint64_t));
                MPI_Pready(partition, requests[2 + side]);
            }
        }
        MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
        check_faces(run, bytes);
    }
}

static void free_requests(struct run *run)
{
    MPI_Request *requests = run->scratch;
    for (int i = 0; i < REQUESTS; i++)
        MPI_Request_free(&requests[i]);
    free(run->scratch);
}

static void make_ring(struct run *run)
{
    MPI_Comm *ring = run->scratch = new_buffer(sizeof(MPI_Comm));
    int sources[2] = {neighbour(run, 1), neighbour(run, 0)}, destinations[2] = {neighbour(run, 0), neighbour(run, 1)};
    int weights[2] = {1, 1};
    MPI_Dist_graph_create_adjacent(run->comm, 2, sources, weights, 2, destinations, weights, MPI_INFO_NULL, false,
                                   ring);
}

/* Both faces hold the same, since libraries differ in which is which when one rank is both neighbours. */
static void halo_neighbor(struct run *run, long iterations)
{
    const MPI_Comm *ring = run->scratch;
    size_t bytes = whole_words(run);
    for (long i = 0; i < iterations; i++) {
        run->round++;
        for (int side = 0; side < 2; side++)
            write_lines(face_of(run->out, side, bytes), bytes, run->round);
        MPI_Neighbor_alltoall(run->out, doubles_in(run), MPI_DOUBLE, run->in, doubles_in(run), MPI_DOUBLE, *ring);
        for (int side = 0; side < 2; side++)
            check_lines(face_of(run->in, side, bytes), bytes, run->round);
    }
}

static void free_ring(struct run *run)
{
    MPI_Comm_free(run->scratch);
    free(run->scratch);
}

#define HALO_CASE(title, text, open, swap, close, row)                                                                 \
    {                                                                                                                  \
        .name = (title), .meaning = (text), .default_bytes = 256, .has_sizes = true, .buffers = (row) ? 4 : 2,         \
        .operations = 1, .prepare = (open), .iterate = (swap), .finish = (close),                                      \
        .traffic = {.direction = BOTH_WAYS, .messages = 2, .row_bytes = (row)},                                        \
    }

const struct bench_case halo_cases[] = {
    HALO_CASE("halo", "two Irecv, two Isend and Waitall, round a ring", NULL, halo, NULL, 0),
    HALO_CASE("halo-strided", "the same with every other double", make_strided_face, halo_strided, free_face,
              sizeof(double)),
    HALO_CASE("halo-subarray", "the same with the face of a 3-D array", make_subarray_face, halo_subarray, free_face,
              ROW_BYTES),
    HALO_CASE("halo-persistent", "the same by persistent requests", make_persistent, halo_persistent, free_requests, 0),
    HALO_CASE("halo-partitioned", "the same in 4 partitions", make_partitioned, halo_partitioned, free_requests, 0),
    HALO_CASE("halo-neighbor", "the same by Neighbor_alltoall", make_ring, halo_neighbor, free_ring, 0),
    {0},
};
