#include "loader/image.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { MOST_SEGMENTS = 64 };

size_t bare_length(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

char *bare_copy(char *to, const char *text)
{
    while (*text)
        *to++ = *text++;
    *to = '\0';
    return to;
}

uintptr_t auxiliary_value(const ElfW(auxv_t) * auxiliary, uintptr_t type)
{
    while (auxiliary->a_type != AT_NULL && auxiliary->a_type != type)
        auxiliary++;
    return auxiliary->a_type == type ? auxiliary->a_un.a_val : 0;
}

ElfW(Phdr) * image_segment(const struct image *image, ElfW(Word) type)
{
    for (int i = 0; image->segments && i < image->segment_count; i++)
        if (image->segments[i].p_type == type)
            return &image->segments[i];
    return NULL;
}

void *image_contents(const struct image *image, ElfW(Word) type)
{
    const ElfW(Phdr) *segment = image_segment(image, type);
    return segment ? (void *)(image->base + segment->p_vaddr) : NULL;
}

struct image image_of_process(const ElfW(auxv_t) * auxiliary)
{
    struct image image = {.segments = (ElfW(Phdr) *)auxiliary_value(auxiliary, AT_PHDR),
                          .segment_count = (int)auxiliary_value(auxiliary, AT_PHNUM)};
    const ElfW(Phdr) *table = image_segment(&image, PT_PHDR);
    image.base = table ? (uintptr_t)image.segments - table->p_vaddr : 0;
    return image;
}

static int map_segment(long file, const ElfW(Phdr) * segment, uintptr_t base, size_t page)
{
    int protection = PROT_READ;
    if (segment->p_flags & PF_W)
        protection |= PROT_WRITE;
    if (segment->p_flags & PF_X)
        protection |= PROT_EXEC;
    uintptr_t start = base + segment->p_vaddr, head = start % page;
    uintptr_t filled = start + segment->p_filesz, end = start + segment->p_memsz, blank = start - head;
    if (segment->p_filesz > 0) {
        int error = errno_of(SYSTEM_CALL(SYS_mmap, start - head, head + segment->p_filesz, protection,
                                         MAP_PRIVATE | MAP_FIXED, file, segment->p_offset - head));
        if (error)
            return error;
        blank = round_up(filled, page);
        for (uintptr_t place = filled; end > filled && place < blank; place++)
            *(volatile char *)place = 0;
    }
    if (end <= blank)
        return 0;
    return errno_of(SYSTEM_CALL(SYS_mmap, blank, end - blank, protection, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1));
}

/* Finds addresses for all segments, aligned as they ask. */
static int reserve(const ElfW(Phdr) segments[], int count, size_t page, uintptr_t *base)
{
    size_t alignment = page, start = SIZE_MAX, end = 0;
    for (int i = 0; i < count; i++) {
        if (segments[i].p_type != PT_LOAD)
            continue;
        alignment = max_size(alignment, segments[i].p_align);
        start = min_size(start, segments[i].p_vaddr);
        end = max_size(end, round_up(segments[i].p_vaddr + segments[i].p_memsz, page));
    }
    start -= start % alignment;
    long room = SYSTEM_CALL(SYS_mmap, 0, end - start + alignment - page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    *base = round_up((uintptr_t)room, alignment) - start;
    return errno_of(room);
}

static int map_file(long file, size_t page, struct image *image)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    // NOLINTBEGIN(clang-analyzer-core.*): it cannot see what the kernel fills in
    if (SYSTEM_CALL(SYS_pread64, file, &header, sizeof header, 0) != sizeof header || header.e_type != ET_DYN ||
        header.e_phnum > MOST_SEGMENTS)
        return ENOEXEC;
    long table_bytes = header.e_phnum * (long)sizeof *segments;
    if (SYSTEM_CALL(SYS_pread64, file, segments, table_bytes, header.e_phoff) != table_bytes)
        return ENOEXEC;
    int error = reserve(segments, header.e_phnum, page, &image->base);
    image->entry = image->base + header.e_entry;
    image->segment_count = header.e_phnum;
    for (const ElfW(Phdr) *segment = segments; !error && segment < segments + header.e_phnum; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        error = map_segment(file, segment, image->base, page);
        if (header.e_phoff - segment->p_offset < segment->p_filesz)
            image->segments = (ElfW(Phdr) *)(image->base + segment->p_vaddr + header.e_phoff - segment->p_offset);
    }
    // NOLINTEND(clang-analyzer-core.*)
    return error;
}

int image_map(const char *path, size_t page, struct image *image)
{
    long file = SYSTEM_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno_of(file);
    int error = map_file(file, page, image);
    SYSTEM_CALL(SYS_close, file);
    return error;
}

static size_t count_of(char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

static size_t text_bytes_of(char *const *words)
{
    size_t bytes = 0;
    for (; *words; words++)
        bytes += bare_length(*words) + 1;
    return bytes;
}

/* The count of arguments, two lists that end with NULL, and the auxiliary vector with AT_WEFT and AT_NULL. */
static size_t table_bytes_of(const struct start_frame *frame)
{
    size_t entries = 2;
    for (const ElfW(auxv_t) *entry = frame->auxiliary; entry->a_type != AT_NULL; entry++)
        entries++;
    return (3 + count_of(frame->arguments) + count_of(frame->environment) + 2 * entries) * sizeof(uintptr_t);
}

size_t start_frame_bytes(const struct start_frame *frame)
{
    return round_up(table_bytes_of(frame) + text_bytes_of(frame->arguments) + text_bytes_of(frame->environment), 16);
}

static uintptr_t *write_words(uintptr_t *table, char **text, char *const *words)
{
    for (; *words; words++) {
        *table++ = (uintptr_t)*text;
        *text = bare_copy(*text, *words) + 1;
    }
    *table++ = 0;
    return table;
}

static uintptr_t value_in(const struct start_frame *frame, const ElfW(auxv_t) * entry)
{
    switch (entry->a_type) {
    case AT_PHDR:
        return (uintptr_t)frame->program.segments;
    case AT_PHNUM:
        return (uintptr_t)frame->program.segment_count;
    case AT_ENTRY:
        return frame->program.entry;
    case AT_BASE:
        return frame->linker.base;
    case AT_RANDOM:
        return frame->random ? (uintptr_t)frame->random : entry->a_un.a_val;
    default:
        return entry->a_un.a_val;
    }
}

void start_frame_write(const struct start_frame *frame, void *stack)
{
    uintptr_t *table = stack;
    char *text = (char *)stack + table_bytes_of(frame);
    *table++ = count_of(frame->arguments);
    table = write_words(table, &text, frame->arguments);
    table = write_words(table, &text, frame->environment);
    for (const ElfW(auxv_t) *entry = frame->auxiliary; entry->a_type != AT_NULL; entry++) {
        *table++ = entry->a_type;
        *table++ = value_in(frame, entry);
    }
    *table++ = AT_WEFT;
    *table++ = (uintptr_t)frame->contract;
    *table++ = AT_NULL;
    *table = 0;
}

void image_run(const struct image *linker, void *stack)
{
#if defined(__x86_64__)
    __asm__ volatile("mov %0, %%rsp; xor %%ebp, %%ebp; xor %%edx, %%edx; jmp *%1"
                     :
                     : "D"(stack), "S"(linker->entry)
                     : "memory");
#elif defined(__aarch64__)
    register uintptr_t entry __asm__("x16") = linker->entry;
    __asm__ volatile("mov sp, %0; mov x29, xzr; mov x30, xzr; br %1" : : "r"(stack), "r"(entry) : "memory");
#endif
    __builtin_unreachable();
}
