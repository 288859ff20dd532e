set(oracle oracle.c invoke.c)

# Nine ranks take most of a minute under ThreadSanitizer, so the sanitizers get five.
weft_test(collectives_match_a_serial_oracle RANKS 9 SOURCES ${oracle} LABELS unsanitized)
weft_test(collectives_match_a_serial_oracle RANKS 5 SHAPES processes threads ucx)
# More ranks on a node than one leader serves, and more than an alltoall has in its window.
weft_test(collectives_match_a_serial_oracle RANKS 18 SHAPES mixed)
weft_test(collectives_match_a_serial_oracle RANKS 35 SHAPES threads LABELS long)
# The same in teams for each last cache and memory node.
weft_test(collectives_match_a_serial_oracle RANKS 18 SHAPES threads AS domains LABELS unsanitized
          ENVIRONMENT "HWLOC_SYNTHETIC=numa:3 l3:2 core:3 pu:1")
# Two nodes of four ranks, where alltoalls go by nodes.
weft_job_on_two_hosts(coll.collectives_match_a_serial_oracle.even_nodes 4 4
    $<TARGET_FILE:coll.collectives_match_a_serial_oracle> processes 8)
# Threads, processes and nodes: three levels of the hierarchy.
weft_job_on_two_hosts(coll.collectives_match_a_serial_oracle.three_levels 9 2
    $<TARGET_FILE:coll.collectives_match_a_serial_oracle> mixed 21)

# Run n forces the nth algorithm of every collective that has so many, as the library's own table lists them.
set(table ${PROJECT_SOURCE_DIR}/lib/coll/choices.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
set(row_pattern "ROW\\(([A-Z_]+), \"([a-z_]+)\"")
file(READ ${table} rows)
string(REGEX MATCHALL "${row_pattern}" rows "${rows}")
if(NOT rows)
    message(FATAL_ERROR "${table} has no rows that look like ${row_pattern}")
endif()
foreach(row ${rows})
    string(REGEX MATCH "${row_pattern}" row "${row}")
    math(EXPR seen_${CMAKE_MATCH_1} "${seen_${CMAKE_MATCH_1}} + 1")
    set(run ${seen_${CMAKE_MATCH_1}})
    list(APPEND runs ${run})
    string(APPEND forced_${run} "${CMAKE_MATCH_1}=${CMAKE_MATCH_2},")
endforeach()
list(REMOVE_DUPLICATES runs)
foreach(run ${runs})
    set(forced collectives_match_a_serial_oracle AS forced_${run} ENVIRONMENT WEFT_ALGORITHMS=${forced_${run}})
    weft_test(${forced} RANKS 9 LABELS unsanitized)
    weft_test(${forced} RANKS 5 SHAPES mixed)
endforeach()

set(many_cores "HWLOC_SYNTHETIC=core:70 pu:1") # since the choice depends on them
weft_test(long_collectives_carry_data_among_many RANKS 17 SHAPES processes threads hosts SOURCES ${oracle} LABELS unsanitized
          ENVIRONMENT ${many_cores})
weft_test(long_collectives_carry_data_among_many RANKS 17 SHAPES mixed ENVIRONMENT ${many_cores})
weft_test(long_collectives_carry_data_among_many RANKS 70 SHAPES mixed hosts LABELS unsanitized ENVIRONMENT ${many_cores})
weft_test(long_collectives_carry_data_among_many RANKS 70 SHAPES threads AS domains LABELS unsanitized
          ENVIRONMENT "HWLOC_SYNTHETIC=numa:2 l3:5 core:7 pu:1")
# Direct passes between the processes of each node, by way of their stages.
weft_job_on_two_hosts(coll.long_collectives_carry_data_among_many.direct_passes 9 8
    $<TARGET_FILE:coll.long_collectives_carry_data_among_many> processes 17)

weft_test(the_stage_obeys_forced_ways RANKS 3 4 SHAPES processes)
foreach(way staged packets)
    weft_test(the_stage_obeys_forced_ways RANKS 3 SHAPES processes AS ${way} ENVIRONMENT WEFT_WAYS=${way})
endforeach()

weft_test(intercommunicator_collectives_match_a_serial_oracle RANKS 6 SOURCES ${oracle})
weft_test(neighbourhood_collectives_match_a_serial_oracle RANKS 6 SOURCES ${oracle})
weft_test(bad_arguments_get_errors_and_hang_nobody SOURCES invoke.c)
weft_test(repeated_collectives_stay_right_and_small RANKS 2 3 SHAPES processes threads)
weft_test(repeated_calls_are_kept RANKS 2 SHAPES processes threads)
weft_test(an_old_collective_keeps_its_tag RANKS 2 SHAPES processes LABELS unsanitized)
weft_test(long_alltoalls_go_in_rounds RANKS 5 SHAPES processes mixed)
weft_test(disagreements_name_both_calls RANKS 2 SHAPES processes threads ucx)
weft_test(work_for_a_rank_uses_its_rounding RANKS 2 SHAPES processes threads ucx)
weft_test(absolute_displacements_work RANKS 2 SHAPES processes threads)
weft_test(collectives_match_a_serial_oracle RANKS 3 SHAPES mixed AS streamed ENVIRONMENT WEFT_STREAMING_STORES=on)
weft_test(counts_may_exceed_an_int RANKS 2 SHAPES processes threads LABELS huge)

weft_test(pending_collectives_never_deadlock RANKS 3)
weft_test(pending_collectives_never_deadlock RANKS 3 AS unhelped ENVIRONMENT WEFT_HELP=off)
weft_test(collectives_advance_while_a_rank_computes)
weft_test(collectives_advance_while_a_rank_computes RANKS 2 SHAPES ucx AS unhelped ENVIRONMENT WEFT_HELP=off)
weft_test(collectives_advance_while_a_rank_computes AS user_op ENVIRONMENT WEFT_PROGRESS=thread)

weft_test(user_schedules_run_like_collectives)
weft_test(schedules_nest_requests_of_other_endpoints RANKS 2 SHAPES processes ucx)
weft_test(schedules_nest_requests_of_other_endpoints RANKS 2 SHAPES processes AS unhelped ENVIRONMENT WEFT_HELP=off)

function(refuses_algorithms name value message)
    weft_job(coll.${name} 1 $<TARGET_FILE:coll.schedules_nest_requests_of_other_endpoints>)
    set_property(TEST coll.${name} APPEND PROPERTY ENVIRONMENT WEFT_ALGORITHMS=${value})
    set_tests_properties(coll.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${message}")
endfunction()
refuses_algorithms(an_unknown_algorithm_stops_start_up "bcast=binomial,allreduce=rign"
    "WEFT_ALGORITHMS has \"rign\" for allreduce. it accepts auto, direct, tiered, ring, halving, hierarchical, doubling")
refuses_algorithms(an_unknown_collective_stops_start_up ring
    "WEFT_ALGORITHMS has \"ring\". it accepts COLLECTIVE=ALGORITHM.* barrier, bcast, .*neighbor_alltoall")

set(algorithms algorithms allgather alltoall barrier bcast between_groups blocks choices direct gather reduce reduce_scatter scan team
    ../base/error ../base/memory ../base/table ../base/text)
list(TRANSFORM algorithms REPLACE ".+" ${PROJECT_SOURCE_DIR}/lib/coll/\\0.c)
add_executable(coll.schedules_scale schedules_scale.c ${algorithms})
target_include_directories(coll.schedules_scale PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/include)
add_test(NAME coll.schedules_scale COMMAND coll.schedules_scale)
set_tests_properties(coll.schedules_scale PROPERTIES TIMEOUT 300 LABELS unsanitized)
