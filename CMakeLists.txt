cmake_minimum_required(VERSION 3.21)

# The version stands in mpi.h.
file(STRINGS include/mpi.h version REGEX "^#define WEFT_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    if(NOT CMAKE_BUILD_TYPE)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug" FORCE)
    endif()
    set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of Release builds")
endif()
project(Weft VERSION ${version} DESCRIPTION "An MPI library in which threads are ranks" LANGUAGES C)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/mpi.h)

if(PROJECT_IS_TOP_LEVEL)
    option(BUILD_TESTING "Build the tests" ON)
else()
    set(BUILD_TESTING OFF) # whatever the project that fetched Weft does about its own
endif()
option(WEFT_EXAMPLES "Build the examples, which need OpenMP" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BINDINGS "Build the libraries for Fortran and for binaries of other MPIs" ON)
option(WEFT_STRICT "Make warnings errors in the library and the tools" OFF)
set(WEFT_SANITIZE "" CACHE STRING "address (with UBSan), thread, or nothing")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)

# A project that fetches Weft and names no build type still gets a fast library.
set(WEFT_DEFAULT_OPTIMISATION $<$<CONFIG:>:-O2> $<$<CONFIG:>:-DNDEBUG>)
add_compile_options(${WEFT_DEFAULT_OPTIMISATION})

# The build tree has an installation's bin/, include/ and lib/, so the wrappers work in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(WEFT_MPIEXEC ${CMAKE_CROSSCOMPILING_EMULATOR} ${PROJECT_BINARY_DIR}/bin/mpiexec CACHE INTERNAL "Weft's mpiexec")
foreach(header mpi.h mpix.h mpi-ext.h)
    configure_file(include/${header} include/${header} COPYONLY)
endforeach()
foreach(wrapper mpicc mpicxx mpic++ mpiCC)
    configure_file(tools/mpicc bin/${wrapper} COPYONLY)
    install(PROGRAMS tools/mpicc DESTINATION bin RENAME ${wrapper})
endforeach()

include(tools/cmake/dependencies.cmake)
include(tools/cmake/checks.cmake)

add_subdirectory(lib)
if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
endif()
add_subdirectory(tools)
if(WEFT_EXAMPLES)
    add_subdirectory(examples)
endif()

include(tools/cmake/install.cmake)
if(PROJECT_IS_TOP_LEVEL)
    include(tools/cmake/debian.cmake)
endif()
