#include "bindings/sections.h"

#include "base/error.h"
#include "bindings/section_copy.h"

#include <stdio.h>

static struct section *add_section(struct sections *sections)
{
    struct section *section = &sections->list[sections->count++];
    *section = (struct section){.type = MPI_DATATYPE_NULL};
    return section;
}

static void close_sections(struct sections *sections)
{
    for (int i = 0; i < sections->count; i++) {
        struct section *section = &sections->list[i];
        if (section->copy)
            section_copy_close(section->copy);
        if (section->type != MPI_DATATYPE_NULL)
            PMPI_Type_free(&section->type);
    }
}

/* The first `count` items of a slice with that many dimensions: whole slices of one less, and a part of the next. */
static MPI_Datatype describe(const struct descriptor *array, int dimensions, MPI_Datatype item, MPI_Count per_element,
                             MPI_Count count)
{
    MPI_Datatype parts[2], whole;
    if (dimensions == 0) {
        PMPI_Type_contiguous_c(count, item, &whole);
        return whole;
    }
    MPI_Count per_slice = per_element * count_elements(array, dimensions - 1);
    MPI_Count slices = count / per_slice, rest = count % per_slice, stride = stride_of(array, dimensions - 1);
    MPI_Datatype slice = describe(array, dimensions - 1, item, per_element, per_slice);
    PMPI_Type_create_hvector_c(slices, 1, stride, slice, &parts[0]);
    PMPI_Type_free(&slice);
    if (rest == 0)
        return parts[0];
    parts[1] = describe(array, dimensions - 1, item, per_element, rest);
    PMPI_Type_create_struct_c(2, (MPI_Count[]){1, 1}, (MPI_Count[]){0, slices * stride}, parts, &whole);
    PMPI_Type_free(&parts[0]);
    PMPI_Type_free(&parts[1]);
    return whole;
}

/* Whether items of the type, one after the other, fill whole elements. */
static bool fills_elements(const struct descriptor *array, MPI_Datatype type)
{
    MPI_Count size, lower, extent, true_lower, true_extent;
    PMPI_Type_size_c(type, &size);
    PMPI_Type_get_extent_c(type, &lower, &extent);
    PMPI_Type_get_true_extent_c(type, &true_lower, &true_extent);
    return size == extent && size == true_extent && true_lower == 0 && size % (MPI_Count)array->element_bytes == 0;
}

static void *copy_section(struct sections *sections, const struct descriptor *array, enum buffer_use use,
                          MPI_Datatype type)
{
    struct section *section = add_section(sections);
    if (sections->lifetime == UNTIL_LATER) {
        section->refusal = CANNOT_BE_COPIED;
        return NULL;
    }
    if (use == IS_READ || array->element_bytes == 0)
        section->copy = section_copy_open(array, COPY_IS_READ);
    else if (type != MPI_DATATYPE_NULL && fills_elements(array, type))
        section->copy = section_copy_open(array, COPY_GETS_ELEMENTS);
    else
        section->copy = section_copy_open(array, COPY_GETS_BYTES);
    return section_copy_data(section->copy);
}

struct data gapped_data(struct sections *sections, const struct descriptor *array, enum buffer_use use, MPI_Count count,
                        MPI_Datatype type)
{
    struct data data = {array->base, count, type};
    MPI_Count lower, extent, true_lower, true_extent, element_bytes = (MPI_Count)array->element_bytes;
    if (count <= 0 || type == MPI_DATATYPE_NULL || PMPI_Type_get_extent_c(type, &lower, &extent) != MPI_SUCCESS)
        return data;
    PMPI_Type_get_true_extent_c(type, &true_lower, &true_extent);

    MPI_Count item_end = true_lower + true_extent;
    __int128 wanted_bytes = (__int128)(count - 1) * extent + item_end;
    if (extent > 0 && wanted_bytes > count_bytes(array)) {
        struct section *section = add_section(sections);
        section->refusal = REACHES_PAST_THE_END;
        section->wanted_bytes = (double)wanted_bytes;
        section->bytes = (double)count_bytes(array);
        return data;
    }
    bool items_lie_within_elements =
        extent > 0 && extent <= element_bytes && element_bytes % extent == 0 && true_lower >= 0 && item_end <= extent;
    if (!items_lie_within_elements) {
        data.base = copy_section(sections, array, use, type);
        return data;
    }
    struct section *section = add_section(sections);
    section->type = describe(array, array->rank, type, element_bytes / extent, count);
    PMPI_Type_commit(&section->type);
    return (struct data){array->base, 1, section->type};
}

/* A rank that is not the root may pass any number as the datatype, so only a predefined one is asked for its size. */
void *gapped_blocks(struct sections *sections, const struct descriptor *array, enum buffer_use use, MPI_Datatype type)
{
    bool is_predefined = (uintptr_t)type > (uintptr_t)MPI_DATATYPE_NULL && (uintptr_t)type <= (uintptr_t)MPI_COMPLEX32;
    return copy_section(sections, array, use, is_predefined ? type : MPI_DATATYPE_NULL);
}

