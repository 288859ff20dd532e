/* The machine that a plan or a picture is for. */
#pragma once

#include <hwloc.h>

/* Loads an XML file or a synthetic description, or this machine if `source` is NULL. Ends the program if it cannot. */
hwloc_topology_t topology_load(const char *source);
