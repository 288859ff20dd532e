#include "net/directory.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "runtime/job.h"

#include <string.h>

struct directory *directory_create(void)
{
    struct directory *directory = allocate(sizeof *directory);
    *directory = (struct directory){.key = random_number(), .node = job.location.node, .bytes = sizeof *directory};
    return directory;
}

struct directory *directory_add(struct directory *directory, const struct ucp_address *address, size_t bytes)
{
    uint32_t length = (uint32_t)bytes;
    directory = reallocate(directory, directory->bytes + sizeof length + length, 1);
    char *entry = (char *)directory + directory->bytes;
    memcpy(entry, &length, sizeof length);
    memcpy(entry + sizeof length, address, length);
    directory->bytes += sizeof length + length;
    return directory;
}

int directory_publish(const struct directory *directory)
{
    return job_publish("workers", directory, directory->bytes);
}

struct directory *directory_fetch(int process)
{
    void *directory;
    size_t bytes;
    if (job_fetch(process, "workers", &directory, &bytes) != MPI_SUCCESS)
        die("the launcher has lost the network addresses of process %d", job_rank_of(process));
    return directory;
}

const struct ucp_address *directory_look_up(const struct directory *directory, address_t fifo)
{
    const char *entry = directory->entries;
    const char *end = (const char *)directory + directory->bytes;
    int index = 0;
    for (; entry < end; index++) {
        uint32_t length;
        memcpy(&length, entry, sizeof length);
        if (index == address_index(fifo))
            return (const void *)(entry + sizeof length);
        entry += sizeof length + length;
    }
    die("a malformed packet names FIFO %d of process %d, which has %d", address_index(fifo),
        job_rank_of(address_process(fifo)), index);
}
