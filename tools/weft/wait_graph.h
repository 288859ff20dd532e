/* Who waits for whom on this node.
 *
 * An edge from one endpoint to another says that a wait of the first cannot end until the second acts. So a wait that
 * any of several peers could end has no edge, and one that needs them all has an edge to each. Ranks inside one
 * collective never hold up one another: their edges lead through to those that have not come. */
#pragma once

#include "snapshot.h"
#include "watch/source_line.h"

/* A list of endpoints, each by its place in the graph's `nodes`. */
struct node_list {
    int count;
    int *nodes;
};

/* An endpoint on this node. */
struct node {
    address_t address;
    int index;
    int rank; /* negative if it has none */
    const struct process_view *process;
    const struct slot_view *slot;
    struct node_list needs;
};

/* Where a member is with a collective. */
enum standing {
    STANDING_INSIDE,  /* it waits in it */
    STANDING_MISSING, /* it has not entered it */
    STANDING_PAST,    /* it has entered it, and has left it or does not wait for it */
    STANDING_UNKNOWN, /* missing or past, and nobody waits for it directly */
    STANDINGS
};

struct collective {
    int caller; /* the first rank inside, whose note and operation these are */
    const struct wait_note *note;
    const struct wait_operation *operation;
    struct node_list members[STANDINGS];
    int unseen;             /* members on other nodes, and those that the note had no room for */
    const char *other_call; /* set if a rank inside is in another call than the first, */
    int other_caller;       /* and this is that rank */
};

struct waiter {
    int node;
    const struct wait_note *note;
    int collective; /* its place in `collectives`, or -1 */
    bool has_news;  /* its process is stopped, and has been sent something since */
};

struct wait_graph {
    const struct job_view *job;
    struct node *nodes; /* by address */
    struct waiter *waiters;
    struct collective *collectives;
    struct node_list *cycles; /* each starts at its lowest node; every node on any cycle is in one of them */
    int node_count, waiter_count, collective_count, cycle_count;
};

/* Only waits that `earlier` shows as well get edges, so that a job that is merely busy shows no cycle. */
struct wait_graph wait_graph_of(const struct job_view *job, const struct job_view *earlier);
void node_list_add(struct node_list *list, int node);
void wait_graph_find_cycles(struct wait_graph *graph); /* from the nodes' `needs` */
void wait_graph_free(struct wait_graph *graph);

/* NULL if the endpoint is not on this node. */
const struct node *wait_graph_find(const struct wait_graph *graph, address_t address);

/* The communicator or window of an operation, or the wait's first if `operation` is NULL. May be NULL. */
const struct wait_object *note_object(const struct wait_note *note, const struct wait_operation *operation);

/* The first of its operations that is part of a collective, or NULL. */
const struct wait_operation *note_collective(const struct wait_note *note);

static inline bool operation_is_part_of(const struct wait_operation *operation, const struct wait_operation *collective)
{
    return operation->flags & OPERATION_COLLECTIVE && operation->context == collective->context &&
           operation->tag == collective->tag;
}

static inline bool node_has_unrecorded_waits(const struct node *node)
{
    return node->slot->unrecorded_waits > 0;
}

static inline bool node_is_waiting(const struct node *node)
{
    return node->slot->note_count + node->slot->unrecorded_waits > 0;
}

static inline bool node_was_never_attached(const struct node *node)
{
    return node->index < node->process->created_endpoints && !node->slot->ever_attached;
}

static inline uint64_t waiter_nanoseconds(const struct wait_graph *graph, const struct waiter *waiter)
{
    uint64_t now = graph->nodes[waiter->node].process->read_at;
    return now > waiter->note->since ? now - waiter->note->since : 0;
}

/* Empty if it is not known. */
static inline char *waiter_line(const struct wait_graph *graph, const struct waiter *waiter,
                                char text[SOURCE_LINE_BYTES])
{
    pid_t pid = graph->nodes[waiter->node].process->pid;
    return source_line(pid, program_frame(pid, &waiter->note->stack), text);
}

/* The two reports of `weft why`. */
void wait_graph_print(const struct wait_graph *graph);
json_t *wait_graph_json(const struct wait_graph *graph);
