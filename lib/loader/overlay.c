#include "loader/overlay.h"

#include "base/error.h"
#include "base/memory.h"
#include "loader/system_call.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

enum {
    MOST_MODULES = 128, /* libraries of the host's that have thread-local variables */
    MOST_KEYS = 64,
    ROOM_FOR_LATER_LIBRARIES = 2 * KIB, /* as much as the dynamic linker keeps */
};

/* What the host's C library would keep in a thread's control block, which on a rank's thread is not its own. */
struct thread_extras {
    void *values[MOST_KEYS];
    void *blocks[MOST_MODULES]; /* of libraries that were loaded after the capture */
};

/* All zero on the host's threads. */
struct overlay_head {
    struct rank *rank;
    struct thread_extras *extras;
    bool is_on_runner;
};

#if defined(__x86_64__)
enum { DIRECTION = -1 }; /* the variables lie below the thread pointer */
#elif defined(__aarch64__)
enum { DIRECTION = 1 };
#endif

/* The loader enlarges this, and the host must use no such variable of its own: on a rank's thread, their place
 * is the program's. */
__attribute__((used)) static _Thread_local char room_for_program;

/* Offsets are from the thread pointer. */
static ptrdiff_t head_offset, first_offset, end_offset, module_offsets[MOST_MODULES];
static size_t slack;
static char *initial_values;
static void (*destructors[MOST_KEYS])(void *value);

static char *thread_pointer(void)
{
    char *pointer;
#if defined(__x86_64__)
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
#elif defined(__aarch64__)
    __asm__("mrs %0, tpidr_el0" : "=r"(pointer));
#endif
    return pointer;
}

static struct overlay_head *own_head(void)
{
    return (struct overlay_head *)(thread_pointer() + head_offset);
}

struct rank *current_rank(void)
{
    return head_offset ? own_head()->rank : NULL;
}

void overlay_note_runner(bool is_there)
{
    own_head()->is_on_runner = is_there;
}

bool is_on_runner(void)
{
    return head_offset && own_head()->is_on_runner;
}

bool is_in_forked_child(void)
{
    return current_rank() && !is_on_runner() && SYSTEM_CALL(SYS_getpid) != current_rank()->pid;
}

void overlay_locate(const struct origin *origin)
{
    head_offset = DIRECTION * (ptrdiff_t)(origin->program_tls_bytes + CACHE_LINE);
    first_offset = head_offset;
    end_offset = head_offset + (ptrdiff_t)sizeof(struct overlay_head);
    slack = origin->program_tls_slack + CACHE_LINE;
}

static const ElfW(Phdr) * variables_of(const struct dl_phdr_info *object)
{
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            return &object->dlpi_phdr[i];
    return NULL;
}

/* A new thread has only the blocks that lie at a fixed distance. Module 1 is the host itself. */
static int note_module(struct dl_phdr_info *object, size_t bytes UNUSED, void *unused UNUSED)
{
    if (!object->dlpi_tls_data || object->dlpi_tls_modid == 1 || object->dlpi_tls_modid >= MOST_MODULES)
        return 0;
    ptrdiff_t start = (char *)object->dlpi_tls_data - thread_pointer();
    ptrdiff_t end = start + (ptrdiff_t)variables_of(object)->p_memsz;
    module_offsets[object->dlpi_tls_modid] = start;
    if (start < first_offset)
        first_offset = start;
    if (end > end_offset)
        end_offset = end;
    return 0;
}

void overlay_capture(void)
{
    dl_iterate_phdr(note_module, NULL);
    size_t bytes = (size_t)(end_offset - first_offset);
    char values[bytes]; /* before malloc() sets up its own for this thread */
    memcpy(values, thread_pointer() + first_offset, bytes);
    initial_values = memcpy(allocate(bytes), values, bytes);
}

size_t overlay_bytes(void)
{
    return round_up((size_t)(end_offset - first_offset) + ROOM_FOR_LATER_LIBRARIES + slack, CACHE_LINE);
}

void overlay_fill(struct rank *rank, void *overlay, void *image)
{
    size_t bytes = (size_t)(end_offset - first_offset);
    size_t place = (size_t)(thread_pointer() + first_offset - (char *)overlay);
    if (place > overlay_bytes() - bytes)
        __builtin_trap(); /* nothing that could print a message works without the overlay */
    memcpy((char *)image + place, initial_values, bytes);
    ((struct overlay_head *)((char *)image + place + (head_offset - first_offset)))->rank = rank;
    memcpy(overlay, image, overlay_bytes());
#if defined(__x86_64__)
    /* Up to 2.37, glibc leaves out its locks unless this word of the control block says that there are other threads.
     */
    __asm__ volatile("movl $1, %%fs:0x18" : : : "memory");
#endif
}

static struct thread_extras *own_extras(void)
{
    struct overlay_head *head = own_head();
    if (!head->extras) {
        head->extras = allocate_zeroed(1, sizeof *head->extras);
        head->rank->link.rank->report_thread_end();
    }
    return head->extras;
}

void overlay_thread_ends(void)
{
    struct thread_extras *extras = own_head()->extras;
    for (int key = 0; key < MOST_KEYS; key++) {
        void *value = extras->values[key];
        extras->values[key] = NULL;
        if (value && destructors[key])
            destructors[key](value);
    }
    for (int module = 0; module < MOST_MODULES; module++)
        free(extras->blocks[module]);
    own_head()->extras = NULL;
    free(extras);
}

struct block_search {
    size_t module;
    void *block;
};

static int make_block(struct dl_phdr_info *object, size_t bytes UNUSED, void *state)
{
    struct block_search *search = state;
    if (object->dlpi_tls_modid != search->module)
        return 0;
    const ElfW(Phdr) *variables = variables_of(object);
    search->block = allocate_lines(variables->p_memsz);
    memcpy(search->block, (void *)(object->dlpi_addr + variables->p_vaddr), variables->p_filesz);
    return 1;
}

static char *block_of(size_t module)
{
    if (module >= MOST_MODULES)
        die("thread ranks can share at most %d libraries that have thread-local variables", MOST_MODULES);
    if (module_offsets[module])
        return thread_pointer() + module_offsets[module];
    struct thread_extras *extras = own_extras();
    if (!extras->blocks[module]) {
        struct block_search search = {module, NULL};
        REAL(dl_iterate_phdr)(make_block, &search);
        extras->blocks[module] = search.block;
    }
    return extras->blocks[module];
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)

struct tls_index {
    size_t module, offset;
};

#if defined(__x86_64__) /* some compilers call it with a stack that is not aligned */
__attribute__((force_align_arg_pointer))
#endif
EXPORTED void *
__tls_get_addr(struct tls_index *index);

void *__tls_get_addr(struct tls_index *index)
{
    return current_rank() ? block_of(index->module) + index->offset : REAL(__tls_get_addr)(index);
}

EXPORTED int pthread_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    int error = REAL(pthread_key_create)(key, destructor);
    if (error)
        return error;
    if (*key >= MOST_KEYS) {
        pthread_key_delete(*key);
        return EAGAIN;
    }
    destructors[*key] = destructor;
    return 0;
}

EXPORTED void *pthread_getspecific(pthread_key_t key)
{
    return current_rank() ? own_extras()->values[key] : REAL(pthread_getspecific)(key);
}

EXPORTED int pthread_setspecific(pthread_key_t key, const void *value)
{
    if (!current_rank())
        return REAL(pthread_setspecific)(key, value);
    own_extras()->values[key] = (void *)(uintptr_t)value;
    return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,bugprone-reserved-identifier)
