# Plain prterun binds a small job to one core a process. Weft says so once, and the flags that it names cure it.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

prterun=$("$mpiexec" --show-launcher) || skip "there is no prterun"
launcher=("$prterun" --allow-run-as-root -n 1)
cpus=/sys/devices/system/cpu
grep -qx "Cpus_allowed_list:.$(<$cpus/online)" /proc/self/status || skip "this test is confined to some of the cores"
(($(sort -u $cpus/cpu[0-9]*/topology/thread_siblings_list | wc -l) > 1)) || skip "this machine has one core"

# More than the hardware threads of any one core. The program creates them twice.
export WEFT_FIFOS=9
succeeds '^1 processes' "${launcher[@]}" "$starter" 9
expect_lines 1 '^weft:'
expect_text 'warning: 9 endpoints share .* --map-by slot:PE=[0-9]+ or --bind-to none'
cure=$(grep -oE 'slot:PE=[0-9]+' output)

expect_silence() {
    succeeds '^1 processes' "$@"
    expect_lines 0 '^weft:'
}

expect_silence "${launcher[@]}" --map-by "$cure" "$starter" 9
expect_silence "${launcher[@]}" --bind-to none "$starter" 9
expect_silence "${launcher[@]}" "$starter" 1
expect_silence "$mpiexec" -n 1 "$starter" 9
expect_silence taskset -c 0 "$starter" 9
