/* What all of a process's workers have in common: UCX's context, its settings, and what the network can do. */
#pragma once

#include "base/abi.h"

struct ucp_worker;

struct fabric {
    struct ucp_context *context;
    bool has_rdma;          /* UCX has found something better than TCP */
    bool reaches_memory;    /* windows take UCX's puts and gets */
    bool lacks_events;      /* some transport never wakes a sleeper */
    _Atomic bool is_in_use; /* its workers have all been made */
    size_t segment;         /* what the narrowest transport carries in one piece */
};

extern struct fabric fabric;

int fabric_open(void);
void fabric_close(void);
int fabric_check_memory_limit(int fifos);

/* Makes the UCX worker of a FIFO, with the queues and the adapter that suit it. */
int fabric_make_worker(int fifo, struct ucp_worker **worker);

/* scheduler_allow_syscalls(), for a call into UCX. */
bool fabric_allow_syscalls(void);

int fabric_failure(const char *action, const char *cause);

/* A sentence to end a message with if the limit on pinned memory may be the cause, or else "". */
const char *fabric_blame_memory_limit(void);
