/* How a process speaks to its launcher: by PMIx, or by PMI-1. Ranks here are those of processes in their job. */
#pragma once

#include "runtime/contacts.h"

#include <limits.h>

/* What a launcher says at the start. */
struct launch_facts {
    char name[256];
    int rank, size, universe_size, application;
    int *host_ranks, host_size;         /* the processes on this host, in an array that the caller frees */
    char host_name[HOST_NAME_MAX + 16]; /* equal exactly where the launcher sees one host */
};

/* job.h says what most of these mean. */
struct launcher_protocol {
    int (*size)(void); /* at any time; 0 if it cannot tell */
    int (*join)(struct launch_facts *facts);
    void (*leave)(void);
    void (*detach)(void);
    int (*reattach)(void);

    int (*commit)(const struct card *card);
    bool (*has_started)(int rank);
    void *(*fetch)(int rank, const char *key, size_t *bytes); /* NULL if it has none */
    void (*abort)(int status);
};

extern const struct launcher_protocol pmix_protocol, pmi_protocol;
