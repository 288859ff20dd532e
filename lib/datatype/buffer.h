/* A buffer is MPI's (address, count, datatype). Its data is a stream of bytes, any part of which can be moved alone. */
#pragma once

#include "datatype/datatype.h"

struct buffer {
    void *base; /* may be MPI_BOTTOM */
    MPI_Count count;
    struct datatype *type;
};

/* Not MPI_BOTTOM or MPI_IN_PLACE, which are checked in ways of their own. */
#define IS_PLAIN_ADDRESS(base) ((uintptr_t)(base) > (uintptr_t)MPI_IN_PLACE)

/* Refuses a count that is negative, or whose bytes or addresses overflow. */
int buffer_check_count(MPI_Count count, const struct datatype *type);

int buffer_resolve_any(const void *base, MPI_Count count, MPI_Datatype handle, struct buffer *buffer);

/* Checks a call's arguments: a committed type, a count that is not negative and does not overflow, a usable address. */
static ALWAYS_INLINE int buffer_resolve(const void *base, MPI_Count count, MPI_Datatype handle, struct buffer *buffer)
{
    uintptr_t slot = (uintptr_t)handle - FIRST_PREDEFINED_TYPE;
    if (likely(slot < PREDEFINED_TYPE_SLOTS && predefined_types[slot].committed && (uint64_t)count <= INT32_MAX &&
               IS_PLAIN_ADDRESS(base))) {
        *buffer = (struct buffer){(void *)base, count, &predefined_types[slot]};
        return MPI_SUCCESS;
    }
    struct buffer checked; /* apart, so that the caller's can stay in registers */
    TRY(buffer_resolve_any(base, count, handle, &checked));
    *buffer = checked;
    return MPI_SUCCESS;
}

static inline struct buffer buffer_of_bytes(const void *base, size_t bytes)
{
    return (struct buffer){(void *)base, (MPI_Count)bytes, datatype_predefined(MPI_BYTE)};
}

/* Adds as integers, since the base may be MPI_BOTTOM. */
static inline char *address_plus(const void *base, MPI_Count displacement)
{
    return (char *)((uintptr_t)base + (uintptr_t)displacement);
}

/* `count` elements, from element `first` on. */
static inline struct buffer buffer_slice(struct buffer buffer, MPI_Count first, MPI_Count count)
{
    return (struct buffer){address_plus(buffer.base, first * buffer.type->extent), count, buffer.type};
}

static inline size_t buffer_bytes(const struct buffer *buffer)
{
    return (size_t)(buffer->count * buffer->type->size);
}

static inline bool buffer_is_contiguous(const struct buffer *buffer)
{
    return likely(buffer->type->contiguous) || (buffer->type->is_one_run && buffer->count == 1);
}

/* The first byte of a contiguous buffer. */
static inline char *buffer_start(const struct buffer *buffer)
{
    return address_plus(buffer->base, buffer->type->true_lb);
}

/* The memory that the elements touch: *bytes from base + *lowest. */
void buffer_span(const struct buffer *buffer, MPI_Count *lowest, size_t *bytes);

/* Each moves `bytes` of the stream from `offset` on, which may lie inside an element. Seeking never walks the data. */
void buffer_pack(const struct buffer *from, size_t offset, void *packed, size_t bytes);
void buffer_unpack(const struct buffer *to, size_t offset, const void *packed, size_t bytes);
void buffer_copy(const struct buffer *from, const struct buffer *to, size_t offset, size_t bytes);

/* Calls `visit` for each run of adjacent bytes in that part of the stream, in order. It touches no data itself. */
typedef void run_visitor(void *state, char *start, size_t bytes);
void buffer_visit_runs(const struct buffer *buffer, size_t offset, size_t bytes, run_visitor *visit, void *state);

/* The same in fewer calls: each tells of `count` runs that start `stride` apart. Runs that touch may come apart. */
typedef void strided_visitor(void *state, char *start, size_t bytes, size_t count, MPI_Count stride);
void buffer_visit_strides(const struct buffer *buffer, size_t offset, size_t bytes, strided_visitor *visit,
                          void *state);
