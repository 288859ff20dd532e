/* `weft plan`: the library's own dealing, applied to a job that has not been started. */
#include "command.h"
#include "grid.h"
#include "layout.h"
#include "text.h"
#include "topology.h"

#include "base/error.h"
#include "base/memory.h"
#include "fifo/dealing.h"

#include <limits.h>
#include <string.h>

enum { MAX_PLANNED_FIFOS = 256 * KIB };

/* Gives the number of processes, which a list of counts implies. */
static int parse_endpoints(const struct options *options, int counts[MAX_PLANNED_PROCESSES])
{
    int listed = 0;
    for (const char *item = options->endpoints, *end; item; item = *end ? end + 1 : NULL) {
        end = strchrnul(item, ',');
        if (listed == MAX_PLANNED_PROCESSES)
            refuse("--endpoints has more than %d counts", MAX_PLANNED_PROCESSES);
        counts[listed++] = parse_count("--endpoints", text_of("%.*s", (int)(end - item), item).chars, INT_MAX);
    }
    int processes = options->processes ? options->processes : listed;
    if (listed != 1 && listed != processes)
        refuse("--endpoints has %d counts, but --processes is %d; give one count, or one for each", listed, processes);
    for (int process = listed; process < processes; process++)
        counts[process] = counts[0];
    return processes;
}

/* The pool that was asked for, or 0. */
static int chosen_pool(const struct options *options)
{
    if (options->fifos)
        return options->fifos == AUTOMATIC_POOL ? 0 : options->fifos;
    settings_read_or_die();
    return settings.fifos;
}

static void check_pool(int endpoints, int pool)
{
    if (endpoints > MAX_FIFOS)
        die("%d endpoints were asked for, but the pool has %d FIFOs and WEFT_FIFOS goes no higher than %d; use more "
            "processes",
            endpoints, pool, MAX_FIFOS);
    if (endpoints > pool)
        die("%d endpoints were asked for, but the pool has %s; set WEFT_FIFOS (here --fifos) to %d or more", endpoints,
            text_counted(pool, "FIFO", "FIFOs").chars, endpoints);
}

/* Gives each process an equal part of the machine, as a launcher would. */
static void spread_processes(struct layout *layout, hwloc_topology_t topology)
{
    hwloc_obj_t root = hwloc_get_root_obj(topology);
    hwloc_cpuset_t *shares = allocate_zeroed((size_t)layout->process_count, sizeof *shares);
    hwloc_distrib(topology, &root, 1, shares, (unsigned)layout->process_count, INT_MAX, 0);
    for (int i = 0; i < layout->process_count; i++) {
        if (shares[i])
            hwloc_bitmap_copy(layout->processes[i].cpus, shares[i]);
        hwloc_bitmap_free(shares[i]);
    }
    free(shares);
}

static struct layout make_plan(const struct options *options, int hardware_threads)
{
    int counts[MAX_PLANNED_PROCESSES], owners[MAX_FIFOS];
    int processes = parse_endpoints(options, counts), chosen = chosen_pool(options), next_rank = 0, all_fifos = 0;
    struct layout layout = {0};
    for (int rank = 0; rank < processes; rank++) {
        int pool = chosen ? chosen : default_pool_size(hardware_threads, processes, counts[rank]);
        check_pool(counts[rank], pool);
        all_fifos += pool;
        if (all_fifos > MAX_PLANNED_FIFOS)
            refuse("%d processes with %d FIFOs each are too many for one node; at most %d FIFOs can be planned",
                   processes, pool, MAX_PLANNED_FIFOS);
        for (int fifo = 0; fifo < pool; fifo++)
            owners[fifo] = fifo_dealt_to(fifo, counts[rank]);
        struct process_layout *process = layout_add(&layout, rank, counts[rank], owners, pool);
        for (int index = 0; index < counts[rank]; index++)
            process->endpoints[index].rank = next_rank++;
    }
    return layout;
}

static void print_plan(const struct layout *layout, int hardware_threads)
{
    struct grid grid = grid_new("rrrrrl", "PROCESS|POOL|ENDPOINT|RANK|INBOX|FIFOS");
    long endpoints = 0, fifos = 0;
    for (int i = 0; i < layout->process_count; i++) {
        const struct process_layout *process = &layout->processes[i];
        for (int index = 0; index < process->endpoint_count; index++) {
            const struct endpoint_layout *endpoint = &process->endpoints[index];
            grid_add(&grid, "%d", process->rank);
            grid_add(&grid, "%d", process->fifo_count);
            grid_add(&grid, "%d", index);
            grid_add(&grid, "%d", endpoint->rank);
            grid_add(&grid, "%d", endpoint->fifos[0]);
            grid_add(&grid, "%s", text_numbers(endpoint->fifos, endpoint->fifo_count).chars);
        }
        endpoints += process->endpoint_count;
        fifos += process->fifo_count;
    }
    printf("%s, %s and %s on a node of %s\n\n", text_counted(layout->process_count, "process", "processes").chars,
           text_counted(endpoints, "endpoint", "endpoints").chars, text_counted(fifos, "FIFO", "FIFOs").chars,
           text_counted(hardware_threads, "hardware thread", "hardware threads").chars);
    grid_print(&grid);
}

void command_plan(const struct options *options)
{
    hwloc_topology_t topology = topology_load(options->topology);
    int hardware_threads = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    struct layout layout = make_plan(options, hardware_threads);
    if (options->picture) {
        spread_processes(&layout, topology);
        layout_draw(&layout, topology, options->picture);
    }
    if (options->json)
        output_json(json_pack("{si so}", "hardware_threads", hardware_threads, "processes", layout_json(&layout)),
                    false);
    else
        print_plan(&layout, hardware_threads);
    layout_free(&layout);
    hwloc_topology_destroy(topology);
}
