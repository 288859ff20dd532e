#include "wait_graph.h"

#include "base/memory.h"
#include "endpoint/envelope.h"

#include <string.h>

void node_list_add(struct node_list *list, int node)
{
    list->nodes = reallocate(list->nodes, (size_t)list->count + 1, sizeof *list->nodes);
    list->nodes[list->count++] = node;
}

static bool list_has(const struct node_list *list, int node)
{
    for (int i = 0; i < list->count; i++)
        if (list->nodes[i] == node)
            return true;
    return false;
}

static void list_add_once(struct node_list *list, int node)
{
    if (!list_has(list, node))
        node_list_add(list, node);
}

static int compare_address(const void *address, const void *node)
{
    address_t wanted = *(const address_t *)address, found = ((const struct node *)node)->address;
    return (wanted > found) - (wanted < found);
}

const struct node *wait_graph_find(const struct wait_graph *graph, address_t address)
{
    return bsearch(&address, graph->nodes, (size_t)graph->node_count, sizeof *graph->nodes, compare_address);
}

const struct wait_object *note_object(const struct wait_note *note, const struct wait_operation *operation)
{
    uint32_t place = operation ? operation->object : 0;
    return place < note->object_count ? &note->objects[place] : NULL;
}

/* The node at the other end of an operation, or -1. */
static int peer_node(const struct wait_graph *graph, const struct wait_operation *operation)
{
    const struct node *peer =
        operation->flags & OPERATION_ANY_SOURCE ? NULL : wait_graph_find(graph, operation->peer.address);
    return peer ? (int)(peer - graph->nodes) : -1;
}

/* A large-count call is the same as its plain form. */
static bool is_same_call(const char *first, const char *second)
{
    size_t shorter = min_size(strlen(first), strlen(second));
    const char *rest = first[shorter] ? first + shorter : second + shorter;
    return strncmp(first, second, shorter) == 0 && (!rest[0] || strcmp(rest, "_c") == 0);
}

static bool is_call_among(const char *call, const char *const calls[], size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (is_same_call(call, calls[i]))
            return true;
    return false;
}

/* Whether no rank can leave the collective before every rank has entered it. */
static bool needs_everyone(const struct wait_note *note)
{
    static const char *const calls[] = {"MPI_Barrier",  "MPI_Allreduce", "MPI_Allgather",
                                        "MPI_Alltoall", "MPI_Finalize",  "MPI_Comm_split"};
    return !(note->flags & WAIT_BETWEEN_GROUPS) && is_call_among(note->call, calls, LENGTH_OF(calls));
}

/* In other one-sided waits the target's program need not act: Weft serves it, and a lock waits for its holder. */
static bool needs_its_target(const struct wait_note *note)
{
    return is_same_call(note->call, "MPI_Win_start");
}

/* A Wait may stand for any collective. */
static bool calls_conflict(const char *first, const char *second)
{
    static const char *const waits[] = {"MPI_Wait", "MPI_Waitall", "MPI_Waitany", "MPI_Waitsome"};
    return !is_same_call(first, second) && !is_call_among(first, waits, LENGTH_OF(waits)) &&
           !is_call_among(second, waits, LENGTH_OF(waits));
}

/* The note in which the node waits for the collective that the operation is part of, or NULL. */
static const struct wait_note *note_inside(const struct node *node, const struct wait_operation *collective)
{
    for (const struct wait_note *note = node->slot->notes; note < node->slot->notes + node->slot->note_count; note++)
        for (uint32_t i = 0; i < note->operation_count; i++)
            if (operation_is_part_of(&note->operations[i], collective))
                return note;
    return NULL;
}

