#include "watch/python_line.h"

#include "base/memory.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct python_object;

/* Calls of Python's C API, under their own names. */
struct python {
    int (*Py_IsInitialized)(void);
    void *(*PyGILState_GetThisThreadState)(void);
    int (*PyGILState_Check)(void);
    int (*PyGILState_Ensure)(void);
    void (*PyGILState_Release)(int state);
    int (*PyGC_Disable)(void);
    int (*PyGC_Enable)(void);
    void (*PyErr_Fetch)(struct python_object **type, struct python_object **value, struct python_object **trace);
    void (*PyErr_Restore)(struct python_object *type, struct python_object *value, struct python_object *trace);
    struct python_object *(*PyThreadState_GetFrame)(void *thread);
    struct python_object *(*PyFrame_GetBack)(struct python_object *frame);
    struct python_object *(*PyFrame_GetCode)(struct python_object *frame);
    int (*PyFrame_GetLineNumber)(struct python_object *frame);
    struct python_object *(*PyObject_GetAttrString)(struct python_object *object, const char *name);
    const char *(*PyUnicode_AsUTF8)(struct python_object *text);
    void (*Py_DecRef)(struct python_object *object);
};

static bool find_calls(struct python *python, uint64_t address)
{
#define FIND(call) (python->call = (__typeof__(python->call))function_beside(getpid(), address, #call))
    return FIND(Py_IsInitialized) && FIND(PyGILState_GetThisThreadState) && FIND(PyGILState_Check) &&
           FIND(PyGILState_Ensure) && FIND(PyGILState_Release) && FIND(PyGC_Disable) && FIND(PyGC_Enable) &&
           FIND(PyErr_Fetch) && FIND(PyErr_Restore) && FIND(PyThreadState_GetFrame) && FIND(PyFrame_GetBack) &&
           FIND(PyFrame_GetCode) && FIND(PyFrame_GetLineNumber) && FIND(PyObject_GetAttrString) &&
           FIND(PyUnicode_AsUTF8) && FIND(Py_DecRef);
#undef FIND
}

static bool file_at_begins_with(uint64_t address, const char *start)
{
    return strncmp(module_file_at(getpid(), address), start, strlen(start)) == 0;
}

const struct python *python_among(const uint64_t addresses[], int count)
{
    for (int i = 0; i < count; i++) {
        if (!file_at_begins_with(addresses[i], "python") && !file_at_begins_with(addresses[i], "libpython"))
            continue;
        struct python *python = allocate(sizeof *python);
        if (find_calls(python, addresses[i]))
            return python;
        free(python);
        break;
    }
    return NULL;
}

static bool is_users_file(const char *path)
{
    return path[0] != '<' && !strstr(path, "/lib/python3") && !strstr(path, "-packages/");
}

/* The innermost frame in a file of the user's, or failing that the innermost of all. */
static void describe_frames(const struct python *python, char text[SOURCE_LINE_BYTES])
{
    bool is_users = false;
    struct python_object *frame = python->PyThreadState_GetFrame(python->PyGILState_GetThisThreadState());
    while (frame) {
        struct python_object *code = python->PyFrame_GetCode(frame);
        struct python_object *file = python->PyObject_GetAttrString(code, "co_filename");
        const char *path = file ? python->PyUnicode_AsUTF8(file) : NULL;
        is_users = path && is_users_file(path);
        if (is_users || (path && !*text))
            snprintf(text, SOURCE_LINE_BYTES, "%s:%d", basename(path), python->PyFrame_GetLineNumber(frame));
        struct python_object *outer = path && !is_users ? python->PyFrame_GetBack(frame) : NULL;
        python->Py_DecRef(file);
        python->Py_DecRef(code);
        python->Py_DecRef(frame);
        frame = outer;
    }
}

/* mpi4py is about to take the interpreter's lock back itself. Other code that has given it up may hold a lock for
 * which its present owner waits. */
static bool may_lock(const struct python *python, uint64_t return_address)
{
    return python->Py_IsInitialized() && python->PyGILState_GetThisThreadState() &&
           (python->PyGILState_Check() || file_at_begins_with(return_address, "MPI."));
}

void python_line(const struct python *python, uint64_t return_address, char text[SOURCE_LINE_BYTES])
{
    *text = '\0';
    if (!may_lock(python, return_address))
        return;
    int lock_state = python->PyGILState_Ensure();
    bool was_collecting = python->PyGC_Disable(); /* or the program's destructors could run here */
    struct python_object *type, *value, *trace;
    python->PyErr_Fetch(&type, &value, &trace);
    describe_frames(python, text);
    python->PyErr_Restore(type, value, trace);
    if (was_collecting)
        python->PyGC_Enable();
    python->PyGILState_Release(lock_state);
}
