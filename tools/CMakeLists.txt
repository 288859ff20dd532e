# Each folder here that has a CMakeLists.txt is a program.
add_compile_options(${WEFT_WARNINGS})

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
endforeach()
