#include "loader/facade.h"

#include "base/error.h"
#include "base/memory.h"
#include "loader/image.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_ENTRIES = 12, MOST_SEGMENTS = 4 };

/* All of the file is one writable segment, of which a rank changes only the first page. */
struct file_head {
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[MOST_SEGMENTS];
    ElfW(Dyn) dynamic[MOST_ENTRIES];
};

struct draft {
    struct file_head head;
    int entry_count;
    char *contents; /* the head's place is left blank */
    size_t bytes;
};

static uintptr_t *bases;
static size_t base_count;

/* Gives the offset. Without `data`, the bytes are zero. */
static size_t append(struct draft *draft, const void *data, size_t bytes)
{
    size_t end = max_size(draft->bytes, sizeof draft->head), offset = round_up(end, CACHE_LINE);
    draft->contents = reallocate(draft->contents, offset + bytes, 1);
    memset(draft->contents + end, 0, offset + bytes - end);
    if (data)
        memcpy(draft->contents + offset, data, bytes);
    draft->bytes = offset + bytes;
    return offset;
}

static void add_entry(struct draft *draft, ElfW(Sxword) tag, size_t value)
{
    draft->head.dynamic[draft->entry_count++] = (ElfW(Dyn)){tag, {value}};
}

/* The string table has no end that anybody checks, so a name may lie anywhere after its start. */
static void add_name(struct draft *draft, ElfW(Sxword) tag, const char *name)
{
    size_t strings = dynamic_entry(draft->head.dynamic, DT_STRTAB)->d_un.d_val;
    add_entry(draft, tag, append(draft, name, strlen(name) + 1) - strings);
}

static void add_segment(struct draft *draft, ElfW(Word) type, size_t offset, size_t bytes, size_t alignment)
{
    draft->head.segments[draft->head.header.e_phnum++] =
        (ElfW(Phdr)){type, PF_R | PF_W, offset, offset, offset, bytes, bytes, alignment};
}

char *path_of_descriptor(int descriptor)
{
    char process[16] = "", path[64];
    if (readlink("/proc/self", process, sizeof process - 1) < 0) /* which may count differently from getpid() */
        die("thread ranks need /proc, which cannot be read: %s", strerror(errno));
    snprintf(path, sizeof path, "/proc/%s/fd/%d", process, descriptor);
    return duplicate_text(path);
}

static char *publish(struct draft *draft)
{
    extern const ElfW(Ehdr) __ehdr_start; // NOLINT(bugprone-reserved-identifier): the host's own
    ElfW(Ehdr) *header = &draft->head.header;
    add_segment(draft, PT_LOAD, 0, draft->bytes, (size_t)getpagesize());
    add_segment(draft, PT_DYNAMIC, offsetof(struct file_head, dynamic), sizeof draft->head.dynamic, sizeof(void *));
    add_segment(draft, PT_GNU_STACK, 0, 0, 1);
    memcpy(header->e_ident, __ehdr_start.e_ident, sizeof header->e_ident);
    header->e_type = ET_DYN;
    header->e_machine = __ehdr_start.e_machine;
    header->e_version = EV_CURRENT;
    header->e_ehsize = sizeof *header;
    header->e_phoff = offsetof(struct file_head, segments);
    header->e_phentsize = sizeof(ElfW(Phdr));
    memcpy(draft->contents, &draft->head, sizeof draft->head);

    int file = memfd_create("facade", MFD_CLOEXEC);
    if (file < 0 || write(file, draft->contents, draft->bytes) != (ssize_t)draft->bytes)
        die("cannot make a file in memory for the thread ranks: %s; check ulimit -n and -f", strerror(errno));
    free(draft->contents);
    return path_of_descriptor(file);
}

/* Copies the hash table, which is the only thing that tells how many symbols there are. */
static size_t add_hash_table(struct draft *draft, const struct link_map *library)
{
    if (!object_table(library, DT_GNU_HASH)) {
        const uint32_t *words = object_table(library, DT_HASH);
        add_entry(draft, DT_HASH, append(draft, words, (2 + (size_t)words[0] + words[1]) * sizeof *words));
        return words[1];
    }
    struct hash_table table = object_hash_table(library);
    size_t last = 0;
    for (uint32_t bucket = 0; bucket < table.bucket_count; bucket++)
        last = max_size(last, table.buckets[bucket]);
    while (last && !(table.chains[last - table.first_hashed] & 1))
        last++;
    size_t count = last ? last + 1 : table.first_hashed;
    size_t words = (size_t)(table.chains - table.start) + count - table.first_hashed;
    add_entry(draft, DT_GNU_HASH, append(draft, table.start, words * sizeof *table.start));
    return count;
}

