/* Heat spreads over a square plate whose edges are held at zero. Each rank owns a tile of the plate, and before each
 * step it swaps its border cells with its four neighbours. The answer is checked against a serial run.
 *
 *     mpicc -O2 -fopenmp heat.c -o heat -lm
 *     OMP_NUM_THREADS=2 mpiexec -n 2 ./heat [SIZE [STEPS [CHECKPOINT]]]
 *
 * With a CHECKPOINT, it goes on from that file if there is one, and leaves its result there. The file holds the whole
 * plate, so any number of ranks can take it up.
 *
 * solve() is plain MPI. It neither knows nor cares which of its neighbours are threads of the same process. */
#include <mpix.h>

#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* The cells 1..rows by 1..columns, inside a halo that holds the neighbours' borders or the plate's cold edge. */
struct tile {
    int first_row, first_column; /* where it lies on the plate */
    int rows, columns;
    double *now, *next;
};

static int rank_in(MPI_Comm comm)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    return rank;
}

static size_t at(const struct tile *tile, int row, int column)
{
    return (size_t)row * (tile->columns + 2) + column;
}

/* Where the part `index` begins, when `size` cells are cut into `parts`. */
static int cut(int size, int parts, int index)
{
    return (int)((long long)size * index / parts);
}

/* The tile at `place` in a grid of `tiles`, at its starting temperature. */
static struct tile make_tile(int size, const int tiles[2], const int place[2])
{
    struct tile tile = {.first_row = cut(size, tiles[0], place[0]), .first_column = cut(size, tiles[1], place[1])};
    tile.rows = cut(size, tiles[0], place[0] + 1) - tile.first_row;
    tile.columns = cut(size, tiles[1], place[1] + 1) - tile.first_column;
    tile.now = calloc(at(&tile, tile.rows + 2, 0), sizeof(double));
    tile.next = calloc(at(&tile, tile.rows + 2, 0), sizeof(double));
    if (!tile.now || !tile.next) {
        fprintf(stderr, "heat: no memory for %d x %d cells\n", tile.rows, tile.columns);
        exit(EXIT_FAILURE);
    }
    for (int row = 1; row <= tile.rows; row++)
        for (int column = 1; column <= tile.columns; column++)
            tile.now[at(&tile, row, column)] = (7 * (tile.first_row + row) + 3 * (tile.first_column + column)) % 101;
    return tile;
}

static void free_tile(struct tile *tile)
{
    free(tile->now);
    free(tile->next);
}

/* One step of time: each cell takes the mean of itself and its neighbours. */
static void diffuse(struct tile *tile)
{
    for (int row = 1; row <= tile->rows; row++) {
        const double *above = &tile->now[at(tile, row - 1, 0)], *below = &tile->now[at(tile, row + 1, 0)];
        const double *here = &tile->now[at(tile, row, 0)];
        double *next = &tile->next[at(tile, row, 0)];
#pragma omp simd
        for (int column = 1; column <= tile->columns; column++)
            next[column] = 0.2 * (here[column] + here[column - 1] + here[column + 1] + above[column] + below[column]);
    }
    double *old = tile->now;
    tile->now = tile->next;
    tile->next = old;
}

/* Beyond the plate's edge the neighbour is MPI_PROC_NULL, so the halo there stays at zero. */
static void exchange_halo(struct tile *tile, MPI_Datatype column, MPI_Comm grid)
{
    int up, down, left, right, rows = tile->rows, columns = tile->columns;
    MPI_Cart_shift(grid, 0, 1, &up, &down);
    MPI_Cart_shift(grid, 1, 1, &left, &right);

    double *cells = tile->now;
    MPI_Request requests[8];
    MPI_Irecv(&cells[at(tile, 0, 1)], columns, MPI_DOUBLE, up, 0, grid, &requests[0]);
    MPI_Irecv(&cells[at(tile, rows + 1, 1)], columns, MPI_DOUBLE, down, 0, grid, &requests[1]);
    MPI_Irecv(&cells[at(tile, 1, 0)], 1, column, left, 0, grid, &requests[2]);
    MPI_Irecv(&cells[at(tile, 1, columns + 1)], 1, column, right, 0, grid, &requests[3]);
    MPI_Isend(&cells[at(tile, 1, 1)], columns, MPI_DOUBLE, up, 0, grid, &requests[4]);
    MPI_Isend(&cells[at(tile, rows, 1)], columns, MPI_DOUBLE, down, 0, grid, &requests[5]);
    MPI_Isend(&cells[at(tile, 1, 1)], 1, column, left, 0, grid, &requests[6]);
    MPI_Isend(&cells[at(tile, 1, columns)], 1, column, right, 0, grid, &requests[7]);
    MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
}

