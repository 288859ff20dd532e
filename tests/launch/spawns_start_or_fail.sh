#!/usr/bin/env bash
# A spawn starts its children as they were described, or fails soon and harms nobody.
# shellcheck source=common.sh disable=SC2016 # the processes expand the variables
source "${0%/*}/common.sh"

mkdir Re=100
cp "$member" Re=100/app
for launcher in env "$mpiexec -n 1"; do
    read -ra launcher <<<"$launcher"
    parent=("${launcher[@]}" "$member" spawn)
    equal "$(status_of "${parent[@]}" ./Re=100/app echo '' '\:' $'a\r\n"b' -n)" 0
    printed=$(<output)
    contains "${printed/spawn: started$'\n'/}" $'[][\\:][a\r\n"b][-n]'
    for child in 'exit 0' 'exit 2' '[ $PMIX_RANK = 0 ] && exit 2; exec "$0"' 'WEFT_FIFOS=none exec "$0"'; do
        equal "$(status_of "${parent[@]}" sh -c "$child" "$member")" 0
        contains "$(<output)" "spawn: refused"
    done
done
equal "$(status_of "$member" spawn "$member" echo :)" 0
contains "$(<output)" "[:]"

# Once they have met their parents, their failure is the job's.
equal "$(status_of "$mpiexec" -n 1 "$member" spawn "$member" quit 9)" 9
contains "$(<output)" "rank 1 of the spawned job 2 exited with the status 9"
