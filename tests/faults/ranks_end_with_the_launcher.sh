# Sleeping and busy ranks end within 5 seconds of their launcher. Further arguments go to mpiexec.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

for signal_and_scene in 'KILL wait' 'KILL talk' 'TERM wait'; do
    read -r signal scene <<<"$signal_and_scene"
    start_victims 3 "${@:2}" "$victim" "$scene"
    kill -"$signal" "$job"
    job_ends_within 5
    ((status != 0)) || fail "the status is 0"
done
