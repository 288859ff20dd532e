weft_program(planted)
target_compile_options(watch.planted PRIVATE -g -O0)

weft_program(runs)
target_compile_options(watch.runs PRIVATE -g0 -O0) # so that places are functions

weft_program(races)

weft_program(damaged_profiles_crash_nothing)
target_link_libraries(watch.damaged_profiles_crash_nothing PRIVATE PkgConfig::JANSSON)
add_test(NAME watch.damaged_profiles_crash_nothing COMMAND watch.damaged_profiles_crash_nothing
         $<TARGET_FILE:weft-command> ${CMAKE_CURRENT_SOURCE_DIR}/version_1/hot.json 2026 400)

foreach(name every_run_is_profiled mistakes_are_reported old_profiles_keep_their_figures python_lines_are_named
        reports_name_the_cause reports_read_any_file seeds_find_races)
    add_test(NAME watch.${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR})
    set_tests_properties(watch.${name} PROPERTIES TIMEOUT 120 LABELS unsanitized)
endforeach()
# Other jobs would take its ranks' cores, and the report would rightly say so.
set_tests_properties(watch.reports_name_the_cause PROPERTIES RUN_SERIAL ON)

add_test(NAME watch.why_joins_hosts CONFIGURATIONS hosts
         COMMAND ${PROJECT_SOURCE_DIR}/tools/two-hosts bash ${CMAKE_CURRENT_SOURCE_DIR}/why_joins_hosts.sh ${PROJECT_BINARY_DIR})
set_tests_properties(watch.why_joins_hosts PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77 LABELS hosts)
