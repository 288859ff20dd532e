/* What a launcher does for a running job: it starts further programs, and keeps names. */
#pragma once

#include "base/abi.h"

#include <stdbool.h>

/* It owns all that it points to. The lists end in NULL. */
struct program {
    char **arguments; /* the first is the executable */
    char **environment;
    char *folder;
    char *hosts, *host_file; /* or NULL */
    int processes;
};

enum { JOB_NAME_BYTES = 256 };

/* MPI_ERR_UNSUPPORTED_OPERATION where there is no launcher, or one that cannot. */
int launcher_spawn(const struct program programs[], int count, char name[JOB_NAME_BYTES]);

/* The children have connected. From now on, Weft's mpiexec takes their failure for that of all its jobs. */
void launcher_confirm_spawn(const char *name);

/* Whether programs for which no host is named are sure to start on this one. */
bool launcher_has_one_host(void);

const char *launcher_publish(const char *key, const char *port); /* NULL, or why it refused */
bool launcher_lookup(const char *key, char port[MPI_MAX_PORT_NAME]);
void launcher_unpublish(const char *key);
