/* Memory checkers see only what this process writes, and AddressSanitizer only what goes through libc. So under one of
 * them no other process copies into ours, and what we write into a user's buffer is shown to it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the program runs under Valgrind's memcheck or AddressSanitizer. Set when the library is loaded. */
extern bool memory_is_checked;

/* Whether it runs under any sanitizer or Valgrind tool, which all take a stack to stay with its thread. */
extern bool stacks_are_checked;

/* Only if memory is checked. It can serve as a run_visitor. */
void checkers_show_write(void *unused, char *start, size_t bytes);
