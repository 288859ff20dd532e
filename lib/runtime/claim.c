#include "runtime/claim.h"

#include "base/descriptors.h"
#include "base/digest.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static int claim = -1;

/* 0 where there is no launcher. */
static uint64_t digest_of_rank(void)
{
    static const char *const starts[] = {"PMIX_NAMESPACE=", "PMIX_RANK=", "PMIX_SERVER_URI",
                                         "PMI_PORT=",       "PMI_ID=",    "PMI_RANK="};
    uint64_t sum = 0; /* whatever their order */
    for (char **variable = environ; variable && *variable; variable++)
        for (size_t i = 0; i < LENGTH_OF(starts); i++)
            if (strncmp(*variable, starts[i], strlen(starts[i])) == 0)
                sum += digest_add_text(0, *variable);
    bool names_job = getenv("PMIX_NAMESPACE") || getenv("PMI_PORT");
    return sum == 0 || names_job ? sum : digest_add(sum, (uint64_t)getsid(0));
}

/* Another user could take the name first, and so split the job. */
static bool is_held_by_own_user(int link, const struct sockaddr_un *place)
{
    struct ucred holder;
    if (connect(link, (const struct sockaddr *)place, sizeof *place) != 0)
        return errno == EAGAIN; /* nobody accepts, so after many children the queue is full */
    return getsockopt(link, SOL_SOCKET, SO_PEERCRED, &holder, &(socklen_t){sizeof holder}) == 0 &&
           holder.uid == geteuid();
}

/* The program may have closed it, and used the number again. */
static bool is_still_ours(void)
{
    struct sockaddr_un place = {0};
    return getsockname(claim, (struct sockaddr *)&place, &(socklen_t){sizeof place}) == 0 &&
           strncmp(place.sun_path + 1, "weft-rank-", strlen("weft-rank-")) == 0;
}

static void drop_in_child(void)
{
    if (is_still_ours())
        close(claim);
}

bool claim_rank(void)
{
    uint64_t digest = digest_of_rank();
    int link = digest ? descriptor_raise(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) : -1;
    if (link < 0)
        return true;
    struct sockaddr_un place = {.sun_family = AF_UNIX};
    snprintf(place.sun_path + 1, sizeof place.sun_path - 1, "weft-rank-%016" PRIx64, digest);
    if (bind(link, (const struct sockaddr *)&place, sizeof place) == 0 && listen(link, SOMAXCONN) == 0) {
        claim = link;
        pthread_atfork(NULL, NULL, drop_in_child);
        return true;
    }
    bool is_taken = is_held_by_own_user(link, &place);
    close(link);
    return !is_taken;
}
