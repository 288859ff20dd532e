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
    storage->descriptor =
        descriptor_raise((int)TEMP_FAILURE_RETRY(open(path, flags | O_CLOEXEC | O_NOCTTY, permissions)));
    TRY(check(storage->descriptor, "open", storage));

    struct stat status;
    struct statfs system;
    TRY(check(fstat(storage->descriptor, &status), "examine", storage));
    if (S_ISDIR(status.st_mode))
        return error_of_system(EISDIR, "open", path);
    storage->block_bytes = max_size((size_t)status.st_blksize, 1);
    storage->caches_per_node = fstatfs(storage->descriptor, &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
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

int storage_write(const struct storage *storage, const void *data, size_t bytes, MPI_Offset at)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t step = pwrite(storage->descriptor, (const char *)data + done, bytes - done, at + (MPI_Offset)done);
        if (step > 0)
            done += (size_t)step;
        else if (step == 0 || errno != EINTR)
            return error_of_system(step == 0 ? ENOSPC : errno, "write to", storage->path);
    }
    return MPI_SUCCESS;
}

int storage_read(const struct storage *storage, void *data, size_t bytes, MPI_Offset at, size_t *got)
{
    for (*got = 0; *got < bytes;) {
        ssize_t step = pread(storage->descriptor, (char *)data + *got, bytes - *got, at + (MPI_Offset)*got);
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

int storage_resize(const struct storage *storage, MPI_Offset size)
{
    return check((int)TEMP_FAILURE_RETRY(ftruncate(storage->descriptor, size)), "resize", storage);
}

int storage_reserve(const struct storage *storage, MPI_Offset size)
{
    int reason = EINTR;
    while (size > 0 && reason == EINTR)
        reason = posix_fallocate(storage->descriptor, 0, size);
    return size == 0 || reason == 0 ? MPI_SUCCESS : error_of_system(reason, "allocate room for", storage->path);
}

int storage_sync(const struct storage *storage)
{
    int result = (int)TEMP_FAILURE_RETRY(fsync(storage->descriptor));
    return result < 0 && errno == EINVAL ? MPI_SUCCESS : check(result, "sync", storage); /* a device keeps nothing */
}

/* The client flushes and forgets the whole file whenever it takes a lock, so the last byte there is will do. */
void storage_refresh(const struct storage *storage)
{
    if (!storage->caches_per_node)
        return;
    bool reads = (fcntl(storage->descriptor, F_GETFL) & O_ACCMODE) != O_WRONLY;
    struct flock lock = {
        .l_type = reads ? F_RDLCK : F_WRLCK, .l_whence = SEEK_SET, .l_start = INT64_MAX - 1, .l_len = 1};
    if ((int)TEMP_FAILURE_RETRY(fcntl(storage->descriptor, F_OFD_SETLKW, &lock)) == 0) {
        lock.l_type = F_UNLCK;
        fcntl(storage->descriptor, F_OFD_SETLK, &lock);
    }
}
