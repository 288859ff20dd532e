/* A relaxation on a ring of cells, whose every step swaps halos, updates the cells and sums a residual. The problem is
 * the same on any number of ranks. In the uneven form a quarter of the cells costs 16 times the rest, and drifts to and
 * fro within the first half of the ring. */
#include "bench.h"

#include <stdlib.h>

enum { CELLS = 8192, HOT_CELLS = CELLS / 4, STEPS = 128, SWEEPS = 2, HOT_FACTOR = 16, EVEN_FACTOR = 5 };

static int first_cell(const struct run *run, int rank)
{
    return (int)((long)CELLS * rank / run->size);
}

static int own_cells(const struct run *run)
{
    return first_cell(run, run->rank + 1) - first_cell(run, run->rank);
}

static void make_cells(struct run *run)
{
    double *cells = run->scratch = new_buffer((size_t)(own_cells(run) + 2) * sizeof *cells);
    for (int i = 1; i <= own_cells(run); i++)
        cells[i] = (first_cell(run, run->rank) + i) % 7;
}

static void free_cells(struct run *run)
{
    free(run->scratch);
}

static void swap_halos(const struct run *run, double cells[], int count)
{
    int left = (run->rank + run->size - 1) % run->size, right = (run->rank + 1) % run->size;
    MPI_Request requests[4];
    MPI_Irecv(&cells[0], 1, MPI_DOUBLE, left, 0, run->comm, &requests[0]);
    MPI_Irecv(&cells[count + 1], 1, MPI_DOUBLE, right, 1, run->comm, &requests[1]);
    MPI_Isend(&cells[count], 1, MPI_DOUBLE, right, 0, run->comm, &requests[2]);
    MPI_Isend(&cells[1], 1, MPI_DOUBLE, left, 1, run->comm, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

/* Each sweep needs the one before, and each cell its left neighbour's new value, so the time follows the sweeps. */
static double relax(const double *cell, int sweeps)
{
    double value = cell[-1];
    for (int sweep = 0; sweep < sweeps; sweep++)
        value = 0.5 * value + 0.25 * (cell[0] + cell[1] + 1e-3);
    return value;
}

static void take_step(const struct run *run, int first_hot, int hot_sweeps, int other_sweeps)
{
    double *cells = run->scratch;
    int count = own_cells(run), first = first_cell(run, run->rank);
    swap_halos(run, cells, count);
    double sums[2] = {0}; /* the hot cells, and the residual */
    for (int i = 1; i <= count; i++) {
        bool is_hot = first + i > first_hot && first + i <= first_hot + HOT_CELLS;
        double value = relax(&cells[i], is_hot ? hot_sweeps : other_sweeps);
        sums[1] += (value - cells[i]) * (value - cells[i]);
        sums[0] += is_hot;
        cells[i] = value;
    }
    MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, run->comm);
    if (sums[0] != HOT_CELLS)
        bench_fail("a step of the solver gave a wrong sum");
}

static void solve(const struct run *run, long iterations, int hot_sweeps, int other_sweeps)
{
    for (long step = 0; step < iterations * STEPS; step++) {
        int drift = abs((int)(step % STEPS) - STEPS / 2);
        take_step(run, drift * HOT_CELLS / (STEPS / 2), hot_sweeps, other_sweeps);
    }
}

static void solve_uneven(struct run *run, long iterations)
{
    solve(run, iterations, HOT_FACTOR * SWEEPS, SWEEPS);
}

static void solve_even(struct run *run, long iterations)
{
    solve(run, iterations, EVEN_FACTOR * SWEEPS, EVEN_FACTOR * SWEEPS);
}

const struct bench_case solver_cases[] = {
    {.name = "solver-uneven",
     .meaning = "one step of a solver with halos and an allreduce, a quarter of whose cells is costly",
     .buffers = 1,
     .operations = STEPS,
     .prepare = make_cells,
     .iterate = solve_uneven,
     .finish = free_cells},
    {.name = "solver-even",
     .meaning = "the same with cells of equal cost",
     .buffers = 1,
     .operations = STEPS,
     .prepare = make_cells,
     .iterate = solve_even,
     .finish = free_cells},
    {0},
};
