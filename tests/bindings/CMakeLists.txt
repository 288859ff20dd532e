weft_test(fortran_handles_come_back RANKS 1 SHAPES processes)

# fortran_test(NAME PROCESSES ARGUMENT...) takes the further arguments of weft_fortran_program().
function(fortran_test name processes)
    set(program ${PROJECT_BINARY_DIR}/tests/bin/bindings.${name})
    weft_fortran_program(bindings.${name} ${program} OPTIONS -ffree-line-length-none ${ARGN})
    weft_job(bindings.${name} ${processes} ${program})
    set_tests_properties(bindings.${name} PROPERTIES LABELS "fortran;unsanitized")
endfunction()

if(TARGET weft-fortran)
    fortran_test(older_interfaces_work 3 SOURCES older_interfaces_work.F90 OPTIONS -w)
    fortran_test(sections_have_gaps 3 SOURCES sections_have_gaps.f90)
    fortran_test(sections_keep_other_writes 3 SOURCES sections_keep_other_writes.F90)
    fortran_test(sections_work_in_a_session 2 SOURCES sections_work_in_a_session.F90)
    fortran_test(components_are_not_copied 1 SOURCES components_are_not_copied.F90)
    add_library(bindings.heap_bytes OBJECT heap_bytes.c)
    set_target_properties(bindings.heap_bytes PROPERTIES POSITION_INDEPENDENT_CODE ON)
    fortran_test(callbacks_arrive 1 SOURCES callbacks_arrive.F90 OBJECTS bindings.heap_bytes)
    add_subdirectory(every_row)

    weft_fortran_command(mpifort)
    add_test(NAME bindings.kinds_are_served_or_refused COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/kinds_are_served_or_refused.sh
             ${mpifort} -ffree-line-length-none)
    set_tests_properties(bindings.kinds_are_served_or_refused PROPERTIES LABELS "fortran;unsanitized")
endif()

if(TARGET weft-chooser)
    foreach(abi mpich openmpi)
        add_test(NAME bindings.${abi}_binaries_run COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/other_binaries_run.sh ${PROJECT_BINARY_DIR} ${abi})
        set_tests_properties(bindings.${abi}_binaries_run PROPERTIES TIMEOUT 120 SKIP_RETURN_CODE 77 LABELS unsanitized)
    endforeach()
endif()
