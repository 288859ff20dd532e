# The three programs of thread ranks; contract.h says what each does. None has a sanitizer, which would not follow them.
set_property(DIRECTORY PROPERTY COMPILE_OPTIONS ${WEFT_DEFAULT_OPTIMISATION})
set_property(DIRECTORY PROPERTY LINK_OPTIONS "")

add_library(weft-loader SHARED takeover.c image.c)
target_compile_options(weft-loader PRIVATE -ffreestanding -fno-stack-protector -U_FORTIFY_SOURCE)

add_library(weft-rank SHARED inside.c inside_memory.c inside_time.c)
target_link_options(weft-rank PRIVATE LINKER:-z,initfirst)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64") # two mappings for each rank, in place of five
    target_link_options(weft-rank PRIVATE LINKER:-z,noseparate-code,-z,norelro)
endif()

add_executable(weft-host
    capacity.c claims.c debugger.c deputy.c descriptors.c environment.c facade.c host.c image.c launch.c libraries.c linker_calls.c output.c
    overlay.c process_calls.c service.c shares.c supervisor.c ../base/direct_syscall.c ../base/error.c ../base/memory.c)
set_target_properties(weft-host PROPERTIES ENABLE_EXPORTS ON SKIP_BUILD_RPATH ON)
target_compile_options(weft-host PRIVATE -fPIE -U_FORTIFY_SOURCE)
target_link_options(weft-host PRIVATE -pie LINKER:--wrap=main)
target_link_libraries(weft-host PRIVATE weft PkgConfig::HWLOC PkgConfig::UCX)

foreach(target weft-loader weft-rank weft-host)
    set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weft RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/weft)
    target_include_directories(${target} PRIVATE .. ${PROJECT_SOURCE_DIR}/include)
    target_compile_options(${target} PRIVATE ${WEFT_WARNINGS} "$<$<CONFIG:>:-O2>")
    target_link_options(${target} PRIVATE LINKER:-z,now)
    target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
    install(TARGETS ${target} DESTINATION lib/weft)
endforeach()
