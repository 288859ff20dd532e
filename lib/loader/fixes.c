#include "loader/fixes.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

#if defined(__x86_64__)
enum { RELATIVE = R_X86_64_RELATIVE, ABSOLUTE = R_X86_64_64, COPY = R_X86_64_COPY, TWO_WORDS = R_X86_64_TLSDESC };
#elif defined(__aarch64__)
enum {
    RELATIVE = R_AARCH64_RELATIVE,
    ABSOLUTE = R_AARCH64_ABS64,
    COPY = R_AARCH64_COPY,
    TWO_WORDS = R_AARCH64_TLSDESC
};
#endif

enum { PACKED_SIZE_TAG = 35, PACKED_TAG = 36 }; /* DT_RELRSZ and DT_RELR, which older headers lack */

static struct fix *add(struct object *object, uintptr_t place, uintptr_t value, size_t copied_bytes)
{
    if ((object->fix_count & (object->fix_count - 1)) == 0)
        object->fixes = reallocate(object->fixes, 2 * object->fix_count + 1, sizeof *object->fixes);
    object->fixes[object->fix_count] = (struct fix){place, value, false, copied_bytes};
    return &object->fixes[object->fix_count++];
}

static uintptr_t word_at(uintptr_t place)
{
    uintptr_t word;
    memcpy(&word, (const void *)place, sizeof word);
    return word;
}

/* The original's constructors may have changed such a word since it was bound, so its symbol is looked up. */
static uintptr_t bind_variable(const struct object *object, const ElfW(Sym) * symbol, const char *name,
                               const ElfW(Rela) * relocation)
{
    uintptr_t place = object->base + relocation->r_offset;
    const ElfW(Phdr) *constant = object_segment(object, PT_GNU_RELRO);
    if (constant && relocation->r_offset - constant->p_vaddr < constant->p_memsz)
        return word_at(place);
    if (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL || ELF64_ST_VISIBILITY(symbol->st_other) != STV_DEFAULT)
        return object->base + symbol->st_value + (uintptr_t)relocation->r_addend;
    void *found = dlsym(RTLD_DEFAULT, name);
    if (!found)
        found = dlsym(dlopen(object->index > 0 ? object->path : NULL, RTLD_NOW | RTLD_NOLOAD), name);
    return found ? (uintptr_t)found + (uintptr_t)relocation->r_addend : word_at(place);
}

/* Where the program got its own copy of a library's variable from. */
static uintptr_t source_of_variable(const char *name, uintptr_t place)
{
    uintptr_t source = (uintptr_t)dlsym(RTLD_NEXT, name);
    return object_around(source) && object_around(source)->is_private ? source : place;
}

static void add_relocation(struct object *object, const ElfW(Rela) * relocation,
                           const struct redirection redirections[])
{
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)object_address(object, DT_SYMTAB) + ELF64_R_SYM(relocation->r_info);
    const char *name = (const char *)object_address(object, DT_STRTAB) + symbol->st_name;
    uintptr_t place = object->base + relocation->r_offset, type = ELF64_R_TYPE(relocation->r_info);
    while (*name && redirections->name && strcmp(name, redirections->name) != 0)
        redirections++;
    /* A copy of the C library checks that a stream is its own. */
    bool is_own_stream =
        !object->is_private && symbol->st_value && (strcmp(name, "stderr") == 0 || strncmp(name, "_IO_", 4) == 0);
    if (type == RELATIVE || is_own_stream)
        add(object, place, object->base + (is_own_stream ? symbol->st_value : 0) + (uintptr_t)relocation->r_addend, 0);
    else if (*name && redirections->name)
        add(object, place, (uintptr_t)redirections->function, 0)->stays = true;
    else if (type == COPY)
        add(object, place, source_of_variable(name, place), symbol->st_size);
    else if (type == ABSOLUTE)
        add(object, place, bind_variable(object, symbol, name, relocation), 0);
    else if (type != 0) /* the C library has tuned its indirect functions only in the original */
        add(object, place, word_at(place), 0)->stays = !object->is_private && !*name;
    if (type == TWO_WORDS)
        add(object, place + sizeof place, word_at(place + sizeof place), 0);
}

/* An even word is a place, and an odd one a bitmap of the 63 places that follow. The file has the addends. */
static void add_packed(struct object *object)
{
    const uintptr_t *words = (const uintptr_t *)object_address(object, PACKED_TAG);
    uintptr_t place = 0;
    for (size_t i = 0; i < object_number(object, PACKED_SIZE_TAG) / sizeof *words; i++) {
        bool is_bitmap = words[i] & 1;
        place = is_bitmap ? place : object->base + words[i];
        for (int bit = 1; bit < (is_bitmap ? 64 : 2); bit++, place += sizeof place)
            if (!is_bitmap || words[i] >> bit & 1)
                add(object, place, ADDEND_IN_PLACE, 0);
    }
}

void object_find_fixes(struct object *object, const struct redirection redirections[])
{
    static const int tables[][2] = {{DT_RELA, DT_RELASZ}, {DT_JMPREL, DT_PLTRELSZ}};
    if (object_number(object, DT_FLAGS) & DF_TEXTREL)
        die("%s cannot run as thread ranks, because its code has relocations; compile it with -fPIC", object->path);
    add_packed(object);
    for (size_t table = 0; table < LENGTH_OF(tables); table++) {
        const ElfW(Rela) *relocations = (const ElfW(Rela) *)object_address(object, tables[table][0]);
        for (size_t i = 0; i < object_number(object, tables[table][1]) / sizeof *relocations; i++)
            add_relocation(object, &relocations[i], redirections);
    }
    dlerror(); /* the lookups in vain are none of the program's */
}
