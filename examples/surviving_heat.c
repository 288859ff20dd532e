/* The heat solver, in a job that loses a process. Each rank owns a strip of the plate, and keeps a checkpoint of it and
 * of its neighbour's in memory. After a death the living share the plate out again, and go on from the checkpoint.
 *
 *     mpicc -O2 surviving_heat.c -o surviving_heat
 *     mpiexec -survive -n 4 ./surviving_heat
 *
 * Under -survive rank 1 kills itself on the way. Any other may be killed too, unless its neighbour has just died. */
#include <mpix.h>

#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE = 128, STEPS = 400, STEPS_PER_CHECKPOINT = 50, FATAL_STEP = 230 };

/* Rows 1 to SIZE, inside a cold edge. For brevity each rank has room for all, and uses only its strip and halo. */
struct plate {
    double cells[SIZE + 2][SIZE + 2];
};

struct strip {
    int first, end;
};

struct checkpoint {
    int step;
    struct strip own, neighbours;
    struct plate plate;
};

static struct strip strip_of(MPI_Comm comm, int offset)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    rank = (rank + offset + size) % size;
    return (struct strip){1 + SIZE * rank / size, 1 + SIZE * (rank + 1) / size};
}

static int cells_in(struct strip strip)
{
    return (strip.end - strip.first) * (SIZE + 2);
}

static void copy_strip(struct plate *to, const struct plate *from, struct strip strip)
{
    memcpy(to->cells[strip.first], from->cells[strip.first], (size_t)cells_in(strip) * sizeof(double));
}

static void diffuse(struct plate *plate, struct strip strip)
{
    static struct plate next;
    double(*cells)[SIZE + 2] = plate->cells;
    for (int row = strip.first; row < strip.end; row++)
        for (int column = 1; column <= SIZE; column++)
            next.cells[row][column] = 0.2 * (cells[row][column] + cells[row][column - 1] + cells[row][column + 1] +
                                             cells[row - 1][column] + cells[row + 1][column]);
    copy_strip(plate, &next, strip);
}

/* The functions that communicate return whether all went well on this rank. */

static bool exchange_halo(MPI_Comm comm, struct plate *plate)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    struct strip own = strip_of(comm, 0);
    int above = own.first > 1 ? rank - 1 : MPI_PROC_NULL, below = own.end <= SIZE ? rank + 1 : MPI_PROC_NULL;
    return MPI_Sendrecv(plate->cells[own.first], SIZE + 2, MPI_DOUBLE, above, 0, plate->cells[own.end], SIZE + 2,
                        MPI_DOUBLE, below, 0, comm, MPI_STATUS_IGNORE) == MPI_SUCCESS &&
           MPI_Sendrecv(plate->cells[own.end - 1], SIZE + 2, MPI_DOUBLE, below, 0, plate->cells[own.first - 1],
                        SIZE + 2, MPI_DOUBLE, above, 0, comm, MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

static bool advance(MPI_Comm comm, struct plate *plate, int first_step, int end_step, bool is_doomed)
{
    for (int step = first_step; step < end_step; step++) {
        if (is_doomed && step == FATAL_STEP)
            raise(SIGKILL);
        if (!exchange_halo(comm, plate))
            return false;
        diffuse(plate, strip_of(comm, 0));
    }
    return true;
}

static bool save(MPI_Comm comm, const struct plate *plate, int step, struct checkpoint *saved)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    saved->step = step;
    saved->own = strip_of(comm, 0);
    saved->neighbours = strip_of(comm, -1);
    copy_strip(&saved->plate, plate, saved->own);
    return MPI_Sendrecv(plate->cells[saved->own.first], cells_in(saved->own), MPI_DOUBLE, (rank + 1) % size, 1,
                        saved->plate.cells[saved->neighbours.first], cells_in(saved->neighbours), MPI_DOUBLE,
                        (rank + size - 1) % size, 1, comm, MPI_STATUS_IGNORE) == MPI_SUCCESS;
}

