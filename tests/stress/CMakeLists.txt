weft_program(stress actor.c collectives.c files.c messages.c spawning.c windows.c)
set(stress $<TARGET_FILE:stress.stress>)

# With the safety net this far away, a lost wake-up is a time-out.
set(no_safety_net WEFT_SAFETY_NET_MS=86400000)

function(stress_test name shape processes seed most_endpoints)
    weft_job(stress.${name} ${processes} ${stress} ${seed} 2 ${most_endpoints})
    set_tests_properties(stress.${name} PROPERTIES LABELS ${shape} ENVIRONMENT "${no_safety_net};${ARGN}")
endfunction()

stress_test(processes processes 4 1 0)
stress_test(threads threads 1 2 5)
stress_test(mixed mixed 3 3 3)
stress_test(ucx ucx 3 4 3 WEFT_TRANSPORT=ucx WEFT_STRIPES=2)
stress_test(progress_thread mixed 2 5 3 WEFT_PROGRESS=thread)
weft_job_on_two_hosts(stress.hosts 2 1 -x ${no_safety_net} ${stress} 6 2 3)
weft_job_pairs(stress.mixed 3 ${stress} 7 2 3)
