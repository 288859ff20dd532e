/* ports_withstand_any_caller SEED, in one process: where a port listens, what callers without its secret can hold, and
 * random changes to its name and to what callers send. All traffic goes to the test's own port on the loopback. */
#include "harness.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SECRET_LENGTH = 32, MOST_UNKNOWN_CALLERS = 32, CROWD = 100, DESCRIPTORS = 512, NAMES = 20000, CALLERS = 300 };

static char port[MPI_MAX_PORT_NAME];
static atomic_int accepts;

/* NOLINTNEXTLINE(readability-inconsistent-*) */
__attribute__((visibility("default"))) int accept4(int socket, __SOCKADDR_ARG address, socklen_t *length, int flags)
{
    atomic_fetch_add(&accepts, 1);
    return (int)syscall(SYS_accept4, socket, address.__sockaddr__, length, flags);
}

static const char *secret_of(const char *name)
{
    return strrchr(name, '/') + 1;
}

static uint16_t number_of_port(void)
{
    return htons((uint16_t)strtol(strrchr(port, ':') + 1, NULL, 10));
}

static int call_with(int caller)
{
    struct sockaddr_in place = {AF_INET, number_of_port(), {htonl(INADDR_LOOPBACK)}, {0}};
    CHECK_EQUAL(connect(caller, (struct sockaddr *)&place, sizeof place), 0);
    return caller;
}

static int call(void)
{
    return call_with(socket(AF_INET, SOCK_STREAM, 0));
}

/* The port's end of each connection, and its listeners. All must be on the loopback. */
static int count_sockets_of_port(void)
{
    int count = 0;
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++) {
        struct sockaddr_in place = {0};
        if (getsockname(descriptor, (struct sockaddr *)&place, &(socklen_t){sizeof place}) != 0 ||
            place.sin_family != AF_INET || place.sin_port != number_of_port())
            continue;
        CHECK_EQUAL(ntohl(place.sin_addr.s_addr), INADDR_LOOPBACK);
        count++;
    }
    return count;
}

static void *connect_as_rank(void *comm)
{
    MPI_Comm between;
    CHECK_EQUAL(MPI_Comm_connect(port, MPI_INFO_NULL, 0, *(MPI_Comm *)comm, &between), MPI_SUCCESS);
    MPI_Send(&(int){42}, 1, MPI_INT, 0, 0, between);
    MPI_Comm_disconnect(&between);
    return NULL;
}

/* Earlier callers that knew the secret and then talked nonsense each fail one accept. */
static void check_port_still_works(MPI_Comm alone[2], int failures_allowed)
{
    pthread_t client;
    MPI_Comm between;
    int value = 0;
    CHECK_EQUAL(pthread_create(&client, NULL, connect_as_rank, &alone[1]), 0);
    while (MPI_Comm_accept(port, MPI_INFO_NULL, 0, alone[0], &between) != MPI_SUCCESS)
        CHECK(failures_allowed-- > 0);
    MPI_Recv(&value, 1, MPI_INT, 0, 0, between, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, 42);
    MPI_Comm_disconnect(&between);
    pthread_join(client, NULL);
}

static void a_silent_crowd_is_capped(MPI_Comm alone[2])
{
    int crowd[CROWD];
    for (int i = 0; i < CROWD; i++)
        crowd[i] = call();
    while (count_sockets_of_port() <= MOST_UNKNOWN_CALLERS)
        sleep_milliseconds(1);
    check_port_still_works(alone, 0);
    CHECK(count_sockets_of_port() <= 1 + MOST_UNKNOWN_CALLERS);
    for (int i = 0; i < CROWD; i++)
        close(crowd[i]);
    while (count_sockets_of_port() > 1)
        sleep_milliseconds(1);
}

static void no_spinning_without_descriptors(void)
{
    struct rlimit usual;
    int caller = socket(AF_INET, SOCK_STREAM, 0);
    getrlimit(RLIMIT_NOFILE, &usual);
    CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, usual.rlim_max}), 0);
    atomic_store(&accepts, 0);
    double start = MPI_Wtime();
    call_with(caller);
    while (atomic_load(&accepts) < 3)
        sleep_milliseconds(10);
    int attempts = atomic_load(&accepts);
    CHECK(attempts < 4 + (MPI_Wtime() - start) * 100);
    CHECK_EQUAL(setrlimit(RLIMIT_NOFILE, &usual), 0);

    char answer;
    CHECK_EQUAL(write(caller, secret_of(port), SECRET_LENGTH), SECRET_LENGTH);
    CHECK_EQUAL(read(caller, &answer, 1), 1);
    close(caller);
}

