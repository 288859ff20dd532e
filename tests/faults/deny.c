/* Runs a program under a seccomp filter that refuses some system calls, as a container's might:
 *
 *     deny process_vm_readv,process_vm_writev,membarrier PROGRAM [ARGUMENT...] */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SKIPPED = 77 };

static const struct {
    const char *name;
    unsigned number;
} calls[] = {
    {"process_vm_readv", SYS_process_vm_readv},
    {"process_vm_writev", SYS_process_vm_writev},
    {"membarrier", SYS_membarrier},
};

static int refuse(unsigned number)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fprintf(stderr, "usage: %s CALL[,CALL...] PROGRAM [ARGUMENT...]\n", argv[0]);
        return EXIT_FAILURE;
    }
    for (size_t call = 0; call < sizeof calls / sizeof *calls; call++) {
        if (!strstr(argv[1], calls[call].name))
            continue;
        if (refuse(calls[call].number) != 0) {
            perror("skipped, because this system allows no seccomp filter");
            return SKIPPED;
        }
        if (syscall(calls[call].number, 0, 0, 0, 0, 0, 0) != -1 || errno != EPERM) {
            fprintf(stderr, "the filter lets %s through\n", calls[call].name);
            return EXIT_FAILURE;
        }
    }
    execvp(argv[2], argv + 2);
    perror(argv[2]);
    return EXIT_FAILURE;
}
