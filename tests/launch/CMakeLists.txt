weft_program(member)

foreach(name options_are_obeyed_or_refused ranks_are_placed_and_bound streams_arrive_whole jobs_end_cleanly
             spawns_start_or_fail two_hosts_behave_as_one other_users_are_kept_out programs_run_in_place
             children_are_jobs_of_their_own hydra_starts_one_job slurm_starts_one_job)
    add_test(NAME launch.${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR})
    set_tests_properties(launch.${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77 LABELS unsanitized)
endforeach()

set(mpiexec ${PROJECT_SOURCE_DIR}/tools/mpiexec)
set(base ${PROJECT_SOURCE_DIR}/lib/base)
set(fuzzing damage.c ${base}/error.c ${base}/memory.c ${base}/text.c)
weft_program(host_files_survive_fuzzing ${fuzzing} ${mpiexec}/host_file.c ${mpiexec}/support.c)
target_include_directories(launch.host_files_survive_fuzzing PRIVATE ${mpiexec} ${PROJECT_SOURCE_DIR}/lib)
add_test(NAME launch.host_files_survive_fuzzing COMMAND launch.host_files_survive_fuzzing 2027 20000)

set(runtime ${PROJECT_SOURCE_DIR}/lib/runtime)
weft_program(pmi_answers_survive_fuzzing ${fuzzing} ${runtime}/pmi_client.c ${runtime}/pmi_link.c ${runtime}/contacts.c
             ${runtime}/deaths.c ${base}/descriptors.c ${base}/table.c)
target_include_directories(launch.pmi_answers_survive_fuzzing PRIVATE ${PROJECT_SOURCE_DIR}/lib)
add_test(NAME launch.pmi_answers_survive_fuzzing COMMAND launch.pmi_answers_survive_fuzzing 2027 600)
