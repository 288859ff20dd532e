/* Random receives, with every kind of wildcard, meet random messages. MPI's ordering rule is then checked: taken in the
 * order posted, each receive got its source's oldest message that fits and that no earlier receive got, and a receive
 * that got nothing had no such message from anyone. */
#include "circle.h"

enum { MESSAGES = 600, MAX_WORDS = 2500 }; /* from each rank to each */

enum timing { RECEIVES_FIRST, MESSAGES_FIRST, RACING, TIMINGS };

struct pattern {
    int source;
    int tag;
};

struct storm {
    struct circle circle;
    MPI_Comm side; /* for saying that a rank has sent everything */
    int tags;
    int total;
    uint64_t random;
    int *out; /* a message starts at out[n], where n is its number */
    int *in;
    bool *taken; /* by source and number */
    struct pattern *patterns;
    MPI_Request *sends;
    MPI_Request *receives;
};

static int tag_of(const struct storm *storm, int source, int number)
{
    uint64_t seed = (uint64_t)source * MESSAGES + number;
    return (int)(random_next(&seed) % storm->tags);
}

static int draw(struct storm *storm, int bound)
{
    return (int)(random_next(&storm->random) % bound);
}

static void send_one(struct storm *storm, int index)
{
    int number = index / storm->circle.size, dest = index % storm->circle.size;
    int kind = draw(storm, 40), words = kind == 0 ? MAX_WORDS : 1 + kind / 2;
    (kind % 8 == 1 ? MPI_Issend : MPI_Isend)(&storm->out[number], words, MPI_INT, dest,
                                             tag_of(storm, storm->circle.rank, number), storm->circle.comm,
                                             &storm->sends[index]);
}

static void post_one(struct storm *storm, int index)
{
    struct pattern *pattern = &storm->patterns[index];
    pattern->source = draw(storm, 3) ? draw(storm, storm->circle.size) : MPI_ANY_SOURCE;
    pattern->tag = draw(storm, 8) ? draw(storm, storm->tags) : MPI_ANY_TAG;
    MPI_Irecv(&storm->in[index * MAX_WORDS], MAX_WORDS, MPI_INT, pattern->source, pattern->tag, storm->circle.comm,
              &storm->receives[index]);
}

/* Weft keeps one rank's messages to another in order even across communicators. */
static void await_every_message(const struct storm *storm)
{
    for (int step = 0; step < storm->circle.size; step++) {
        int size = storm->circle.size, rank = storm->circle.rank;
        MPI_Sendrecv(NULL, 0, MPI_INT, (rank + step) % size, 0, NULL, 0, MPI_INT, (rank + size - step) % size, 0,
                     storm->side, MPI_STATUS_IGNORE);
    }
}

/* -1 if there is none. */
static int oldest_fitting(const struct storm *storm, int source, struct pattern pattern)
{
    if (pattern.source != MPI_ANY_SOURCE && pattern.source != source)
        return -1;
    for (int number = 0; number < MESSAGES; number++)
        if (!storm->taken[source * MESSAGES + number] &&
            (pattern.tag == MPI_ANY_TAG || pattern.tag == tag_of(storm, source, number)))
            return number;
    return -1;
}

static void check_match(struct storm *storm, struct pattern pattern, const MPI_Status *status, const int *data)
{
    CHECK_EQUAL(data[0], oldest_fitting(storm, status->MPI_SOURCE, pattern));
    CHECK_EQUAL(status->MPI_TAG, tag_of(storm, status->MPI_SOURCE, data[0]));
    int last = count_in(status, MPI_INT) - 1;
    CHECK_EQUAL(data[last], data[0] + last);
    storm->taken[status->MPI_SOURCE * MESSAGES + data[0]] = true;
}

static void blow(struct storm *storm, enum timing timing)
{
    for (int i = 0; timing == RECEIVES_FIRST && i < storm->total; i++)
        post_one(storm, i);
    MPI_Barrier(storm->circle.comm);
    for (int i = 0; i < storm->total; i++) {
        send_one(storm, i);
        if (timing == RACING)
            post_one(storm, i);
        if (timing == RACING && draw(storm, 200) == 0)
            MPIX_Progress(storm->circle.comm);
    }
    await_every_message(storm);
    for (int i = 0; timing == MESSAGES_FIRST && i < storm->total; i++)
        post_one(storm, i);
    for (int i = 0; i < storm->total; i++)
        MPI_Cancel(&storm->receives[i]);
}

static void check_order(struct storm *storm)
{
    MPI_Status status;
    int left = storm->total;
    memset(storm->taken, 0, storm->total * sizeof *storm->taken);
    for (int i = 0; i < storm->total; i++) {
        MPI_Wait(&storm->receives[i], &status);
        if (was_cancelled(&status)) {
            for (int source = 0; source < storm->circle.size; source++)
                CHECK_EQUAL(oldest_fitting(storm, source, storm->patterns[i]), -1);
        } else {
            check_match(storm, storm->patterns[i], &status, &storm->in[i * MAX_WORDS]);
            left--;
        }
    }
    CHECK(left < storm->total);
    for (; left > 0; left--) {
        MPI_Recv(storm->in, MAX_WORDS, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, storm->circle.comm, &status);
        check_match(storm, (struct pattern){MPI_ANY_SOURCE, MPI_ANY_TAG}, &status, storm->in);
    }
    MPI_Waitall(storm->total, storm->sends, MPI_STATUSES_IGNORE);
}

void run_test(MPI_Comm comm)
{
    struct storm storm = {.circle = circle_of(comm), .total = MESSAGES * size_of(comm), .random = 2026 + rank_in(comm)};
    MPI_Comm_dup(comm, &storm.side);
    storm.out = test_allocate(MESSAGES + MAX_WORDS, sizeof *storm.out);
    storm.in = test_allocate(storm.total, MAX_WORDS * sizeof *storm.in);
    storm.taken = test_allocate(storm.total, sizeof *storm.taken);
    storm.patterns = test_allocate(storm.total, sizeof *storm.patterns);
    storm.sends = test_allocate(storm.total, sizeof *storm.sends);
    storm.receives = test_allocate(storm.total, sizeof *storm.receives);
    for (int i = 0; i < MESSAGES + MAX_WORDS; i++)
        storm.out[i] = i;
    for (storm.tags = 3; storm.tags <= 300; storm.tags *= 10) {
        for (enum timing timing = 0; timing < TIMINGS; timing++) {
            blow(&storm, timing);
            check_order(&storm);
        }
    }
    free(storm.out);
    free(storm.in);
    free(storm.taken);
    free(storm.patterns);
    free(storm.sends);
    free(storm.receives);
    MPI_Comm_free(&storm.side);
}
