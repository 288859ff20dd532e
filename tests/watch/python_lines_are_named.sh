#!/usr/bin/env bash
# A profile of a script names the script's own line, from behind the standard library too. Usage: THIS BUILD-FOLDER
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

cat >'late script.py' <<'SCRIPT'
import ctypes, os, sys, threading, time
mpi = getattr(ctypes, sys.argv[2])(sys.argv[1])
world = ctypes.c_void_p(0x101)
mpi.MPI_Init(None, None)
for step in range(20):
    time.sleep(0.01 * int(os.environ["WEFT_RANK"]))
    threading.Thread(target=mpi.MPI_Barrier, args=[world]).run()
mpi.MPI_Finalize()
SCRIPT

costliest_caller() {
    WEFT_PROFILE=run.json mpiexec -n 2 python3 'late script.py' "$build/lib/libmpi_abi.so.1" "$1"
    weft report run.json --json | jq -r '[.callers[] | select(.call == "MPI_Barrier")][0].caller'
}

equal "$(costliest_caller PyDLL)" "late script.py:7"

# This one gives up the interpreter's lock, which the profile must then leave alone.
caller=$(costliest_caller CDLL)
[[ $caller != null && $caller != *.py:* ]]
