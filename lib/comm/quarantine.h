/* A handle is its object's address, so a freed one can be recognized only while nothing else has that memory. */
#pragma once

/* Stands in for free(): keeps the memory of the last few objects, whose handles thus get a message if they are used
 * again. Any thread may call. */
void quarantine(void *object);
