/* The report of `weft why` for people: a table of the waits, and then what follows from them, in sentences. */
#include "grid.h"
#include "wait_graph.h"

#include "base/memory.h"

#include <string.h>

enum { CYCLES_TOLD = 16, FEWEST_TO_SHARE_A_ROW = 5 };

/* A rank alone names an endpoint, unless it is a further one of a process outside MPIX_COMM_ENDPOINTS. */
static bool rank_tells_all(const struct node *node)
{
    return node->rank >= 0 && (node->index == 0 || node->process->created_endpoints > 0);
}

static struct text address_name(address_t address)
{
    return text_of("endpoint %d of process %d", address_index(address), address_process(address));
}

static struct text node_name(const struct node *node)
{
    return rank_tells_all(node) ? text_of("rank %d", node->rank) : address_name(node->address);
}

static struct text peer_name(const struct node *viewer, struct wait_peer peer)
{
    bool tells_all = peer.rank >= 0 && (address_index(peer.address) == 0 || viewer->process->created_endpoints > 0);
    return tells_all ? text_of("rank %d", peer.rank) : address_name(peer.address);
}

static struct text list_name(const struct wait_graph *graph, const struct node_list *list)
{
    int *ranks = allocate_zeroed((size_t)list->count + 1, sizeof *ranks), ranked = 0;
    for (int i = 0; i < list->count; i++)
        if (rank_tells_all(&graph->nodes[list->nodes[i]]))
            ranks[ranked++] = graph->nodes[list->nodes[i]].rank;
    struct text name = {""};
    if (ranked > 0)
        name = text_of("rank%s %s", ranked == 1 ? "" : "s", text_numbers(ranks, ranked).chars);
    for (int i = 0; i < list->count; i++)
        if (!rank_tells_all(&graph->nodes[list->nodes[i]]))
            text_list(&name, ", ", node_name(&graph->nodes[list->nodes[i]]).chars);
    free(ranks);
    return name;
}

/* The form of a verb that agrees with the list. */
static const char *agreeing(const struct node_list *list, const char *one, const char *several)
{
    return list->count == 1 ? one : several;
}

static struct text object_name(const struct wait_object *object)
{
    if (!object)
        return text_of("-");
    if (object->name[0])
        return text_printable(object->name);
    return text_of("an unnamed %s of %d", object->is_window ? "window" : "communicator", object->size);
}

static struct text call_name(const char *call)
{
    return call[0] ? text_printable(call) : text_of("MPI");
}

static struct text tag_name(int tag)
{
    return tag < 0 ? text_of("any tag") : text_of("tag %d", tag);
}

static struct text partner_name(const struct wait_graph *graph, const struct node *node,
                                const struct wait_operation *operation)
{
    if (operation->flags & OPERATION_ANY_SOURCE)
        return text_of("%s", operation->flags & OPERATION_ONE_SIDED ? "other ranks of the window" : "any rank");
    struct text name = peer_name(node, operation->peer);
    if (address_process(operation->peer.address) >= graph->job->size)
        return text_of("rank %d of the communicator, in another job", operation->comm_rank);
    if (operation->comm_rank >= 0 && operation->comm_rank != operation->peer.rank)
        text_add(&name, " (%d in the %s)", operation->comm_rank,
                 operation->flags & OPERATION_ONE_SIDED ? "window" : "communicator");
    if (!job_process(graph->job, address_process(operation->peer.address)))
        text_add(&name, " on another node");
    return name;
}

static struct text describe(const struct wait_graph *graph, const struct waiter *waiter,
                            const struct wait_operation *operation)
{
    struct text partner = partner_name(graph, &graph->nodes[waiter->node], operation);
    if (operation->flags & OPERATION_COLLECTIVE)
        return text_of("%s in a collective", partner.chars);
    if (operation->flags & OPERATION_ONE_SIDED)
        return partner;
    struct text text = operation->flags & OPERATION_SENDS
                           ? text_of("%s to receive %s", partner.chars, tag_name(operation->tag).chars)
                           : text_of("%s to send %s", partner.chars, tag_name(operation->tag).chars);
    if (operation->count > 1)
        text_add(&text, ", and %u more like it", operation->count - 1);
    return text;
}

