/* Each call that reports the rank's processor time adds what it has spent on the scheduler's runners. */
#include "loader/inside.h"

#include "base/clock.h"
#include "loader/system_call.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

/* The kernel's ids of processor clocks are negative. Their low bits say what they count, and the others for whom. */
enum { CLOCK_KIND_BITS = 3, CLOCK_IS_OF_THREAD = 4, CLOCK_IS_DEVICE = 3 };

static struct runner_account *account;

static int read_clock_from_kernel(clockid_t clock, struct timespec *now)
{
    return (int)with_errno(SYSTEM_CALL(SYS_clock_gettime, clock, now));
}

/* An allocator may read a clock before the start, when dlsym() would call it back. */
static int (*next_clock_gettime)(clockid_t, struct timespec *) = read_clock_from_kernel;

void inside_time_start(struct rank_link *link)
{
    account = &link->runner_account;
    next_clock_gettime = REAL(clock_gettime);
}

void stay_on_own_thread(void)
{
    if (host)
        account->needs_to_stay = true;
}

static uint64_t time_on_runners(void)
{
    return host ? account->nanoseconds : 0;
}

/* 0 is the calling thread. */
static uint64_t time_on_runners_of(pid_t thread)
{
    if (time_on_runners() == 0)
        return 0;
    if (thread == 0)
        thread = (pid_t)SYSTEM_CALL(SYS_gettid);
    return thread == account->thread ? time_on_runners() : 0;
}

static bool counts_processor_time(clockid_t clock)
{
    if (clock < 0)
        return (clock & ((1 << CLOCK_KIND_BITS) - 1)) != CLOCK_IS_DEVICE;
    return clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

static uint64_t time_missing_from(clockid_t clock)
{
    pid_t owner = clock < 0 ? ~(clock >> CLOCK_KIND_BITS) : 0;
    if (clock < 0 ? clock & CLOCK_IS_OF_THREAD : clock == CLOCK_THREAD_CPUTIME_ID)
        return time_on_runners_of(owner);
    return owner == 0 || owner == getpid() ? time_on_runners() : 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

EXPORTED int clock_gettime(clockid_t clock, struct timespec *now)
{
    if (!counts_processor_time(clock))
        return next_clock_gettime(clock, now);
    if (next_clock_gettime(clock, now) != 0)
        return -1;
    *now = clock_span((uint64_t)now->tv_sec * SECONDS + (uint64_t)now->tv_nsec + time_missing_from(clock));
    return 0;
}

EXPORTED clock_t clock(void)
{
    clock_t own = REAL(clock)();
    return own + (clock_t)(time_on_runners() / (SECONDS / CLOCKS_PER_SEC));
}

EXPORTED clock_t times(struct tms *used)
{
    clock_t result = REAL(times)(used);
    if (used && result != -1)
        used->tms_utime += (clock_t)(time_on_runners() / (SECONDS / (uint64_t)sysconf(_SC_CLK_TCK)));
    return result;
}

EXPORTED int getrusage(__rusage_who_t who, struct rusage *used)
{
    int result = (int)with_errno(SYSTEM_CALL(SYS_getrusage, who, used));
    if (result != 0 || who == RUSAGE_CHILDREN)
        return result;
    struct timespec missing = clock_span(who == RUSAGE_THREAD ? time_on_runners_of(0) : time_on_runners());
    struct timeval added;
    TIMESPEC_TO_TIMEVAL(&added, &missing);
    timeradd(&used->ru_utime, &added, &used->ru_utime);
    return 0;
}

/* The scheduler sees the timers of setitimer() by itself. */
EXPORTED int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    if (counts_processor_time(clock))
        stay_on_own_thread();
    return REAL(timer_create)(clock, event, timer);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
