/* The calls on datatypes that take more than converting each argument by itself. */
#pragma once

#include "bindings/dialect.h"

/* These convert the constants among a type's integers. */
int get_contents(MPI_Datatype type, int most_integers, int most_addresses, int most_types, int integers[],
                 MPI_Aint addresses[], MPI_Datatype types[]);
int get_contents_c(MPI_Datatype type, MPI_Count most_integers, MPI_Count most_addresses, MPI_Count most_counts,
                   MPI_Count most_types, int integers[], MPI_Aint addresses[], MPI_Count counts[],
                   MPI_Datatype types[]);

/* These take MPI_LB and MPI_UB. create_struct() overwrites them in `types`. */
int get_type_name(MPI_Datatype type, char *name, int *length);
int create_struct(int count, const int lengths[], const MPI_Aint displacements[], MPI_Datatype types[],
                  MPI_Datatype *made);

/* Large counts came after the markers had gone. */
static inline int create_struct_c(MPI_Count count, const MPI_Count lengths[], const MPI_Count displacements[],
                                  const MPI_Datatype types[], MPI_Datatype *made)
{
    return MPI_Type_create_struct_c(count, lengths, displacements, types, made);
}

/* For the calls that the standard has removed. */
int get_extent(MPI_Datatype type, MPI_Aint *extent);
int get_lower_bound(MPI_Datatype type, MPI_Aint *bound);
int get_upper_bound(MPI_Datatype type, MPI_Aint *bound);
