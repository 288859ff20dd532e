foreach(name
        accumulates_are_exact
        active_targets_synchronize
        bad_input_touches_nothing
        contended_updates_add_up
        locks_exclude_and_are_fair
        ordered_windows_keep_program_order
        passive_targets_make_no_call
        patches_come_back_as_put
        threads_share_a_window
        transfers_reach_every_flavor
        windows_describe_themselves)
    weft_test(${name} SOURCES arena.c)
endforeach()

# Between processes, created windows then depend on packets alone.
foreach(name passive_targets_make_no_call patches_come_back_as_put transfers_reach_every_flavor)
    weft_test(${name} AS no_copy SHAPES processes ENVIRONMENT WEFT_DIRECT_COPY=off)
endforeach()

weft_test(transfers_reach_every_flavor AS alone RANKS 1 SHAPES processes)
weft_test(patches_come_back_as_put AS full LABELS long ENVIRONMENT PATCH_ROUNDS=2000)
weft_test(habits_of_real_programs_work)

# Over TCP, UCX stands in for an adapter that puts and gets.
foreach(name active_targets_synchronize habits_of_real_programs_work locks_exclude_and_are_fair ordered_windows_keep_program_order
        passive_targets_make_no_call patches_come_back_as_put threads_share_a_window transfers_reach_every_flavor)
    weft_test(${name} AS by_ucx SHAPES ucx ENVIRONMENT WEFT_RDMA=on)
endforeach()
weft_test(active_targets_synchronize AS many RANKS 18 SHAPES ucx ENVIRONMENT WEFT_RDMA=on)
weft_test(adapters_serve_a_stopped_process RANKS 2 SHAPES ucx LABELS unsanitized)
weft_test(shared_pages_go_to_their_first_user RANKS 2 SHAPES processes ENVIRONMENT "HWLOC_SYNTHETIC=numa:2 core:1 pu:1")

foreach(name accumulates_are_exact patches_come_back_as_put transfers_reach_every_flavor)
    weft_test(${name} AS packets SHAPES mixed ENVIRONMENT WEFT_WAYS=packets)
endforeach()

weft_test(several_locks_pass_lock_all SHAPES processes threads mixed)
weft_program(lock_circle)
add_test(NAME rma.lock_circles_end_the_job
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lock_circles_end_the_job.sh ${WEFT_MPIEXEC} $<TARGET_FILE:rma.lock_circle>)
