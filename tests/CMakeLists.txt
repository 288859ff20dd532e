# spec/testing.md describes the shapes, the labels and the suites. Jobs start through WEFT_MPIEXEC.

# CTest reads this before it runs any test.
configure_file(environment.cmake.in environment.cmake @ONLY)
set_property(DIRECTORY ${PROJECT_SOURCE_DIR} APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/environment.cmake)

# The seconds that a job gets, unless CTest's --timeout gives an emulated machine more.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/DartConfiguration.tcl CONTENT "TimeOut: 120\n")

add_library(harness STATIC harness/harness.c harness/shapes.c)
target_include_directories(harness PUBLIC harness)
target_link_libraries(harness PUBLIC Weft::Weft Threads::Threads m)

# weft_job(NAME PROCESSES COMMAND...) runs a command under the launcher as a test.
function(weft_job name processes)
    add_test(NAME ${name} COMMAND ${WEFT_MPIEXEC} --bind-to none -n ${processes} ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# weft_job_on_two_hosts(NAME LEFT RIGHT [MPIEXEC-OPTION...] COMMAND...) runs LEFT processes on one private host and RIGHT on
# another. Only `ctest -C hosts` sees the test.
function(weft_job_on_two_hosts name left right)
    math(EXPR processes "${left} + ${right}")
    add_test(NAME ${name} CONFIGURATIONS hosts COMMAND ${PROJECT_SOURCE_DIR}/tools/two-hosts
             ${WEFT_MPIEXEC} -host left:${left},right:${right} -n ${processes} ${ARGN})
    set_tests_properties(${name} PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77 LABELS hosts)
endfunction()

# weft_program(NAME [SOURCE...]) builds NAME.c on the harness, as the target FOLDER.NAME. It may have its own main().
function(weft_program name)
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    add_executable(${folder}.${name} ${name}.c ${ARGN})
    target_link_libraries(${folder}.${name} PRIVATE harness)
    set_target_properties(${folder}.${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()

# PMIx leaks a string each time that a process attaches again. Only the slow unwinder sees that it is PMIx's.
function(weft_reattaches)
    set_property(TEST ${ARGN} APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=1:fast_unwind_on_malloc=0)
endfunction()

# How many processes hold that many ranks.
function(weft_count_processes result shape ranks)
    if(shape STREQUAL "threads" OR ranks EQUAL 1)
        set(processes 1)
    elseif(shape STREQUAL "processes")
        set(processes ${ranks})
    elseif(ranks LESS 5)
        set(processes 2)
    else()
        math(EXPR processes "(${ranks} + 1) / 2")
    endif()
    set(${result} ${processes} PARENT_SCOPE)
endfunction()

# Adds the run of a harness program in one shape. It reads weft_test()'s arguments.
function(weft_add_shape program job shape ranks)
    if(shape STREQUAL "hosts")
        # Three processes, of which two share a host. The harness gives the first ones the spare ranks, as threads.
        math(EXPR odd "${ranks} % 2")
        if(ranks EQUAL 2)
            set(hosts 1 1)
        elseif(odd AND ranks GREATER 3)
            set(hosts 1 2)
        else()
            set(hosts 2 1)
        endif()
        list(TRANSFORM test_ENVIRONMENT PREPEND "-x;" OUTPUT_VARIABLE exports)
        weft_job_on_two_hosts(${job} ${hosts} ${exports} ${program} mixed ${ranks})
    else()
        weft_count_processes(processes ${shape} ${ranks})
        weft_job(${job} ${processes} ${CMAKE_CROSSCOMPILING_EMULATOR} ${program} ${shape} ${ranks})
        set_property(TEST ${job} APPEND PROPERTY ENVIRONMENT ${test_ENVIRONMENT})
    endif()
    if(shape STREQUAL "ucx")
        set_property(TEST ${job} APPEND PROPERTY ENVIRONMENT WEFT_TRANSPORT=ucx)
    endif()
    set_property(TEST ${job} PROPERTY LABELS ${shape} ${test_LABELS})
    if("huge" IN_LIST test_LABELS OR "long" IN_LIST test_LABELS)
        set_tests_properties(${job} PROPERTIES RUN_SERIAL ON TIMEOUT 600)
    endif()
endfunction()

include(pairs.cmake)

# weft_test(NAME [RANKS n...] [SHAPES shape...] [SOURCES file...] [ENVIRONMENT NAME=value...] [LABELS label...] [AS suffix])
# runs NAME.c in every shape, on 4 ranks unless RANKS says otherwise. AS names a further run of the same program.
# A test with the shapes "mixed" and "ucx" also gets the shape "hosts". The labels "huge" and "long" make a test run alone.
# They and the label "unsanitized" keep it from the sanitizers.
function(weft_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "AS" "RANKS;SHAPES;SOURCES;ENVIRONMENT;LABELS")
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    if(NOT TARGET ${folder}.${name})
        weft_program(${name} ${test_SOURCES})
    endif()
    if(NOT test_RANKS)
        set(test_RANKS 4)
    endif()
    if(NOT test_SHAPES)
        set(test_SHAPES processes threads mixed ucx)
    endif()
    if("mixed" IN_LIST test_SHAPES AND "ucx" IN_LIST test_SHAPES AND NOT "hosts" IN_LIST test_SHAPES)
        list(APPEND test_SHAPES hosts)
    endif()
    foreach(ranks ${test_RANKS})
        foreach(shape ${test_SHAPES})
            if(ranks GREATER 1 OR NOT shape STREQUAL "hosts")
                string(JOIN . job ${folder} ${name} ${test_AS} ${shape} ${ranks})
                weft_add_shape($<TARGET_FILE:${folder}.${name}> ${job} ${shape} ${ranks})
            endif()
        endforeach()
    endforeach()
    weft_add_pairs(${folder}.${name})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
