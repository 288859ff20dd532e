# A toolchain for the oldest system that Weft serves, from `tools/setup oldest`: GCC 8 and glibc 2.28, as in RHEL 8.
# What it builds also runs on that C library, in place of the machine's.
set(cache $ENV{XDG_CACHE_HOME})
if(NOT cache)
    set(cache $ENV{HOME}/.cache)
endif()
set(root ${cache}/weft/oldest)
set(glibc ${root}/x86_64-conda-linux-gnu/sysroot/lib64)
set(CMAKE_C_COMPILER ${root}/bin/x86_64-conda-linux-gnu-gcc)
set(WEFT_GFORTRAN ${root}/bin/x86_64-conda-linux-gnu-gfortran CACHE FILEPATH "The compiler of the Fortran modules")
set(paths "-Wl,--disable-new-dtags,-rpath,${glibc}:${root}/lib,-rpath-link,${root}/lib")
set(CMAKE_C_FLAGS_INIT -Werror=implicit-function-declaration)
set(CMAKE_SHARED_LINKER_FLAGS_INIT "${paths} -Wl,--no-undefined")
set(CMAKE_EXE_LINKER_FLAGS_INIT "${paths} -Wl,--dynamic-linker=${glibc}/ld-linux-x86-64.so.2")

# The libraries are conda-forge's, which are built for such a system. It has no headers for PMIx, so those are Debian's.
function(describe_library module version libraries)
    file(WRITE ${root}/weft-pkgconfig/${module}.pc
         "Name: ${module}\nDescription: conda-forge's\nVersion: ${version}\n"
         "Cflags: -I${root}/include ${ARGN}\nLibs: -L${root}/lib ${libraries}\n")
endfunction()
execute_process(COMMAND env -u PKG_CONFIG_LIBDIR pkg-config --cflags pmix
                OUTPUT_VARIABLE pmix_flags OUTPUT_STRIP_TRAILING_WHITESPACE)
describe_library(pmix 5 -lpmix ${pmix_flags})
describe_library(ucx 1.13 "-lucp -luct -lucs -lucm")
describe_library(hwloc 2.5 -lhwloc)
describe_library(jansson 2 -ljansson)
describe_library(libdw 0 "-ldw -lelf")
set(ENV{PKG_CONFIG_LIBDIR} ${root}/weft-pkgconfig)
