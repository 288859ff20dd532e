/* A matrix in the style of Global Arrays: its rows are spread over the ranks, which are threads, and any rank reads,
 * writes or adds to any patch without the owners taking part. With mpix_ordered, a rank's own operations take effect
 * in program order, so no call here waits for a target.
 *
 *     OMP_NUM_THREADS=4 mpiexec -n 2 distributed_matrix */
#include <mpix.h>
#include <omp.h>

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 96, TILE = 16, TILES_PER_SIDE = SIDE / TILE, TILES = TILES_PER_SIDE * TILES_PER_SIDE };

struct matrix {
    MPI_Comm comm;
    MPI_Win win;
    int rows_per_rank;
};

struct patch {
    int row;
    int column;
    int rows;
    int columns;
};

enum action { GET, PUT, ADD };

/* Collective. The matrix starts as zero. */
static struct matrix matrix_create(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    struct matrix matrix = {.comm = comm, .rows_per_rank = (SIDE + size - 1) / size};
    int cells = matrix.rows_per_rank * SIDE;
    double *own;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpix_ordered", "true");
    MPI_Win_allocate(cells * (MPI_Aint)sizeof(double), sizeof(double), info, comm, &own, &matrix.win);
    MPI_Info_free(&info);
    for (int cell = 0; cell < cells; cell++)
        own[cell] = 0;
    MPI_Barrier(comm); /* or a slow rank's zeros could wipe out a fast rank's first put */
    MPI_Win_lock_all(0, matrix.win);
    return matrix;
}

static void matrix_free(struct matrix *matrix)
{
    MPI_Win_unlock_all(matrix->win);
    MPI_Win_free(&matrix->win);
}

/* Collective. Afterwards every rank sees what every other has done. */
static void matrix_sync(const struct matrix *matrix)
{
    MPI_Win_flush_all(matrix->win);
    MPI_Barrier(matrix->comm);
}

/* `values` holds the patch row by row, and is the caller's again on return. */
static void matrix_access(const struct matrix *matrix, enum action action, struct patch patch, double *values)
{
    for (int row = patch.row, end = patch.row + patch.rows; row < end;) {
        int owner = row / matrix->rows_per_rank, owner_end = (owner + 1) * matrix->rows_per_rank;
        int rows = (owner_end < end ? owner_end : end) - row, count = rows * patch.columns;
        MPI_Aint place = row % matrix->rows_per_rank * SIDE + patch.column;
        MPI_Datatype strip;
        MPI_Type_vector(rows, patch.columns, SIDE, MPI_DOUBLE, &strip);
        MPI_Type_commit(&strip);
        if (action == GET)
            MPI_Get(values, count, MPI_DOUBLE, owner, place, 1, strip, matrix->win);
        else if (action == PUT)
            MPI_Put(values, count, MPI_DOUBLE, owner, place, 1, strip, matrix->win);
        else
            MPI_Accumulate(values, count, MPI_DOUBLE, owner, place, 1, strip, MPI_SUM, matrix->win);
        MPI_Type_free(&strip);
        values += count;
        row += rows;
    }
    MPI_Win_flush_local_all(matrix->win);
}

static struct patch tile_at(int tile_row, int tile_column)
{
    return (struct patch){tile_row * TILE, tile_column * TILE, TILE, TILE};
}

static double entry(int row, int column)
{
    return (3 * row + 5 * column) % 11 - 5;
}

/* Each rank writes some tiles and at once reads them back. Returns the number of wrong cells. */
static int fill(const struct matrix *matrix, int rank, int size)
{
    int wrong = 0;
    for (int tile = rank; tile < TILES; tile += size) {
        struct patch patch = tile_at(tile / TILES_PER_SIDE, tile % TILES_PER_SIDE);
        double values[TILE * TILE], back[TILE * TILE];
        for (int cell = 0; cell < TILE * TILE; cell++)
            values[cell] = entry(patch.row + cell / TILE, patch.column + cell % TILE);
        matrix_access(matrix, PUT, patch, values);
        matrix_access(matrix, GET, patch, back);
        for (int cell = 0; cell < TILE * TILE; cell++)
            wrong += back[cell] != values[cell];
    }
    return wrong;
}

/* The products of pairs of tiles go round the ranks, so several ranks add to each tile of the result. */
static void square(const struct matrix *matrix, const struct matrix *result, int rank, int size)
{
    for (int task = rank; task < TILES * TILES_PER_SIDE; task += size) {
        int row = task / TILES, column = task / TILES_PER_SIDE % TILES_PER_SIDE, inner = task % TILES_PER_SIDE;
        double left[TILE * TILE] = {0}, right[TILE * TILE] = {0}, product[TILE * TILE] = {0};
        matrix_access(matrix, GET, tile_at(row, inner), left);
        matrix_access(matrix, GET, tile_at(inner, column), right);
        for (int i = 0; i < TILE; i++)
            for (int k = 0; k < TILE; k++)
                for (int j = 0; j < TILE; j++)
                    product[i * TILE + j] += left[i * TILE + k] * right[k * TILE + j];
        matrix_access(result, ADD, tile_at(row, column), product);
    }
}

static int check_square(const struct matrix *result, int rank, int size)
{
    int wrong = 0;
    for (int column = rank; column < SIDE; column += size) {
        double values[SIDE];
        matrix_access(result, GET, (struct patch){0, column, SIDE, 1}, values);
        for (int row = 0; row < SIDE; row++) {
            double expected = 0;
            for (int inner = 0; inner < SIDE; inner++)
                expected += entry(row, inner) * entry(inner, column);
            wrong += values[row] != expected;
        }
    }
    return wrong;
}

static int run(MPI_Comm comm)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    struct matrix matrix = matrix_create(comm), result = matrix_create(comm);
    int wrong = fill(&matrix, rank, size);
    matrix_sync(&matrix);
    square(&matrix, &result, rank, size);
    matrix_sync(&result);
    wrong += check_square(&result, rank, size);
    matrix_free(&matrix);
    matrix_free(&result);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_SUM, comm);
    if (rank == 0)
        printf("%d ranks squared a %d x %d matrix, with %d wrong cells\n", size, SIDE, SIDE, wrong);
    return wrong;
}

int main(int argc, char **argv)
{
    MPIX_Init_endpoints(&argc, &argv);
    omp_set_dynamic(0);
    int threads = omp_get_max_threads(), wrong = 0;
    MPIX_Endpoint endpoints[threads];
    MPIX_Create_endpoints(threads, MPI_INFO_NULL, endpoints);
#pragma omp parallel num_threads(threads) reduction(+ : wrong)
    {
        MPIX_Attach_endpoint(endpoints[omp_get_thread_num()]);
        wrong += run(MPIX_COMM_ENDPOINTS);
    }
    MPI_Finalize();
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
