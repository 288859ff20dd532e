#include "io/control.h"

#include "base/digest.h"
#include "base/memory.h"
#include "coll/collective.h"
#include "comm/agreement.h"
#include "comm/quarantine.h"
#include "io/background.h"
#include "io/coordinator.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int check_mode(int mode)
{
    const int ways = MPI_MODE_RDONLY | MPI_MODE_RDWR | MPI_MODE_WRONLY;
    const int known = ways | MPI_MODE_APPEND | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE | MPI_MODE_EXCL |
                      MPI_MODE_SEQUENTIAL | MPI_MODE_UNIQUE_OPEN;
    if (mode & ~known)
        return fail(MPI_ERR_AMODE, "the mode %#x has bits that are no MPI_MODE_ of a file", (unsigned)mode);
    if (__builtin_popcount((unsigned)(mode & ways)) != 1)
        return fail(MPI_ERR_AMODE, "the mode %#x needs exactly one of MPI_MODE_RDONLY, _RDWR and _WRONLY",
                    (unsigned)mode);
    if (mode & MPI_MODE_RDONLY && mode & (MPI_MODE_CREATE | MPI_MODE_EXCL))
        return fail(MPI_ERR_AMODE, "MPI_MODE_RDONLY does not go with MPI_MODE_CREATE or MPI_MODE_EXCL");
    if (mode & MPI_MODE_RDWR && mode & MPI_MODE_SEQUENTIAL)
        return fail(MPI_ERR_AMODE, "MPI_MODE_RDWR does not go with MPI_MODE_SEQUENTIAL");
    return MPI_SUCCESS;
}

static void destroy(struct comm_core *core)
{
    struct file *file = CONTAINER_OF(core, struct file, core);
    view_release(&file->view);
    free(file->storage.path);
    free(file->path_to_delete);
    quarantine(file);
}

static int access_flags(int mode)
{
    if (mode & MPI_MODE_RDONLY)
        return O_RDONLY;
    return mode & MPI_MODE_WRONLY ? O_WRONLY : O_RDWR;
}

static char *absolute_path(const char *path)
{
    char *folder = *path == '/' ? NULL : get_current_dir_name();
    if (!folder)
        return duplicate_text(path);
    char *joined;
    if (asprintf(&joined, "%s/%s", folder, path) < 0)
        die("out of memory");
    free(folder);
    return joined;
}

static int open_at_rank_0(struct file *file, const char *path, const struct info *info)
{
    file->hints = file_hints_default(file->core.local);
    file_hints_read(info, file->core.size, &file->hints);
    int flags = access_flags(file->mode);
    if (file->mode & MPI_MODE_CREATE)
        flags |= file->mode & MPI_MODE_EXCL ? O_CREAT | O_EXCL : O_CREAT;
    TRY(storage_open(&file->storage, path, flags, file->hints.permissions));
    if (file->mode & MPI_MODE_DELETE_ON_CLOSE)
        file->path_to_delete = absolute_path(path);
    if (file->mode & MPI_MODE_APPEND)
        TRY(storage_size(&file->storage, &file->shared_pointer));
    return MPI_SUCCESS;
}

/* Rank 0 has waited for a pipe's other end. That may have written all and left by now, so the others must not wait. */
static int open_at_other_rank(struct file *file, const char *path, bool is_pipe)
{
    int flags = access_flags(file->mode);
    if (is_pipe)
        flags |= O_NONBLOCK;
    TRY(storage_open(&file->storage, path, flags, 0));
    if (file->storage.is_pipe && !is_pipe)
        return fail(MPI_ERR_BAD_FILE, "\"%s\" is a pipe or a terminal here, but not on rank 0", path);
    file->storage.is_pipe = is_pipe;
    return MPI_SUCCESS;
}

