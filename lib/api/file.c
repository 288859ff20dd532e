/* Opening, examining, changing and closing files. */
#include "api/file.h"

#include "comm/group.h"
#include "datatype/contents.h"
#include "io/control.h"
#include "io/coordinator.h"

#include <string.h>

int finish_on_file(MPI_File handle, const char *call, bool loses_data, int code)
{
    if (code == MPI_SUCCESS)
        return code;
    struct file *file = NULL;
    file_resolve(handle, &file);
    if (loses_data)
        file_warn_of_loss(file, call, code);
    if (file)
        return raise_on_core(&file->core, call, code);
    return raise_on_slot(default_file_errhandler(), OBJECT_FILE, MPI_FILE_NULL, call, code);
}

static int open_file(MPI_Comm handle, const char *filename, int amode, MPI_Info info, MPI_File *fh)
{
    struct comm *comm;
    if (fh)
        *fh = MPI_FILE_NULL;
    TRY(comm_resolve_intra(handle, &comm));
    int code = file_open(comm, filename, amode, info, fh);
    if (code != MPI_SUCCESS && !(amode & MPI_MODE_RDONLY))
        null_file_note_failed_open(code);
    return code;
}

int PMPI_File_open(MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh)
{
    return ON_FILE(MPI_FILE_NULL, BLOCKING(open_file(comm, filename, amode, info, fh)));
}

int PMPI_File_close(MPI_File *fh)
{
    struct file *file = NULL;
    int code = BLOCKING(fh ? file_resolve(*fh, &file) : error_null_argument("fh"));
    if (code != MPI_SUCCESS || !file) {
        null_file_close();
        return ON_FILE(fh ? *fh : MPI_FILE_NULL, code);
    }
    bool was_writable = !(file->mode & MPI_MODE_RDONLY);
    code = finish_on_file(*fh, CALL_NAME, was_writable, WATCHED(file_close(file)));
    file_free(file);
    *fh = MPI_FILE_NULL;
    return code;
}

static int delete_file(const char *filename, MPI_Info info)
{
    const char *path;
    struct info *hints;
    TRY(info_resolve(info, &hints));
    TRY(storage_path_of(filename, &path));
    return storage_delete(path);
}

int PMPI_File_delete(const char *filename, MPI_Info info)
{
    return ON_FILE(MPI_FILE_NULL, delete_file(filename, info));
}

static int sync_file(MPI_File handle)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    return file_sync(file);
}

int PMPI_File_sync(MPI_File fh)
{
    return ON_WRITTEN_FILE(fh, BLOCKING(sync_file(fh)));
}

static int set_size(MPI_File handle, MPI_Offset size)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    return file_resize(file, size);
}

int PMPI_File_set_size(MPI_File fh, MPI_Offset size)
{
    return ON_FILE(fh, BLOCKING(set_size(fh, size)));
}

static int preallocate(MPI_File handle, MPI_Offset size)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    return file_reserve(file, size);
}

int PMPI_File_preallocate(MPI_File fh, MPI_Offset size)
{
    return ON_FILE(fh, BLOCKING(preallocate(fh, size)));
}

static int get_size(MPI_File handle, MPI_Offset *size)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    REQUIRE_POINTER(size);
    return storage_size(&file->storage, size);
}

int PMPI_File_get_size(MPI_File fh, MPI_Offset *size)
{
    return ON_FILE(fh, get_size(fh, size));
}

static int get_amode(MPI_File handle, int *amode)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    REQUIRE_POINTER(amode);
    *amode = file->mode;
    return MPI_SUCCESS;
}

int PMPI_File_get_amode(MPI_File fh, int *amode)
{
    return ON_FILE(fh, get_amode(fh, amode));
}

static int get_group(MPI_File handle, MPI_Group *group)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    REQUIRE_POINTER(group);
    *group = group_new(file->core.local, file->core.endpoint, file->session);
    return MPI_SUCCESS;
}

int PMPI_File_get_group(MPI_File fh, MPI_Group *group)
{
    return ON_FILE(fh, get_group(fh, group));
}

static int set_info(MPI_File handle, MPI_Info info)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    return file_set_hints(file, info);
}

int PMPI_File_set_info(MPI_File fh, MPI_Info info)
{
    return ON_FILE(fh, BLOCKING(set_info(fh, info)));
}

static int get_info(MPI_File handle, MPI_Info *info_used)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    REQUIRE_POINTER(info_used);
    *info_used = info_handle(file_hints_report(&file->hints, file->storage.path));
    return MPI_SUCCESS;
}

int PMPI_File_get_info(MPI_File fh, MPI_Info *info_used)
{
    return ON_FILE(fh, get_info(fh, info_used));
}

static int set_atomicity(MPI_File handle, int flag)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    return file_set_atomicity(file, flag != 0);
}

int PMPI_File_set_atomicity(MPI_File fh, int flag)
{
    return ON_FILE(fh, BLOCKING(set_atomicity(fh, flag)));
}

static int get_atomicity(MPI_File handle, int *flag)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    REQUIRE_POINTER(flag);
    *flag = file->is_atomic;
    return MPI_SUCCESS;
}

int PMPI_File_get_atomicity(MPI_File fh, int *flag)
{
    return ON_FILE(fh, get_atomicity(fh, flag));
}

static int set_view(MPI_File handle, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char *datarep,
                    MPI_Info info)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    return file_set_view(file, disp, etype, filetype, datarep, info);
}

int PMPI_File_set_view(MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype, const char *datarep,
                       MPI_Info info)
{
    return ON_FILE(fh, BLOCKING(set_view(fh, disp, etype, filetype, datarep, info)));
}

