/* How WEFT_RANKS_PER_PROCESS brings in the loader, under any launcher or none. */
#pragma once

#define RANKS_VARIABLE "WEFT_RANKS_PER_PROCESS" /* the loader takes it out of the environment */
#define LOADER_FILE "libweft-loader.so"

/* An error if the variable asks for thread ranks that nobody has made. */
int check_loader_was_not_missed(void);
