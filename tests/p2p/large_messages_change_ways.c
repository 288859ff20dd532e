/* A sender bets on its next large message being expected as the last was, and both sides try other ways to copy now and
 * then. No message may suffer from a lost bet or a change of way, with several under way at once. */
#include "circle.h"

enum { ROUNDS = 120, AT_ONCE = 3, LONGEST = 1300000, CANCELLED_TAG = AT_ONCE };

static int length_of(int round, int message)
{
    return round % 10 == 9 && message == 1 ? LONGEST : 66000 + (round * AT_ONCE + message) * 9973 % 60000;
}

static void post(struct circle circle, char *in, int message, MPI_Request receives[])
{
    MPI_Irecv(in + (size_t)message * LONGEST, LONGEST, MPI_BYTE, circle.left, message, circle.comm, &receives[message]);
}

static void cancel_an_unwanted_one(struct circle circle, const char *out)
{
    MPI_Request send;
    MPI_Status status;
    int was_cancelled;
    MPI_Isend(out, LONGEST, MPI_BYTE, circle.right, CANCELLED_TAG, circle.comm, &send);
    MPI_Cancel(&send);
    MPI_Wait(&send, &status);
    MPI_Test_cancelled(&status, &was_cancelled);
    CHECK(was_cancelled);
}

void run_test(MPI_Comm comm)
{
    struct circle circle = circle_of(comm);
    char *out = test_allocate(AT_ONCE, LONGEST), *in = test_allocate(AT_ONCE, LONGEST);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request sends[AT_ONCE], receives[AT_ONCE];
        MPI_Status statuses[AT_ONCE];
        int late = round % 2 ? round / 2 % (1 << AT_ONCE) : 0; /* a bit for each message that comes unexpected */
        for (int message = 0; message < AT_ONCE; message++)
            if (!(late >> message & 1))
                post(circle, in, message, receives);
        MPI_Barrier(comm);
        if (round % 7 == 1)
            cancel_an_unwanted_one(circle, out);
        for (int message = 0; message < AT_ONCE; message++) {
            char *data = out + (size_t)message * LONGEST;
            pattern_fill(data, length_of(round, message), round + message + circle.rank);
            (round % 3 ? MPI_Isend : MPI_Issend)(data, length_of(round, message), MPI_BYTE, circle.right, message, comm,
                                                 &sends[message]);
        }
        for (int message = AT_ONCE - 1; message >= 0; message--) {
            if (late >> message & 1) {
                MPI_Probe(circle.left, message, comm, MPI_STATUS_IGNORE);
                post(circle, in, message, receives);
            }
        }
        MPI_Waitall(AT_ONCE, receives, statuses);
        MPI_Waitall(AT_ONCE, sends, MPI_STATUSES_IGNORE);
        for (int message = 0; message < AT_ONCE; message++) {
            CHECK_STATUS(statuses[message], circle.left, message, length_of(round, message));
            CHECK(pattern_holds(in + (size_t)message * LONGEST, length_of(round, message),
                                round + message + circle.left));
        }
    }
    free(out);
    free(in);
}
