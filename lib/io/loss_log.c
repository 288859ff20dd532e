#include "io/loss_log.h"

#include "base/error.h"

void loss_log_add(struct loss_log *log, const char *call, int code)
{
    uint64_t class_bit = UINT64_C(1) << error_class_of(code) % 64;
    uint64_t told = atomic_fetch_or(&log->classes_told, class_bit);
    if (told & class_bit) {
        atomic_fetch_add(&log->repeats, 1);
        return;
    }
    char text[MPI_MAX_ERROR_STRING];
    error_describe(code, text);
    warning("data was not written: %s: %s (errors on files only return, unless MPI_File_set_errhandler says otherwise)",
            call, text);
}

void loss_log_flush(struct loss_log *log, const char *file_name)
{
    atomic_store(&log->classes_told, 0);
    long repeats = atomic_exchange(&log->repeats, 0);
    if (repeats > 0)
        warning("data was not written: %ld more %s on %s failed likewise", repeats, repeats == 1 ? "call" : "calls",
                file_name);
}
