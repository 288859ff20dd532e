/* A picture of a layout. Processes and endpoints become Misc objects of the topology, and lstopo draws its XML. */
#include "command.h"
#include "layout.h"
#include "text.h"

#include "base/error.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_DRAWN_ENDPOINTS = 4096 };

static hwloc_obj_t add_box(hwloc_topology_t topology, hwloc_obj_t parent, const char *label, const char *colour)
{
    hwloc_obj_t box = hwloc_topology_insert_misc_object(topology, parent, label);
    if (!box)
        die("cannot add \"%s\" to the picture: %s", label, strerror(errno));
    hwloc_obj_add_info(box, "lstopoStyle", text_of("Background=%s", colour).chars);
    return box;
}

/* The smallest part of the machine that holds the processors and is drawn as a box around them. */
static hwloc_obj_t home_of(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    hwloc_obj_t home = hwloc_get_obj_covering_cpuset(topology, cpus);
    while (home && (home->type == HWLOC_OBJ_PU || hwloc_obj_type_is_cache(home->type)))
        home = home->parent;
    return home ? home : hwloc_get_root_obj(topology);
}

static void add_process(hwloc_topology_t topology, const struct process_layout *process)
{
    static const char *const colours[] = {"#bcd8f2", "#f6d3a8", "#dcc8ee", "#f4c2c2"};
    struct text label = text_of("Process %d", process->rank);
    char cpus[64];
    if (hwloc_bitmap_list_snprintf(cpus, sizeof cpus, process->cpus) < (int)sizeof cpus && cpus[0])
        text_add(&label, " on CPUs %s", cpus);
    hwloc_obj_t box = add_box(topology, home_of(topology, process->cpus), label.chars,
                              colours[(size_t)process->rank % LENGTH_OF(colours)]);
    for (int index = 0; index < process->endpoint_count; index++) {
        const struct endpoint_layout *endpoint = &process->endpoints[index];
        label = endpoint->rank >= 0 ? text_of("Rank %d", endpoint->rank) : text_of("Endpoint %d", index);
        text_add(&label, ": FIFO%s %s", endpoint->fifo_count == 1 ? "" : "s",
                 text_numbers(endpoint->fifos, endpoint->fifo_count).chars);
        add_box(topology, box, label.chars, "#ffffff");
    }
}

/* The full lstopo also writes PNG and PDF; hwloc's smaller package has only the other. */
static void run_lstopo(const char *input, const char *file)
{
    struct text output = text_of("%s%s", file[0] == '-' ? "./" : "", file);
    char *arguments[] = {"lstopo",  "--input",     (char *)input,    "--input-format", "xml",
                         "--force", "--no-legend", "--no-factorize", output.chars,     NULL};
    pid_t child;
    int error = posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ);
    if (error == ENOENT) {
        arguments[0] = "lstopo-no-graphics";
        error = posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ);
    }
    if (error)
        die("cannot run lstopo, which draws the picture (Debian has it in hwloc-nox): %s", strerror(error));
    int status;
    if (waitpid(child, &status, 0) != child || status != 0)
        die("lstopo could not draw %s; every lstopo writes names that end in .svg, .fig and .ascii",
            text_printable(file).chars);
}

void layout_draw(const struct layout *layout, hwloc_topology_t topology, const char *file)
{
    int endpoints = 0;
    for (int i = 0; i < layout->process_count; i++)
        endpoints += layout->processes[i].endpoint_count;
    if (endpoints > MAX_DRAWN_ENDPOINTS)
        refuse("--picture would have %d endpoints, but at most %d can be drawn", endpoints, MAX_DRAWN_ENDPOINTS);
    for (int i = 0; i < layout->process_count; i++)
        add_process(topology, &layout->processes[i]);

    int xml = memfd_create("weft-picture", 0); /* lstopo inherits it */
    struct text path = text_of("/proc/self/fd/%d", xml);
    if (xml < 0 || hwloc_topology_export_xml(topology, path.chars, 0) != 0)
        die("cannot write the topology for lstopo: %s", strerror(errno));
    run_lstopo(path.chars, file);
    close(xml);
}
