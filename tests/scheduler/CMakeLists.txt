# The sanitizers have the kernel schedule all ranks, so these would never see a runner.
function(scheduler_test name processes)
    weft_program(${name} crowd.c)
    weft_job(scheduler.${name} ${processes} $<TARGET_FILE:scheduler.${name}>)
    set_tests_properties(scheduler.${name} PROPERTIES LABELS unsanitized)
endfunction()

scheduler_test(ranks_keep_their_thread_state 1)
scheduler_test(signals_reach_their_rank 1)
scheduler_test(no_rank_starves 1)
scheduler_test(senders_run_ahead 1)
scheduler_test(crowds_of_processes_meet 3)
weft_job(scheduler.crowds_of_processes_meet.ucx 2 -env WEFT_TRANSPORT ucx $<TARGET_FILE:scheduler.crowds_of_processes_meet>)
set_tests_properties(scheduler.crowds_of_processes_meet.ucx PROPERTIES LABELS "ucx;unsanitized")
