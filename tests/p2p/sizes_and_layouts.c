/* Messages on both sides of every protocol switch arrive whole, whatever the layouts and whichever side comes first.
 * One that is too long is cut off at the end of its buffer, and the communicator goes on working. */
#include "circle.h"

enum { TAG = 3, GUARD_WORDS = 32, UNTOUCHED = -7 };

struct trial {
    int words;
    int room;
    int send_stride;
    int receive_stride;
    bool posted_first;
};

static int word_of(int rank, int index)
{
    return index * 31 + rank;
}

static void run_trial(struct circle circle, struct trial trial, const MPI_Datatype by_stride[])
{
    int span = trial.room * trial.receive_stride + 2 * GUARD_WORDS;
    int *out = test_allocate((size_t)trial.words * trial.send_stride, sizeof *out);
    int *guarded = test_allocate(span, sizeof *guarded), *in = guarded + GUARD_WORDS;
    for (int i = 0; i < trial.words; i++)
        out[i * trial.send_stride] = word_of(circle.rank, i);
    for (int i = 0; i < span; i++)
        guarded[i] = UNTOUCHED;

    MPI_Request send, receive;
    MPI_Status status;
    MPI_Datatype receive_type = by_stride[trial.receive_stride];
    int code;
    if (trial.posted_first) {
        MPI_Irecv(in, trial.room, receive_type, circle.left, TAG, circle.comm, &receive);
        MPI_Barrier(circle.comm);
        CHECK_EQUAL(MPI_Send(out, trial.words, by_stride[trial.send_stride], circle.right, TAG, circle.comm), 0);
        code = MPI_Wait(&receive, &status);
    } else {
        MPI_Isend(out, trial.words, by_stride[trial.send_stride], circle.right, TAG, circle.comm, &send);
        MPI_Probe(circle.left, TAG, circle.comm, &status);
        CHECK_EQUAL(count_in(&status, MPI_INT), trial.words);
        code = MPI_Recv(in, trial.room, receive_type, circle.left, TAG, circle.comm, &status);
        CHECK_EQUAL(MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_SUCCESS);
    }

    int kept = trial.words < trial.room ? trial.words : trial.room;
    if (kept < trial.words)
        CHECK_ERROR(code, MPI_ERR_TRUNCATE, "bytes");
    else
        CHECK_EQUAL(code, MPI_SUCCESS);
    CHECK_STATUS(status, circle.left, TAG, kept * sizeof(int));
    for (int i = -GUARD_WORDS; i < span - GUARD_WORDS; i++) {
        bool is_data = i >= 0 && i < kept * trial.receive_stride && (trial.receive_stride == 1 || i % 2 == 0);
        int expected = is_data ? word_of(circle.left, i >> (trial.receive_stride - 1)) : UNTOUCHED;
        if (in[i] != expected)
            test_failed(__FILE__, __LINE__, "word %d is %d, not %d: %d words at stride %d into %d at stride %d", i,
                        in[i], expected, trial.words, trial.send_stride, trial.room, trial.receive_stride);
    }
    free(out);
    free(guarded);
}

/* Several passes, since a peer that grows busy is given a faster path. */
static void every_small_length(struct circle circle)
{
    for (int round = 0; round < 500; round++) {
        int bytes = round % 100;
        char out[100], in[101];
        MPI_Status status;
        pattern_fill(out, bytes, round + circle.rank);
        memset(in, '#', sizeof in);
        MPI_Sendrecv(out, bytes, MPI_BYTE, circle.right, round, in, 100, MPI_BYTE, circle.left, round, circle.comm,
                     &status);
        CHECK_STATUS(status, circle.left, round, bytes);
        CHECK(pattern_holds(in, bytes, round + circle.left) && in[bytes] == '#');
    }
}

void run_test(MPI_Comm comm)
{
    static const int sizes[] = {0, 1, 10, 11, 2047, 2048, 2049, 2063, 16383, 16384, 16385, 16399, 550001};
    struct circle circle = circle_of(comm);
    return_errors(comm);
    every_small_length(circle);

    MPI_Datatype by_stride[] = {MPI_DATATYPE_NULL, MPI_INT, MPI_DATATYPE_NULL};
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &by_stride[2]);
    MPI_Type_commit(&by_stride[2]);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        for (int form = 0; form < 8; form++) {
            int words = sizes[i], short_rooms[] = {words - 1, words / 3, 0};
            struct trial trial = {words, words + form % 3, 1 + form % 2, 1 + form / 2 % 2, form >= 4};
            if (words > 0) {
                struct trial cut = trial;
                cut.room = short_rooms[(form + i) % 3];
                run_trial(circle, cut, by_stride);
            }
            run_trial(circle, trial, by_stride);
        }
    }
    MPI_Type_free(&by_stride[2]);
}
