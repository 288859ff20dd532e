add_compile_options(${WEFT_WARNINGS})

add_subdirectory(weft)
if(OpenMP_C_FOUND)
    add_subdirectory(bench)
endif()
