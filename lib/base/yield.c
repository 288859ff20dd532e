#include "base/yield.h"

#include "base/clock.h"
#include "base/direct_syscall.h"

#include <sched.h>
#include <sys/resource.h>

enum { YIELDS_PER_AUDIT = 64, LOOKS_BEFORE_YIELD = 100 };

static const uint64_t time_slice = 1 * MILLISECONDS;
static uint64_t longest_fair_wait = 1 * MILLISECONDS;

void yield_expect_rivals(int rivals)
{
    longest_fair_wait = time_slice * (uint64_t)(rivals > 1 ? rivals : 1);
}

void yield_blindly(void)
{
    DIRECT_SYSCALL(SYS_sched_yield, 0);
}

static long context_switches(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

static uint64_t time_yield(uint64_t *now)
{
    uint64_t before = clock_nanoseconds();
    sched_yield();
    *now = clock_nanoseconds();
    return *now - before;
}

/* A contested yield holds two bare ones and two switches. One slow sample can only double the threshold. */
static OUT_OF_LINE uint64_t time_and_audit_yield(struct yield_gauge *gauge, uint64_t *now)
{
    long switches = context_switches();
    uint64_t time = time_yield(now);
    if (context_switches() != switches)
        gauge->longest_bare = min_size(gauge->longest_bare, time / 2);
    else
        gauge->longest_bare = 2 * (gauge->longest_bare ? min_size(gauge->longest_bare, time) : time);
    gauge->until_audit = YIELDS_PER_AUDIT;
    return time;
}

enum yield_outcome yield_core(struct yield_gauge *gauge, uint64_t *now)
{
    uint64_t time;
    if (gauge->until_audit > 0) {
        gauge->until_audit--;
        time = time_yield(now);
    } else {
        time = time_and_audit_yield(gauge, now);
    }
    if (time > longest_fair_wait)
        return YIELD_LOST_SLICE;
    return time > gauge->longest_bare ? YIELD_CONTESTED : YIELD_BARE;
}

void yield_to_holder(unsigned *looks)
{
    if (*looks < LOOKS_BEFORE_YIELD) {
        ++*looks;
        cpu_relax();
    } else {
        yield_blindly();
    }
}
