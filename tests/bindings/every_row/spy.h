/* A tool that takes the place of every C call, and checks what Fortran's arguments have become on the way there and
 * back.
 *
 * Each argument has a slot of memory, which views.F90 shows to Fortran. begin_row() fills the slots with distinct
 * values. The call's stub hands what it got to spy(), which compares it and writes distinct results. end_row() compares
 * every byte of the slots with what must be there by then. */
#pragma once

#include <mpix.h>

#include <stddef.h>
#include <stdint.h>

enum { MOST_ARGUMENTS = 15, ELEMENTS = 3 };

enum form {
    INTEGER,
    LONG_INTEGER,
    OLD_ADDRESS, /* an integer in Fortran, and an MPI_Aint in C */
    LOGICAL,
    LENGTH, /* of the call's arrays, so ELEMENTS */
    LONG_LENGTH,
    OWN_RANK,
    INDEX, /* from 1 in Fortran */
    ROOM,  /* for a text, with a terminator in C */
    COMM,
    DATATYPE,
    HANDLE,
    OWN_HANDLE, /* an endpoint or a schedule */
    ATTRIBUTE,
    OLD_ATTRIBUTE,
    TEXT,
    WORD,
    WORDS,
    COMMANDS,
    WORD_ROWS,
    DETACHED,
    IGNORED,   /* Fortran's argument must stay as it is */
    ADDRESS,   /* arrives as it is */
    CALLBACK,  /* or its state: replaced by one of the bindings', which callbacks_arrive.F90 follows further */
    ONLY_IN_C, /* arrives as zero */
};

enum direction { IN = 1, OUT = 2, INOUT = IN | OUT };
enum elements { ONE, ALL, EACH_SOURCE, EACH_DESTINATION };

/* As calls.table has it. Each call is made twice, and the second time an argument that has a constant is that. */
struct argument {
    enum form form;
    enum direction direction;
    enum elements elements;
    int has_constant;
    void *constant;
};

struct row {
    const char *name, *c_name;
    enum { RETURNS_CODE, RETURNS_SUCCESS, RETURNS_NOTHING, RETURNS_AINT, RETURNS_DOUBLE } result;
    int count;
    struct argument arguments[MOST_ARGUMENTS];
};

extern const struct row rows[];

/* As mpi.h has it. */
struct seen {
    enum { BY_VALUE, READ_ONLY, WRITABLE, OPAQUE } passing;
    size_t bytes; /* of the value, or of what it points to */
    intptr_t value;
};

/* Gives what the stub must return. */
int64_t spy(const char *c_name, int count, const struct seen seen[]);

/* For Fortran. */
void begin_row(int number, int is_second);
void end_row(void);