static void change_at_random(char *text, size_t room, uint64_t *seed)
{
    static const char likely[] = "0123456789af.,:/ %-\n";
    size_t length = strlen(text), at = random_next(seed) % (length + 1);
    size_t span = at < length ? 1 + random_next(seed) % (length - at) : 0;
    switch (random_next(seed) % 5) {
    case 0:
        text[at] = '\0';
        break;
    case 1:
        memmove(text + at, text + at + span, length - at - span + 1);
        break;
    case 2:
        for (int copies = 1 + (int)(random_next(seed) % 20); copies > 0 && strlen(text) + span < room; copies--)
            memmove(text + at + span, text + at, strlen(text) - at + 1);
        break;
    case 3:
        if (span > 0)
            text[at] = likely[random_next(seed) % (sizeof likely - 1)];
        break;
    default:
        if (span > 0)
            text[at] = (char)(1 + random_next(seed) % 255);
    }
}

/* MPI_Close_port reads a name, and calls nobody. */
static void changed_names_are_refused(uint64_t *seed)
{
    int refusals = 0;
    for (int round = 0; round < NAMES; round++) {
        char name[2 * MPI_MAX_PORT_NAME];
        snprintf(name, sizeof name, "%s", port);
        for (int changes = 1 + (int)(random_next(seed) % 3); changes > 0; changes--)
            change_at_random(name, sizeof name, seed);
        int error_class;
        MPI_Error_class(MPI_Close_port(name), &error_class);
        if (error_class == MPI_SUCCESS) {
            CHECK(strstr(name, secret_of(port)));
            CHECK_EQUAL(MPI_Open_port(MPI_INFO_NULL, port), MPI_SUCCESS);
        } else {
            CHECK_EQUAL(error_class, MPI_ERR_PORT);
            refusals++;
        }
    }
    CHECK(refusals > NAMES / 2);
}

/* Each caller says a part of what a real one would, and then anything. */
static void nonsense_gets_nowhere(MPI_Comm alone[2], uint64_t *seed)
{
    enum { TAIL = 200, BATCH = 20 };
    char proper[SECRET_LENGTH + sizeof "hWeft meets" + 8] = "";
    snprintf(proper, sizeof proper, "%shWeft meets", secret_of(port));
    for (int batch = 0; batch < CALLERS / BATCH; batch++) {
        int admitted[BATCH], count = 0;
        for (int i = 0; i < BATCH; i++) {
            char said[sizeof proper + TAIL], answer;
            size_t kept = random_next(seed) % 2 ? random_next(seed) % sizeof proper : sizeof proper;
            size_t length = kept + random_next(seed) % TAIL;
            pattern_fill(said, sizeof said, random_next(seed));
            memcpy(said, proper, kept);
            int caller = call();
            send(caller, said, length, MSG_NOSIGNAL);
            shutdown(caller, SHUT_WR);
            bool knows_secret = length >= SECRET_LENGTH && memcmp(said, proper, SECRET_LENGTH) == 0;
            CHECK_EQUAL(read(caller, &answer, 1) == 1, knows_secret);
            if (knows_secret)
                admitted[count++] = caller;
            else
                close(caller);
        }
        check_port_still_works(alone, count);
        while (count > 0)
            close(admitted[--count]);
    }
}

int main(int argc, char **argv)
{
    CHECK_EQUAL(argc, 2);
    uint64_t seed = strtoull(argv[1], NULL, 10);
    MPI_Comm ranks[2], alone[2];
    setenv("UCX_NET_DEVICES", "lo", true);
    MPI_Init(&argc, &argv);
    return_errors(MPI_COMM_WORLD);
    MPIX_Comm_create_endpoints(MPI_COMM_WORLD, 2, MPI_INFO_NULL, ranks);
    for (int i = 0; i < 2; i++) {
        MPI_Group both, own;
        MPI_Comm_group(ranks[i], &both);
        MPI_Group_incl(both, 1, &i, &own);
        MPI_Comm_create_group(ranks[i], own, 0, &alone[i]);
        MPI_Group_free(&own);
        MPI_Group_free(&both);
    }
    CHECK_EQUAL(MPI_Open_port(MPI_INFO_NULL, port), MPI_SUCCESS);
    CHECK_EQUAL(count_sockets_of_port(), 1);

    a_silent_crowd_is_capped(alone);
    no_spinning_without_descriptors();
    changed_names_are_refused(&seed);
    nonsense_gets_nowhere(alone, &seed);

    CHECK_EQUAL(MPI_Close_port(port), MPI_SUCCESS);
    CHECK_EQUAL(count_sockets_of_port(), 0);
    for (int i = 0; i < 2; i++) {
        MPI_Comm_free(&alone[i]);
        MPI_Comm_free(&ranks[i]);
    }
    return MPI_Finalize();
}