/* Puts the whole plate together from the strips that the living have kept. No cell is below zero. */
static bool restore(MPI_Comm comm, const struct checkpoint *saved, struct plate *plate)
{
    for (int row = 1; row <= SIZE; row++)
        for (int column = 1; column <= SIZE; column++)
            plate->cells[row][column] = -1;
    copy_strip(plate, &saved->plate, saved->own);
    copy_strip(plate, &saved->plate, saved->neighbours);
    if (MPI_Allreduce(MPI_IN_PLACE, plate->cells, (SIZE + 2) * (SIZE + 2), MPI_DOUBLE, MPI_MAX, comm) != MPI_SUCCESS)
        return false;
    for (int row = 1; row <= SIZE; row++) {
        if (plate->cells[row][1] < 0) {
            fprintf(stderr, "surviving_heat: both ranks that had row %d have died\n", row);
            MPI_Abort(comm, EXIT_FAILURE);
        }
    }
    return true;
}

/* Gives the same answer on all ranks. If that is no, it replaces `comm` by one of the living. */
static bool all_went_well(MPI_Comm *comm, bool went_well)
{
    if (!went_well)
        MPIX_Comm_revoke(*comm); /* others may be waiting for this rank */
    int flag = went_well;
    if (MPIX_Comm_agree(*comm, &flag) == MPI_SUCCESS && flag)
        return true;
    MPI_Comm living;
    MPIX_Comm_shrink(*comm, &living);
    if (*comm != MPI_COMM_WORLD)
        MPI_Comm_free(comm);
    *comm = living;
    return false;
}

/* A checkpoint counts only once all have it. After a death the first thing is a new one, with the new strips. */
static void solve(MPI_Comm *comm, struct plate *plate, bool is_doomed)
{
    static struct checkpoint kept, draft;
    kept = (struct checkpoint){.own = {1, SIZE + 1}, .plate = *plate};
    bool is_current = true;
    while (kept.step < STEPS || !is_current) {
        int goal = is_current ? kept.step + STEPS_PER_CHECKPOINT : kept.step;
        bool went_well = is_current ? advance(*comm, plate, kept.step, goal, is_doomed) : restore(*comm, &kept, plate);
        is_current = all_went_well(comm, went_well && save(*comm, plate, goal, &draft));
        if (is_current)
            kept = draft;
    }
}

int main(int argc, char **argv)
{
    static struct plate plate, serial;
    for (int row = 1; row <= SIZE; row++)
        for (int column = 1; column <= SIZE; column++)
            plate.cells[row][column] = serial.cells[row][column] = (7 * row + 3 * column) % 101;
    for (int step = 0; step < STEPS; step++)
        diffuse(&serial, (struct strip){1, SIZE + 1});

    int rank, size, living, *survives, is_known;
    MPI_Init(&argc, &argv);
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    if (size > SIZE) {
        fprintf(stderr, "surviving_heat: there are %d ranks, and only %d rows\n", size, SIZE);
        MPI_Abort(comm, EXIT_FAILURE);
    }
    MPI_Comm_get_attr(comm, MPIX_FT, (void *)&survives, &is_known);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    solve(&comm, &plate, is_known && *survives && rank == 1);

    struct strip own = strip_of(comm, 0);
    int matches = true;
    for (int row = own.first; row < own.end; row++)
        for (int column = 1; column <= SIZE; column++)
            matches &= plate.cells[row][column] == serial.cells[row][column];
    MPIX_Comm_agree(comm, &matches);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &living);
    if (rank == 0)
        printf("surviving_heat: %d of %d ranks have finished, and %s the serial run\n", living, size,
               matches ? "every cell matches" : "some cells DIFFER from");
    if (comm != MPI_COMM_WORLD)
        MPI_Comm_free(&comm);
    MPI_Finalize();
    return matches ? EXIT_SUCCESS : EXIT_FAILURE;
}