/* Rank 0 opens first, so that one rank creates the file, and MPI_MODE_EXCL means what it says. */
static int open_everywhere(struct file *file, struct comm_core *parent, const char *path, const struct info *info)
{
    struct {
        uint64_t context;
        MPI_Offset pointer;
        bool is_pipe;
        struct file_hints hints;
    } of_rank_0 = {0};
    int code = MPI_SUCCESS;
    if (parent->rank == 0) {
        code = open_at_rank_0(file, path, info);
        of_rank_0.context = context_mint();
        of_rank_0.pointer = file->shared_pointer;
        of_rank_0.is_pipe = file->storage.is_pipe;
        of_rank_0.hints = file->hints;
    }
    TRY(agree(parent, code));
    TRY(coll_bcast(parent, LOCAL_SIDE, buffer_of_bytes(&of_rank_0, sizeof of_rank_0), 0));
    file->core.context = of_rank_0.context;
    file->hints = of_rank_0.hints;
    atomic_init(&file->pointer, of_rank_0.pointer);
    coordinator_add_file(file);
    if (parent->rank != 0)
        code = open_at_other_rank(file, path, of_rank_0.is_pipe);
    return agree(parent, code);
}

static struct file *new_file(const struct comm *comm, int mode)
{
    struct file *file = allocate_lines(sizeof *file);
    comm_core_init(&file->core, comm_core_home(&comm->core), 0, comm->core.local, NULL);
    errhandler_slot_inherit(&file->core.errhandler, default_file_errhandler());
    file->core.kind = OBJECT_FILE;
    file->core.handle = file;
    file->core.destroy = destroy;
    file->magic = FILE_MAGIC;
    file->mode = mode;
    file->session = comm->session;
    file->storage.descriptor = -1;
    file->split = MPI_REQUEST_NULL;
    view_make(0, MPI_BYTE, MPI_BYTE, "native", true, &file->view);
    list_init(&file->independent.accesses);
    list_init(&file->collective.accesses);
    list_init(&file->unreported_writes);
    list_init(&file->thread_votes);
    list_init(&file->range_locks);
    return file;
}

static int check_opening(const char *name, int mode, MPI_Info info, const MPI_File *fh, const char **path,
                         struct info **hints)
{
    REQUIRE_POINTER(fh);
    TRY(check_mode(mode));
    TRY(info_resolve(info, hints));
    return storage_path_of(name, path);
}

int file_open(struct comm *comm, const char *name, int mode, MPI_Info info, MPI_File *handle)
{
    const char *path = "";
    struct info *hints = NULL;
    TRY(agree_on_value(&comm->core, check_opening(name, mode, info, handle, &path, &hints), mode, "the mode"));

    struct file *file = new_file(comm, mode);
    comm_core_set_name(&file->core, path);
    int code = open_everywhere(file, &comm->core, path, hints);
    if (code == MPI_SUCCESS) {
        *handle = (MPI_File)file;
    } else {
        storage_close(&file->storage);
        file_free(file);
    }
    return code;
}

static int make_durable(struct file *file)
{
    if (file->mode & MPI_MODE_RDONLY)
        return MPI_SUCCESS;
    return storage_sync(&file->storage);
}

int file_close(struct file *file)
{
    file_drain(file);
    bool is_deleted = (file->mode & MPI_MODE_DELETE_ON_CLOSE) != 0;
    int code = file_take_unreported_error(file);
    if (file->hints.syncs_on_close && !is_deleted)
        code = first_error(code, make_durable(file));
    code = first_error(code, storage_close(&file->storage));
    code = agree(&file->core, code);
    if (!is_deleted)
        return code;
    if (file->path_to_delete)
        code = first_error(code, storage_delete(file->path_to_delete));
    return agree(&file->core, code);
}

void file_free(struct file *file)
{
    struct endpoint *endpoint = file->core.endpoint;
    file->magic = 0;
    handle_forget(&file->core.number);
    coordinator_remove_file(file);
    loss_log_flush(&file->losses, file->storage.path);
    endpoint_lock(endpoint);
    if (file->split != MPI_REQUEST_NULL)
        request_release((struct request *)file->split);
    comm_core_release(&file->core);
    endpoint_unlock(endpoint);
}

int file_sync(struct file *file)
{
    file_drain(file);
    int unreported = file_take_unreported_error(file);
    int code = agree(&file->core, first_error(unreported, make_durable(file)));
    storage_refresh(&file->storage);
    return code;
}

