# The Debian package. It keeps to /opt/weft, so that its mpi.h, mpicc and library meet no other MPI's.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME weft)
set(CPACK_PACKAGE_CONTACT "The Weft developers")
set(CPACK_PACKAGING_INSTALL_PREFIX /opt/weft)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "MPI 5.0 with the standard ABI, on UCX, PMIx and hwloc.
The commands are weft, mpicc.weft, mpicxx.weft, mpifort.weft and mpiexec.weft.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib
    ${PROJECT_BINARY_DIR}/lib/weft/mpich ${PROJECT_BINARY_DIR}/lib/weft/openmpi)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "hwloc-nox | hwloc, gcc | c-compiler, libc6-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++, gfortran, openmpi-bin")

set(pkg_config_prefix ${CPACK_PACKAGING_INSTALL_PREFIX})
configure_file(tools/cmake/weft.pc.in cmake/weft.pc @ONLY)
set(CPACK_WEFT_PKG_CONFIG_FILE ${PROJECT_BINARY_DIR}/cmake/weft.pc)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_links.cmake)

# With Ninja, CPack builds nothing itself, and tools/demo has built only a part.
set(packaged weft weft-command weft-mpiexec)
foreach(target weft-bench weft-fortran weft-chooser)
    if(TARGET ${target})
        list(APPEND packaged ${target})
    endif()
endforeach()
set(CPACK_INSTALL_SCRIPTS ${PROJECT_BINARY_DIR}/cmake/build_packaged.cmake)
file(WRITE ${CPACK_INSTALL_SCRIPTS}
     "execute_process(COMMAND [[${CMAKE_COMMAND}]] --build [[${PROJECT_BINARY_DIR}]] --target ${packaged} COMMAND_ERROR_IS_FATAL ANY)")

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
