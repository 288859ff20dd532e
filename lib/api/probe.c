/* Probes, and the receives of messages that a probe has matched. An MPI_Message is an arrival taken out of its queue,
 * with a reference to its communicator. */
#include "api/p2p_call.h"
#include "comm/lifetime.h"
#include "comm/revocation.h"
#include "p2p/retire.h"

struct probe {
    struct comm_core *comm;
    struct envelope pattern;
    MPI_Message *message; /* NULL leaves the message in its queue */
    MPI_Status *status;
};

static int check_probe(int source, int tag, MPI_Comm handle, struct probe *probe)
{
    struct comm *comm;
    TRY(comm_resolve(handle, &comm));
    probe->comm = comm_core_for_tag(comm, tag);
    if (!probe->comm)
        return error_never_success(error_no_branch(tag));
    probe->pattern = (struct envelope){comm->core.context, source, tag};
    return check_source(probe->comm, source, tag);
}

static bool probe_finds(const struct probe *probe)
{
    if (probe->pattern.source == MPI_PROC_NULL) {
        status_fill(probe->status, &OUTCOME_FROM_NOBODY);
        if (probe->message)
            *probe->message = MPI_MESSAGE_NO_PROC;
        return true;
    }
    struct endpoint *endpoint = probe->comm->endpoint;
    endpoint_lock(endpoint);
    struct arrival *arrival = arrival_find(endpoint, &probe->pattern);
    if (arrival) {
        const struct envelope *envelope = &arrival->unexpected.envelope;
        status_fill(probe->status,
                    &(struct outcome){.source = envelope->source, .tag = envelope->tag, .bytes = arrival->bytes});
        if (probe->message) {
            arrival_take(endpoint, arrival);
            arrival->comm = probe->comm;
            comm_core_retain(probe->comm);
            atomic_init(&arrival->number.value, 0);
            *probe->message = (MPI_Message)&arrival->number;
        }
    }
    endpoint_unlock(endpoint);
    return arrival != NULL;
}

/* For one that has found nothing. A message may have come since, and that may be the last of a dead sender. */
static int failure_of_probe(const struct probe *probe)
{
    struct endpoint *endpoint = probe->comm->endpoint;
    if (likely(!endpoint->failures))
        return MPI_SUCCESS;
    endpoint_lock(endpoint);
    int code = MPI_SUCCESS;
    if (!arrival_find(endpoint, &probe->pattern))
        code = comm_failure_of(probe->comm, &probe->pattern, probe->pattern.source);
    endpoint_unlock(endpoint);
    return code == MPIX_ERR_PROC_FAILED_PENDING ? MPIX_ERR_PROC_FAILED : code;
}

/* A message that stays in its lane needs no copy in the queue. */
static bool probe_finds_in_lane(const struct probe *probe)
{
    if (probe->message || probe->pattern.source < 0)
        return false;
    struct outcome outcome;
    endpoint_lock(probe->comm->endpoint);
    bool is_there = probe_lane(comm_core_peer(probe->comm, probe->pattern.source), probe->pattern, &outcome);
    endpoint_unlock(probe->comm->endpoint);
    if (is_there)
        status_fill(probe->status, &outcome);
    return is_there;
}

static int probe_and_wait(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
    struct probe probe = {.message = message, .status = status};
    TRY(check_probe(source, tag, comm, &probe));
    if (probe_finds_in_lane(&probe) || probe_finds(&probe))
        return MPI_SUCCESS;

    comm_core_hold(probe.comm); /* another thread may free it meanwhile */

    struct awaited awaited = {.is_probe = true, .comm = probe.comm, .peer = source, .tag = tag};
    struct wait wait = wait_on(probe.comm->endpoint, &awaited);
    int code;
    do {
        code = failure_of_probe(&probe);
        if (code == MPI_SUCCESS)
            wait_turn(&wait);
    } while (code == MPI_SUCCESS && !probe_finds(&probe));
    wait_end(&wait);
    comm_core_let_go(probe.comm);
    return code;
}

static int probe_and_return(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message, MPI_Status *status)
{
    struct probe probe = {.message = message, .status = status};
    TRY(check_probe(source, tag, comm, &probe));
    REQUIRE_POINTER(flag);
    bool progressed = progress(probe.comm->endpoint);
    *flag = probe_finds(&probe);
    if (*flag)
        poll_succeeded();
    else if (!progressed)
        poll_found_nothing(probe.comm->endpoint,
                           &(struct awaited){.comm = probe.comm,
                                             .peer = source,
                                             .tag = tag,
                                             .polling_call = message ? "MPI_Improbe" : "MPI_Iprobe"});
    return *flag ? MPI_SUCCESS : failure_of_probe(&probe);
}

