/* Where in its source a program called MPI, by elfutils' libdw. Any thread may call. */
#pragma once

#include "fifo/wait_record.h"

#include <stdint.h>
#include <sys/types.h>

enum { SOURCE_LINE_BYTES = 160 };

/* Both go from the innermost outwards. The first returns how many it has stored. */
int return_addresses_here(uint64_t addresses[], int capacity);
struct call_stack call_stack_here(void);

/* The name, without its folder, of the program or library that holds the address; or empty. */
const char *module_file_at(pid_t process, uint64_t address);

/* The address of a function of that program or library, or 0. */
uint64_t function_beside(pid_t process, uint64_t address, const char *name);

/* The innermost return address outside Weft's libraries, or 0. */
uint64_t program_frame(pid_t process, const struct call_stack *stack);

/* "solver.c:88", or without debugging information "relax+0x2f". Returns `text`, which is empty if nothing is known. */
char *source_line(pid_t process, uint64_t return_address, char text[SOURCE_LINE_BYTES]);
