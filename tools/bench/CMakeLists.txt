file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(weft-bench ${sources})
target_link_libraries(weft-bench PRIVATE Weft::Weft OpenMP::OpenMP_C Threads::Threads)
install(TARGETS weft-bench)

# For tools/load. It exports a PMIx_Put of its own, to weigh what the library publishes.
file(GLOB sources CONFIGURE_DEPENDS load/*.c)
add_executable(weft-load ${sources} support.c)
target_include_directories(weft-load PRIVATE .)
target_link_libraries(weft-load PRIVATE Weft::Weft PkgConfig::PMIX Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(weft-load PROPERTIES ENABLE_EXPORTS ON)

add_executable(weft-threads threads/main.c support.c)
target_include_directories(weft-threads PRIVATE .)
target_link_libraries(weft-threads PRIVATE Weft::Weft Threads::Threads)

add_executable(weft-recovery recovery/main.c)
target_link_libraries(weft-recovery PRIVATE Weft::Weft)
