/* How the ranks of a collective call come to one verdict, so that none goes on, or waits, alone. Each of these is
 * collective over the local group, and gives a rank its own error, or else that of the lowest rank which has one. */
#pragma once

#include "endpoint/comm_core.h"

enum { MOST_AGREED_VALUES = 7 };

/* Also replaces each value by the highest that any rank has in its place. */
int agree_on_maxima(struct comm_core *comm, int own_error, int64_t values[], int count);

/* Also fails unless all give the same value, which stands for the arguments that `meaning` names. */
int agree_on_value(struct comm_core *comm, int own_error, int64_t value, const char *meaning);

static inline int agree(struct comm_core *comm, int own_error)
{
    return first_error(own_error, agree_on_maxima(comm, own_error, NULL, 0));
}
