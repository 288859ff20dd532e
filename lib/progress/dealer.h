/* Phase two: dealing the pool's FIFOs to the endpoints in use. */
#pragma once

/* Deals afresh, to the endpoints up to the highest that has a communicator. A FIFO changes owner only when drained, so
 * this may wait for transfers in flight. Call it without any endpoint's lock. */
void fifos_deal(void);

/* The same, unless that endpoint has its FIFO already. */
void fifos_deal_as_far_as(int index);
