weft_program(planted)
target_compile_options(watch.planted PRIVATE -g -O0)

foreach(name reports_name_the_cause mistakes_are_reported)
    add_test(NAME watch.${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR})
    set_tests_properties(watch.${name} PROPERTIES TIMEOUT 120 LABELS unsanitized)
endforeach()
# Other jobs would take its ranks' cores, and the report would rightly say so.
set_tests_properties(watch.reports_name_the_cause PROPERTIES RUN_SERIAL ON)

add_test(NAME watch.why_joins_hosts CONFIGURATIONS hosts
         COMMAND ${PROJECT_SOURCE_DIR}/tools/two-hosts bash ${CMAKE_CURRENT_SOURCE_DIR}/why_joins_hosts.sh ${PROJECT_BINARY_DIR})
set_tests_properties(watch.why_joins_hosts PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77 LABELS hosts)
