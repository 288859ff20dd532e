/* A job as text, which travels to the proxies in variables: prterun changes words, and shows them to other users. */
#pragma once

#include "job.h"

/* Sets our own variables, and adds their names to the list. */
void description_export(struct job *job, char *secret, struct words *names);

/* Removes the variables again. */
struct job *description_import(char **secret);
