/* Each call that reads or writes moves its data to the right place, counts it, and moves only the pointer it names. */
#include "scratch.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 100, FIRST_ORDERED = 20, FIRST_SHARED = 24, FORMS = 28 };

static MPI_Status write_in_form(int form, MPI_File file, MPI_Offset offset, int data[])
{
    MPI_Status status = {0};
    MPI_Request request = MPI_REQUEST_NULL;
    /* clang-format off */
    switch (form) {
    case 0: MPI_File_write(file, data, COUNT, MPI_INT, &status); break;
    case 1: MPI_File_iwrite(file, data, COUNT, MPI_INT, &request); break;
    case 2: MPI_File_write_at(file, offset, data, COUNT, MPI_INT, &status); break;
    case 3: MPI_File_iwrite_at(file, offset, data, COUNT, MPI_INT, &request); break;
    case 4: MPI_File_write_all(file, data, COUNT, MPI_INT, &status); break;
    case 5: MPI_File_iwrite_all(file, data, COUNT, MPI_INT, &request); break;
    case 6: MPI_File_write_all_begin(file, data, COUNT, MPI_INT);
        MPI_File_write_all_end(file, data, &status); break;
    case 7: MPI_File_write_at_all(file, offset, data, COUNT, MPI_INT, &status); break;
    case 8: MPI_File_iwrite_at_all(file, offset, data, COUNT, MPI_INT, &request); break;
    case 9: MPI_File_write_at_all_begin(file, offset, data, COUNT, MPI_INT);
        MPI_File_write_at_all_end(file, data, &status); break;
    case 10: MPI_File_write_c(file, data, COUNT, MPI_INT, &status); break;
    case 11: MPI_File_iwrite_c(file, data, COUNT, MPI_INT, &request); break;
    case 12: MPI_File_write_at_c(file, offset, data, COUNT, MPI_INT, &status); break;
    case 13: MPI_File_iwrite_at_c(file, offset, data, COUNT, MPI_INT, &request); break;
    case 14: MPI_File_write_all_c(file, data, COUNT, MPI_INT, &status); break;
    case 15: MPI_File_iwrite_all_c(file, data, COUNT, MPI_INT, &request); break;
    case 16: MPI_File_write_all_begin_c(file, data, COUNT, MPI_INT);
        MPI_File_write_all_end(file, data, &status); break;
    case 17: MPI_File_write_at_all_c(file, offset, data, COUNT, MPI_INT, &status); break;
    case 18: MPI_File_iwrite_at_all_c(file, offset, data, COUNT, MPI_INT, &request); break;
    case 19: MPI_File_write_at_all_begin_c(file, offset, data, COUNT, MPI_INT);
        MPI_File_write_at_all_end(file, data, &status); break;
    case 20: MPI_File_write_ordered(file, data, COUNT, MPI_INT, &status); break;
    case 21: MPI_File_write_ordered_begin(file, data, COUNT, MPI_INT);
        MPI_File_write_ordered_end(file, data, &status); break;
    case 22: MPI_File_write_ordered_c(file, data, COUNT, MPI_INT, &status); break;
    case 23: MPI_File_write_ordered_begin_c(file, data, COUNT, MPI_INT);
        MPI_File_write_ordered_end(file, data, &status); break;
    case 24: MPI_File_write_shared(file, data, COUNT, MPI_INT, &status); break;
    case 25: MPI_File_iwrite_shared(file, data, COUNT, MPI_INT, &request); break;
    case 26: MPI_File_write_shared_c(file, data, COUNT, MPI_INT, &status); break;
    case 27: MPI_File_iwrite_shared_c(file, data, COUNT, MPI_INT, &request); break;
    default: CHECK(false);
    }
    /* clang-format on */
    if (request != MPI_REQUEST_NULL)
        MPI_Wait(&request, &status);
    return status;
}

