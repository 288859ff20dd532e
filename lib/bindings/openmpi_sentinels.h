/* The common blocks by whose addresses Open MPI's Fortran means MPI_BOTTOM and its like, in all three bindings. */
#pragma once

#include "bindings/export.h"

enum { OPENMPI_STATUS_WORDS = 6 };

extern EXPORTED int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_, mpi_fortran_unweighted_,
    mpi_fortran_weights_empty_;
extern EXPORTED int mpi_fortran_status_ignore_[OPENMPI_STATUS_WORDS],
    mpi_fortran_statuses_ignore_[OPENMPI_STATUS_WORDS];
extern EXPORTED char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;

/* No program has this one, which came after MPI 4.0. */
extern int mpi_fortran_buffer_automatic_;
