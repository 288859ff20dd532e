/* What a file was opened with comes back, names are taken as typed, and wrong arguments are named. */
#include "scratch.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void check_hint(MPI_File file, const char *key, const char *expected)
{
    char value[NAME_BYTES] = "";
    int found;
    MPI_Info info;
    MPI_File_get_info(file, &info);
    MPI_Info_get_string(info, key, &(int){NAME_BYTES}, value, &found);
    CHECK(found && strcmp(value, expected) == 0);
    MPI_Info_free(&info);
}

static void settings_come_back(MPI_Comm comm)
{
    MPI_File file =
        scratch_open(comm, HINTS("cb_buffer_size", " 8192 ", "collective_buffering", "FALSE", "file_perm", "0600"));
    check_hint(file, "cb_buffer_size", "8192");
    check_hint(file, "collective_buffering", "false");
    check_hint(file, "file_perm", "0600");
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_nodes", "1");
    MPI_File_set_info(file, info);
    MPI_Info_free(&info);
    check_hint(file, "cb_nodes", "1");

    int mode, flag, ranks;
    MPI_Group group;
    MPI_File_get_amode(file, &mode);
    MPI_File_get_atomicity(file, &flag);
    MPI_File_get_group(file, &group);
    MPI_Group_size(group, &ranks);
    MPI_Group_free(&group);
    CHECK(mode & MPI_MODE_EXCL && !flag && ranks == size_of(comm));
    CHECK(MPI_File_fromint(MPI_File_toint(file)) == file);

    MPI_Offset offset;
    MPI_Datatype strided, etype, filetype;
    char datarep[MPI_MAX_DATAREP_STRING];
    MPI_Type_vector(2, 1, 3, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_File_set_view(file, 100, MPI_INT, strided, "native", MPI_INFO_NULL);
    MPI_Type_free(&strided);
    MPI_File_get_view(file, &offset, &etype, &filetype, datarep);
    CHECK(offset == 100 && etype == MPI_INT && strcmp(datarep, "native") == 0);
    CHECK_SUCCESS(MPI_Type_free(&filetype));
    MPI_File_get_byte_offset(file, 3, &offset);
    CHECK_EQUAL(offset, 100 + 7 * sizeof(int));

    MPI_File_preallocate(file, 5000);
    MPI_File_preallocate(file, 10);
    MPI_File_get_size(file, &offset);
    CHECK_EQUAL(offset, 5000);
    MPI_File_close(&file);
}

static void names_and_modes_hold(MPI_Comm comm)
{
    char name[NAME_BYTES], prefixed[2 * NAME_BYTES];
    MPI_File file;
    MPI_Offset position;
    scratch_name(comm, name);
    snprintf(prefixed, sizeof prefixed, "UFS:%s", name);
    CHECK_ERROR(MPI_File_open(comm, name, MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPI_ERR_NO_SUCH_FILE, name);
    CHECK(file == MPI_FILE_NULL);
    CHECK_ERROR(MPI_File_open(comm, ".", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPI_ERR_BAD_FILE, "directory");
    CHECK_ERROR(MPI_File_open(comm, name, MPI_MODE_CREATE, MPI_INFO_NULL, &file), MPI_ERR_AMODE, "exactly one");
    CHECK_ERROR(MPI_File_open(comm, name, rank_in(comm) ? MPI_MODE_RDWR : MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
                MPI_ERR_NOT_SAME, "the mode");

    CHECK_SUCCESS(MPI_File_open(comm, prefixed, MPI_MODE_WRONLY | MPI_MODE_CREATE, MPI_INFO_NULL, &file));
    CHECK(access(name, F_OK) == 0);
    CHECK_SUCCESS(MPI_File_write_ordered(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
    CHECK_ERROR(MPI_File_read(file, prefixed, 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_ACCESS, "MPI_MODE_WRONLY");
    MPI_File_close(&file);
    CHECK_ERROR(MPI_File_open(comm, name, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL, MPI_INFO_NULL, &file),
                MPI_ERR_FILE_EXISTS, name);

    CHECK_SUCCESS(MPI_File_open(comm, name, MPI_MODE_RDONLY | MPI_MODE_APPEND, MPI_INFO_NULL, &file));
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    MPI_File_get_position(file, &position);
    CHECK_EQUAL(position, size_of(comm));
    CHECK_ERROR(MPI_File_write(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_READ_ONLY, "MPI_MODE_RDONLY");
    CHECK_ERROR(MPI_File_seek(file, -99, MPI_SEEK_CUR), MPI_ERR_ARG, "-99");
    CHECK_ERROR(MPI_File_read_at(file, INT64_MAX, prefixed, 2, MPI_CHAR, MPI_STATUS_IGNORE), MPI_ERR_ARG, "outside");
    CHECK_ERROR(MPI_File_read_all(file, prefixed, rank_in(comm) == 1 ? -1 : 1, MPI_CHAR, MPI_STATUS_IGNORE),
                MPI_ERR_COUNT, "-1");
    CHECK_ERROR(MPI_File_read_all_end(file, prefixed, MPI_STATUS_IGNORE), MPI_ERR_IO, "has begun");
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, MPI_CHAR, "native", MPI_INFO_NULL), MPI_ERR_TYPE, "whole number");
    CHECK_ERROR(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "vax", MPI_INFO_NULL), MPI_ERR_UNSUPPORTED_DATAREP, "vax");
    MPI_File closed = file;
    MPI_File_close(&file);
    CHECK_ERROR(MPI_File_get_size(closed, &position), MPI_ERR_FILE, "closed");
    if (rank_in(comm) == 0) {
        CHECK_SUCCESS(MPI_File_delete(name, MPI_INFO_NULL));
        CHECK_ERROR(MPI_File_delete(name, MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE, name);
    }
}

static _Thread_local int seen_code;

static void note_error(MPI_File *file, int *code, ...)
{
    CHECK(*file == MPI_FILE_NULL);
    seen_code = *code;
}

/* It belongs to the process. */
static void default_handler_is_followed(void)
{
    MPI_Errhandler handler;
    MPI_File_get_errhandler(MPI_FILE_NULL, &handler);
    CHECK(handler == MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_File_set_errhandler(NULL, handler), MPI_ERR_FILE, "not a file");
    MPI_File_create_errhandler(note_error, &handler);
    CHECK_SUCCESS(MPI_File_set_errhandler(MPI_FILE_NULL, handler));
    MPI_Errhandler_free(&handler);
    int code = MPI_File_sync(MPI_FILE_NULL);
    CHECK(code != MPI_SUCCESS && code == seen_code);
    CHECK_SUCCESS(MPI_File_call_errhandler(MPI_FILE_NULL, MPI_ERR_IO));
    CHECK_EQUAL(seen_code, MPI_ERR_IO);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
}

void run_test(MPI_Comm comm)
{
    static pthread_once_t handler_tried = PTHREAD_ONCE_INIT;
    pthread_once(&handler_tried, default_handler_is_followed);
    settings_come_back(comm);
    names_and_modes_hold(comm);
}