/* A checkpoint is the plate's size and the steps taken, and then its cells. Each rank sees only its own tile. */
static void move_cells(MPI_File file, bool writes, struct tile *tile, int size)
{
    int shape[2] = {tile->rows, tile->columns};
    MPI_Datatype on_plate, in_halo;
    MPI_Type_create_subarray(2, (int[]){size, size}, shape, (int[]){tile->first_row, tile->first_column}, MPI_ORDER_C,
                             MPI_DOUBLE, &on_plate);
    MPI_Type_create_subarray(2, (int[]){tile->rows + 2, tile->columns + 2}, shape, (int[]){1, 1}, MPI_ORDER_C,
                             MPI_DOUBLE, &in_halo);
    MPI_Type_commit(&on_plate);
    MPI_Type_commit(&in_halo);
    MPI_File_set_view(file, sizeof(int[2]), MPI_DOUBLE, on_plate, "native", MPI_INFO_NULL);
    if (writes)
        MPI_File_write_all(file, tile->now, 1, in_halo, MPI_STATUS_IGNORE);
    else
        MPI_File_read_all(file, tile->now, 1, in_halo, MPI_STATUS_IGNORE);
    MPI_Type_free(&on_plate);
    MPI_Type_free(&in_halo);
}

/* Returns the steps that the checkpoint has taken, or 0 if there is none. */
static int restore(MPI_Comm comm, const char *name, struct tile *tile, int size, int steps)
{
    MPI_File file;
    int header[2] = {0, 0}, exists = rank_in(comm) == 0 && access(name, F_OK) == 0;
    MPI_Bcast(&exists, 1, MPI_INT, 0, comm);
    if (!exists)
        return 0;
    MPI_File_open(comm, name, MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_File_read_all(file, header, 2, MPI_INT, MPI_STATUS_IGNORE);
    if (header[0] != size || header[1] < 0 || header[1] > steps) {
        fprintf(stderr, "heat: %s is no checkpoint of size %d within %d steps\n", name, size, steps);
        MPI_Abort(comm, EXIT_FAILURE);
    }
    move_cells(file, false, tile, size);
    MPI_File_close(&file);
    if (rank_in(comm) == 0)
        printf("heat: going on from step %d\n", header[1]);
    return header[1];
}

/* The old checkpoint stays until the new one is whole. */
static void save(MPI_Comm comm, const char *name, struct tile *tile, int size, int steps)
{
    MPI_File file;
    char draft[FILENAME_MAX + sizeof ".new"];
    snprintf(draft, sizeof draft, "%s.new", name);
    MPI_File_open(comm, draft, MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file);
    MPI_File_set_size(file, 0);
    MPI_File_write_all(file, (int[]){size, steps}, rank_in(comm) == 0 ? 2 : 0, MPI_INT, MPI_STATUS_IGNORE);
    move_cells(file, true, tile, size);
    MPI_File_sync(file);
    MPI_File_close(&file);
    if (rank_in(comm) == 0 && rename(draft, name) != 0) {
        perror(name);
        MPI_Abort(comm, EXIT_FAILURE);
    }
}

static long count_wrong_cells(const struct tile *tile, const struct tile *plate)
{
    long wrong = 0;
    for (int row = 1; row <= tile->rows; row++)
        for (int column = 1; column <= tile->columns; column++) {
            double expected = plate->now[at(plate, tile->first_row + row, tile->first_column + column)];
            bool close = fabs(tile->now[at(tile, row, column)] - expected) <= 1e-12 * expected;
            wrong += !close;
        }
    return wrong;
}

/* Runs the steps on the ranks of `comm`, and says whether that gives the plate of the serial run. */
static bool solve(MPI_Comm comm, int size, int steps, const char *checkpoint, const struct tile *serial)
{
    int rank = rank_in(comm), ranks, tiles[2] = {0, 0}, wraps[2] = {false, false}, place[2];
    MPI_Comm_size(comm, &ranks);
    MPI_Dims_create(ranks, 2, tiles);
    if (size < tiles[0]) {
        if (rank == 0)
            fprintf(stderr, "heat: SIZE is %d, but %d ranks need at least %d\n", size, ranks, tiles[0]);
        return false;
    }
    MPI_Comm grid;
    MPI_Cart_create(comm, 2, tiles, wraps, false, &grid);
    MPI_Cart_coords(grid, rank, 2, place);
    struct tile tile = make_tile(size, tiles, place);

    MPI_Datatype column;
    MPI_Type_vector(tile.rows, 1, tile.columns + 2, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);

    int first_step = checkpoint ? restore(grid, checkpoint, &tile, size, steps) : 0;
    MPI_Barrier(grid);
    double start = MPI_Wtime();
    for (int step = first_step; step < steps; step++) {
        exchange_halo(&tile, column, grid);
        diffuse(&tile);
    }
    MPI_Barrier(grid);
    double seconds = MPI_Wtime() - start;
    if (checkpoint)
        save(grid, checkpoint, &tile, size, steps);

    long wrong = count_wrong_cells(&tile, serial);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_LONG, MPI_SUM, grid);
    if (rank == 0) {
        printf("heat: %d x %d cells, %d steps, %d ranks as %d x %d tiles: %.6f s\n", size, size, steps, ranks, tiles[0],
               tiles[1], seconds);
        if (wrong == 0)
            printf("heat: every cell matches the serial run\n");
        else
            printf("heat: %ld cells differ from the serial run\n", wrong);
    }

    MPI_Type_free(&column);
    free_tile(&tile);
    MPI_Comm_free(&grid);
    return wrong == 0;
}

