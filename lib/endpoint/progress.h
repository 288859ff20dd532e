/* Progress: one turn advances everything that an endpoint has pending. */
#pragma once

#include "endpoint/endpoint.h"

/* With the lock. Runs no code of the user's. Returns whether anything happened. */
bool progress_turn(struct endpoint *endpoint);

/* Without the lock: a turn, and then the user's code that is due. This is what a call that tests or probes does. */
bool progress(struct endpoint *endpoint);

/* For such a call that found nothing: gives the core away now and then, since its caller is probably spinning. */
void progress_found_nothing(void);
