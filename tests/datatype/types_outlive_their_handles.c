/* A type lasts as long as anything uses it, may be committed by threads at once, and may be nested deep. */
#include "harness.h"

#include <pthread.h>
#include <stdlib.h>

enum { INTS = 100000, DEPTH_LIMIT = 4096, COMMITTERS = 3, RACED_TYPES = 50 };

static void free_during_transfer(MPI_Comm comm)
{
    int *out = test_allocate(2 * INTS, sizeof *out), *in = test_allocate(2 * INTS, sizeof *in);
    int other = 1 - rank_in(comm);
    for (int i = 0; i < 2 * INTS; i++)
        out[i] = i;
    MPI_Datatype spaced, all;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_contiguous(INTS, spaced, &all);
    MPI_Type_free(&spaced);
    MPI_Type_commit(&all);
    MPI_Request requests[2];
    MPI_Recv_init(in, 1, all, other, 0, comm, &requests[0]);
    MPI_Isend(out, 1, all, other, 0, comm, &requests[1]);
    MPI_Type_free(&all);
    CHECK(all == MPI_DATATYPE_NULL);
    MPI_Start(&requests[0]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    for (int i = 0; i < 2 * INTS; i++)
        CHECK_EQUAL(in[i], i % 2 ? 0 : i);
    free(in);
    free(out);
}

static int count_deletion(MPI_Datatype type, int keyval, void *value, void *deletions)
{
    (void)type, (void)keyval, (void)value;
    ++*(int *)deletions;
    return MPI_SUCCESS;
}

static void attributes_go_with_the_last_handle(void)
{
    int keyval, deletions = 0, found;
    void *value;
    MPI_Datatype first, copy, again;
    MPI_Type_create_keyval(MPI_TYPE_DUP_FN, count_deletion, &keyval, &deletions);
    MPI_Type_contiguous(2, MPI_INT, &first);
    MPI_Type_set_attr(first, keyval, &keyval);
    MPI_Type_dup(first, &copy);
    MPI_Type_get_attr(copy, keyval, &value, &found);
    CHECK(found && value == &keyval);

    MPI_Type_get_contents(copy, 0, 0, 1, NULL, NULL, &again);
    MPI_Type_free(&again);
    CHECK_EQUAL(deletions, 0);
    MPI_Type_free(&first); /* though the copy still holds it */
    CHECK_EQUAL(deletions, 1);
    MPI_Type_free(&copy);
    CHECK_EQUAL(deletions, 2);
    MPI_Type_free_keyval(&keyval);
}

struct race {
    pthread_barrier_t start;
    MPI_Datatype types[RACED_TYPES];
    MPI_Comm comm;
};

static void *commit_and_pack(void *state)
{
    struct race *race = state;
    for (int i = 0; i < RACED_TYPES; i++) {
        int values[] = {1, 2, 3, 4, 5}, packed[3], position = 0;
        pthread_barrier_wait(&race->start);
        MPI_Type_commit(&race->types[i]);
        MPI_Pack(values, 1, race->types[i], packed, sizeof packed, &position, race->comm);
        CHECK(packed[0] == 1 && packed[1] == 3 && packed[2] == 5);
    }
    return NULL;
}

static void commit_from_several_threads(void)
{
    struct race race = {.comm = MPI_COMM_WORLD};
    pthread_t threads[COMMITTERS];
    pthread_barrier_init(&race.start, NULL, COMMITTERS);
    for (int i = 0; i < RACED_TYPES; i++)
        MPI_Type_vector(3, 1, 2, MPI_INT, &race.types[i]);
    for (int i = 0; i < COMMITTERS; i++)
        CHECK_EQUAL(pthread_create(&threads[i], NULL, commit_and_pack, &race), 0);
    for (int i = 0; i < COMMITTERS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < RACED_TYPES; i++)
        MPI_Type_free(&race.types[i]);
    pthread_barrier_destroy(&race.start);
}

/* Each level adds a run after the one before, with gaps and lengths that defeat merging. */
static void nest_to_the_limit(MPI_Comm comm)
{
    enum { SPAN = 4 * (DEPTH_LIMIT + 1), COUNT = 3 };
    MPI_Datatype type = MPI_CHAR, deeper;
    bool *chosen = test_allocate(SPAN, sizeof *chosen);
    int size = chosen[0] = true, end = 1;
    for (int depth = 1; depth <= DEPTH_LIMIT; depth++) {
        int length = 1 + depth % 2;
        MPI_Type_create_struct(2, (int[]){1, length}, (MPI_Aint[]){0, end + 1}, (MPI_Datatype[]){type, MPI_CHAR},
                               &deeper);
        if (depth > 1)
            MPI_Type_free(&type);
        type = deeper;
        chosen[end + 1] = chosen[end + length] = true;
        end += 1 + length;
        size += length;
    }
    MPI_Type_commit(&type);

    size_t bytes = (size_t)COUNT * (size_t)end;
    char *out = test_allocate(bytes, 1), *in = test_allocate(bytes, 1), *packed = test_allocate(bytes, 1);
    int other = 1 - rank_in(comm), elements;
    MPI_Status status;
    pattern_fill(out, bytes, 5);
    MPI_Sendrecv(out, COUNT, type, other, 0, in, COUNT, type, other, 0, comm, &status);
    MPI_Get_elements(&status, type, &elements);
    CHECK_EQUAL(elements, COUNT * size);
    MPI_Aint position = 0;
    MPI_Pack_external("external32", out, COUNT, type, packed, (MPI_Aint)bytes, &position);
    for (size_t i = 0, next = 0; i < bytes; i++) {
        CHECK_EQUAL(in[i], chosen[i % (size_t)end] ? out[i] : 0);
        if (chosen[i % (size_t)end])
            CHECK_EQUAL(packed[next++], out[i]);
    }

    return_errors(comm);
    CHECK_ERROR(MPI_Type_contiguous(1, type, &deeper), MPI_ERR_TYPE, "4097 deep, but the limit is 4096");
    MPI_Type_free(&type);
    free(packed);
    free(in);
    free(out);
    free(chosen);
}

void run_test(MPI_Comm comm)
{
    free_during_transfer(comm);
    attributes_go_with_the_last_handle();
    commit_from_several_threads();
    nest_to_the_limit(comm);
}