static int match_and_wait(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
    REQUIRE_POINTER(message);
    return probe_and_wait(source, tag, comm, message, status);
}

static int match_and_return(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message, MPI_Status *status)
{
    REQUIRE_POINTER(message);
    *message = MPI_MESSAGE_NULL;
    return probe_and_return(source, tag, comm, flag, message, status);
}

struct matched_arguments {
    void *buf;
    MPI_Count count;
    MPI_Datatype datatype;
    MPI_Message *message;
};

/* Gives NULL for MPI_MESSAGE_NO_PROC. */
static int message_resolve(const MPI_Message *message, struct arrival **arrival)
{
    TRY(library_require());
    REQUIRE_POINTER(message);
    if (*message == MPI_MESSAGE_NULL)
        return fail(MPI_ERR_REQUEST, "the message is MPI_MESSAGE_NULL");
    if (*message != MPI_MESSAGE_NO_PROC && handle_is_predefined(*message))
        return fail(MPI_ERR_REQUEST, "the handle %#lx is no message", (unsigned long)(uintptr_t)*message);
    *arrival = *message == MPI_MESSAGE_NO_PROC ? NULL : CONTAINER_OF(*message, struct arrival, number);
    return MPI_SUCCESS;
}

static int check_matched(struct matched_arguments given, const MPI_Request *request, struct buffer *buffer)
{
    REQUIRE_POINTER(request);
    return buffer_resolve(given.buf, given.count, given.datatype, buffer);
}

static int receive_matched(struct matched_arguments given, MPI_Request *request, struct blame *blame)
{
    struct arrival *arrival;
    TRY(message_resolve(given.message, &arrival));
    struct comm_core *comm = arrival ? arrival->comm : NULL;
    struct buffer buffer;
    int code = check_matched(given, request, &buffer);
    if (code != MPI_SUCCESS)
        return error_never_success(blame_on(blame, comm, code));

    struct endpoint *endpoint = arrival ? comm->endpoint : endpoint_of_caller();
    endpoint_lock(endpoint);
    struct request *started = request_new(endpoint, comm, &receive_class);
    datatype_retain(buffer.type);
    if (arrival) {
        handle_forget(&arrival->number);
        receive_aim(started, arrival->unexpected.envelope, &buffer);
        if (watching())
            watch_request(started);
        receive_arrival(started, arrival);
        comm_core_release(comm);
    } else {
        receive_aim(started, (struct envelope){.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG}, &buffer);
        receive_start(started);
    }
    endpoint_unlock(endpoint);
    *given.message = MPI_MESSAGE_NULL;
    *request = request_handle(started);
    return MPI_SUCCESS;
}

static int receive_matched_and_wait(struct matched_arguments given, MPI_Status *status, struct blame *blame)
{
    MPI_Request handle;
    TRY(receive_matched(given, &handle, blame));
    request_wait((struct request *)handle);
    return request_retire(&handle, status, blame);
}

int PMPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status *status)
{
    return ON_COMM(comm, BLOCKING(probe_and_wait(source, tag, comm, NULL, status)));
}

int PMPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status)
{
    return ON_COMM(comm, probe_and_return(source, tag, comm, flag, NULL, status));
}

int PMPI_Mprobe(int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
    return ON_COMM(comm, BLOCKING(match_and_wait(source, tag, comm, message, status)));
}

int PMPI_Improbe(int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message, MPI_Status *status)
{
    return ON_COMM(comm, match_and_return(source, tag, comm, flag, message, status));
}

int PMPI_Mrecv(void *buf, int count, MPI_Datatype datatype, MPI_Message *message, MPI_Status *status)
{
    struct matched_arguments given = {buf, count, datatype, message};
    struct blame blame = {0};
    return ON_BLAMED(&blame, BLOCKING(receive_matched_and_wait(given, status, &blame)));
}

int PMPI_Mrecv_c(void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message, MPI_Status *status)
{
    struct matched_arguments given = {buf, count, datatype, message};
    struct blame blame = {0};
    return ON_BLAMED(&blame, BLOCKING(receive_matched_and_wait(given, status, &blame)));
}

int PMPI_Imrecv(void *buf, int count, MPI_Datatype datatype, MPI_Message *message, MPI_Request *request)
{
    struct matched_arguments given = {buf, count, datatype, message};
    struct blame blame = {0};
    return ON_BLAMED(&blame, receive_matched(given, request, &blame));
}

int PMPI_Imrecv_c(void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message, MPI_Request *request)
{
    struct matched_arguments given = {buf, count, datatype, message};
    struct blame blame = {0};
    return ON_BLAMED(&blame, receive_matched(given, request, &blame));
}
