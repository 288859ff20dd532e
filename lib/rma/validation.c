#include "rma/validation.h"

static bool lies_in_window(const struct window *window, uint64_t offset, const struct buffer *target)
{
    if (window->own.flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return true;
    MPI_Count lowest;
    size_t span;
    buffer_span(target, &lowest, &span);
    uint64_t start = offset + (uint64_t)lowest; /* one below 0 wraps round, to far beyond */
    uint64_t size = (uint64_t)window->own.size;
    return start <= size && span <= size - start;
}

static bool is_whole_elements(const struct datatype *type, size_t bytes)
{
    return type->basic && type->basic->size > 0 && bytes % (size_t)type->basic->size == 0;
}

static bool has_valid_op(const struct operation_head *head, const struct datatype *type)
{
    struct op *op;
    return is_whole_elements(type, head->bytes) && op_resolve((MPI_Op)(uintptr_t)head->op, &op) == MPI_SUCCESS &&
           op_check_for_accumulate(op, type) == MPI_SUCCESS;
}

static bool is_valid_swap(const struct operation_head *head, const struct buffer *target, size_t data_bytes)
{
    return head->op == 0 && head->token != NO_TOKEN && target->type->predefined && target->count == 1 &&
           buffer_is_contiguous(target) && head->bytes == buffer_bytes(target) && data_bytes == 2 * head->bytes;
}

bool operation_is_valid(const struct window *window, const struct operation_head *head, struct datatype *type,
                        size_t data_bytes)
{
    MPI_Count stream_bytes;
    if (!type || head->count <= 0 || __builtin_mul_overflow(head->count, type->size, &stream_bytes))
        return false;
    struct buffer target = {NULL, head->count, type};
    if (head->bytes == 0 || head->bytes > buffer_bytes(&target) || !lies_in_window(window, head->offset, &target))
        return false;
    switch (head->action) {
    case ACTION_PUT:
        return head->op == 0 && data_bytes <= head->bytes;
    case ACTION_GET:
        return head->op == 0;
    case ACTION_ACCUMULATE:
        return has_valid_op(head, type) && data_bytes <= head->bytes && is_whole_elements(type, data_bytes);
    case ACTION_READ:
        return head->op == (uintptr_t)MPI_NO_OP && is_whole_elements(type, head->bytes);
    case ACTION_SWAP:
        return is_valid_swap(head, &target, data_bytes);
    default:
        return false;
    }
}

bool data_fits_operation(const struct operation_head *head, const struct update *update, size_t served, size_t bytes)
{
    if (bytes > head->bytes - served)
        return false;
    return head->action == ACTION_PUT || is_whole_elements(update->target.type, bytes);
}
