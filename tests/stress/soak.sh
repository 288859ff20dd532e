#!/usr/bin/env bash
# Runs the stress program for long, with threads, shared memory and UCX in one job and no safety net:
#
#     tools/two-hosts tests/stress/soak.sh BUILD SEED SECONDS [REST-MILLISECONDS]
#
# Two minutes without a finished round are a hang, for which it prints `weft why` and every thread's stack.
set -euo pipefail

build=$1
program=$build/tests/bin/stress.stress

exec {rounds}< <(WEFT_SAFETY_NET_MS=86400000 exec "$build/bin/mpiexec" -host left:2,right:1 -n 3 \
    "$program" "$2" "$3" 3 "${4:-0}" 2>&1)
job=$!

status=0
while ((status == 0)); do
    read -r -t 120 -u $rounds line && echo "$line" || status=$?
done
if ((status > 128)); then
    echo "soak: the job hangs"
    "$build/bin/weft" why || true
    ssh right "$build/bin/weft" why || true
    for process in $(pidof "$program"); do
        gdb -batch -p "$process" -ex 'thread apply all backtrace' || true
    done
    exit 1
fi
wait $job
echo "soak: ended clean"
