/* What the processes of a job that survives and their arbiter, which is mpiexec, say to each other.
 *
 * Each process keeps a stream to the arbiter, and is dead once that has ended. The arbiter tells all processes of each
 * death, in the same order, and repeats the earlier ones to a process that joins late. */
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

/* A secret, a space, and then a host, a space and a port; or the secret alone, if the arbiter is on this host. */
#define ARBITER_VARIABLE "WEFT_ARBITER"

enum { ARBITER_SECRET_LENGTH = 32 };

/* A process that is cut off ends itself well before the others are told that it has died. */
enum { PROCESS_PATIENCE_SECONDS = 10, ARBITER_PATIENCE_SECONDS = 15 };

/* Every process comes to each of these in turn. */
enum arbiter_meeting { MEETING_STARTED = 1, MEETING_CLOSED, MEETING_FINISHED };

enum bulletin_kind {
    /* From a process. */
    BULLETIN_AWAITS_JOB,  /* it has come to the meeting, and waits for the living of its job */
    BULLETIN_AWAITS_ALL,  /* or for those of all jobs */
    BULLETIN_UNREACHABLE, /* it has lost its connection to the process, which must therefore end */

    /* From the arbiter. */
    BULLETIN_DEATH,
    BULLETIN_MEETING_IS_OVER,
    BULLETIN_EXPELLED, /* the process cannot reach this one */
};

struct bulletin {
    int32_t kind;
    int32_t value; /* a process's number, or a meeting */
};

/* The first thing on a stream. */
struct enrolment {
    char secret[ARBITER_SECRET_LENGTH];
    char job[256];
    int32_t first, rank, size;
};

/* Anyone can see the name, so it holds only half of the secret. */
static inline struct sockaddr_un arbiter_local_address(const char *secret)
{
    struct sockaddr_un place = {.sun_family = AF_UNIX};
    snprintf(place.sun_path + 1, sizeof place.sun_path - 1, "weft-arbiter-%.*s", ARBITER_SECRET_LENGTH / 2, secret);
    return place;
}

/* The kernel answers the probes, so a process that is stopped or busy is not taken for dead. */
static inline void stream_set_patience(int stream, int seconds)
{
    setsockopt(stream, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(stream, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(stream, IPPROTO_TCP, TCP_KEEPIDLE, &(int){2}, sizeof(int));
    setsockopt(stream, IPPROTO_TCP, TCP_KEEPINTVL, &(int){1}, sizeof(int));
    setsockopt(stream, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){1000 * seconds}, sizeof(int));
}
