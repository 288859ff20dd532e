#include "signals.h"

#include "support.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

static const struct {
    int number, carrier;
} endings[] = {{SIGINT, SIGVTALRM}, {SIGTERM, SIGPROF}, {SIGHUP, SIGXFSZ}, {SIGQUIT, SIGSYS}};

static const int passed_on[] = {SIGUSR1, SIGUSR2, SIGALRM, SIGURG, SIGXCPU, SIGTSTP, SIGCONT};

static bool is_under_nohup;

int signals_open(void)
{
    static int descriptor = -1;
    if (descriptor >= 0)
        return descriptor;
    struct sigaction hang_up;
    sigaction(SIGHUP, NULL, &hang_up);
    is_under_nohup = hang_up.sa_handler == SIG_IGN;
    signal(SIGCHLD, SIG_DFL); /* if it were ignored, no status would be kept */

    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    for (size_t i = 0; i < LENGTH_OF(passed_on); i++)
        sigaddset(&set, passed_on[i]);
    for (size_t i = 0; i < LENGTH_OF(endings); i++) {
        sigaddset(&set, endings[i].number);
        sigaddset(&set, endings[i].carrier);
    }
    if (is_under_nohup)
        sigdelset(&set, SIGHUP);
    descriptor = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (descriptor < 0)
        refuse("cannot watch for signals: %s; check ulimit -n", strerror(errno));
    /* These two come as errors of write() and read() instead. */
    sigaddset(&set, SIGPIPE);
    sigaddset(&set, SIGTTIN);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return descriptor;
}

int signals_next(int descriptor)
{
    struct signalfd_siginfo information;
    return read(descriptor, &information, sizeof information) == sizeof information ? (int)information.ssi_signo : 0;
}

int signal_carrier(int number)
{
    for (size_t i = 0; i < LENGTH_OF(endings); i++)
        if (endings[i].number == number)
            return endings[i].carrier;
    return 0;
}

int signal_carried_by(int carrier)
{
    for (size_t i = 0; i < LENGTH_OF(endings); i++)
        if (endings[i].carrier == carrier)
            return endings[i].number;
    return 0;
}

bool signal_ends_job(int number)
{
    return signal_carrier(number) != 0;
}

void signals_restore(void)
{
    for (size_t i = 0; i < LENGTH_OF(endings); i++)
        if (endings[i].number != SIGHUP || !is_under_nohup)
            signal(endings[i].number, SIG_DFL);
    signal(SIGPIPE, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void signals_exit(int status, int received)
{
    if (received == SIGINT && status == EXIT_BY_SIGNAL + SIGINT) {
        signals_restore();
        raise(SIGINT);
    }
    _exit(status);
}
