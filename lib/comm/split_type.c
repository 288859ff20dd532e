/* Splitting by where the ranks run. A rank uses a piece of hardware if its thread's binding lies wholly inside it.
 *
 * A color names such a piece: the node, the depth in hwloc's tree, and the piece's first processor. That is all another
 * rank needs to tell whether the piece lies within one of its own, so an unguided split takes one exchange too. */
#include "comm/split.h"

#include "comm/session.h"
#include "fifo/mate.h"
#include "runtime/job.h"
#include "runtime/machine.h"

#include <string.h>
#include <strings.h>

#define RESOURCE_KEY "mpi_hw_resource_type"
#define PSET_KEY "mpi_pset_name"
#define HWLOC_SCHEME "hwloc://"

/* The fields of a color, from the low end. The node takes the rest. */
enum { PROCESSOR_BITS = 24, DEPTH_BITS = 7 };

static int lowest_on_node(const struct roster *roster, int lowest)
{
    for (int rank = 0; rank < roster->size; rank++) {
        int process = address_process(roster->addresses[rank]);
        if (process < lowest && mate_of(process))
            lowest = process;
    }
    return lowest;
}

/* A node goes by the lowest process that the communicator has there. */
static int64_t color_of_node(const struct comm *parent)
{
    int process = lowest_on_node(parent->core.remote, lowest_on_node(parent->core.local, job.process));
    return (int64_t)process << (PROCESSOR_BITS + DEPTH_BITS);
}

static int64_t color_of_piece(const struct comm *parent, hwloc_obj_t piece)
{
    int depth = piece->depth > 0 ? piece->depth : 0; /* memory has no depth in the tree */
    return color_of_node(parent) | (int64_t)depth << PROCESSOR_BITS | hwloc_bitmap_first(piece->complete_cpuset);
}

static bool color_lies_in(int64_t color, int64_t own_color, hwloc_obj_t piece)
{
    if (color == NO_COLOR)
        return false;
    unsigned processor = (unsigned)(color & ((1 << PROCESSOR_BITS) - 1));
    int depth = (int)(color >> PROCESSOR_BITS & ((1 << DEPTH_BITS) - 1));
    bool shares_node = (color ^ own_color) >> (PROCESSOR_BITS + DEPTH_BITS) == 0;
    return shares_node && depth >= piece->depth && hwloc_bitmap_isset(piece->complete_cpuset, processor);
}

/* The smallest piece that holds every processor on which this thread may run. */
static hwloc_obj_t piece_of_thread(void)
{
    hwloc_obj_t root = hwloc_get_root_obj(machine.topology), piece = NULL;
    hwloc_bitmap_t binding = hwloc_bitmap_alloc();
    if (binding && hwloc_get_cpubind(machine.topology, binding, HWLOC_CPUBIND_THREAD) == 0 &&
        hwloc_bitmap_and(binding, binding, root->cpuset) == 0)
        piece = hwloc_get_obj_covering_cpuset(machine.topology, binding);
    hwloc_bitmap_free(binding);
    return piece ? piece : root;
}

/* The standard gives no communicator, and no error, for a resource that is unknown or that the rank is not inside. */
static int64_t color_of_resource(const struct comm *parent, const char *resource)
{
    if (strcasecmp(resource, "mpi_shared_memory") == 0)
        return color_of_node(parent);
    if (strncasecmp(resource, HWLOC_SCHEME, strlen(HWLOC_SCHEME)) == 0)
        resource += strlen(HWLOC_SCHEME);
    int depth;
    if (hwloc_type_sscanf_as_depth(resource, NULL, machine.topology, &depth) != 0 ||
        depth == HWLOC_TYPE_DEPTH_UNKNOWN || depth == HWLOC_TYPE_DEPTH_MULTIPLE)
        return NO_COLOR;
    hwloc_const_cpuset_t used = piece_of_thread()->cpuset;
    for (hwloc_obj_t piece = hwloc_get_obj_by_depth(machine.topology, depth, 0); piece; piece = piece->next_cousin)
        if (piece->cpuset && hwloc_bitmap_isincluded(used, piece->cpuset))
            return color_of_piece(parent, piece);
    return NO_COLOR;
}

