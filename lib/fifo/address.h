/* An address names a FIFO, and so the endpoint whose inbox it is: (process, index) in one word that sorts that way. */
#pragma once

#include "base/compiler.h"
#include "base/settings.h"

typedef uint64_t address_t;

enum { ADDRESS_INDEX_BITS = 14, ADDRESS_PROCESS_BITS = 22 };
static_assert(MAX_FIFOS == 1 << ADDRESS_INDEX_BITS, "every FIFO has an address");
static_assert(MAX_PROCESSES == 1 << ADDRESS_PROCESS_BITS, "and so has every process");

static inline address_t address_of(int process, int index)
{
    return (address_t)process << ADDRESS_INDEX_BITS | (address_t)index;
}

static inline int address_process(address_t address)
{
    return (int)(address >> ADDRESS_INDEX_BITS);
}

static inline int address_index(address_t address)
{
    return (int)(address & (MAX_FIFOS - 1));
}