static int get_view(MPI_File handle, MPI_Offset *disp, MPI_Datatype *etype, MPI_Datatype *filetype, char *datarep)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    REQUIRE_POINTER(disp);
    REQUIRE_POINTER(etype);
    REQUIRE_POINTER(filetype);
    REQUIRE_POINTER(datarep);
    *disp = file->view.displacement;
    *etype = datatype_hand_out(file->view.etype);
    *filetype = datatype_hand_out(file->view.filetype);
    memcpy(datarep, file->view.datarep->name, strlen(file->view.datarep->name) + 1);
    return MPI_SUCCESS;
}

int PMPI_File_get_view(MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype, MPI_Datatype *filetype, char *datarep)
{
    return ON_FILE(fh, get_view(fh, disp, etype, filetype, datarep));
}

static int get_type_extent(MPI_File handle, MPI_Datatype datatype, MPI_Count *extent)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    struct datatype *type, *stored;
    TRY(datatype_resolve(datatype, &type));
    REQUIRE_POINTER(extent);
    TRY(datarep_translate(file->view.datarep, type, &stored));
    *extent = stored->extent;
    datatype_release(stored);
    return MPI_SUCCESS;
}

int PMPI_File_get_type_extent(MPI_File fh, MPI_Datatype datatype, MPI_Aint *extent)
{
    return ON_FILE(fh, get_type_extent(fh, datatype, extent));
}

int PMPI_File_get_type_extent_c(MPI_File fh, MPI_Datatype datatype, MPI_Count *extent)
{
    return ON_FILE(fh, get_type_extent(fh, datatype, extent));
}

static int seek(MPI_File handle, MPI_Offset offset, int whence)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    return file_seek(file, offset, whence);
}

int PMPI_File_seek(MPI_File fh, MPI_Offset offset, int whence)
{
    return ON_FILE(fh, seek(fh, offset, whence));
}

static int seek_shared(MPI_File handle, MPI_Offset offset, int whence)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    return file_seek_shared(file, offset, whence);
}

int PMPI_File_seek_shared(MPI_File fh, MPI_Offset offset, int whence)
{
    return ON_FILE(fh, BLOCKING(seek_shared(fh, offset, whence)));
}

static int get_position(MPI_File handle, MPI_Offset *offset)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    REQUIRE_POINTER(offset);
    TRY(file_require_random_access(file));
    *offset = atomic_load(&file->pointer);
    return MPI_SUCCESS;
}

int PMPI_File_get_position(MPI_File fh, MPI_Offset *offset)
{
    return ON_FILE(fh, get_position(fh, offset));
}

static int get_position_shared(MPI_File handle, MPI_Offset *offset)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    REQUIRE_POINTER(offset);
    return shared_pointer_advance(file, 0, offset);
}

int PMPI_File_get_position_shared(MPI_File fh, MPI_Offset *offset)
{
    return ON_FILE(fh, get_position_shared(fh, offset));
}

static int get_byte_offset(MPI_File handle, MPI_Offset offset, MPI_Offset *disp)
{
    struct file *file;
    TRY(file_resolve(handle, &file));
    REQUIRE_POINTER(disp);
    return file_byte_offset(file, offset, disp);
}

int PMPI_File_get_byte_offset(MPI_File fh, MPI_Offset offset, MPI_Offset *disp)
{
    return ON_FILE(fh, get_byte_offset(fh, offset, disp));
}

int PMPI_Register_datarep(const char *datarep, MPI_Datarep_conversion_function *read_conversion_fn,
                          MPI_Datarep_conversion_function *write_conversion_fn,
                          MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state)
{
    struct datarep functions = {
        .convert = {read_conversion_fn, write_conversion_fn}, .extent = dtype_file_extent_fn, .state = extra_state};
    return ON_FILE(MPI_FILE_NULL, datarep_register(datarep, functions));
}

int PMPI_Register_datarep_c(const char *datarep, MPI_Datarep_conversion_function_c *read_conversion_fn,
                            MPI_Datarep_conversion_function_c *write_conversion_fn,
                            MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state)
{
    struct datarep functions = {.convert_large = {read_conversion_fn, write_conversion_fn},
                                .extent = dtype_file_extent_fn,
                                .state = extra_state};
    return ON_FILE(MPI_FILE_NULL, datarep_register(datarep, functions));
}

static int find_errhandler(MPI_File handle, struct errhandler_slot **slot)
{
    if (handle == MPI_FILE_NULL) {
        *slot = default_file_errhandler();
        return MPI_SUCCESS;
    }
    struct file *file;
    TRY(file_resolve(handle, &file));
    *slot = &file->core.errhandler;
    return MPI_SUCCESS;
}

static int set_errhandler(MPI_File handle, MPI_Errhandler errhandler)
{
    struct errhandler_slot *slot;
    TRY(find_errhandler(handle, &slot));
    return errhandler_slot_set(slot, OBJECT_FILE, errhandler);
}

int PMPI_File_set_errhandler(MPI_File file, MPI_Errhandler errhandler)
{
    return ON_FILE(file, set_errhandler(file, errhandler));
}

static int get_errhandler(MPI_File handle, MPI_Errhandler *errhandler)
{
    struct errhandler_slot *slot;
    TRY(find_errhandler(handle, &slot));
    REQUIRE_POINTER(errhandler);
    *errhandler = errhandler_slot_get(slot);
    return MPI_SUCCESS;
}

int PMPI_File_get_errhandler(MPI_File file, MPI_Errhandler *errhandler)
{
    return ON_FILE(file, get_errhandler(file, errhandler));
}

int PMPI_File_call_errhandler(MPI_File fh, int errorcode)
{
    struct errhandler_slot *slot;
    int code = find_errhandler(fh, &slot);
    ON_FILE(fh, first_error(code, errorcode));
    return code;
}
