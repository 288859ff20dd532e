# It has no sanitizer, whose runtime would refuse the libraries that a user preloads for the job.
include(GNUInstallDirs)
set_property(DIRECTORY PROPERTY COMPILE_OPTIONS ${WEFT_DEFAULT_OPTIMISATION} ${WEFT_WARNINGS})
set_property(DIRECTORY PROPERTY LINK_OPTIONS "")

set(base ${PROJECT_SOURCE_DIR}/lib/base)
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(weft-mpiexec ${sources} ${base}/error.c ${base}/memory.c ${base}/table.c ${base}/text.c)
set_target_properties(weft-mpiexec PROPERTIES OUTPUT_NAME mpiexec)
target_include_directories(weft-mpiexec PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(weft-mpiexec PRIVATE PROJECT_VERSION="${PROJECT_VERSION}")
target_link_libraries(weft-mpiexec PRIVATE PkgConfig::PMIX PkgConfig::HWLOC Threads::Threads)
add_dependencies(weft weft-mpiexec) # a spawn with no launcher runs it

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK mpiexec ${PROJECT_BINARY_DIR}/bin/mpirun SYMBOLIC)
install(TARGETS weft-mpiexec RUNTIME DESTINATION bin)
install(FILES ${PROJECT_BINARY_DIR}/bin/mpirun DESTINATION bin)

if(NOT CMAKE_CROSSCOMPILING)
    set(page ${CMAKE_CURRENT_BINARY_DIR}/mpiexec.1)
    add_custom_command(TARGET weft-mpiexec POST_BUILD COMMAND weft-mpiexec --help-as man > ${page} BYPRODUCTS ${page})
    install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
