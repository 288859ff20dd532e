# Under tools/two-hosts: nothing is said of a connection that fails because its process has just left, as it may.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/../faults/common.sh"

for moment in before after; do
    rm -f alone dialling left
    succeeds 'the caller is done' "$mpiexec" --bind-to none -host left:2,right:2 -n 4 "$programs/net.late_caller" $moment
    expect_lines 1 .
done
