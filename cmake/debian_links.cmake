# CPack runs this on the staged package. It adds the few files under /usr, all with Weft in their names.

set(usr ${CPACK_TEMPORARY_DIRECTORY}/usr)
file(MAKE_DIRECTORY ${usr}/bin)
file(CREATE_LINK ${CPACK_PACKAGING_INSTALL_PREFIX}/bin/weft ${usr}/bin/weft SYMBOLIC)
foreach(wrapper mpicc mpicxx mpiexec)
    file(CREATE_LINK ${CPACK_PACKAGING_INSTALL_PREFIX}/bin/${wrapper} ${usr}/bin/${wrapper}.weft SYMBOLIC)
endforeach()
file(COPY ${CPACK_WEFT_PKG_CONFIG_FILE} DESTINATION ${usr}/share/pkgconfig)
