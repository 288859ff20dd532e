#include "io/control.h"

#include "base/digest.h"
#include "base/memory.h"
#include "coll/collective.h"
#include "comm/agreement.h"
#include "comm/quarantine.h"
#include "io/background.h"
#include "io/keeper.h"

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
    free(file->doomed_path);
    quarantine(file);
}

static int open_storage(struct file *file, const char *path, bool creates)
{
    int flags = file->mode & MPI_MODE_RDONLY ? O_RDONLY : file->mode & MPI_MODE_WRONLY ? O_WRONLY : O_RDWR;
    if (creates && file->mode & MPI_MODE_CREATE)
        flags |= O_CREAT | (file->mode & MPI_MODE_EXCL ? O_EXCL : 0);
    TRY(storage_open(&file->storage, path, flags, file->hints.permissions));
    if (creates && file->mode & MPI_MODE_DELETE_ON_CLOSE) {
        char *folder = get_current_dir_name();
        if (asprintf(&file->doomed_path, "%s/%s", *path == '/' || !folder ? "" : folder, path) < 0)
            die("out of memory");
        free(folder);
    }
    return file->mode & MPI_MODE_APPEND && creates ? storage_size(&file->storage, &file->shared_pointer) : MPI_SUCCESS;
}

/* Rank 0 opens first, so that one rank creates the file, and MPI_MODE_EXCL means what it says. */
static int open_everywhere(struct file *file, struct comm_core *parent, const char *path, const struct info *info)
{
    struct {
        uint64_t context, keeper;
        MPI_Offset end;
        struct file_hints hints;
    } first = {0};
    int code = MPI_SUCCESS;
    if (parent->rank == 0) {
        file->hints = file_hints_default(parent->local);
        file_hints_read(info, parent->size, &file->hints);
        code = open_storage(file, path, true);
        first.context = context_mint();
        first.keeper = (uintptr_t)file;
        first.end = file->shared_pointer;
        first.hints = file->hints;
    }
    TRY(agree(parent, code));
    TRY(coll_bcast(parent, LOCAL_SIDE, buffer_of_bytes(&first, sizeof first), 0));
    file->core.context = first.context;
    file->keeper = first.keeper;
    file->hints = first.hints;
    atomic_init(&file->pointer, first.end);
    return agree(parent, parent->rank == 0 ? MPI_SUCCESS : open_storage(file, path, false));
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
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, keeper_register_handlers);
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

static void drain(struct file *file)
{
    file_queue_drain(file, &file->independent);
    file_queue_drain(file, &file->collective);
}

int file_close(struct file *file)
{
    drain(file);
    int code = agree(&file->core, storage_close(&file->storage));
    if (!(file->mode & MPI_MODE_DELETE_ON_CLOSE))
        return code;
    return agree(&file->core, first_error(code, file->doomed_path ? storage_delete(file->doomed_path) : MPI_SUCCESS));
}

void file_free(struct file *file)
{
    struct endpoint *endpoint = file->core.endpoint;
    file->magic = 0;
    handle_forget(&file->core.number);
    endpoint_lock(endpoint);
    if (file->split != MPI_REQUEST_NULL)
        request_release((struct request *)file->split);
    comm_core_release(&file->core);
    endpoint_unlock(endpoint);
}

int file_sync(struct file *file)
{
    drain(file);
    int code = agree(&file->core, file->mode & MPI_MODE_RDONLY ? MPI_SUCCESS : storage_sync(&file->storage));
    storage_refresh(&file->storage);
    return code;
}

int file_require_random_access(const struct file *file)
{
    if (file->mode & MPI_MODE_SEQUENTIAL)
        return fail(MPI_ERR_UNSUPPORTED_OPERATION, "\"%s\" was opened with MPI_MODE_SEQUENTIAL", file->storage.path);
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

static int change_size(struct file *file, MPI_Offset size, int (*change)(const struct storage *, MPI_Offset))
{
    drain(file);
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
    drain(file);
    TRY(agree(&file->core, info_resolve(info, &hints)));
    return share_hints(file, hints);
}

int file_set_atomicity(struct file *file, bool is_atomic)
{
    drain(file);
    TRY(agree_on_value(&file->core, MPI_SUCCESS, is_atomic, "the flag"));
    file->is_atomic = is_atomic;
    return MPI_SUCCESS;
}

int file_byte_offset(const struct file *file, MPI_Offset etypes, MPI_Offset *offset)
{
    struct stretch stretch;
    bool is_empty = file->view.tile->size == 0;
    TRY(view_stretch(&file->view, etypes, !is_empty, &stretch));
    *offset = is_empty ? file->view.displacement : stretch_offset_at(&stretch, stretch.start);
    return MPI_SUCCESS;
}

int file_set_view(struct file *file, MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype,
                  const char *datarep, MPI_Info info)
{
    struct view view = {0};
    struct info *hints = NULL;
    drain(file);
    int code = info_resolve(info, &hints);
    if (file->mode & MPI_MODE_SEQUENTIAL) {
        TRY(coll_barrier(&file->core, LOCAL_SIDE)); /* the shared pointer has then come to rest */
        if (displacement == MPI_DISPLACEMENT_CURRENT)
            code = first_error(code, file_byte_offset(file, shared_pointer_advance(file, 0), &displacement));
    }
    if (code == MPI_SUCCESS)
        code = view_make(displacement, etype, filetype, datarep, !(file->mode & MPI_MODE_RDONLY), &view);
    code = agree_on_value(&file->core, code, view.datarep ? (int64_t)digest_add_text(0, view.datarep->name) : 0,
                          "the representation");
    if (code != MPI_SUCCESS) {
        view_release(&view);
        return code;
    }
    view_release(&file->view);
    file->view = view;
    atomic_store(&file->pointer, 0);
    if (file->core.rank == 0)
        shared_pointer_set(file, 0);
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

int file_seek(struct file *file, MPI_Offset offset, int whence)
{
    MPI_Offset target;
    TRY(find_target(file, atomic_load(&file->pointer), offset, whence, &target));
    atomic_store(&file->pointer, target);
    return MPI_SUCCESS;
}

int file_seek_shared(struct file *file, MPI_Offset offset, int whence)
{
    MPI_Offset target;
    int code = MPI_SUCCESS;
    drain(file);
    TRY(agree_on_value(&file->core, code, (int64_t)digest_add((uint64_t)offset, (uint64_t)whence),
                       "the offset or whence"));
    if (file->core.rank == 0 &&
        (code = find_target(file, shared_pointer_advance(file, 0), offset, whence, &target)) == MPI_SUCCESS)
        shared_pointer_set(file, target);
    return agree(&file->core, code);
}
