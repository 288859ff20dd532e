foreach(name
        every_form_moves_the_right_bytes
        files_describe_themselves
        representations_convert
        shared_pointers_and_atomic_mode_hold
        strided_views_match_a_model)
    weft_test(${name} SOURCES scratch.c)
endforeach()
weft_test(strided_views_match_a_model SHAPES threads RANKS 1 7)

# These two stand in for pwrite() and fsync(), for the whole process.
weft_test(failures_reach_every_rank SOURCES scratch.c SHAPES processes threads LABELS unsanitized)
weft_test(writes_are_large_and_in_the_background SOURCES scratch.c SHAPES threads LABELS unsanitized)

weft_program(lost_writes_are_told)
weft_job(io.lost_writes_are_told 1 $<TARGET_FILE:io.lost_writes_are_told>)
set_tests_properties(io.lost_writes_are_told PROPERTIES PASS_REGULAR_EXPRESSION
                     "^weft[^\n]*data was not written: MPI_File_write: [^\n]*MPI_File_open failed[^\n]*\nstill here\n$")
