/* Two threads are often ordered by way of another process, which ThreadSanitizer cannot see. These tell it: what came
 * before a release of some address comes before what follows an acquire of it. In other builds they are nothing. */
#pragma once

#if defined(__SANITIZE_THREAD__)
#include <sanitizer/tsan_interface.h>
#define sanitizer_acquire(address) __tsan_acquire((void *)(address))
#define sanitizer_release(address) __tsan_release((void *)(address))
#else
#define sanitizer_acquire(address) ((void)(address))
#define sanitizer_release(address) ((void)(address))
#endif
