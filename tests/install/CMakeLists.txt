# Each script here uses Weft as someone outside the checkout would.

# install_test(NAME [PROPERTY VALUE]...) runs NAME.sh in a folder of its own.
function(install_test name)
    add_test(NAME install.${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${name}.sh ${PROJECT_BINARY_DIR})
    set_tests_properties(install.${name} PROPERTIES TIMEOUT 180 SKIP_RETURN_CODE 77 LABELS "install;unsanitized" ${ARGN})
endfunction()

install_test(moved_tree FIXTURES_SETUP moved_tree)
foreach(name compiler_wrappers headers find_mpi find_weft modulefile pkg_config standard_abi)
    install_test(${name} FIXTURES_REQUIRED moved_tree)
endforeach()
foreach(name build_tree configure setup)
    install_test(${name})
endforeach()
foreach(name fetch_content debian_package)
    install_test(${name} TIMEOUT 600 RUN_SERIAL ON)
    set_property(TEST install.${name} APPEND PROPERTY LABELS long)
endforeach()
