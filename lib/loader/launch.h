/* Starting a rank's task, in the state in which exec would leave a process. */
#pragma once

#include "loader/image.h"
#include "loader/rank.h"
#include "loader/shares.h"

#include <signal.h>

/* With SIGCHLD, a debugger would take a rank for a forked child, and let it go. */
enum { RANK_END_SIGNAL = SIGURG };

/* Notes what ranks inherit: descriptors, their limit, and the signals that are blocked or ignored. The host may change
 * those afterwards. */
void launch_note_inheritance(void);

/* Keeps an inherited descriptor from the ranks. */
void launch_withhold(int descriptor);

/* Comes after the host has opened all that the ranks must not inherit. */
void launch_prepare(const struct origin *origin, char **arguments, int rank_count);

/* On a terminal the ranks stay in the host's process group, which alone may read it. Otherwise each leads its own. */
bool ranks_lead_groups(void);

/* `outputs` become its descriptors 1 and 2, and must stay open until it is loaded. `share` may be NULL. */
void launch_rank(struct rank *rank, char **environment, const int outputs[2], const struct share *share);

/* Waits until the rank's dynamic linker has done its work. False if the rank has ended instead. */
bool launch_await_loading(struct rank *rank);

/* A rank that is loaded waits in the first, until the host calls the second. So no program runs in a job that is
 * refused for its size, and none takes the cores from those that are starting. */
void launch_wait_for_others(struct rank *rank);
void launch_release(void);
