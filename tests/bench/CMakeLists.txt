# Short runs of weft-bench, weft-load and tools/load. They assert no time.

# bench_test(NAME LABEL [ARGUMENT]) runs NAME.sh.
function(bench_test name label)
    string(JOIN . test bench ${name} ${ARGN})
    add_test(NAME ${test} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR} ${ARGN})
    set_tests_properties(${test} PROPERTIES TIMEOUT 300 LABELS "${label}")
endfunction()

if(NOT OpenMP_C_FOUND)
    return()
endif()

add_library(bench.spoiler MODULE spoiler.c)
target_link_libraries(bench.spoiler PRIVATE Weft::Weft)
set_target_properties(bench.spoiler PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

foreach(shape threads processes ucx)
    bench_test(every_case_runs "${shape};openmp" ${shape})
    bench_test(every_load_runs ${shape} ${shape})
endforeach()
bench_test(bad_arguments_get_messages openmp)
bench_test(wrong_data_is_noticed unsanitized)
bench_test(idle_endpoints_stay_small unsanitized)