/* The rows of one wait. Only the first names the waiter. */
struct rows {
    struct grid *grid;
    const char *conjunction;
    int count;
};

static void add_row(struct rows *rows, const struct wait_object *object, const char *awaited)
{
    if (rows->count > 0)
        grid_skip(rows->grid, 5);
    grid_add(rows->grid, "%s", object_name(object).chars);
    grid_add(rows->grid, "%s%s", rows->count > 0 ? rows->conjunction : "", awaited);
    rows->count++;
}

static bool knows_the_missing(const struct wait_graph *graph, const struct waiter *waiter)
{
    return waiter->collective >= 0 && graph->collectives[waiter->collective].members[STANDING_MISSING].count > 0;
}

/* Whether its row says nothing but that it is in the collective. */
static bool is_only_in_collective(const struct wait_graph *graph, const struct waiter *waiter)
{
    if (!knows_the_missing(graph, waiter) || waiter->note->flags & WAIT_HAS_OPAQUE)
        return false;
    for (uint32_t i = 0; i < waiter->note->operation_count; i++)
        if (!operation_is_part_of(&waiter->note->operations[i], graph->collectives[waiter->collective].operation))
            return false;
    return true;
}

/* Consecutive ranks in one collective share a row, so that those who are elsewhere stand out. Gives the last. */
static const struct waiter *last_alike(const struct wait_graph *graph, const struct waiter *first)
{
    const struct waiter *last = first;
    for (const struct waiter *next = first; next < graph->waiters + graph->waiter_count; last = next++) {
        const struct node *node = &graph->nodes[next->node];
        if (!rank_tells_all(node) || node->rank - graph->nodes[first->node].rank != next - first ||
            next->collective != first->collective || !is_only_in_collective(graph, next) ||
            strcmp(next->note->call, first->note->call) != 0)
            break;
    }
    return last - first + 1 >= FEWEST_TO_SHARE_A_ROW ? last : first;
}

static struct text span_of(int first, int last)
{
    if (first < 0)
        return text_of("-");
    return first == last ? text_of("%d", first) : text_of("%d-%d", first, last);
}

static void add_waiters(struct grid *grid, const struct wait_graph *graph, const struct waiter *waiter,
                        const struct waiter *last)
{
    const struct node *node = &graph->nodes[waiter->node], *last_node = &graph->nodes[last->node];
    const struct wait_note *note = waiter->note;
    grid_add(grid, "%s", span_of(node->rank, last_node->rank).chars);
    grid_add(grid, "%s", span_of(node->process->rank, last_node->process->rank).chars);
    grid_add(grid, "%s", node->process == last_node->process ? span_of(node->index, last_node->index).chars : "");
    grid_add(grid, "%s", text_duration(waiter_nanoseconds(graph, waiter)).chars);
    grid_add(grid, "%s", call_name(note->call).chars);

    struct rows rows = {grid, note->flags & WAIT_ANY_WILL_DO ? "or " : "and ", 0};
    const struct collective *collective =
        knows_the_missing(graph, waiter) ? &graph->collectives[waiter->collective] : NULL;
    if (collective)
        add_row(&rows, note_object(note, note_collective(note)), "the collective (see below)");
    for (const struct wait_operation *operation = note->operations;
         operation < note->operations + note->operation_count; operation++)
        if (!collective || !operation_is_part_of(operation, collective->operation))
            add_row(&rows, note_object(note, operation), describe(graph, waiter, operation).chars);
    if (note->flags & WAIT_HAS_MORE && !is_only_in_collective(graph, waiter))
        add_row(&rows, NULL, "more than is recorded");
    if (note->flags & WAIT_HAS_OPAQUE || rows.count == 0)
        add_row(&rows, rows.count == 0 ? note_object(note, NULL) : NULL, "something that names no peer");
}

static void tell_cycle(const struct wait_graph *graph, const struct node_list *cycle)
{
    printf("Cycle: %s", node_name(&graph->nodes[cycle->nodes[0]]).chars);
    for (int i = 1; i <= cycle->count; i++)
        printf("%s waits for %s", i > 1 ? ", which" : "",
               cycle->count == 1 ? "itself" : node_name(&graph->nodes[cycle->nodes[i % cycle->count]]).chars);
    puts(".");
    for (int i = 0; i < cycle->count; i++) {
        const struct node *node = &graph->nodes[cycle->nodes[i]];
        if (node->slot->attached_threads > node->slot->note_count + node->slot->unrecorded_waits)
            printf("  Another thread of %s is not waiting, and may yet break it.\n", node_name(node).chars);
    }
}

