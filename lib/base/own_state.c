#include "base/own_state.h"

#include "base/memory.h"
#include "base/table.h"
#include "base/thread.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t versions_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table versions; /* by the process's state and the rank's endpoint */

void *own_state(void *shared, const void *initial, size_t bytes)
{
    const struct endpoint *rank = thread_world_rank();
    if (!rank)
        return shared;
    struct table_key key = {(uintptr_t)shared, (uintptr_t)rank};
    pthread_mutex_lock(&versions_lock);
    void *version = table_get(&versions, key);
    if (!version) {
        version = allocate(bytes);
        memcpy(version, initial, bytes);
        table_set(&versions, key, version);
    }
    pthread_mutex_unlock(&versions_lock);
    return version;
}
