#include "net/ucx_manners.h"

#include "base/error.h"
#include "net/fabric.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define asm __asm__ /* newer versions of these headers use the word, which C11 lacks */
#include <ucs/debug/debug.h>
#include <ucs/debug/log_def.h>

/* Some builds of UCX take no signals, and complain if asked for one back. It also stands in for sigaction(). */
static void return_signal(int signal)
{
    void *action[4] = {0}; /* the kernel's, which starts with the handler */
    Dl_info owner;
    syscall(SYS_rt_sigaction, signal, NULL, action, sizeof(uint64_t));
    if (dladdr(action[0], &owner) && strstr(owner.dli_fname, "libucs"))
        ucs_debug_disable_signal(signal);
}

/* UCX takes over these signals as it loads, to print a backtrace or raise its log level. They are the program's,
 * unless a setting asks for that. */
__attribute__((constructor)) static void return_signals(void)
{
    if (!getenv("UCX_DEBUG_SIGNO"))
        return_signal(SIGHUP);
    static const int errors[] = {SIGILL, SIGSEGV, SIGBUS, SIGFPE};
    if (!getenv("UCX_HANDLE_ERRORS") && !getenv("UCX_ERROR_SIGNALS"))
        for (size_t i = 0; i < LENGTH_OF(errors); i++)
            return_signal(errors[i]);
}

static THREAD_LOCAL bool log_is_muted;

void ucx_log_mute(bool is_muted)
{
    log_is_muted = is_muted;
}

static bool log_is_left_to_ucx;

/* It is if the user names a file for it, maybe in a ucx.conf, or sets what only UCX's own handler obeys. UCX's call
 * that reads one setting confuses UCX_LOG_FILE with UCX_LOG_FILE_SIZE. */
static void decide_who_logs(void)
{
    char text[8 * KIB] = "";
    FILE *stream = fmemopen(text, sizeof text - 1, "w");
    if (!stream)
        return;
    ucs_global_opts_print(stream, UCS_CONFIG_PRINT_CONFIG);
    fclose(stream);
    log_is_left_to_ucx = !strstr(text, "UCX_LOG_FILE=\n") || getenv("UCX_LOG_LEVEL_TRIGGER");
}

/* The connection is lost anyway, and UCX needs another descriptor to clear it away, for lack of which it aborts. */
static void die_if_out_of_descriptors(ucs_log_level_t level, const char *text)
{
    bool is_the_cause = strstr(text, "ulimit -n") || strstr(text, strerror(EMFILE));
    if (level <= UCS_LOG_LEVEL_ERROR && is_the_cause && atomic_load(&fabric.is_in_use))
        die("UCX has no descriptor left for a connection; raise the limit on open files (ulimit -n). It says: %s",
            text);
}

/* A process may leave just as it is dialled. peer_failed() hears of every such failure, and judges whether it matters.
 */
static bool concerns_one_connection(ucs_log_level_t level, const char *function)
{
    static const char *const prefixes[] = {"ucs_socket_connect", "ucs_socket_getpeername", "uct_tcp_cm_",
                                           "uct_tcp_ep_handle_io_err"};
    for (size_t i = 0; i < LENGTH_OF(prefixes); i++)
        if (strncmp(function, prefixes[i], strlen(prefixes[i])) == 0)
            return level == UCS_LOG_LEVEL_ERROR || level == UCS_LOG_LEVEL_WARN;
    return false;
}

/* The first since the last verdict, for it names the address and the cause. */
static char complaint[KIB];
static pthread_mutex_t complaint_lock = PTHREAD_MUTEX_INITIALIZER;

static void hold_complaint(const char *text)
{
    pthread_mutex_lock(&complaint_lock);
    if (!*complaint)
        snprintf(complaint, sizeof complaint, "%s", text);
    pthread_mutex_unlock(&complaint_lock);
}

void ucx_log_settle_complaint(bool matters)
{
    pthread_mutex_lock(&complaint_lock);
    if (matters && *complaint)
        error_print("UCX says: %s", complaint);
    *complaint = '\0';
    pthread_mutex_unlock(&complaint_lock);
}

/* UCX opens its log as it loads, before a setting of ours could name the standard error for it. */
static __attribute__((format(printf, 6, 0))) ucs_log_func_rc_t
print_log_message(const char *file, unsigned line, const char *function, ucs_log_level_t level,
                  const ucs_log_component_config_t *component UNUSED, const char *format, va_list arguments)
{
    if (log_is_muted)
        return UCS_LOG_FUNC_RC_STOP;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, decide_who_logs);
    char text[KIB];
    vsnprintf(text, sizeof text, format, arguments); /* UCX starts the arguments anew for each handler */
    die_if_out_of_descriptors(level, text);
    if (log_is_left_to_ucx)
        return UCS_LOG_FUNC_RC_CONTINUE;
    if (concerns_one_connection(level, function))
        hold_complaint(text);
    else
        error_print("UCX %s at %s:%u: %s", ucs_log_level_names[level], basename(file), line, text);
    return UCS_LOG_FUNC_RC_STOP;
}

__attribute__((constructor)) static void take_over_log(void)
{
    ucs_log_push_handler(print_log_message);
}
