foreach(program deny edges starter)
    weft_program(${program})
endforeach()
weft_program(cutter setting.c)
weft_program(traffic setting.c)
weft_program(victim setting.c)
add_executable(faults.unloader unloader.c)
target_link_libraries(faults.unloader PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_library(profiler MODULE profiler.c)
target_link_libraries(profiler PRIVATE Weft::Weft)
set_target_properties(faults.unloader profiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# fault_test(NAME SCRIPT LABELS [ARGUMENT...])
function(fault_test name script labels)
    set(command bash ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh ${PROJECT_BINARY_DIR} ${ARGN})
    if("hosts" IN_LIST labels)
        add_test(NAME faults.${name} CONFIGURATIONS hosts COMMAND ${PROJECT_SOURCE_DIR}/tools/two-hosts ${command})
    else()
        add_test(NAME faults.${name} COMMAND ${command})
    endif()
    set_tests_properties(faults.${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77 LABELS "${labels}")
endfunction()

foreach(script one_bad_end_ends_the_job ranks_end_with_the_launcher)
    fault_test(${script}.processes ${script} "processes;unsanitized")
    fault_test(${script}.ucx ${script} "ucx;unsanitized" -x WEFT_TRANSPORT=ucx)
    fault_test(${script}.hosts ${script} "hosts;unsanitized" -host left:2,right:1)
endforeach()

# fault_test_in_settings(SCRIPT) runs it after a spawn and in a session; see setting.h.
function(fault_test_in_settings script)
    foreach(setting spawn session)
        fault_test(${script}.${setting} ${script} "processes;unsanitized" -x FAULT_SETTING=${setting})
        fault_test(${script}.${setting}.hosts ${script} "hosts;unsanitized" -x FAULT_SETTING=${setting} -host left:2,right:1)
    endforeach()
endfunction()
fault_test_in_settings(one_bad_end_ends_the_job)
fault_test_in_settings(ranks_end_with_the_launcher)

foreach(script sigkill_leaves_nothing dev_shm_may_be_full exhausted_resources_are_named)
    foreach(setting spawn session)
        fault_test(${script}.${setting} ${script} "processes;unsanitized")
        set_tests_properties(faults.${script}.${setting} PROPERTIES ENVIRONMENT FAULT_SETTING=${setting})
    endforeach()
endforeach()

foreach(setting plain spawn session)
    fault_test(cut_connection_ends_the_job.${setting} cut_connection_ends_the_job "ucx;unsanitized" ${setting} get put small large)
endforeach()
fault_test(cut_connection_ends_the_job.between_jobs cut_connection_ends_the_job "ucx;unsanitized" plain child)

foreach(script sigkill_leaves_nothing dev_shm_may_be_full exhausted_resources_are_named bad_starts_get_messages
               init_waits_only_for_the_living correct_programs_survive_the_edges namespaces_keep_shared_memory
               memory_checkers_see_messages)
    fault_test(${script} ${script} "processes;unsanitized")
endforeach()
fault_test(denied_calls_only_cost_speed denied_calls_only_cost_speed processes)
fault_test(crowding_is_reported_once crowding_is_reported_once "processes;unsanitized")

foreach(scene wait talk)
    fault_test(broken_link_ends_the_job.${scene} broken_link_ends_the_job "hosts;unsanitized" ${scene} plain)
endforeach()
fault_test(broken_link_ends_the_job.spawn broken_link_ends_the_job "hosts;unsanitized" talk spawn)
fault_test(broken_link_ends_the_job.session broken_link_ends_the_job "hosts;unsanitized" wait session)

add_test(NAME faults.low_memlock_is_named COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/low_memlock_is_named.sh
         ${WEFT_MPIEXEC} --bind-to none -n 2 $<TARGET_FILE:p2p.send_modes> ucx 2)
set_tests_properties(faults.low_memlock_is_named PROPERTIES SKIP_RETURN_CODE 77 LABELS ucx)
