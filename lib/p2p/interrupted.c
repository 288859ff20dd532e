#include "p2p/interrupted.h"

#include "endpoint/failures.h"
#include "protocol/message.h"

static const struct request_class interrupted_class;

/* Its being the request's on_complete is what marks the interruption. */
static void note_real_completion(struct request *receive)
{
    receive->on_complete = NULL;
}

bool receive_is_interrupted(const struct request *receive)
{
    return receive->on_complete == note_real_completion;
}

void receive_interrupt(struct request *receive)
{
    receive->class = &interrupted_class;
    request_complete(receive);
    receive->on_complete = note_real_completion;
}

void receive_resume(struct request *receive)
{
    if (!receive_is_interrupted(receive))
        return;
    receive->on_complete = NULL;
    request_set_state(receive, REQUEST_ACTIVE);
    receive->endpoint->failures->has_news = true; /* it is interrupted again unless the death is acknowledged */
}

/* The class stays, since another thread's Wait may have seen the request done, and must come here. */
bool request_resume_if_interrupted(struct request *request)
{
    if (request->class != &interrupted_class)
        return false;
    endpoint_lock(request->endpoint);
    receive_resume(request);
    bool is_active = request_state(request) == REQUEST_ACTIVE;
    endpoint_unlock(request->endpoint);
    return is_active;
}

static int start(struct request *receive)
{
    receive->class = &receive_class;
    return receive_class.start(receive);
}

static void visit_awaited(const struct request *receive, awaited_visitor *visit, void *state)
{
    receive_class.visit_awaited(receive, visit, state);
}

static int cancel(struct request *receive)
{
    endpoint_lock(receive->endpoint);
    receive_resume(receive);
    if (request_state(receive) == REQUEST_ACTIVE && receive->message_state == MESSAGE_POSTED) {
        matcher_unpost(&receive->endpoint->matcher, &receive->posted);
        receive->outcome = EMPTY_OUTCOME;
        receive->outcome.cancelled = true;
        request_complete(receive);
    }
    endpoint_unlock(receive->endpoint);
    endpoint_wake(receive->endpoint);
    return MPI_SUCCESS;
}

/* It does nothing, but a class that has it is never retired by the quick way. */
static int retire(struct request *receive UNUSED)
{
    return MPI_SUCCESS;
}

static int release(struct request *receive)
{
    struct endpoint *endpoint = receive->endpoint;
    endpoint_lock(endpoint);
    receive_resume(receive);
    request_release(receive);
    endpoint_unlock(endpoint);
    return MPI_SUCCESS;
}

static const struct request_class interrupted_class = {.start = start,
                                                       .visit_awaited = visit_awaited,
                                                       .cancel = cancel,
                                                       .retire = retire,
                                                       .free = release,
                                                       .is_receive = true};
