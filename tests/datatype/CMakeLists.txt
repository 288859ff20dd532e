weft_test(copies_at_every_distance RANKS 1 SHAPES processes)
foreach(name
        bad_input_is_refused
        bounds_follow_the_standard
        decoding_returns_the_arguments
        element_counts_see_partial_types
        external32_is_portable
        operations_apply_to_their_types
        predefined_types_match_the_compiler
        user_operations_see_every_element)
    weft_test(${name} SHAPES processes threads RANKS 2)
endforeach()
weft_test(random_types_match_their_maps SHAPES processes threads RANKS 2 SOURCES type_map.c)
weft_test(random_types_travel_whole RANKS 2 SOURCES type_map.c)
weft_test(strides_of_every_width_arrive RANKS 2)
weft_test(types_outlive_their_handles RANKS 2)