static void add_versions(struct draft *draft, const struct link_map *library, size_t symbol_count)
{
    const char *first = object_table(library, DT_VERDEF);
    if (!first)
        return;
    const ElfW(Verdef) *last = (const ElfW(Verdef) *)first;
    while (last->vd_next)
        last = (const ElfW(Verdef) *)((const char *)last + last->vd_next);
    size_t bytes = (size_t)((const char *)last - first) + last->vd_aux + last->vd_cnt * sizeof(ElfW(Verdaux));
    add_entry(draft, DT_VERDEF, append(draft, first, bytes));
    add_entry(draft, DT_VERSYM, append(draft, object_table(library, DT_VERSYM), symbol_count * sizeof(ElfW(Versym))));
}

static void redirect(struct draft *draft, ElfW(Sym) * symbol, const struct link_map *library, bool variables_are_own)
{
    int type = ELF64_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
        return;
    if (type == STT_TLS) { /* a rank's dynamic linker could not reach it, and will say that it is missing */
        symbol->st_shndx = SHN_UNDEF;
        symbol->st_value = 0;
    } else if (type == STT_OBJECT && variables_are_own) {
        symbol->st_value = append(draft, NULL, symbol->st_size);
    } else {
        symbol->st_shndx = SHN_ABS;
        symbol->st_value += library->l_addr;
    }
}

char *facade_of(const struct link_map *library, bool variables_are_own)
{
    struct draft draft = {0};
    size_t count = add_hash_table(&draft, library);
    ElfW(Sym) *symbols = allocate_zeroed(count, sizeof *symbols);
    memcpy(symbols, object_table(library, DT_SYMTAB), count * sizeof *symbols);
    for (size_t i = 0; i < count; i++)
        redirect(&draft, &symbols[i], library, variables_are_own);
    add_entry(&draft, DT_SYMTAB, append(&draft, symbols, count * sizeof *symbols));
    free(symbols);
    add_versions(&draft, library, count);

    const char *strings = object_table(library, DT_STRTAB);
    size_t string_bytes = dynamic_entry(library->l_ld, DT_STRSZ)->d_un.d_val;
    add_entry(&draft, DT_STRTAB, append(&draft, strings, string_bytes));
    add_entry(&draft, DT_STRSZ, string_bytes);
    const ElfW(Dyn) *soname = dynamic_entry(library->l_ld, DT_SONAME);
    add_name(&draft, DT_SONAME, soname ? strings + soname->d_un.d_val : basename(library->l_name));

    bases = reallocate(bases, base_count + 1, sizeof *bases);
    bases[base_count++] = library->l_addr;
    return publish(&draft);
}

char *facade_front(size_t overlay_bytes, const char *facade, const char *rank_library)
{
    static const uint32_t empty_hash_table[] = {1, 1, 0, 0};
    struct draft draft = {0};
    add_segment(&draft, PT_TLS, append(&draft, NULL, overlay_bytes), overlay_bytes, CACHE_LINE);
    add_entry(&draft, DT_HASH, append(&draft, empty_hash_table, sizeof empty_hash_table));
    add_entry(&draft, DT_SYMTAB, append(&draft, NULL, sizeof(ElfW(Sym))));
    add_entry(&draft, DT_STRTAB, append(&draft, "", 1));
    add_entry(&draft, DT_STRSZ, 1);
    if (facade) {
        add_name(&draft, DT_SONAME, MPI_SONAME);
        add_name(&draft, DT_NEEDED, facade);
    }
    add_name(&draft, DT_NEEDED, rank_library);
    return publish(&draft);
}

bool facade_exists(uintptr_t base)
{
    for (size_t i = 0; i < base_count; i++)
        if (bases[i] == base)
            return true;
    return false;
}
