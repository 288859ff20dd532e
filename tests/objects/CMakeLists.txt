weft_test(attributes_follow_their_objects)
weft_test(error_handlers_belong_to_ranks)
weft_test(environment_answers_every_rank)
weft_test(handles_convert_to_integers)
weft_test(threads_share_process_objects SHAPES threads mixed)
weft_test(infos_keep_keys_in_order SHAPES processes threads RANKS 2)
weft_test(tools_see_counters_and_events RANKS 2)
weft_program(tools_change_settings)
weft_job(objects.tools_change_settings 1 $<TARGET_FILE:objects.tools_change_settings>)

weft_program(calls_work_outside_init)
weft_job(objects.calls_work_outside_init 2 $<TARGET_FILE:objects.calls_work_outside_init> first "second word")

weft_program(user_errors_come_and_go)
weft_job(objects.user_errors_come_and_go 1 $<TARGET_FILE:objects.user_errors_come_and_go>)

weft_program(sessions_make_communicators)
weft_job(objects.sessions_make_communicators.alone 3 $<TARGET_FILE:objects.sessions_make_communicators> alone)
weft_job(objects.sessions_make_communicators.world 3 $<TARGET_FILE:objects.sessions_make_communicators> world)
weft_job(objects.sessions_make_communicators.ucx 2 $<TARGET_FILE:objects.sessions_make_communicators> alone)
set_property(TEST objects.sessions_make_communicators.ucx APPEND PROPERTY ENVIRONMENT WEFT_TRANSPORT=ucx)
foreach(way alone world ucx)
    weft_reattaches(objects.sessions_make_communicators.${way})
endforeach()

weft_program(fatal_errors_print_one_line)
add_test(NAME objects.fatal_errors_print_one_line COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fatal_errors_print_one_line.sh
         $<TARGET_FILE:objects.fatal_errors_print_one_line> ${WEFT_MPIEXEC})
set_tests_properties(objects.fatal_errors_print_one_line PROPERTIES TIMEOUT 120)
