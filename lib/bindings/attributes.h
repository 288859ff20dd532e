/* Keyvals and attributes. `value` is the caller's argument as it came: in Fortran, the address of an integer.
 * The calls that begin with old_ are those of MPI 1. */
#pragma once

#include "bindings/dialect.h"

int comm_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state);
int type_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state);
int win_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state);
int old_create_keyval(enum language language, void *copy, void *discard, int *keyval, void *state);

int comm_set_attribute(enum language language, MPI_Comm comm, int keyval, void *value);
int type_set_attribute(enum language language, MPI_Datatype type, int keyval, void *value);
int win_set_attribute(enum language language, MPI_Win win, int keyval, void *value);
int old_set_attribute(enum language language, MPI_Comm comm, int keyval, void *value);

int comm_get_attribute(enum language language, MPI_Comm comm, int keyval, void *value, int *flag);
int type_get_attribute(enum language language, MPI_Datatype type, int keyval, void *value, int *flag);
int win_get_attribute(enum language language, MPI_Win win, int keyval, void *value, int *flag);
int old_get_attribute(enum language language, MPI_Comm comm, int keyval, void *value, int *flag);
