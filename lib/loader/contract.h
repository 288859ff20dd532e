/* A thread rank is a kernel task that shares the address space and nothing else, in which the program starts as if by
 * exec: with a dynamic linker, a C library and libraries of its own. Only Weft and what it uses exist once.
 *
 *   libweft-loader.so  is preloaded, and stops the process's own copy of the program before any of its code has run
 *   weft-host          then runs in its place: it starts MPI, starts the ranks, serves them and waits for them
 *   libweft-rank.so    is preloaded in each rank, and connects it to the host
 *
 * Each hands the next one of these structures, through an entry of the auxiliary vector. */
#pragma once

#include "base/compiler.h"
#include "base/rank_host.h"
#include "base/runner_account.h"
#include "runtime/loader_hook.h"

#include <dlfcn.h>
#include <link.h>

#define HOST_FILE "weft-host"
#define RANK_FILE "libweft-rank.so"
#define MPI_SONAME "libmpi_abi.so.1"

/* From the loader to the host. */
struct origin {
    const char *folder; /* of the three files */
    char **environment;
    const ElfW(auxv_t) * auxiliary;
    struct r_debug *objects;  /* as the kernel's dynamic linker loaded them */
    size_t program_tls_bytes; /* no variable of the program's own lies further from the thread pointer */
    size_t program_tls_slack; /* and they end no further from there than this */
};

typedef int object_visitor(struct dl_phdr_info *info, size_t bytes, void *state);

/* What a rank does for the host, on the rank's threads. */
struct rank_calls {
    void (*flush_output)(void);
    void (*report_thread_end)(void); /* has host_calls.thread_ends run when the calling thread ends */
    int (*start_thread)(void *(*run)(void *), void *argument);
    int (*find_object)(void *address, void *found);
    int (*visit_objects)(object_visitor *visit, void *state);
    int (*describe_address)(const void *address, Dl_info *info, void **extra, int flags);
};

struct rank_link;

/* What the host does for a rank, on the rank's threads. `arrive` comes before any other use of the host's code. */
struct host_calls {
    void (*arrive)(struct rank_link *link, void *overlay, void *overlay_image, const char *libc_version);
    void (*thread_ends)(void);
    void (*stop)(const char *call, const char *cause);
    void (*claim_addresses)(const char *call, void *start, size_t bytes);
    void (*release_addresses)(void *start, size_t bytes);
    void (*pages_leave)(void *start, size_t bytes); /* NULL unless a network adapter may have them registered */
    void (*objects_change)(void);                   /* NULL unless a debugger has started the program */
    int (*find_object)(void *address, void *found);
    int (*visit_objects)(object_visitor *visit, void *state);
    const struct fork_handlers *forks;
};

/* From the host to a rank. */
struct rank_link {
    const struct host_calls *host;
    const char *overlay_path; /* of the object whose thread-local block is the overlay */
    const char *library_path; /* of the MPI library that it stands for */
    char *heap;               /* room for the rank's own program break */
    size_t heap_bytes;
    bool saves_mappings;
    struct runner_account runner_account;

    /* The rank fills these in before it arrives. */
    const struct rank_calls *rank;
    struct link_map *objects;
    bool reports_pages; /* it will call pages_leave */
};

#define EXPORTED __attribute__((visibility("default")))

/* The next definition of a function that the calling file replaces. */
#define REAL(name)                                                                                                     \
    __extension__({                                                                                                    \
        static _Atomic(void *) next;                                                                                   \
        if (!next)                                                                                                     \
            next = dlsym(RTLD_NEXT, #name);                                                                            \
        (__typeof__(&(name)))next;                                                                                     \
    })
