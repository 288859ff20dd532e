/* The calls that make derived datatypes. */
#include "api/raise.h"
#include "datatype/constructors.h"

int PMPI_Type_dup(MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return ON_SELF(construct_dup(oldtype, newtype));
}

int PMPI_Type_contiguous(int count, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return ON_SELF(construct_contiguous(INTS(&count), oldtype, newtype));
}

int PMPI_Type_contiguous_c(MPI_Count count, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return ON_SELF(construct_contiguous(COUNTS(&count), oldtype, newtype));
}

int PMPI_Type_vector(int count, int blocklength, int stride, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return ON_SELF(
        construct_vector(MPI_COMBINER_VECTOR, INTS(&count), INTS(&blocklength), INTS(&stride), oldtype, newtype));
}

int PMPI_Type_vector_c(MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype,
                       MPI_Datatype *newtype)
{
    return ON_SELF(
        construct_vector(MPI_COMBINER_VECTOR, COUNTS(&count), COUNTS(&blocklength), COUNTS(&stride), oldtype, newtype));
}

int PMPI_Type_create_hvector(int count, int blocklength, MPI_Aint stride, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return ON_SELF(
        construct_vector(MPI_COMBINER_HVECTOR, INTS(&count), INTS(&blocklength), AINTS(&stride), oldtype, newtype));
}

int PMPI_Type_create_hvector_c(MPI_Count count, MPI_Count blocklength, MPI_Count stride, MPI_Datatype oldtype,
                               MPI_Datatype *newtype)
{
    return ON_SELF(construct_vector(MPI_COMBINER_HVECTOR, COUNTS(&count), COUNTS(&blocklength), COUNTS(&stride),
                                    oldtype, newtype));
}

int PMPI_Type_indexed(int count, const int array_of_blocklengths[], const int array_of_displacements[],
                      MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return ON_SELF(construct_listed(MPI_COMBINER_INDEXED, INTS(&count), INTS(array_of_blocklengths),
                                    INTS(array_of_displacements), &oldtype, newtype));
}

int PMPI_Type_indexed_c(MPI_Count count, const MPI_Count array_of_blocklengths[],
                        const MPI_Count array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return ON_SELF(construct_listed(MPI_COMBINER_INDEXED, COUNTS(&count), COUNTS(array_of_blocklengths),
                                    COUNTS(array_of_displacements), &oldtype, newtype));
}

int PMPI_Type_create_hindexed(int count, const int array_of_blocklengths[], const MPI_Aint array_of_displacements[],
                              MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return ON_SELF(construct_listed(MPI_COMBINER_HINDEXED, INTS(&count), INTS(array_of_blocklengths),
                                    AINTS(array_of_displacements), &oldtype, newtype));
}

int PMPI_Type_create_hindexed_c(MPI_Count count, const MPI_Count array_of_blocklengths[],
                                const MPI_Count array_of_displacements[], MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return ON_SELF(construct_listed(MPI_COMBINER_HINDEXED, COUNTS(&count), COUNTS(array_of_blocklengths),
                                    COUNTS(array_of_displacements), &oldtype, newtype));
}

int PMPI_Type_create_indexed_block(int count, int blocklength, const int array_of_displacements[], MPI_Datatype oldtype,
                                   MPI_Datatype *newtype)
{
    return ON_SELF(construct_listed(MPI_COMBINER_INDEXED_BLOCK, INTS(&count), INTS(&blocklength),
                                    INTS(array_of_displacements), &oldtype, newtype));
}

int PMPI_Type_create_indexed_block_c(MPI_Count count, MPI_Count blocklength, const MPI_Count array_of_displacements[],
                                     MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return ON_SELF(construct_listed(MPI_COMBINER_INDEXED_BLOCK, COUNTS(&count), COUNTS(&blocklength),
                                    COUNTS(array_of_displacements), &oldtype, newtype));
}

int PMPI_Type_create_hindexed_block(int count, int blocklength, const MPI_Aint array_of_displacements[],
                                    MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return ON_SELF(construct_listed(MPI_COMBINER_HINDEXED_BLOCK, INTS(&count), INTS(&blocklength),
                                    AINTS(array_of_displacements), &oldtype, newtype));
}

