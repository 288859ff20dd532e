#include "runtime/launcher.h"

#include "base/error.h"
#include "base/launch_protocol.h"
#include "base/memory.h"
#include "runtime/job.h"

#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>

static pmix_info_t text_info(const char *key, const char *text)
{
    pmix_info_t info = {.value = {.type = PMIX_STRING, .data.string = (char *)text}};
    snprintf(info.key, sizeof info.key, "%s", key);
    return info;
}

/* By slot, PRRTE 3.0 lists a full host with no children on it, and then rejects its own map. By node, Open MPI 4's
 * launcher tells children of the wrong neighbours. */
static const char *mapping_of_children(void)
{
    return getenv("PRTE_LAUNCHED") ? "node:OVERSUBSCRIBE" : "slot:OVERSUBSCRIBE";
}

int launcher_spawn(const struct program programs[], int count, char name[JOB_NAME_BYTES])
{
    enum { PLACES = 2 };
    if (!job.has_pmix)
        return MPI_ERR_UNSUPPORTED_OPERATION;
    pmix_app_t *apps = allocate_zeroed((size_t)count, sizeof *apps);
    pmix_info_t(*places)[PLACES] = allocate_zeroed((size_t)count, sizeof *places);
    for (int i = 0; i < count; i++) {
        const struct program *program = &programs[i];
        size_t given = 0;
        if (program->hosts)
            places[i][given++] = text_info(PMIX_HOST, program->hosts);
        if (program->host_file)
            places[i][given++] = text_info(PMIX_HOSTFILE, program->host_file);
        apps[i] = (pmix_app_t){program->arguments[0],
                               program->arguments,
                               program->environment,
                               program->folder,
                               program->processes,
                               given ? places[i] : NULL,
                               given};
    }
    /* As mpiexec does, it starts as many as were asked for. The parents' cores are no business of the children's. */
    pmix_info_t placement[] = {text_info(PMIX_MAPBY, mapping_of_children()), text_info(PMIX_BINDTO, "none")};
    pmix_status_t status = PMIx_Spawn(placement, LENGTH_OF(placement), apps, (size_t)count, name);
    free(places);
    free(apps);
    if (status == PMIX_ERR_NOT_SUPPORTED)
        return MPI_ERR_UNSUPPORTED_OPERATION;
    if (status != PMIX_SUCCESS)
        return fail(MPI_ERR_SPAWN, "the launcher cannot start \"%.200s\": PMIx says %s", programs[0].arguments[0],
                    PMIx_Error_string(status));
    return MPI_SUCCESS;
}

static bool is_in_batch_allocation(void)
{
    return getenv("SLURM_JOB_ID") || getenv("PBS_NODEFILE") || getenv("LSB_HOSTS") || getenv("PE_HOSTFILE");
}

bool launcher_has_one_host(void)
{
    if (!job.has_pmix)
        return !is_in_batch_allocation();
    pmix_proc_t whole_job = {.rank = PMIX_RANK_WILDCARD};
    snprintf(whole_job.nspace, sizeof whole_job.nspace, "%s", job.name);
    pmix_info_t optional = {.key = PMIX_OPTIONAL, .value = {.type = PMIX_BOOL, .data.flag = true}};
    pmix_value_t *hosts = NULL;
    if (PMIx_Get(&whole_job, PMIX_NUM_ALLOCATED_NODES, &optional, 1, &hosts) != PMIX_SUCCESS)
        return false;
    bool has_one = hosts->type == PMIX_UINT32 && hosts->data.uint32 == 1;
    PMIX_VALUE_RELEASE(hosts);
    return has_one;
}

void launcher_confirm_spawn(const char *name)
{
    if (strncmp(name, OWN_JOB_PREFIX, strlen(OWN_JOB_PREFIX)) != 0)
        return;
    pmix_info_t order = text_info(SPAWN_MET_KEY, name), *results = NULL;
    size_t count = 0;
    PMIx_Job_control(NULL, 0, &order, 1, &results, &count);

    /* Only this makes PMIx drop the 64 KiB that it keeps about a job. With one rank named, our mpiexec refuses it at
     * once; another launcher would wait for the children to call it too. */
    pmix_proc_t children = {.rank = 0};
    snprintf(children.nspace, sizeof children.nspace, "%s", name);
    PMIx_Disconnect(&children, 1, NULL, 0);
}

static const pmix_info_t every_job = {.key = PMIX_RANGE,
                                      .value = {.type = PMIX_DATA_RANGE, .data.range = PMIX_RANGE_SESSION}};

const char *launcher_publish(const char *key, const char *port)
{
    pmix_info_t entry[] = {text_info(key, port), every_job};
    pmix_status_t status = job.has_pmix ? PMIx_Publish(entry, LENGTH_OF(entry)) : PMIX_ERR_UNREACH;
    return status == PMIX_SUCCESS ? NULL : PMIx_Error_string(status);
}

bool launcher_lookup(const char *key, char port[MPI_MAX_PORT_NAME])
{
    pmix_pdata_t found = {0};
    snprintf(found.key, sizeof found.key, "%s", key);
    if (!job.has_pmix || PMIx_Lookup(&found, 1, &every_job, 1) != PMIX_SUCCESS || found.value.type != PMIX_STRING)
        return false;
    snprintf(port, MPI_MAX_PORT_NAME, "%s", found.value.data.string);
    free(found.value.data.string);
    return true;
}

void launcher_unpublish(const char *key)
{
    if (job.has_pmix)
        PMIx_Unpublish((char *[]){(char *)key, NULL}, &every_job, 1);
}
