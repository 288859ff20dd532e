/* Which processes have ended, from a PMIx launcher's table of them. */
#include "base/compiler.h"
#include "base/memory.h"
#include "runtime/job.h"
#include "runtime/kin.h"

#include <errno.h>
#include <pmix.h>
#include <signal.h>
#include <string.h>

/* PRRTE calls the state of an ended process undefined, and that of some living ones too. */
static bool has_ended(const pmix_proc_info_t *process, bool sees_pids)
{
    if (process->state == PMIX_PROC_STATE_UNDEF)
        return sees_pids && process->pid > 0 && kill(process->pid, 0) != 0 && errno == ESRCH;
    return process->state >= PMIX_PROC_STATE_TERMINATED;
}

/* The launcher's table of a job's processes, which the caller frees, or NULL. */
static pmix_proc_info_t *query_processes(const char *name, const char *which, size_t *rows)
{
    char *keys[] = {(char *)which, NULL};
    pmix_info_t qualifiers[] = {{.key = PMIX_NSPACE, .value = {.type = PMIX_STRING, .data.string = (char *)name}},
                                {.key = PMIX_QUERY_REFRESH_CACHE, .value = {.type = PMIX_BOOL, .data.flag = true}}};
    pmix_query_t query = {keys, qualifiers, LENGTH_OF(qualifiers)};
    pmix_info_t *results = NULL;
    pmix_proc_info_t *table = NULL;
    size_t count = *rows = 0;
    if (!job.has_pmix || PMIx_Query_info(&query, 1, &results, &count) != PMIX_SUCCESS)
        return NULL;
    for (size_t result = 0; result < count && !table; result++) {
        const pmix_value_t *value = &results[result].value;
        if (value->type == PMIX_DATA_ARRAY && value->data.darray->type == PMIX_PROC_INFO) {
            *rows = value->data.darray->size;
            table = memcpy(allocate(*rows * sizeof *table), value->data.darray->array, *rows * sizeof *table);
        }
    }
    PMIX_INFO_FREE(results, count);
    return table;
}

/* The launcher's pids mean nothing in another pid namespace. In its own, we or a wrapper of ours have the pid that it
 * gave our rank. */
static bool sees_launcher_pids(void)
{
    size_t rows;
    bool sees = false;
    pmix_proc_info_t *table = query_processes(job.name, PMIX_QUERY_LOCAL_PROC_TABLE, &rows);
    for (size_t row = 0; row < rows; row++)
        sees |= table[row].proc.rank == (pmix_rank_t)job.rank && kin_is_self_or_ancestor(table[row].pid);
    free(table);
    return sees;
}

/* Returns the rank of one that has ended on this host, or -1. `rank` may be PMIX_RANK_WILDCARD, for any. */
static int find_ended(const char *name, pmix_rank_t rank)
{
    size_t rows;
    int ended = -1;
    bool sees_pids = sees_launcher_pids();
    pmix_proc_info_t *table = query_processes(name, PMIX_QUERY_LOCAL_PROC_TABLE, &rows);
    for (size_t row = 0; row < rows; row++)
        if ((rank == PMIX_RANK_WILDCARD || table[row].proc.rank == rank) && has_ended(&table[row], sees_pids))
            ended = (int)table[row].proc.rank;
    free(table);
    return ended;
}

bool job_has_ended(int process)
{
    return job_shares_host_with(process) && find_ended(job.name, (pmix_rank_t)(process - job.first)) >= 0;
}

int job_find_ended_process(void)
{
    int rank = find_ended(job.name, PMIX_RANK_WILDCARD);
    return rank >= 0 ? job.first + rank : -1;
}

static bool launcher_lists(const char *name)
{
    size_t rows;
    free(query_processes(name, PMIX_QUERY_PROC_TABLE, &rows));
    return rows > 0;
}

bool job_has_lost_a_process(const char *name)
{
    return find_ended(name, PMIX_RANK_WILDCARD) >= 0 || (!launcher_lists(name) && launcher_lists(job.name));
}
