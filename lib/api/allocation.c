/* MPI_Alloc_mem gives memory that starts on a cache line, from the shared heap if it can. Live blocks are listed, so
 * that freeing anything else is an error with a message and does not corrupt either heap. */
#include "api/raise.h"
#include "base/table.h"
#include "fifo/heap.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t blocks_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table blocks; /* by address: its heap_block, or for ordinary memory that address */

static int allocate_block(MPI_Aint size, MPI_Info info, void *baseptr)
{
    if (size < 0)
        return fail(MPI_ERR_ARG, "the size is %td, and must not be negative", size);
    REQUIRE_POINTER(baseptr);
    struct info *hints;
    TRY(info_resolve(info, &hints));
    size_t alignment = CACHE_LINE;
    TRY(info_get_alignment(hints, &alignment));
    struct heap_block *shared = heap_take((size_t)size, alignment);
    void *start = shared ? shared->start : NULL;
    if (!shared && posix_memalign(&start, alignment, max_size((size_t)size, 1)) != 0)
        return fail(MPI_ERR_NO_MEM, "out of memory: %td bytes, aligned to %zu, were refused", size, alignment);
    pthread_mutex_lock(&blocks_lock);
    table_set(&blocks, table_key_of((uintptr_t)start), shared ? shared : start);
    pthread_mutex_unlock(&blocks_lock);
    memcpy(baseptr, &start, sizeof start);
    return MPI_SUCCESS;
}

int PMPI_Alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr)
{
    return ON_SELF(allocate_block(size, info, baseptr));
}

static int free_block(void *base)
{
    if (!base)
        return MPI_SUCCESS;
    pthread_mutex_lock(&blocks_lock);
    void *block = table_get(&blocks, table_key_of((uintptr_t)base));
    table_remove(&blocks, table_key_of((uintptr_t)base));
    pthread_mutex_unlock(&blocks_lock);
    if (!block)
        return fail(MPI_ERR_BASE, "the address %p did not come from MPI_Alloc_mem, or it was freed", base);
    if (block == base)
        free(base);
    else
        heap_give_back(block);
    return MPI_SUCCESS;
}

int PMPI_Free_mem(void *base)
{
    return ON_SELF(free_block(base));
}
