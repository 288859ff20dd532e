#include "topology.h"

#include "command.h"

#include "base/error.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_SYNTHETIC_THREADS = 4096, MAX_XML_BYTES = 64 * MIB };

/* The product of the levels' counts, which hwloc would build one object at a time however large it is. Numbers in a
 * type's name (l2) or in brackets are no counts. */
static double synthetic_threads(const char *description)
{
    double product = 1;
    int depth = 0;
    for (const char *at = description; *at;) {
        char *next = (char *)at + 1;
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (depth <= 0 && isdigit((unsigned char)*at) && (at == description || !isalpha((unsigned char)at[-1])))
            product *= (double)strtoull(at, &next, 0);
        at = next;
    }
    return product;
}

static void choose_synthetic(hwloc_topology_t topology, const char *description)
{
    double threads = synthetic_threads(description);
    if (threads > MAX_SYNTHETIC_THREADS)
        refuse("--topology describes %.0f hardware threads, but at most %d can be planned", threads,
               MAX_SYNTHETIC_THREADS);
    if (hwloc_topology_set_synthetic(topology, description) != 0)
        refuse("--topology is \"%s\", which is neither a file nor a description such as \"package:2 core:8 pu:2\"",
               description);
}

static void choose_xml(hwloc_topology_t topology, const char *path, const struct stat *file)
{
    if (file->st_size > MAX_XML_BYTES)
        refuse("--topology %s has %lld bytes, but at most %d are read", path, (long long)file->st_size, MAX_XML_BYTES);
    if (!(S_ISREG(file->st_mode) || S_ISFIFO(file->st_mode)) || hwloc_topology_set_xml(topology, path) != 0)
        refuse("--topology %s is not a file that hwloc can read; `lstopo node.xml` writes one", path);
}

hwloc_topology_t topology_load(const char *source)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        die("cannot start hwloc: %s", strerror(errno));
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_MISC, HWLOC_TYPE_FILTER_KEEP_ALL); /* for the picture */
    struct stat file;
    if (source && stat(source, &file) == 0)
        choose_xml(topology, source, &file);
    else if (source)
        choose_synthetic(topology, source);
    if (hwloc_topology_load(topology) == 0)
        return topology;
    if (source)
        refuse("--topology %s is not a topology that hwloc can load; `lstopo node.xml` writes one", source);
    die("hwloc cannot make out this machine: %s", strerror(errno));
}
