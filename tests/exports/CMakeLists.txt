foreach(check library_matches_headers library_never_calls_itself every_call_is_tested)
    add_test(NAME exports.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check_names.sh
             ${check} $<TARGET_FILE:weft> ${PROJECT_SOURCE_DIR} ${CMAKE_C_COMPILER})
    set_tests_properties(exports.${check} PROPERTIES TIMEOUT 120 LABELS unsanitized)
endforeach()

weft_test(profiler_sees_only_the_user SHAPES processes threads)
