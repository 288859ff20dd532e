/* Leaves a note for `weft why`. Only a thread about to sleep does this, so a small message never pays for it. */
#pragma once

#include "progress/wait.h"

/* With the lock, before each sleep: writes or refreshes the wait's record, and keeps its place in wait->record. */
void wait_report(struct wait *wait);

/* With the lock. */
void wait_report_withdraw(struct wait *wait);
