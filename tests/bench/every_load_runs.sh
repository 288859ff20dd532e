#!/usr/bin/env bash
# Every load that weft-load lists runs small, and prints the figures that tools/load reads.
source "$(dirname "$0")/common.sh"

ran=()

# gives RANKS LOAD COUNT LINE...
gives() {
    on "$1" "$load" --pause 20 "$2" "$3"
    ran+=("$2")
    for line in "${@:4}"; do
        [[ $line == *' '* ]] || line+=' -?[0-9.]+'
        has_line "^$line\$"
    done
}

gives 4 flood 500 'in_order 1500' growth
gives 2 needle 2000 found_after seconds growth
gives 2 communicators 20 seconds growth
gives 3 receives 500 seconds growth
gives 3 collectives 100 seconds growth
gives 2 blocked 4 core_share wake_after_pause wake_median wake_worst
gives 3 idle 1 'ranks 3' ready_at own heap sockets descriptors published job_own 'job_segments [1-9][0-9]+' job_libraries
[[ $shape == threads ]] || has_line '^published [1-9]'
gives 3 alltoall 300 'job_buffers 5472' seconds 'job_peak [1-9][0-9]+'
gives 2 paced 20 'counted 40'
if [[ $shape == threads ]]; then
    gives 1 posted 130 'counted 100100'
    gives 1 unexpected 130 'counted 100100'
    [[ ${ran[*]} == "$(names_in "$load" Loads | paste -sd ' ')" ]] || fail "the help lists other loads than: ${ran[*]}"
fi
