#include "io/storage.h"

#include "base/descriptors.h"
#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>
#include <unistd.h>

static int class_of(int reason)
{
    switch (reason) {
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case ENOSPC:
    case EFBIG:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case EBUSY:
    case ETXTBSY:
        return MPI_ERR_FILE_IN_USE;
    case EISDIR:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
        return MPI_ERR_BAD_FILE;
    default:
        return MPI_ERR_IO;
    }
}

/* A long path is shown by its end, so that the reason always fits the message. */
static int error_of_system(int reason, const char *action, const char *path)
{
    enum { SHOWN = 200 };
    size_t hidden = strlen(path) > SHOWN ? strlen(path) - SHOWN : 0;
    return fail(class_of(reason), "cannot %s \"%s%s\": %s", action, hidden ? "..." : "", path + hidden,
                strerror(reason));
}

static int check(int result, const char *action, const struct storage *storage)
{
    return result >= 0 ? MPI_SUCCESS : error_of_system(errno, action, storage->path);
}

int storage_path_of(const char *name, const char **path)
{
    static const char *const prefixes[] = {"ufs:", "nfs:", "lustre:", "gpfs:", "xfs:", "panfs:"};
    if (!name)
        return fail(MPI_ERR_BAD_FILE, "the file's name is NULL");
    *path = name;
    for (size_t i = 0; i < LENGTH_OF(prefixes); i++)
        if (strncasecmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            *path = name + strlen(prefixes[i]);
    if (!**path)
        return fail(MPI_ERR_BAD_FILE, "the name \"%s\" has no path", name);
    if (strnlen(*path, PATH_MAX) == PATH_MAX)
        return fail(MPI_ERR_BAD_FILE, "the file's name has %zu characters, but the limit is %d", strlen(*path),
                    PATH_MAX - 1);
    return MPI_SUCCESS;
}

int storage_open(struct storage *storage, const char *path, int flags, mode_t permissions)
{
    storage->path = duplicate_text(path);
    pthread_mutex_init(&storage->lock_owner, NULL);
    int descriptor = (int)TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC | O_NOCTTY, permissions));
    storage->descriptor = descriptor_raise(descriptor);
    TRY(check(storage->descriptor, "open", storage));
    if (flags & O_NONBLOCK)
        TRY(check(fcntl(storage->descriptor, F_SETFL, flags & ~O_NONBLOCK), "open", storage));

    struct stat status;
    struct statfs system;
    TRY(check(fstat(storage->descriptor, &status), "examine", storage));
    if (S_ISDIR(status.st_mode))
        return error_of_system(EISDIR, "open", path);
    storage->block_bytes = max_size((size_t)status.st_blksize, 1);
    if (S_ISREG(status.st_mode))
        storage->is_on_nfs = fstatfs(storage->descriptor, &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
    else
        storage->is_pipe = lseek(storage->descriptor, 0, SEEK_CUR) < 0 && errno == ESPIPE;
    return MPI_SUCCESS;
}

int storage_close(struct storage *storage)
{
    int descriptor = storage->descriptor;
    storage->descriptor = -1;
    return descriptor < 0 ? MPI_SUCCESS : check(close(descriptor), "close", storage);
}

int storage_delete(const char *path)
{
    return unlink(path) == 0 ? MPI_SUCCESS : error_of_system(errno, "delete", path);
}

static int set_lock(const struct storage *storage, short type, struct file_span span)
{
    struct flock lock = {.l_type = type, .l_whence = SEEK_SET, .l_start = span.low, .l_len = span.high - span.low};
    return (int)TEMP_FAILURE_RETRY(fcntl(storage->descriptor, F_OFD_SETLKW, &lock));
}

int storage_begin_writing(struct storage *storage, struct file_span span)
{
    if (!storage->is_on_nfs)
        return MPI_SUCCESS;
    pthread_mutex_lock(&storage->lock_owner);
    if (set_lock(storage, F_WRLCK, span) == 0)
        return MPI_SUCCESS;
    int reason = errno;
    pthread_mutex_unlock(&storage->lock_owner);
    if (reason == ENOLCK)
        return fail(MPI_ERR_IO,
                    "NFS grants no lock, without which a write could undo another node's; start its lock service, or "
                    "mount with nolock (\"%s\")",
                    storage->path);
    return error_of_system(reason, "lock", storage->path);
}

int storage_end_writing(struct storage *storage, struct file_span span)
{
    if (!storage->is_on_nfs)
        return MPI_SUCCESS;
    int code = check(set_lock(storage, F_UNLCK, span), "unlock", storage);
    pthread_mutex_unlock(&storage->lock_owner);
    return code;
}

static ssize_t write_once(const struct storage *storage, const char *data, size_t bytes, MPI_Offset at)
{
    if (storage->is_pipe)
        return write(storage->descriptor, data, bytes);
    return pwrite(storage->descriptor, data, bytes, at);
}

static ssize_t read_once(const struct storage *storage, char *data, size_t bytes, MPI_Offset at)
{
    if (storage->is_pipe)
        return read(storage->descriptor, data, bytes);
    return pread(storage->descriptor, data, bytes, at);
}

int storage_write(const struct storage *storage, const void *data, size_t bytes, MPI_Offset at)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t step = write_once(storage, (const char *)data + done, bytes - done, at + (MPI_Offset)done);
        if (step > 0)
            done += (size_t)step;
        else if (step == 0)
            return error_of_system(ENOSPC, "write to", storage->path);
        else if (errno != EINTR)
            return error_of_system(errno, "write to", storage->path);
    }
    return MPI_SUCCESS;
}

