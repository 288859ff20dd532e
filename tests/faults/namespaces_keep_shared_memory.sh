# Each rank has a user and a pid namespace of its own, as under Apptainer.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

isolate=(unshare --map-root-user --pid --fork)
refusal=$("${isolate[@]}" true 2>&1) || skip "this system allows no such namespaces: $refusal"
succeeds '^3 share memory' "$mpiexec" -n 3 "${isolate[@]}" "$edges"
expect_lines 3 survived

# A late rank is alive, whatever its pid seems to say.
# shellcheck disable=SC2016 # for the inner shell
succeeds survived "$mpiexec" -x WEFT_TRANSPORT=ucx -n 1 "${isolate[@]}" "$edges" : -n 1 "${isolate[@]}" sh -c 'sleep 3; "$0"' "$edges"
