/* The variables by which job scripts steer other launchers. Each counts only where no option decides the same. */
#pragma once

#include "options.h"

/* Call it once all options are read. A host file is left in `reading`, for the first part. */
void defaults_read(struct reading *reading);
