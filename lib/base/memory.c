#include "base/memory.h"

#include "base/error.h"

#include <string.h>

static void *or_die(void *memory, size_t bytes)
{
    if (!memory)
        die("out of memory: %zu more bytes were refused; raise the memory limit or run fewer ranks per node", bytes);
    return memory;
}

void *allocate(size_t bytes)
{
    return or_die(malloc(max_size(bytes, 1)), bytes);
}

void *allocate_zeroed(size_t count, size_t size)
{
    return or_die(calloc(max_size(count, 1), max_size(size, 1)), count * size);
}

void *allocate_lines(size_t bytes)
{
    size_t whole_lines = round_up(max_size(bytes, 1), CACHE_LINE);
    return memset(or_die(aligned_alloc(CACHE_LINE, whole_lines), whole_lines), 0, whole_lines);
}

void *reallocate(void *memory, size_t count, size_t size)
{
    return or_die(reallocarray(memory, max_size(count, 1), max_size(size, 1)), count * size);
}

char *duplicate_text(const char *text)
{
    return or_die(strdup(text), strlen(text));
}

int try_allocate(size_t bytes, const char *purpose, void **memory)
{
    *memory = malloc(max_size(bytes, 1));
    if (!*memory)
        return fail(MPI_ERR_NO_MEM, "out of memory: %zu bytes for %s were refused", bytes, purpose);
    return MPI_SUCCESS;
}
