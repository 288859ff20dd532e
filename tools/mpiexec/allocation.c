/* Which hosts a batch system has given us, and which of them this is. */
#include "hosts.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <ifaddrs.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static const char *first_set(const char *name, const char *other)
{
    const char *value = getenv(name);
    return value && *value ? value : getenv(other);
}

/* The counts read like 4(x2),3. */
static void read_slurm(const char *nodes, struct host_list *list)
{
    char *problem = hosts_parse_option(nodes, list);
    if (problem)
        refuse("cannot read SLURM_JOB_NODELIST: %s", problem);
    const char *counts = first_set("SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE");
    struct words groups = words_split(counts ? counts : "", ",");
    size_t host = 0;
    for (size_t i = 0; i < groups.count; i++) {
        char *rest;
        long slots = strtol(groups.items[i], &rest, 10);
        long times = starts_with(rest, "(x") ? strtol(rest + 2, NULL, 10) : 1;
        if (slots < 1 || slots > MOST_RANKS)
            refuse("cannot read SLURM_TASKS_PER_NODE, which is \"%.200s\"", counts);
        for (; times > 0 && host < list->count; times--)
            list->entries[host++].slots = (int)slots;
    }
    list->slots_by_core = true;
    words_clear(&groups);
}

static void read_file(const char *variable, struct host_list *list)
{
    const char *path = getenv(variable), *problem = NULL;
    char *text = read_text_file(path, &problem);
    if (text)
        problem = hosts_parse_file(text, list);
    if (problem)
        refuse("cannot read the hosts in \"%s\", which %s names: %s", path, variable, problem);
    free(text);
}

void hosts_of_allocation(struct host_list *list)
{
    static const char *const files[] = {"PBS_NODEFILE", "LSB_DJOB_HOSTFILE", "PE_HOSTFILE"};
    const char *nodes = first_set("SLURM_JOB_NODELIST", "SLURM_NODELIST");
    if (nodes && getenv("SLURM_JOB_ID")) {
        read_slurm(nodes, list);
        return;
    }
    for (size_t i = 0; i < LENGTH_OF(files); i++) {
        const char *path = getenv(files[i]);
        if (path && *path) {
            read_file(files[i], list);
            return;
        }
    }
    const char *problem = getenv("LSB_HOSTS") ? hosts_parse_file(getenv("LSB_HOSTS"), list) : NULL;
    if (problem)
        refuse("cannot read LSB_HOSTS: %s", problem);
}

const char *own_host_name(void)
{
    static char name[HOST_NAME_MAX + 1];
    if (!*name)
        gethostname(name, sizeof name - 1);
    return name;
}

static bool is_own_address(struct in_addr address)
{
    struct ifaddrs *devices;
    bool is_own = ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
    if (is_own || getifaddrs(&devices) != 0)
        return is_own;
    for (const struct ifaddrs *device = devices; device; device = device->ifa_next)
        if (device->ifa_addr && device->ifa_addr->sa_family == AF_INET)
            is_own |= ((const struct sockaddr_in *)device->ifa_addr)->sin_addr.s_addr == address.s_addr;
    freeifaddrs(devices);
    return is_own;
}

bool host_is_this_one(const char *name)
{
    struct in_addr address;
    if (inet_pton(AF_INET, name, &address) == 1)
        return is_own_address(address);
    const char *own = own_host_name();
    if (is_one_of(name, "localhost localhost.localdomain ::1") || strcasecmp(name, own) == 0)
        return true;
    bool one_lacks_domain = !strchr(name, '.') || !strchr(own, '.');
    size_t length = strcspn(name, ".");
    return one_lacks_domain && length == strcspn(own, ".") && strncasecmp(name, own, length) == 0;
}
