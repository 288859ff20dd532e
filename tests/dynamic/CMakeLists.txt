weft_program(child)
set(child CHILD=$<TARGET_FILE:dynamic.child>)
weft_test(spawned_jobs_work_with_their_parents RANKS 3 ENVIRONMENT ${child} SOURCES exercise.c)
target_sources(dynamic.child PRIVATE exercise.c)
weft_test(ports_admit_only_who_has_the_name SOURCES exercise.c)

# With no launcher.
add_test(NAME dynamic.spawned_jobs_work_with_their_parents.alone COMMAND dynamic.spawned_jobs_work_with_their_parents threads 2)
set_tests_properties(dynamic.spawned_jobs_work_with_their_parents.alone PROPERTIES ENVIRONMENT ${child} TIMEOUT 120)

weft_program(separate_job exercise.c)
foreach(case meet_on_the_node meet_over_the_network only_the_server_is_checked only_the_clients_are_checked
        only_the_server_is_profiled one_dies)
    add_test(NAME dynamic.separate_jobs.${case}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/separate_jobs.sh ${case} ${WEFT_MPIEXEC} $<TARGET_FILE:dynamic.separate_job>)
    set_tests_properties(dynamic.separate_jobs.${case} PROPERTIES TIMEOUT 120)
endforeach()

weft_program(awaiting_another_job_is_no_deadlock)
set(name dynamic.awaiting_another_job_is_no_deadlock)
weft_job(${name} 2 -genv WEFT_CHECK on -genv WEFT_SAFETY_NET_MS 100 $<TARGET_FILE:${name}>) # it looks that often

weft_program(freed_requests_complete_at_the_end)
foreach(ending disconnect finalize session spawn endpoints)
    set(name dynamic.freed_requests_complete_at_the_end.${ending})
    set(command $<TARGET_FILE:dynamic.freed_requests_complete_at_the_end> ${ending})
    weft_job(${name} 4 ${command})
    weft_job(${name}.ucx 4 -genv WEFT_TRANSPORT ucx ${command})
    weft_job_on_two_hosts(${name}.hosts 2 2 ${command})
endforeach()

weft_program(spawning_leaves_nothing_behind)
set(name dynamic.spawning_leaves_nothing_behind)
weft_job(${name} 1 $<TARGET_FILE:${name}>)
weft_job(${name}.ucx 1 -genv WEFT_TRANSPORT ucx $<TARGET_FILE:${name}>)
set_tests_properties(${name} ${name}.ucx PROPERTIES LABELS unsanitized)

weft_program(ports_withstand_any_caller)
add_test(NAME dynamic.ports_withstand_any_caller COMMAND dynamic.ports_withstand_any_caller 2027)

weft_program(only_shared_memory_is_lent)
# Children of one parent would not ask each other.
weft_job(dynamic.only_shared_memory_is_lent 2 timeout 60 $<TARGET_FILE:dynamic.only_shared_memory_is_lent>)

weft_program(children_may_reuse_a_number)
set(name dynamic.children_may_reuse_a_number)
weft_job(${name} 1 $<TARGET_FILE:${name}>)
weft_job(${name}.ucx 1 -genv WEFT_TRANSPORT ucx $<TARGET_FILE:${name}>)

# On a private host, where a port would otherwise listen on eth0.
add_test(NAME dynamic.local_spawn_stays_on_the_loopback CONFIGURATIONS hosts
         COMMAND ${PROJECT_SOURCE_DIR}/tools/two-hosts env -u UCX_NET_DEVICES SPAWN_IS_LOCAL=1 ${child}
                 $<TARGET_FILE:dynamic.spawned_jobs_work_with_their_parents> threads 2)
set_tests_properties(dynamic.local_spawn_stays_on_the_loopback PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77 LABELS hosts)
