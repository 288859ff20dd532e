# Every row of tools/bindings/calls.table, through each of Fortran's three bindings.
set(generated ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB generator ${PROJECT_SOURCE_DIR}/tools/bindings/*.*)
find_package(Python3 COMPONENTS Interpreter REQUIRED)
add_custom_command(OUTPUT stubs.c header.inc module.inc f08.inc VERBATIM
                   DEPENDS generate.py ${generator} ${PROJECT_SOURCE_DIR}/include/mpi.h ${PROJECT_SOURCE_DIR}/include/mpix.h
                   COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${generated})
add_library(bindings.spy OBJECT spy.c ${generated}/stubs.c)
target_include_directories(bindings.spy PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_compile_options(bindings.spy PRIVATE -O0)
set_target_properties(bindings.spy PROPERTIES POSITION_INDEPENDENT_CODE ON)

set(bindings header module f08)
set(numbers 1 2 3)
foreach(binding number IN ZIP_LISTS bindings numbers)
    fortran_test(every_row.${binding} 3 SOURCES views.F90 OBJECTS bindings.spy
                 OPTIONS -DBINDING=${number} -I${generated})
endforeach()
