/* AddressSanitizer ends a program in which it is not the first library, lest another replace malloc(). Those that
 * mpiexec preloads do not. */
#include "bindings/export.h"

static const char *sanitizer_options(void)
{
    return "verify_asan_link_order=0";
}

EXPORT(sanitizer_options, __asan_default_options);
