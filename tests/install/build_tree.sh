#!/usr/bin/env bash
# The build tree's mpicc makes programs that run under mpiexec, under the bare launcher, and alone.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

"$build/bin/mpicc" -fopenmp "$checkout/examples/heat.c" -o heat -lm
loads heat "$build/lib"
solves_heat "$build/bin/mpiexec" ./heat
prints "2 ranks" "$("$build/bin/mpiexec" --show-launcher)" --allow-run-as-root -n 1 ./heat 48 20
prints "4 ranks" "$("$build/bin/mpiexec" --show-launcher)" --allow-run-as-root --map-by :OVERSUBSCRIBE -n 2 ./heat 48 20
prints "2 ranks" ./heat 48 20

refuses "usage" ./heat 12x
refuses "4 ranks need at least 2" "$build/bin/mpiexec" -n 2 ./heat 1
