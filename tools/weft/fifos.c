/* `weft fifos`: the dealing that a running job has, with its traffic. Rates come from two snapshots. */
#include "command.h"
#include "grid.h"
#include "layout.h"
#include "snapshot.h"
#include "topology.h"

#include "base/clock.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

struct rate {
    double packets;
    double bytes;
};

struct rates {
    struct rate sent;
    struct rate received;
};

static struct rate rate_between(struct traffic_view before, struct traffic_view now, double seconds)
{
    return (struct rate){(double)(now.packets - before.packets) / seconds,
                         (double)(now.bytes - before.bytes) / seconds};
}

/* Per second, since the earlier snapshot of the job. */
static struct rates rates_of(const struct job_view *earlier, const struct process_view *process, int fifo)
{
    const struct process_view *before = job_process(earlier, process->rank);
    if (!before || fifo >= before->fifo_count)
        return (struct rates){0};
    double seconds = (double)(process->read_at - before->read_at) / SECONDS;
    return (struct rates){rate_between(before->slots[fifo].sent, process->slots[fifo].sent, seconds),
                          rate_between(before->slots[fifo].received, process->slots[fifo].received, seconds)};
}

/* The list is untrusted, and hwloc would allocate a bit for every number up to the highest in it. */
static void parse_cpus(const char *list, hwloc_bitmap_t cpus)
{
    enum { MOST_DIGITS = 5 };
    if (list[strspn(list, "0123456789,-")] != '\0')
        return;
    for (const char *at = list; *at; at++) {
        bool is_open_range = *at == '-' && (at == list || strchr(",-", at[-1]) || strchr(",-", at[1]));
        if (is_open_range || strspn(at, "0123456789") > MOST_DIGITS)
            return;
    }
    hwloc_bitmap_list_sscanf(cpus, list);
}

static struct layout layout_of(const struct job_view *job)
{
    struct layout layout = {0};
    for (const struct process_view *view = job->processes; view < job->processes + job->process_count; view++) {
        int owners[MAX_FIFOS];
        for (int fifo = 0; fifo < view->fifo_count; fifo++)
            owners[fifo] = view->slots[fifo].owner;
        struct process_layout *process =
            layout_add(&layout, view->rank, view->endpoint_count, owners, view->fifo_count);
        parse_cpus(view->cpus, process->cpus);
        for (int index = 0; index < view->endpoint_count; index++)
            process->endpoints[index].rank = process_endpoint_rank(view, index);
    }
    return layout;
}

static json_t *traffic_json(struct traffic_view traffic, const struct rate *rate)
{
    json_t *json = json_pack("{sI sI}", "packets", (json_int_t)traffic.packets, "bytes", (json_int_t)traffic.bytes);
    if (rate)
        json_object_update_new(
            json, json_pack("{sf sf}", "packets_per_second", rate->packets, "bytes_per_second", rate->bytes));
    return json;
}

static json_t *counters_json(const struct slot_view *slot)
{
    json_t *json = json_object();
    for (size_t i = 0; i < COUNTERS; i++)
        json_object_set_new(json, counter_table[i].name, json_integer(slot->counters[i]));
    return json;
}

static json_t *served_json(const struct slot_view *slot)
{
    json_t *names = json_array();
    for (int i = 0; i < slot->served_count; i++)
        json_array_append_new(names, json_untrusted(slot->served[i].name));
    return json_pack("{si so}", "count", slot->routed, "names", names);
}

static json_t *carriers_json(const struct slot_view *slot)
{
    json_t *carriers = json_array();
    char list[CARRIERS_SHOWN], *rest = memcpy(list, slot->carriers, sizeof list);
    for (char *device; (device = strsep(&rest, ","));) {
        const char *transport = strsep(&device, "/");
        if (device)
            json_array_append_new(carriers, json_pack("{so so}", "transport", json_untrusted(transport), "device",
                                                      json_untrusted(device)));
    }
    return carriers;
}

