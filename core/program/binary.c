#include "core/program/binary.h"

#include "plugins/wire/model.h"

#include <ar.h>
#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#define THIN_MAGIC "!<thin>\n"

static void read_symbols(Binary *binary, Elf *elf, const GElf_Shdr *section, Elf_Data *data)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        bool is_export =
            section->sh_type == SHT_DYNSYM && type == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
        const char *name = NULL;
        if (is_export || type == STT_FILE)
            name = elf_strptr(elf, section->sh_link, symbol.st_name);
        if (name && is_export)
            g_ptr_array_add(binary->exports, g_strdup(name));
        else if (name)
            g_ptr_array_add(binary->sources, g_path_get_basename(name));
    }
}

static void clear_symbol(void *symbol)
{
    g_free(((BinarySymbol *)symbol)->name);
}

static int compare_places(const void *left, const void *right)
{
    const GElf_Sym *a = left, *b = right;
    if (a->st_shndx != b->st_shndx)
        return a->st_shndx - b->st_shndx;
    return (a->st_value > b->st_value) - (a->st_value < b->st_value);
}

/* Of the versions "name@OLD" and "name@@NEW", users call the second by its name. */
static void add_alias(GArray *group, const GElf_Sym *symbol, const char *name)
{
    if (!name || (strchr(name, '@') && !strstr(name, "@@")))
        return;
    int visibility = GELF_ST_VISIBILITY(symbol->st_other);
    BinarySymbol alias = {
        .name = g_strndup(name, strcspn(name, "@")),
        .is_visible = GELF_ST_BIND(symbol->st_info) != STB_LOCAL &&
                      (visibility == STV_DEFAULT || visibility == STV_PROTECTED),
    };
    g_array_append_val(group, alias);
}

static void read_aliases(Binary *binary, Elf *elf, const GElf_Shdr *section, Elf_Data *data)
{
    g_autoptr(GArray) functions = g_array_new(false, false, sizeof(GElf_Sym));
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
            symbol.st_shndx < SHN_LORESERVE)
            g_array_append_val(functions, symbol);
    }
    g_array_sort(functions, compare_places);
    const GElf_Sym *sorted = (const GElf_Sym *)functions->data;
    for (unsigned first = 0, end = 0; first < functions->len; first = end) {
        while (end < functions->len && compare_places(&sorted[first], &sorted[end]) == 0)
            end++;
        if (end - first == 1)
            continue;
        GArray *group = g_array_new(false, false, sizeof(BinarySymbol));
        g_array_set_clear_func(group, clear_symbol);
        for (unsigned i = first; i < end; i++)
            add_alias(group, &sorted[i], elf_strptr(elf, section->sh_link, sorted[i].st_name));
        g_ptr_array_add(binary->aliases, group);
    }
}

static void read_needed(Binary *binary, Elf *elf, const GElf_Shdr *section, Elf_Data *data)
{
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        const char *name = NULL;
        if (entry.d_tag == DT_NEEDED)
            name = elf_strptr(elf, section->sh_link, entry.d_un.d_val);
        if (name)
            g_ptr_array_add(binary->needed, g_strdup(name));
    }
}

static void read_sections(Binary *binary, Elf *elf)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        bool is_model = g_strcmp0(elf_strptr(elf, names, header.sh_name), MODEL_SECTION) == 0;
        bool has_symbols = header.sh_type == SHT_SYMTAB ||
                           (header.sh_type == SHT_DYNSYM && binary->kind == MODULE_SHARED);
        bool wanted = is_model || has_symbols || header.sh_type == SHT_DYNAMIC;
        if (!wanted)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        if (!data || !data->d_buf)
            continue;
        if (is_model)
            g_ptr_array_add(binary->models, g_bytes_new(data->d_buf, data->d_size));
        else if (has_symbols)
            read_symbols(binary, elf, &header, data);
        else
            read_needed(binary, elf, &header, data);
        if (header.sh_type == SHT_SYMTAB)
            read_aliases(binary, elf, &header, data);
    }
}