static enum standing standing_of(const struct node *node, const struct wait_operation *collective)
{
    if (note_inside(node, collective))
        return STANDING_INSIDE;
    /* Only in these spaces do collectives start in one order on every rank. */
    uint64_t space = collective->context % SPACE_COUNT;
    if (space != SPACE_BLOCKING_COLLECTIVES && space != SPACE_NONBLOCKING_COLLECTIVES)
        return STANDING_UNKNOWN;
    size_t place = entry_note_place(collective->context);
    if (node->slot->entries[place].context != collective->context)
        return node->slot->entries[place].context ? STANDING_UNKNOWN : STANDING_MISSING;
    uint32_t ahead = ((uint32_t)node->slot->entries[place].tag - (uint32_t)collective->tag) % COLLECTIVE_NUMBERS;
    return ahead < COLLECTIVE_NUMBERS / 2 ? STANDING_PAST : STANDING_MISSING;
}

static bool run_holds(const struct member_run *run, address_t address)
{
    int64_t offset = (int64_t)(address - run->first);
    if (run->stride == 0)
        return offset >= 0 && offset < run->width;
    /* The row is the one that starts nearest below the address. A damaged record may hold any numbers. */
    __int128 distance = run->stride < 0 ? -(__int128)run->stride : run->stride;
    __int128 column = (offset % distance + distance) % distance, row = (offset - column) / run->stride;
    return column < run->width && row >= 0 && row < run->rows;
}

static bool is_member(const struct wait_members *members, address_t address)
{
    for (uint32_t i = 0; i < members->run_count; i++)
        if (run_holds(&members->runs[i], address))
            return true;
    return false;
}

const struct wait_operation *note_collective(const struct wait_note *note)
{
    for (uint32_t i = 0; i < note->operation_count; i++)
        if (note->operations[i].flags & OPERATION_COLLECTIVE)
            return &note->operations[i];
    return NULL;
}

/* For a wait of the node that is being added. */
static int collective_of(struct wait_graph *graph, const struct wait_note *note)
{
    const struct wait_operation *operation = note_collective(note);
    if (!operation)
        return -1;
    for (int i = 0; i < graph->collective_count; i++)
        if (operation_is_part_of(operation, graph->collectives[i].operation) &&
            note->members.identity == graph->collectives[i].note->members.identity)
            return i;
    graph->collectives[graph->collective_count] =
        (struct collective){.caller = graph->node_count, .note = note, .operation = operation};
    return graph->collective_count++;
}

/* Sorts the members by their standing. Whoever is awaited is a member, and cannot have been and gone unnoticed. */
static void sort_members(struct wait_graph *graph, int place)
{
    enum { IS_AWAITED = 1, IS_WAITER = 2 };
    struct collective *collective = &graph->collectives[place];
    unsigned char *marks = allocate_zeroed((size_t)graph->node_count, 1);
    for (const struct waiter *waiter = graph->waiters; waiter < graph->waiters + graph->waiter_count; waiter++) {
        if (waiter->collective != place)
            continue;
        marks[waiter->node] |= IS_WAITER;
        for (uint32_t i = 0; i < waiter->note->operation_count; i++) {
            int peer = peer_node(graph, &waiter->note->operations[i]);
            if (peer >= 0 && !waiter->has_news &&
                operation_is_part_of(&waiter->note->operations[i], collective->operation))
                marks[peer] |= IS_AWAITED;
        }
        if (!collective->other_call && calls_conflict(collective->note->call, waiter->note->call)) {
            collective->other_call = waiter->note->call;
            collective->other_caller = waiter->node;
        }
    }
    collective->unseen = collective->note->members.count;
    for (int node = 0; node < graph->node_count; node++) {
        if (!marks[node] && !is_member(&collective->note->members, graph->nodes[node].address))
            continue;
        enum standing standing = standing_of(&graph->nodes[node], collective->operation);
        if (standing == STANDING_UNKNOWN && marks[node] & IS_AWAITED)
            standing = STANDING_MISSING;
        node_list_add(&collective->members[standing], node);
        if (collective->unseen > 0)
            collective->unseen--;
    }
    free(marks);
}

