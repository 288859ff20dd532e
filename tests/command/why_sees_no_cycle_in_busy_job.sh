# Ranks that take turns to wait for each other are no cycle, even if one is stopped.
# shellcheck shell=bash source-path=SCRIPTDIR
source "$(dirname "$0")/common.sh"

start_scene busy processes
eventually shows why '.waiting != []'
for _ in 1 2 3 4 5; do
    shows why '.cycles == []' || fail "a cycle in a busy job: $(cat report.json)"
done

# Rank 0 is stopped in its receive. Rank 1 then answers it, and waits in turn.
touch scene.2
eventually shows why '[.waiting[] | [.rank, .tag]] == [[0, 2]]'
kill -STOP "$(weft fifos "$job" --json | jq '.processes[0].pid')"
eventually shows why '.stopped_processes == [0]'
touch scene.3
eventually shows why '[.waiting[] | [.rank, .peer]] == [[0, 1], [1, 0]]'
shows why true
expect_json '[.cycles, [.waiting[].has_news]]' '[[],[true,false]]'
