#include "io/access.h"

#include "base/memory.h"
#include "coll/collective.h"
#include "coll/forms.h"
#include "comm/agreement.h"
#include "io/collective.h"
#include "io/coordinator.h"
#include "io/independent.h"
#include "io/pipe.h"

#include <inttypes.h>
#include <stdlib.h>

static enum direction direction_of(int form)
{
    return form & WRITING ? WRITING : READING;
}

static bool is_in_rank_order(int form)
{
    return (form & IN_RANK_ORDER) == IN_RANK_ORDER;
}

static enum placement placement_of(int form)
{
    if (form & AT_OFFSET)
        return BY_VIEW;
    if (form & AT_SHARED_POINTER || is_in_rank_order(form))
        return BY_SHARED_POINTER;
    return BY_OWN_POINTER;
}

static int check_mode(const struct file *file, int form)
{
    const char *path = file->storage.path;
    if (direction_of(form) == WRITING && file->mode & MPI_MODE_RDONLY)
        return fail(MPI_ERR_READ_ONLY, "\"%s\" was opened with MPI_MODE_RDONLY", path);
    if (direction_of(form) == READING && file->mode & MPI_MODE_WRONLY)
        return fail(MPI_ERR_ACCESS, "\"%s\" was opened with MPI_MODE_WRONLY", path);
    if (placement_of(form) == BY_SHARED_POINTER)
        return MPI_SUCCESS;
    if (file->mode & MPI_MODE_SEQUENTIAL)
        return fail(MPI_ERR_UNSUPPORTED_OPERATION,
                    "a file opened with MPI_MODE_SEQUENTIAL has only the shared pointer");
    if (file->storage.is_pipe)
        return fail(MPI_ERR_UNSUPPORTED_OPERATION,
                    "\"%s\" is a pipe or a terminal, which takes only the _shared and _ordered calls", path);
    return MPI_SUCCESS;
}

/* After a refused view or seek, an access would land where the program did not mean it to. A read destroys nothing, and
 * the program may have seen the error and fallen back on purpose. */
static int check_refusal(struct file *file, enum placement placement, enum direction direction)
{
    static const char *const calls[PLACEMENTS] = {[BY_VIEW] = "MPI_File_set_view",
                                                  [BY_OWN_POINTER] = "MPI_File_seek",
                                                  [BY_SHARED_POINTER] = "MPI_File_seek_shared"};
    int refusal = atomic_load(&file->refusals[placement]);
    if (refusal == MPI_SUCCESS)
        return MPI_SUCCESS;
    char cause[MPI_MAX_ERROR_STRING];
    error_describe(refusal, cause);
    if (direction == WRITING)
        return fail(MPI_ERR_IO, "\"%s\" takes no such write until %s succeeds; the last one failed: %s",
                    file->storage.path, calls[placement], cause);
    bool has_warned = atomic_exchange(&file->has_warned_of_misplaced_read, true);
    if (!has_warned)
        warning("\"%s\" is read as if the last %s had not been called, since that failed: %s", file->storage.path,
                calls[placement], cause);
    return MPI_SUCCESS;
}

static int measure_in_file(const struct datarep *datarep, const struct buffer *memory, MPI_Count *bytes)
{
    struct datatype *stored;
    TRY(datarep_translate(datarep, memory->type, &stored));
    int code = buffer_check_count(memory->count, stored);
    if (code == MPI_SUCCESS)
        *bytes = memory->count * stored->size;
    datatype_release(stored);
    return code;
}

/* Gives the transfer its memory, in the file's representation. */
static int prepare_memory(struct access *access, struct access_arguments given)
{
    struct file_transfer *transfer = &access->transfer;
    struct file *file = transfer->file;
    TRY(buffer_resolve(given.buf, given.count, given.datatype, &access->user_memory));
    TRY(check_mode(file, given.form));
    TRY(check_refusal(file, BY_VIEW, transfer->direction));
    TRY(check_refusal(file, placement_of(given.form), transfer->direction));

    bool converts = datarep_converts(access->datarep, transfer->direction);
    MPI_Count bytes = (MPI_Count)buffer_bytes(&access->user_memory);
    if (converts)
        TRY(measure_in_file(access->datarep, &access->user_memory, &bytes));
    if (bytes % file->view.etype_bytes != 0)
        return fail(MPI_ERR_IO, "%" PRId64 " bytes are not a whole number of the view's etypes of %" PRId64, bytes,
                    file->view.etype_bytes);
    if (!converts || bytes == 0) {
        transfer->memory = access->user_memory;
        return MPI_SUCCESS;
    }
    TRY(try_allocate((size_t)bytes, "converting a file's data", &access->converted));
    transfer->memory = buffer_of_bytes(access->converted, (size_t)bytes);
    if (transfer->direction == WRITING)
        TRY(datarep_encode(access->datarep, &access->user_memory, access->converted));
    return MPI_SUCCESS;
}

