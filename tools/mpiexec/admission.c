/* libpmix's server listens on a loopback TCP port, and takes a client's word for who it is. So mpiexec defines the
 * accept() that the library calls, asks the kernel who owns the other end, and admits only its own user. */
#include "support.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { NO_OWNER = -1 };

/* A socket that has been closed has no inode, and shows root as its owner. */
static long ask_kernel(const struct sockaddr_in *near, const struct sockaddr_in *far)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {{.nlmsg_len = sizeof question, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
                  {.sdiag_family = AF_INET,
                   .sdiag_protocol = IPPROTO_TCP,
                   .idiag_states = ~0U,
                   .id = {.idiag_sport = far->sin_port,
                          .idiag_dport = near->sin_port,
                          .idiag_src = {far->sin_addr.s_addr},
                          .idiag_dst = {near->sin_addr.s_addr},
                          .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer = {0};
    int link = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (link < 0)
        return NO_OWNER;
    bool is_answered = send(link, &question, sizeof question, 0) > 0 &&
                       recv(link, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
                       answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(link);
    bool is_that_socket = is_answered && answer.body.idiag_inode != 0 && answer.body.id.idiag_dport == near->sin_port;
    return is_that_socket ? (long)answer.body.idiag_uid : NO_OWNER;
}

/* Slower, for a kernel without the module that answers the other way. */
static long search_table(const struct sockaddr_in *near, const struct sockaddr_in *far)
{
    enum { OWNER_COLUMN = 7, INODE_COLUMN = 9 };
    char wanted[64], line[256];
    snprintf(wanted, sizeof wanted, ": %08X:%04X %08X:%04X ", far->sin_addr.s_addr, ntohs(far->sin_port),
             near->sin_addr.s_addr, ntohs(near->sin_port));
    FILE *table = fopen("/proc/net/tcp", "re");
    long owner = NO_OWNER;
    while (table && owner == NO_OWNER && fgets(line, sizeof line, table)) {
        struct words columns = words_split(strstr(line, wanted) ? line : "", " ");
        if (columns.count > INODE_COLUMN && strcmp(columns.items[INODE_COLUMN], "0") != 0)
            owner = strtol(columns.items[OWNER_COLUMN], NULL, 10);
        words_clear(&columns);
    }
    if (table)
        fclose(table);
    return owner;
}

static bool leads_to_own_user(int link)
{
    struct sockaddr_in near = {0}, far = {0};
    if (getsockname(link, (struct sockaddr *)&near, &(socklen_t){sizeof near}) != 0 ||
        getpeername(link, (struct sockaddr *)&far, &(socklen_t){sizeof far}) != 0 || near.sin_family != AF_INET)
        return false;
    long owner = ask_kernel(&near, &far);
    if (owner == NO_OWNER)
        owner = search_table(&near, &far);
    return owner == (long)geteuid();
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int accept(int listener, __SOCKADDR_ARG address, socklen_t *restrict length)
{
    int link = accept4(listener, address, length, SOCK_CLOEXEC);
    if (link < 0)
        return link;
    if (!leads_to_own_user(link)) {
        close(link);
        errno = ECONNABORTED;
        return -1;
    }
    /* Its answers come in several writes, and the second would wait 40 ms for an acknowledgement. */
    setsockopt(link, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return link;
}
