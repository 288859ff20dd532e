/* The ABIs of other MPIs that Weft serves. Each of their libraries has a stand-in in lib/weft, whose file name is the
 * library's own behind STAND_IN_PREFIX, and which answers to that name once it is loaded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define STAND_IN_PREFIX "libweft-as-"
#define CHOOSER_FILE "libweft-chooser.so"  /* see bindings/chooser.c */
#define FACADE_VARIABLE "WEFT_RANK_FACADE" /* in a thread rank: Weft's main library, if the chooser is to load it */

enum { MOST_STAND_INS = 7 };

static const struct other_abi {
    const char *name;
    const char *libraries[MOST_STAND_INS + 1]; /* the others need the first; they end in NULL */
} other_abis[] = {
    {"mpich", {"libmpi.so.12", "libmpich.so.12", "libmpifort.so.12", "libmpichfort.so.12"}},
    {"openmpi",
     {"libmpi.so.40", "libmpi_mpifh.so.40", "libmpi_usempi_ignore_tkr.so.40", "libmpi_usempif08.so.40",
      "libmpi_mpifh-gfortran.so.40", "libmpi_usempi_ignore_tkr-gfortran.so.40", "libmpi_usempif08-gfortran.so.40"}},
};

enum { OTHER_MPICH, OTHER_OPENMPI, OTHER_ABIS };

/* NULL if no stand-in answers to that file name, which may have further numbers behind it. */
static inline const struct other_abi *other_abi_of(const char *file)
{
    for (const struct other_abi *abi = other_abis; abi < other_abis + OTHER_ABIS; abi++) {
        for (const char *const *library = abi->libraries; *library; library++) {
            size_t length = strlen(*library);
            if (strncmp(file, *library, length) == 0 && (file[length] == '\0' || file[length] == '.'))
                return abi;
        }
    }
    return NULL;
}

/* Whether it is the C library of some MPI with an ABI of its own, served or not, or needs Open MPI's insides. */
static inline bool is_other_mpi(const char *file)
{
    return strncmp(file, "libmpi.so", strlen("libmpi.so")) == 0 ||
           strncmp(file, "libmpich.so", strlen("libmpich.so")) == 0 ||
           strncmp(file, "liboshmem.so", strlen("liboshmem.so")) == 0;
}

#define UNSERVED_ABI_MESSAGE                                                                                           \
    "%s was built for the ABI of %s, which Weft does not serve (it serves libmpi.so.12 and libmpi.so.40); rebuild it " \
    "with Weft's mpicc"
