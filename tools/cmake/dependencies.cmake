# Finds the libraries that Weft stands on, and names all that are missing in one message.

find_package(Threads REQUIRED)
find_package(OpenMP COMPONENTS C)
find_package(PkgConfig)

set(missing "")

# Defines the target PkgConfig::NAME.
macro(weft_require name module debian_package)
    if(PKG_CONFIG_FOUND)
        pkg_check_modules(${name} IMPORTED_TARGET ${module})
    endif()
    if(NOT ${name}_FOUND)
        string(APPEND missing "\n  ${module} (Debian: ${debian_package})")
    endif()
endmacro()

if(NOT PKG_CONFIG_FOUND)
    string(APPEND missing "\n  pkg-config (Debian: pkg-config)")
endif()
weft_require(UCX ucx>=1.13 libucx-dev)
weft_require(PMIX pmix>=4 libpmix-dev)
weft_require(HWLOC hwloc>=2.5 libhwloc-dev)
weft_require(JANSSON jansson libjansson-dev)
weft_require(DW libdw libdw-dev)
if(WEFT_EXAMPLES AND NOT OpenMP_C_FOUND)
    string(APPEND missing "\n  OpenMP (Debian: libomp-dev for clang), unless you pass -DWEFT_EXAMPLES=OFF")
endif()

if(missing)
    message(FATAL_ERROR "Weft needs these packages:${missing}\n"
                        "On Debian, tools/setup installs them. PKG_CONFIG_PATH points to libraries in other places.")
endif()
