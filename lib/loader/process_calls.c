/* Weft and UCX take themselves for one process. These keep that true when their code runs on a rank's thread: threads
 * and children that they start belong to the host, and live as long as it does. */
#include "loader/output.h"
#include "loader/overlay.h"
#include "loader/service.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* For the functions that return an errno. */
static int as_error_number(long result)
{
    return (int)result < 0 ? errno : (int)result;
}

/* No thread of the host's takes a signal: the supervisor collects them all. */
static int create_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = REAL(pthread_create)(thread, attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
}

/* The child would otherwise start with the mask of such a thread. */
static int spawn_unmasked(__typeof__(posix_spawn) *spawn, pid_t *child, const char *file,
                          const posix_spawn_file_actions_t *actions, const posix_spawnattr_t *given,
                          char *const *lists[2])
{
    posix_spawnattr_t attributes;
    sigset_t none;
    short flags;
    if (given)
        attributes = *given;
    else
        posix_spawnattr_init(&attributes);
    posix_spawnattr_getflags(&attributes, &flags);
    if (!(flags & POSIX_SPAWN_SETSIGMASK)) {
        sigemptyset(&none);
        posix_spawnattr_setsigmask(&attributes, &none);
        posix_spawnattr_setflags(&attributes, flags | POSIX_SPAWN_SETSIGMASK);
    }
    return spawn(child, file, actions, &attributes, lists[0], lists[1]);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    return as_error_number(
        IN_HOST(CALL_IS_QUICK, create_thread, (long)thread, (long)attributes, (long)run, (long)argument));
}

EXPORTED int pthread_setname_np(pthread_t thread, const char *name)
{
    return as_error_number(IN_HOST(CALL_IS_QUICK, REAL(pthread_setname_np), (long)thread, (long)name));
}

EXPORTED int posix_spawn(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])
{
    char *const *lists[] = {arguments, environment};
    return as_error_number(IN_HOST(CALL_IS_QUICK, spawn_unmasked, (long)REAL(posix_spawn), (long)child, (long)file,
                                   (long)actions, (long)attributes, (long)lists));
}

EXPORTED int posix_spawnp(pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,
                          const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[])
{
    char *const *lists[] = {arguments, environment};
    return as_error_number(IN_HOST(CALL_IS_QUICK, spawn_unmasked, (long)REAL(posix_spawnp), (long)child, (long)file,
                                   (long)actions, (long)attributes, (long)lists));
}

EXPORTED pid_t waitpid(pid_t child, int *status, int options)
{
    return (pid_t)IN_HOST(CALL_MAY_BLOCK, REAL(waitpid), child, (long)status, options);
}

EXPORTED int waitid(idtype_t kind, id_t child, siginfo_t *info, int options)
{
    return (int)IN_HOST(CALL_MAY_BLOCK, REAL(waitid), kind, child, (long)info, options);
}

/* The host is the parent of both ranks and runners. */
EXPORTED pid_t getpid(void)
{
    return (pid_t)syscall(current_rank() && !is_in_forked_child() ? SYS_getppid : SYS_getpid);
}

EXPORTED pid_t getppid(void)
{
    return (pid_t)IN_HOST(CALL_IS_QUICK, REAL(getppid), 0);
}

/* Other processes copy from this address space under the host's pid. */
EXPORTED int prctl(int option, ...)
{
    long values[4];
    va_list arguments;
    va_start(arguments, option);
    for (size_t i = 0; i < LENGTH_OF(values); i++)
        values[i] = va_arg(arguments, long);
    va_end(arguments);
    if (option == PR_SET_PTRACER)
        return (int)IN_HOST(CALL_IS_QUICK, REAL(prctl), option, values[0], values[1], values[2], values[3]);
    return REAL(prctl)(option, values[0], values[1], values[2], values[3]);
}

/* Weft flushes the program's output before it ends a job, which the launcher may then do at any moment. */
EXPORTED int fflush(FILE *stream)
{
    const struct rank *rank = current_rank();
    if (stream == stdout && rank)
        rank->link.rank->flush_output();
    int result = REAL(fflush)(stream);
    if (stream == stdout)
        IN_HOST(CALL_IS_QUICK, output_drain, 0);
    return result;
}

/* Weft ends a process only to end the job, and has said why. */
EXPORTED void _exit(int status)
{
    struct rank *rank = current_rank();
    if (rank)
        rank->ends_job = true;
    else
        output_drain();
    for (;;)
        syscall(SYS_exit_group, status);
}

EXPORTED void exit(int status)
{
    if (current_rank())
        _exit(status);
    output_drain();
    REAL(exit)(status);
    __builtin_unreachable();
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
