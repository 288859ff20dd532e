/* Where we run, from hwloc. */
#pragma once

#include "base/abi.h"

#include <hwloc.h>

enum { MACHINE_CPU_SETS = 8 }; /* hold the 8192 processors that Linux can have */

struct machine {
    hwloc_topology_t topology; /* read-only once loaded */
    hwloc_bitmap_t cpus;       /* what the process may use, whatever OpenMP did to the first thread */
    bool bound_by_launcher;
    size_t private_cache_bytes; /* the largest cache that a core has to itself */
    size_t last_cache_bytes;    /* the one next to memory */
};

extern struct machine machine;

int machine_load(void);
void machine_unload(void);

/* The size of the team that an OpenMP parallel region would get, or 0 in a program without OpenMP. */
int machine_openmp_team(void);

/* Those of the node that the job may use. */
int machine_hardware_threads(void);

/* How many processes of the job share this one's hardware threads, itself included. */
int machine_sharers(void);

/* Where processes share their cores, the turn at which this one's part of them begins. */
int machine_first_own_core(void);

/* Pins the calling thread to one of the process's cores, counted round and round. */
int machine_pin_thread(int turn);

/* Frees a thread of the library's from the binding it inherited. */
void machine_unpin_thread(void);

bool machine_has_far_memory(void);

/* Moves memory next to the calling thread, where the system lets us. */
void machine_place_near_thread(void *memory, size_t bytes);
