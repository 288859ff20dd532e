/* The variables by whose addresses MPICH's Fortran means MPI_BOTTOM and its like. */
#pragma once

#include "bindings/export.h"

enum { MPICH_STATUS_WORDS = 5 };

/* The common blocks of mpif.h and the module mpi. */
extern EXPORTED struct {
    int bottom, in_place, status_ignore[MPICH_STATUS_WORDS];
} mpipriv1_;
extern EXPORTED struct {
    int statuses_ignore[MPICH_STATUS_WORDS], errcodes_ignore;
} mpipriv2_;
extern EXPORTED struct {
    char argvs_null, argv_null;
} mpiprivc_;
extern EXPORTED int mpifcmb5_, mpifcmb9_, mpifcmba_;

#define OLDER_bottom mpipriv1_.bottom
#define OLDER_in_place mpipriv1_.in_place
#define OLDER_status_ignore mpipriv1_.status_ignore
#define OLDER_statuses_ignore mpipriv2_.statuses_ignore
#define OLDER_errcodes_ignore mpipriv2_.errcodes_ignore
#define OLDER_argvs_null mpiprivc_.argvs_null
#define OLDER_argv_null mpiprivc_.argv_null
#define OLDER_unweighted mpifcmb5_
#define OLDER_weights_empty mpifcmb9_
#define OLDER_buffer_automatic mpifcmba_

/* The variables of mpi_f08. */
#define IN_MODULE(name) __asm__("__mpi_f08_link_constants_MOD_mpi_" name)
extern EXPORTED int f08_bottom __asm__("MPIR_F08_MPI_BOTTOM");
extern EXPORTED int f08_in_place __asm__("MPIR_F08_MPI_IN_PLACE");
extern EXPORTED int f08_status_ignore[MPICH_STATUS_WORDS] __asm__("MPIR_F08_MPI_STATUS_IGNORE_OBJ");
extern EXPORTED int f08_statuses_ignore[MPICH_STATUS_WORDS] __asm__("MPIR_F08_MPI_STATUSES_IGNORE_OBJ");
extern EXPORTED int f08_errcodes_ignore IN_MODULE("errcodes_ignore");
extern EXPORTED char f08_argvs_null IN_MODULE("argvs_null");
extern EXPORTED char f08_argv_null IN_MODULE("argv_null");
extern EXPORTED int f08_unweighted IN_MODULE("unweighted");
extern EXPORTED int f08_weights_empty IN_MODULE("weights_empty");
extern EXPORTED int f08_buffer_automatic IN_MODULE("buffer_automatic");
