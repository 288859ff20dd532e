#include "bindings/sections.h"

static MPI_Count extent_of(struct dimension dimension)
{
    return dimension.upper - dimension.lower + 1;
}

static MPI_Count stride_of(const struct descriptor *array, int dimension)
{
    return array->dimensions[dimension].stride * (MPI_Count)max_size((size_t)array->span, array->element_bytes);
}

/* An array that is empty, or of assumed size, has an extent below 1. */
bool dimensions_have_gaps(const struct descriptor *array)
{
    bool found = false;
    for (MPI_Count bytes = (MPI_Count)array->element_bytes, i = 0; i < array->rank;
         bytes *= extent_of(array->dimensions[i++])) {
        if (extent_of(array->dimensions[i]) < 1)
            return false;
        found |= extent_of(array->dimensions[i]) > 1 && stride_of(array, (int)i) != bytes;
    }
    return found;
}

static MPI_Count count_elements(const struct descriptor *array, int dimensions)
{
    return dimensions == 0 ? 1 : extent_of(array->dimensions[dimensions - 1]) * count_elements(array, dimensions - 1);
}

/* The first `count` items of a slice with that many dimensions: some whole slices of one less, and a part of the next.
 */
static MPI_Datatype describe(const struct descriptor *array, int dimensions, MPI_Datatype item, MPI_Count per_element,
                             MPI_Count count)
{
    MPI_Datatype parts[2], whole;
    if (dimensions == 0) {
        PMPI_Type_contiguous_c(count, item, &whole);
        return whole;
    }
    MPI_Count per_slice = per_element * count_elements(array, dimensions - 1),
              stride = stride_of(array, dimensions - 1);
    MPI_Datatype slice = describe(array, dimensions - 1, item, per_element, per_slice);
    PMPI_Type_create_hvector_c(count / per_slice, 1, stride, slice, &parts[0]);
    PMPI_Type_free(&slice);
    if (count % per_slice == 0)
        return parts[0];
    parts[1] = describe(array, dimensions - 1, item, per_element, count % per_slice);
    PMPI_Type_create_struct_c(2, (MPI_Count[]){1, 1}, (MPI_Count[]){0, count / per_slice * stride}, parts, &whole);
    PMPI_Type_free(&parts[0]);
    PMPI_Type_free(&parts[1]);
    return whole;
}

static struct section *add_section(struct sections *sections, const struct descriptor *array, MPI_Datatype item,
                                   MPI_Count per_element, MPI_Count count)
{
    struct section *section = &sections->list[sections->count++];
    *section = (struct section){.type = describe(array, array->rank, item, per_element, count), .base = array->base};
    PMPI_Type_commit(&section->type);
    return section;
}

static void refuse(struct sections *sections, int error_class, const char *reason)
{
    PMPI_Add_error_code(error_class, &sections->error);
    PMPI_Add_error_string(sections->error, reason);
    PMPI_Comm_call_errhandler(MPI_COMM_SELF, sections->error);
}

bool section_retype(struct sections *sections, const struct descriptor *array, bool is_written, MPI_Count count,
                    MPI_Datatype *type, void **base)
{
    MPI_Count lower, extent, true_extent, element_bytes = (MPI_Count)array->element_bytes;
    if (count <= 0 || *type == MPI_DATATYPE_NULL || PMPI_Type_get_extent_c(*type, &lower, &extent) != MPI_SUCCESS)
        return false;
    PMPI_Type_get_true_extent_c(*type, &lower, &true_extent);
    if (extent > 0 && (__int128)(count - 1) * extent + lower + true_extent >
                          (__int128)count_elements(array, array->rank) * element_bytes) {
        refuse(sections, MPI_ERR_COUNT, "the count and the datatype reach past the end of the array section");
        return false;
    }
    if (extent <= 0 || element_bytes % extent != 0 || lower < 0 || lower + true_extent > extent) {
        *base = section_stage(sections, array, is_written);
        return false;
    }
    *type = add_section(sections, array, *type, element_bytes / extent, count)->type;
    return true;
}

void *section_stage(struct sections *sections, const struct descriptor *array, bool is_written)
{
    MPI_Count bytes = count_elements(array, array->rank) * (MPI_Count)array->element_bytes;
    if (sections->lifetime == UNTIL_WHO_KNOWS) {
        refuse(sections, MPI_ERR_BUFFER,
               "this array section has gaps and must be copied, which only a blocking or a "
               "nonblocking call can do; pass a contiguous array");
        return NULL;
    }
    struct section *section = add_section(sections, array, MPI_BYTE, (MPI_Count)array->element_bytes, bytes);
    *section = (struct section){section->type, section->base, allocate((size_t)bytes), bytes, is_written};
    PMPI_Pack_c(section->base, 1, section->type, section->staging, bytes, &(MPI_Count){0}, MPI_COMM_SELF);
    return section->staging;
}

static void close_sections(struct sections *sections)
{
    for (struct section *section = sections->list; section < sections->list + sections->count; section++) {
        if (section->is_written)
            PMPI_Unpack_c(section->staging, section->bytes, &(MPI_Count){0}, section->base, 1, section->type,
                          MPI_COMM_SELF);
        PMPI_Type_free(&section->type);
        free(section->staging);
    }
}

/* A generalized request, which completes when the call's own has and the copies are back. */
struct staged_call {
    struct sections sections;
    MPI_Request request;
    MPI_Status status;
    int error;
};

static int step(MPI_Request outer, void *state)
{
    struct staged_call *call = state;
    int is_done = false;
    call->error = PMPI_Test(&call->request, &is_done, &call->status);
    if (!is_done && call->error == MPI_SUCCESS)
        return MPI_SUCCESS;
    close_sections(&call->sections);
    return PMPI_Grequest_complete(outer);
}

static int query(void *state, MPI_Status *status)
{
    *status = ((struct staged_call *)state)->status;
    return ((struct staged_call *)state)->error;
}

static int release(void *state)
{
    free(state);
    return MPI_SUCCESS;
}

static int cancel(void *state, int is_complete)
{
    return is_complete ? MPI_SUCCESS : PMPI_Cancel(&((struct staged_call *)state)->request);
}

int sections_end(struct sections *sections, int code, MPI_Request *request)
{
    bool has_copies = false;
    for (int i = 0; i < sections->count; i++)
        has_copies |= sections->list[i].staging != NULL;
    if (code != MPI_SUCCESS || !has_copies || !request) {
        close_sections(sections);
        return code;
    }
    struct staged_call *call = allocate(sizeof *call);
    *call = (struct staged_call){.sections = *sections, .request = *request};
    code = PMPI_Grequest_start(query, release, cancel, call, request);
    return code == MPI_SUCCESS ? PMPIX_Register_grequest(*request, MPI_COMM_SELF, step, call) : code;
}
