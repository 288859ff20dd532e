# CPack runs this on the staged package. It adds the few files under /usr, all with Weft in their names.

set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)

# link_in_usr(FILE SUFFIX)
function(link_in_usr file suffix)
    get_filename_component(folder ${file} DIRECTORY)
    file(MAKE_DIRECTORY ${usr}/${folder})
    file(CREATE_LINK ${CPACK_PACKAGING_INSTALL_PREFIX}/${file} ${usr}/${file}${suffix} SYMBOLIC)
endfunction()

foreach(file bin/weft share/man/man1/weft.1 share/bash-completion/completions/weft)
    link_in_usr(${file} "")
endforeach()
foreach(wrapper mpicc mpicxx mpic++ mpifort mpif90 mpif77 mpiexec mpirun)
    if(EXISTS ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/bin/${wrapper})
        link_in_usr(bin/${wrapper} .weft)
    endif()
endforeach()
file(COPY ${CPACK_WEFT_PKG_CONFIG_FILE} DESTINATION ${usr}/share/pkgconfig)
