/* A predefined handle is its own number. The others index a directory of pages, which are never moved or freed.
 * Each thread keeps some spare numbers, so threads that convert requests at once share nothing. */
#include "base/handle_numbers.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/thread.h"

#include <pthread.h>

enum {
    PAGE_NUMBERS = 0x2000,
    FIRST_NUMBER = PAGE_NUMBERS, /* above the ABI's range and MPIX_COMM_ENDPOINTS */
    NUMBER_LIMIT = 1 << 26,      /* below MPICH's handles, so that its ABI can use the same numbers */
    BATCH = SPARE_NUMBERS / 2,
};

typedef _Atomic(void *) place;

static _Atomic(place *) pages[NUMBER_LIMIT / PAGE_NUMBERS];

static struct {
    pthread_mutex_t lock;
    int next_unused;
    int *returned;
    size_t returned_count;
    size_t room;
} store = {.lock = PTHREAD_MUTEX_INITIALIZER, .next_unused = FIRST_NUMBER};

/* NULL if its page was never made. */
static place *place_of(int number)
{
    place *page = atomic_load_explicit(&pages[number / PAGE_NUMBERS], memory_order_acquire); /* from take_unused() */
    return likely(page) ? &page[number % PAGE_NUMBERS] : NULL;
}

static int take_unused(void)
{
    if (store.next_unused == NUMBER_LIMIT)
        die("%d handles have been converted to integers and not freed, which is the limit",
            NUMBER_LIMIT - FIRST_NUMBER);
    if (store.next_unused % PAGE_NUMBERS == 0)
        atomic_store(&pages[store.next_unused / PAGE_NUMBERS], allocate_lines(PAGE_NUMBERS * sizeof(place)));
    return store.next_unused++;
}

static COLD void take_batch(struct thread *self)
{
    pthread_mutex_lock(&store.lock);
    while (self->spare_number_count < BATCH)
        self->spare_numbers[self->spare_number_count++] =
            store.returned_count > 0 ? store.returned[--store.returned_count] : take_unused();
    pthread_mutex_unlock(&store.lock);
}

static COLD void return_batch(struct thread *self)
{
    pthread_mutex_lock(&store.lock);
    if (store.returned_count + BATCH > store.room) {
        store.room = 2 * store.room + BATCH;
        store.returned = reallocate(store.returned, store.room, sizeof *store.returned);
    }
    while (self->spare_number_count > BATCH)
        store.returned[store.returned_count++] = self->spare_numbers[--self->spare_number_count];
    pthread_mutex_unlock(&store.lock);
}

/* The places are relaxed: a number reaches another thread through the program, which orders that itself. */

static void give_back(int number)
{
    struct thread *self = thread_self();
    atomic_store_explicit(place_of(number), NULL, memory_order_relaxed);
    if (unlikely(self->spare_number_count == SPARE_NUMBERS))
        return_batch(self);
    self->spare_numbers[self->spare_number_count++] = number;
}

static ALWAYS_INLINE int number_handle(void *handle, bool is_shared)
{
    if (handle_is_predefined(handle))
        return (int)(uintptr_t)handle;
    struct handle_number *kept = handle;
    int earlier = atomic_load_explicit(&kept->value, memory_order_acquire); /* with its place, from the stores below */
    if (earlier)
        return earlier;
    struct thread *self = thread_self();
    if (unlikely(self->spare_number_count == 0))
        take_batch(self);
    int number = self->spare_numbers[--self->spare_number_count];
    atomic_store_explicit(place_of(number), handle, memory_order_relaxed);
    if (!is_shared) {
        atomic_store_explicit(&kept->value, number, memory_order_release);
    } else if (!atomic_compare_exchange_strong(&kept->value, &earlier, number)) {
        give_back(number);
        return earlier;
    }
    return number;
}

int handle_to_number(void *handle)
{
    return number_handle(handle, true);
}

int unshared_handle_to_number(void *handle)
{
    return number_handle(handle, false);
}

void *handle_from_number(int number)
{
    if (handle_is_predefined((void *)(intptr_t)number))
        return (void *)(intptr_t)number;
    place *found = (unsigned)number < NUMBER_LIMIT ? place_of(number) : NULL;
    return found ? atomic_load_explicit(found, memory_order_relaxed) : NULL;
}

void handle_drop_number(struct handle_number *number)
{
    give_back(atomic_load_explicit(&number->value, memory_order_relaxed));
    atomic_store_explicit(&number->value, 0, memory_order_relaxed);
}
