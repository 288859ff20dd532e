/* The address space is all that ranks share. Each call of the C library that acts on the whole of it is here: it is
 * made the rank's own, or it stops the job. tests/loader/glibc_exports.txt sorts all the others. */
#include "loader/inside.h"

#include "loader/object.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FIXED_IF_FREE = 0x100000 }; /* MAP_FIXED_NOREPLACE */

/* dlsym() would give another library's replacement, and dlopen() would run constructors before their time. */
static void *function_of_libc(const char *name)
{
    const struct link_map *libc = _r_debug.r_map;
    while (strcmp(basename(libc->l_name), "libc.so.6") != 0)
        libc = libc->l_next;
    const ElfW(Sym) *symbols = object_table(libc, DT_SYMTAB);
    const char *strings = object_table(libc, DT_STRTAB);
    struct hash_table table = object_hash_table(libc);
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    uint32_t index = table.buckets[hash % table.bucket_count];
    while (strcmp(strings + symbols[index].st_name, name) != 0)
        index++;
    return (void *)(libc->l_addr + symbols[index].st_value);
}

/* A network card keeps the pages that it has registered, so UCX must hear when their addresses get others. */
static void note_leaving(void *start, size_t bytes)
{
    if (host && host->pages_leave)
        host->pages_leave(start, bytes);
}

static int unmap_noted(void *start, size_t bytes)
{
    note_leaving(start, bytes);
    return (int)syscall(SYS_munmap, start, bytes);
}

static void *map_noted(void *start, size_t bytes, int protection, int flags, int file, off_t offset)
{
    if (flags & MAP_FIXED)
        note_leaving(start, bytes);
    return (void *)syscall(SYS_mmap, start, bytes, (long)protection, (long)flags, (long)file, offset);
}

static void *remap_noted(void *start, size_t bytes, size_t new_bytes, int flags, void *new_start)
{
    note_leaving(start, bytes);
    if (flags & MREMAP_FIXED)
        note_leaving(new_start, new_bytes);
    return (void *)syscall(SYS_mremap, start, bytes, new_bytes, (long)flags, flags & MREMAP_FIXED ? new_start : NULL);
}

static int advise_noted(void *start, size_t bytes, int advice)
{
    if (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE)
        note_leaving(start, bytes);
    return (int)syscall(SYS_madvise, start, bytes, (long)advice);
}

/* The segment's size is not at hand, and to report too much only costs new registrations. */
static int detach_noted(void *start)
{
    note_leaving(start, (size_t)1 << 40);
    return (int)syscall(SYS_shmdt, start);
}

/* The kernel has one program break for the address space, which the host has walled in. */
static struct {
    char *start, *limit, *mapped;
    void **current; /* the C library's note of it */
} heap;

static int set_break(char *wanted)
{
    if (wanted < heap.start) /* a question */
        return 0;
    char *end = (char *)round_up((uintptr_t)wanted, (size_t)getpagesize());
    bool fits = end <= heap.limit;
    if (fits && end > heap.mapped)
        fits = map_noted(heap.mapped, (size_t)(end - heap.mapped), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
    if (!fits) {
        errno = ENOMEM;
        return -1;
    }
    if (end < heap.mapped)
        unmap_noted(end, (size_t)(heap.mapped - end));
    heap.mapped = end;
    *heap.current = wanted;
    return 0;
}

static void *(*next_mmap)(void *, size_t, int, int, int, off_t) = map_noted;
static int (*next_munmap)(void *, size_t) = unmap_noted;

void inside_memory_start(struct rank_link *link)
{
    extern void *__curbrk; // NOLINT(bugprone-reserved-identifier)
    /* Failing this, brk() gives ENOMEM, and malloc() maps its memory instead. */
    heap.start = heap.mapped = link->heap;
    heap.limit = link->heap + link->heap_bytes;
    heap.current = &__curbrk;
    if (divert(function_of_libc("brk"), (void *)set_break))
        __curbrk = heap.start;

    if (link->host->pages_leave)
        link->reports_pages = divert(function_of_libc("munmap"), (void *)unmap_noted) &&
                              divert(function_of_libc("mmap"), (void *)map_noted) &&
                              divert(function_of_libc("mremap"), (void *)remap_noted) &&
                              divert(function_of_libc("madvise"), (void *)advise_noted) &&
                              divert(function_of_libc("shmdt"), (void *)detach_noted);

    /* An allocator may call these before now, when dlsym() would call it back. */
    next_mmap = REAL(mmap);
    next_munmap = REAL(munmap);
}

static void stop_at(const char *call, const char *cause)
{
    if (host)
        host->stop(call, cause);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

EXPORTED void *mmap(void *start, size_t bytes, int protection, int flags, int file, off_t offset)
{
    if (host && (flags & (MAP_FIXED | FIXED_IF_FREE)))
        host->claim_addresses("mmap", start, bytes);
    return next_mmap(start, bytes, protection, flags, file, offset);
}

EXPORTED void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));

