/* Where in its source a program called MPI, by elfutils' libdw. Any thread may call. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

enum { CALL_FRAMES = 14, SOURCE_LINE_BYTES = 160 };

/* Return addresses, innermost first, and zero past the last. */
struct call_stack {
    uint64_t frames[CALL_FRAMES];
};

struct call_stack call_stack_here(void);

/* The innermost of them outside Weft's libraries, or 0. */
uint64_t program_frame(pid_t process, const struct call_stack *stack);

/* "solver.c:88", or without debugging information "relax+0x2f". Returns `text`, which is empty if nothing is known. */
char *source_line(pid_t process, uint64_t return_address, char text[SOURCE_LINE_BYTES]);
