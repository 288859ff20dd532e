#include "defaults.h"

#include "base/text.h"
#include "option_values.h"

static bool has_mapping(const struct reading *reading)
{
    const struct job *job = reading->job;
    return reading->has_mapping || job->ranks_per_host || job->binding.per_domain || job->rank_file.count > 0;
}

static bool has_binding(const struct reading *reading)
{
    const struct job *job = reading->job;
    return job->binding.grain.count || job->binding.cores_each || job->user_cpus || job->rank_file.count > 0;
}

static bool has_hosts(const struct reading *reading)
{
    const struct job *job = reading->job;
    bool has = reading->host_file.count > 0 || job->rank_file.count > 0;
    for (int i = 0; i < job->part_count; i++)
        has |= job->parts[i].hosts.count > 0;
    return has;
}

static bool has_remote_shell(const struct reading *reading UNUSED)
{
    return getenv("PRTE_MCA_plm_ssh_agent");
}

static bool has_timeout(const struct reading *reading)
{
    return reading->has_timeout;
}

/* Intel's "all" and "allcores" name no count. */
static void take_count_per_host(struct reading *reading, char *values[])
{
    if (!is_one_of(values[0], "all allcores"))
        take_ranks_per_host(reading, values);
}

/* To Hydra a negative time means no limit. */
static void take_time_limit(struct reading *reading, char *values[])
{
    if (*values[0] != '-')
        take_timeout(reading, values);
}

/* An earlier row beats a later one. */
static const struct {
    const char *variable;
    option_action *take;
    bool (*is_decided)(const struct reading *reading);
} defaults[] = {
    {"PRTE_MCA_rmaps_default_mapping_policy", take_map_by, has_mapping},
    {"OMPI_MCA_rmaps_base_mapping_policy", take_map_by, has_mapping},
    {"HYDRA_MAPPING", take_map_by, has_mapping},
    {"I_MPI_PERHOST", take_count_per_host, has_mapping},
    {"PRTE_MCA_hwloc_default_binding_policy", take_bind_to, has_binding},
    {"OMPI_MCA_hwloc_base_binding_policy", take_bind_to, has_binding},
    {"HYDRA_BINDING", take_bind_to, has_binding},
    {"I_MPI_PIN", take_pinning, has_binding},
    {"I_MPI_PIN_DOMAIN", take_pin_domain, has_binding},
    {"I_MPI_PIN_PROCESSOR_LIST", take_pin_list, has_binding},
    {"PRTE_MCA_prte_default_hostfile", take_host_file, has_hosts},
    {"OMPI_MCA_orte_default_hostfile", take_host_file, has_hosts},
    {"HYDRA_HOST_FILE", take_cycled_host_file, has_hosts},
    {"I_MPI_HYDRA_HOST_FILE", take_cycled_host_file, has_hosts},
    {"OMPI_MCA_plm_rsh_agent", take_remote_shell, has_remote_shell},
    {"MPIEXEC_TIMEOUT", take_time_limit, has_timeout},
    {"I_MPI_JOB_TIMEOUT", take_time_limit, has_timeout},
};

/* Intel's launcher also heeds what -genv and -env set. */
static const char *value_of(const struct reading *reading, const char *variable)
{
    const char *value = variables_get(&reading->job->parts[0].variables, variable);
    if (!value)
        value = variables_get(&reading->variables, variable);
    return value ? value : getenv(variable);
}

void defaults_read(struct reading *reading)
{
    reading->part = reading->job->parts;
    for (size_t i = 0; i < LENGTH_OF(defaults); i++) {
        const char *given = value_of(reading, defaults[i].variable);
        if (!given || defaults[i].is_decided(reading))
            continue;
        char *value = text_trim(duplicate_text(given)); /* which the job may keep */
        reading->typed = defaults[i].variable;
        if (*value)
            defaults[i].take(reading, &value);
    }
}
