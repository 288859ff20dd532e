/* Blocks are powers of two, and are never split or joined. That wastes only addresses, since a page takes memory once
 * it is touched, and those of a large block go back when it is freed. */
#include "fifo/heap.h"

#include "base/checkers.h"
#include "base/memory.h"
#include "base/rank_host.h"
#include "base/settings.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SIZE_CLASSES = 64, FIRST_CHUNK = 16 * MIB };
enum { MOST_BYTES_KEPT = 64 * MIB }; /* of free blocks, so that a loop which allocates does not fault its pages anew */

static struct {
    pthread_mutex_t lock;
    struct heap_chunk chunks[HEAP_CHUNKS];
    int chunk_count;
    size_t used; /* of the last chunk */
    struct heap_block *free[SIZE_CLASSES];
    size_t bytes_kept;
    char *copies[HEAP_CHUNKS]; /* during a fork; NULL if there was no room */
} heap = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool add_chunk(size_t least_bytes)
{
    struct shared_memory memory;
    struct stat file;
    size_t bytes = max_size(least_bytes, (size_t)FIRST_CHUNK << heap.chunk_count);
    if (heap.chunk_count == HEAP_CHUNKS || shared_memory_create("weft-heap", bytes, &memory) != MPI_SUCCESS)
        return false;
    fstat(memory.descriptor, &file);
    heap.chunks[heap.chunk_count++] =
        (struct heap_chunk){(uintptr_t)memory.base, bytes, {memory.descriptor, file.st_dev, file.st_ino}};
    heap.used = 0;
    return true;
}

static struct heap_block *new_block(int size_class)
{
    size_t bytes = (size_t)1 << size_class, offset = round_up(heap.used, min_size(bytes, page_bytes()));
    if (heap.chunk_count == 0 || offset + bytes > heap.chunks[heap.chunk_count - 1].bytes) {
        if (!add_chunk(bytes))
            return NULL;
        offset = 0;
    }
    heap.used = offset + bytes;
    struct heap_block *block = allocate(sizeof *block);
    *block = (struct heap_block){(char *)heap.chunks[heap.chunk_count - 1].address + offset, size_class, false, NULL};
    return block;
}

/* The library may have started again since the last time, with a new header. */
static void list_chunks(void)
{
    for (int chunk = atomic_load(&pool.header->chunk_count); chunk < heap.chunk_count; chunk++) {
        pool.header->chunks[chunk] = heap.chunks[chunk];
        atomic_store(&pool.header->chunk_count, chunk + 1);
    }
}

static bool could_be_shared(void)
{
    return pool.header && job.host_size > 1 && settings.transport != TRANSPORT_UCX &&
           settings.direct_copy == SWITCH_ON && !memory_is_checked;
}

/* Asking takes a system call, which a small block is spared. */
static bool exceeds_memory(size_t bytes)
{
    return bytes > FIRST_CHUNK && bytes / page_bytes() > (size_t)sysconf(_SC_PHYS_PAGES);
}

struct heap_block *heap_take(size_t bytes, size_t alignment)
{
    if (!could_be_shared() || alignment > page_bytes() || exceeds_memory(bytes))
        return NULL;
    int size_class = 0;
    while ((size_t)1 << size_class < max_size(bytes, alignment))
        size_class++;
    pthread_mutex_lock(&heap.lock);
    struct heap_block *block = heap.free[size_class];
    if (block) {
        heap.free[size_class] = block->next_free;
        heap.bytes_kept -= block->keeps_pages ? (size_t)1 << size_class : 0;
    } else {
        block = new_block(size_class);
    }
    list_chunks();
    pthread_mutex_unlock(&heap.lock);
    return block;
}

void heap_give_back(struct heap_block *block)
{
    size_t bytes = (size_t)1 << block->size_class;
    pthread_mutex_lock(&heap.lock);
    block->keeps_pages = bytes < page_bytes() || heap.bytes_kept + bytes <= MOST_BYTES_KEPT;
    if (block->keeps_pages)
        heap.bytes_kept += bytes;
    else
        madvise(block->start, bytes, MADV_REMOVE);
    block->next_free = heap.free[block->size_class];
    heap.free[block->size_class] = block;
    pthread_mutex_unlock(&heap.lock);
}

/* Forks. A child would share the chunks, so it gets copies, which must be made before the parent can write again. */

/* The program may have closed the descriptor, and used its number again. */
static bool is_still_open(struct open_file file)
{
    struct stat status;
    return fstat(file.descriptor, &status) == 0 && status.st_dev == file.device && status.st_ino == file.inode;
}

static char *copy_of(const struct heap_chunk *chunk)
{
    char *copy = mmap(NULL, chunk->bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED)
        return NULL;
    if (!is_still_open(chunk->file))
        return memcpy(copy, (const char *)chunk->address, chunk->bytes);
    for (off_t start, end = 0; (start = lseek(chunk->file.descriptor, end, SEEK_DATA)) >= 0;) {
        end = lseek(chunk->file.descriptor, start, SEEK_HOLE);
        memcpy(copy + start, (const char *)chunk->address + start, (size_t)(end - start));
    }
    return copy;
}

static void make_copies(void)
{
    pthread_mutex_lock(&heap.lock);
    for (int chunk = 0; chunk < heap.chunk_count; chunk++)
        heap.copies[chunk] = copy_of(&heap.chunks[chunk]);
}

static void drop_copies(void)
{
    for (int chunk = 0; chunk < heap.chunk_count; chunk++)
        if (heap.copies[chunk])
            munmap(heap.copies[chunk], heap.chunks[chunk].bytes);
    pthread_mutex_unlock(&heap.lock);
}

/* A child without a copy can still exec. Not mremap(), which UCX replaces with a version that drops the last
 * argument. */
static void take_copies(void)
{
    for (int chunk = 0; chunk < heap.chunk_count; chunk++) {
        size_t bytes = heap.chunks[chunk].bytes;
        uintptr_t place = heap.chunks[chunk].address;
        if (!heap.copies[chunk] ||
            syscall(SYS_mremap, heap.copies[chunk], bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, place) == -1)
            syscall(SYS_mprotect, place, bytes, PROT_NONE);
    }
    heap.chunk_count = 0;
    pthread_mutex_unlock(&heap.lock);
}

__attribute__((constructor)) static void follow_forks(void)
{
    static const struct fork_handlers handlers = {make_copies, drop_copies, take_copies};
    if (ranks_are_hosted())
        weft_rank_host.follow_forks(&handlers);
    else
        pthread_atfork(handlers.before, handlers.in_parent, handlers.in_child);
}
