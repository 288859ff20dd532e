# find_package(Weft) gives the target Weft::Weft, and the launcher in WEFT_MPIEXEC.
include("${CMAKE_CURRENT_LIST_DIR}/WeftTargets.cmake")
get_filename_component(WEFT_MPIEXEC "${CMAKE_CURRENT_LIST_DIR}/../../../bin/mpiexec" ABSOLUTE)
