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

int warn_of_loss(const struct errhandler_slot *errhandler, const char *call, int code)
{
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (code != MPI_SUCCESS && !errhandler_slot_is_chosen(errhandler) && !atomic_flag_test_and_set(&has_warned)) {
        char text[MPI_MAX_ERROR_STRING];
        error_describe(code, text);
        warning(
            "data was not written: %s: %s (errors on files only return, unless MPI_File_set_errhandler says otherwise)",
            call, text);
    }
    return code;
}
