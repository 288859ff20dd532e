/* Follows the program's sends and receives, for the profile, the trace and the checker. A request that one of them
 * must hear of again gets a class that wraps its own. */
#include "protocol/message.h"
#include "watch/message_check.h"
#include "watch/trace.h"

#include <string.h>

static int size_class_of(size_t bytes)
{
    return bytes == 0 ? 0 : 64 - __builtin_clzll(bytes);
}

static void note_departure(const struct comm_core *comm, size_t bytes, int rank, int tag)
{
    struct thread_profile *profile = thread_profile_of_call();
    if (!profile)
        return;
    profile->involves_others = true;
    counter_add(&profile->sizes[size_class_of(bytes)], 1);
    if (profile->events)
        trace_message(TRACE_DEPARTURE, (struct envelope){comm->context, comm->rank, tag}, rank);
}

static bool follows_requests(void)
{
    return settings.checks || *settings.trace;
}

static bool makes_persistent_request(const struct thread_profile *profile)
{
    return strstr(atomic_load_explicit(&current_site(profile)->call, memory_order_relaxed), "_init"); /* our own */
}

int watch_p2p_call(const struct comm_core *comm, struct buffer buffer, int rank, int tag, bool is_send)
{
    const struct thread_profile *profile = thread_profile_of_call();
    if (!profile || rank == MPI_PROC_NULL)
        return MPI_SUCCESS;
    if (follows_requests() && makes_persistent_request(profile))
        return MPI_SUCCESS; /* each start is noted instead */
    if (settings.checks)
        TRY(check_finding(comm, check_overlap(comm, &buffer, is_send)));
    if (is_send)
        note_departure(comm, buffer_bytes(&buffer), rank, tag);
    return MPI_SUCCESS;
}

void watch_arrival(const struct comm_core *comm, struct outcome outcome)
{
    if (*settings.trace && outcome.source >= 0)
        trace_message(TRACE_ARRIVAL, (struct envelope){comm->context, outcome.source, outcome.tag}, comm->rank);
}

void watch_persistent_send(const struct request *send)
{
    if (!send->peer || !follows_requests()) /* or else it was counted once, when it was made */
        return;
    address_t peers_home = send->peer->address - (address_t)send->comm->route;
    note_departure(send->comm, buffer_bytes(&send->buffer), roster_rank_of(send->comm->remote, peers_home),
                   send->envelope.tag);
}

static const struct request_class *own_class_of(const struct request *request)
{
    return request->class->is_send ? &send_class : &receive_class;
}

static int start(struct request *request)
{
    if (settings.checks)
        check_take_buffer(request);
    if (request->class->is_send)
        watch_persistent_send(request);
    return own_class_of(request)->start(request);
}

static int retire(struct request *request)
{
    if (!request->class->is_send)
        watch_arrival(request->comm, request->outcome);
    return settings.checks ? check_finding(request->comm, check_give_back_buffer(request)) : MPI_SUCCESS;
}

static int release(struct request *request)
{
    struct endpoint *endpoint = request->endpoint;
    check_forget_buffer(request);
    endpoint_lock(endpoint);
    request->class = own_class_of(request);
    request_release(request);
    endpoint_unlock(endpoint);
    return MPI_SUCCESS;
}

static struct request_class watched_send_class, watched_receive_class;

static struct request_class wrapped(struct request_class class)
{
    class.start = start;
    class.retire = retire;
    class.free = release;
    return class;
}

static void wrap_classes(void)
{
    watched_send_class = wrapped(send_class);
    watched_receive_class = wrapped(receive_class);
}

void watch_request(struct request *request)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!follows_requests())
        return;
    pthread_once(&once, wrap_classes);
    request->class = request->class->is_send ? &watched_send_class : &watched_receive_class;
    if (settings.checks && !request->persistent)
        check_take_buffer(request);
}
