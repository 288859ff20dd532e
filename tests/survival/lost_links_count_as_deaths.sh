#!/usr/bin/env bash
# Under tools/two-hosts: THIS BUILD-FOLDER DEVICE. The launcher has eth0 and the messages eth1, and one goes down.
set -euo pipefail
build=$1 device=$2 output=$TMPDIR/output
trap 'cat "$output"' EXIT

# shellcheck source-path=SCRIPTDIR
source "$(dirname "$0")/../harness/second_link.sh"

touch "$output"
"$build/bin/mpiexec" -survive -timeout 90 -n 4 -host left:2,right:2 -x UCX_NET_DEVICES=eth1 \
    "$build/tests/bin/survival.living_go_on" &>"$output" &
until (($(grep -c running "$output") == 4)); do sleep 0.05; done
sleep 0.5 # TCP probes a sentinel only once the last packet of its set-up has been acknowledged
ip -netns right link set "$device" down
wait $!

# All survivors name the same number, which is theirs.
survivors=$(grep -c 'is one of' "$output")
((survivors >= 1 && survivors <= 2))
[[ $(grep -c "is one of $survivors" "$output") == "$survivors" ]]
[[ $device == eth1 ]] || ((survivors == 2))