int PMPI_Type_create_hindexed_block_c(MPI_Count count, MPI_Count blocklength, const MPI_Count array_of_displacements[],
                                      MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    return ON_SELF(construct_listed(MPI_COMBINER_HINDEXED_BLOCK, COUNTS(&count), COUNTS(&blocklength),
                                    COUNTS(array_of_displacements), &oldtype, newtype));
}

int PMPI_Type_create_struct(int count, const int array_of_blocklengths[], const MPI_Aint array_of_displacements[],
                            const MPI_Datatype array_of_types[], MPI_Datatype *newtype)
{
    return ON_SELF(construct_listed(MPI_COMBINER_STRUCT, INTS(&count), INTS(array_of_blocklengths),
                                    AINTS(array_of_displacements), array_of_types, newtype));
}

int PMPI_Type_create_struct_c(MPI_Count count, const MPI_Count array_of_blocklengths[],
                              const MPI_Count array_of_displacements[], const MPI_Datatype array_of_types[],
                              MPI_Datatype *newtype)
{
    return ON_SELF(construct_listed(MPI_COMBINER_STRUCT, COUNTS(&count), COUNTS(array_of_blocklengths),
                                    COUNTS(array_of_displacements), array_of_types, newtype));
}

int PMPI_Type_create_subarray(int ndims, const int array_of_sizes[], const int array_of_subsizes[],
                              const int array_of_starts[], int order, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct subarray given = {ndims, INTS(array_of_sizes), INTS(array_of_subsizes), INTS(array_of_starts), order};
    return ON_SELF(construct_subarray(given, oldtype, newtype));
}

int PMPI_Type_create_subarray_c(int ndims, const MPI_Count array_of_sizes[], const MPI_Count array_of_subsizes[],
                                const MPI_Count array_of_starts[], int order, MPI_Datatype oldtype,
                                MPI_Datatype *newtype)
{
    struct subarray given = {ndims, COUNTS(array_of_sizes), COUNTS(array_of_subsizes), COUNTS(array_of_starts), order};
    return ON_SELF(construct_subarray(given, oldtype, newtype));
}

int PMPI_Type_create_darray(int size, int rank, int ndims, const int array_of_gsizes[], const int array_of_distribs[],
                            const int array_of_dargs[], const int array_of_psizes[], int order, MPI_Datatype oldtype,
                            MPI_Datatype *newtype)
{
    struct darray given = {size, rank, ndims, INTS(array_of_gsizes), array_of_distribs, array_of_dargs, array_of_psizes,
                           order};
    return ON_SELF(construct_darray(given, oldtype, newtype));
}

int PMPI_Type_create_darray_c(int size, int rank, int ndims, const MPI_Count array_of_gsizes[],
                              const int array_of_distribs[], const int array_of_dargs[], const int array_of_psizes[],
                              int order, MPI_Datatype oldtype, MPI_Datatype *newtype)
{
    struct darray given = {
        size, rank, ndims, COUNTS(array_of_gsizes), array_of_distribs, array_of_dargs, array_of_psizes, order};
    return ON_SELF(construct_darray(given, oldtype, newtype));
}

int PMPI_Type_create_resized(MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent, MPI_Datatype *newtype)
{
    return ON_SELF(construct_resized(oldtype, AINTS(&lb), AINTS(&extent), newtype));
}

int PMPI_Type_create_resized_c(MPI_Datatype oldtype, MPI_Count lb, MPI_Count extent, MPI_Datatype *newtype)
{
    return ON_SELF(construct_resized(oldtype, COUNTS(&lb), COUNTS(&extent), newtype));
}

int PMPI_Type_create_f90_integer(int r, MPI_Datatype *newtype)
{
    return ON_SELF(construct_fortran_kind(MPI_COMBINER_F90_INTEGER, MPI_UNDEFINED, r, newtype));
}

int PMPI_Type_create_f90_real(int p, int r, MPI_Datatype *newtype)
{
    return ON_SELF(construct_fortran_kind(MPI_COMBINER_F90_REAL, p, r, newtype));
}

int PMPI_Type_create_f90_complex(int p, int r, MPI_Datatype *newtype)
{
    return ON_SELF(construct_fortran_kind(MPI_COMBINER_F90_COMPLEX, p, r, newtype));
}
