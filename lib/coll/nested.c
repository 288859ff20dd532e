/* A schedule stands in for the user of a nested request: it starts it, and makes it inactive again when it is done.
 *
 * The request may belong to a sibling endpoint, whose lock we may not take while we hold ours. Each of the three things
 * that happen to it is therefore a notice, which is run at once on the same endpoint and else travels as a packet. */
#include "coll/nested.h"

enum notice_kind { NOTICE_START, NOTICE_REPORT, NOTICE_RELEASE };

struct notice {
    enum notice_kind kind;
    int code;
    struct instruction *instruction;
    struct request *request;
};

static void run_notice(const struct notice *notice);

static void send_notice(struct endpoint *from, struct endpoint *to, struct notice notice)
{
    if (from == to)
        run_notice(&notice);
    else
        packet_send(peer_at(from, to->address), PACKET_NESTED, &notice, sizeof notice, NULL, 0);
}

static void report(struct instruction *instruction, int code)
{
    send_notice(instruction->nested.endpoint, instruction->nested.parent->request.endpoint,
                (struct notice){.kind = NOTICE_REPORT, .code = code, .instruction = instruction});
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

static void run_notice(const struct notice *notice)
{
    switch (notice->kind) {
    case NOTICE_START:
        start(notice->instruction);
        break;
    case NOTICE_REPORT:
        notice->instruction->nested.running = false;
        notice->instruction->nested.resume(notice->instruction->nested.parent, notice->code);
        break;
    case NOTICE_RELEASE:
        request_release(notice->request);
        break;
    }
}

static void handle_notice(struct peer *from UNUSED, const void *body, size_t bytes UNUSED)
{
    struct notice notice = *(const struct notice *)body;
    run_notice(&notice);
}

void nested_register_handler(void)
{
    packet_register(PACKET_NESTED, handle_notice, NEVER_OVER_NETWORK);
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
    if (schedule->request.on_complete != nested_done)
        return NULL;
    const struct instruction *nesting = schedule->request.owner;
    return nesting->nested.parent;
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
    send_notice(schedule->request.endpoint, instruction->nested.endpoint,
                (struct notice){.kind = NOTICE_START, .instruction = instruction});
}

void nested_release(struct endpoint *endpoint, const struct instruction *instruction)
{
    send_notice(endpoint, instruction->nested.endpoint,
                (struct notice){.kind = NOTICE_RELEASE, .request = instruction->nested.request});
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