static void add_process_json(json_t *json, const struct process_view *process, const struct job_view *earlier)
{
    for (int index = 0; index < process->endpoint_count; index++)
        json_object_update_new(json_array_get(json_object_get(json, "endpoints"), (size_t)index),
                               json_pack("{si sb}", "attached_threads", process->slots[index].attached_threads,
                                         "ever_attached", process->slots[index].ever_attached));
    json_t *traffic = json_array();
    for (int fifo = 0; fifo < process->fifo_count; fifo++) {
        const struct slot_view *slot = &process->slots[fifo];
        struct rates rates = earlier ? rates_of(earlier, process, fifo) : (struct rates){0};
        json_array_append_new(traffic, json_pack("{si so so si so so so}", "fifo", fifo, "network", carriers_json(slot),
                                                 "serves", served_json(slot), "endpoint", slot->owner, "counters",
                                                 counters_json(slot), "sent",
                                                 traffic_json(slot->sent, earlier ? &rates.sent : NULL), "received",
                                                 traffic_json(slot->received, earlier ? &rates.received : NULL)));
    }
    json_object_update_new(json, json_pack("{si ss sb so so}", "pid", process->pid, "phase", phase_name(process->phase),
                                           "stopped", process->stopped, "cpus", json_untrusted(process->cpus),
                                           "traffic", traffic));
}

static void print_json(const struct job_view *job, const struct layout *layout, const struct job_view *earlier)
{
    json_t *json = job_json(job), *processes = layout_json(layout);
    for (int i = 0; i < job->process_count; i++)
        add_process_json(json_array_get(processes, (size_t)i), &job->processes[i], earlier);
    json_object_set_new(json, "processes", processes);
    output_json(json, earlier != NULL);
}

static void add_traffic_cells(struct grid *grid, struct traffic_view traffic, const struct rate *rate)
{
    grid_add(grid, "%s", text_bytes((double)traffic.bytes).chars);
    if (rate) {
        grid_add(grid, "%s/s", text_bytes(rate->bytes).chars);
        grid_add(grid, "%.0f", rate->packets);
    } else {
        grid_add(grid, "%" PRId64, traffic.packets);
    }
}

/* FIFO 0 is told of only beside others. */
static bool is_route(const struct process_view *process, int fifo)
{
    bool has_routes = process->fifo_count > 1 && process->slots[1].routed > 0;
    return process->slots[fifo].routed > 0 || (fifo == 0 && has_routes);
}

static void print_routes(const struct process_view *process)
{
    for (int fifo = 0; fifo < process->fifo_count; fifo++) {
        if (!is_route(process, fifo))
            continue;
        const struct slot_view *slot = &process->slots[fifo];
        struct text names = text_of("%s", fifo == 0 ? "MPI_COMM_WORLD" : "");
        for (const struct served *served = slot->served; served < slot->served + slot->served_count; served++)
            text_list(&names, ", ", *served->name ? text_printable(served->name).chars : "(unnamed)");
        if (slot->routed > slot->served_count)
            text_add(&names, " and %d more", slot->routed - slot->served_count);
        printf("FIFO %d serves %s; threads collided on it %" PRId64 " times\n", fifo, names.chars,
               slot->counters[COUNTER_OF_COLLISIONS]);
    }
}

/* FIFOs in a row that UCX has given the same transports and devices share a line. */
static void print_carriers(const struct process_view *process)
{
    for (int first = 0, last; first < process->fifo_count; first = last + 1) {
        const char *carriers = process->slots[first].carriers;
        last = first;
        while (last + 1 < process->fifo_count && strcmp(process->slots[last + 1].carriers, carriers) == 0)
            last++;
        if (*carriers && first == last)
            printf("FIFO %d reaches the network by %s\n", first, text_printable(carriers).chars);
        else if (*carriers)
            printf("FIFOs %d to %d reach the network by %s\n", first, last, text_printable(carriers).chars);
    }
}

