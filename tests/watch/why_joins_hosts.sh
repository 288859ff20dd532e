#!/usr/bin/env bash
# `weft why --hosts` joins reports. Usage, under tools/two-hosts: THIS BUILD-FOLDER
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

mpiexec -n 2 -host left,right "$planted" polls &
trap 'kill $!' EXIT
eventually "Cycle: rank 0 waits for rank 1, which waits for rank 0." weft why --hosts 'left:1, right:1'
equal "$(weft why --hosts right --json | jq -c '[.waiting[].rank, .cycles]')" '[0,1,[[0,1]]]'

# These two hosts share their /proc. So a stand-in for ssh gives the halves of a cycle that neither host could see.
mkdir bin
cat >bin/ssh <<'END'
#!/bin/sh
echo "{\"waiting\": [{\"rank\": $1, \"seconds\": 5, \"any_will_do\": false, \"operations\": [{\"peer\": $((15 - $1))}]}]}"
END
chmod +x bin/ssh
PATH=$PWD/bin:$PATH prints "Cycle: rank 7 waits for rank 8, which waits for rank 7." weft why --hosts 7,8
