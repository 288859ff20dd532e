/* How the host's libraries can run on a rank's threads, whose thread-local variables another dynamic linker has laid
 * out.
 *
 * Code finds such a variable at a fixed distance from the thread pointer. The host keeps its libraries' variables
 * beyond the program's, and a rank's first library has a block, the overlay, which covers just those distances:
 *
 *                 thread pointer
 *   the host      | unused          | head | Weft, UCX, its libc |
 *   a rank        | the program's | the overlay                     | the rank's libraries, its libc |
 *
 * So an MPI call is a plain call, with nothing to switch, and a rank's whole state follows its thread pointer. */
#pragma once

#include "loader/rank.h"

void overlay_locate(const struct origin *origin);

/* Takes the values that every thread starts with. The calling thread must be new, and must never end. */
void overlay_capture(void);

size_t overlay_bytes(void);

/* On a rank's first thread: fills that thread's overlay, and the image from which its later threads get theirs. */
void overlay_fill(struct rank *rank, void *overlay, void *image);

/* The rank that the calling thread is part of, or NULL on the host's threads. */
struct rank *current_rank(void);

/* Whether the calling rank's system calls are being made by one of the scheduler's runners, which has the host's
 * descriptors. */
bool is_on_runner(void);
void overlay_note_runner(bool is_there);

/* A child that a rank has forked has a copy of the overlay, and no part in the job. */
bool is_in_forked_child(void);

void overlay_thread_ends(void);