/* Follows the collective's transfers from a waiter through the ranks inside, to the missing ranks that hold it up. */
static void need_through_collective(struct wait_graph *graph, int from, const struct wait_operation *collective)
{
    bool *seen = allocate_zeroed((size_t)graph->node_count, sizeof *seen);
    struct node_list inside = {0};
    node_list_add(&inside, from);
    seen[from] = true;
    for (int next = 0; next < inside.count; next++) {
        const struct wait_note *note = note_inside(&graph->nodes[inside.nodes[next]], collective);
        for (uint32_t i = 0; note && i < note->operation_count; i++) {
            int peer = peer_node(graph, &note->operations[i]);
            if (peer < 0 || seen[peer] || !operation_is_part_of(&note->operations[i], collective))
                continue;
            seen[peer] = true;
            enum standing standing = standing_of(&graph->nodes[peer], collective);
            if (standing == STANDING_INSIDE)
                node_list_add(&inside, peer);
            else if (standing != STANDING_PAST)
                list_add_once(&graph->nodes[from].needs, peer);
        }
    }
    free(inside.nodes);
    free(seen);
}

/* Whether the wait, which any of its requests could end, depends on one peer after all. */
static bool has_one_way_out(const struct wait_note *note)
{
    for (uint32_t i = 0; i < note->operation_count; i++)
        if (note->operations[i].flags & OPERATION_ANY_SOURCE ||
            note->operations[i].peer.address != note->operations[0].peer.address)
            return false;
    return !(note->flags & (WAIT_HAS_OPAQUE | WAIT_HAS_MORE));
}

static void add_edges(struct wait_graph *graph, const struct waiter *waiter)
{
    const struct wait_note *note = waiter->note;
    struct node_list *needs = &graph->nodes[waiter->node].needs;
    if (note->flags & WAIT_ANY_WILL_DO && !has_one_way_out(note))
        return;
    if (waiter->collective >= 0 && needs_everyone(note)) {
        const struct node_list *missing = &graph->collectives[waiter->collective].members[STANDING_MISSING];
        for (int i = 0; i < missing->count; i++)
            list_add_once(needs, missing->nodes[i]);
        return;
    }
    for (const struct wait_operation *operation = note->operations;
         operation < note->operations + note->operation_count; operation++) {
        int peer = peer_node(graph, operation);
        if (operation->flags & OPERATION_COLLECTIVE) {
            if (operation == note->operations || !operation_is_part_of(operation - 1, operation))
                need_through_collective(graph, waiter->node, operation);
        } else if (peer >= 0 && (!(operation->flags & OPERATION_ONE_SIDED) || needs_its_target(note))) {
            list_add_once(needs, peer);
        }
    }
}

static bool was_waiting_alike(const struct job_view *earlier, const struct node *node, const struct wait_note *note)
{
    const struct process_view *process = job_process(earlier, node->process->rank);
    if (!process || node->index >= process->fifo_count)
        return false;
    const struct slot_view *slot = &process->slots[node->index];
    for (int i = 0; i < slot->note_count; i++)
        if (slot->notes[i].since == note->since &&
            memcmp(slot->notes[i].operations, note->operations, sizeof note->operations) == 0)
            return true;
    return false;
}

/* The shortest cycle through `start`, by a breadth-first search; empty if there is none. */
static struct node_list cycle_through(const struct wait_graph *graph, int start)
{
    int *queue = allocate_zeroed((size_t)graph->node_count, sizeof *queue);
    int *came_from = allocate_zeroed((size_t)graph->node_count, sizeof *came_from); /* plus one */
    int queued = 0;
    queue[queued++] = start;
    for (int next = 0; next < queued && !came_from[start]; next++) {
        const struct node_list *needs = &graph->nodes[queue[next]].needs;
        for (int i = 0; i < needs->count; i++) {
            int node = needs->nodes[i];
            if (came_from[node])
                continue;
            came_from[node] = queue[next] + 1;
            if (node != start)
                queue[queued++] = node;
        }
    }
    int length = 0, lowest = 0; /* the queue now takes the cycle, backwards */
    for (int node = start; came_from[start] && (length == 0 || node != start); node = came_from[node] - 1) {
        queue[length] = node;
        if (node < queue[lowest])
            lowest = length;
        length++;
    }
    struct node_list cycle = {0};
    for (int i = 0; i < length; i++)
        node_list_add(&cycle, queue[(lowest - i + length) % length]);
    free(came_from);
    free(queue);
    return cycle;
}