static void tell_cycles(const struct wait_graph *graph)
{
    for (int i = 0; i < graph->cycle_count && i < CYCLES_TOLD; i++)
        tell_cycle(graph, &graph->cycles[i]);
    if (graph->cycle_count > CYCLES_TOLD)
        printf("There are %d cycles in all; --json lists them.\n", graph->cycle_count);
    if (graph->cycle_count == 0 && graph->waiter_count > 0)
        printf("There is no cycle%s.\n", graph->job->process_count < graph->job->size ? " within this node" : "");
}

static void tell_collective(const struct wait_graph *graph, const struct collective *collective)
{
    const struct node_list *inside = &collective->members[STANDING_INSIDE];
    const struct node_list *missing = &collective->members[STANDING_MISSING];
    const struct node_list *past = &collective->members[STANDING_PAST];
    const struct node_list *unknown = &collective->members[STANDING_UNKNOWN];
    printf("Collective: %s %s in %s on %s", list_name(graph, inside).chars, agreeing(inside, "is", "are"),
           collective->other_call ? "one collective" : call_name(collective->note->call).chars,
           object_name(note_object(collective->note, collective->operation)).chars);
    if (missing->count > 0)
        printf("; %s %s missing", list_name(graph, missing).chars, agreeing(missing, "is", "are"));
    if (past->count > 0)
        printf("; %s %s entered it and gone on", list_name(graph, past).chars, agreeing(past, "has", "have"));
    if (unknown->count > 0)
        printf("; %s may or may not have entered it", list_name(graph, unknown).chars);
    if (collective->unseen > 0)
        printf("; %s cannot be seen from here", text_counted(collective->unseen, "member", "members").chars);
    puts(".");
    if (collective->other_call)
        printf("  The calls differ: %s is in %s, but %s is in %s.\n",
               node_name(&graph->nodes[collective->caller]).chars, call_name(collective->note->call).chars,
               node_name(&graph->nodes[collective->other_caller]).chars, call_name(collective->other_call).chars);
    else if (missing->count + unknown->count + collective->unseen == 0)
        puts(
            "  Every rank has entered it. If it stays so, check that they agree on the call, the root and the counts.");
}

static void tell_near_miss(const struct wait_graph *graph, const struct waiter *waiter)
{
    const struct node *node = &graph->nodes[waiter->node];
    const struct near_miss *miss = &waiter->note->near_miss;
    if (miss->differs == MISS_NONE)
        return;
    const struct wait_operation *receive = &waiter->note->operations[miss->operation];
    bool is_wildcard = receive->flags & OPERATION_ANY_SOURCE;
    printf("Near miss: %s waits for %s from %s; a message with tag %d from %s is queued%s.\n", node_name(node).chars,
           tag_name(receive->tag).chars, is_wildcard ? "any rank" : peer_name(node, receive->peer).chars, miss->tag,
           is_wildcard || miss->differs == MISS_SOURCE ? peer_name(node, miss->from).chars : "that peer",
           miss->differs == MISS_COMMUNICATOR ? " on another communicator" : "");
}

/* Waiters in a row that are at one line share a sentence. */
static void tell_lines(const struct wait_graph *graph)
{
    struct node_list alike = {.nodes = allocate_zeroed((size_t)graph->waiter_count + 1, sizeof(int))};
    char line[SOURCE_LINE_BYTES], next[SOURCE_LINE_BYTES];
    for (const struct waiter *waiter = graph->waiters, *end = waiter + graph->waiter_count; waiter < end; waiter++) {
        alike.nodes[alike.count++] = waiter->node;
        waiter_line(graph, waiter, line);
        if (waiter + 1 < end && waiter[1].node != waiter->node &&
            strcmp(line, waiter_line(graph, waiter + 1, next)) == 0)
            continue;
        if (*line)
            printf("Source: %s %s at %s.\n", list_name(graph, &alike).chars,
                   waiter->note->flags & WAIT_POLLS ? agreeing(&alike, "polls", "poll")
                                                    : agreeing(&alike, "waits", "wait"),
                   text_printable(line).chars);
        alike.count = 0;
    }
    free(alike.nodes);
}

