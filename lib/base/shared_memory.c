#include "base/shared_memory.h"

#include "base/descriptors.h"
#include "base/error.h"
#include "base/table.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *cure_for(int cause)
{
    if (cause == EMFILE || cause == ENFILE)
        return "raise the limit on open files (ulimit -n)";
    if (cause == EFBIG)
        return "raise the limit on file size (ulimit -f)";
    return "free some memory, raise its limit or lower WEFT_FIFOS";
}

static pthread_mutex_t created_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table created; /* a set of descriptors */

size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static int refusal(const char *action, size_t bytes, int cause)
{
    return fail(MPI_ERR_NO_MEM, "cannot %s %zu bytes of shared memory: %s; %s", action, bytes, strerror(cause),
                cure_for(cause));
}

static long count_mappings(void)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return 0;
    long lines = 0;
    for (int letter = getc_unlocked(maps); letter != EOF; letter = getc_unlocked(maps))
        if (letter == '\n')
            lines++;
    fclose(maps);
    return lines;
}

/* The kernel says ENOMEM both when memory runs out and when mappings do. */
int error_cannot_map(size_t bytes)
{
    int cause = errno;
    char limit[32] = "";
    int file = open("/proc/sys/vm/max_map_count", O_RDONLY | O_CLOEXEC);
    bool knows_limit = file >= 0 && read(file, limit, sizeof limit - 1) > 0;
    if (file >= 0)
        close(file);
    long most = strtol(limit, NULL, 10);
    if (knows_limit && cause == ENOMEM && count_mappings() + 2 >= most)
        return fail(MPI_ERR_NO_MEM,
                    "the process has %ld memory mappings, which is the limit, and each window takes one; free some "
                    "windows or raise vm.max_map_count",
                    most);
    return refusal("map", bytes, cause);
}

int shared_memory_map(int descriptor, size_t bytes, struct shared_memory *memory)
{
    void *base = mmap(NULL, max_size(bytes, 1), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor, 0);
    if (base == MAP_FAILED)
        return error_cannot_map(bytes);
    *memory = (struct shared_memory){base, bytes, -1};
    return MPI_SUCCESS;
}

int shared_memory_create(const char *label, size_t bytes, struct shared_memory *memory)
{
    struct rlimit file_size; /* going past it would bring a signal, not an error */
    if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && bytes > file_size.rlim_cur)
        return refusal("create", bytes, EFBIG);
    int descriptor = descriptor_raise(memfd_create(label, MFD_CLOEXEC));
    if (descriptor < 0)
        return refusal("create", bytes, errno);
    bool sized = fchmod(descriptor, S_IRUSR | S_IWUSR) == 0 && ftruncate(descriptor, (off_t)bytes) == 0;
    int error = sized ? shared_memory_map(descriptor, bytes, memory) : refusal("create", bytes, errno);
    if (error) {
        close(descriptor);
        return error;
    }
    memory->descriptor = descriptor;
    pthread_mutex_lock(&created_lock);
    table_set(&created, table_key_of((uint64_t)descriptor), &created);
    pthread_mutex_unlock(&created_lock);
    return MPI_SUCCESS;
}

void shared_memory_lend(int descriptor, void (*lend)(int descriptor, void *state), void *state)
{
    pthread_mutex_lock(&created_lock);
    if (table_get(&created, table_key_of((uint64_t)descriptor)))
        lend(descriptor, state);
    pthread_mutex_unlock(&created_lock);
}

int shared_memory_reserve(const struct shared_memory *memory, size_t offset, size_t bytes)
{
    while (bytes > 0 && fallocate(memory->descriptor, 0, (off_t)offset, (off_t)bytes) != 0)
        if (errno != EINTR)
            return refusal("reserve", bytes, errno);
    return MPI_SUCCESS;
}

void shared_memory_close(struct shared_memory *memory)
{
    if (memory->descriptor < 0)
        return;
    pthread_mutex_lock(&created_lock);
    table_remove(&created, table_key_of((uint64_t)memory->descriptor));
    if (created.count == 0)
        table_clear(&created);
    pthread_mutex_unlock(&created_lock);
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
