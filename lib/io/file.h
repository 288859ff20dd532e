/* One rank's handle on a file. Like a window, it has a private communicator. */
#pragma once

#include "base/list.h"
#include "endpoint/request.h"
#include "io/hints.h"
#include "io/loss_log.h"
#include "io/storage.h"
#include "io/view.h"

enum { FILE_MAGIC = 0x46696c65 };

/* Nonblocking accesses that one thread works off in order; see background.h. Under the endpoint's lock. */
struct file_queue {
    struct list accesses;
    _Atomic bool is_busy;
};

/* What decides where an access lands. */
enum placement { BY_VIEW, BY_OWN_POINTER, BY_SHARED_POINTER, PLACEMENTS };

struct file {
    struct comm_core core;
    uint32_t magic; /* FILE_MAGIC while its handle is valid */
    int mode;
    bool is_atomic;
    struct session *session; /* or NULL */
    struct storage storage;
    char *path_to_delete; /* at rank 0, on close; absolute, since the working folder may have changed by then */
    struct file_hints hints;
    struct view view;
    _Atomic MPI_Offset pointer; /* in etypes */

    /* The error of the last call that should have set each, if the program may not have seen it. */
    _Atomic int refusals[PLACEMENTS];
    _Atomic bool has_warned_of_misplaced_read;
    struct loss_log losses;

    /* See background.h. */
    struct file_queue independent, collective;
    _Atomic int unconcluded_reads; /* that still have to run the user's code */
    struct list unreported_writes; /* under the endpoint's lock */
    struct list thread_votes;      /* those that this rank left running when it had no thread */
    MPI_Request split;             /* between the two halves of a split collective, or else MPI_REQUEST_NULL */
    int split_form;

    /* At rank 0, under its endpoint's lock; see coordinator.h. */
    MPI_Offset shared_pointer;
    struct list range_locks; /* held and wanted, oldest first */
};

/* Data on its way between memory and a file, in the file's representation. */
struct file_transfer {
    struct file *file;
    enum direction direction;
    struct buffer memory;
    struct view_range range; /* a read that meets the end of the file cuts it short */
};

int file_resolve(MPI_File handle, struct file **file);

/* The handler of MPI_FILE_NULL, which new files inherit. */
struct errhandler_slot *default_file_errhandler(void);

/* For a write, sync or close that failed. Warns, unless the program has chosen a handler and so expects errors.
 * `file` is NULL if the handle was none. */
void file_warn_of_loss(struct file *file, const char *call, int code);

/* Writes to MPI_FILE_NULL are put down to the latest open that failed, until that handle is closed. */
void null_file_note_failed_open(int code);
void null_file_close(void);