int file_require_random_access(const struct file *file)
{
    if (file->mode & MPI_MODE_SEQUENTIAL)
        return fail(MPI_ERR_UNSUPPORTED_OPERATION, "\"%s\" was opened with MPI_MODE_SEQUENTIAL", file->storage.path);
    if (file->storage.is_pipe)
        return fail(MPI_ERR_UNSUPPORTED_OPERATION, "\"%s\" is a pipe or a terminal", file->storage.path);
    return MPI_SUCCESS;
}

static int check_size(const struct file *file, MPI_Offset size)
{
    if (size < 0)
        return fail(MPI_ERR_ARG, "the size %" PRId64 " is negative", size);
    if (file->mode & MPI_MODE_RDONLY)
        return fail(MPI_ERR_READ_ONLY, "\"%s\" was opened with MPI_MODE_RDONLY", file->storage.path);
    return file_require_random_access(file);
}

static int change_size(struct file *file, MPI_Offset size, int (*change)(struct storage *, MPI_Offset))
{
    file_drain(file);
    TRY(agree_on_value(&file->core, check_size(file, size), size, "the size"));
    int code = agree(&file->core, file->core.rank == 0 ? change(&file->storage, size) : MPI_SUCCESS);
    storage_refresh(&file->storage);
    return code;
}

int file_resize(struct file *file, MPI_Offset size)
{
    return change_size(file, size, storage_resize);
}

int file_reserve(struct file *file, MPI_Offset size)
{
    return change_size(file, size, storage_reserve);
}

static int share_hints(struct file *file, const struct info *info)
{
    if (file->core.rank == 0)
        file_hints_read(info, file->core.size, &file->hints);
    return coll_bcast(&file->core, LOCAL_SIDE, buffer_of_bytes(&file->hints, sizeof file->hints), 0);
}

int file_set_hints(struct file *file, MPI_Info info)
{
    struct info *hints = NULL;
    file_drain(file);
    TRY(agree(&file->core, info_resolve(info, &hints)));
    return share_hints(file, hints);
}

int file_set_atomicity(struct file *file, bool is_atomic)
{
    file_drain(file);
    TRY(agree_on_value(&file->core, MPI_SUCCESS, is_atomic, "the flag"));
    file->is_atomic = is_atomic;
    return MPI_SUCCESS;
}

int file_byte_offset(const struct file *file, MPI_Offset etypes, MPI_Offset *offset)
{
    struct view_range range;
    if (file->view.tile->size == 0) {
        TRY(view_find_range(&file->view, etypes, 0, &range));
        *offset = file->view.displacement;
    } else {
        TRY(view_find_range(&file->view, etypes, 1, &range));
        *offset = range_offset_at(&range, range.start);
    }
    return MPI_SUCCESS;
}

/* Under the default handler the program may not see a refusal, and would then write in the wrong place. */
static int note_refusal(struct file *file, enum placement placement, int code)
{
    if (code != MPI_SUCCESS && !errhandler_slot_is_chosen(&file->core.errhandler))
        atomic_store(&file->refusals[placement], code);
    return code;
}

/* Collective. */
static int find_current_displacement(struct file *file, MPI_Offset *displacement)
{
    TRY(coll_barrier(&file->core, LOCAL_SIDE)); /* the shared pointer has then come to rest */
    MPI_Offset pointer;
    TRY(shared_pointer_advance(file, 0, &pointer));
    return file_byte_offset(file, pointer, displacement);
}

static int check_view_of_pipe(const struct file *file, const struct view *view, MPI_Offset current_displacement)
{
    if (view->displacement != current_displacement || !view->tile->contiguous || view->tile->true_lb != 0)
        return fail(MPI_ERR_UNSUPPORTED_OPERATION,
                    "\"%s\" is a pipe or a terminal, so a view must start at MPI_DISPLACEMENT_CURRENT and have no gaps",
                    file->storage.path);
    return MPI_SUCCESS;
}

