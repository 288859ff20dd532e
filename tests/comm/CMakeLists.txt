function(comm_test name)
    weft_test(${name} SOURCES members.c ${ARGN})
endfunction()

comm_test(groups_follow_set_algebra RANKS 7)
comm_test(duplicates_are_private_copies)
comm_test(subsets_keep_their_order RANKS 7)
comm_test(subsets_keep_their_order RANKS 1 SHAPES processes)
comm_test(intercommunicators_join_and_part RANKS 5)
comm_test(grids_and_graphs_know_neighbours RANKS 7)
comm_test(grids_and_graphs_know_neighbours RANKS 1 SHAPES processes)
weft_program(reordered_neighbours_share_a_node)
weft_job_on_two_hosts(comm.reordered_neighbours_share_a_node 8 8
    $<TARGET_FILE:comm.reordered_neighbours_share_a_node> processes 16)
set(placement comm/placement coll/team base/error base/memory base/table)
list(TRANSFORM placement REPLACE ".+" ${PROJECT_SOURCE_DIR}/lib/\\0.c)
add_executable(comm.placements_cut_few_edges placements_cut_few_edges.c ${placement})
target_include_directories(comm.placements_cut_few_edges PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/include)
add_test(NAME comm.placements_cut_few_edges COMMAND comm.placements_cut_few_edges)

comm_test(bad_arguments_fail_on_every_rank)
comm_test(threads_create_at_once)
comm_test(dimensions_are_balanced RANKS 1 SHAPES processes)
comm_test(groups_speak_for_their_endpoint SHAPES threads mixed)
weft_program(groups_outlive_their_endpoint)
weft_job(comm.groups_outlive_their_endpoint 2 $<TARGET_FILE:comm.groups_outlive_their_endpoint>)

# A described machine, on which threads are still really bound: processors 0 and 1 are two cores of one package.
comm_test(hardware_splits_follow_binding ENVIRONMENT "HWLOC_SYNTHETIC=package:2 core:2 pu:1" HWLOC_THISSYSTEM=1)

comm_test(many_communicators_leak_nothing RANKS 2 ENVIRONMENT COMMUNICATORS=8000)
comm_test(many_communicators_leak_nothing RANKS 2 ENVIRONMENT COMMUNICATORS=1000000 AS million LABELS long)
