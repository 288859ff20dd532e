/* mpiexec blocks the signals that it passes on, and reads them from a descriptor. */
#pragma once

#include <stdbool.h>

/* Call it before any thread starts. */
int signals_open(void);

/* The next one that has come, or 0. */
int signals_next(int descriptor);

/* Those that ask a program to end: SIGINT, SIGTERM, SIGHUP and SIGQUIT. */
bool signal_ends_job(int number);

/* prterun acts on those four itself. So each travels to the proxies as another signal, its carrier. Both give 0 for
 * any other. */
int signal_carrier(int number);
int signal_carried_by(int carrier);

/* In a child, before exec: gives it the signals as a shell would. */
void signals_restore(void);

/* Exits with the status. If that stands for a signal that was sent to us, dies of it, which tells a shell to stop. */
_Noreturn void signals_exit(int status, int received);
