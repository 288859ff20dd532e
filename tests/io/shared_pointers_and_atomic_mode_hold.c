/* Racing ranks never share a place at the shared pointer, and in atomic mode never see a part of another's write. */
#include "scratch.h"

#include <stdlib.h>

enum { RECORDS = 200, RUNS = 64, ROUNDS = 50 };

static void records_land_once(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), records[RECORDS];
    MPI_Request requests[RECORDS];
    MPI_File file = scratch_open(comm, NO_HINTS);
    for (int i = 0; i < RECORDS; i++) {
        records[i] = i * size + rank;
        MPI_File_iwrite_shared(file, &records[i], 1, MPI_INT, &requests[i]);
    }
    MPI_Waitall(RECORDS, requests, MPI_STATUSES_IGNORE);

    size_t bytes;
    int *contents = scratch_contents(file, comm, &bytes), *next = test_allocate((size_t)size, sizeof(int));
    CHECK_EQUAL(bytes, sizeof records * (size_t)size);
    for (int i = 0; i < RECORDS * size; i++)
        CHECK_EQUAL(contents[i] / size, next[contents[i] % size]++);
    free(contents);
    free(next);
    MPI_File_close(&file);
}

static void strided_writes_are_whole(MPI_Comm comm)
{
    MPI_File file = scratch_open(comm, NO_HINTS);
    MPI_Datatype strided;
    MPI_Type_vector(RUNS, 1, 2000, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_File_set_view(file, 0, MPI_INT, strided, "native", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, true);
    for (int round = 0; round < ROUNDS; round++) {
        int values[RUNS];
        for (int i = 0; i < RUNS; i++)
            values[i] = round * size_of(comm) + rank_in(comm);
        (round % 2 ? MPI_File_write_at : MPI_File_write_at_all)(file, 0, values, RUNS, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at(file, 0, values, RUNS, MPI_INT, MPI_STATUS_IGNORE);
        for (int i = 0; i < RUNS; i++)
            CHECK_EQUAL(values[i], values[0]);
    }
    MPI_Type_free(&strided);
    MPI_File_close(&file);
}

void run_test(MPI_Comm comm)
{
    records_land_once(comm);
    strided_writes_are_whole(comm);
}
