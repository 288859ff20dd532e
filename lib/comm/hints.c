/* Each of the standard's assertions is one bit of the communicator, so hints cost it no allocation. */
#include "comm/hints.h"

#include "base/memory.h"

#include <string.h>
#include <strings.h>

enum { NO_ANY_TAG };

static const char *const assertion_keys[] = {
    [NO_ANY_TAG] = "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
};

static const char asserted_kinds_key[] = "mpi_assert_memory_alloc_kinds";

int hints_check(const struct info *info)
{
    bool holds = false;
    for (size_t i = 0; info && i < LENGTH_OF(assertion_keys); i++)
        TRY(info_get_flag(info, assertion_keys[i], &holds));
    return MPI_SUCCESS;
}

static bool memory_kind_is_supported(const char *kind)
{
    static const char *const supported[] = {"system", "mpi", "mpi:alloc_mem", "mpi:win_allocate",
                                            "mpi:win_allocate_shared"};
    for (size_t i = 0; i < LENGTH_OF(supported); i++)
        if (strcasecmp(kind, supported[i]) == 0)
            return true;
    return false;
}

/* A copy of the kinds that `info` asserts, or NULL. The standard says to ignore a list with an unsupported kind. */
static char *asserted_memory_kinds(const struct info *info)
{
    char list[MPI_MAX_INFO_VAL + 1], *rest;
    if (!info_get(info, asserted_kinds_key, list))
        return NULL;
    char *as_given = duplicate_text(list);
    for (char *kind = strtok_r(list, ", ", &rest); kind; kind = strtok_r(NULL, ", ", &rest)) {
        if (!memory_kind_is_supported(kind)) {
            free(as_given);
            return NULL;
        }
    }
    return as_given;
}

bool hints_forbid_any_tag(const struct comm *comm, const struct info *info)
{
    bool holds = comm && comm->assertions & 1U << NO_ANY_TAG;
    info_get_flag(info, assertion_keys[NO_ANY_TAG], &holds);
    return holds;
}

void hints_apply(struct comm *comm, const struct info *info)
{
    if (!info)
        return;
    char *kinds = asserted_memory_kinds(info);
    endpoint_lock(comm->core.endpoint);
    for (unsigned i = 0; i < LENGTH_OF(assertion_keys); i++) {
        bool holds = comm->assertions >> i & 1;
        info_get_flag(info, assertion_keys[i], &holds);
        comm->assertions = (comm->assertions & ~(1U << i)) | (unsigned)holds << i;
    }
    if (comm->branch_count > 0) /* its tags are apart for good */
        comm->assertions |= 1U << NO_ANY_TAG;
    if (kinds) {
        free(comm->asserted_memory_kinds);
        comm->asserted_memory_kinds = kinds;
    }
    endpoint_unlock(comm->core.endpoint);
}

struct info *hints_report(struct comm *comm)
{
    struct info *info = info_create();
    info_set_memory_kinds(info);
    endpoint_lock(comm->core.endpoint);
    for (unsigned i = 0; i < LENGTH_OF(assertion_keys); i++)
        info_set_flag(info, assertion_keys[i], comm->assertions >> i & 1);
    if (comm->asserted_memory_kinds)
        info_set(info, asserted_kinds_key, comm->asserted_memory_kinds);
    endpoint_unlock(comm->core.endpoint);
    return info;
}
