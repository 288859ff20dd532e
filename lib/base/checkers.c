#include "base/checkers.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizers' own entry points
__attribute__((weak, visibility("default"))) void __asan_storeN(void *start, intptr_t bytes);
__attribute__((weak, visibility("default"))) void __tsan_init(void);
__attribute__((weak, visibility("default"))) void __msan_init(void);
// NOLINTEND(bugprone-reserved-identifier)

bool memory_is_checked;
bool stacks_are_checked;

__attribute__((constructor)) static void find_checkers(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    stacks_are_checked = __asan_storeN || __tsan_init || __msan_init || (preloaded && strstr(preloaded, "/vgpreload_"));
    /* A sanitized Weft shows all that it does, and its usual paths are what is tested. */
#if !defined(__SANITIZE_ADDRESS__)
    memory_is_checked = __asan_storeN || (preloaded && strstr(preloaded, "/vgpreload_memcheck"));
#endif
}

void checkers_show_write(void *unused UNUSED, char *start, size_t bytes)
{
    if (__asan_storeN)
        __asan_storeN(start, (intptr_t)bytes);
}
