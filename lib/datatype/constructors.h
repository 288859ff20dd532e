/* The standard's constructors. Each checks the user's arguments, and leaves *newtype as it was if one is wrong. */
#pragma once

#include "datatype/contents.h"

int construct_dup(MPI_Datatype oldtype, MPI_Datatype *newtype);
int construct_contiguous(struct numbers count, MPI_Datatype oldtype, MPI_Datatype *newtype);
int construct_resized(MPI_Datatype oldtype, struct numbers lb, struct numbers extent, MPI_Datatype *newtype);

/* For MPI_COMBINER_VECTOR and MPI_COMBINER_HVECTOR. */
int construct_vector(int combiner, struct numbers count, struct numbers blocklength, struct numbers stride,
                     MPI_Datatype oldtype, MPI_Datatype *newtype);

/* For the four indexed combiners and MPI_COMBINER_STRUCT. The combiner says whether there is one length and one type,
 * or one for each block. */
int construct_listed(int combiner, struct numbers count, struct numbers blocklengths, struct numbers displacements,
                     const MPI_Datatype types[], MPI_Datatype *newtype);

struct subarray {
    int ndims;
    struct numbers sizes;
    struct numbers subsizes;
    struct numbers starts;
    int order;
};

struct darray {
    int size;
    int rank;
    int ndims;
    struct numbers gsizes;
    const int *distribs;
    const int *dargs;
    const int *psizes;
    int order;
};

int construct_subarray(struct subarray given, MPI_Datatype oldtype, MPI_Datatype *newtype);
int construct_darray(struct darray given, MPI_Datatype oldtype, MPI_Datatype *newtype);

/* For the three F90 combiners; an integer has no precision. The same arguments always give the same handle. */
int construct_fortran_kind(int combiner, int precision, int range, MPI_Datatype *newtype);
