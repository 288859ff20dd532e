#!/usr/bin/env bash
# Input and output arrive whole, with labels and in files on request.
# shellcheck source=common.sh disable=SC2016 # the processes expand the variables
source "${0%/*}/common.sh"

head -c 1000000 /dev/urandom >data
sum=$(cksum <data) nothing=$(cksum </dev/null)
equal "$(lines -n 1 cksum <data)" "$sum"
equal "$(lines -n 2 -l cksum < <(cat data))" "[0] $sum|[1] $nothing"
equal "$(lines -n 2 -l -stdin 1 cksum <data)" "[0] $nothing|[1] $sum"
equal "$(lines -n 2 -s all cksum <data)" "$sum|$sum"
equal "$(lines -n 1 --stdin none cksum <data)" "$nothing"
equal "$("$mpiexec" -n 1 cat data : -n 1 true | cksum)" "$sum"
equal "$("$mpiexec" -n 1 sh -c 'cat data >&2' 2>&1 >/dev/null | cksum)" "$sum"
equal "$("$mpiexec" -n 1 cat /dev/fd/7 7<<<inherited)" inherited
equal "$("$mpiexec" -n 1 cksum <&- 2>&-)" "$nothing"

# Lines of 100,000 bytes, written in pieces, by four ranks at once.
"$mpiexec" -n 4 bash -c 'for line in 1 2 3; do head -c 100000 /dev/zero | tr "\0" "$WEFT_RANK"; echo; done' >long
equal "$(awk '{ print length($0) }' long | sort -u) $(tr -s 0-3 <long | sort | xargs)" "100000 0 0 0 1 1 1 2 2 2 3 3 3"

# A prompt shows before its line ends, and the C library holds back no line of a process that is killed.
mkfifo answer
"$mpiexec" -n 2 sh -c '[ "$WEFT_RANK" = 1 ] || { printf "Size: "; read -r size; echo "$size"; }' <answer >asked &
exec 8>answer
await grep -q Size: asked
echo 7 >&8
wait $!
equal "$(<asked)" "Size: 7"
equal "$(status_of "$mpiexec" -n 2 "$member" introduce : -n 1 sh -c '"$0" introduce; kill -9 $$' "$member")" 137
equal "$(grep -c ' of 3 ' output)" 3

both=(sh -c 'echo out; echo err >&2')
equal "$("$mpiexec" -n 2 --tag-output "${both[@]}" 2>&1 | sort | paste -sd '|')" \
    "[1,0]<stderr>: err|[1,0]<stdout>: out|[1,1]<stderr>: err|[1,1]<stdout>: out"
equal "$(lines -n 2 -prepend-pattern '%r@%h %% ' printf unended)" "0@$HOSTNAME % unended|1@$HOSTNAME % unended"
equal "$(lines -n 1 --merge-stderr-to-stdout "${both[@]}")" "err|out"
[[ $(lines -n 1 --timestamp-output echo now) =~ ^\[[0-9-]+\ [0-9:.]+\]\ now$ ]] || fail "no time stamp"

echo stale >out.1
equal "$("$mpiexec" -n 2 -outfile-pattern out.%r -errfile-pattern errors "${both[@]}" 2>&1)" ""
equal "$(cat out.0 out.1 errors | xargs)" "out out err err"
equal "$("$mpiexec" -n 2 --output-filename 100%r "${both[@]}" 2>/dev/null | xargs)" "out out"
equal "$(cat 100%r/1/rank.1/std{out,err} | xargs)" "out err"
equal "$("$mpiexec" -n 1 --output file=log:nocopy "${both[@]}" 2>&1)$(<log.1.0.err)" err
refuses 'cannot write to "data/0"' "$mpiexec" -outfile-pattern data/%r true

# Output that cannot be written ends the job, and is no success.
refuses "cannot write the job's output: No space left" sh -c '"$0" -n 1 echo lost >/dev/full' "$mpiexec"
equal "$(status_of bash -c '"$0" -n 2 yes | head -n 1; exit "${PIPESTATUS[0]}"' "$mpiexec")" 141