static void tell_spent_budgets(const struct wait_graph *graph)
{
    for (const struct waiter *waiter = graph->waiters; waiter < graph->waiters + graph->waiter_count; waiter++)
        if (waiter->note->flags & WAIT_FOR_BUDGET)
            printf("Budget: a send of %s is held back, because its receiver has spent its budget of 32 MiB for "
                   "messages that it has not received.\n",
                   node_name(&graph->nodes[waiter->node]).chars);
}

static bool is_stopped(const struct node *node)
{
    return node->process->stopped;
}

static bool is_finalizing(const struct node *node)
{
    return node->process->phase == PHASE_FINALIZING && !node_is_waiting(node);
}

static bool is_elsewhere(const struct node *node)
{
    return !node_is_waiting(node) && !node_was_never_attached(node) && !is_finalizing(node);
}

static void tell_of_nodes(const struct wait_graph *graph, bool (*is_wanted)(const struct node *node),
                          const char *heading, const char *explanation)
{
    struct node_list list = {.nodes = allocate_zeroed((size_t)graph->node_count, sizeof *list.nodes)};
    for (int node = 0; node < graph->node_count; node++)
        if (is_wanted(&graph->nodes[node]))
            list.nodes[list.count++] = node;
    if (list.count > 0)
        printf("%s: %s (%s).\n", heading, list_name(graph, &list).chars, explanation);
    free(list.nodes);
}

static void tell_deaths(const struct job_view *job)
{
    const struct process_view *witness = job_witness_of_deaths(job);
    if (witness->death_count == 0)
        return;
    printf("Dead:");
    for (int death = 0; death < witness->death_count && death < DEATHS_SHOWN; death++) {
        int process = witness->deaths[death];
        if (death > 0)
            putchar(',');
        if (process >= 0 && process < job->size)
            printf(" process %d", process);
        else
            printf(" one of another job");
    }
    if (witness->death_count > DEATHS_SHOWN)
        printf(", and %d more", witness->death_count - DEATHS_SHOWN);
    puts(".");
}

void wait_graph_print(const struct wait_graph *graph)
{
    int waiting = 0;
    for (int node = 0; node < graph->node_count; node++)
        waiting += node_is_waiting(&graph->nodes[node]);
    printf("%s, %s, %d waiting\n\n", job_title(graph->job).chars,
           text_counted(graph->node_count, "endpoint", "endpoints").chars, waiting);
    if (graph->waiter_count > 0) {
        struct grid grid = grid_new("rrrrlll", "RANK|PROCESS|ENDPOINT|WAITED|CALL|ON|WAITS FOR");
        for (const struct waiter *first = graph->waiters, *last; first < graph->waiters + graph->waiter_count;
             first = last + 1) {
            last = last_alike(graph, first);
            add_waiters(&grid, graph, first, last);
        }
        grid_print(&grid);
        putchar('\n');
    }
    tell_deaths(graph->job);
    tell_cycles(graph);
    for (int i = 0; i < graph->collective_count; i++)
        tell_collective(graph, &graph->collectives[i]);
    for (int i = 0; i < graph->waiter_count; i++)
        tell_near_miss(graph, &graph->waiters[i]);
    tell_lines(graph);
    tell_spent_budgets(graph);
    tell_of_nodes(graph, node_was_never_attached, "Never attached", "no thread has called MPIX_Attach_endpoint");
    tell_of_nodes(graph, is_finalizing, "Finalizing", "the process has called MPI_Finalize");
    tell_of_nodes(graph, is_elsewhere, "Not waiting", "computing, or blocked outside MPI");
    tell_of_nodes(graph, node_has_unrecorded_waits, "Waits not shown", "too many threads, or a half-written record");
    tell_of_nodes(graph, is_stopped, "Stopped", "by a signal or a debugger");
    for (int i = 0; i < graph->waiter_count; i++)
        if (graph->waiters[i].has_news)
            printf("  Something has reached %s since, which may end its wait.\n",
                   node_name(&graph->nodes[graph->waiters[i].node]).chars);
}
