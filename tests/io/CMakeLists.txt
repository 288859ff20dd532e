foreach(name
        every_form_moves_the_right_bytes
        files_describe_themselves
        pipes_and_terminals_are_files
        representations_convert
        shared_pointers_and_atomic_mode_hold
        strided_views_match_a_model
        unseen_failures_lose_nothing)
    weft_test(${name} SOURCES scratch.c)
endforeach()
weft_test(strided_views_match_a_model SHAPES threads RANKS 1 7)

# These stand in for functions of the C library, for the whole process.
weft_test(a_rank_may_lack_a_thread SOURCES scratch.c SHAPES processes threads ucx LABELS unsanitized)
weft_test(nfs_writes_hold_locks SOURCES scratch.c SHAPES processes threads LABELS unsanitized)
weft_test(sparse_reads_skip_the_gaps SOURCES scratch.c SHAPES threads RANKS 2 4 LABELS unsanitized)
weft_test(failures_reach_every_rank SOURCES scratch.c SHAPES processes threads LABELS unsanitized)
weft_test(writes_are_large_and_in_the_background SOURCES scratch.c SHAPES threads LABELS unsanitized)

weft_program(lost_writes_are_told)
weft_job(io.lost_writes_are_told 1 $<TARGET_FILE:io.lost_writes_are_told>)
set(told "^")
foreach(cause "folder/first" "folder/second" "No space" "No space")
    string(APPEND told "weft[^\n]*data was not written: MPI_File_write: [^\n]*${cause}[^\n]*\n" "weft[^\n]* 2 more calls [^\n]*\n")
endforeach()
set_tests_properties(io.lost_writes_are_told PROPERTIES PASS_REGULAR_EXPRESSION "${told}still here\n$")