static void print_ways(const struct process_view *process)
{
    struct text counts = {""};
    for (int way = 0; way < WAY_COUNT; way++) {
        uint64_t count = 0;
        for (int fifo = 0; fifo < process->fifo_count; fifo++)
            count += (uint64_t)process->slots[fifo].counters[COUNTER_OF_FIRST_WAY + way];
        if (count > 0)
            text_list(&counts, ", ", text_of("%" PRIu64 " %s", count, way_descriptions[way].name).chars);
    }
    if (counts.chars[0])
        printf("Ways chosen for bulk data: %s\n", counts.chars);
}

static void print_process(const struct process_view *process, const struct process_layout *layout,
                          const struct job_view *earlier)
{
    printf("\nProcess %d: pid %d, phase %s, CPUs %s%s\n", process->rank, process->pid, phase_name(process->phase),
           process->cpus[0] ? text_printable(process->cpus).chars : "unknown", process->stopped ? ", stopped" : "");
    struct grid grid = earlier ? grid_new("rrrrlrrrrrr", "ENDPOINT|RANK|THREADS|FIFO|ROLE|SENT|RATE|PACKETS/S|"
                                                         "RECEIVED|RATE|PACKETS/S")
                               : grid_new("rrrrlrrrr", "ENDPOINT|RANK|THREADS|FIFO|ROLE|SENT|PACKETS|RECEIVED|PACKETS");
    for (int index = 0; index < layout->endpoint_count; index++) {
        const struct endpoint_layout *endpoint = &layout->endpoints[index];
        for (int i = 0; i < endpoint->fifo_count; i++) {
            int fifo = endpoint->fifos[i];
            if (i == 0) {
                grid_add(&grid, "%d", index);
                grid_add(&grid, "%s", endpoint->rank >= 0 ? text_of("%d", endpoint->rank).chars : "-");
                grid_add(&grid, "%d", process->slots[index].attached_threads);
            } else {
                grid_skip(&grid, 3);
            }
            grid_add(&grid, "%d", fifo);
            grid_add(&grid, "%s", fifo == index ? "inbox" : "spare");
            struct rates rates = earlier ? rates_of(earlier, process, fifo) : (struct rates){0};
            add_traffic_cells(&grid, process->slots[fifo].sent, earlier ? &rates.sent : NULL);
            add_traffic_cells(&grid, process->slots[fifo].received, earlier ? &rates.received : NULL);
        }
    }
    grid_print(&grid);
    print_routes(process);
    print_carriers(process);
    print_ways(process);
}

/* With rates, unless `earlier` is NULL. */
static void show(const struct job_view *job, const struct job_view *earlier, bool as_json)
{
    struct layout layout = layout_of(job);
    if (as_json) {
        print_json(job, &layout, earlier);
    } else {
        puts(job_title(job).chars);
        for (int i = 0; i < layout.process_count; i++)
            print_process(&job->processes[i], &layout.processes[i], earlier);
    }
    layout_free(&layout);
}

static void draw(const struct job_view *job, const char *file)
{
    hwloc_topology_t topology = topology_load(NULL);
    struct layout layout = layout_of(job);
    layout_draw(&layout, topology, file);
    layout_free(&layout);
    hwloc_topology_destroy(topology);
}

/* Frees the job. */
static void watch(struct job_view *job, const struct options *options)
{
    struct timespec interval = clock_span(options->interval);
    for (long shown = 0; job && (options->count == 0 || shown < options->count); shown++) {
        nanosleep(&interval, NULL);
        struct job_view *earlier = job;
        job = snapshot_again(earlier);
        if (job && !options->json && isatty(STDOUT_FILENO))
            fputs(CLEAR_SCREEN, stdout);
        else if (job && !options->json && shown > 0)
            putchar('\n');
        if (job)
            show(job, earlier, options->json);
        else
            fprintf(stderr, "Job %s has ended.\n", earlier->handle);
        output_flush();
        snapshot_free(earlier);
    }
    snapshot_free(job);
}

void command_fifos(const struct options *options)
{
    struct job_view *job = snapshot_chosen(options->operands[0]);
    if (options->picture)
        draw(job, options->picture);
    if (options->watch) {
        watch(job, options);
    } else {
        show(job, NULL, options->json);
        snapshot_free(job);
    }
}
