weft_program(own_threads_get_a_world)
weft_job(loader.own_threads_get_a_world 2 $<TARGET_FILE:loader.own_threads_get_a_world>)

add_test(NAME loader.programs_run_unchanged COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/programs_run_unchanged.sh ${PROJECT_BINARY_DIR})
set_tests_properties(loader.programs_run_unchanged PROPERTIES TIMEOUT 120 LABELS unsanitized)

# The script builds these itself. The target gives the linters their flags.
add_library(loader.sources OBJECT EXCLUDE_FROM_ALL each_rank_is_a_process.c library.c)
target_link_libraries(loader.sources PRIVATE Weft::Weft OpenMP::OpenMP_C)
target_compile_definitions(loader.sources PRIVATE COUNT=count_linked)
