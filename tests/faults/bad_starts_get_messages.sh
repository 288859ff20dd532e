# A bad setting, a wrong moment or a wrong launcher gets a message that names the cause and the cure.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

succeeds '^1 processes with' "$starter" 2
expect_lines 0 '^weft:'

for assignment in WEFT_FIFOS={0,16385,-1,4x,2.5,'1 2',99999999999999999999} WEFT_TRANSPORT={tcp,1} WEFT_PROGRESS=threads \
    WEFT_STRIPES={0,17} WEFT_DIRECT_COPY=maybe WEFT_HELP=2 WEFT_SAFETY_NET_MS={0,auto,1s}; do
    is_refused "MPI_Init: ${assignment%=*}=\"${assignment#*=}\" is not valid; it accepts " env "$assignment" "$starter"
done
is_refused 'WEFT_ALGORITHMS has "fast" for allreduce; it accepts .*ring' env WEFT_ALGORITHMS=allreduce=fast "$starter"
is_refused 'WEFT_ALGORITHMS has "ring"; it accepts COLLECTIVE=ALGORITHM' env WEFT_ALGORITHMS=ring "$starter"
is_refused 'WEFT_FIFOS is longer than' env WEFT_FIFOS="$(printf %05000d 1)" "$starter"
is_refused 'WEFT_HELP="\?\[2j%s" is not valid' env WEFT_HELP=$'\e[2j%s' "$starter"
is_refused 'WEFT_FIFOS="0" is not valid' "$mpiexec" -n 2 "$starter" : -n 1 -env WEFT_FIFOS 0 "$starter"

succeeds '^1 processes with 3 FIFOs' env WEFT_FIFOS=' 3 ' WEFT_TRANSPORT=UCX WEFT_PROGRESS=$'Thread\r' WEFT_STRIPES= \
    WEFT_ALGORITHMS=' AllReduce = Ring , bcast=binomial' WEFT_DIRECT_COPY=OFF WEFT_HELP=' On' "$starter"
expect_lines 0 '^weft:'

succeeds '^2 processes' env WEFT_FIFO=3 weft_help=off "$mpiexec" -n 2 "$starter"
expect_lines 1 'warning: WEFT_FIFO is not a setting'
expect_lines 1 'warning: weft_help is ignored; write it in capitals, as WEFT_HELP'

is_refused 'WEFT_TRANSPORT is ucx here but auto in process 0' \
    "$mpiexec" -n 1 -env WEFT_TRANSPORT auto "$starter" : -n 1 -env WEFT_TRANSPORT ucx "$starter"
is_refused 'WEFT_ALGORITHMS is auto here but allreduce=ring in process 0' \
    "$mpiexec" -n 1 -env WEFT_ALGORITHMS allreduce=ring "$starter" : -n 2 "$starter"
# These need not agree, and two spellings of one value do.
succeeds '^2 processes with 2 FIFOs' "$mpiexec" -n 1 -env WEFT_FIFOS 2 -env WEFT_TRANSPORT UCX "$starter" 2 : \
    -n 1 -env WEFT_PROGRESS thread -env WEFT_DIRECT_COPY off -env WEFT_TRANSPORT 'ucx ' "$starter" 3

is_refused 'MPIX_Create_endpoints: called before MPI_Init; call MPI_Init' "$starter" early
is_refused 'MPI_Send: called after MPI_Finalize' "$starter" late
is_refused 'MPIX_Init_endpoints: MPI is already initialized' "$starter" twice
is_refused 'the pool has 2 FIFOs; set WEFT_FIFOS=3' env WEFT_FIFOS=2 "$starter" 3

is_refused 'cannot reach the launcher that PMIX_NAMESPACE points to.*unset it' env PMIX_NAMESPACE=gone PMIX_RANK=0 "$starter"
is_refused 'cannot reach the launcher at PMI_PORT=nowhere; unset it' env PMI_PORT=nowhere PMI_ID=0 "$starter"
is_refused 'started 2 processes, and gave them neither PMIx nor PMI-1.*mpiexec' env PMI_SIZE=2 PMI_RANK=0 "$starter"
is_refused 'srun started 2 processes, and gave them neither.*--mpi=pmix' env SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=0 "$starter"
