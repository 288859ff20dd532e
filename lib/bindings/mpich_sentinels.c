#include "bindings/mpich_sentinels.h"

#include "base/compiler.h"

alignas(CACHE_LINE) __typeof__(mpipriv1_) mpipriv1_;
alignas(CACHE_LINE) __typeof__(mpipriv2_) mpipriv2_;
alignas(CACHE_LINE) __typeof__(mpiprivc_) mpiprivc_;
alignas(CACHE_LINE) int mpifcmb5_, mpifcmb9_, mpifcmba_;

int f08_bottom, f08_in_place, f08_errcodes_ignore, f08_unweighted, f08_weights_empty, f08_buffer_automatic;
int f08_status_ignore[MPICH_STATUS_WORDS], f08_statuses_ignore[MPICH_STATUS_WORDS];
char f08_argvs_null, f08_argv_null;
