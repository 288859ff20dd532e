/* The address space is all that ranks share. Each call of the C library that acts on the whole of it is here: it is
 * made the rank's own, or it stops the job. tests/loader/glibc_exports.txt sorts all the others. */
#include "loader/inside.h"

#include "loader/object.h"
#include "loader/system_call.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/vlimit.h>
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

/* A network adapter keeps the pages that it has registered, so UCX must hear when their addresses get others. */
static void note_leaving(void *start, size_t bytes)
{
    if (host && host->pages_leave)
        host->pages_leave(start, bytes);
}

static int unmap_noted(void *start, size_t bytes)
{
    note_leaving(start, bytes);
    return (int)with_errno(SYSTEM_CALL(SYS_munmap, start, bytes));
}

static void *map_noted(void *start, size_t bytes, int protection, int flags, int file, off_t offset)
{
    if (flags & MAP_FIXED)
        note_leaving(start, bytes);
    return (void *)with_errno(SYSTEM_CALL(SYS_mmap, start, bytes, protection, flags, file, offset));
}

static void *remap_noted(void *start, size_t bytes, size_t new_bytes, int flags, void *new_start)
{
    note_leaving(start, bytes);
    if (flags & MREMAP_FIXED)
        note_leaving(new_start, new_bytes);
    return (void *)with_errno(
        SYSTEM_CALL(SYS_mremap, start, bytes, new_bytes, flags, flags & MREMAP_FIXED ? new_start : NULL));
}

static int advise_noted(void *start, size_t bytes, int advice)
{
    if (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE)
        note_leaving(start, bytes);
    return (int)with_errno(SYSTEM_CALL(SYS_madvise, start, bytes, advice));
}

/* The segment's size is not at hand, and to report too much only costs new registrations. */
static int detach_noted(void *start)
{
    note_leaving(start, (size_t)1 << 40);
    return (int)with_errno(SYSTEM_CALL(SYS_shmdt, start));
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

static void protect_pages(uintptr_t start, uintptr_t end, int protection)
{
    start -= start % (size_t)getpagesize();
    SYSTEM_CALL(SYS_mprotect, start, end - start, protection);
}

/* The kernel joins neighbouring parts of a file into one mapping if they have the same protection. The program's code
 * and constants stay read-only: its variables seldom follow them in the file, so nothing would be gained. */
static int join_mappings(struct dl_phdr_info *object, size_t bytes UNUSED, void *unused UNUSED)
{
    uintptr_t start = UINTPTR_MAX, variables = UINTPTR_MAX, end = 0;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t place = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD)
            continue;
        start = min_size(start, place);
        end = max_size(end, place + segment->p_filesz);
        if (segment->p_flags & PF_W)
            variables = min_size(variables, place);
    }
    if (variables == UINTPTR_MAX) /* as in the vDSO */
        return 0;
    if (object->dlpi_name[0]) {
        protect_pages(start, end, PROT_READ | PROT_WRITE | PROT_EXEC);
    } else {
        protect_pages(start, variables, PROT_READ | PROT_EXEC);
        protect_pages(variables, end, PROT_READ | PROT_WRITE);
    }
    return 0;
}

static bool tunes_malloc(char *const *environment)
{
    for (; *environment; environment++)
        if (strstr(*environment, "MALLOC_TRIM_THRESHOLD_=") || strstr(*environment, "MALLOC_MMAP_THRESHOLD_=") ||
            strstr(*environment, "malloc.trim_threshold=") || strstr(*environment, "malloc.mmap_threshold="))
            return true;
    return false;
}

/* Giving pages back interrupts every core that runs a rank, and holds up their page faults. So malloc() starts with
 * the thresholds that it would reach by itself after it had freed a large block. */
static void keep_freed_memory(void)
{
    enum { LARGEST_BLOCK_IN_HEAP = 32 * MIB };
    __typeof__(mallopt) *set_option = (__typeof__(mallopt) *)function_of_libc("mallopt");
    set_option(M_MMAP_THRESHOLD, LARGEST_BLOCK_IN_HEAP);
    set_option(M_TRIM_THRESHOLD, 2 * LARGEST_BLOCK_IN_HEAP);
}

static void *(*next_mmap)(void *, size_t, int, int, int, off_t) = map_noted;
static int (*next_munmap)(void *, size_t) = unmap_noted;

