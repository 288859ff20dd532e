#!/usr/bin/env bash
# The flags of pkg-config build a program that finds the library by itself.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
equal "$(pkg-config --modversion weft)" "$version"

# Its answer is escaped for a shell, as in a Makefile's recipe.
eval "cc -fopenmp \"\$checkout/examples/heat.c\" -o heat $(pkg-config --cflags --libs weft) -lm"
loads heat "$prefix/lib"
solves_heat "$prefix/bin/mpiexec" ./heat