/* A dense graph has too many cycles to list, so this finds one for each node that no earlier cycle has. */
void wait_graph_find_cycles(struct wait_graph *graph)
{
    bool *is_listed = allocate_zeroed((size_t)graph->node_count, sizeof *is_listed);
    graph->cycles = allocate_zeroed((size_t)graph->node_count, sizeof *graph->cycles);
    for (int node = 0; node < graph->node_count; node++) {
        if (is_listed[node] || graph->nodes[node].needs.count == 0)
            continue;
        struct node_list cycle = cycle_through(graph, node);
        for (int i = 0; i < cycle.count; i++)
            is_listed[cycle.nodes[i]] = true;
        if (cycle.count > 0)
            graph->cycles[graph->cycle_count++] = cycle;
    }
    free(is_listed);
}

static void add_node(struct wait_graph *graph, const struct process_view *process, int index)
{
    const struct slot_view *slot = &process->slots[index];
    for (const struct wait_note *note = slot->notes; note < slot->notes + slot->note_count; note++)
        graph->waiters[graph->waiter_count++] = (struct waiter){
            .node = graph->node_count,
            .note = note,
            .collective = collective_of(graph, note),
            .has_news = process->stopped && note->rings != slot->rings,
        };
    graph->nodes[graph->node_count++] = (struct node){
        .address = address_of(process->rank, index),
        .index = index,
        .rank = process_endpoint_rank(process, index),
        .process = process,
        .slot = slot,
    };
}

struct wait_graph wait_graph_of(const struct job_view *job, const struct job_view *earlier)
{
    size_t endpoints = 0;
    for (int i = 0; i < job->process_count; i++)
        endpoints += (size_t)job->processes[i].endpoint_count;
    struct wait_graph graph = {
        .job = job,
        .nodes = allocate_zeroed(endpoints, sizeof *graph.nodes),
        .waiters = allocate_zeroed(endpoints * NOTES_SHOWN, sizeof *graph.waiters),
        .collectives = allocate_zeroed(endpoints * NOTES_SHOWN, sizeof *graph.collectives),
    };
    for (int i = 0; i < job->process_count; i++)
        for (int index = 0; index < job->processes[i].endpoint_count; index++)
            if (!job->processes[i].slots[index].is_only_route)
                add_node(&graph, &job->processes[i], index);
    for (int i = 0; i < graph.collective_count; i++)
        sort_members(&graph, i);
    for (const struct waiter *waiter = graph.waiters; waiter < graph.waiters + graph.waiter_count; waiter++)
        if (!waiter->has_news && was_waiting_alike(earlier, &graph.nodes[waiter->node], waiter->note))
            add_edges(&graph, waiter);
    wait_graph_find_cycles(&graph);
    return graph;
}

void wait_graph_free(struct wait_graph *graph)
{
    for (int i = 0; i < graph->node_count; i++)
        free(graph->nodes[i].needs.nodes);
    for (int i = 0; i < graph->collective_count; i++)
        for (int standing = 0; standing < STANDINGS; standing++)
            free(graph->collectives[i].members[standing].nodes);
    for (int i = 0; i < graph->cycle_count; i++)
        free(graph->cycles[i].nodes);
    free(graph->nodes);
    free(graph->waiters);
    free(graph->collectives);
    free(graph->cycles);
}
