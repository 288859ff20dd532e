#include "io/file.h"

#include "base/own_state.h"

struct errhandler_slot *default_file_errhandler(void)
{
    static const struct errhandler_slot initial = {.handle = MPI_ERRORS_RETURN};
    static struct errhandler_slot of_process = {.handle = MPI_ERRORS_RETURN};
    return own_state(&of_process, &initial, sizeof initial);
}

int file_resolve(MPI_File handle, struct file **file)
{
    if (handle == MPI_FILE_NULL)
        return fail(MPI_ERR_FILE, "the file is MPI_FILE_NULL; it was closed, or MPI_File_open failed");
    if (handle_is_predefined(handle) || ((struct file *)handle)->magic != FILE_MAGIC)
        return fail(MPI_ERR_FILE, "the handle %#zx is not a file, or it was closed", (size_t)handle);
    *file = (struct file *)handle;
    return MPI_SUCCESS;
}

struct null_file {
    struct loss_log losses;
    _Atomic int failed_open;
};

static struct null_file *null_file(void)
{
    static const struct null_file initial;
    static struct null_file of_process;
    return own_state(&of_process, &initial, sizeof initial);
}

static void warn_of_loss_to_null_file(const char *call, int code)
{
    int failed_open = atomic_load(&null_file()->failed_open);
    if (failed_open != MPI_SUCCESS) {
        char cause[MPI_MAX_ERROR_STRING];
        error_describe(failed_open, cause);
        code = fail(MPI_ERR_FILE, "the file is not open, after %s", cause);
    }
    loss_log_add(&null_file()->losses, call, code);
}

void file_warn_of_loss(struct file *file, const char *call, int code)
{
    if (file && !errhandler_slot_is_chosen(&file->core.errhandler))
        loss_log_add(&file->losses, call, code);
    if (!file && !errhandler_slot_is_chosen(default_file_errhandler()))
        warn_of_loss_to_null_file(call, code);
}

void null_file_note_failed_open(int code)
{
    null_file_close();
    atomic_store(&null_file()->failed_open, code);
}

void null_file_close(void)
{
    loss_log_flush(&null_file()->losses, "MPI_FILE_NULL");
}
