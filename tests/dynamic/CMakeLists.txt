weft_program(child)
set(child CHILD=$<TARGET_FILE:dynamic.child>)
weft_test(spawned_jobs_work_with_their_parents RANKS 3 ENVIRONMENT ${child} SOURCES exercise.c)
target_sources(dynamic.child PRIVATE exercise.c)
weft_test(ports_admit_only_who_has_the_name SOURCES exercise.c)

# With no launcher.
add_test(NAME dynamic.spawned_jobs_work_with_their_parents.alone COMMAND dynamic.spawned_jobs_work_with_their_parents threads 2)
set_tests_properties(dynamic.spawned_jobs_work_with_their_parents.alone PROPERTIES ENVIRONMENT ${child} TIMEOUT 120)

weft_program(separate_job exercise.c)
foreach(case meet_on_the_node meet_over_the_network one_dies)
    add_test(NAME dynamic.separate_jobs.${case}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/separate_jobs.sh ${case} ${WEFT_MPIEXEC} $<TARGET_FILE:dynamic.separate_job>)
    set_tests_properties(dynamic.separate_jobs.${case} PROPERTIES TIMEOUT 120)
endforeach()

weft_program(freed_requests_complete_at_the_end)
foreach(ending disconnect finalize session spawn endpoints)
    set(name dynamic.freed_requests_complete_at_the_end.${ending})
    set(command $<TARGET_FILE:dynamic.freed_requests_complete_at_the_end> ${ending})
    weft_job(${name} 4 ${command})
    weft_job(${name}.ucx 4 -genv WEFT_TRANSPORT ucx ${command})
    weft_job_on_two_hosts(${name}.hosts 2 2 ${command})
endforeach()
