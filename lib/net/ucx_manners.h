/* Keeps UCX off what is the program's: its signals and its standard output. That is done as the library loads. */
#pragma once

#include <stdbool.h>

/* For a call whose failure is expected and handled. It concerns only the calling thread. */
void ucx_log_mute(bool is_muted);

/* What UCX says of a failed connection is held back. This prints it or drops it. */
void ucx_log_settle_complaint(bool matters);
