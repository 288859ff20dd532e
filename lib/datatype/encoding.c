/* A committed type as bytes: a predefined one is its handle, and any other a summary followed by its layout. */
#include "base/memory.h"
#include "datatype/datatype.h"

#include <string.h>

struct summary {
    MPI_Count size;
    MPI_Count lb;
    MPI_Count extent;
    MPI_Count true_lb;
    MPI_Count true_extent;
    uint32_t basic; /* its handle, or 0 */
    uint32_t contiguous;
};

size_t datatype_encoded_bytes(const struct datatype *type)
{
    return type->predefined ? sizeof type->handle : sizeof(struct summary) + type->layout.length * sizeof(struct loop);
}

void datatype_encode(const struct datatype *type, void *encoded)
{
    if (type->predefined) {
        memcpy(encoded, &type->handle, sizeof type->handle);
        return;
    }
    struct summary summary = {.size = type->size,
                              .lb = type->lb,
                              .extent = type->extent,
                              .true_lb = type->true_lb,
                              .true_extent = type->true_extent,
                              .basic = type->basic ? (uint32_t)(uintptr_t)type->basic->handle : 0,
                              .contiguous = type->contiguous};
    memcpy(encoded, &summary, sizeof summary);
    memcpy((char *)encoded + sizeof summary, type->layout.loops, type->layout.length * sizeof(struct loop));
}

struct datatype *datatype_decode(const void *encoded, size_t bytes)
{
    if (bytes == sizeof(MPI_Datatype)) {
        MPI_Datatype handle;
        memcpy(&handle, encoded, sizeof handle);
        return datatype_predefined(handle);
    }
    struct summary summary;
    memcpy(&summary, encoded, sizeof summary);
    size_t layout_bytes = bytes - sizeof summary;
    struct datatype *type = datatype_new();
    type->size = summary.size;
    type->lb = summary.lb;
    type->extent = summary.extent;
    type->true_lb = summary.true_lb;
    type->true_extent = summary.true_extent;
    type->basic = summary.basic ? datatype_predefined((MPI_Datatype)(uintptr_t)summary.basic) : NULL;
    type->contiguous = summary.contiguous;
    type->committed = true;
    type->layout.loops = memcpy(allocate(layout_bytes), (const char *)encoded + sizeof summary, layout_bytes);
    type->layout.length = layout_bytes / sizeof(struct loop);
    return type;
}
