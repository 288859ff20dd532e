/* A schedule stands in for the user of a nested request: it starts it, and makes it inactive again when it is done.
 *
 * The request may belong to a sibling endpoint, whose lock we may not take while we hold ours. Each of the three things
 * that happen to it is therefore an errand, which is run at once on the same endpoint and else travels as a packet. */
#include "coll/nested.h"

enum errand_kind { ERRAND_START, ERRAND_REPORT, ERRAND_RELEASE };

struct errand {
    enum errand_kind kind;
    int code;
    struct step *step;
    struct request *request;
};

static void run_errand(const struct errand *errand);

static void send_errand(struct endpoint *from, struct endpoint *to, struct errand errand)
{
    if (from == to)
        run_errand(&errand);
    else
        packet_send(peer_at(from, to->address), PACKET_NESTED, &errand, sizeof errand, NULL, 0);
}

static void report(struct step *step, int code)
{
    send_errand(step->nested.endpoint, step->nested.parent->request.endpoint,
                (struct errand){.kind = ERRAND_REPORT, .code = code, .step = step});
}

static void nested_done(struct request *request)
{
    struct step *step = request->owner;
    int code = request->outcome.error;
    request->on_complete = NULL;
    request_set_state(request, REQUEST_INACTIVE);
    report(step, code);
}

static void start(struct step *step)
{
    struct request *request = step->nested.request;
    if (request_state(request) != REQUEST_INACTIVE) {
        report(step, fail(MPI_ERR_REQUEST, "a request in the schedule is still active; complete it before its round"));
        return;
    }
    request->on_complete = nested_done;
    request->owner = step;
    int code = request_start(request);
    if (code != MPI_SUCCESS) {
        request->on_complete = NULL;
        report(step, code);
    }
}

static void run_errand(const struct errand *errand)
{
    switch (errand->kind) {
    case ERRAND_START:
        start(errand->step);
        break;
    case ERRAND_REPORT:
        errand->step->nested.running = false;
        schedule_resume(errand->step->nested.parent, errand->code);
        break;
    case ERRAND_RELEASE:
        request_release(errand->request);
        break;
    }
}

static void handle_errand(struct peer *from, const void *body, size_t bytes)
{
    (void)from, (void)bytes;
    struct errand errand = *(const struct errand *)body;
    run_errand(&errand);
}

void nested_register_handler(void)
{
    packet_register(PACKET_NESTED, handle_errand);
}

/* Steps do not change once they are committed, so those of other endpoints may be read without their locks. */
static void mark_siblings(const struct schedule *schedule, bool begins)
{
    for (const struct step *step = schedule->steps; step->kind != STEP_END; step++) {
        if (step->kind != STEP_NESTED)
            continue;
        bool is_sibling = step->nested.endpoint != schedule->request.endpoint;
        if (is_sibling && begins)
            user_operation_begin(step->nested.endpoint, &(struct user_task){0});
        else if (is_sibling)
            user_operation_end(step->nested.endpoint);
        if (step->nested.request->class == &schedule_class)
            mark_siblings((const struct schedule *)step->nested.request, begins);
    }
}

static const struct schedule *parent_of(const struct schedule *schedule)
{
    return schedule->request.on_complete == nested_done ? ((struct step *)schedule->request.owner)->nested.parent
                                                        : NULL;
}

void nested_begin(struct schedule *schedule)
{
    const struct schedule *parent = parent_of(schedule);
    if (parent)
        schedule->task.starter = parent->task.starter;
    else
        mark_siblings(schedule, true);
}

void nested_end(struct schedule *schedule)
{
    if (!parent_of(schedule))
        mark_siblings(schedule, false);
}

void nested_start(struct schedule *schedule, struct step *step)
{
    step->nested.parent = schedule;
    step->nested.running = true;
    send_errand(schedule->request.endpoint, step->nested.endpoint, (struct errand){.kind = ERRAND_START, .step = step});
}

void nested_release(struct endpoint *endpoint, const struct step *step)
{
    send_errand(endpoint, step->nested.endpoint,
                (struct errand){.kind = ERRAND_RELEASE, .request = step->nested.request});
}

void nested_visit_awaited(const struct step *step, awaited_visitor *visit, void *state)
{
    if (!step->nested.running)
        return;
    const struct schedule *parent = step->nested.parent;
    const struct request *request = step->nested.request;
    if (step->nested.endpoint != parent->request.endpoint)
        visit(state, peer_at(parent->request.endpoint, step->nested.endpoint->address), &parent->envelope, false);
    else if (request->class->visit_awaited)
        request->class->visit_awaited(request, visit, state);
}
