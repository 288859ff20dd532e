/* Whether each process that we reach over the network may hang up, and what follows when one does.
 *
 * A process greets another as it connects to it. It says goodbye to all that it has greeted or been greeted by, once it
 * needs nothing more of them, and hangs up only after that. It may come back, with a new session or a new connection
 * between jobs, and a goodbye may cross its return. So both count their meetings, which are the communicators that they
 * make together with no parent that joins them, and a goodbye holds only for the meetings that its sender had counted.
 * Any thread may call these. */
#pragma once

#include "fifo/address.h"

enum loss {
    LOSS_OF_CONNECTION, /* and of packets, which a process that has left does not miss */
    LOSS_OF_TRANSFER,   /* whose request must never complete */
};

/* Where every failure of the network comes. Unless nothing can be waiting for what was lost, it ends the job,
 * or in one that survives, that process. */
COLD void peer_failed(int process, enum loss loss, const char *cause);

/* Each rank of a meeting calls this with the ranks that it meets, so that two processes come to the same count. It
 * counts while the network is closed too. Ends the job if a connection was lost while the two had parted. */
void liveness_note_meeting(const address_t ranks[], int count);

void liveness_note_greeting(int process);
void liveness_note_goodbye(int process, uint32_t meetings);

struct owed_goodbye {
    int process;
    uint32_t meetings;
};

/* In an array that the caller frees. From now on they count as said. */
struct owed_goodbye *liveness_take_leave(size_t *count);

bool liveness_has_hung_up(int process);

/* Whether it has said goodbye or hung up, so that no answer may be awaited. */
bool liveness_is_gone(int process);

/* For a contact, whose number another process may take. */
void liveness_forget(int process);

void liveness_clear(void);
