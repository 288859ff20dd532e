/* The report of `weft why` for scripts. */
#include "wait_graph.h"

#include "base/clock.h"

static json_t *node_json(const struct node *node)
{
    return json_pack("{so si si}", "rank", json_if_known(node->rank), "process", node->process->rank, "endpoint",
                     node->index);
}

static json_t *ranks_json(const struct wait_graph *graph, const struct node_list *list)
{
    json_t *ranks = json_array();
    for (int i = 0; i < list->count; i++)
        json_array_append_new(ranks, json_if_known(graph->nodes[list->nodes[i]].rank));
    return ranks;
}

static json_t *name_json(const struct wait_object *object)
{
    return object ? json_untrusted(object->name) : json_null();
}

/* Each of these is negative if the operation has none that the program knows of. */
static int peer_of(const struct wait_operation *operation)
{
    return operation->flags & OPERATION_ANY_SOURCE ? -1 : operation->peer.rank;
}

static int tag_of(const struct wait_operation *operation)
{
    return operation->flags & (OPERATION_COLLECTIVE | OPERATION_ONE_SIDED) ? -1 : operation->tag;
}

/* The value that all operations have, or -1. */
static int common_value(const struct wait_note *note, int (*value_of)(const struct wait_operation *operation))
{
    for (uint32_t i = 1; i < note->operation_count; i++)
        if (value_of(&note->operations[i]) != value_of(&note->operations[0]))
            return -1;
    return note->operation_count > 0 ? value_of(&note->operations[0]) : -1;
}

static const char *kind_of(const struct wait_operation *operation)
{
    if (operation->flags & OPERATION_COLLECTIVE)
        return "collective";
    if (operation->flags & OPERATION_ONE_SIDED)
        return "one-sided";
    return operation->flags & OPERATION_SENDS ? "send" : "receive";
}

static json_t *operation_json(const struct wait_note *note, const struct wait_operation *operation)
{
    return json_pack("{ss so so so so sI}", "kind", kind_of(operation), "peer", json_if_known(peer_of(operation)),
                     "tag", json_if_known(tag_of(operation)), "communicator", name_json(note_object(note, operation)),
                     "peer_in_communicator", json_if_known(operation->comm_rank), "count",
                     (json_int_t)operation->count);
}

static json_t *near_miss_json(const struct near_miss *miss)
{
    static const char *const respects[] = {
        [MISS_SOURCE] = "source", [MISS_COMMUNICATOR] = "communicator", [MISS_TAG] = "tag"};
    if (miss->differs == MISS_NONE)
        return json_null();
    return json_pack("{ss so si si}", "differs", respects[miss->differs], "peer", json_if_known(miss->from.rank), "tag",
                     miss->tag, "operation", (int)miss->operation);
}

static json_t *waiter_json(const struct wait_graph *graph, const struct waiter *waiter)
{
    const struct wait_note *note = waiter->note;
    json_t *json = node_json(&graph->nodes[waiter->node]), *operations = json_array();
    for (uint32_t i = 0; i < note->operation_count; i++)
        json_array_append_new(operations, operation_json(note, &note->operations[i]));
    json_object_set_new(json, "call", json_untrusted(note->call));
    json_object_set_new(json, "line", json_untrusted(waiter_line(graph, waiter, (char[SOURCE_LINE_BYTES]){0})));
    json_object_set_new(json, "polls", json_boolean(note->flags & WAIT_POLLS));
    json_object_set_new(json, "over_budget", json_boolean(note->flags & WAIT_FOR_BUDGET));
    json_object_set_new(json, "communicator", name_json(note_object(note, NULL)));
    json_object_set_new(json, "peer", json_if_known(common_value(note, peer_of)));
    json_object_set_new(json, "tag", json_if_known(common_value(note, tag_of)));
    json_object_set_new(json, "seconds", json_real((double)waiter_nanoseconds(graph, waiter) / SECONDS));
    json_object_set_new(json, "thread", json_integer(note->thread));
    json_object_set_new(json, "operations", operations);
    json_object_set_new(json, "any_will_do", json_boolean(note->flags & WAIT_ANY_WILL_DO));
    json_object_set_new(json, "has_unlisted", json_boolean(note->flags & (WAIT_HAS_MORE | WAIT_HAS_OPAQUE)));
    json_object_set_new(json, "has_news", json_boolean(waiter->has_news));
    json_object_set_new(json, "near_miss", near_miss_json(&note->near_miss));
    if (waiter->collective >= 0)
        json_object_set_new(json, "missing",
                            ranks_json(graph, &graph->collectives[waiter->collective].members[STANDING_MISSING]));
    return json;
}

static json_t *collective_json(const struct wait_graph *graph, const struct collective *collective)
{
    static const char *const keys[STANDINGS] = {"inside", "missing", "past", "unknown"};
    json_t *json = json_pack("{so so}", "call", json_untrusted(collective->note->call), "communicator",
                             name_json(note_object(collective->note, collective->operation)));
    for (int standing = 0; standing < STANDINGS; standing++)
        json_object_set_new(json, keys[standing], ranks_json(graph, &collective->members[standing]));
    json_object_set_new(json, "unseen", json_integer(collective->unseen));
    json_object_set_new(json, "other_call",
                        collective->other_call ? json_untrusted(collective->other_call) : json_null());
    return json;
}

static bool is_not_waiting(const struct node *node)
{
    return !node_is_waiting(node);
}

static json_t *nodes_json(const struct wait_graph *graph, bool (*is_wanted)(const struct node *node))
{
    json_t *list = json_array();
    for (int i = 0; i < graph->node_count; i++)
        if (is_wanted(&graph->nodes[i]))
            json_array_append_new(list, node_json(&graph->nodes[i]));
    return list;
}

static json_t *deaths_json(const struct job_view *job)
{
    const struct process_view *witness = job_witness_of_deaths(job);
    json_t *list = json_array();
    for (int death = 0; death < witness->death_count && death < DEATHS_SHOWN; death++)
        if (witness->deaths[death] >= 0 && witness->deaths[death] < job->size)
            json_array_append_new(list, json_integer(witness->deaths[death]));
    return list;
}

json_t *wait_graph_json(const struct wait_graph *graph)
{
    json_t *waiting = json_array(), *cycles = json_array(), *collectives = json_array(), *stopped = json_array();
    for (int i = 0; i < graph->waiter_count; i++)
        json_array_append_new(waiting, waiter_json(graph, &graph->waiters[i]));
    for (int i = 0; i < graph->cycle_count; i++)
        json_array_append_new(cycles, ranks_json(graph, &graph->cycles[i]));
    for (int i = 0; i < graph->collective_count; i++)
        json_array_append_new(collectives, collective_json(graph, &graph->collectives[i]));
    for (int i = 0; i < graph->job->process_count; i++)
        if (graph->job->processes[i].stopped)
            json_array_append_new(stopped, json_integer(graph->job->processes[i].rank));

    json_t *json = job_json(graph->job);
    json_object_set_new(json, "waiting", waiting);
    json_object_set_new(json, "cycles", cycles);
    json_object_set_new(json, "collectives", collectives);
    json_object_set_new(json, "never_attached", nodes_json(graph, node_was_never_attached));
    json_object_set_new(json, "not_waiting", nodes_json(graph, is_not_waiting));
    json_object_set_new(json, "unrecorded", nodes_json(graph, node_has_unrecorded_waits));
    json_object_set_new(json, "stopped_processes", stopped);
    json_object_set_new(json, "dead_processes", deaths_json(graph->job));
    return json;
}
