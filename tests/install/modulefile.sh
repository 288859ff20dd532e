#!/usr/bin/env bash
# After "module load weft" the plain names are the moved tree's, and a loader that looks for libmpi.so finds Weft.
# shellcheck source=common.sh
source "${0%/*}/common.sh"

modules=/usr/lib/$(uname -m)-linux-gnu/modulecmd.tcl
[[ -e $modules ]] || skip "Environment Modules (Debian: environment-modules) is missing"
eval "$(MODULEPATH=$prefix/share/modulefiles tclsh "$modules" bash load weft)"
equal "$(command -v mpiexec)" "$prefix/bin/mpiexec"
equal "$(pkg-config --modversion weft)" "$version"

[[ -e $prefix/lib/weft/mpich ]] || exit 0
prints "the library is Weft" python3 -c '
import ctypes
text = ctypes.create_string_buffer(8192)
ctypes.CDLL("libmpi.so").MPI_Get_library_version(text, ctypes.byref(ctypes.c_int()))
print(text.value.decode())'
