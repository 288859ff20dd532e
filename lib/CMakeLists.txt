file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/(bindings|loader)/[^/]*$")
add_library(weft SHARED ${sources})
add_library(Weft::Weft ALIAS weft)
set_target_properties(weft PROPERTIES OUTPUT_NAME mpi_abi SOVERSION 1 EXPORT_NAME Weft C_VISIBILITY_PRESET hidden)
target_include_directories(weft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
target_compile_options(weft PRIVATE ${WEFT_WARNINGS})
target_link_options(weft PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# The sources define each call by its PMPI name. Its MPI name, which a profiling tool may take over, is an alias.
set(headers ${PROJECT_SOURCE_DIR}/include/mpi.h ${PROJECT_SOURCE_DIR}/include/mpix.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(aliases "")
foreach(header ${headers})
    file(STRINGS ${header} declarations REGEX "^[A-Za-z_]+ PMPIX?_[A-Za-z0-9_]+\\(")
    string(REGEX MATCHALL " PMPIX?_[A-Za-z0-9_]+" twins "${declarations}")
    list(TRANSFORM twins REPLACE " P(.+)" "\\1 = P\\1 ")
    list(APPEND aliases ${twins})
endforeach()
file(CONFIGURE OUTPUT aliases.ld CONTENT "${aliases};\n")
target_link_options(weft PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/aliases.ld)
# Its threads and their exit handlers may outlive a dlclose().
target_link_options(weft PRIVATE LINKER:-z,nodelete)
target_link_libraries(weft PRIVATE PkgConfig::UCX PkgConfig::PMIX PkgConfig::HWLOC PkgConfig::JANSSON PkgConfig::DW Threads::Threads m ${CMAKE_DL_LIBS})
# It names every part of UCX itself. Otherwise a program's run path could supply some, from another version.
target_link_options(weft PRIVATE LINKER:--no-as-needed)
set_target_properties(weft PROPERTIES LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map;${CMAKE_CURRENT_BINARY_DIR}/aliases.ld")

# It loads the UCX, PMIx and hwloc that it was built with. The run path is final from the start, because CMake pads one
# that it must rewrite with empty entries, which mean the current folder.
set_target_properties(weft PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug" AND NOT WEFT_SANITIZE)
    # The path of a small message crosses files, so it is inlined at link time.
    include(CheckIPOSupported)
    check_ipo_supported(RESULT link_time_optimisation LANGUAGES C)
    if(NOT DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION)
        set_target_properties(weft PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${link_time_optimisation})
    endif()
    target_compile_options(weft PRIVATE -fno-plt -fno-semantic-interposition)
    target_link_options(weft PRIVATE LINKER:--no-undefined $<$<BOOL:${WEFT_STRICT}>:-Werror>)
endif()

if(WEFT_BINDINGS)
    add_subdirectory(bindings)
endif()
add_subdirectory(loader)
