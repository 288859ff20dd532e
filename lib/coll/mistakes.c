#include "coll/mistakes.h"

/* An empty receive lets the sender go on. */
static void drop(struct endpoint *endpoint, const struct arrival *arrival)
{
    struct request *receive = request_new(endpoint, NULL, &receive_class);
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    receive_aim(receive, arrival->unexpected.envelope, &nothing);
    receive_start(receive);
    request_release(receive);
}

int strays_drop(struct comm_core *comm, const struct history *history)
{
    struct envelope any = {comm->context + SPACE_BLOCKING_COLLECTIVES, MPI_ANY_SOURCE, MPI_ANY_TAG};
    int code = MPI_SUCCESS;
    const struct arrival *oldest = arrival_find(comm->endpoint, &any);
    while (unlikely(oldest)) {
        const struct envelope *theirs = &oldest->unexpected.envelope;
        int number = tag_without_fingerprint(theirs);
        int ours = history->tags[(uint32_t)number % REMEMBERED_TAGS]; /* a damaged packet's may be negative */
        bool is_entered =
            (uint32_t)number < history->started[SPACE_BLOCKING_COLLECTIVES] && ours >> FINGERPRINT_BITS == number;
        if (!is_entered || ours == theirs->tag)
            break;
        if (code == MPI_SUCCESS)
            code = error_different_calls(comm, ours, theirs->source, theirs->tag);
        drop(comm->endpoint, oldest);
        oldest = arrival_find(comm->endpoint, &any);
    }
    return code;
}

void report_endless_wait(const struct comm_core *comm, struct history *history, int code)
{
    char text[MPI_MAX_ERROR_STRING];
    error_describe(code, text);
    MPI_Errhandler handler = errhandler_slot_get(&comm->errhandler);
    if (handler == MPI_ERRORS_ARE_FATAL || handler == MPI_ERRORS_ABORT)
        die("%s: %s", current_thread->call, text);
    errhandler_free(&handler);
    if (!history->has_warned)
        warning("%s may wait for ever: %s", current_thread->call, text);
    history->has_warned = true;
}

int error_entered_twice(const struct comm_core *comm)
{
    if (comm->handle == MPIX_COMM_ENDPOINTS)
        return fail(MPI_ERR_OTHER,
                    "two threads share endpoint %d, and both are in a blocking collective as its one rank; attach each "
                    "thread to an endpoint of its own",
                    comm->endpoint->index);
    return fail(MPI_ERR_OTHER,
                "another thread is in a blocking collective on this communicator, where the two are one "
                "rank; to make each thread a rank, attach it to an endpoint and use MPIX_COMM_ENDPOINTS");
}

void note_new_caller(const struct comm_core *comm, struct history *history)
{
    const struct thread *earlier = history->last_caller;
    history->last_caller = current_thread;
    if (!earlier || comm->handle != MPI_COMM_WORLD || world_is_endpoints || history->has_warned)
        return;
    const struct endpoint *theirs = atomic_load(&earlier->attached);
    const struct endpoint *ours = atomic_load(&current_thread->attached);
    history->has_warned = theirs && ours && theirs != ours;
    if (history->has_warned)
        warning("the threads of endpoints %d and %d both call collectives on MPI_COMM_WORLD, where they are one rank; "
                "if each is meant to be a rank, use MPIX_COMM_ENDPOINTS",
                theirs->index, ours->index);
}
