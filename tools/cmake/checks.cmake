# The compiler's checks: WEFT_WARNINGS for the library and the tools, and a sanitizer for everything.

set(WEFT_WARNINGS -Wall -Wextra -Wconversion -Wstrict-prototypes -Wmissing-prototypes)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
    list(APPEND WEFT_WARNINGS -Wno-missing-field-initializers) # it takes a nested compound literal for a plain list
endif()
if(WEFT_STRICT)
    list(APPEND WEFT_WARNINGS -Werror)
endif()

string(TOLOWER "${WEFT_SANITIZE}" WEFT_SANITIZE)
if(WEFT_SANITIZE STREQUAL "address")
    set(sanitizer -fsanitize=address,undefined -fno-sanitize-recover=all)
elseif(WEFT_SANITIZE STREQUAL "thread")
    set(sanitizer -fsanitize=thread)
    add_compile_options($<$<C_COMPILER_ID:GNU>:-Wno-tsan>) # a note at every fence, which ThreadSanitizer ignores
elseif(WEFT_SANITIZE)
    message(FATAL_ERROR "WEFT_SANITIZE is \"${WEFT_SANITIZE}\"; it accepts address or thread.")
endif()
if(WEFT_SANITIZE)
    add_compile_options(${sanitizer} -O1 -g1 -fno-omit-frame-pointer -UNDEBUG)
    add_link_options(${sanitizer})
endif()
