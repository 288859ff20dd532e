add_compile_options(${WEFT_WARNINGS})

# One run path serves the build tree and the installation.
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

add_subdirectory(mpiexec)
add_subdirectory(weft)
if(OpenMP_C_FOUND)
    add_subdirectory(bench)
endif()