static MPI_Status read_in_form(int form, MPI_File file, MPI_Offset offset, int data[])
{
    MPI_Status status = {0};
    MPI_Request request = MPI_REQUEST_NULL;
    /* clang-format off */
    switch (form) {
    case 0: MPI_File_read(file, data, COUNT, MPI_INT, &status); break;
    case 1: MPI_File_iread(file, data, COUNT, MPI_INT, &request); break;
    case 2: MPI_File_read_at(file, offset, data, COUNT, MPI_INT, &status); break;
    case 3: MPI_File_iread_at(file, offset, data, COUNT, MPI_INT, &request); break;
    case 4: MPI_File_read_all(file, data, COUNT, MPI_INT, &status); break;
    case 5: MPI_File_iread_all(file, data, COUNT, MPI_INT, &request); break;
    case 6: MPI_File_read_all_begin(file, data, COUNT, MPI_INT);
        MPI_File_read_all_end(file, data, &status); break;
    case 7: MPI_File_read_at_all(file, offset, data, COUNT, MPI_INT, &status); break;
    case 8: MPI_File_iread_at_all(file, offset, data, COUNT, MPI_INT, &request); break;
    case 9: MPI_File_read_at_all_begin(file, offset, data, COUNT, MPI_INT);
        MPI_File_read_at_all_end(file, data, &status); break;
    case 10: MPI_File_read_c(file, data, COUNT, MPI_INT, &status); break;
    case 11: MPI_File_iread_c(file, data, COUNT, MPI_INT, &request); break;
    case 12: MPI_File_read_at_c(file, offset, data, COUNT, MPI_INT, &status); break;
    case 13: MPI_File_iread_at_c(file, offset, data, COUNT, MPI_INT, &request); break;
    case 14: MPI_File_read_all_c(file, data, COUNT, MPI_INT, &status); break;
    case 15: MPI_File_iread_all_c(file, data, COUNT, MPI_INT, &request); break;
    case 16: MPI_File_read_all_begin_c(file, data, COUNT, MPI_INT);
        MPI_File_read_all_end(file, data, &status); break;
    case 17: MPI_File_read_at_all_c(file, offset, data, COUNT, MPI_INT, &status); break;
    case 18: MPI_File_iread_at_all_c(file, offset, data, COUNT, MPI_INT, &request); break;
    case 19: MPI_File_read_at_all_begin_c(file, offset, data, COUNT, MPI_INT);
        MPI_File_read_at_all_end(file, data, &status); break;
    case 20: MPI_File_read_ordered(file, data, COUNT, MPI_INT, &status); break;
    case 21: MPI_File_read_ordered_begin(file, data, COUNT, MPI_INT);
        MPI_File_read_ordered_end(file, data, &status); break;
    case 22: MPI_File_read_ordered_c(file, data, COUNT, MPI_INT, &status); break;
    case 23: MPI_File_read_ordered_begin_c(file, data, COUNT, MPI_INT);
        MPI_File_read_ordered_end(file, data, &status); break;
    case 24: MPI_File_read_shared(file, data, COUNT, MPI_INT, &status); break;
    case 25: MPI_File_iread_shared(file, data, COUNT, MPI_INT, &request); break;
    case 26: MPI_File_read_shared_c(file, data, COUNT, MPI_INT, &status); break;
    case 27: MPI_File_iread_shared_c(file, data, COUNT, MPI_INT, &request); break;
    default: CHECK(false);
    }
    /* clang-format on */
    if (request != MPI_REQUEST_NULL)
        MPI_Wait(&request, &status);
    return status;
}

static void move_in_turn(MPI_Comm comm, MPI_File file, int form, int data[],
                         MPI_Status (*move)(int, MPI_File, MPI_Offset, int[]))
{
    MPI_Offset offset = (MPI_Offset)rank_in(comm) * COUNT, own, shared;
    MPI_File_seek(file, offset, MPI_SEEK_SET);
    MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
    for (int turn = 0; turn < size_of(comm); turn++) {
        if (form >= FIRST_SHARED ? turn == rank_in(comm) : turn == 0) {
            MPI_Status status = move(form, file, offset, data);
            CHECK_EQUAL(count_in(&status, MPI_INT), COUNT);
        }
        MPI_Barrier(comm);
    }
    MPI_File_get_position(file, &own);
    MPI_File_get_position_shared(file, &shared);
    bool is_at_own_pointer = form < FIRST_ORDERED && (form % 10 < 2 || (form % 10 >= 4 && form % 10 < 7));
    CHECK_EQUAL(own, offset + (is_at_own_pointer ? COUNT : 0));
    CHECK_EQUAL(shared, form >= FIRST_ORDERED ? size_of(comm) * COUNT : 0);
}

void run_test(MPI_Comm comm)
{
    MPI_File file = scratch_open(comm, NO_HINTS);
    MPI_File_set_view(file, sizeof(int), MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    for (int form = 0; form < FORMS; form++) {
        int data[COUNT], back[COUNT] = {0};
        for (int i = 0; i < COUNT; i++)
            data[i] = form + rank_in(comm) * COUNT + i;
        move_in_turn(comm, file, form, data, write_in_form);

        size_t bytes;
        int *contents = scratch_contents(file, comm, &bytes);
        CHECK_EQUAL(bytes, (1 + (size_t)size_of(comm) * COUNT) * sizeof(int));
        for (int i = 0; i < size_of(comm) * COUNT; i++)
            CHECK_EQUAL(contents[1 + i], form + i);
        free(contents);

        move_in_turn(comm, file, form, back, read_in_form);
        CHECK(memcmp(data, back, sizeof data) == 0);
    }
    MPI_File_close(&file);
    CHECK(file == MPI_FILE_NULL);
}
