/* The functions of a program or library, by address. libdw itself reads the whole table of symbols for each question.
 */
#pragma once

#include <stdint.h>

struct Dwfl_Module;
struct function_index;

/* It lasts as long as the module. */
struct function_index *function_index_of(struct Dwfl_Module *module);

/* The symbol of the function that holds the address, or NULL. */
const char *function_index_find(const struct function_index *index, uint64_t address, uint64_t *offset);

/* 0 if there is no such function. */
uint64_t function_index_start_of(const struct function_index *index, const char *symbol);
