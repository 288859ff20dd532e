# Faults lie where features meet. So each test of the harness also runs with each of these features, as
# FOLDER.NAME.FEATURE.RANKS. `ctest -C pairs -L pairs` runs them all.
set(features routes routes_ucx loader loader_ucx profile check)

# These run in every suite, since between them they reach most of the library.
set(usual_pairs
    coll.intercommunicator_collectives_match_a_serial_oracle
    comm.subsets_keep_their_order
    io.every_form_moves_the_right_bytes
    p2p.send_modes
    rma.transfers_reach_every_flavor)

# What cannot run with a feature, and why.
set(not_with_check
    # They make mistakes on purpose, and expect what the library says without the checker.
    coll.bad_arguments_get_errors_and_hang_nobody
    coll.disagreements_name_both_calls
    # It counts kept schedules, and the checker's own collective takes a place among them.
    coll.repeated_calls_are_kept
    # They rely on sends being buffered.
    endpoints.helper_rests_until_called
    endpoints.unattended_endpoint_answers
    objects.tools_see_counters_and_events
    p2p.bad_arguments
    p2p.leftovers_stall_nobody)
set(not_with_loader
    # They replace functions of the C library for Weft, which a thread rank can do only for itself.
    io.a_rank_may_lack_a_thread
    io.failures_reach_every_rank
    # It looks for the helper among its own threads, and a thread rank has a pid of its own.
    endpoints.helper_rests_until_called)
set(not_with_loader_ucx ${not_with_loader}
    comm.hardware_splits_follow_binding) # it tells nodes apart by pids, and each thread rank has its own
set(not_with_routes
    p2p.wildcard_storm) # it relies on the order of messages across communicators
set(not_with_routes_ucx ${not_with_routes}
    comm.many_communicators_leak_nothing) # it would count the routes' first connections

# The shape of the harness on which a feature runs, of those that the test has; or nothing.
function(weft_shape_for_feature result feature)
    if(feature STREQUAL "routes_ucx")
        set(needed processes ucx)
    elseif(feature STREQUAL "routes")
        set(needed processes)
    elseif(feature STREQUAL "loader")
        set(needed processes threads)
    elseif(feature STREQUAL "loader_ucx")
        set(needed processes threads ucx)
    else()
        set(needed)
    endif()
    set(${result} "" PARENT_SCOPE)
    foreach(shape ${needed})
        if(NOT shape IN_LIST test_SHAPES)
            return()
        endif()
    endforeach()
    if(needed)
        set(shape processes)
    elseif("mixed" IN_LIST test_SHAPES)
        set(shape mixed)
    else()
        list(GET test_SHAPES 0 shape)
    endif()
    set(${result} ${shape} PARENT_SCOPE)
endfunction()

function(weft_add_pair target feature shape ranks)
    weft_count_processes(processes ${shape} ${ranks})
    set(launch ${WEFT_MPIEXEC} --bind-to none -n ${processes})
    set(environment ${test_ENVIRONMENT})
    set(labels pairs ${feature} ${test_LABELS})
    if(shape STREQUAL "ucx" OR feature MATCHES "_ucx$")
        list(APPEND environment WEFT_TRANSPORT=ucx)
    endif()
    if(feature STREQUAL "loader_ucx")
        list(APPEND labels ucx) # so that it also runs over RDMA, whose driver minds which task calls it
    endif()
    if(feature MATCHES "^routes")
        set(shape routes)
    elseif(feature MATCHES "^loader")
        math(EXPR ranks_per_process "${ranks} / 2 + 1")
        list(APPEND launch -ranks-per-process ${ranks_per_process})
        list(APPEND environment TEST_UNDER_THE_LOADER=1)
        list(APPEND labels unsanitized) # the loader refuses such programs
    elseif(feature STREQUAL "profile")
        list(PREPEND launch ${PROJECT_SOURCE_DIR}/tests/harness/profiled.sh $<TARGET_FILE:weft-command>)
    elseif(feature STREQUAL "check")
        list(APPEND environment WEFT_CHECK=on)
    endif()
    if(NOT target IN_LIST usual_pairs)
        set(only CONFIGURATIONS pairs)
    endif()
    set(job ${target}.${feature}.${ranks})
    add_test(NAME ${job} ${only} COMMAND ${launch} $<TARGET_FILE:${target}> ${shape} ${ranks})
    set_tests_properties(${job} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${labels}" ENVIRONMENT "${environment}")
endfunction()

# Pairs a program's first plain run, on its first number of ranks. It reads weft_test()'s arguments.
function(weft_add_pairs target)
    get_target_property(has_pairs ${target} WEFT_HAS_PAIRS)
    if(has_pairs OR test_AS OR "long" IN_LIST test_LABELS OR "huge" IN_LIST test_LABELS OR CMAKE_CROSSCOMPILING)
        return()
    endif()
    set_target_properties(${target} PROPERTIES WEFT_HAS_PAIRS ON)
    list(GET test_RANKS 0 ranks)
    foreach(feature ${features})
        weft_shape_for_feature(shape ${feature})
        if(shape AND NOT target IN_LIST not_with_${feature})
            weft_add_pair(${target} ${feature} ${shape} ${ranks})
        endif()
    endforeach()
endfunction()

# weft_job_pairs(NAME PROCESSES COMMAND...) pairs a program that has its own main() with the profile and the checker.
function(weft_job_pairs name processes)
    set(job ${WEFT_MPIEXEC} --bind-to none -n ${processes} ${ARGN})
    add_test(NAME ${name}.profile CONFIGURATIONS pairs
             COMMAND ${PROJECT_SOURCE_DIR}/tests/harness/profiled.sh $<TARGET_FILE:weft-command> ${job})
    set_tests_properties(${name}.profile PROPERTIES LABELS "pairs;profile")
    add_test(NAME ${name}.check CONFIGURATIONS pairs COMMAND ${job})
    set_tests_properties(${name}.check PROPERTIES LABELS "pairs;check" ENVIRONMENT WEFT_CHECK=on)
endfunction()
