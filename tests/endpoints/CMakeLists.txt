# With the safety net this far away, a lost wake-up is a time-out.
set(no_safety_net WEFT_SAFETY_NET_MS=600000)

weft_test(every_path_carries_every_size ENVIRONMENT ${no_safety_net})
weft_test(every_path_carries_every_size AS no_direct_copy SHAPES processes ENVIRONMENT WEFT_DIRECT_COPY=off)
weft_test(every_path_carries_every_size AS striped SHAPES ucx ENVIRONMENT WEFT_STRIPES=3 ${no_safety_net})
weft_test(every_path_carries_every_size AS progress_thread SHAPES mixed ucx ENVIRONMENT WEFT_PROGRESS=thread)
weft_test(unattended_endpoint_answers ENVIRONMENT ${no_safety_net})

# These make their own endpoints, so their shapes are the transports.
function(process_test name processes transports)
    weft_program(${name})
    foreach(transport ${transports})
        weft_job(endpoints.${name}.${transport} ${processes} $<TARGET_FILE:endpoints.${name}>)
        set_property(TEST endpoints.${name}.${transport} APPEND PROPERTY ENVIRONMENT
                     WEFT_TRANSPORT=${transport} ${no_safety_net} ${ARGN})
    endforeach()
endfunction()

process_test(two_phases 3 "auto;ucx")
target_link_libraries(endpoints.two_phases PRIVATE PkgConfig::HWLOC)
add_test(NAME endpoints.two_phases.alone COMMAND endpoints.two_phases)
set_tests_properties(endpoints.two_phases.alone PROPERTIES TIMEOUT 120)
process_test(mistakes_change_nothing 2 "auto;ucx" WEFT_FIFOS=4)
process_test(libraries_make_their_own_endpoints 3 "auto;ucx")
process_test(create_during_striped_transfers 2 ucx WEFT_FIFOS=4 WEFT_STRIPES=4)
process_test(loose_ends_are_tied 2 "auto;ucx")
weft_reattaches(endpoints.loose_ends_are_tied.auto endpoints.loose_ends_are_tied.ucx)
process_test(helper_misses_no_ring 2 ucx)
set_target_properties(endpoints.helper_misses_no_ring PROPERTIES ENABLE_EXPORTS ON)
process_test(spinning_follows_company 1 auto)
set_target_properties(endpoints.spinning_follows_company PROPERTIES ENABLE_EXPORTS ON)
