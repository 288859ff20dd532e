#include "bindings/adapted.h"

#include <stdarg.h>

#include "base/error.h"
#include "base/table.h"
#include "bindings/fortran.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

/* The user's functions and state, as the state of ours. Only a request's is ever freed: nothing says when a keyval has
 * gone, and a representation never does. */
struct kept {
    enum language language;
    void *functions[3];
    void *state;
};

static struct kept *keep(enum language language, void *first, void *second, void *third, void *state)
{
    struct kept *kept = allocate(sizeof *kept);
    *kept = (struct kept){language, {first, second, third}, state};
    return kept;
}

/* Fortran takes every argument by address, and its last one is the result. */
typedef void fortran_procedure(void *, void *, void *, void *, void *, void *, void *);

static int call_fortran(void *procedure, size_t count, ...)
{
    int ierror = 0;
    void *arguments[7] = {0};
    va_list given;
    va_start(given, count);
    for (size_t i = 0; i < count; i++)
        arguments[i] = va_arg(given, void *);
    va_end(given);
    arguments[count] = &ierror;
    ((fortran_procedure *)procedure)(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5],
                                     arguments[6]);
    return error_in(ierror);
}

#define CALL_FORTRAN(procedure, ...) call_fortran(procedure, LENGTH_OF(((void *[]){__VA_ARGS__})), __VA_ARGS__)

static int copy_attribute(void *object, int keyval, struct kept *kept, void *old, void **copy, int *flag)
{
    int handle = handle_out(object);
    *flag = false;
    if (!kept->functions[0])
        return MPI_SUCCESS;
    if (kept->language == IN_C)
        return error_in(((int (*)(int, int, void *, void *, void *, int *))kept->functions[0])(
            handle, keyval, kept->state, old, copy, flag));
    MPI_Aint value = attribute_out(old), copied = 0; /* the low half of each serves as a plain integer */
    int code = CALL_FORTRAN(kept->functions[0], &handle, &keyval, &kept->state, &value, &copied, flag);
    *copy = attribute_in(kept->language == IN_OLD_FORTRAN ? (int)copied : copied);
    return code;
}

static int delete_attribute(void *object, int keyval, void *attribute, struct kept *kept)
{
    int handle = handle_out(object);
    if (!kept->functions[1])
        return MPI_SUCCESS;
    if (kept->language == IN_C)
        return error_in(
            ((int (*)(int, int, void *, void *))kept->functions[1])(handle, keyval, attribute, kept->state));
    return CALL_FORTRAN(kept->functions[1], &handle, &keyval, &(MPI_Aint){attribute_out(attribute)}, &kept->state);
}

int adapted_Comm_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state)
{
    return MPI_Comm_create_keyval((void *)copy_attribute, (void *)delete_attribute, keyval,
                                  keep(language, copy, discard, NULL, state));
}

int adapted_Type_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state)
{
    return MPI_Type_create_keyval((void *)copy_attribute, (void *)delete_attribute, keyval,
                                  keep(language, copy, discard, NULL, state));
}

int adapted_Win_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state)
{
    return MPI_Win_create_keyval((void *)copy_attribute, (void *)delete_attribute, keyval,
                                 keep(language, copy, discard, NULL, state));
}

int adapted_Keyval_create(enum language language, void *copy, void *discard, int *keyval, void *state)
{
    return adapted_Comm_create_keyval(language == IN_C ? IN_C : IN_OLD_FORTRAN, copy, discard, keyval, state);
}

int convert_attribute(enum language language, int code, int keyval, void *value, const int *flag)
{
    void **attribute = value;
    bool is_predefined =
        (keyval >= MPI_TAG_UB && keyval <= MPI_UNIVERSE_SIZE) || (keyval > MPI_WIN_BASE && keyval <= MPI_WIN_MODEL);
    if (code != MPI_SUCCESS || !*flag || !is_predefined)
        return code;
    MPI_Aint own = keyval == MPI_WIN_SIZE ? *(MPI_Aint *)*attribute : *(int *)*attribute, foreign = own;
    if (keyval == MPI_IO || keyval == MPI_HOST)
        foreign = rank_out((int)own);
    else if (keyval == MPI_LASTUSEDCODE)
        foreign = error_out((int)own);
    else if (keyval == MPI_WIN_CREATE_FLAVOR)
        foreign = flavor_out((int)own);
    else if (keyval == MPI_WIN_MODEL)
        foreign = model_out((int)own);
    if (language != IN_C || foreign != own)
        *attribute = cell_holding(foreign);
    return code;
}

static int query_request(void *state, MPI_Status *status)
{
    struct kept *kept = state;
    foreign_status foreign = {0};
    status_out(&foreign, status);
    int code = kept->language == IN_C ? error_in(((int (*)(void *, void *))kept->functions[0])(kept->state, &foreign))
                                      : CALL_FORTRAN(kept->functions[0], &kept->state, &foreign);
    status_in(status, &foreign);
    return code;
}

