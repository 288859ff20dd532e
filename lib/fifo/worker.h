/* The network side of a FIFO: one UCX worker. Only the endpoint that owns the FIFO uses it, under that endpoint's lock.
 * Nothing here calls upwards. What arrives is queued or counted, and the endpoint looks after it has polled. */
#pragma once

#include "base/list.h"
#include "fifo/address.h"

struct worker;

/* What one worker_send() sent, in memory of its own. */
struct parcel {
    struct list link;
    size_t bytes;
    alignas(8) char data[];
};

/* A part of a large transfer, which lands straight in the receiver's buffer. It travels as the header, so it and
 * the data must stay until they are counted as sent. */
struct stripe {
    uint64_t landing; /* the receiver's struct landing */
    uint64_t offset;
};

struct landing {
    char *base;
    size_t missing; /* falls as stripes arrive */
};

int workers_open(int count);

/* What it means that a peer hangs up. */
enum partings {
    PARTINGS_NONE,      /* it has failed */
    PARTINGS_POSSIBLE,  /* it has closed its last session */
    PARTINGS_UNDER_WAY, /* it has finished, and so have we */
};

void workers_expect(enum partings expected);
void workers_close(void);

/* Whether UCX found nothing better than TCP. */
bool workers_use_tcp_alone(void);

struct worker *worker_at(int fifo);

/* Each raises *pending while UCX still needs the data. */
void worker_send(struct worker *worker, address_t to, const void *data, size_t bytes, unsigned *pending);
void worker_send_stripe(struct worker *worker, address_t to, const struct stripe *stripe, const void *data,
                        size_t bytes, unsigned *pending);

/* Raises *pending until all that was sent has reached its peer, or the peer has gone. */
void worker_flush(struct worker *worker, unsigned *pending);

bool worker_has_sent(const struct worker *worker);

/* Drops its connections to a process whose number another is about to take. */
void worker_forget(struct worker *worker, int process);

/* Returns whether anything happened. */
bool worker_poll(struct worker *worker);

/* The oldest parcel, which the caller frees, or NULL. */
struct parcel *worker_take_parcel(struct worker *worker);

/* Has the worker's next event reported once to the helper. False if there is an event already. */
bool worker_arm(struct worker *worker);
