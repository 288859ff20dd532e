#include "bindings/descriptor.h"

bool dimensions_have_gaps(const struct descriptor *array)
{
    bool found = false;
    ptrdiff_t slice_bytes = (ptrdiff_t)array->element_bytes;
    for (int i = 0; i < array->rank; i++) {
        ptrdiff_t extent = extent_of(array, i);
        if (extent < 1)
            return false;
        if (extent > 1 && stride_of(array, i) != slice_bytes)
            found = true;
        slice_bytes *= extent;
    }
    return found;
}
