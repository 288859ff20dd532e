# A job answers to its handle, its name and its pids, and is gone when it ends.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

start_scene cycle mixed
eventually shows why '.waiting | length == 4'
weft jobs --json | jq ".jobs[] | select(.pids | index($job))" >report.json
expect_json '[.program, .size, (.pids | length), .phase, .endpoints, .waiting, .stopped]' '["command.stuck",2,2,"two",4,4,false]'
handle=$(jq -r .job report.json)
name=$(jq -r .name report.json)
weft jobs >table.txt
grep -qE "^$handle +command.stuck +[0-9]+ +2 +4 +4 +two " table.txt || fail "no line for the job in: $(cat table.txt)"
for job in "$handle" "${handle^^}" "$name" "${pids[@]}" "$launcher"; do
    shows fifos ".job == \"$handle\"" || fail "$job names another job"
done

# shellcheck source=/dev/null
source "$here/../../tools/weft/completion.bash"
COMP_WORDS=(weft why "${handle%?}") COMP_CWORD=2
_weft weft
[[ " ${COMPREPLY[*]} " == *" $handle "* ]] || fail "the handle is not completed"

# A program without a launcher is a job too, and with two jobs JOB cannot be left out.
mkdir alone
(cd alone && SCENE=asleep exec "$PROGRAMS/command.stuck" processes 1) &
alone=$!
pids+=("$alone")
eventually test -e "alone/pid.$alone"
job=$alone shows fifos '[.size, .processes[].phase] == [1, "one"]' || fail "the lone process: $(cat report.json)"
expect_refusal 1 'name one by its handle' why

"$COMMAND_UNDER_TEST" fifos "$handle" --interval 0.05 >watched.txt 2>error.txt &
watcher=$!
eventually test -s watched.txt
end_job
wait "$watcher" || fail "--watch failed when the job ended"
expect_text error.txt "Job $handle has ended."
expect_refusal 1 "none of your jobs on this node answers to \"$handle\"" why "$handle"
