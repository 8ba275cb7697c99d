#include "core/program/symbolizer.h"

#include "core/base/files.h"
#include "core/program/die.h"
#include "core/program/internal.h"

#define MAX_SCOPE_DEPTH 256

typedef struct {
    Dwfl *session;
    Dwfl_Module *module; /* or NULL */
    GHashTable *frames;  /* by offset */
} DebugImage;

struct Symbolizer {
    GMutex lock;
    const Program *program;
    char *other_tree;   /* or NULL */
    GHashTable *images; /* by the path as given */
    GStringChunk *strings;
};

static void image_free(void *data)
{
    DebugImage *image = data;
    g_hash_table_unref(image->frames);
    dwfl_end(image->session);
    g_free(image);
}

Symbolizer *symbolizer_new(const Program *program)
{
    Symbolizer *symbolizer = g_new0(Symbolizer, 1);
    g_mutex_init(&symbolizer->lock);
    symbolizer->program = program;
    symbolizer->images = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, image_free);
    symbolizer->strings = g_string_chunk_new(4096);
    return symbolizer;
}

Symbolizer *symbolizer_new_for_tree(const Program *program, const char *tree)
{
    Symbolizer *symbolizer = symbolizer_new(program);
    symbolizer->other_tree = g_strdup(tree);
    return symbolizer;
}

void symbolizer_free(Symbolizer *symbolizer)
{
    if (!symbolizer)
        return;
    g_string_chunk_free(symbolizer->strings);
    g_hash_table_unref(symbolizer->images);
    g_free(symbolizer->other_tree);
    g_mutex_clear(&symbolizer->lock);
    g_free(symbolizer);
}

static int take_module(Dwfl_Module *module, G_GNUC_UNUSED void **data,
                       G_GNUC_UNUSED const char *name, G_GNUC_UNUSED Dwarf_Addr start, void *image)
{
    ((DebugImage *)image)->module = module;
    return DWARF_CB_ABORT;
}

static DebugImage *image_of(Symbolizer *symbolizer, const char *module)
{
    DebugImage *image = g_hash_table_lookup(symbolizer->images, module);
    if (image)
        return image;
    g_autofree char *path = NULL;
    if (g_path_is_absolute(module))
        path = g_strdup(module);
    else
        path = program_path(symbolizer->program, module);
    image = g_new0(DebugImage, 1);
    image->session = debug_open(path);
    image->frames = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    dwfl_getmodules(image->session, take_module, image, 0);
    g_hash_table_insert(symbolizer->images, g_strdup(module), image);
    return image;
}

/* Adds the functions that hold `address` to `chain`, from the outside in. */
static bool find_scopes(Dwarf_Die *scope, Dwarf_Addr address, GArray *chain, unsigned depth)
{
    DIE_EACH_CHILD (die, scope) {
        int tag = dwarf_tag(die);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
        bool holds = (is_function || tag == DW_TAG_lexical_block) && dwarf_haspc(die, address) == 1;
        if (holds && is_function)
            g_array_append_vals(chain, die, 1);
        if ((holds || tag == DW_TAG_namespace) && depth < MAX_SCOPE_DEPTH)
            holds |= find_scopes(die, address, chain, depth + 1);
        if (holds)
            return true;
    }
    return false;
}

static const char *name_file(Symbolizer *symbolizer, Dwarf_Die *die, const char *path)
{
    if (!path)
        return NULL;
    g_autofree char *file = die_name_path(symbolizer->program, die, path);
    const char *inside = NULL;
    if (symbolizer->other_tree)
        inside = files_relative(symbolizer->other_tree, file);
    return g_string_chunk_insert_const(symbolizer->strings, inside ? inside : file);
}

static uint32_t function_of(Symbolizer *symbolizer, Dwarf_Die *die)
{
    const char *name = die_string(die, DW_AT_linkage_name);
    if (!name || program_named(symbolizer->program, name)->len == 0)
        name = dwarf_diename(die);
    if (!name)
        return PROGRAM_NONE;
    const char *file = name_file(symbolizer, die, die_file(die, DW_AT_decl_file));
    const GPtrArray *named = program_named(symbolizer->program, name);
    uint32_t best = PROGRAM_NONE;
    for (unsigned i = 0; i < named->len; i++) {
        const Function *function = named->pdata[i];
        if (g_strcmp0(function->file, file) == 0 &&
            (best == PROGRAM_NONE || function->line == die_number(die, DW_AT_decl_line, 0)))
            best = function->index;
    }
    return best;
}

static SourceFrame place_of(Symbolizer *symbolizer, Dwarf_Die *unit, Dwarf_Addr address)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line = 0, column = 0;
    dwarf_lineno(row, &line);
    dwarf_linecol(row, &column);
    return (SourceFrame){.file = name_file(symbolizer, unit, dwarf_linesrc(row, NULL, NULL)),
                         .line = line,
                         .column = column};
}