/* The last rank learns the total, and only once all are here. */
static int advance_in_rank_order(struct file *file, MPI_Offset etypes, MPI_Offset *offset)
{
    struct comm_core *comm = &file->core;
    MPI_Offset through_own = 0, start = 0;
    TRY(call_run(comm,
                 CALL(COLL_SCAN, .send = UNIFORM(&etypes, 1, MPI_OFFSET),
                      .receive = UNIFORM(&through_own, 1, MPI_OFFSET), .op = MPI_SUM),
                 NULL));
    if (comm->rank == comm->size - 1)
        TRY(shared_pointer_advance(file, through_own < 0 ? INT64_MAX : through_own, &start));
    TRY(coll_bcast(comm, LOCAL_SIDE, buffer_of_bytes(&start, sizeof start), comm->size - 1));
    *offset = (MPI_Offset)((uint64_t)start + (uint64_t)(through_own - etypes));
    return MPI_SUCCESS;
}

/* Gives the transfer its range. */
static int place(struct file_transfer *transfer, struct access_arguments given)
{
    struct file *file = transfer->file;
    size_t bytes = buffer_bytes(&transfer->memory);
    MPI_Offset etypes = (MPI_Offset)bytes / file->view.etype_bytes;
    MPI_Offset offset = given.offset;
    enum placement placement = placement_of(given.form);
    if (is_in_rank_order(given.form))
        TRY(advance_in_rank_order(file, etypes, &offset));
    else if (placement == BY_SHARED_POINTER)
        TRY(shared_pointer_advance(file, etypes, &offset));
    else if (placement == BY_OWN_POINTER)
        offset = atomic_fetch_add(&file->pointer, etypes);

    int code = view_find_range(&file->view, offset, bytes, &transfer->range);
    if (code != MPI_SUCCESS && placement == BY_OWN_POINTER)
        atomic_fetch_sub(&file->pointer, etypes);
    return code;
}

struct access access_prepare(struct file *file, struct access_arguments given, int own_error)
{
    struct access access = {.transfer = {.file = file, .direction = direction_of(given.form)},
                            .datarep = file->view.datarep,
                            .is_collective = (given.form & COLLECTIVELY) != 0,
                            .error = own_error};
    if (access.error == MPI_SUCCESS)
        access.error = prepare_memory(&access, given);
    if (is_in_rank_order(given.form))
        access.error = agree(&file->core, access.error);
    if (access.error == MPI_SUCCESS)
        access.error = place(&access.transfer, given);
    if (access.error != MPI_SUCCESS) {
        access.user_memory = buffer_of_bytes(NULL, 0);
        access.transfer.memory = access.user_memory;
        access.transfer.range = (struct view_range){0};
    }
    return access;
}

void access_perform(struct access *access)
{
    struct file_transfer *transfer = &access->transfer;
    if (access->is_collective && transfer->file->storage.is_pipe)
        access->error = transfer_in_rank_order(transfer, access->error);
    else if (access->is_collective)
        access->error = transfer_collectively(transfer, access->error);
    else if (access->error == MPI_SUCCESS)
        access->error = transfer_independently(transfer);
}

bool access_concludes_in_user_code(const struct access *access)
{
    return access->converted && access->transfer.direction == READING && access->datarep->kind == DATAREP_REGISTERED;
}

struct outcome access_conclude(struct access *access)
{
    struct outcome outcome = EMPTY_OUTCOME;
    outcome.error = access->error;
    if (access->transfer.direction == WRITING) {
        outcome.bytes = buffer_bytes(&access->user_memory);
    } else {
        outcome.bytes = range_bytes(&access->transfer.range);
        if (access->converted && outcome.error == MPI_SUCCESS)
            outcome.error = datarep_decode(access->datarep, &access->user_memory, access->converted, &outcome.bytes);
    }
    if (outcome.error != MPI_SUCCESS)
        outcome.bytes = 0;
    free(access->converted);
    access->converted = NULL;
    return outcome;
}