void inside_memory_start(struct rank_link *link, char *const *environment)
{
    extern void *__curbrk;    // NOLINT(bugprone-reserved-identifier)
    if (link->saves_mappings) /* first, since code that has been written to joins nothing */
        REAL(dl_iterate_phdr)(join_mappings, NULL);

    /* Failing this, brk() gives ENOMEM, and malloc() maps its memory instead. */
    heap.start = heap.mapped = link->heap;
    heap.limit = link->heap + link->heap_bytes;
    heap.current = &__curbrk;
    if (divert(function_of_libc("brk"), (void *)set_break))
        __curbrk = heap.start;
    if (!tunes_malloc(environment))
        keep_freed_memory();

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

/* Each of the calls from here on is checked as the system call that it makes. */

static bool lowers_memory_limit(long resource, const struct rlimit *wanted)
{
    struct rlimit now;
    return wanted && (resource == RLIMIT_AS || resource == RLIMIT_DATA) &&
           getrlimit((__rlimit_resource_t)resource, &now) == 0 && wanted->rlim_cur < now.rlim_cur;
}

/* What the system call would do to the other ranks, and the cure; or NULL. */
static const char *harm_of(long number, long first, long second, long third)
{
    enum { SET_NO_WRITABLE_CODE = 65 }; /* PR_SET_MDWE */
    static const char limits[] =
        "would count the memory of all ranks of the process against its limit; leave the limit as it is";
    switch (number) {
    case SYS_mlockall:
        return "would lock the memory of all ranks of the process; lock ranges with mlock";
    case SYS_munlockall:
        return "would unlock the memory of all ranks of the process; unlock ranges with munlock";
    case SYS_pkey_alloc:
        return "would take one of the few protection keys of all ranks of the process; do without them";
    case SYS_setrlimit:
        return lowers_memory_limit((int)first, (const struct rlimit *)second) ? limits : NULL;
    case SYS_prlimit64:
        if ((pid_t)first != 0 && (pid_t)first != getpid())
            return NULL;
        return lowers_memory_limit((int)second, (const struct rlimit *)third) ? limits : NULL;
    case SYS_prctl:
        if ((int)first == PR_SET_MM || (int)first == SET_NO_WRITABLE_CODE ||
            ((int)first == PR_SET_DUMPABLE && !(int)second))
            return "would change the address space of all ranks of the process; leave that option out";
        return NULL;
    default:
        return NULL;
    }
}

static void stop_if_harmful(const char *call, long number, long first, long second, long third)
{
    const char *harm = host ? harm_of(number, first, second, third) : NULL;
    if (harm)
        host->stop(call, harm);
}

EXPORTED int mlockall(int flags)
{
    stop_if_harmful("mlockall", SYS_mlockall, flags, 0, 0);
    return REAL(mlockall)(flags);
}

EXPORTED int munlockall(void)
{
    stop_if_harmful("munlockall", SYS_munlockall, 0, 0, 0);
    return REAL(munlockall)();
}

EXPORTED int pkey_alloc(unsigned flags, unsigned rights)
{
    stop_if_harmful("pkey_alloc", SYS_pkey_alloc, flags, rights, 0);
    return REAL(pkey_alloc)(flags, rights);
}

static void note_limit(__rlimit_resource_t resource, const struct rlimit *wanted)
{
    if (resource == RLIMIT_CPU && wanted && wanted->rlim_cur != RLIM_INFINITY)
        stay_on_own_thread();
}

EXPORTED int setrlimit(__rlimit_resource_t resource, const struct rlimit *wanted)
{
    stop_if_harmful("setrlimit", SYS_setrlimit, resource, (long)wanted, 0);
    note_limit(resource, wanted);
    return REAL(setrlimit)(resource, wanted);
}

EXPORTED int setrlimit64(__rlimit_resource_t resource, const struct rlimit64 *wanted)
{
    return setrlimit(resource, (const struct rlimit *)wanted);
}

EXPORTED int vlimit(enum __vlimit_resource resource, int value)
{
    if (resource == LIM_DATA)
        stop_if_harmful("vlimit", SYS_setrlimit, RLIMIT_DATA, (long)&(struct rlimit){.rlim_cur = (rlim_t)value}, 0);
    return REAL(vlimit)(resource, value);
}

EXPORTED int prlimit(pid_t process, enum __rlimit_resource resource, const struct rlimit *wanted, struct rlimit *old)
{
    stop_if_harmful("prlimit", SYS_prlimit64, process, resource, (long)wanted);
    note_limit(resource, wanted);
    return REAL(prlimit)(process, resource, wanted, old);
}

EXPORTED int prlimit64(pid_t process, enum __rlimit_resource resource, const struct rlimit64 *wanted,
                       struct rlimit64 *old)
{
    return prlimit(process, resource, (const struct rlimit *)wanted, (struct rlimit *)old);
}

static void read_arguments(va_list arguments, long values[], int count)
{
    for (int i = 0; i < count; i++)
        values[i] = va_arg(arguments, long);
}

EXPORTED int prctl(int option, ...)
{
    long values[4];
    va_list arguments;
    va_start(arguments, option);
    read_arguments(arguments, values, LENGTH_OF(values));
    va_end(arguments);
    stop_if_harmful("prctl", SYS_prctl, option, values[0], 0);
    return REAL(prctl)(option, values[0], values[1], values[2], values[3]);
}

EXPORTED long syscall(long number, ...)
{
    long values[6];
    va_list arguments;
    va_start(arguments, number);
    read_arguments(arguments, values, LENGTH_OF(values));
    va_end(arguments);
    stop_if_harmful("syscall", number, values[0], values[1], values[2]);
    if (host && number == SYS_mmap && (values[3] & (MAP_FIXED | FIXED_IF_FREE)))
        host->claim_addresses("syscall", (void *)values[0], (size_t)values[1]);
    if (host && number == SYS_munmap)
        host->release_addresses((void *)values[0], (size_t)values[1]);
    return with_errno(SYSTEM_CALL(number, values[0], values[1], values[2], values[3], values[4], values[5]));
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