static bool has_interpreter(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_INTERP)
            return true;
    }
    return false;
}

static bool read_elf(Binary *binary, Elf *elf)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header) || header.e_type < ET_REL || header.e_type > ET_DYN)
        return false;
    if (header.e_type == ET_REL)
        binary->kind = MODULE_OBJECT;
    else if (header.e_type == ET_DYN && !has_interpreter(elf))
        binary->kind = MODULE_SHARED;
    read_sections(binary, elf);
    return true;
}

static void read_archive(Binary *binary, int file, Elf *archive)
{
    Elf_Cmd command = ELF_C_READ_MMAP;
    for (Elf *member; (member = elf_begin(file, command, archive)); elf_end(member)) {
        if (elf_kind(member) == ELF_K_ELF)
            read_sections(binary, member);
        command = elf_next(member);
    }
}

/* The table of long names, which in a thin archive holds the path of every member. */
static char *read_member_names(const char *path)
{
    g_autofree char *content = NULL;
    gsize size;
    if (!g_file_get_contents(path, &content, &size, NULL))
        return NULL;
    for (size_t at = SARMAG; at + sizeof(struct ar_hdr) <= size;) {
        const struct ar_hdr *header = (const struct ar_hdr *)(content + at);
        at += sizeof *header;
        size_t length = MIN(g_ascii_strtoull(header->ar_size, NULL, 10), size - at);
        if (g_str_has_prefix(header->ar_name, "//"))
            return g_strndup(content + at, length);
        at += length + length % 2;
    }
    return NULL;
}

static bool read_file(Binary *binary, const char *path, bool may_be_thin);

/* Meson's static libraries are thin, and libelf does not read those. */
static void read_thin_archive(Binary *binary, const char *path)
{
    g_autofree char *table = read_member_names(path);
    g_autofree char *folder = g_path_get_dirname(path);
    g_auto(GStrv) names = g_strsplit(table ? table : "", "/\n", -1);
    for (char **name = names; *name; name++) {
        g_autofree char *member = g_canonicalize_filename(*name, folder);
        if (g_file_test(member, G_FILE_TEST_IS_REGULAR))
            read_file(binary, member, false);
    }
}

static bool read_file(Binary *binary, const char *path, bool may_be_thin)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    char magic[SARMAG] = {0};
    bool known = pread(file, magic, sizeof magic, 0) == sizeof magic;
    bool is_thin = may_be_thin && memcmp(magic, THIN_MAGIC, SARMAG) == 0;
    bool is_archive = memcmp(magic, ARMAG, SARMAG) == 0;
    known &= is_thin || is_archive || memcmp(magic, ELFMAG, SELFMAG) == 0;
    Elf *elf = NULL;
    if (known && !is_thin)
        elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    if (is_thin)
        read_thin_archive(binary, path);
    else if (elf && is_archive)
        read_archive(binary, file, elf);
    else
        known = elf && read_elf(binary, elf);
    if (is_thin || is_archive)
        binary->kind = MODULE_ARCHIVE;
    elf_end(elf);
    close(file);
    return known;
}

Binary *binary_new(ModuleKind kind)
{
    Binary *binary = g_new(Binary, 1);
    *binary = (Binary){
        .kind = kind,
        .models = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .sources = g_ptr_array_new_with_free_func(g_free),
        .needed = g_ptr_array_new_with_free_func(g_free),
        .exports = g_ptr_array_new_with_free_func(g_free),
        .aliases = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
    };
    return binary;
}

Binary *binary_read(const char *path)
{
    elf_version(EV_CURRENT);
    g_autoptr(Binary) binary = binary_new(MODULE_EXECUTABLE);
    if (!read_file(binary, path, true))
        return NULL;
    return g_steal_pointer(&binary);
}

void binary_free(Binary *binary)
{
    g_ptr_array_unref(binary->models);
    g_ptr_array_unref(binary->sources);
    g_ptr_array_unref(binary->needed);
    g_ptr_array_unref(binary->exports);
    g_ptr_array_unref(binary->aliases);
    g_free(binary);
}
