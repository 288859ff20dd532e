# Whatever runs out, the job works or ends with a message that names it. It never hangs, and never dies of a signal.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

# works_or_says PATTERN MPIEXEC-ARGUMENT...
works_or_says() {
    run "$mpiexec" -n 2 "${@:2}"
    if ((status == 0)); then
        expect_text 'all data arrived'
    else
        expect_refusal "$1"
    fi
}

files='ulimit -n' memory='out of memory|Cannot allocate memory|ulimit -[a-z], -v'
ucx=(-x WEFT_TRANSPORT=ucx)

for limit in 8 10 12 16; do
    works_or_says "$files" prlimit --nofile=$limit "$traffic"
done
is_refused "$files" "$mpiexec" -n 2 "${ucx[@]}" prlimit --nofile=30 "$traffic"
# UCX wants many, so Weft raises a soft limit.
succeeds 'all data arrived' "$mpiexec" -n 2 "${ucx[@]}" prlimit --nofile=20:1024 "$traffic"

for mebibytes in 70 160 220; do
    works_or_says "$memory" prlimit --as=$((mebibytes << 20)) "$traffic"
done

first_call=MPIX_Init_endpoints
[[ ${FAULT_SETTING:-} != session ]] || first_call=MPI_Session_init
is_refused "$first_call: .*ulimit -f" "$mpiexec" -n 2 prlimit --fsize=1000000 "$traffic"
is_refused 'MPI_Win_allocate: .*ulimit -f' "$mpiexec" -n 2 -x WEFT_FIFOS=1 prlimit --fsize=$((48 << 20)) "$traffic" large

# Used up by the program, once MPI has started.
works_or_says "$files" "$traffic" descriptors
works_or_says "$files" "${ucx[@]}" "$traffic" descriptors
works_or_says "$memory" "$traffic" memory
works_or_says "$memory" "${ucx[@]}" "$traffic" memory
