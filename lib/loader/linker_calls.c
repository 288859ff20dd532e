#include "loader/linker_calls.h"

#include "loader/facade.h"
#include "loader/overlay.h"
#include "loader/service.h"

/* glibc has it from 2.35 on, and the headers of an older one lack it. */
static int (*real_find_object)(void *address, void *found);

struct visitor {
    object_visitor *visit;
    void *state;
};

void linker_calls_start(void)
{
    real_find_object = (int (*)(void *, void *))dlsym(RTLD_NEXT, "_dl_find_object");
    dlerror();
}

int host_find_object(void *address, void *found)
{
    return real_find_object ? real_find_object(address, found) : -1;
}

/* Without the counts of loads, an unwinder keeps nothing in its cache, which only one side's lock guards. */
static int visit_foreign(struct dl_phdr_info *object, size_t bytes UNUSED, void *state)
{
    const struct visitor *visitor = state;
    struct dl_phdr_info brief = {.dlpi_addr = object->dlpi_addr,
                                 .dlpi_name = object->dlpi_name,
                                 .dlpi_phdr = object->dlpi_phdr,
                                 .dlpi_phnum = object->dlpi_phnum};
    return visitor->visit(&brief, offsetof(struct dl_phdr_info, dlpi_adds), visitor->state);
}

static int visit_if_shown(struct dl_phdr_info *object, size_t bytes, void *state)
{
    return facade_exists(object->dlpi_addr) ? visit_foreign(object, bytes, state) : 0;
}

int host_visit_objects(object_visitor *visit, void *state)
{
    return REAL(dl_iterate_phdr)(visit_if_shown, &(struct visitor){visit, state});
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

EXPORTED int find_any_object(void *address, void *found) __asm__("_dl_find_object");
int find_any_object(void *address, void *found)
{
    const struct rank *rank = current_rank();
    if (host_find_object(address, found) == 0)
        return 0;
    return rank && rank->link.rank->find_object ? rank->link.rank->find_object(address, found) : -1;
}

EXPORTED int dl_iterate_phdr(object_visitor *visit, void *state)
{
    const struct rank *rank = current_rank();
    int result = REAL(dl_iterate_phdr)(visit, state);
    if (result != 0 || !rank)
        return result;
    return rank->link.rank->visit_objects(visit_foreign, &(struct visitor){visit, state});
}

EXPORTED int dladdr1(const void *address, Dl_info *info, void **extra, int flags)
{
    const struct rank *rank = current_rank();
    if (REAL(dladdr1)(address, info, extra, flags))
        return true;
    return rank && rank->link.rank->describe_address(address, info, extra, flags);
}

EXPORTED int dladdr(const void *address, Dl_info *info)
{
    return dladdr1(address, info, NULL, 0);
}

/* The dynamic linker writes to the control block of the thread that loads a library. */
EXPORTED void *dlopen(const char *path, int flags)
{
    long handle = IN_HOST(CALL_MAY_BLOCK, REAL(dlopen), (long)path, flags);
    return handle == -1 ? NULL : (void *)handle;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
