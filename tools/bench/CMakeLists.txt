file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(weft-bench ${sources})
target_link_libraries(weft-bench PRIVATE Weft::Weft OpenMP::OpenMP_C)
install(TARGETS weft-bench)
