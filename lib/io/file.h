/* One rank's handle on a file. Like a window, it has a private communicator. */
#pragma once

#include "base/list.h"
#include "endpoint/request.h"
#include "io/hints.h"
#include "io/storage.h"
#include "io/view.h"

enum { FILE_MAGIC = 0x46696c65 };

/* Nonblocking accesses that one thread works off in order; see background.h. Under the endpoint's lock. */
struct file_queue {
    struct list accesses;
    _Atomic bool is_busy;
};

struct file {
    struct comm_core core;
    uint32_t magic; /* FILE_MAGIC while its handle is valid */
    int mode;
    bool is_atomic;
    struct session *session; /* or NULL */
    struct storage storage;
    char *doomed_path; /* at rank 0, where it is deleted on close; the working folder may have changed by then */
    struct file_hints hints;
    struct view view;
    _Atomic MPI_Offset pointer; /* in etypes */

    struct file_queue independent, collective;
    MPI_Request split; /* between the two halves of a split collective, or else MPI_REQUEST_NULL */
    int split_form;

    /* Rank 0 keeps what the ranks share, under its endpoint's lock; see keeper.h. */
    uint64_t keeper; /* the address of its `struct file` */
    MPI_Offset shared_pointer;
    struct list range_locks; /* held and wanted, oldest first */
};

int file_resolve(MPI_File handle, struct file **file);

/* The handler of MPI_FILE_NULL, which new files inherit. */
struct errhandler_slot *default_file_errhandler(void);

/* Returns `code`. If that is an error which nobody asked to have returned, the process says once that data was lost. */
int warn_of_loss(const struct errhandler_slot *errhandler, const char *call, int code);
