weft_program(own_threads_get_a_world)
weft_job(loader.own_threads_get_a_world 2 $<TARGET_FILE:loader.own_threads_get_a_world>)

foreach(name acts_on_all_ranks fates random_calls)
    weft_program(${name})
    target_link_libraries(loader.${name} PRIVATE m rt ${CMAKE_DL_LIBS})
endforeach()
add_library(loader.opened MODULE library.c)
target_compile_definitions(loader.opened PRIVATE COUNT=count_opened)
set_target_properties(loader.opened PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

foreach(name glibc_is_sorted libraries_are_each_ranks_own limits_are_met_or_named programs_run_unchanged random_calls_agree
             ranks_live_and_end_as_processes)
    add_test(NAME loader.${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR})
    set_tests_properties(loader.${name} PROPERTIES TIMEOUT 120 LABELS unsanitized)
endforeach()

# The scripts build these themselves. The target gives the linters their flags.
add_library(loader.sources OBJECT EXCLUDE_FROM_ALL each_rank_is_a_process.c interpreter.c openmp_share.c tool.c uses_libraries.c)
target_link_libraries(loader.sources PRIVATE Weft::Weft OpenMP::OpenMP_C)
