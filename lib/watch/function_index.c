#include "watch/function_index.h"

#include "base/memory.h"

#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

struct function {
    uint64_t start, end;
    const char *symbol;
    bool is_global;
};

struct function_index {
    size_t count;
    struct function functions[];
};

/* Of two names for one function, the global one comes last and is found. */
static int by_start(const void *first, const void *second)
{
    const struct function *one = first, *other = second;
    if (one->start != other->start)
        return one->start > other->start ? 1 : -1;
    return one->is_global - other->is_global;
}

struct function_index *function_index_of(Dwfl_Module *module)
{
    int symbols = dwfl_module_getsymtab(module);
    size_t room = symbols > 0 ? (size_t)symbols : 0;
    struct function_index *index = allocate(sizeof *index + room * sizeof *index->functions);
    index->count = 0;
    for (int i = 0; i < symbols; i++) {
        GElf_Sym entry;
        GElf_Addr start;
        const char *symbol = dwfl_module_getsym_info(module, i, &entry, &start, NULL, NULL, NULL);
        if (symbol && entry.st_size > 0 && GELF_ST_TYPE(entry.st_info) == STT_FUNC)
            index->functions[index->count++] =
                (struct function){start, start + entry.st_size, symbol, GELF_ST_BIND(entry.st_info) == STB_GLOBAL};
    }
    qsort(index->functions, index->count, sizeof *index->functions, by_start);
    return index;
}

const char *function_index_find(const struct function_index *index, uint64_t address, uint64_t *offset)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (index->functions[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0 || address >= index->functions[low - 1].end)
        return NULL;
    *offset = address - index->functions[low - 1].start;
    return index->functions[low - 1].symbol;
}

uint64_t function_index_start_of(const struct function_index *index, const char *symbol)
{
    for (size_t i = 0; i < index->count; i++)
        if (strcmp(index->functions[i].symbol, symbol) == 0)
            return index->functions[i].start;
    return 0;
}