/* The number that `text` holds, or 0 if it is no whole number from 1 to `most`. */
static int parse_count(const char *text, int most)
{
    char *rest;
    long number = strtol(text, &rest, 10);
    return *rest || number < 1 || number > most ? 0 : (int)number;
}

int main(int argc, char **argv)
{
    int size = argc > 1 ? parse_count(argv[1], 100000) : 256;
    int steps = argc > 2 ? parse_count(argv[2], 1000000000) : 200;
    if (argc > 4 || size == 0 || steps == 0) {
        fprintf(stderr, "usage: %s [SIZE [STEPS [CHECKPOINT]]], with SIZE from 1 to 100000 and STEPS from 1 to 10^9\n",
                argv[0]);
        return EXIT_FAILURE;
    }

    /* Ranks that are threads can share what they only read: one serial run serves the whole process. */
    struct tile serial = make_tile(size, (int[]){1, 1}, (int[]){0, 0});
    for (int step = 0; step < steps; step++)
        diffuse(&serial);

    MPIX_Init_endpoints(&argc, &argv);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL); /* errors on files would only be returned */
    omp_set_dynamic(0);
    int threads = omp_get_max_threads();
    MPIX_Endpoint endpoints[threads];
    MPIX_Create_endpoints(threads, MPI_INFO_NULL, endpoints);

    bool correct = true;
#pragma omp parallel num_threads(threads) reduction(&& : correct)
    {
        MPIX_Attach_endpoint(endpoints[omp_get_thread_num()]);
        correct = solve(MPIX_COMM_ENDPOINTS, size, steps, argc > 3 ? argv[3] : NULL, &serial);
    }

    free_tile(&serial);
    MPI_Finalize();
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
