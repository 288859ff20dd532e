# The installed tree. Every file in it finds the others from its own place, so the tree can be moved.

include(CMakePackageConfigHelpers)

install(TARGETS weft EXPORT Weft LIBRARY DESTINATION lib INCLUDES DESTINATION include)
install(FILES include/mpi.h include/mpix.h include/mpi-ext.h DESTINATION include)

set(pkg_config_prefix [[${pcfiledir}/../..]])
configure_file(tools/cmake/weft.pc.in lib/pkgconfig/weft.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/weft.pc DESTINATION lib/pkgconfig)

configure_file(tools/packaging/modulefile.in share/modulefile @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/share/modulefile DESTINATION share/modulefiles/weft RENAME ${PROJECT_VERSION})

write_basic_package_version_file(cmake/WeftConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT Weft NAMESPACE Weft:: FILE WeftTargets.cmake DESTINATION lib/cmake/Weft)
install(FILES tools/cmake/WeftConfig.cmake ${PROJECT_BINARY_DIR}/cmake/WeftConfigVersion.cmake DESTINATION lib/cmake/Weft)
