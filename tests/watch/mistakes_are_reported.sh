#!/usr/bin/env bash
# WEFT_CHECK finds each planted mistake, and `weft why` sees ranks that poll. Usage: THIS BUILD-FOLDER
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# finds PLANT WORDS
finds() {
    refuses "$2" env WEFT_CHECK=On WEFT_SAFETY_NET_MS=100 mpiexec -n 2 -ranks-per-process "$each" "$planted" "$1"
}

for each in 1 2; do
    equal "$(WEFT_CHECK=on mpiexec -n 2 -ranks-per-process $each "$planted" none 2>&1)" ""
    finds root ", at $(line_of root))"
    finds operation "different operations"
    finds amount "amounts differ"
    finds collective_type "type signatures do not match"
    finds call "different collectives"
    finds type "sent MPI_INT with tag 0, and it is received as MPI_FLOAT"
    finds changed "the send started at $(line_of started) was changed"
    finds overlap "overlaps that of the send started at $(line_of started)"
    finds left "never completed"
    finds unreceived "never received"
    finds buffered "relies on sends being buffered"
done
finds buffered "wait at $(line_of buffered)"
mpiexec -n 2 "$planted" buffered
equal "$(mpiexec -n 2 "$planted" unreceived 2>&1)" ""

# A program that drops its errors is told all the same, and under `warn` it gets none.
for mistake in 'collective_type do not match' 'type received as MPI_FLOAT' 'changed was changed'; do
    prints "${mistake#* }" env WEFT_CHECK=on ERRORS_RETURN=1 mpiexec -n 2 "$planted" "${mistake%% *}"
done
for mistake in 'collective_type do not match' 'type received as MPI_FLOAT' 'changed was changed' 'overlap overlaps' \
    'left never completed'; do
    prints "${mistake#* }" env WEFT_CHECK=warn mpiexec -n 2 "$planted" "${mistake%% *}"
done

mpiexec -n 2 "$planted" polls &
trap 'kill $!' EXIT
eventually "ranks 0,1 poll at $(line_of polls)" weft why $!
equal "$(weft why $! --json | jq -c '.waiting[0] | [.call, .peer, .tag, .polls]')" '["MPI_Test",1,7,true]'
