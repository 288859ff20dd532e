#!/usr/bin/env bash
# A program that a rank runs does not pass for that rank, whether it starts MPI itself or through mpiexec.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

pair='0 of 2 sum 1 part 0 node 2|1 of 2 sum 1 part 0 node 2' alone='0 of 1 sum 0 part 0 node 1'

keeps_children_apart() {
    equal "$(joined "$@" "$member" run "'$member' introduce && setsid -w '$member' introduce")" \
        "$alone|$alone|$pair|the command gave 0"
    equal "$(joined "$@" "$member" run "'$mpiexec' -n 2 '$member' universe | wc -l")" "$pair|2|the command gave 0"
}

keeps_children_apart "$mpiexec" -n 2
keeps_children_apart "$mpiexec" -n 2 -ranks-per-process 2
need_prterun
keeps_children_apart "$prterun" --allow-run-as-root --map-by :OVERSUBSCRIBE -n 2
