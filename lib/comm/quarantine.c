/* A ring of freed objects, in which each newcomer pushes out the oldest. */
#include "comm/quarantine.h"

#include "base/compiler.h"

#include <stdlib.h>

enum { QUARANTINE_PLACES = 64 };

static _Atomic(void *) places[QUARANTINE_PLACES];
static _Atomic unsigned arrivals;

void quarantine(void *object)
{
    /* Relaxed: it only spreads the objects over the places. */
    unsigned place = atomic_fetch_add_explicit(&arrivals, 1, memory_order_relaxed) % QUARANTINE_PLACES;
    /* Orders the last use of an object before its free(), which follows the next exchange on the same place. */
    free(atomic_exchange_explicit(&places[place], object, memory_order_acq_rel));
}