static int release_request(void *state)
{
    struct kept kept = *(struct kept *)state;
    free(state);
    if (!kept.functions[1])
        return MPI_SUCCESS;
    return kept.language == IN_C ? error_in(((int (*)(void *))kept.functions[1])(kept.state))
                                 : CALL_FORTRAN(kept.functions[1], &kept.state);
}

static int cancel_request(void *state, int is_complete)
{
    struct kept *kept = state;
    return kept->language == IN_C ? error_in(((int (*)(void *, int))kept->functions[2])(kept->state, is_complete))
                                  : CALL_FORTRAN(kept->functions[2], &kept->state, &is_complete);
}

int adapted_Grequest_start(enum language language, void *query, void *release, void *cancel, void *state,
                           MPI_Request *request)
{
    return MPI_Grequest_start(query ? query_request : NULL, release_request, cancel ? cancel_request : NULL,
                              keep(language, query, release, cancel, state), request);
}

#ifndef WEFT_MPICH_DIALECT
/* A few procedures and states come again and again, so equal ones share their record. */
static struct kept *keep_once(void *procedure, void *state)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct table known;
    struct table_key key = {(uintptr_t)procedure, (uintptr_t)state};
    pthread_mutex_lock(&lock);
    struct kept *kept = table_get(&known, key);
    if (!kept)
        table_set(&known, key, kept = keep(IN_FORTRAN, procedure, NULL, NULL, state));
    pthread_mutex_unlock(&lock);
    return kept;
}

static int run_step(MPI_Request request, void *state)
{
    struct kept kept = *(struct kept *)state;
    return CALL_FORTRAN(kept.functions[0], &(int){Request_out(request)}, &kept.state);
}

int adapted_Register_grequest(enum language language UNUSED, MPI_Request request, MPI_Comm comm, void *step,
                              void *state)
{
    return MPIX_Register_grequest(request, comm, run_step, keep_once(step, state));
}

static int run_call(void *state)
{
    struct kept kept = *(struct kept *)state;
    return CALL_FORTRAN(kept.functions[0], &kept.state);
}

int adapted_Schedule_call(enum language language UNUSED, MPIX_Schedule schedule, void *function, void *state)
{
    return MPIX_Schedule_call(schedule, run_call, keep_once(function, state));
}

void *keep_continuation(void *callback, void *state)
{
    return keep(IN_FORTRAN, callback, NULL, NULL, state);
}

int run_continuation(int error, void *state)
{
    struct kept kept = *(struct kept *)state;
    free(state);
    return CALL_FORTRAN(kept.functions[0], &error, &kept.state);
}
#endif

/* A count fits either width, in a register or at its address. */
static int convert_data(int direction, void *memory, MPI_Datatype type, MPI_Count count, void *stored,
                        MPI_Offset position, struct kept *kept)
{
    int handle = handle_out(type);
    if (kept->language == IN_C)
        return ((int (*)(void *, int, MPI_Count, void *, MPI_Offset, void *))kept->functions[direction])(
            memory, handle, count, stored, position, kept->state);
    return CALL_FORTRAN(kept->functions[direction], memory, &handle, &count, stored, &position, &kept->state);
}

static int read_large(void *memory, MPI_Datatype type, MPI_Count count, void *stored, MPI_Offset position, void *state)
{
    return convert_data(0, memory, type, count, stored, position, state);
}

static int write_large(void *memory, MPI_Datatype type, MPI_Count count, void *stored, MPI_Offset position, void *state)
{
    return convert_data(1, memory, type, count, stored, position, state);
}

static int read_data(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset position, void *state)
{
    return read_large(memory, type, count, stored, position, state);
}

static int write_data(void *memory, MPI_Datatype type, int count, void *stored, MPI_Offset position, void *state)
{
    return write_large(memory, type, count, stored, position, state);
}

static int get_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    struct kept *kept = state;
    int handle = handle_out(type);
    return kept->language == IN_C ? ((int (*)(int, MPI_Aint *, void *))kept->functions[2])(handle, extent, kept->state)
                                  : CALL_FORTRAN(kept->functions[2], &handle, extent, &kept->state);
}

static bool converts(const void *function)
{
    return function && function != (void *)mpi_conversion_fn_null_ && function != (void *)mpi_conversion_fn_null_c_;
}

int register_datarep(bool is_large, enum language language, const char *name, void *read, void *write, void *extent,
                     void *state)
{
    struct kept *kept = keep(language, read, write, extent, state);
    MPI_Datarep_extent_function *measure = extent ? get_extent : NULL;
    return is_large ? MPI_Register_datarep_c(name, converts(read) ? read_large : NULL,
                                             converts(write) ? write_large : NULL, measure, kept)
                    : MPI_Register_datarep(name, converts(read) ? read_data : NULL, converts(write) ? write_data : NULL,
                                           measure, kept);
}

