/* The act on a file: interleaved blocks written and read in any form, with another act in between, and records that are
 * appended through the shared pointer. */
#include "stress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

enum { MOST_BLOCKS = 200, NAME_BYTES = 64 };

enum form { BLOCKING, NONBLOCKING, COLLECTIVE, NONBLOCKING_COLLECTIVE, SPLIT, FORMS };

static MPI_File open_file(struct actor *actor)
{
    char name[NAME_BYTES];
    uint64_t number;
    CHECK_EQUAL(getrandom(&number, sizeof number, 0), sizeof number);
    snprintf(name, sizeof name, "stress-%" PRIx64, number);
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, actor->comm);

    static const char *const choices[] = {"automatic", "enable", "disable"};
    MPI_Info hints;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "cb_buffer_size", agreed(actor, 2) ? "20000" : "4194304");
    MPI_Info_set(hints, "cb_nodes", agreed(actor, 2) ? "1" : "3");
    MPI_Info_set(hints, "romio_cb_write", choices[agreed(actor, 3)]);
    MPI_Info_set(hints, "romio_cb_read", choices[agreed(actor, 3)]);
    MPI_File file;
    CHECK_EQUAL(
        MPI_File_open(actor->comm, name, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE, hints, &file),
        MPI_SUCCESS);
    MPI_Info_free(&hints);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    MPI_File_set_atomicity(file, agreed(actor, 4) == 0);
    return file;
}

/* The file is rows of one block for each rank. */
static void view_column(const struct actor *actor, MPI_File file, int column, int block_bytes)
{
    MPI_Datatype block, spaced;
    MPI_Type_contiguous(block_bytes, MPI_BYTE, &block);
    MPI_Type_create_resized(block, 0, (MPI_Aint)block_bytes * actor->size, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, (MPI_Offset)block_bytes * column, MPI_BYTE, spaced, "native", MPI_INFO_NULL);
    MPI_Type_free(&spaced);
    MPI_Type_free(&block);
}

static void do_something_else(struct actor *actor)
{
    if (actor->size > 1 && agreed(actor, 2))
        exchange_messages(actor);
    else
        run_collectives(actor);
}

static void write_in_any_form(struct actor *actor, MPI_File file, const char *data, int bytes)
{
    enum form form = (enum form)agreed(actor, FORMS);
    MPI_Request request = MPI_REQUEST_NULL;
    dawdle(actor);
    if (form == BLOCKING)
        MPI_File_write(file, data, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    else if (form == NONBLOCKING)
        MPI_File_iwrite(file, data, bytes, MPI_BYTE, &request);
    else if (form == COLLECTIVE)
        MPI_File_write_all(file, data, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    else if (form == NONBLOCKING_COLLECTIVE)
        MPI_File_iwrite_all(file, data, bytes, MPI_BYTE, &request);
    else
        MPI_File_write_all_begin(file, data, bytes, MPI_BYTE);
    do_something_else(actor);
    if (form == SPLIT)
        MPI_File_write_all_end(file, data, MPI_STATUS_IGNORE);
    complete(actor, 1, &request);
}

static void read_in_any_form(struct actor *actor, MPI_File file, char *data, int bytes)
{
    enum form form = (enum form)agreed(actor, FORMS);
    MPI_Request request = MPI_REQUEST_NULL;
    dawdle(actor);
    if (form == BLOCKING)
        MPI_File_read(file, data, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    else if (form == NONBLOCKING)
        MPI_File_iread(file, data, bytes, MPI_BYTE, &request);
    else if (form == COLLECTIVE)
        MPI_File_read_all(file, data, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
    else if (form == NONBLOCKING_COLLECTIVE)
        MPI_File_iread_all(file, data, bytes, MPI_BYTE, &request);
    else
        MPI_File_read_all_begin(file, data, bytes, MPI_BYTE);
    do_something_else(actor);
    if (form == SPLIT)
        MPI_File_read_all_end(file, data, MPI_STATUS_IGNORE);
    complete(actor, 1, &request);
}

/* MPI_File_set_view() is collective, and all ranks share one cache of the file, so no sync is needed. */
static void shift_columns(struct actor *actor, MPI_File file)
{
    int blocks = 1 + agreed(actor, MOST_BLOCKS);
    int block_bytes = 1 + agreed_bytes(actor) / blocks;
    int bytes = blocks * block_bytes;
    int other = (actor->rank + agreed(actor, actor->size)) % actor->size;
    uint64_t seed = random_next(&actor->script);
    char *data = test_allocate((size_t)bytes, 1);
    pattern_fill(data, (size_t)bytes, seed + (uint64_t)actor->rank);
    view_column(actor, file, actor->rank, block_bytes);
    write_in_any_form(actor, file, data, bytes);
    view_column(actor, file, other, block_bytes);
    pattern_fill(data, (size_t)bytes, ~seed);
    read_in_any_form(actor, file, data, bytes);
    CHECK(pattern_holds(data, (size_t)bytes, seed + (uint64_t)other));
    free(data);
}

static void append_records(struct actor *actor, MPI_File file)
{
    int64_t record = INT64_C(1) << actor->rank % 62, back = 0, written, read;
    MPI_Request request;
    MPI_File_set_view(file, 0, MPI_INT64_T, MPI_INT64_T, "external32", MPI_INFO_NULL);
    dawdle(actor);
    MPI_File_iwrite_shared(file, &record, 1, MPI_INT64_T, &request);
    complete(actor, 1, &request);
    MPI_File_seek_shared(file, -actor->size, MPI_SEEK_CUR);
    dawdle(actor);
    MPI_File_read_ordered(file, &back, 1, MPI_INT64_T, MPI_STATUS_IGNORE);
    MPI_Allreduce(&record, &written, 1, MPI_INT64_T, MPI_BXOR, actor->comm);
    MPI_Allreduce(&back, &read, 1, MPI_INT64_T, MPI_BXOR, actor->comm);
    CHECK_EQUAL(read, written);
}

void use_a_file(struct actor *actor)
{
    MPI_File file = open_file(actor);
    shift_columns(actor, file);
    append_records(actor, file);
    MPI_File_close(&file);
}
