#include "footprint.h"

#include "support.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <malloc.h>
#include <pmix.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const double sampling_nanoseconds = 5e6;

struct descriptors {
    double count, sockets, segment_bytes;
};

static struct descriptors survey_descriptors(void)
{
    struct descriptors found = {.count = -1}; /* one is the folder's own */
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        bench_fail("cannot list /proc/self/fd");
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char target[64] = "";
        struct stat file;
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) < 0 ||
            fstatat(dirfd(folder), entry->d_name, &file, 0) != 0)
            continue;
        found.count++;
        found.sockets += S_ISSOCK(file.st_mode);
        if (strstr(target, "/memfd:") == target) /* only a segment's maker keeps it open */
            found.segment_bytes += (double)file.st_blocks * 512;
    }
    closedir(folder);
    return found;
}

static double field_of(const char *status, const char *name)
{
    const char *line = strstr(status, name);
    if (!line)
        bench_fail("/proc/self/status has no %s", name);
    return 1024 * strtod(line + strlen(name), NULL);
}

struct footprint footprint_now(void)
{
    char status[8192] = "";
    int file = open("/proc/self/status", O_RDONLY);
    if (file < 0 || read(file, status, sizeof status - 1) < 0)
        bench_fail("cannot read /proc/self/status");
    close(file);
    double segments = survey_descriptors().segment_bytes;
    return (struct footprint){.own = field_of(status, "RssAnon:") + field_of(status, "VmPTE:") + segments,
                              .segments = segments,
                              .libraries = field_of(status, "RssFile:"),
                              .resident = field_of(status, "VmRSS:"),
                              .most_resident = field_of(status, "VmHWM:")};
}

double heap_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
#else
    struct mallinfo heap = mallinfo();
#endif
    return (double)(heap.uordblks + heap.hblkhd);
}

double descriptor_count(void)
{
    return survey_descriptors().count;
}

double socket_count(void)
{
    return survey_descriptors().sockets;
}

static size_t published;

/* The library's calls come here first. */
pmix_status_t PMIx_Put(pmix_scope_t scope, const char key[], pmix_value_t *val)
{
    pmix_status_t (*put)(pmix_scope_t, const char[], pmix_value_t *);
    *(void **)&put = dlsym(RTLD_NEXT, "PMIx_Put");
    published += strlen(key) + (val->type == PMIX_BYTE_OBJECT ? val->data.bo.size : sizeof val->data);
    return put(scope, key, val);
}

double published_bytes(void)
{
    return (double)published;
}

static struct {
    pthread_t thread;
    _Atomic bool stopping;
    double highest;
} watch;

static void *sample(void *unused)
{
    for (bool is_last = false; !is_last; sleep_nanoseconds(sampling_nanoseconds)) {
        is_last = atomic_load(&watch.stopping);
        double own = footprint_now().own;
        watch.highest = own > watch.highest ? own : watch.highest;
    }
    return unused;
}

void peak_watch_begin(void)
{
    if (pthread_create(&watch.thread, NULL, sample, NULL) != 0)
        bench_fail("cannot start a thread to watch the memory");
}

double peak_watch_end(void)
{
    atomic_store(&watch.stopping, true);
    pthread_join(watch.thread, NULL);
    return watch.highest;
}
