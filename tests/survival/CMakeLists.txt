weft_program(random_deaths work.c)
set(seeds ${CMAKE_CURRENT_SOURCE_DIR}/random_deaths.sh ${PROJECT_BINARY_DIR})
add_test(NAME survival.random_deaths.processes COMMAND ${seeds} 1 20 1)
add_test(NAME survival.random_deaths.ucx COMMAND ${seeds} 21 32 1 -x WEFT_TRANSPORT=ucx)
set_tests_properties(survival.random_deaths.ucx PROPERTIES LABELS ucx)
add_test(NAME survival.random_deaths.loader COMMAND ${seeds} 33 42 2)
set_tests_properties(survival.random_deaths.loader PROPERTIES LABELS unsanitized)
add_test(NAME survival.random_deaths.in_files COMMAND ${seeds} 1 30 2)
set_tests_properties(survival.random_deaths.in_files PROPERTIES LABELS unsanitized ENVIRONMENT ONLY_FILES=1)
add_test(NAME survival.random_deaths.hosts CONFIGURATIONS hosts
         COMMAND ${PROJECT_SOURCE_DIR}/tools/two-hosts ${seeds} 43 50 1 -host left:3,right:2)
set_tests_properties(survival.random_deaths.hosts PROPERTIES SKIP_RETURN_CODE 77 LABELS hosts)

# A survivor that fails a check counts as one more death, so the status alone proves nothing.
weft_program(calls_report_deaths)
set(program $<TARGET_FILE:survival.calls_report_deaths>)
weft_job(survival.calls_report_deaths.processes 4 -survive ${program})
weft_job(survival.calls_report_deaths.ucx 4 -survive -x WEFT_TRANSPORT=ucx ${program})
weft_job_on_two_hosts(survival.calls_report_deaths.hosts 2 2 -survive ${program})
set_tests_properties(survival.calls_report_deaths.processes survival.calls_report_deaths.ucx survival.calls_report_deaths.hosts
                     PROPERTIES PASS_REGULAR_EXPRESSION "the dead is replaced" FAIL_REGULAR_EXPRESSION "FAILED|Sanitizer")

weft_program(living_go_on)
foreach(device eth0 eth1)
    add_test(NAME survival.lost_links_count_as_deaths.${device} CONFIGURATIONS hosts
             COMMAND ${PROJECT_SOURCE_DIR}/tools/two-hosts ${CMAKE_CURRENT_SOURCE_DIR}/lost_links_count_as_deaths.sh
                     ${PROJECT_BINARY_DIR} ${device})
    set_tests_properties(survival.lost_links_count_as_deaths.${device} PROPERTIES SKIP_RETURN_CODE 77 LABELS hosts)
endforeach()

if(WEFT_EXAMPLES)
    add_test(NAME survival.jobs_end_as_their_survivors
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/jobs_end_as_their_survivors.sh ${PROJECT_BINARY_DIR})
    set_tests_properties(survival.jobs_end_as_their_survivors PROPERTIES LABELS unsanitized)
endif()

if(TARGET weft-fortran)
    weft_fortran_program(survival.survives ${PROJECT_BINARY_DIR}/tests/bin/survival.survives SOURCES survives.F90)
    weft_job(survival.fortran 3 -survive ${PROJECT_BINARY_DIR}/tests/bin/survival.survives)
    set_tests_properties(survival.fortran PROPERTIES PASS_REGULAR_EXPRESSION "two are left.*two are left")
endif()
