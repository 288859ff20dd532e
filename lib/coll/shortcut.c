#include "coll/shortcut.h"

#include "base/copy.h"
#include "progress/wait.h"

struct instruction *read_flags(const struct schedule *schedule, struct instruction *instruction)
{
    for (const struct instruction *later = instruction; later->kind == DO_RECEIVE_BYTES; later++) {
        const struct ring_cursor *lane = later->transfer.peer->inbound;
        if (lane)
            __builtin_prefetch(ring_packet(lane, lane->position));
    }
    while (instruction->kind == DO_RECEIVE_BYTES && instruction_receive_from_lane(schedule, instruction))
        instruction++;
    return instruction;
}

/* False if the message has not come, or is not just what was expected. */
static bool receive_at_once(const struct schedule *schedule, const struct instruction *instruction)
{
    struct endpoint *endpoint = schedule->request.endpoint;
    struct envelope envelope = instruction_envelope(schedule, instruction, instruction->transfer.rank);
    char *data = address_at(schedule, &instruction->transfer.data.at);
    size_t bytes = (size_t)instruction->transfer.data.count;
    struct arrival *arrival = arrival_find(endpoint, &envelope);
    if (!arrival)
        return receive_exactly_from_lane(instruction->transfer.peer, envelope, data, bytes);
    if (arrival->announced || arrival->bytes != bytes || arrival->unexpected.envelope.tag != envelope.tag)
        return false;
    arrival_take(endpoint, arrival);
    if (bytes > 0)
        copy_data(data, arrival->body, bytes);
    arrival_free(arrival);
    return true;
}

static bool receive_soon(const struct schedule *schedule, const struct instruction *instruction)
{
    struct endpoint *endpoint = schedule->request.endpoint;
    if (matcher_has_unexpected(&endpoint->matcher) && receive_at_once(schedule, instruction))
        return true;
    const struct ring_cursor *lane = instruction->transfer.peer->inbound;
    return lane && !ring_peek(lane) && wait_step_aside(endpoint) && receive_at_once(schedule, instruction);
}

struct instruction *take_longer_shortcut(struct schedule *schedule, struct instruction *instruction)
{
    while (instruction->kind == DO_RECEIVE_BYTES && receive_soon(schedule, instruction))
        instruction = take_shortcut(schedule, instruction + 1);
    return instruction;
}
