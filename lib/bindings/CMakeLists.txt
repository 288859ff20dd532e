# The Fortran library and the stand-ins for other MPIs. All are generated from tools/bindings/calls.table.

find_package(Python3 3.10 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
    message(WARNING "Without Python 3.10 there are no Fortran bindings, and no libraries for MPICH's and Open MPI's ABIs.")
    return()
endif()

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(GLOB generator ${PROJECT_SOURCE_DIR}/tools/bindings/*.*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator} language.f90 ${PROJECT_SOURCE_DIR}/include/mpix.h)
execute_process(COMMAND ${Python3_EXECUTABLE} -B ${PROJECT_SOURCE_DIR}/tools/bindings/generate.py ${generated} COMMAND_ERROR_IS_FATAL ANY)

# weft_binding(TARGET DIALECT SOURCE...) makes the library of a dialect of tools/bindings/dialects.py.
function(weft_binding target dialect)
    add_library(${target} SHARED ${generated}/${dialect}/calls.c ${ARGN}
                attributes.c closure.c datatypes.c fortran.c fortran_texts.c generalized.c lengths.c relays.c representations.c
                ../base/error.c ../base/memory.c ../base/table.c)
    target_compile_definitions(${target} PRIVATE WEFT_DIALECT="bindings/${dialect}_dialect.h")
    set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden)
    target_include_directories(${target} PRIVATE .. ${generated} ${PROJECT_SOURCE_DIR}/include)
    target_compile_options(${target} PRIVATE ${WEFT_WARNINGS} -fno-plt)
    target_link_libraries(${target} PRIVATE Threads::Threads)
endfunction()

# weft_stand_in(DIALECT NAMES soname... SOURCES file...) makes a library for each name, as runtime/other_abis.h lists
# them. The first has all the code, and the others only answer to their names. lib/weft/DIALECT has links by those names.
file(CONFIGURE OUTPUT ${generated}/empty.c CONTENT "typedef int nothing;\n")
function(weft_stand_in dialect)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "" "NAMES;SOURCES")
    set(folder ${PROJECT_BINARY_DIR}/lib/weft)
    file(MAKE_DIRECTORY ${folder}/${dialect})
    list(GET given_NAMES 0 first)
    foreach(name ${given_NAMES})
        if(name STREQUAL first)
            set(target weft-${dialect})
            weft_binding(${target} ${dialect} ${given_SOURCES} ${dialect}_library.c ${dialect}_extensions.c ${dialect}_sentinels.c
                         sanitizer_options.c stand_in.c ${generated}/targets.c ${generated}/${dialect}/modules.c)
            target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
            add_dependencies(${target} weft)
            file(CREATE_LINK ${name} ${folder}/${dialect}/libmpi.so SYMBOLIC)
        else()
            set(target weft-as-${name})
            add_library(${target} SHARED ${generated}/empty.c)
            target_link_options(${target} PRIVATE LINKER:--no-as-needed $<TARGET_FILE:weft-${dialect}>)
            add_dependencies(${target} weft-${dialect})
        endif()
        set_target_properties(${target} PROPERTIES PREFIX libweft-as- OUTPUT_NAME ${name} SUFFIX "" NO_SONAME ON LIBRARY_OUTPUT_DIRECTORY ${folder})
        target_compile_options(${target} PRIVATE -fno-sanitize=all) # the chooser loads them into any program
        target_link_options(${target} PRIVATE -fno-sanitize=all LINKER:-soname,${name},-z,nodelete)
        file(CREATE_LINK ../libweft-as-${name} ${folder}/${dialect}/${name} SYMBOLIC)
        add_dependencies(weft-chooser ${target})
        install(TARGETS ${target} LIBRARY DESTINATION lib/weft)
    endforeach()
    install(DIRECTORY ${folder}/${dialect} DESTINATION lib/weft)
endfunction()

# It is preloaded into any program, so it has no sanitizer. Its dlopen() must end in a jump.
add_library(weft-chooser SHARED chooser.c mpich_sentinels.c openmpi_sentinels.c sanitizer_options.c)
set_target_properties(weft-chooser PROPERTIES COMPILE_OPTIONS "${WEFT_WARNINGS};-O2" LINK_OPTIONS LINKER:-z,initfirst
                      C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weft)
target_include_directories(weft-chooser PRIVATE ..)
target_link_libraries(weft-chooser PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS weft-chooser LIBRARY DESTINATION lib/weft)

weft_stand_in(mpich NAMES libmpi.so.12 libmpich.so.12 libmpifort.so.12 libmpichfort.so.12
              SOURCES descriptor.c refusal.c section_copy.c sections.c)
weft_stand_in(openmpi NAMES libmpi.so.40 libmpi_mpifh.so.40 libmpi_usempi_ignore_tkr.so.40 libmpi_usempif08.so.40
                            libmpi_mpifh-gfortran.so.40 libmpi_usempi_ignore_tkr-gfortran.so.40 libmpi_usempif08-gfortran.so.40
              SOURCES openmpi_texts.c)

# The modules are compiled by a plain command, so that a project which fetches Weft need not have Fortran enabled.
find_program(WEFT_GFORTRAN NAMES ${CMAKE_Fortran_COMPILER} $ENV{FC} gfortran DOC "The compiler of the Fortran modules")
if(WEFT_GFORTRAN)
    execute_process(COMMAND ${WEFT_GFORTRAN} --version OUTPUT_VARIABLE fortran_version ERROR_QUIET)
endif()
if(NOT fortran_version MATCHES "GNU Fortran")
    message(STATUS "Found no gfortran, so there are no Fortran bindings")
    return()
endif()

# c_descriptor.h says what differs.
execute_process(COMMAND ${WEFT_GFORTRAN} -dumpversion OUTPUT_VARIABLE fortran_release OUTPUT_STRIP_TRAILING_WHITESPACE)
set(module_source modules.f90)
if(fortran_release VERSION_LESS 12)
    set(module_source modules_before_12.f90)
endif()

# weft_fortran_library(TARGET DIALECT LIBRARY name EXPORT name INCLUDE folder [OPTIONS option...] [SOURCES file...])
# mpifort takes the declarations in the folder's wide-real/ when an option widens the default REAL.
function(weft_fortran_library target dialect)
    cmake_parse_arguments(PARSE_ARGV 2 given "" "LIBRARY;EXPORT;INCLUDE" "OPTIONS;SOURCES")
    set(include ${PROJECT_BINARY_DIR}/${given_INCLUDE})
    set(modules mpi.mod mpi_f08.mod mpix.mod mpix_f08.mod mpi_ext.mod mpi_f08_ext.mod mpi_types.mod mpi_language.mod)
    list(TRANSFORM modules PREPEND ${include}/wide-real/ OUTPUT_VARIABLE wide_modules)
    list(TRANSFORM modules PREPEND ${include}/)
    foreach(header mpif.h wide-real/mpif.h)
        configure_file(${generated}/${dialect}/${header} ${include}/${header} COPYONLY)
    endforeach()

    set(source ${generated}/${dialect}/${module_source})
    set(compile_modules ${WEFT_GFORTRAN} -ffree-line-length-none ${given_OPTIONS} ${source})
    add_custom_command(OUTPUT ${dialect}_modules.o BYPRODUCTS ${modules} ${wide_modules} DEPENDS ${source} VERBATIM
                       COMMAND ${compile_modules} -J ${include} -O2 -fPIC -c -o ${dialect}_modules.o
                       COMMAND ${compile_modules} -J ${include}/wide-real -fdefault-real-8 -fsyntax-only)

    weft_binding(${target} ${dialect} ${given_SOURCES} c_descriptor.c descriptor.c extensions.c fortran_library.c refusal.c
                 section_copy.c sections.c ${generated}/${dialect}/sizes.c ${CMAKE_CURRENT_BINARY_DIR}/${dialect}_modules.o)
    add_library(Weft::${given_EXPORT} ALIAS ${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${given_LIBRARY} SOVERSION 1 EXPORT_NAME ${given_EXPORT}
                          INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${include}> $<INSTALL_INTERFACE:${given_INCLUDE}>)
    target_link_libraries(${target} PUBLIC weft)

    install(TARGETS ${target} EXPORT Weft LIBRARY DESTINATION lib)
    install(FILES ${modules} ${include}/mpif.h DESTINATION ${given_INCLUDE})
    install(FILES ${wide_modules} ${include}/wide-real/mpif.h DESTINATION ${given_INCLUDE}/wide-real)
endfunction()

weft_fortran_library(weft-fortran standard LIBRARY mpifort_abi EXPORT Fortran INCLUDE include)
if(NOT WEFT_SANITIZE) # no test of it runs under one
    weft_fortran_library(weft-fortran-integer8 integer8 LIBRARY mpifort_abi_integer8 EXPORT FortranInteger8
                         INCLUDE include/integer8 OPTIONS -fdefault-integer-8 SOURCES narrowing.c)
    set_source_files_properties(${generated}/integer8/calls.c PROPERTIES COMPILE_OPTIONS -Wno-conversion) # it checks first
    add_dependencies(weft-fortran weft-fortran-integer8) # so that mpifort has both
endif()

foreach(wrapper mpifort mpif90 mpif77)
    configure_file(${PROJECT_SOURCE_DIR}/tools/mpicc ${PROJECT_BINARY_DIR}/bin/${wrapper} COPYONLY)
    install(PROGRAMS ${PROJECT_SOURCE_DIR}/tools/mpicc DESTINATION bin RENAME ${wrapper})
endforeach()

# Gives mpifort with this build's compiler and the linker's flags, which hold any sanitizer.
function(weft_fortran_command variable)
    get_directory_property(options LINK_OPTIONS)
    separate_arguments(flags UNIX_COMMAND "${CMAKE_EXE_LINKER_FLAGS}")
    set(${variable} ${PROJECT_BINARY_DIR}/bin/mpifort -fc=${WEFT_GFORTRAN} ${options} ${flags} PARENT_SCOPE)
endfunction()

# weft_fortran_program(TARGET FILE SOURCES file... [OBJECTS library] [OPTIONS option...]) builds a test or an example
# with mpifort.
function(weft_fortran_program target file)
    cmake_parse_arguments(PARSE_ARGV 2 program "" "OBJECTS" "SOURCES;OPTIONS")
    list(TRANSFORM program_SOURCES PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
    if(program_OBJECTS)
        list(APPEND program_SOURCES $<TARGET_OBJECTS:${program_OBJECTS}>)
    endif()
    weft_fortran_command(mpifort)
    add_custom_command(OUTPUT ${file} DEPENDS weft-fortran ${program_OBJECTS} ${program_SOURCES} VERBATIM COMMAND_EXPAND_LISTS
                       COMMAND ${mpifort} ${program_OPTIONS} ${program_SOURCES} -o ${file})
    add_custom_target(${target} ALL DEPENDS ${file})
endfunction()
