weft_test(read_only_memory_is_sent RANKS 2 SHAPES processes ucx)
weft_test(read_only_memory_is_sent AS by_rdma RANKS 2 SHAPES ucx ENVIRONMENT WEFT_RDMA=on WEFT_STRIPES=2)

weft_program(leaver)
add_test(NAME net.correct_jobs_are_silent COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/correct_jobs_are_silent.sh ${PROJECT_BINARY_DIR})
set_tests_properties(net.correct_jobs_are_silent PROPERTIES TIMEOUT 300 LABELS "ucx;unsanitized")

weft_program(late_caller)
set_target_properties(net.late_caller PROPERTIES ENABLE_EXPORTS ON)
add_test(NAME net.late_calls_are_silent CONFIGURATIONS hosts COMMAND ${PROJECT_SOURCE_DIR}/tools/two-hosts
         bash ${CMAKE_CURRENT_SOURCE_DIR}/late_calls_are_silent.sh ${PROJECT_BINARY_DIR})
set_tests_properties(net.late_calls_are_silent PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77 LABELS "hosts;unsanitized")

# It stands in for some of UCX's calls, and forks, which ThreadSanitizer makes too slow.
if(NOT WEFT_SANITIZE MATCHES thread)
    weft_program(malformed_packets_crash_nothing packet_fuzzer.c)
    target_link_libraries(net.malformed_packets_crash_nothing PRIVATE PkgConfig::UCX ${CMAKE_DL_LIBS})
    set_target_properties(net.malformed_packets_crash_nothing PROPERTIES ENABLE_EXPORTS ON)
    foreach(stripes 1 2)
        set(test net.malformed_packets_crash_nothing.stripes_${stripes})
        weft_job(${test} 2 $<TARGET_FILE:net.malformed_packets_crash_nothing> ${stripes} 12)
        set_property(TEST ${test} PROPERTY ENVIRONMENT WEFT_TRANSPORT=ucx UCX_TLS=tcp WEFT_HELP=off WEFT_FIFOS=2 WEFT_STRIPES=${stripes})
        set_property(TEST ${test} PROPERTY LABELS ucx)
    endforeach()
endif()
