/* Rank 1 keeps the request with which it borrowed rank 0's segment, and sends it again: as it was, for a descriptor
 * that is not Weft's, and as another user. */
#include "harness.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static struct letter {
    uint64_t password[2];
    int32_t wanted;
    int32_t is_kin;
} kept_letter;

static struct sockaddr_un kept_address;

/* NOLINTNEXTLINE(readability-inconsistent-*) */
__attribute__((visibility("default"))) ssize_t sendmsg(int socket, const struct msghdr *message, int flags)
{
    if (message->msg_namelen == sizeof kept_address && message->msg_iov->iov_len == sizeof kept_letter) {
        memcpy(&kept_address, message->msg_name, sizeof kept_address);
        memcpy(&kept_letter, message->msg_iov->iov_base, sizeof kept_letter);
    }
    return syscall(SYS_sendmsg, socket, message, flags);
}

static bool is_answered(struct letter letter)
{
    int ends[2], sender = socket(AF_UNIX, SOCK_DGRAM, 0);
    CHECK_EQUAL(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr message = {.msg_name = &kept_address,
                             .msg_namelen = sizeof kept_address,
                             .msg_iov = &(struct iovec){&letter, sizeof letter},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &ends[1], sizeof(int));
    CHECK_EQUAL(syscall(SYS_sendmsg, sender, &message, 0), sizeof letter);
    close(ends[1]);
    bool has_answer = read(ends[0], &letter, sizeof letter) > 0;
    close(ends[0]);
    close(sender);
    return has_answer;
}

/* Only root can try this. */
static void check_other_user_is_refused(void)
{
    int status = -1;
    pid_t child = fork();
    if (child == 0)
        _exit(syscall(SYS_setuid, NOBODY) == 0 && getuid() == NOBODY && is_answered(kept_letter));
    waitpid(child, &status, 0);
    CHECK_EQUAL(status, 0);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int private_file = memfd_create("private", 0);
    MPI_Bcast(&private_file, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank_in(MPI_COMM_WORLD) == 1) {
        CHECK(is_answered(kept_letter));
        struct letter changed = kept_letter;
        int others[] = {private_file, STDOUT_FILENO, -1};
        for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
            changed.wanted = others[i];
            CHECK(!is_answered(changed));
        }
        changed = kept_letter;
        changed.password[1] ^= 1;
        CHECK(!is_answered(changed));
        if (getuid() == 0)
            check_other_user_is_refused();
    }
    return MPI_Finalize();
}