/* Collective. */
static int make_view(struct file *file, MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype,
                     const char *datarep, struct view *view)
{
    MPI_Offset current = 0;
    if (file->mode & MPI_MODE_SEQUENTIAL || file->storage.is_pipe) {
        TRY(find_current_displacement(file, &current));
        if (displacement == MPI_DISPLACEMENT_CURRENT)
            displacement = current;
    }
    bool is_writable = !(file->mode & MPI_MODE_RDONLY);
    TRY(view_make(displacement, etype, filetype, datarep, is_writable, view));
    if (file->storage.is_pipe)
        TRY(check_view_of_pipe(file, view, current));
    return MPI_SUCCESS;
}

int file_set_view(struct file *file, MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype,
                  const char *datarep, MPI_Info info)
{
    struct view view = {0};
    struct info *hints = NULL;
    file_drain(file);
    int code = info_resolve(info, &hints);
    code = first_error(code, make_view(file, displacement, etype, filetype, datarep, &view));
    uint64_t datarep_digest = view.datarep ? digest_add_text(0, view.datarep->name) : 0;
    code = agree_on_value(&file->core, code, (int64_t)datarep_digest, "the representation");
    if (code != MPI_SUCCESS) {
        view_release(&view);
        return note_refusal(file, BY_VIEW, code);
    }
    view_release(&file->view);
    file->view = view;
    atomic_store(&file->pointer, 0);
    for (int placement = 0; placement < PLACEMENTS; placement++)
        atomic_store(&file->refusals[placement], MPI_SUCCESS);
    if (file->core.rank == 0)
        TRY(shared_pointer_set(file, 0));
    return share_hints(file, hints); /* which also keeps the others back until then */
}

static int find_target(const struct file *file, MPI_Offset current, MPI_Offset offset, int whence, MPI_Offset *target)
{
    MPI_Offset from = whence == MPI_SEEK_CUR ? current : 0, size;
    TRY(file_require_random_access(file));
    if (whence == MPI_SEEK_END) {
        TRY(storage_size(&file->storage, &size));
        TRY(view_etypes_below(&file->view, size, &from));
    } else if (whence != MPI_SEEK_SET && whence != MPI_SEEK_CUR) {
        return fail(MPI_ERR_ARG, "whence is %d, not MPI_SEEK_SET, MPI_SEEK_CUR or MPI_SEEK_END", whence);
    }
    if (__builtin_add_overflow(from, offset, target) || *target < 0)
        return fail(MPI_ERR_ARG, "the offset %" PRId64 " from %" PRId64 " leads outside 0..%" PRId64, offset, from,
                    INT64_MAX);
    return MPI_SUCCESS;
}

/* A seek from a pointer that is in the wrong place leaves it in the wrong place. */
static int note_seek(struct file *file, enum placement placement, int whence, int code)
{
    if (code == MPI_SUCCESS && whence != MPI_SEEK_CUR)
        atomic_store(&file->refusals[placement], MPI_SUCCESS);
    bool can_seek = !(file->mode & MPI_MODE_SEQUENTIAL) && !file->storage.is_pipe;
    return can_seek ? note_refusal(file, placement, code) : code;
}

int file_seek(struct file *file, MPI_Offset offset, int whence)
{
    MPI_Offset target;
    int code = find_target(file, atomic_load(&file->pointer), offset, whence, &target);
    if (code == MPI_SUCCESS)
        atomic_store(&file->pointer, target);
    return note_seek(file, BY_OWN_POINTER, whence, code);
}

static int seek_at_rank_0(struct file *file, MPI_Offset offset, int whence)
{
    MPI_Offset pointer, target;
    TRY(shared_pointer_advance(file, 0, &pointer));
    TRY(find_target(file, pointer, offset, whence, &target));
    return shared_pointer_set(file, target);
}

static int seek_together(struct file *file, MPI_Offset offset, int whence)
{
    uint64_t digest = digest_add((uint64_t)offset, (uint64_t)whence);
    TRY(agree_on_value(&file->core, MPI_SUCCESS, (int64_t)digest, "the offset or whence"));
    return agree(&file->core, file->core.rank == 0 ? seek_at_rank_0(file, offset, whence) : MPI_SUCCESS);
}

int file_seek_shared(struct file *file, MPI_Offset offset, int whence)
{
    file_drain(file);
    return note_seek(file, BY_SHARED_POINTER, whence, seek_together(file, offset, whence));
}