int storage_read(const struct storage *storage, void *data, size_t bytes, MPI_Offset at, size_t *got)
{
    for (*got = 0; *got < bytes;) {
        ssize_t step = read_once(storage, (char *)data + *got, bytes - *got, at + (MPI_Offset)*got);
        if (step > 0)
            *got += (size_t)step;
        else if (step == 0)
            break;
        else if (errno != EINTR)
            return error_of_system(errno, "read from", storage->path);
    }
    return MPI_SUCCESS;
}

static int measure(const struct storage *storage, MPI_Offset of_a_device, MPI_Offset *size)
{
    struct stat status;
    TRY(check(fstat(storage->descriptor, &status), "examine", storage));
    *size = S_ISREG(status.st_mode) ? status.st_size : of_a_device;
    return MPI_SUCCESS;
}

int storage_size(const struct storage *storage, MPI_Offset *size)
{
    return measure(storage, 0, size);
}

int storage_end(const struct storage *storage, MPI_Offset *end)
{
    return measure(storage, INT64_MAX, end);
}

int storage_resize(struct storage *storage, MPI_Offset size)
{
    return check((int)TEMP_FAILURE_RETRY(ftruncate(storage->descriptor, size)), "resize", storage);
}

static int write_zeros(const struct storage *storage, struct file_span span)
{
    enum { STEP_BYTES = MIB };
    char *zeros = allocate_zeroed(STEP_BYTES, 1);
    int code = MPI_SUCCESS;
    while (span.low < span.high && code == MPI_SUCCESS) {
        size_t bytes = min_size((size_t)(span.high - span.low), STEP_BYTES);
        code = storage_write(storage, zeros, bytes, span.low);
        span.low += (MPI_Offset)bytes;
    }
    free(zeros);
    return code;
}

/* All that lies beyond the end of the file is a hole, and lseek() says so with ENXIO. */
static int find_hole(const struct storage *storage, MPI_Offset from, struct file_span *hole)
{
    *hole = (struct file_span){from, INT64_MAX};
    MPI_Offset low = lseek(storage->descriptor, from, SEEK_HOLE);
    MPI_Offset high = -1;
    if (low >= 0) {
        hole->low = low;
        high = lseek(storage->descriptor, low, SEEK_DATA);
    }
    if (high >= 0)
        hole->high = high;
    else if (errno != ENXIO)
        return error_of_system(errno, "find the holes of", storage->path);
    return MPI_SUCCESS;
}

static int fill_holes(const struct storage *storage, MPI_Offset size)
{
    for (MPI_Offset from = 0; from < size;) {
        struct file_span hole;
        TRY(find_hole(storage, from, &hole));
        if (hole.high > size)
            hole.high = size;
        TRY(write_zeros(storage, hole));
        from = hole.high;
    }
    return MPI_SUCCESS;
}

/* So that a size far too large is refused before it has filled the disk. */
static int check_room(const struct storage *storage, MPI_Offset size)
{
    struct stat status;
    struct statvfs system;
    TRY(check(fstat(storage->descriptor, &status), "examine", storage));
    TRY(check(fstatvfs(storage->descriptor, &system), "examine", storage));
    bool states_its_size = system.f_blocks > 0;
    __int128 room = (__int128)system.f_bfree * system.f_frsize + (__int128)status.st_blocks * S_BLKSIZE;
    if (states_its_size && size > room && size > status.st_size)
        return error_of_system(ENOSPC, "allocate room for", storage->path);
    return MPI_SUCCESS;
}

/* Where the file system cannot allocate, posix_fallocate() would read the file, which may be open only for writing. */
int storage_reserve(struct storage *storage, MPI_Offset size)
{
    if (size == 0)
        return MPI_SUCCESS;
    int result = (int)TEMP_FAILURE_RETRY(fallocate(storage->descriptor, 0, 0, size));
    if (result == 0 || errno != EOPNOTSUPP)
        return check(result, "allocate room for", storage);
    TRY(check_room(storage, size));
    struct file_span span = {0, size};
    TRY(storage_begin_writing(storage, span));
    int code = fill_holes(storage, size);
    return first_error(code, storage_end_writing(storage, span));
}

int storage_sync(const struct storage *storage)
{
    int result = (int)TEMP_FAILURE_RETRY(fsync(storage->descriptor));
    if (result < 0 && errno == EINVAL) /* a pipe or a device, which keeps nothing */
        return MPI_SUCCESS;
    return check(result, "sync", storage);
}

/* The client flushes and forgets the whole file whenever it takes a lock, so the last byte there is will do. */
void storage_refresh(struct storage *storage)
{
    if (!storage->is_on_nfs)
        return;
    bool is_readable = (fcntl(storage->descriptor, F_GETFL) & O_ACCMODE) != O_WRONLY;
    struct file_span last_byte = {INT64_MAX - 1, INT64_MAX};
    pthread_mutex_lock(&storage->lock_owner);
    if (set_lock(storage, is_readable ? F_RDLCK : F_WRLCK, last_byte) == 0)
        set_lock(storage, F_UNLCK, last_byte);
    pthread_mutex_unlock(&storage->lock_owner);
}