/* An array's integers end in its order. Before that, a darray has its distributions, their arguments and its grid. */
int convert_contents(int code, MPI_Datatype type, int integers[])
{
    MPI_Count count, others;
    int combiner;
    TRY(code);
    TRY(MPI_Type_get_envelope_c(type, &count, &others, &others, &others, &combiner));
    if (combiner != MPI_COMBINER_SUBARRAY && combiner != MPI_COMBINER_DARRAY)
        return MPI_SUCCESS;
    int *order = &integers[count - 1];
    *order = order_out(*order);
    for (ptrdiff_t dimensions = combiner == MPI_COMBINER_DARRAY ? integers[2] : 0, i = 0; i < dimensions; i++) {
        order[i - 3 * dimensions] = distribution_out(order[i - 3 * dimensions]);
        order[i - 2 * dimensions] = darg_out(order[i - 2 * dimensions]);
    }
    return MPI_SUCCESS;
}

int get_upper_bound(MPI_Datatype type, MPI_Aint *bound)
{
    MPI_Aint lower;
    TRY(MPI_Type_get_extent(type, &lower, bound));
    *bound += lower;
    return MPI_SUCCESS;
}

/* Of MPICH's neighbourhoods, Weft knows those that share a folder. The ranks of a node surely do. */
int adapted_Comm_split_type(enum language language UNUSED, MPI_Comm comm, int type, int key, MPI_Info info,
                            MPI_Comm *made)
{
#ifdef WEFT_MPICH_DIALECT
    char folder[MPI_MAX_INFO_VAL + 1] = "";
    if (type == SPLIT_BY_NEIGHBOURHOOD && info != MPI_INFO_NULL)
        MPI_Info_get(info, "nbhd_common_dirname", MPI_MAX_INFO_VAL, folder, &(int){0});
    if (type == SPLIT_BY_NEIGHBOURHOOD)
        type = access(folder, F_OK) == 0 ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED;
#endif
    return MPI_Comm_split_type(comm, type, key, info, made);
}

int adapted_Type_get_name(enum language language UNUSED, MPI_Datatype type, char *name, int *length)
{
    if (type != MARKER_LB && type != MARKER_UB)
        return MPI_Type_get_name(type, name, length);
    *length = snprintf(name, MPI_MAX_OBJECT_NAME, type == MARKER_LB ? "MPI_LB" : "MPI_UB");
    return MPI_SUCCESS;
}

int create_struct(int count, const int lengths[], const MPI_Aint displacements[], MPI_Datatype types[],
                  MPI_Datatype *made)
{
    MPI_Aint lower = INTPTR_MAX, upper = INTPTR_MIN, own_lower, own_extent;
    MPI_Datatype nothing = MPI_DATATYPE_NULL, unmarked;
    for (int i = 0; types && displacements && i < count; i++) {
        if (types[i] != MARKER_LB && types[i] != MARKER_UB)
            continue;
        lower = types[i] == MARKER_LB && displacements[i] < lower ? displacements[i] : lower;
        upper = types[i] == MARKER_UB && displacements[i] > upper ? displacements[i] : upper;
        if (nothing == MPI_DATATYPE_NULL)
            TRY(MPI_Type_contiguous(0, MPI_BYTE, &nothing));
        types[i] = nothing;
    }
    if (nothing == MPI_DATATYPE_NULL)
        return MPI_Type_create_struct(count, lengths, displacements, types, made);

    TRY(MPI_Type_create_struct(count, lengths, displacements, types, &unmarked));
    MPI_Type_get_extent(unmarked, &own_lower, &own_extent);
    lower = lower == INTPTR_MAX ? own_lower : lower;
    int code =
        MPI_Type_create_resized(unmarked, lower, (upper == INTPTR_MIN ? own_lower + own_extent : upper) - lower, made);
    MPI_Type_free(&unmarked);
    MPI_Type_free(&nothing);
    return code;
}

/* These leave a null communicator for the call itself to complain of. */
int count_peers(MPI_Comm comm)
{
    int is_inter = false, count = 0;
    if (comm != MPI_COMM_NULL && MPI_Comm_test_inter(comm, &is_inter) == MPI_SUCCESS)
        (is_inter ? MPI_Comm_remote_size : MPI_Comm_size)(comm, &count);
    return count;
}

int count_neighbours(MPI_Comm comm, bool outgoing)
{
    int kind = MPI_UNDEFINED, rank, counts[2] = {0, 0};
    if (comm != MPI_COMM_NULL)
        MPI_Topo_test(comm, &kind);
    if (kind == MPI_DIST_GRAPH)
        MPI_Dist_graph_neighbors_count(comm, &counts[false], &counts[true], &(int){0});
    else if (kind == MPI_GRAPH && MPI_Comm_rank(comm, &rank) == MPI_SUCCESS)
        MPI_Graph_neighbors_count(comm, rank, &counts[outgoing]);
    else if (kind == MPI_CART && MPI_Cartdim_get(comm, &counts[outgoing]) == MPI_SUCCESS)
        counts[outgoing] *= 2;
    return counts[outgoing];
}

bool is_root(MPI_Comm comm, int root)
{
    int rank;
    return comm != MPI_COMM_NULL && MPI_Comm_rank(comm, &rank) == MPI_SUCCESS && rank == root;
}