void gapped_memory(struct sections *sections)
{
    add_section(sections)->refusal = MUST_BE_CONTIGUOUS;
}

static int code_of_refusal(const struct section *section, const char *call)
{
    char message[MPI_MAX_ERROR_STRING];
    int error_class = MPI_ERR_BUFFER;
    if (section->refusal == REACHES_PAST_THE_END) {
        error_class = MPI_ERR_COUNT;
        snprintf(message, sizeof message, "%s: the count and the datatype span %.0f bytes of an array section of %.0f",
                 call, section->wanted_bytes, section->bytes);
    } else if (section->refusal == CANNOT_BE_COPIED) {
        snprintf(message, sizeof message,
                 "%s: this array section has gaps and must be copied, which only a blocking or a nonblocking call can "
                 "do; pass a contiguous array",
                 call);
    } else {
        snprintf(message, sizeof message, "%s: this array section has gaps; pass a contiguous array", call);
    }

    static int codes[MUST_BE_CONTIGUOUS + 1];
    return code_with_message(&codes[section->refusal], error_class, message);
}

int gapped_check(struct sections *sections, const char *call, struct owner owner)
{
    for (int i = 0; i < sections->count; i++) {
        if (sections->list[i].refusal != NOT_REFUSED) {
            int code = code_of_refusal(&sections->list[i], call);
            close_sections(sections);
            raise_on(owner, code);
            return code;
        }
    }
    return MPI_SUCCESS;
}

/* The state of a generalized request, which completes when the call's own has and the copies are back. */
struct pending_call {
    struct sections sections;
    MPI_Request request;
    MPI_Status status;
    int error;
};

static int finish(struct pending_call *call, MPI_Request outer)
{
    close_sections(&call->sections);
    return PMPI_Grequest_complete(outer);
}

static int step(MPI_Request outer, void *state)
{
    struct pending_call *call = state;
    int is_done = false;
    call->error = PMPI_Test(&call->request, &is_done, &call->status);
    if (!is_done && call->error == MPI_SUCCESS)
        return MPI_SUCCESS;
    return finish(call, outer);
}

static int query(void *state, MPI_Status *status)
{
    const struct pending_call *call = state;
    *status = call->status;
    return call->error;
}

static int release(void *state)
{
    free(state);
    return MPI_SUCCESS;
}

static int cancel(void *state, int is_complete)
{
    struct pending_call *call = state;
    return is_complete ? MPI_SUCCESS : PMPI_Cancel(&call->request);
}

static bool has_copies(const struct sections *sections)
{
    for (int i = 0; i < sections->count; i++)
        if (sections->list[i].copy)
            return true;
    return false;
}

static int finish_now(struct pending_call *call, MPI_Request outer)
{
    call->error = PMPI_Wait(&call->request, &call->status);
    return finish(call, outer);
}

static bool has_comm_self(void)
{
    int is_initialized, is_finalized;
    PMPI_Initialized(&is_initialized);
    PMPI_Finalized(&is_finalized);
    return is_initialized && !is_finalized;
}

/* On a communicator of this rank alone, which the request keeps alive. */
static int register_in_session_of(MPI_File file, struct pending_call *call, MPI_Request outer)
{
    MPI_Group everyone, alone;
    int rank;
    TRY(PMPI_File_get_group(file, &everyone));
    PMPI_Group_rank(everyone, &rank);
    PMPI_Group_incl(everyone, 1, &rank, &alone);
    MPI_Comm comm;
    int code = PMPI_Comm_create_from_group(alone, "weft.sections", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    PMPI_Group_free(&alone);
    PMPI_Group_free(&everyone);
    TRY(code);
    code = PMPIX_Register_grequest(outer, comm, step, call);
    PMPI_Comm_free(&comm);
    return code;
}

int gapped_end(struct sections *sections, int code, MPI_Request *request, struct owner owner)
{
    if (code != MPI_SUCCESS || !request || !has_copies(sections)) {
        close_sections(sections);
        return code;
    }
    struct pending_call *call = allocate(sizeof *call);
    *call = (struct pending_call){.sections = *sections, .request = *request};
    TRY(PMPI_Grequest_start(query, release, cancel, call, request));

    /* A flush completes a one-sided call too, and then its data must be in place. It needs nothing of the target. */
    if (owner.kind == OWNED_BY_WIN)
        return finish_now(call, *request);
    if (owner.kind == OWNED_BY_COMM && owner.handle != MPI_COMM_SELF)
        return PMPIX_Register_grequest(*request, owner.handle, step, call);
    if (has_comm_self())
        return PMPIX_Register_grequest(*request, MPI_COMM_SELF, step, call);
    if (owner.kind == OWNED_BY_FILE)
        return register_in_session_of(owner.handle, call, *request);
    return finish_now(call, *request); /* the receive of a message that has been matched */
}
