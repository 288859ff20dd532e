/* A sequential file may be unable to seek. Rank 0 runs a thread at its other end. */
#include "scratch.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RECORD_BYTES = 100000 }; /* more than a pipe holds, and so than the system keeps whole */

struct other_end {
    pthread_t thread;
    char name[NAME_BYTES];
    char *data;
    size_t bytes;
};

static void *read_to_the_end(void *argument)
{
    struct other_end *end = argument;
    FILE *stream = fopen(end->name, "rb");
    CHECK(stream);
    end->bytes = fread(end->data, 1, end->bytes, stream);
    fclose(stream);
    return NULL;
}

static void *write_and_leave(void *argument)
{
    struct other_end *end = argument;
    FILE *stream = fopen(end->name, "wb");
    CHECK(stream);
    CHECK_EQUAL(fwrite(end->data, 1, end->bytes, stream), end->bytes);
    fclose(stream);
    return NULL;
}

static MPI_File open_sequential(MPI_Comm comm, const char *name, int mode)
{
    MPI_File file;
    CHECK_SUCCESS(MPI_File_open(comm, name, mode | MPI_MODE_SEQUENTIAL, MPI_INFO_NULL, &file));
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    return file;
}

static MPI_File open_pipe(MPI_Comm comm, int mode, struct other_end *end, void *(*run)(void *))
{
    scratch_name(comm, end->name);
    if (rank_in(comm) == 0) {
        CHECK_EQUAL(mkfifo(end->name, S_IRUSR | S_IWUSR), 0);
        CHECK_EQUAL(pthread_create(&end->thread, NULL, run, end), 0);
    }
    return open_sequential(comm, end->name, mode | MPI_MODE_DELETE_ON_CLOSE);
}

static uint64_t seed_of(int rank, int record)
{
    return 3 * (uint64_t)rank + (uint64_t)record;
}

/* Each rank has two whole records among the first, in the order of its calls. The last are in rank order. */
static void check_records(const struct other_end *reader, int size)
{
    CHECK_EQUAL(reader->bytes, 3 * (size_t)size * RECORD_BYTES);
    const char *record = reader->data;
    int *seen = test_allocate((size_t)size, sizeof *seen);
    for (int i = 0; i < 2 * size; i++, record += RECORD_BYTES) {
        int rank = 0;
        while (rank < size && !pattern_holds(record, RECORD_BYTES, seed_of(rank, seen[rank])))
            rank++;
        CHECK(rank < size);
        seen[rank]++;
    }
    for (int rank = 0; rank < size; rank++, record += RECORD_BYTES)
        CHECK(seen[rank] == 2 && pattern_holds(record, RECORD_BYTES, seed_of(rank, 2)));
    free(seen);
}

static void records_stay_whole_and_in_order(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm);
    struct other_end reader = {.bytes = 3 * (size_t)size * RECORD_BYTES + 1};
    reader.data = test_allocate(reader.bytes, 1);
    char(*records)[RECORD_BYTES] = test_allocate(3, RECORD_BYTES);
    for (int record = 0; record < 3; record++)
        pattern_fill(records[record], RECORD_BYTES, seed_of(rank, record));

    MPI_File file = open_pipe(comm, MPI_MODE_WRONLY, &reader, read_to_the_end);
    MPI_Request request;
    CHECK_SUCCESS(MPI_File_iwrite_shared(file, records[0], RECORD_BYTES, MPI_BYTE, &request));
    CHECK_SUCCESS(MPI_File_write_shared(file, records[1], RECORD_BYTES, MPI_BYTE, MPI_STATUS_IGNORE));
    CHECK_SUCCESS(MPI_Wait(&request, MPI_STATUS_IGNORE));
    CHECK_ERROR(MPI_File_set_view(file, 8, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL), MPI_ERR_UNSUPPORTED_OPERATION,
                "MPI_DISPLACEMENT_CURRENT");
    CHECK_ERROR(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_BYTE, MPI_DOUBLE_INT, "native", MPI_INFO_NULL),
                MPI_ERR_UNSUPPORTED_OPERATION, "gaps");
    CHECK_SUCCESS(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK_SUCCESS(MPI_File_write_ordered(file, records[2], RECORD_BYTES / sizeof(int), MPI_INT, MPI_STATUS_IGNORE));
    CHECK_SUCCESS(MPI_File_sync(file));
    CHECK_SUCCESS(MPI_File_close(&file));
    if (rank == 0) {
        pthread_join(reader.thread, NULL);
        check_records(&reader, size);
    }
    free(records);
    free(reader.data);
}

/* The writer may be gone before the other ranks open the pipe, and its data ends within the last rank's. */
static void reads_take_turns(MPI_Comm comm)
{
    int rank = rank_in(comm), size = size_of(comm), got[2] = {-1, -1};
    int *numbers = test_allocate(2 * (size_t)size, sizeof(int));
    for (int i = 0; i < 2 * size; i++)
        numbers[i] = i;
    struct other_end writer = {.data = (char *)numbers, .bytes = 2 * (size_t)size * sizeof(int)};
    MPI_File file = open_pipe(comm, MPI_MODE_RDONLY, &writer, write_and_leave);
    MPI_Status status;
    if (rank == size - 1) {
        CHECK_SUCCESS(MPI_File_read_shared(file, got, 1, MPI_INT, &status));
        CHECK(count_in(&status, MPI_INT) == 1 && got[0] == 0);
    }
    CHECK_SUCCESS(MPI_File_read_ordered(file, got, 2, MPI_INT, &status));
    CHECK_EQUAL(got[0], 2 * rank + 1);
    CHECK_EQUAL(got[1], rank == size - 1 ? -1 : 2 * rank + 2);
    CHECK_EQUAL(count_in(&status, MPI_INT), rank == size - 1 ? 1 : 2);
    CHECK_SUCCESS(MPI_File_close(&file));
    if (rank == 0)
        pthread_join(writer.thread, NULL);
    free(numbers);
}

static void a_reader_that_leaves_is_an_error(MPI_Comm comm)
{
    char byte = 0;
    struct other_end reader = {.data = &byte, .bytes = 1};
    MPI_File file = open_pipe(comm, MPI_MODE_WRONLY, &reader, read_to_the_end);
    if (rank_in(comm) == 0) {
        CHECK_SUCCESS(MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
        pthread_join(reader.thread, NULL);
    }
    CHECK_ERROR(MPI_File_write_ordered(file, "y", 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_IO, "Broken pipe");
    CHECK_SUCCESS(MPI_File_close(&file));
}

static void a_terminal_takes_text(void)
{
    char name[NAME_BYTES], text[8] = "";
    int controller = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(controller >= 0 && unlockpt(controller) == 0 && ptsname_r(controller, name, sizeof name) == 0);
    MPI_File file = open_sequential(MPI_COMM_SELF, name, MPI_MODE_WRONLY);
    CHECK_SUCCESS(MPI_File_write_shared(file, "text", 4, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK(read(controller, text, sizeof text) == 4 && strcmp(text, "text") == 0);
    CHECK_SUCCESS(MPI_File_close(&file));

    CHECK_SUCCESS(MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_write_at(file, 5, "text", 4, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_UNSUPPORTED_OPERATION,
                "terminal");
    CHECK_SUCCESS(MPI_File_close(&file));
    close(controller);
}

void run_test(MPI_Comm comm)
{
    records_stay_whole_and_in_order(comm);
    reads_take_turns(comm);
    a_reader_that_leaves_is_an_error(comm);
    a_terminal_takes_text();
}
