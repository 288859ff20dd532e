#include "loader/inside.h"

#include "loader/system_call.h"

#include <errno.h>
#include <fcntl.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

const struct host_calls *host;

static struct rank_link *link_to_host;
static pthread_key_t thread_end;

long with_errno(long result)
{
    if (errno_of(result) == 0)
        return result;
    errno = errno_of(result);
    return -1;
}

/* A write through /proc needs no right to map code as writable, and leaves the mapping in one piece. */
bool divert(void *function, void *replacement)
{
#if defined(__x86_64__)
    static const unsigned char jump[] = {0xff, 0x25, 0, 0, 0, 0}; /* jmp *0(%rip) */
#elif defined(__aarch64__)
    static const uint32_t jump[] = {0xd503245f, 0x58000050, 0xd61f0200}; /* bti c; ldr x16, .+8; br x16 */
#endif
    char code[sizeof jump + sizeof replacement];
    memcpy(code, jump, sizeof jump);
    memcpy(code + sizeof jump, (void *)&replacement, sizeof replacement);
    long memory = syscall(SYS_openat, AT_FDCWD, "/proc/self/mem", O_WRONLY | O_CLOEXEC);
    bool is_done = syscall(SYS_pwrite64, memory, code, sizeof code, function) == sizeof code;
    syscall(SYS_close, memory);
    return is_done;
}

static void flush_output(void)
{
    fflush(stdout);
}

static void tell_of_thread_end(void *unused UNUSED)
{
    if (host)
        host->thread_ends();
}

static void report_thread_end(void)
{
    pthread_setspecific(thread_end, &thread_end);
}

/* The thread takes none of the program's signals. */
static int start_thread(void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error) {
        pthread_setname_np(thread, "weft-deputy");
        pthread_detach(thread);
    }
    return error;
}

/* An exception that a callback throws passes through Weft's frames, so the rank's unwinder must find those too. It asks
 * _dl_find_object() from glibc 2.35 on, which the headers of an older one lack. */

static int (*find_own_object)(void *address, void *found);

EXPORTED int find_any_object(void *address, void *found) __asm__("_dl_find_object");
int find_any_object(void *address, void *found)
{
    if (find_own_object && find_own_object(address, found) == 0)
        return 0;
    return link_to_host ? link_to_host->host->find_object(address, found) : -1;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
EXPORTED int dl_iterate_phdr(object_visitor *visit, void *state)
{
    int result = REAL(dl_iterate_phdr)(visit, state);
    return result == 0 && link_to_host ? link_to_host->host->visit_objects(visit, state) : result;
}

struct overlay_search {
    const char *path;
    void *block, *image;
};

static int find_overlay(struct dl_phdr_info *info, size_t bytes UNUSED, void *state)
{
    struct overlay_search *search = state;
    if (strcmp(info->dlpi_name, search->path) != 0)
        return 0;
    search->block = info->dlpi_tls_data;
    for (int i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_TLS)
            search->image = (void *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
    return 1;
}

/* The dynamic linker knows a file that it has loaded by its device and inode, which it keeps somewhere behind the
 * public part of the link_map. With the MPI library's in the front's place, no path leads to a second copy of the
 * library. */
static void answer_to_paths(const struct rank_link *link)
{
    enum { LINK_MAP_WORDS = 140 };
    struct stat front, library;
    if (stat(link->overlay_path, &front) != 0 || stat(link->library_path, &library) != 0)
        return;
    struct link_map *object = _r_debug.r_map;
    while (strcmp(object->l_name, link->overlay_path) != 0)
        object = object->l_next;
    for (uint64_t *word = (uint64_t *)object; word < (uint64_t *)object + LINK_MAP_WORDS; word++) {
        if (word[0] == front.st_dev && word[1] == front.st_ino) {
            word[0] = library.st_dev;
            word[1] = library.st_ino;
            return;
        }
    }
}

/* A child forgets the host, and so tells it nothing of its own forks. */

static void prepare_fork(void)
{
    if (host)
        host->forks->before();
}

static void go_on_as_parent(void)
{
    if (host)
        host->forks->in_parent();
}

static void go_on_as_child(void)
{
    if (host)
        host->forks->in_child();
    host = NULL;
}

/* This runs before all other constructors. */
static void meet_host(int count UNUSED, char **arguments UNUSED, char **environment)
{
    static struct rank_calls calls = {.flush_output = flush_output,
                                      .report_thread_end = report_thread_end,
                                      .start_thread = start_thread,
                                      .describe_address = dladdr1};
    struct rank_link *link = (struct rank_link *)getauxval(AT_WEFT);

    /* The last variable is the LD_PRELOAD that brought us here. */
    while (environment[1])
        environment++;
    *environment = NULL;

    inside_memory_start(link, environment);
    inside_time_start(link);
    answer_to_paths(link);
    if (link->host->objects_change)
        divert((void *)_r_debug.r_brk, (void *)link->host->objects_change);
    pthread_key_create(&thread_end, tell_of_thread_end);
    pthread_atfork(prepare_fork, go_on_as_parent, go_on_as_child);
    find_own_object = (int (*)(void *, void *))dlsym(RTLD_NEXT, "_dl_find_object");
    dlerror();
    calls.find_object = find_own_object;
    calls.visit_objects = REAL(dl_iterate_phdr);
    link->rank = &calls;
    link->objects = _r_debug.r_map;

    struct overlay_search overlay = {.path = link->overlay_path};
    calls.visit_objects(find_overlay, &overlay);
    link->host->arrive(link, overlay.block, overlay.image, gnu_get_libc_version());
    link_to_host = link;
    host = link->host;
}

__attribute__((section(".init_array"), used)) static void (*at_load)(int, char **, char **) = meet_host;
