#include "io/access.h"

#include "base/memory.h"
#include "coll/collective.h"
#include "coll/forms.h"
#include "comm/agreement.h"
#include "io/aggregation.h"
#include "io/keeper.h"

#include <inttypes.h>
#include <stdlib.h>

static bool is_in_rank_order(int form)
{
    return (form & IN_RANK_ORDER) == IN_RANK_ORDER;
}

static int check_mode(const struct file *file, int form)
{
    if (form & WRITING && file->mode & MPI_MODE_RDONLY)
        return fail(MPI_ERR_READ_ONLY, "\"%s\" was opened with MPI_MODE_RDONLY", file->storage.path);
    if (!(form & WRITING) && file->mode & MPI_MODE_WRONLY)
        return fail(MPI_ERR_ACCESS, "\"%s\" was opened with MPI_MODE_WRONLY", file->storage.path);
    if (file->mode & MPI_MODE_SEQUENTIAL && !(form & AT_SHARED_POINTER) && !is_in_rank_order(form))
        return fail(MPI_ERR_UNSUPPORTED_OPERATION,
                    "a file opened with MPI_MODE_SEQUENTIAL has only the shared pointer");
    return MPI_SUCCESS;
}

/* *bytes is what the data takes in the file. */
static int check_data(const struct file *file, struct access_arguments given, struct buffer *memory, MPI_Count *bytes)
{
    const struct view *view = &file->view;
    TRY(buffer_resolve(given.buf, given.count, given.datatype, memory));
    TRY(check_mode(file, given.form));
    *bytes = (MPI_Count)buffer_bytes(memory);
    if (datarep_converts(view->datarep, given.form & WRITING)) {
        struct datatype *stored;
        TRY(datarep_translate(view->datarep, memory->type, &stored));
        int code = buffer_check_count(memory->count, stored);
        *bytes = code == MPI_SUCCESS ? memory->count * stored->size : 0;
        datatype_release(stored);
        TRY(code);
    }
    if (*bytes % view->etype_bytes != 0)
        return fail(MPI_ERR_IO, "%" PRId64 " bytes are not a whole number of the view's etypes of %" PRId64, *bytes,
                    view->etype_bytes);
    return MPI_SUCCESS;
}

/* The last rank learns the total, and only once all are here. */
static int place_in_rank_order(struct file *file, MPI_Offset etypes, MPI_Offset *offset)
{
    struct comm_core *comm = &file->core;
    MPI_Offset through = 0, start = 0;
    TRY(call_run(comm,
                 CALL(COLL_SCAN, .send = UNIFORM(&etypes, 1, MPI_OFFSET), .receive = UNIFORM(&through, 1, MPI_OFFSET),
                      .op = MPI_SUM),
                 NULL));
    if (comm->rank == comm->size - 1)
        start = shared_pointer_advance(file, through);
    TRY(coll_bcast(comm, LOCAL_SIDE, buffer_of_bytes(&start, sizeof start), comm->size - 1));
    *offset = (MPI_Offset)((uint64_t)start + (uint64_t)(through - etypes));
    return MPI_SUCCESS;
}

static int place(struct passage *passage, struct access_arguments given, int own_error)
{
    struct file *file = passage->file;
    MPI_Count bytes = 0;
    int code = own_error;
    if (code == MPI_SUCCESS)
        code = check_data(file, given, &passage->memory, &bytes);
    TRY(is_in_rank_order(given.form) ? agree(&file->core, code) : code);

    MPI_Offset etypes = bytes / file->view.etype_bytes, offset = given.offset;
    if (is_in_rank_order(given.form))
        TRY(place_in_rank_order(file, etypes, &offset));
    else if (given.form & AT_SHARED_POINTER)
        offset = shared_pointer_advance(file, etypes);
    else if (!(given.form & AT_OFFSET))
        offset = atomic_fetch_add(&file->pointer, etypes);
    code = view_stretch(&file->view, offset, (size_t)bytes, &passage->stretch);
    if (code != MPI_SUCCESS && !(given.form & (AT_OFFSET | AT_SHARED_POINTER)) && !is_in_rank_order(given.form))
        atomic_fetch_sub(&file->pointer, etypes);
    return code;
}

struct access access_place(struct file *file, struct access_arguments given, int own_error)
{
    struct access access = {{.file = file, .direction = given.form & WRITING}, given.form & COLLECTIVELY, MPI_SUCCESS};
    access.error = place(&access.passage, given, own_error);
    if (access.error != MPI_SUCCESS) {
        access.passage.memory = buffer_of_bytes(NULL, 0);
        access.passage.stretch = (struct stretch){0};
    }
    return access;
}

static int move_alone(struct passage *passage)
{
    struct file *file = passage->file;
    MPI_Offset low, high;
    if (!file->is_atomic || passage->stretch.start == passage->stretch.end)
        return passage_move(passage);
    stretch_bounds(&passage->stretch, &low, &high);
    uint64_t lock = range_lock(file, passage->direction, low, high);
    int code = passage_move(passage);
    range_unlock(file, lock);
    return code;
}

static int move(struct passage *passage, bool is_collective, int own_error)
{
    bool has_moved;
    if (!is_collective)
        return own_error == MPI_SUCCESS ? move_alone(passage) : own_error;
    TRY(passage_aggregate(passage, own_error, &has_moved));
    return has_moved ? MPI_SUCCESS : agree(&passage->file->core, move_alone(passage));
}

struct outcome access_perform(const struct access *access)
{
    struct passage passage = access->passage;
    const struct buffer *memory = &access->passage.memory;
    const struct datarep *datarep = passage.file->view.datarep;
    size_t bytes = passage.stretch.end - passage.stretch.start;
    int code = access->error;

    void *stored = NULL;
    if (bytes > 0 && datarep_converts(datarep, passage.direction)) {
        code = try_allocate(bytes, "converting a file's data", &stored);
        if (code == MPI_SUCCESS && passage.direction == WRITING)
            code = datarep_encode(datarep, memory, stored);
        passage.memory = buffer_of_bytes(stored, bytes);
    }
    code = move(&passage, access->is_collective, code);
    bytes = passage.direction == WRITING ? buffer_bytes(memory) : passage.stretch.end - passage.stretch.start;
    if (stored && code == MPI_SUCCESS && passage.direction == READING)
        code = datarep_decode(datarep, memory, stored, &bytes);
    free(stored);

    struct outcome outcome = EMPTY_OUTCOME;
    outcome.error = code;
    outcome.bytes = code == MPI_SUCCESS ? bytes : 0;
    return outcome;
}
