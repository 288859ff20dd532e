/* The calls that take more than converting each argument by itself. They get converted arguments, except for the
 * functions, which follow the conventions of the caller's language. */
#pragma once

#include "bindings/callbacks.h"

enum language { IN_C, IN_FORTRAN, IN_OLD_FORTRAN /* whose attributes are plain integers */ };

int adapted_Comm_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state);
int adapted_Type_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state);
int adapted_Win_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state);
int adapted_Keyval_create(enum language language, void *copy, void *discard, int *keyval, void *state);
int adapted_Grequest_start(enum language language, void *query, void *release, void *cancel, void *state,
                           MPI_Request *request);
int adapted_Register_grequest(enum language language, MPI_Request request, MPI_Comm comm, void *step, void *state);
int adapted_Schedule_call(enum language language, MPIX_Schedule schedule, void *function, void *state);

int run_continuation(int error, void *state);
void *keep_continuation(void *callback, void *state);
#define adapted_Continue(language, request, callback, state, ...)                                                      \
    MPIX_Continue(request, run_continuation, keep_continuation(callback, state), __VA_ARGS__)
#define adapted_Continueall(language, count, requests, callback, state, ...)                                           \
    MPIX_Continueall(count, requests, run_continuation, keep_continuation(callback, state), __VA_ARGS__)

int register_datarep(bool is_large, enum language language, const char *name, void *read, void *write, void *extent,
                     void *state);
#define adapted_Register_datarep(...) register_datarep(false, __VA_ARGS__)
#define adapted_Register_datarep_c(...) register_datarep(true, __VA_ARGS__)

/* Converts the value of a predefined attribute that a call has got. Returns `code`. */
int convert_attribute(enum language language, int code, int keyval, void *value, const int *flag);
#define GET_ATTRIBUTE(call, language, object, keyval, value, flag)                                                     \
    convert_attribute(language, call(object, keyval, value, flag), keyval, value, flag)
#define adapted_Attr_get(...) GET_ATTRIBUTE(MPI_Attr_get, __VA_ARGS__)
#define adapted_Comm_get_attr(...) GET_ATTRIBUTE(MPI_Comm_get_attr, __VA_ARGS__)
#define adapted_Win_get_attr(...) GET_ATTRIBUTE(MPI_Win_get_attr, __VA_ARGS__)

/* Converts the constants among the integers of a type's contents. Returns `code`. */
int convert_contents(int code, MPI_Datatype type, int integers[]);
#define adapted_Type_get_contents(language, type, a, b, c, integers, ...)                                              \
    convert_contents(MPI_Type_get_contents(type, a, b, c, integers, __VA_ARGS__), type, integers)
#define adapted_Type_get_contents_c(language, type, a, b, c, d, integers, ...)                                         \
    convert_contents(MPI_Type_get_contents_c(type, a, b, c, d, integers, __VA_ARGS__), type, integers)

int adapted_Comm_split_type(enum language language, MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *made);

/* These two take MPI_LB and MPI_UB. */
int adapted_Type_get_name(enum language language, MPI_Datatype type, char *name, int *length);
int create_struct(int count, const int lengths[], const MPI_Aint displacements[], MPI_Datatype types[],
                  MPI_Datatype *made);
#define adapted_Type_create_struct(language, ...) create_struct(__VA_ARGS__)
#define adapted_Type_create_struct_c(language, ...) MPI_Type_create_struct_c(__VA_ARGS__)

/* The calls that the standard has removed. */
int get_upper_bound(MPI_Datatype type, MPI_Aint *bound);
#define adapted_Address(language, ...) MPI_Get_address(__VA_ARGS__)
#define adapted_Errhandler_create(language, ...) MPI_Comm_create_errhandler(__VA_ARGS__)
#define adapted_Errhandler_get(language, ...) MPI_Comm_get_errhandler(__VA_ARGS__)
#define adapted_Errhandler_set(language, ...) MPI_Comm_set_errhandler(__VA_ARGS__)
#define adapted_Type_extent(language, type, extent) MPI_Type_get_extent(type, &(MPI_Aint){0}, extent)
#define adapted_Type_hindexed(language, ...) MPI_Type_create_hindexed(__VA_ARGS__)
#define adapted_Type_hvector(language, ...) MPI_Type_create_hvector(__VA_ARGS__)
#define adapted_Type_lb(language, type, bound) MPI_Type_get_extent(type, bound, &(MPI_Aint){0})
#define adapted_Type_struct(language, ...) create_struct(__VA_ARGS__)
#define adapted_Type_ub(language, ...) get_upper_bound(__VA_ARGS__)

/* The lengths of arrays. */
int count_peers(MPI_Comm comm);
int count_neighbours(MPI_Comm comm, bool outgoing);
bool is_root(MPI_Comm comm, int root);