static void add_debug_frames(Symbolizer *symbolizer, Dwarf_Die *unit, Dwarf_Addr address,
                             GArray *frames)
{
    g_autoptr(GArray) chain = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    find_scopes(unit, address, chain, 0);
    SourceFrame frame = place_of(symbolizer, unit, address);
    for (unsigned i = chain->len; i-- > 0;) {
        Dwarf_Die *die = &g_array_index(chain, Dwarf_Die, i);
        frame.function = dwarf_diename(die);
        frame.index = function_of(symbolizer, die);
        frame.is_inlined = i > 0;
        g_array_append_val(frames, frame);
        frame.file = name_file(symbolizer, die, die_file(die, DW_AT_call_file));
        frame.line = die_number(die, DW_AT_call_line, 0);
        frame.column = die_number(die, DW_AT_call_column, 0);
    }
}

/* Without debug information, a function is known by its symbol if no other has that name. */
static SourceFrame symbol_frame(const Symbolizer *symbolizer, const char *symbol)
{
    SourceFrame frame = {.function = symbol, .index = PROGRAM_NONE};
    const GPtrArray *named = program_named(symbolizer->program, symbol ? symbol : "");
    const Function *function = named->len == 1 ? named->pdata[0] : NULL;
    if (function && !function->is_static)
        frame.index = function->index;
    return frame;
}

static GArray *read_frames(Symbolizer *symbolizer, const DebugImage *image, uint64_t offset)
{
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
    Dwarf_Addr load_bias = 0, debug_bias;
    bool readable = image->module && dwfl_module_getelf(image->module, &load_bias);
    Dwarf_Addr address = offset + load_bias;
    Dwarf_Die *unit = NULL;
    if (readable)
        unit = dwfl_module_addrdie(image->module, address, &debug_bias);
    if (unit)
        add_debug_frames(symbolizer, unit, address - debug_bias, frames);
    if (frames->len == 0) {
        const char *symbol = NULL;
        if (readable)
            symbol = dwfl_module_addrname(image->module, address);
        SourceFrame frame = symbol_frame(symbolizer, symbol);
        g_array_append_val(frames, frame);
    }
    return frames;
}

GArray *symbolizer_frames(Symbolizer *symbolizer, const char *module, uint64_t offset)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbolizer->lock);
    DebugImage *image = image_of(symbolizer, module);
    GArray *frames = g_hash_table_lookup(image->frames, GSIZE_TO_POINTER(offset));
    if (!frames) {
        frames = read_frames(symbolizer, image, offset);
        g_hash_table_insert(image->frames, GSIZE_TO_POINTER(offset), frames);
    }
    return g_array_copy(frames);
}

uint32_t symbolizer_function(Symbolizer *symbolizer, const char *module, uint64_t offset)
{
    g_autoptr(GArray) frames = symbolizer_frames(symbolizer, module, offset);
    return g_array_index(frames, SourceFrame, frames->len - 1).index;
}

uint64_t symbolizer_find_symbol(Symbolizer *symbolizer, const char *module, const char *name)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbolizer->lock);
    const DebugImage *image = image_of(symbolizer, module);
    Dwarf_Addr load_bias = 0;
    if (!image->module || !dwfl_module_getelf(image->module, &load_bias))
        return 0;
    for (int i = dwfl_module_getsymtab(image->module); i-- > 0;) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *found =
            dwfl_module_getsym_info(image->module, i, &symbol, &address, NULL, NULL, NULL);
        if (g_strcmp0(found, name) == 0 && symbol.st_shndx != SHN_UNDEF &&
            GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
            return address - load_bias;
    }
    return 0;
}

/* `path` has the names of the scopes, and then the variable's. */
static void add_definitions(Symbolizer *symbolizer, Dwarf_Die *scope, char **path, GArray *places)
{
    DIE_EACH_CHILD (die, scope) {
        if (g_strcmp0(dwarf_diename(die), path[0]) != 0)
            continue;
        if (path[1]) {
            add_definitions(symbolizer, die, path + 1, places);
        } else if (dwarf_tag(die) == DW_TAG_variable && dwarf_hasattr(die, DW_AT_location)) {
            SourceFrame place = {.file = name_file(symbolizer, die, die_file(die, DW_AT_decl_file)),
                                 .line = (uint32_t)die_number(die, DW_AT_decl_line, 0)};
            g_array_append_val(places, place);
        }
    }
}

SourceFrame symbolizer_find_variable(Symbolizer *symbolizer, const char *module, const char *name)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&symbolizer->lock);
    const DebugImage *image = image_of(symbolizer, module);
    g_auto(GStrv) path = g_strsplit(name, ".", -1);
    g_autoptr(GArray) places = g_array_new(false, false, sizeof(SourceFrame));
    Dwarf_Addr bias;
    for (Dwarf_Die *unit = NULL;
         path[0] && image->module && (unit = dwfl_nextcu(image->session, unit, &bias));)
        add_definitions(symbolizer, unit, path, places);
    return places->len == 1 ? g_array_index(places, SourceFrame, 0) : (SourceFrame){0};
}
