#include "base/shared_memory.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static int refusal(const char *action, size_t bytes, int cause)
{
    const char *cure = cause == EMFILE || cause == ENFILE ? "raise the limit on open files (ulimit -n)"
                       : cause == EFBIG                   ? "raise the limit on file size (ulimit -f)"
                                                          : "free some memory, raise its limit or lower WEFT_FIFOS";
    return fail(MPI_ERR_NO_MEM, "cannot %s %zu bytes of shared memory: %s; %s", action, bytes, strerror(cause), cure);
}

static int map(int descriptor, size_t bytes, struct shared_memory *memory)
{
    void *base = mmap(NULL, max_size(bytes, 1), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor, 0);
    if (base == MAP_FAILED)
        return refusal("map", bytes, errno);
    *memory = (struct shared_memory){base, bytes, -1};
    return MPI_SUCCESS;
}

int shared_memory_create(const char *label, size_t bytes, struct shared_memory *memory)
{
    struct rlimit file_size; /* going past it would bring a signal, not an error */
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && bytes > file_size.rlim_cur)
        return refusal("create", bytes, EFBIG);
    int descriptor = memfd_create(label, MFD_CLOEXEC);
    if (descriptor < 0)
        return refusal("create", bytes, errno);
    bool sized = fchmod(descriptor, S_IRUSR | S_IWUSR) == 0 && ftruncate(descriptor, (off_t)bytes) == 0;
    int error = sized ? map(descriptor, bytes, memory) : refusal("create", bytes, errno);
    if (error)
        close(descriptor);
    else
        memory->descriptor = descriptor;
    return error;
}

int shared_memory_reserve(const struct shared_memory *memory, size_t offset, size_t bytes)
{
    while (bytes > 0 && fallocate(memory->descriptor, 0, (off_t)offset, (off_t)bytes) != 0)
        if (errno != EINTR)
            return refusal("reserve", bytes, errno);
    return MPI_SUCCESS;
}

struct shared_memory_key shared_memory_key_of(const struct shared_memory *memory)
{
    return (struct shared_memory_key){getpid(), memory->descriptor, memory->bytes};
}

int descriptor_open_from(int pid, int descriptor, int flags)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", pid, descriptor);
    return open(path, flags | O_CLOEXEC);
}

int shared_memory_map(struct shared_memory_key key, struct shared_memory *memory)
{
    int descriptor = descriptor_open_from(key.pid, key.descriptor, O_RDWR);
    if (descriptor < 0 && (errno == EMFILE || errno == ENFILE))
        return refusal("open", key.bytes, errno);
    if (descriptor < 0 && errno == ENOENT)
        return fail(MPI_ERR_OTHER,
                    "pid %d has ended, or is in another pid namespace; the processes of a node need the same one, or "
                    "else WEFT_TRANSPORT=ucx",
                    key.pid);
    struct stat file;
    int error;
    if (descriptor < 0 || fstat(descriptor, &file) != 0 || (uint64_t)file.st_size != key.bytes)
        error = fail(MPI_ERR_OTHER,
                     "cannot open the shared memory of pid %d (%s); the processes of a node need one user and one pid "
                     "namespace, or else WEFT_TRANSPORT=ucx",
                     key.pid, descriptor < 0 ? strerror(errno) : "another file is in its place");
    else
        error = map(descriptor, key.bytes, memory);
    if (descriptor >= 0)
        close(descriptor);
    return error;
}

void shared_memory_close(struct shared_memory *memory)
{
    if (memory->descriptor >= 0)
        close(memory->descriptor);
    memory->descriptor = -1;
}

void shared_memory_unmap(struct shared_memory *memory)
{
    if (!memory->base)
        return;
    shared_memory_close(memory);
    munmap(memory->base, max_size(memory->bytes, 1));
    memory->base = NULL;
}