/* Process sets have a meaning only in a communicator that comes from a session. */
static int64_t color_of_pset(const struct comm *parent, const char *pset)
{
    enum process_set set;
    if (!parent->session || pset_find(pset, &set) != MPI_SUCCESS)
        return NO_COLOR;
    if (set == PSET_WORLD)
        return 0;
    return (int64_t)(thread_world_rank() ? thread_world_rank()->address : address_of(job.process, 0));
}

static int choose_color(const struct construction *construction, int type, int64_t *color)
{
    char resource_value[MPI_MAX_INFO_VAL + 1], pset_value[MPI_MAX_INFO_VAL + 1];
    const char *resource = info_get_trimmed(construction->info, RESOURCE_KEY, resource_value);
    const char *pset = info_get_trimmed(construction->info, PSET_KEY, pset_value);
    switch (type) {
    case MPI_UNDEFINED:
        return MPI_SUCCESS;
    case MPI_COMM_TYPE_SHARED:
        *color = color_of_node(construction->parent);
        return MPI_SUCCESS;
    case MPI_COMM_TYPE_HW_UNGUIDED:
        *color = color_of_piece(construction->parent, piece_of_thread());
        return MPI_SUCCESS;
    case MPI_COMM_TYPE_HW_GUIDED:
    case MPI_COMM_TYPE_RESOURCE_GUIDED:
        if (pset && type == MPI_COMM_TYPE_RESOURCE_GUIDED) {
            if (resource)
                return fail(MPI_ERR_INFO, "the info has both " RESOURCE_KEY " and " PSET_KEY "; give only one");
            *color = color_of_pset(construction->parent, pset);
        } else if (resource) {
            *color = color_of_resource(construction->parent, resource);
        }
        return MPI_SUCCESS;
    default:
        return fail(MPI_ERR_ARG, "split type %d is neither an MPI_COMM_TYPE_ constant nor MPI_UNDEFINED", type);
    }
}

static bool all_lie_in(const struct rank_table *group, int size, int64_t own_color, hwloc_obj_t piece)
{
    for (int rank = 0; group && rank < size; rank++)
        if (!color_lies_in(((const struct split_entry *)rank_table_entry(group, rank))->color, own_color, piece))
            return false;
    return true;
}

/* The largest piece around the caller that some rank lies outside of, or NULL. All who are inside it find the same. */
static hwloc_obj_t largest_dividing_piece(const struct comm_core *core, struct split split, int64_t own_color)
{
    hwloc_obj_t piece = hwloc_get_root_obj(machine.topology);
    while (piece && all_lie_in(split.local, core->size, own_color, piece) &&
           all_lie_in(split.remote, core->remote_size, own_color, piece)) {
        piece = piece->first_child;
        while (piece && !color_lies_in(own_color, own_color, piece))
            piece = piece->next_sibling;
    }
    return piece;
}

static bool piece_includes(const struct part *part, int64_t color)
{
    return color_lies_in(color, part->color, (hwloc_obj_t)part->state);
}

static void report_resource(struct info *info, hwloc_obj_t piece)
{
    char name[64] = HWLOC_SCHEME;
    hwloc_obj_type_snprintf(name + strlen(HWLOC_SCHEME), sizeof name - strlen(HWLOC_SCHEME), piece, 1);
    info_set(info, RESOURCE_KEY, name);
}

int comm_split_type(struct comm *parent, int type, int key, MPI_Info info, MPI_Comm *result)
{
    struct construction construction = construction_begin(parent, info, result);
    int64_t color = NO_COLOR;
    construction_note(&construction, choose_color(&construction, type, &color));
    if (type != MPI_COMM_TYPE_HW_UNGUIDED)
        return split_by_color(&construction, color, key);

    struct split split;
    TRY(split_gather(&construction, color, key, &split));
    hwloc_obj_t piece = largest_dividing_piece(&parent->core, split, color);
    split_finish(&construction, split,
                 (struct part){piece ? color_of_piece(parent, piece) : NO_COLOR, piece_includes, piece});
    if (*result != MPI_COMM_NULL && !handle_is_predefined(info))
        report_resource(construction.info, piece);
    return MPI_SUCCESS;
}
