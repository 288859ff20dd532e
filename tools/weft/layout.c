#include "layout.h"

#include "text.h"

#include "base/memory.h"

struct process_layout *layout_add(struct layout *layout, int rank, int endpoint_count, const int owners[],
                                  int fifo_count)
{
    layout->processes = reallocate(layout->processes, (size_t)layout->process_count + 1, sizeof *layout->processes);
    struct process_layout *process = &layout->processes[layout->process_count++];
    *process = (struct process_layout){
        .rank = rank,
        .cpus = hwloc_bitmap_alloc(),
        .fifo_count = fifo_count,
        .endpoint_count = endpoint_count,
        .endpoints = allocate_zeroed((size_t)endpoint_count, sizeof *process->endpoints),
    };
    for (int fifo = 0; fifo < fifo_count; fifo++) {
        struct endpoint_layout *endpoint = &process->endpoints[owners[fifo]];
        endpoint->fifos = reallocate(endpoint->fifos, (size_t)endpoint->fifo_count + 1, sizeof *endpoint->fifos);
        endpoint->fifos[endpoint->fifo_count++] = fifo;
    }
    return process;
}

void layout_free(struct layout *layout)
{
    for (int i = 0; i < layout->process_count; i++) {
        struct process_layout *process = &layout->processes[i];
        for (int index = 0; index < process->endpoint_count; index++)
            free(process->endpoints[index].fifos);
        free(process->endpoints);
        hwloc_bitmap_free(process->cpus);
    }
    free(layout->processes);
}

static json_t *endpoint_json(const struct endpoint_layout *endpoint, int index)
{
    json_t *fifos = json_array();
    for (int i = 0; i < endpoint->fifo_count; i++)
        json_array_append_new(fifos, json_integer(endpoint->fifos[i]));
    return json_pack("{so si so}", "rank", json_if_known(endpoint->rank), "endpoint", index, "fifos", fifos);
}

json_t *layout_json(const struct layout *layout)
{
    json_t *processes = json_array();
    for (int i = 0; i < layout->process_count; i++) {
        const struct process_layout *process = &layout->processes[i];
        json_t *endpoints = json_array();
        for (int index = 0; index < process->endpoint_count; index++)
            json_array_append_new(endpoints, endpoint_json(&process->endpoints[index], index));
        json_array_append_new(processes, json_pack("{si si so}", "rank", process->rank, "pool", process->fifo_count,
                                                   "endpoints", endpoints));
    }
    return processes;
}
