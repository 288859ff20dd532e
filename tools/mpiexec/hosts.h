/* Lists of hosts, as other launchers and batch systems write them. */
#pragma once

#include "support.h"

struct host_entry {
    char *name;     /* with USER@ before it, if that was given */
    int slots;      /* 0 if they were not given */
    int most_slots; /* the same */
    char *cpus;     /* what a rank file says after slot=, or NULL */
};

/* A host may come several times. */
struct host_list {
    struct host_entry *entries;
    size_t count;
    bool is_cycled;     /* Hydra's way: each entry takes its slots in turn, and then the list begins again */
    bool slots_by_core; /* an entry with no slots has one for each core, and not just one */
};

struct host_entry *host_list_add(struct host_list *list, const char *name, int slots);
void host_list_clear(struct host_list *list);

/* These add to the list. Each returns NULL, or else a message that the caller frees. */
char *hosts_parse_option(const char *text, struct host_list *list); /* a:2,b[01-04] */
char *hosts_parse_file(const char *text, struct host_list *list);
char *hosts_parse_rank_file(const char *text, struct host_list *list); /* one entry for each rank, in their order */

/* The hosts that a batch system has given us. The list stays empty outside an allocation. */
void hosts_of_allocation(struct host_list *list);

bool host_is_this_one(const char *name);
const char *own_host_name(void);
