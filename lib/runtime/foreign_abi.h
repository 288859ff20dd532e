/* A binary that was built for another MPI passes handles that mean nothing here. */
#pragma once

/* An error if the code at `caller` was linked to another MPI's library, and reaches ours only by interposition. */
int check_caller_abi(const void *caller);
