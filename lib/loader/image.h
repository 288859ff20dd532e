/* What the kernel does for exec, within the address space that exists. None of this uses the C library, for it also
 * runs before that is set up, and on a task that has no thread-local variables yet. */
#pragma once

#include "loader/contract.h"
#include "loader/object.h"
#include "loader/system_call.h"

size_t bare_length(const char *text);
char *bare_copy(char *to, const char *text); /* gives the place of the final zero */

/* An ELF file in memory. */
struct image {
    uintptr_t base, entry;
    ElfW(Phdr) * segments;
    int segment_count;
};

/* The value of an entry, or 0. */
uintptr_t auxiliary_value(const ElfW(auxv_t) * auxiliary, uintptr_t type);

/* The program that the kernel mapped. It lacks an entry. */
struct image image_of_process(const ElfW(auxv_t) * auxiliary);

/* Maps a position-independent file, and gives 0 or an errno. */
int image_map(const char *path, size_t page, struct image *image);

/* Each gives NULL if there is none. */
ElfW(Phdr) * image_segment(const struct image *image, ElfW(Word) type);
void *image_contents(const struct image *image, ElfW(Word) type);

/* What a program finds on its stack at its start. */
struct start_frame {
    struct image program, linker;
    char *const *arguments;
    char *const *environment;
    const ElfW(auxv_t) * auxiliary; /* the kernel's; what it says of the two images is replaced */
    const void *random;             /* in place of the bytes of AT_RANDOM, unless NULL */
    const void *contract;           /* the value of AT_WEFT */
};

size_t start_frame_bytes(const struct start_frame *frame);

/* Writes the frame, with copies of its strings, to that many bytes at `stack`, which is aligned to 16. */
void start_frame_write(const struct start_frame *frame, void *stack);

_Noreturn void image_run(const struct image *linker, void *stack);
