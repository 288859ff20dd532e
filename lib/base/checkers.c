#include "base/checkers.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"

// NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer's own entry point
__attribute__((weak, visibility("default"))) void __asan_storeN(void *start, intptr_t bytes);
// NOLINTEND(bugprone-reserved-identifier)

bool memory_is_checked;

__attribute__((constructor)) static void find_checkers(void)
{
#if !defined(__SANITIZE_ADDRESS__) /* a sanitized Weft shows all that it does, and its usual paths are what is tested  \
                                    */
    const char *preloaded = getenv("LD_PRELOAD");
    memory_is_checked = __asan_storeN || (preloaded && strstr(preloaded, "/vgpreload_memcheck"));
#endif
}

void checkers_show_write(void *unused UNUSED, char *start, size_t bytes)
{
    if (__asan_storeN)
        __asan_storeN(start, (intptr_t)bytes);
}
