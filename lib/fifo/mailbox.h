/* A process's mailbox is a datagram socket that its helper reads. The other processes of the node use it to wake the
 * helper, and to ask for the descriptors of shared memory, which works whatever their user and pid namespaces.
 * Its name is in no file system, so nothing is left to clean up. */
#pragma once

#include <inttypes.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Plain data, for the job and those that it meets. Anyone can see the name, so a request must carry the password.
 * It must also come from the same user, and be for shared memory that Weft has created. */
struct mailbox_address {
    uint64_t name;
    uint64_t password[2];
};

/* Any datagram that is sent here wakes the helper. */
static inline struct sockaddr_un mailbox_place(uint64_t name)
{
    struct sockaddr_un place = {.sun_family = AF_UNIX};
    snprintf(place.sun_path + 1, sizeof place.sun_path - 1, "weft-%016" PRIx64, name);
    return place;
}

struct mailbox {
    struct mailbox_address address;
    int socket;
    int events;                /* the epoll set in which the helper sleeps: the socket, and armed workers */
    _Atomic bool helper_rests; /* it will not tick unless nudged */
};

extern struct mailbox mailbox;

enum { MAILBOX_EVENT = -1 }; /* the socket's data in `events`; a worker's is its FIFO, and a monitor's is lower */

int mailbox_open(void);
void mailbox_close(void);

/* For the helper: answers all that has come. */
void mailbox_serve(void);

/* Where to find the mailbox of a process of this node. Tell before any thread may need it. */
void mailbox_note(int process, const struct mailbox_address *address);
void mailbox_forget(int process);

/* False if the process has gone. Any other wake-up that cannot be sent finds the helper awake already. */
bool mailbox_wake_helper(int process);
/* Makes our own helper tick again, after a change that it must look at. */
void mailbox_nudge_helper(void);

/* Gives a copy of a descriptor of `process`, and that process's pid as we see it, or 0 if we cannot see it. */
int mailbox_borrow(int process, int theirs, int *ours, pid_t *pid);
