# The everyday ways in which a process starts, lives and ends.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

for way in world_at_exit session_at_exit _exit exec pthread_exit; do
    for transport in auto ucx; do
        succeeds survived "$mpiexec" -n 2 -x WEFT_TRANSPORT=$transport "$edges" session $way
        expect_lines 2 .
    done
done
succeeds survived "$programs/faults.unloader" "$1/lib/libmpi_abi.so.1"

run "$edges" closed
((status == 0)) || fail "$status of the closed descriptors took a write"
run env --default-signal=HUP "$edges" hang_up
((status == 129)) || fail "SIGHUP left the status $status"

succeeds '^2 share memory' "$mpiexec" -n 2 "$edges" secret
succeeds 'the tool has started' env LD_PRELOAD="$1/tests/faults/libprofiler.so" "$edges"
if (($(lscpu --parse=core | grep -v '^#' | sort -u | wc -l) > 1)); then
    succeeds survived "$mpiexec" -n 2 --map-by ppr:2:package --bind-to package "$edges" bind
    [[ $(grep ^processor output | sort -u | wc -l) == 2 ]] || fail "both processes took one core"
fi