EXPORTED int munmap(void *start, size_t bytes)
{
    if (host)
        host->release_addresses(start, bytes);
    return next_munmap(start, bytes);
}

EXPORTED void *mremap(void *start, size_t bytes, size_t new_bytes, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    void *new_start = va_arg(arguments, void *);
    va_end(arguments);
    if (host && (flags & MREMAP_FIXED))
        host->claim_addresses("mremap", new_start, new_bytes);
    return REAL(mremap)(start, bytes, new_bytes, flags, new_start);
}

EXPORTED void *shmat(int segment, const void *start, int flags)
{
    struct shmid_ds status;
    if (host && start && shmctl(segment, IPC_STAT, &status) == 0)
        host->claim_addresses("shmat", (void *)start, status.shm_segsz);
    return REAL(shmat)(segment, start, flags);
}

EXPORTED int mlockall(int flags)
{
    stop_at("mlockall", "would lock the memory of all ranks of the process; lock ranges with mlock");
    return REAL(mlockall)(flags);
}

EXPORTED int munlockall(void)
{
    stop_at("munlockall", "would unlock the memory of all ranks of the process; unlock ranges with munlock");
    return REAL(munlockall)();
}

EXPORTED int pkey_alloc(unsigned flags, unsigned rights)
{
    stop_at("pkey_alloc", "would take one of the few protection keys of all ranks of the process; do without them");
    return REAL(pkey_alloc)(flags, rights);
}

static void check_limit(const char *call, int resource, const struct rlimit *wanted)
{
    struct rlimit now;
    if (wanted && (resource == RLIMIT_AS || resource == RLIMIT_DATA) &&
        getrlimit((__rlimit_resource_t)resource, &now) == 0 && wanted->rlim_cur < now.rlim_cur)
        stop_at(call, "would count the memory of all ranks of the process against its limit; leave the limit as it is");
}

EXPORTED int setrlimit(__rlimit_resource_t resource, const struct rlimit *wanted)
{
    check_limit("setrlimit", (int)resource, wanted);
    return REAL(setrlimit)(resource, wanted);
}

EXPORTED int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *wanted)
{
    return setrlimit(resource, (const struct rlimit *)wanted);
}

EXPORTED int prlimit(pid_t process, enum __rlimit_resource resource, const struct rlimit *wanted, struct rlimit *old)
{
    if (process == 0 || process == getpid())
        check_limit("prlimit", (int)resource, wanted);
    return REAL(prlimit)(process, resource, wanted, old);
}

EXPORTED int prlimit64(pid_t process, enum __rlimit_resource resource, const struct rlimit64 *wanted,
                       struct rlimit64 *old)
{
    return prlimit(process, resource, (const struct rlimit *)wanted, (struct rlimit *)old);
}

EXPORTED int prctl(int option, ...)
{
    enum { SET_NO_WRITABLE_CODE = 65 }; /* PR_SET_MDWE */
    unsigned long values[4];
    va_list arguments;
    va_start(arguments, option);
    for (size_t i = 0; i < LENGTH_OF(values); i++)
        values[i] = va_arg(arguments, unsigned long);
    va_end(arguments);
    if (option == PR_SET_MM || option == SET_NO_WRITABLE_CODE || (option == PR_SET_DUMPABLE && !values[0]))
        stop_at("prctl", "would change the address space of all ranks of the process; leave that option out");
    return REAL(prctl)(option, values[0], values[1], values[2], values[3]);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
