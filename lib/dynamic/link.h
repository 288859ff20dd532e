/* A link is a stream socket between the roots of two groups. While a call waits on one, its endpoint advances. */
#pragma once

#include "endpoint/request.h"
#include "progress/monitor.h"

/* Sends and receives at once. False if the other end hangs up, or the time runs out. */
bool link_swap(struct comm_core *comm, int link, struct buffer sent, struct buffer received, uint64_t deadline);

/* Takes the link over. If the contact at its other end dies while it is connected, this process ends too, since it
 * would otherwise wait for ever. */
void link_watch_contact(int link, int process);
