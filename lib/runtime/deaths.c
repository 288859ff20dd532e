#include "runtime/deaths.h"

#include "base/memory.h"
#include "base/table.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

_Atomic int deaths_heard, deaths_settled;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int *in_order;
static struct table by_process; /* one more than its place, in place of a pointer */

int death_of(int process)
{
    pthread_mutex_lock(&lock);
    uintptr_t number = (uintptr_t)table_get(&by_process, table_key_of((uint64_t)process));
    pthread_mutex_unlock(&lock);
    return number ? (int)number - 1 : NO_DEATH;
}

int process_of_death(int death)
{
    pthread_mutex_lock(&lock);
    int process = in_order[death];
    pthread_mutex_unlock(&lock);
    return process;
}

void deaths_add(int process)
{
    pthread_mutex_lock(&lock);
    size_t count = (size_t)atomic_load(&deaths_heard) + 1;
    in_order = reallocate(in_order, count, sizeof *in_order);
    in_order[count - 1] = process;
    table_set(&by_process, table_key_of((uint64_t)process), (void *)count);
    atomic_store(&deaths_heard, (int)count);
    pthread_mutex_unlock(&lock);
}

void deaths_clear(void)
{
    atomic_store(&deaths_heard, 0);
    atomic_store(&deaths_settled, 0);
    free(in_order);
    in_order = NULL;
    table_clear(&by_process);
}
