/* What the library and Weft's mpiexec say to each other, beyond PMIx. */
#pragma once

#include "base/compiler.h"

#include <string.h>

/* The name of the job, which also marks what its processes start. */
#define JOB_VARIABLE "WEFT_JOB"

/* MPI_APPNUM, where prterun sees all of a job's programs as one. */
#define PART_VARIABLE "WEFT_PART"

/* Under prterun, mpiexec puts a proxy above each process. This holds the name of its datagram socket, in no file
 * system, a space, and a secret. A datagram is a report's letter and the secret. */
#define PROXY_VARIABLE "WEFT_PROXY"
enum proxy_report { REPORT_AWAITS_ALL = 'w', REPORT_ABORTS = 'a' };

/* With this alone, mpiexec reads its command line from its standard input, where no other user sees it. Each word has a
 * mark before it and a zero byte behind it. */
#define SPAWN_OPTION "--spawn"
enum { MARK_WORD = 'w', MARK_NEXT_PROGRAM = ':' };

/* With this first, mpiexec is `weft run`. */
#define IN_PLACE_OPTION "--in-place"

/* The names of mpiexec's own jobs begin so. */
#define OWN_JOB_PREFIX "weft-"

/* The key of PMIx_Job_control() with which a parent tells mpiexec that it has met the job that it spawned. Until
 * then, the children's failure is only an error of MPI_Comm_spawn. */
#define SPAWN_MET_KEY "weft.spawn.met"

/* Whether a launcher speaks through this NAME=VALUE to one of its processes, so that other jobs must not inherit it. */
static inline bool is_launchers_variable(const char *variable)
{
    static const char *const starts[] = {
        "PMIX_",      "PMI_",      "OMPI_",      "ORTE_",      "PRTE_LAUNCHED=", "MPI_LOCAL",          "WEFT_RANK=",
        "WEFT_SIZE=", "WEFT_JOB=", "WEFT_PART=", "WEFT_PROXY", "WEFT_LOCAL_",    "WEFT_RANK_OUTPUTS=", "WEFT_ARBITER="};
    if (strncmp(variable, "PMIX_MCA_", strlen("PMIX_MCA_")) == 0)
        return false;
    for (size_t i = 0; i < LENGTH_OF(starts); i++)
        if (strncmp(variable, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}
