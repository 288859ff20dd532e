/* Starting and stopping everything below the communicators: phase one, and its end. Both meet all processes. */
#pragma once

int engine_start(void);
int engine_stop(void);
