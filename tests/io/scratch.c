#include "scratch.h"

#include <stdio.h>
#include <sys/random.h>

void scratch_name(MPI_Comm comm, char name[NAME_BYTES])
{
    unsigned long long number;
    CHECK_EQUAL(getrandom(&number, sizeof number, 0), sizeof number);
    snprintf(name, NAME_BYTES, "scratch 12:30 %llx", number);
    MPI_Bcast(name, NAME_BYTES, MPI_CHAR, 0, comm);
}

MPI_File scratch_open(MPI_Comm comm, const char *const hints[])
{
    char name[NAME_BYTES];
    MPI_Info info;
    MPI_File file;
    scratch_name(comm, name);
    MPI_Info_create(&info);
    for (; *hints; hints += 2)
        MPI_Info_set(info, hints[0], hints[1]);
    CHECK_SUCCESS(MPI_File_open(comm, name, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_DELETE_ON_CLOSE,
                                info, &file));
    MPI_Info_free(&info);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

void *scratch_contents(MPI_File file, MPI_Comm comm, size_t *bytes)
{
    char name[NAME_BYTES];
    int found;
    MPI_Info info;
    MPI_Offset size;
    MPI_Barrier(comm);
    MPI_File_get_info(file, &info);
    MPI_Info_get_string(info, "filename", &(int){NAME_BYTES}, name, &found);
    MPI_Info_free(&info);
    MPI_File_get_size(file, &size);
    char *contents = test_allocate((size_t)size + 1, 1);
    FILE *stream = fopen(name, "rb");
    CHECK(found && stream);
    *bytes = fread(contents, 1, (size_t)size + 1, stream);
    CHECK_EQUAL(*bytes, size);
    fclose(stream);
    MPI_Barrier(comm);
    return contents;
}

int count_in(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_count(status, type, &count);
    return count;
}
