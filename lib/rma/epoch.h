/* Epochs: the calls that open, complete and close them, and the rules for what may happen in which.
 * A call that breaks a rule gives MPI_ERR_RMA_SYNC and changes nothing. None has the lock, unless it says so. */
#pragma once

#include "rma/origin.h"

/* A rank that spins on direct operations and flushes still serves its peers, and shares its core, this often. */
extern THREAD_LOCAL unsigned flushes_until_turn;

int epoch_require_none(struct window *window);

/* For an operation at a real rank: before it, before its packets (with the lock), and after it. */
int epoch_check_access(struct window *window, int rank, bool has_request);
void epoch_enter_target(struct target *target);
void epoch_note_access(struct window *window);

/* Active targets, in active.c. */
int epoch_fence(struct window *window, int assertions);
int epoch_post(struct window *window, const struct roster *origins, int assertions);
int epoch_start(struct window *window, const struct roster *targets, int assertions);
int epoch_complete(struct window *window);
int epoch_wait(struct window *window);
int epoch_test(struct window *window, int *flag);

/* Passive targets, in passive.c. */
int epoch_lock(struct window *window, int lock_type, int rank, int assertions);
int epoch_unlock(struct window *window, int rank);
int epoch_lock_all(struct window *window, int assertions);
int epoch_unlock_all(struct window *window);
int epoch_flush(struct window *window, int rank, enum completion completion);
int epoch_flush_all(struct window *window, enum completion completion);
void epoch_sync(struct window *window);

/* For those two files. */
int check_assertions(int assertions, int allowed, const char *allowed_names);
COLD int error_in_epoch(const struct window *window, const char *refused); /* says which epoch is open, if any */

static inline bool epoch_is_open(const struct window *window)
{
    return window_epoch(window) > EPOCH_FENCED;
}
