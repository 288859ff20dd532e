/* Windows in a job that survives.
 *
 * An origin has lost a target that has died, has freed the window, or has refused it a lock, and from then on all that
 * it sends there fails. A window is broken once the death of one of its ranks is settled. The dead may hold any lock,
 * so then no rank waits for one, nor for a post or a complete. Ranks need not agree on whether a broken window was made
 * or freed, so a packet may come for one that is not there. */
#pragma once

#include "endpoint/packet.h"
#include "rma/window.h"
#include "rma/wire.h"
#include "runtime/deaths.h"

/* These two are without the lock. */
static inline int window_check_alive(const struct window *window, int rank)
{
    return process_is_dead(address_process(window->core.local->addresses[rank])) ? MPIX_ERR_PROC_FAILED : MPI_SUCCESS;
}

static inline bool window_is_broken(struct window *window)
{
    return comm_core_is_broken(&window->core);
}

/* With the lock. Tells an origin that it has lost us. */
static inline void origin_turn_away(struct peer *origin, uint64_t context)
{
    struct notice notice = {.context = context, .kind = NOTICE_LOST};
    packet_send(origin, PACKET_RMA_NOTICE, &notice, sizeof notice, NULL, 0);
    peer_flush(origin);
}
