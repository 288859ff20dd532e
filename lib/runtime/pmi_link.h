/* The wire of PMI-1: lines of KEY=VALUE words, over the descriptor PMI_FD or a connection to PMI_PORT. The launcher
 * answers each line with one. Callers lock. */
#pragma once

#include "base/compiler.h"

enum { PMI_LINE_BYTES = 4096 };

struct pmi_line {
    char text[PMI_LINE_BYTES];
};

bool pmi_descriptor_is_open(void);

/* Gives our rank and the job's size. */
int pmi_connect(int *rank, int *size);
void pmi_disconnect(void);
bool pmi_is_connected(void);

PRINTF_LIKE(1) int pmi_send(const char *format, ...);

/* Waits for a line whose cmd is `command`. The end of a barrier that comes first is noted. */
int pmi_receive(const char *command, struct pmi_line *line);

/* The value of a key, which runs to the next space; or NULL. */
const char *pmi_value(const struct pmi_line *line, const char *key);
int pmi_number(const struct pmi_line *line, const char *key, int otherwise);

int pmi_enter_barrier(void);

/* Whether the last barrier is over, waiting for that only if asked to. */
bool pmi_barrier_is_over(bool waits);
