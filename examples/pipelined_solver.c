/* Pipelined conjugate gradients: a solver that hides its global reduction behind its matrix product.
 *
 *     mpicc -O2 -fopenmp pipelined_solver.c -o pipelined_solver -lm
 *     OMP_NUM_THREADS=2 mpiexec -n 2 ./pipelined_solver
 *
 * The plain method stops twice in each iteration to wait for a dot product. This form carries the products of the
 * matrix with its vectors along, so that both dot products fit in one MPI_Iallreduce, and the next matrix product needs
 * neither.
 *
 * The matrix A has DIAGONAL on its diagonal and -1 beside it. Each rank owns ROWS rows. */
#include <mpix.h>

#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 2000, MOST_ITERATIONS = 500 };
static const double DIAGONAL = 2.1, TOLERANCE = 1e-10;

/* This rank's part of a vector is 1..ROWS. The places at either end are for the neighbours' nearest values. */
typedef double vector[ROWS + 2];

static void multiply(vector product, vector v, MPI_Comm comm)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int before = rank > 0 ? rank - 1 : MPI_PROC_NULL, after = rank < size - 1 ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(&v[ROWS], 1, MPI_DOUBLE, after, 0, &v[0], 1, MPI_DOUBLE, before, 0, comm, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&v[1], 1, MPI_DOUBLE, before, 0, &v[ROWS + 1], 1, MPI_DOUBLE, after, 0, comm, MPI_STATUS_IGNORE);
    for (int i = 1; i <= ROWS; i++)
        product[i] = DIAGONAL * v[i] - v[i - 1] - v[i + 1];
}

static double local_dot(const vector a, const vector b)
{
    double sum = 0;
    for (int i = 1; i <= ROWS; i++)
        sum += a[i] * b[i];
    return sum;
}

/* Solves A x = b, and returns the number of iterations. On entry x is 0 and the residual r is b. */
static int conjugate_gradients(vector x, vector r, MPI_Comm comm)
{
    vector p = {0}; /* the direction of search */
    vector Ar = {0}, AAr = {0}, Ap = {0}, AAp = {0};
    multiply(Ar, r, comm);

    double first_rr = 0, last_rr = 0, alpha = 0;
    int iteration = 0;
    for (; iteration < MOST_ITERATIONS; iteration++) {
        double dots[2] = {local_dot(r, r), local_dot(r, Ar)};
        MPI_Request reduction;
        MPI_Iallreduce(MPI_IN_PLACE, dots, 2, MPI_DOUBLE, MPI_SUM, comm, &reduction);
        multiply(AAr, Ar, comm); /* the reduction advances meanwhile, with nobody polling it */
        MPI_Wait(&reduction, MPI_STATUS_IGNORE);

        /* Every rank gets the same bits, so all leave in the same iteration. */
        double rr = dots[0], rAr = dots[1], beta = 0;
        if (iteration == 0)
            first_rr = rr;
        if (rr <= TOLERANCE * TOLERANCE * first_rr)
            break;
        if (iteration == 0) {
            alpha = rr / rAr;
        } else {
            beta = rr / last_rr;
            alpha = rr / (rAr - beta * rr / alpha);
        }
        last_rr = rr;

        for (int i = 1; i <= ROWS; i++) {
            p[i] = r[i] + beta * p[i];
            Ap[i] = Ar[i] + beta * Ap[i];
            AAp[i] = AAr[i] + beta * AAp[i];
            x[i] += alpha * p[i];
            r[i] -= alpha * Ap[i];
            Ar[i] -= alpha * AAp[i];
        }
    }
    return iteration;
}

/* Makes a right-hand side from a known solution, and finds that solution again. */
static bool solve(MPI_Comm comm)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    vector known = {0}, b = {0}, x = {0};
    for (int i = 1; i <= ROWS; i++)
        known[i] = (rank * ROWS + i) % 97 / 97.0;
    multiply(b, known, comm);

    int iterations = conjugate_gradients(x, b, comm);

    double squares = 0;
    for (int i = 1; i <= ROWS; i++)
        squares += (x[i] - known[i]) * (x[i] - known[i]);
    MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_DOUBLE, MPI_SUM, comm);
    double error = sqrt(squares / size / ROWS);
    if (rank == 0)
        printf("%d unknowns on %d ranks: %d iterations, mean error %.1e\n", size * ROWS, size, iterations, error);
    return iterations < MOST_ITERATIONS && error < 1e-8;
}

int main(int argc, char **argv)
{
    MPIX_Init_endpoints(&argc, &argv);
    omp_set_dynamic(0);
    int threads = omp_get_max_threads();
    MPIX_Endpoint endpoints[threads];
    MPIX_Create_endpoints(threads, MPI_INFO_NULL, endpoints);

    bool correct = true;
#pragma omp parallel num_threads(threads) reduction(&& : correct)
    {
        MPIX_Attach_endpoint(endpoints[omp_get_thread_num()]);
        correct = solve(MPIX_COMM_ENDPOINTS);
    }

    MPI_Finalize();
    return correct ? EXIT_SUCCESS : EXIT_FAILURE;
}
