/* The hints of a communicator. They are promises that Weft has no need of, so it only remembers and reports them. */
#pragma once

#include "comm/comm.h"

/* MPI_ERR_INFO_VALUE if a hint that Weft knows has a value that it does not. Other keys are ignored. */
int hints_check(const struct info *info);

/* Takes an info that has passed the check. Hints that it does not mention stay as they are. */
void hints_apply(struct comm *comm, const struct info *info);

/* Whether the communicator, which may be NULL, would assert mpi_assert_no_any_tag after `info`. */
bool hints_forbid_any_tag(const struct comm *comm, const struct info *info);

/* A new info with the hints in effect. */
struct info *hints_report(struct comm *comm);
