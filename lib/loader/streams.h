/* Each rank's standard streams. A line leaves whole, so that ranks do not tear each other's. */
#pragma once

#include "loader/rank.h"

void streams_open(struct rank *rank);
void streams_flush(struct rank *rank);
