/* Plain MPI for four ranks, with the race that the first argument names. Most print what they saw. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { RANKS = 4, ROUNDS = 20, LARGE = 1 << 18 };

static int rank;

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows neither Waitany nor Test
static void wildcard(void)
{
    if (rank > 0)
        MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    for (int i = 1; rank == 0 && i < RANKS; i++) {
        int sender;
        MPI_Recv(&sender, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        printf("from %d\n", sender);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Both requests are done before the call, so only its own choice can vary. */
static void waitany(void)
{
    MPI_Request requests[2];
    int first;
    MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitany(2, requests, &first, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1 - first], MPI_STATUS_IGNORE);
    printf("first %d\n", first);
}

static void test(void)
{
    static char in[LARGE], out[LARGE];
    MPI_Request receive;
    int polls = 0;
    MPI_Irecv(in, LARGE, MPI_CHAR, rank ^ 1, 1, MPI_COMM_WORLD, &receive);
    MPI_Send(out, rank < 2 ? 1 : LARGE, MPI_CHAR, rank ^ 1, 1, MPI_COMM_WORLD);
    for (int is_done = 0; !is_done; polls++)
        MPI_Test(&receive, &is_done, MPI_STATUS_IGNORE);
    printf("%d polls\n", polls);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void buffered(void)
{
    MPI_Send(NULL, 0, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD);
    MPI_Recv(NULL, 0, MPI_INT, rank ^ 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* A barrier does not complete a put. Returns whether this rank's has come after it. */
static int put_and_look(int flushes)
{
    int *cell, one = 1;
    MPI_Win window;
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &window);
    *cell = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, window);
    MPI_Put(&one, 1, MPI_INT, rank ^ 1, 0, 1, MPI_INT, window);
    if (flushes)
        MPI_Win_flush(rank ^ 1, window);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(window);
    int has_come = *cell;
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return has_come;
}

static void everything(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        wildcard();
        waitany();
        test();
    }
    printf("put %d\n", put_and_look(0));
}

/* Its wildcards change no result, and one of its lines differs in every run. */
static void correct(void)
{
    int sum = 0, given = 0;
    if (rank == 0 && scanf("%d", &given) != 1)
        given = -1;
    if (rank > 0)
        MPI_Send(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    for (int i = 1, got; rank == 0 && i < RANKS; i++) {
        MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        sum += got;
    }
    printf("at %.9f\ngiven %d, sum %d, put %d\n", MPI_Wtime(), given, sum, put_and_look(1));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } races[] = {{"wildcard", wildcard}, {"waitany", waitany},       {"test", test},
                 {"buffered", buffered}, {"everything", everything}, {"correct", correct}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; i < sizeof races / sizeof *races; i++)
        if (strcmp(argv[1], races[i].name) == 0)
            races[i].run();
    if (strcmp(argv[1], "put") == 0 && !put_and_look(0))
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (strcmp(argv[1], "stuck") == 0 && rank == 0)
        pause();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
