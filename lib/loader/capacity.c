#include "loader/capacity.h"

#include "base/compiler.h"
#include "base/error.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SPARE_DESCRIPTORS = 256, /* for Weft, and for the ranks that are starting */
    SPARE_MAPPINGS = 1500,   /* the same */
};

static long system_setting(const char *path)
{
    char text[32] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = read(file, text, sizeof text - 1) > 0;
    close(file);
    return is_read ? strtol(text, NULL, 10) : LONG_MAX;
}

static long most_mappings(void)
{
    return system_setting("/proc/sys/vm/max_map_count");
}

static long limit_on(__rlimit_resource_t resource)
{
    struct rlimit limit;
    getrlimit(resource, &limit);
    return (long)min_size(limit.rlim_cur, LONG_MAX);
}

static void require(int rank_count, long needed, const char *things, const char *name, long limit)
{
    if (needed > limit)
        die("%d thread ranks in one process need about %ld %s, and %s is %ld; raise that, or run fewer ranks in each "
            "process",
            rank_count, needed, things, name, limit);
}

void capacity_check(int rank_count)
{
    if (rank_count > SPARE_DESCRIPTORS) /* fewer may do with less, and fail soon if not */
        require(rank_count, 2L * rank_count + SPARE_DESCRIPTORS, "descriptors", "ulimit -Hn", limit_on(RLIMIT_NOFILE));
    if (getuid() != 0)
        require(rank_count, rank_count, "tasks", "ulimit -u", limit_on(RLIMIT_NPROC));
    require(rank_count, rank_count, "tasks", "sysctl kernel.pid_max", system_setting("/proc/sys/kernel/pid_max"));
}

long mappings_in_use(void)
{
    char text[16 * KIB];
    long lines = 0;
    int file = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
    for (ssize_t bytes; (bytes = read(file, text, sizeof text)) > 0;)
        for (ssize_t i = 0; i < bytes; i++)
            lines += text[i] == '\n';
    close(file);
    return lines;
}

/* Half of them are left for what the ranks will open and allocate. */
bool mappings_are_scarce(long needed)
{
    return needed > most_mappings() / 2;
}

void mappings_check(long needed, int rank_count)
{
    long heaps = rank_count;
    require(rank_count, needed + heaps + SPARE_MAPPINGS, "mappings", "sysctl vm.max_map_count", most_mappings());
}

long mappings_limit_reached(void)
{
    long limit = most_mappings();
    return mappings_in_use() + SPARE_MAPPINGS / 2 > limit ? limit : 0;
}
