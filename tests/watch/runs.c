/* Runs of the kinds that a profile or a trace must cope with. The first argument names one. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 4, LARGE = 1 << 20, PAUSE = 100000 };

static int rank, other;
static char out[LARGE], in[LARGE];

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know these calls
/* Each rank sends seven messages, all with one envelope, so that an arrow that is missed shifts the later ones. */
static void send_in_every_form(int bytes)
{
    MPI_Request requests[2];
    MPI_Message message;
    MPI_Sendrecv(out, bytes, MPI_CHAR, other, 0, in, bytes, MPI_CHAR, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(in, bytes, MPI_CHAR, other, 0, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Isendrecv(out, bytes, MPI_CHAR, other, 0, in, bytes, MPI_CHAR, other, 0, MPI_COMM_WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);

    MPI_Bsend(out, bytes, MPI_CHAR, other, 0, MPI_COMM_WORLD);
    MPI_Mprobe(other, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, bytes, MPI_CHAR, &message, MPI_STATUS_IGNORE);
    MPI_Isend(out, bytes, MPI_CHAR, other, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Mprobe(other, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, bytes, MPI_CHAR, &message, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

    for (int is_buffered = 0; is_buffered < 2; is_buffered++) {
        (is_buffered ? MPI_Bsend_init : MPI_Send_init)(out, bytes, MPI_CHAR, other, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Recv_init(in, bytes, MPI_CHAR, other, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Request_free(&requests[0]);
        MPI_Request_free(&requests[1]);
    }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static void *receive_one(void *unused)
{
    MPI_Recv(NULL, 0, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return unused;
}

static void wait_on_several_threads(void)
{
    pthread_t threads[THREADS];
    if (rank == 1) {
        usleep(3 * PAUSE);
        for (int i = 0; i < THREADS; i++)
            MPI_Send(NULL, 0, MPI_INT, other, 0, MPI_COMM_WORLD);
        return;
    }
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, receive_one, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

/* void Foam::gather<int>(int&), and the procedure relax of the module solver. */
void gather(void) __asm__("_ZN4Foam6gatherIiEEvRT_");
void relax(void) __asm__("__solver_MOD_relax");

void gather(void)
{
    int size;
    usleep(rank == 1 ? PAUSE : 0);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
}

void relax(void)
{
    MPI_Bcast(out, 1, MPI_CHAR, 0, MPI_COMM_WORLD);
}

static void wrapper(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void quick_step(void)
{
    wrapper();
}

static void slow_step(void)
{
    usleep(rank == 1 ? 3 * PAUSE : 0);
    wrapper();
}

static void use_only_a_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

static void meet_a_child(char **argv)
{
    MPI_Comm others;
    MPI_Comm_get_parent(&others);
    if (others == MPI_COMM_NULL)
        MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &others, MPI_ERRCODES_IGNORE);
    MPI_Barrier(others);
    MPI_Comm_disconnect(&others);
}

int main(int argc, char **argv)
{
    const char *kind = argv[1];
    if (strcmp(kind, "session") == 0) {
        use_only_a_session();
        return EXIT_SUCCESS;
    }
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other = 1 - rank;
    if (strcmp(kind, "forms") == 0) {
        MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
        send_in_every_form(LARGE);
        send_in_every_form(1);
    } else if (strcmp(kind, "threads") == 0) {
        wait_on_several_threads();
    } else if (strcmp(kind, "names") == 0) {
        gather();
        relax();
    } else if (strcmp(kind, "wrapped") == 0) {
        quick_step();
        slow_step();
    } else if (strcmp(kind, "spawn") == 0) {
        meet_a_child(argv);
    } else if (strcmp(kind, "hang") == 0) {
        receive_one(NULL);
    }
    return MPI_Finalize();
}
