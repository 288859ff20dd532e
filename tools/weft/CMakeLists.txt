# The command compiles in the few library sources it shares, so it runs without UCX, PMIx or the library itself.
include(GNUInstallDirs)

set(base ${PROJECT_SOURCE_DIR}/lib/base)
add_executable(weft-command
    main.c grid.c text.c choices_list.c run.c settings_list.c
    fifos.c jobs.c layout.c picture.c plan.c segment_view.c snapshot.c topology.c
    explore.c seeded_run.c
    wait_graph.c why.c why_hosts.c why_json.c why_text.c
    blame.c comparison.c findings.c page.c profile.c profile_file.c report.c top.c
    ${PROJECT_SOURCE_DIR}/lib/watch/source_line.c ${PROJECT_SOURCE_DIR}/lib/watch/function_name.c
    ${PROJECT_SOURCE_DIR}/lib/watch/function_index.c ${PROJECT_SOURCE_DIR}/lib/watch/file_mappings.c
    ${base}/error.c ${base}/memory.c ${base}/settings.c ${base}/table.c ${base}/text.c
    ${PROJECT_SOURCE_DIR}/lib/coll/choices.c
    ${PROJECT_SOURCE_DIR}/lib/transfer/ways.c ${PROJECT_SOURCE_DIR}/lib/watch/counters.c)
set_target_properties(weft-command PROPERTIES OUTPUT_NAME weft)
target_include_directories(weft-command PRIVATE ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(weft-command PRIVATE PROJECT_VERSION="${PROJECT_VERSION}")
target_link_libraries(weft-command PRIVATE PkgConfig::HWLOC PkgConfig::JANSSON PkgConfig::DW m Threads::Threads ${CMAKE_DL_LIBS})

install(TARGETS weft-command)
install(FILES weft.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME weft)
