/* A predefined handle is its own number. Others count up from there and are kept in a table each way, so that a
 * program that converts no handle pays nothing. */
#include "base/handle_numbers.h"

#include "base/table.h"

#include <limits.h>
#include <pthread.h>

enum { FIRST_NUMBER = 0x2000 }; /* above the ABI's range and MPIX_COMM_ENDPOINTS */

_Atomic size_t numbered_handles;

static pthread_mutex_t numbers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct table numbers_by_handle;
static struct table handles_by_number;
static uintptr_t latest_number = FIRST_NUMBER - 1;

/* Needs the lock. Relaxed: see handle_forget(). */
static void publish_count(void)
{
    atomic_store_explicit(&numbered_handles, numbers_by_handle.count, memory_order_relaxed);
}

int handle_to_number(void *handle)
{
    if (handle_is_predefined(handle))
        return (int)(uintptr_t)handle;
    pthread_mutex_lock(&numbers_lock);
    uintptr_t number = (uintptr_t)table_get(&numbers_by_handle, table_key_of((uintptr_t)handle));
    if (!number) {
        do
            latest_number = latest_number == INT_MAX ? FIRST_NUMBER : latest_number + 1;
        while (table_get(&handles_by_number, table_key_of(latest_number)));
        number = latest_number;
        table_set(&numbers_by_handle, table_key_of((uintptr_t)handle), (void *)number);
        table_set(&handles_by_number, table_key_of(number), handle);
        publish_count();
    }
    pthread_mutex_unlock(&numbers_lock);
    return (int)number;
}

void *handle_from_number(int number)
{
    if (handle_is_predefined((void *)(intptr_t)number))
        return (void *)(intptr_t)number;
    pthread_mutex_lock(&numbers_lock);
    void *handle = table_get(&handles_by_number, table_key_of((uint64_t)number));
    pthread_mutex_unlock(&numbers_lock);
    return handle;
}

void handle_drop_number(const void *handle)
{
    pthread_mutex_lock(&numbers_lock);
    uintptr_t number = (uintptr_t)table_get(&numbers_by_handle, table_key_of((uintptr_t)handle));
    if (number) {
        table_remove(&numbers_by_handle, table_key_of((uintptr_t)handle));
        table_remove(&handles_by_number, table_key_of(number));
        publish_count();
    }
    pthread_mutex_unlock(&numbers_lock);
}
