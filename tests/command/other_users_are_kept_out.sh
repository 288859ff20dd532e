# Another user can neither read nor write the segments of this test's job.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

as_nobody() {
    setpriv --reuid=65534 --regid=65534 --clear-groups "$@"
}

if ((EUID != 0)) || ! as_nobody true; then
    echo "skipped: only root can act as another user"
    exit 77
fi

start_scene asleep mixed
for pid in "${pids[@]}"; do
    segment=$(find "/proc/$pid/fd" -lname '/memfd:weft-fifos*' -print -quit)
    [[ $(head -c 8 "$segment") == weftifos ]] || fail "the owner cannot read $segment"
    for access in "if=$segment of=/dev/null" "if=/dev/null of=$segment"; do
        read -ra operands <<<"$access"
        ! as_nobody dd "${operands[@]}" count=0 conv=notrunc 2>error.txt || fail "another user may do dd $access"
        expect_text error.txt 'Permission denied'
    done
done

# The other user may have no way into the build folder.
chmod 755 .
cp "$COMMAND_UNDER_TEST" weft-copy
as_nobody ./weft-copy jobs --json >report.json
expect_json "[.jobs[].pids[] | select(. == $job)]" '[]'
! as_nobody ./weft-copy why "$job" 2>error.txt || fail "another user may inspect the job"
expect_text error.txt 'belongs to another user'
