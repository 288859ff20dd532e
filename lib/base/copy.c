#include "base/copy.h"

OUT_OF_LINE void copy_in_slices(char *to, const char *from, size_t bytes)
{
    bool must_go_backwards = (uintptr_t)to - (uintptr_t)from < bytes;
    size_t slice = must_go_backwards || bytes > LONGEST_STRING_COPY ? bytes : LONGEST_VECTOR_COPY;
    for (size_t done = 0; done < bytes; done += slice)
        memmove(to + done, from + done, min_size(slice, bytes - done));
}
