#include "bindings/openmpi_sentinels.h"

#include "base/compiler.h"

alignas(CACHE_LINE) int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_,
    mpi_fortran_unweighted_, mpi_fortran_weights_empty_, mpi_fortran_buffer_automatic_;
alignas(CACHE_LINE) int mpi_fortran_status_ignore_[OPENMPI_STATUS_WORDS],
    mpi_fortran_statuses_ignore_[OPENMPI_STATUS_WORDS];
alignas(CACHE_LINE) char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
