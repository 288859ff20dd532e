/* For callbacks_arrive.F90. */
#include <malloc.h>

long long heap_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
#else
    struct mallinfo heap = mallinfo();
#endif
    return (long long)heap.uordblks + (long long)heap.hblkhd;
}
