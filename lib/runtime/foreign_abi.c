#include "runtime/foreign_abi.h"

#include "base/error.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

static const struct {
    const char *prefix, *owner;
} foreign_libraries[] = {{"libmpi.so.12", "MPICH"},
                         {"libmpich.so.", "MPICH"},
                         {"libmpifort.so.12", "MPICH"},
                         {"libmpi.so.", "Open MPI"},
                         {"libmpi_mpifh.so.", "Open MPI"}};

static const char *owner_of(const char *library)
{
    for (size_t i = 0; i < LENGTH_OF(foreign_libraries); i++)
        if (strncmp(library, foreign_libraries[i].prefix, strlen(foreign_libraries[i].prefix)) == 0)
            return foreign_libraries[i].owner;
    return NULL;
}

int check_caller_abi(const void *caller)
{
    Dl_info where;
    struct link_map *object;
    if (!dladdr1(caller, &where, (void **)&object, RTLD_DL_LINKMAP) || !object->l_ld)
        return MPI_SUCCESS;
    const char *strings = NULL, *foreign = NULL;
    for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            strings = (const char *)entry->d_un.d_ptr;
    for (const ElfW(Dyn) *entry = object->l_ld; strings && entry->d_tag != DT_NULL; entry++) {
        const char *needed = entry->d_tag == DT_NEEDED ? strings + entry->d_un.d_val : "";
        if (strstr(needed, "libmpi_abi.so"))
            return MPI_SUCCESS;
        if (owner_of(needed))
            foreign = needed;
    }
    if (!foreign)
        return MPI_SUCCESS;
    return fail(MPI_ERR_ABI,
                "%.200s was built for %s's own ABI (%s), and this library has the standard ABI; run it with mpiexec "
                "-abi %s, or "
                "rebuild it with Weft's mpicc",
                where.dli_fname, owner_of(foreign), foreign, *owner_of(foreign) == 'M' ? "mpich" : "openmpi");
}
