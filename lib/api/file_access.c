/* Reading and writing files. Each call names its form, and runs or starts it, or begins or ends it. */
#include "api/file.h"
#include "io/background.h"
#include "p2p/status.h"

static int check_no_split(const struct file *file)
{
    if (file->split != MPI_REQUEST_NULL)
        return fail(MPI_ERR_IO, "a split collective on \"%s\" has begun, and must end first", file->storage.path);
    return MPI_SUCCESS;
}

/* A collective call that may block comes after those that were started. On a pipe it also follows the independent ones.
 */
static void wait_for_earlier_accesses(struct file *file)
{
    if (file->storage.is_pipe)
        file_drain(file);
    else
        file_drain_collectives(file);
}

static int run(MPI_File handle, const char *call, struct access_arguments given, MPI_Status *status)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    if (given.form & COLLECTIVELY)
        wait_for_earlier_accesses(file);
    struct access access = access_prepare(file, given, MPI_SUCCESS);
    struct outcome outcome = access_run(&access, call);
    status_fill(status, &outcome);
    return outcome.error;
}

static int start(MPI_File handle, const char *call, struct access_arguments given, MPI_Request *request)
{
    struct file *file;
    if (request)
        *request = MPI_REQUEST_NULL;
    TRY(file_resolve(handle, &file));
    struct access access = access_prepare(file, given, require_argument(request, "request"));
    return access_start(&access, call, request);
}

static int begin(MPI_File handle, const char *call, struct access_arguments given)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    TRY(check_no_split(file));
    wait_for_earlier_accesses(file); /* placing in rank order is itself collective */
    file->split_form = given.form;
    return start(handle, call, given, &file->split);
}

/* A write that failed has had its warning already. */
static int end(MPI_File handle, int form, const void *buf, MPI_Status *status)
{
    (void)buf; /* it only tells a compiler that the memory is in use */
    struct file *file;
    TRY(file_resolve(handle, &file));
    if (file->split == MPI_REQUEST_NULL || file->split_form != form)
        return fail(MPI_ERR_IO, "no split collective of this kind has begun on \"%s\"", file->storage.path);
    struct outcome outcome = access_finish(&file->split);
    status_fill(status, &outcome);
    return outcome.error;
}

