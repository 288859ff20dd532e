/* How WEFT_RANKS_PER_PROCESS brings in the loader, under any launcher or none. */
#pragma once

#define RANKS_VARIABLE "WEFT_RANKS_PER_PROCESS" /* the loader takes it out of the environment */
#define INTERPRETERS_VARIABLE "WEFT_RANK_INTERPRETERS"
#define HOST_VARIABLE "WEFT_RANK_HOST" /* in a thread rank: its host's pid, and its place there */
#define LOADER_FILE "libweft-loader.so"

enum { AT_WEFT = 0x57656674 }; /* an entry that the auxiliary vectors of thread ranks and of their host have */

/* An error if thread ranks are asked for, and this is not their host. */
int check_loader_was_not_missed(void);
