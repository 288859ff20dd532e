# Every C file here is a program, built as bin/NAME. It checks its own result, and runs as a test in each shape.

# example_test(NAME SHAPE PROCESSES THREADS)
function(example_test name shape processes threads)
    if(openmp)
        set(program -env OMP_NUM_THREADS ${threads} $<TARGET_FILE:${name}>)
    else()
        set(program $<TARGET_FILE:${name}> ${threads})
    endif()
    if(shape STREQUAL "mixed")
        list(TRANSFORM program REPLACE "^${threads}$" 1 OUTPUT_VARIABLE single)
        list(APPEND program : -n 1 ${single})
    elseif(shape STREQUAL "ucx")
        list(PREPEND program -genv WEFT_TRANSPORT ucx)
    endif()
    if(shape STREQUAL "hosts")
        weft_job_on_two_hosts(examples.${name}.${shape} ${processes} 1 ${program})
    else()
        weft_job(examples.${name}.${shape} ${processes} ${program})
    endif()
    set_property(TEST examples.${name}.${shape} PROPERTY LABELS ${shape} ${openmp})
endfunction()

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE Weft::Weft Threads::Threads m)

    # OpenMP programs take their thread count from OMP_NUM_THREADS, and the others from their first argument.
    file(STRINGS ${source} openmp REGEX "#pragma omp")
    if(openmp)
        set(openmp openmp)
        target_link_libraries(${name} PRIVATE OpenMP::OpenMP_C)
    endif()

    if(BUILD_TESTING)
        example_test(${name} hybrid 2 2)
        example_test(${name} processes 3 1)
        example_test(${name} threads 1 4)
        example_test(${name} mixed 1 4) # and a second process of one thread
        example_test(${name} ucx 2 2)
        example_test(${name} hosts 2 2) # and a third process on the other host
    endif()
endforeach()

if(BUILD_TESTING)
    add_test(NAME examples.heat.restart COMMAND bash -ec [[
        rm -f heat.checkpoint
        OMP_NUM_THREADS=3 "$0" -n 2 "$1" 101 40 heat.checkpoint
        OMP_NUM_THREADS=4 "$0" -n 1 "$1" 101 90 heat.checkpoint]] ${WEFT_MPIEXEC} $<TARGET_FILE:heat>)
    set_tests_properties(examples.heat.restart PROPERTIES TIMEOUT 120 LABELS openmp
                         PASS_REGULAR_EXPRESSION "6 ranks.*matches.*going on from step 40.*4 ranks.*matches")
    weft_job(examples.surviving_heat.death 4 -survive $<TARGET_FILE:surviving_heat>)
    set_tests_properties(examples.surviving_heat.death PROPERTIES PASS_REGULAR_EXPRESSION "3 of 4 ranks.*every cell matches")
endif()

if(TARGET weft-fortran)
    weft_fortran_program(ring ${PROJECT_BINARY_DIR}/bin/ring SOURCES ring.f90 OPTIONS -fopenmp)
    if(BUILD_TESTING)
        weft_job(examples.ring.hybrid 2 -env OMP_NUM_THREADS 2 ${PROJECT_BINARY_DIR}/bin/ring)
        set_tests_properties(examples.ring.hybrid PROPERTIES LABELS openmp PASS_REGULAR_EXPRESSION "arrived, on 4 ranks")
    endif()
endif()
