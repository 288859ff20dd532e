file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(weft-bench ${sources})
target_link_libraries(weft-bench PRIVATE Weft::Weft OpenMP::OpenMP_C Threads::Threads)
install(TARGETS weft-bench)

if(TARGET weft-fortran)
    add_library(bench-for-fortran OBJECT ${sources} fortran/cases.c)
    target_include_directories(bench-for-fortran PRIVATE .)
    target_compile_definitions(bench-for-fortran PRIVATE BENCH_FORTRAN)
    target_link_libraries(bench-for-fortran PRIVATE Weft::Weft OpenMP::OpenMP_C)
    weft_fortran_program(weft-bench-f08 ${PROJECT_BINARY_DIR}/bin/weft-bench-f08 SOURCES fortran/calls.f90
                         OBJECTS bench-for-fortran OPTIONS -O2 -fopenmp)
endif()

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
