/* Finds the handler that an error goes to, and ends the job for those that are fatal. Such a line reads:
 *
 *     MPI_Send: rank 9 is outside 0..3 (MPI_ERR_RANK on MPI_COMM_WORLD, rank 2) */
#include "api/raise.h"

#include "base/error_codes.h"
#include "base/text.h"
#include "comm/lifetime.h"
#include "watch/source_line.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PLACE_BYTES = MPI_MAX_OBJECT_NAME + 64 };

/* A bare class or a code of the user's has no message that could hold the call's name, so it is put in front. */
static void append_message(char *line, size_t capacity, const char *call, int code)
{
    char text[MPI_MAX_ERROR_STRING] = "";
    if (error_code_text(code, text) != MPI_SUCCESS || !*text)
        snprintf(text, sizeof text, "error code %d", code);
    bool names_call = strncmp(text, call, strlen(call)) == 0 && text[strlen(call)] == ':';
    if (!names_call)
        text_append(line, capacity, "", call);
    text_append(line, capacity, ": ", text);
}

static void append_class(char *line, size_t capacity, int error_class)
{
    char number[sizeof "error class -2147483648"];
    snprintf(number, sizeof number, "error class %d", error_class);
    const char *name = error_class_name(error_class);
    text_append(line, capacity, " (", name ? name : number);
}

/* `place` follows the name of the class. The job's exit status is the class, if that is one of the standard's. */
static _Noreturn void end_job(const char *call, int code, const char *place)
{
    int error_class;
    if (error_code_class(code, &error_class) != MPI_SUCCESS)
        error_class = MPI_ERR_UNKNOWN;
    char source[SOURCE_LINE_BYTES] = "";
    if (settings.checks) {
        struct call_stack stack = call_stack_here();
        source_line(getpid(), program_frame(getpid(), &stack), source);
    }

    char line[2 * MPI_MAX_ERROR_STRING] = "";
    append_message(line, sizeof line, call, code);
    append_class(line, sizeof line, error_class);
    text_append(line, sizeof line, "", place);
    if (*source)
        text_append(line, sizeof line, ", at ", source);
    text_append(line, sizeof line, "", ")");

    bool is_standard = error_class != MPI_SUCCESS && error_class_name(error_class);
    job_abort(is_standard ? error_class : EXIT_FAILURE, line);
}

int raise_on_slot(const struct errhandler_slot *slot, enum object_kind kind, void *handle, const char *call, int code)
{
    code = error_name_call(code, call);
    if (errhandler_slot_run(slot, handle, &code))
        return code;
    char place[PLACE_BYTES];
    snprintf(place, sizeof place, " on a %s", object_kind_name(kind));
    end_job(call, code, place);
}

/* Before MPI 4, errors with no object went to MPI_COMM_WORLD, and most programs still set a handler only there. So
 * the caller's world stands in for an MPI_COMM_SELF whose handler the program has never set. */
static struct comm_core *heir_of_objectless_errors(void)
{
    struct comm_core *self = library_is_running() ? comm_self_of_caller() : NULL;
    if (!self || errhandler_slot_is_chosen(&self->errhandler))
        return self;
    struct endpoint *attached = endpoint_attached();
    struct comm_core *world = attached && attached->everyone ? attached->everyone : &comm_world->core;
    return errhandler_slot_is_chosen(&world->errhandler) ? world : self;
}

int raise_on_core(struct comm_core *core, const char *call, int code)
{
    code = error_name_call(code, call);
    if (!core)
        core = heir_of_objectless_errors();
    if (!core)
        end_job(call, code, "; outside MPI_Init and MPI_Finalize, an error with no object is always fatal");
    if (errhandler_slot_run(&core->errhandler, core->handle, &code))
        return code;

    /* The name is read without the endpoint's lock, so that nothing can delay the end. */
    char place[PLACE_BYTES];
    if (core->name[0])
        snprintf(place, sizeof place, " on %.*s, rank %d", MPI_MAX_OBJECT_NAME - 1, core->name, core->rank);
    else
        snprintf(place, sizeof place, " on an unnamed %s, rank %d", object_kind_name(core->kind), core->rank);
    end_job(call, code, place);
}

int raise_on_self(const char *call, int code)
{
    return raise_on_core(NULL, call, code);
}

int raise_on_comm(MPI_Comm comm, const char *call, int code)
{
    struct comm *found;
    if (comm_resolve(comm, &found) != MPI_SUCCESS)
        return raise_on_self(call, code);
    return raise_on_core(&found->core, call, code);
}

int raise_on_blamed(struct blame *blame, const char *call, int code)
{
    int cause = code == MPI_ERR_IN_STATUS && blame->cause != MPI_SUCCESS ? blame->cause : code;
    if (!blame->comm) {
        raise_on_self(call, cause);
        return code;
    }
    raise_on_core(blame->comm, call, cause);
    comm_core_let_go(blame->comm);
    return code;
}

int error_blocking_in_step(void)
{
    return fail(MPI_ERR_OTHER, "a call that may block is not allowed in a step, a schedule's call or a reduction "
                               "function, because progress is waiting for that to return; use its nonblocking form");
}