int PMPI_File_read(MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {READING, 0, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_read_c(MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {READING, 0, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_iread(MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request)
{
    struct access_arguments given = {READING, 0, buf, count, datatype};
    return ON_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_iread_c(MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request)
{
    struct access_arguments given = {READING, 0, buf, count, datatype};
    return ON_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_read_all(MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {READING | COLLECTIVELY, 0, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_read_all_c(MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {READING | COLLECTIVELY, 0, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_iread_all(MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request)
{
    struct access_arguments given = {READING | COLLECTIVELY, 0, buf, count, datatype};
    return ON_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_iread_all_c(MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request)
{
    struct access_arguments given = {READING | COLLECTIVELY, 0, buf, count, datatype};
    return ON_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_read_all_begin(MPI_File fh, void *buf, int count, MPI_Datatype datatype)
{
    struct access_arguments given = {READING | COLLECTIVELY, 0, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(begin(fh, CALL_NAME, given)));
}

int PMPI_File_read_all_begin_c(MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype)
{
    struct access_arguments given = {READING | COLLECTIVELY, 0, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(begin(fh, CALL_NAME, given)));
}

int PMPI_File_read_all_end(MPI_File fh, void *buf, MPI_Status *status)
{
    return ON_FILE(fh, BLOCKING(end(fh, READING | COLLECTIVELY, buf, status)));
}

int PMPI_File_read_at(MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {READING | AT_OFFSET, offset, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_read_at_c(MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
                        MPI_Status *status)
{
    struct access_arguments given = {READING | AT_OFFSET, offset, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_iread_at(MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
                       MPI_Request *request)
{
    struct access_arguments given = {READING | AT_OFFSET, offset, buf, count, datatype};
    return ON_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_iread_at_c(MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
                         MPI_Request *request)
{
    struct access_arguments given = {READING | AT_OFFSET, offset, buf, count, datatype};
    return ON_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_read_at_all(MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
                          MPI_Status *status)
{
    struct access_arguments given = {READING | AT_OFFSET | COLLECTIVELY, offset, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_read_at_all_c(MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
                            MPI_Status *status)
{
    struct access_arguments given = {READING | AT_OFFSET | COLLECTIVELY, offset, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_iread_at_all(MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
                           MPI_Request *request)
{
    struct access_arguments given = {READING | AT_OFFSET | COLLECTIVELY, offset, buf, count, datatype};
    return ON_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_iread_at_all_c(MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype,
                             MPI_Request *request)
{
    struct access_arguments given = {READING | AT_OFFSET | COLLECTIVELY, offset, buf, count, datatype};
    return ON_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_read_at_all_begin(MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype)
{
    struct access_arguments given = {READING | AT_OFFSET | COLLECTIVELY, offset, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(begin(fh, CALL_NAME, given)));
}

int PMPI_File_read_at_all_begin_c(MPI_File fh, MPI_Offset offset, void *buf, MPI_Count count, MPI_Datatype datatype)
{
    struct access_arguments given = {READING | AT_OFFSET | COLLECTIVELY, offset, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(begin(fh, CALL_NAME, given)));
}

int PMPI_File_read_at_all_end(MPI_File fh, void *buf, MPI_Status *status)
{
    return ON_FILE(fh, BLOCKING(end(fh, READING | AT_OFFSET | COLLECTIVELY, buf, status)));
}

int PMPI_File_read_ordered(MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {READING | IN_RANK_ORDER, 0, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_read_ordered_c(MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {READING | IN_RANK_ORDER, 0, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_read_ordered_begin(MPI_File fh, void *buf, int count, MPI_Datatype datatype)
{
    struct access_arguments given = {READING | IN_RANK_ORDER, 0, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(begin(fh, CALL_NAME, given)));
}

int PMPI_File_read_ordered_begin_c(MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype)
{
    struct access_arguments given = {READING | IN_RANK_ORDER, 0, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(begin(fh, CALL_NAME, given)));
}

int PMPI_File_read_ordered_end(MPI_File fh, void *buf, MPI_Status *status)
{
    return ON_FILE(fh, BLOCKING(end(fh, READING | IN_RANK_ORDER, buf, status)));
}

int PMPI_File_read_shared(MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {READING | AT_SHARED_POINTER, 0, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_read_shared_c(MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {READING | AT_SHARED_POINTER, 0, buf, count, datatype};
    return ON_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_iread_shared(MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Request *request)
{
    struct access_arguments given = {READING | AT_SHARED_POINTER, 0, buf, count, datatype};
    return ON_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_iread_shared_c(MPI_File fh, void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request)
{
    struct access_arguments given = {READING | AT_SHARED_POINTER, 0, buf, count, datatype};
    return ON_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_write(MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {WRITING, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_write_c(MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {WRITING, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_iwrite(MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request)
{
    struct access_arguments given = {WRITING, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_iwrite_c(MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request)
{
    struct access_arguments given = {WRITING, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_write_all(MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {WRITING | COLLECTIVELY, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_write_all_c(MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {WRITING | COLLECTIVELY, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_iwrite_all(MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request)
{
    struct access_arguments given = {WRITING | COLLECTIVELY, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_iwrite_all_c(MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Request *request)
{
    struct access_arguments given = {WRITING | COLLECTIVELY, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_write_all_begin(MPI_File fh, const void *buf, int count, MPI_Datatype datatype)
{
    struct access_arguments given = {WRITING | COLLECTIVELY, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(begin(fh, CALL_NAME, given)));
}

int PMPI_File_write_all_begin_c(MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype)
{
    struct access_arguments given = {WRITING | COLLECTIVELY, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(begin(fh, CALL_NAME, given)));
}

int PMPI_File_write_all_end(MPI_File fh, const void *buf, MPI_Status *status)
{
    return ON_FILE(fh, BLOCKING(end(fh, WRITING | COLLECTIVELY, buf, status)));
}

int PMPI_File_write_at(MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
                       MPI_Status *status)
{
    struct access_arguments given = {WRITING | AT_OFFSET, offset, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_write_at_c(MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype,
                         MPI_Status *status)
{
    struct access_arguments given = {WRITING | AT_OFFSET, offset, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_iwrite_at(MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
                        MPI_Request *request)
{
    struct access_arguments given = {WRITING | AT_OFFSET, offset, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_iwrite_at_c(MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype,
                          MPI_Request *request)
{
    struct access_arguments given = {WRITING | AT_OFFSET, offset, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_write_at_all(MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
                           MPI_Status *status)
{
    struct access_arguments given = {WRITING | AT_OFFSET | COLLECTIVELY, offset, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_write_at_all_c(MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype,
                             MPI_Status *status)
{
    struct access_arguments given = {WRITING | AT_OFFSET | COLLECTIVELY, offset, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_iwrite_at_all(MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype,
                            MPI_Request *request)
{
    struct access_arguments given = {WRITING | AT_OFFSET | COLLECTIVELY, offset, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_iwrite_at_all_c(MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count, MPI_Datatype datatype,
                              MPI_Request *request)
{
    struct access_arguments given = {WRITING | AT_OFFSET | COLLECTIVELY, offset, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_write_at_all_begin(MPI_File fh, MPI_Offset offset, const void *buf, int count, MPI_Datatype datatype)
{
    struct access_arguments given = {WRITING | AT_OFFSET | COLLECTIVELY, offset, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(begin(fh, CALL_NAME, given)));
}

int PMPI_File_write_at_all_begin_c(MPI_File fh, MPI_Offset offset, const void *buf, MPI_Count count,
                                   MPI_Datatype datatype)
{
    struct access_arguments given = {WRITING | AT_OFFSET | COLLECTIVELY, offset, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(begin(fh, CALL_NAME, given)));
}

int PMPI_File_write_at_all_end(MPI_File fh, const void *buf, MPI_Status *status)
{
    return ON_FILE(fh, BLOCKING(end(fh, WRITING | AT_OFFSET | COLLECTIVELY, buf, status)));
}

int PMPI_File_write_ordered(MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {WRITING | IN_RANK_ORDER, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_write_ordered_c(MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {WRITING | IN_RANK_ORDER, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_write_ordered_begin(MPI_File fh, const void *buf, int count, MPI_Datatype datatype)
{
    struct access_arguments given = {WRITING | IN_RANK_ORDER, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(begin(fh, CALL_NAME, given)));
}

int PMPI_File_write_ordered_begin_c(MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype)
{
    struct access_arguments given = {WRITING | IN_RANK_ORDER, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(begin(fh, CALL_NAME, given)));
}

int PMPI_File_write_ordered_end(MPI_File fh, const void *buf, MPI_Status *status)
{
    return ON_FILE(fh, BLOCKING(end(fh, WRITING | IN_RANK_ORDER, buf, status)));
}

int PMPI_File_write_shared(MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {WRITING | AT_SHARED_POINTER, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_write_shared_c(MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Status *status)
{
    struct access_arguments given = {WRITING | AT_SHARED_POINTER, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, BLOCKING(run(fh, CALL_NAME, given, status)));
}

int PMPI_File_iwrite_shared(MPI_File fh, const void *buf, int count, MPI_Datatype datatype, MPI_Request *request)
{
    struct access_arguments given = {WRITING | AT_SHARED_POINTER, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, start(fh, CALL_NAME, given, request));
}

int PMPI_File_iwrite_shared_c(MPI_File fh, const void *buf, MPI_Count count, MPI_Datatype datatype,
                              MPI_Request *request)
{
    struct access_arguments given = {WRITING | AT_SHARED_POINTER, 0, buf, count, datatype};
    return ON_WRITTEN_FILE(fh, start(fh, CALL_NAME, given, request));
}
