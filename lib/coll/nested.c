/* A schedule stands in for the user of a nested request: it starts it, and makes it inactive again when it is done.
 *
 * The request may belong to a sibling endpoint, whose lock we may not take while we hold ours. Each of the three things
 * that happen to it is therefore an errand, which is run at once on the same endpoint and else travels as a packet. */
#include "coll/nested.h"

enum errand_kind { ERRAND_START, ERRAND_REPORT, ERRAND_RELEASE };

struct errand {
    enum errand_kind kind;
    int code;
    struct instruction *instruction;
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

static void report(struct instruction *instruction, int code)
{
    send_errand(instruction->nested.endpoint, instruction->nested.parent->request.endpoint,
                (struct errand){.kind = ERRAND_REPORT, .code = code, .instruction = instruction});
}

static void nested_done(struct request *request)
{
    struct instruction *instruction = request->owner;
    int code = request->outcome.error;
    request->on_complete = NULL;
    request_set_state(request, REQUEST_INACTIVE);
    report(instruction, code);
}

static void start(struct instruction *instruction)
{
    struct request *request = instruction->nested.request;
    if (request_state(request) != REQUEST_INACTIVE) {
        report(instruction,
               fail(MPI_ERR_REQUEST, "a request in the schedule is still active; complete it before its round"));
        return;
    }
    request->on_complete = nested_done;
    request->owner = instruction;
    float_mode own = float_mode_switch(instruction->nested.parent->float_mode);
    int code = request_start(request);
    float_mode_switch(own);
    if (code != MPI_SUCCESS) {
        request->on_complete = NULL;
        report(instruction, code);
    }
}

static void run_errand(const struct errand *errand)
{
    switch (errand->kind) {
    case ERRAND_START:
        start(errand->instruction);
        break;
    case ERRAND_REPORT:
        errand->instruction->nested.running = false;
        errand->instruction->nested.resume(errand->instruction->nested.parent, errand->code);
        break;
    case ERRAND_RELEASE:
        request_release(errand->request);
        break;
    }
}

static void handle_errand(struct peer *from UNUSED, const void *body, size_t bytes UNUSED)
{
    struct errand errand = *(const struct errand *)body;
    run_errand(&errand);
}

void nested_register_handler(void)
{
    packet_register(PACKET_NESTED, handle_errand);
}

/* Instructions do not change once they are committed, so those of other endpoints may be read without their locks. */
static void mark_siblings(const struct schedule *schedule, bool begins)
{
    for (const struct instruction *instruction = schedule->instructions; instruction->kind != DO_END; instruction++) {
        if (instruction->kind != DO_NESTED)
            continue;
        bool is_sibling = instruction->nested.endpoint != schedule->request.endpoint;
        if (is_sibling && begins)
            user_operation_join(instruction->nested.endpoint);
        else if (is_sibling)
            user_operation_end(instruction->nested.endpoint);
        if (instruction->nested.request->class->is_collective)
            mark_siblings((const struct schedule *)instruction->nested.request, begins);
    }
}

static const struct schedule *parent_of(const struct schedule *schedule)
{
    return schedule->request.on_complete == nested_done ? ((struct instruction *)schedule->request.owner)->nested.parent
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

void nested_start(struct schedule *schedule, struct instruction *instruction,
                  void (*resume)(struct schedule *parent, int code))
{
    instruction->nested.parent = schedule;
    instruction->nested.resume = resume;
    instruction->nested.running = true;
    send_errand(schedule->request.endpoint, instruction->nested.endpoint,
                (struct errand){.kind = ERRAND_START, .instruction = instruction});
}

void nested_release(struct endpoint *endpoint, const struct instruction *instruction)
{
    send_errand(endpoint, instruction->nested.endpoint,
                (struct errand){.kind = ERRAND_RELEASE, .request = instruction->nested.request});
}

void nested_visit_awaited(const struct instruction *instruction, awaited_visitor *visit, void *state)
{
    if (!instruction->nested.running)
        return;
    const struct schedule *parent = instruction->nested.parent;
    const struct request *request = instruction->nested.request;
    if (instruction->nested.endpoint != parent->request.endpoint)
        visit(state, peer_at(parent->request.endpoint, instruction->nested.endpoint->address), &parent->envelope,
              false);
    else if (request->class->visit_awaited)
        request->class->visit_awaited(request, visit, state);
}
