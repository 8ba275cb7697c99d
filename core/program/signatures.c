/* Finds a function's DIE, opening only as many of the build's files as it must. */
#include "core/program/internal.h"
#include "core/program/types.h"

#define MAX_NAMESPACE_DEPTH 32

/* The definitions in one file's debug information. */
typedef struct {
    Dwfl *session;
    GHashTable *subprograms;     /* by symbol: a GArray of Dwarf_Die */
    GHashTable *records;         /* by tag: the first struct or union */
    GHashTable *private_methods; /* their symbols; NULL until they are asked for */
} DebugIndex;

struct Signatures {
    GMutex lock;
    const Program *program;
    GHashTable *known;        /* by Function; NULL for one that has none */
    GHashTable *indices;      /* by LoadedModule */
    GPtrArray *opened;        /* of DebugIndex, in order */
    GHashTable *source_files; /* of the units */
    GHashTable *seen_units;   /* those in a file that is open and has debug information */
    DebugIndex *current;
    TypeConverter *types;
};

static void index_free(void *data)
{
    DebugIndex *index = data;
    g_hash_table_unref(index->subprograms);
    g_hash_table_unref(index->records);
    g_clear_pointer(&index->private_methods, g_hash_table_unref);
    dwfl_end(index->session);
    g_free(index);
}

static void index_subprogram(DebugIndex *index, Dwarf_Die *die)
{
    const char *symbol = die_string(die, DW_AT_linkage_name);
    if (!symbol)
        symbol = dwarf_diename(die);
    /* A copy with an origin may lack parameters that were optimised away. */
    if (!symbol || dwarf_hasattr(die, DW_AT_abstract_origin))
        return;
    GArray *dies = g_hash_table_lookup(index->subprograms, symbol);
    if (!dies) {
        dies = g_array_sized_new(FALSE, FALSE, sizeof *die, 1);
        g_hash_table_insert(index->subprograms, (char *)symbol, dies);
    }
    g_array_append_vals(dies, die, 1);
}

static void index_scope(DebugIndex *index, Dwarf_Die *scope, bool with_records, unsigned depth)
{
    DIE_EACH_CHILD (die, scope) {
        int tag = dwarf_tag(die);
        bool is_record = with_records && (tag == DW_TAG_structure_type || tag == DW_TAG_union_type);
        if (tag == DW_TAG_namespace && depth < MAX_NAMESPACE_DEPTH)
            index_scope(index, die, false, depth + 1);
        if ((!is_record && tag != DW_TAG_subprogram) || dwarf_hasattr(die, DW_AT_declaration))
            continue;
        if (!is_record)
            index_subprogram(index, die);
        else if (dwarf_diename(die) && !g_hash_table_contains(index->records, dwarf_diename(die)))
            g_hash_table_insert(index->records, (char *)dwarf_diename(die),
                                g_memdup2(die, sizeof *die));
    }
}

static DebugIndex *index_of(Signatures *self, const LoadedModule *module)
{
    DebugIndex *index = g_hash_table_lookup(self->indices, module);
    if (index)
        return index;
    g_autofree char *path = program_path(self->program, module->path);
    index = g_new(DebugIndex, 1);
    *index = (DebugIndex){
        debug_open(path),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        NULL,
    };
    Dwarf_Addr bias;
    for (Dwarf_Die *unit = NULL; (unit = dwfl_nextcu(index->session, unit, &bias));) {
        /* The runtimes have structs too, whose tags may be a project's. */
        g_autofree char *file = NULL;
        if (dwarf_diename(unit))
            file = die_name_path(self->program, unit, dwarf_diename(unit));
        index_scope(index, unit, file && g_hash_table_contains(self->source_files, file), 0);
    }
    for (unsigned i = 0; g_hash_table_size(index->records) > 0 && i < module->units->len; i++)
        g_hash_table_add(self->seen_units, module->units->pdata[i]);
    g_hash_table_insert(self->indices, (void *)module, index);
    g_ptr_array_add(self->opened, index);
    return index;
}

static Dwarf_Die *find_record(const DebugIndex *index, Dwarf_Die *declaration)
{
    Dwarf_Die *die = g_hash_table_lookup(index->records, dwarf_diename(declaration));
    if (!die || dwarf_tag(die) != dwarf_tag(declaration))
        return NULL;
    return die;
}

static Dwarf_Die *complete_record(Dwarf_Die *declaration, void *data)
{
    Signatures *self = data;
    if (!dwarf_diename(declaration))
        return NULL;
    Dwarf_Die *found = find_record(self->current, declaration);
    for (unsigned i = 0; !found && i < self->opened->len; i++)
        found = find_record(self->opened->pdata[i], declaration);
    for (unsigned i = 0; !found && i < self->program->units->len; i++) {
        const LoadedUnit *unit = self->program->units->pdata[i];
        if (unit->unit.is_library && !g_hash_table_contains(self->seen_units, unit))
            found = find_record(index_of(self, unit->holders->pdata[0]), declaration);
    }
    return found;
}

static Dwarf_Die *find_subprogram(const Signatures *self, const Function *function)
{
    const FunctionCopy *copy = &self->program->copies[function->index];
    GArray *dies = g_hash_table_lookup(self->current->subprograms, copy->symbol);
    if (!dies)
        dies = g_hash_table_lookup(self->current->subprograms,
                                   copy->unit->record->text + copy->row->name);
    for (unsigned i = 0; dies && i < dies->len; i++) {
        Dwarf_Die *die = &g_array_index(dies, Dwarf_Die, i);
        if (die_number(die, DW_AT_decl_line, 0) != function->line)
            continue;
        if (dies->len <= 1)
            return die;
        const char *path = die_file(die, DW_AT_decl_file);
        if (!path)
            return die;
        g_autofree char *file = die_name_path(self->program, die, path);
        if (strcmp(file, function->file) == 0)
            return die;
    }
    return NULL;
}

/* The compiler laid the frame out, so its offsets hold. Types that do not fit them are
 * unsafe. */
static bool lay_out(Signature *signature, const FunctionCopy *chosen)
{
    const uint32_t *offsets = chosen->unit->record->numbers + chosen->row->params.first;
    signature->frame_size = chosen->row->frame_size;
    if (signature->n_params != chosen->row->params.count)
        return false;
    for (size_t i = 0; i < signature->n_params; i++) {
        Field *param = (Field *)&signature->params[i];
        param->offset = offsets[i];
        if (param->offset > signature->frame_size ||
            param->type->size > signature->frame_size - param->offset)
            return false;
    }
    return true;
}

static const Signature *read_signature(Signatures *self, const Function *function)
{
    const FunctionCopy *chosen = &self->program->copies[function->index];
    for (unsigned i = 0; i < chosen->unit->holders->len; i++) {
        self->current = index_of(self, chosen->unit->holders->pdata[i]);
        Dwarf_Die *die = find_subprogram(self, function);
        if (!die)
            continue;
        Signature *signature = types_signature(self->types, die);
        signature->name = function->name;
        if (!lay_out(signature, chosen))
            return NULL;
        return signature;
    }
    return NULL;
}

static void note_private_methods(GHashTable *symbols, Dwarf_Die *scope, unsigned depth)
{
    unsigned usual = dwarf_tag(scope) == DW_TAG_class_type ? DW_ACCESS_private : DW_ACCESS_public;
    DIE_EACH_CHILD (die, scope) {
        int tag = dwarf_tag(die);
        bool is_scope = tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
                        (tag == DW_TAG_namespace && g_strcmp0(dwarf_diename(die), "std") != 0);
        if (is_scope && depth < MAX_NAMESPACE_DEPTH)
            note_private_methods(symbols, die, depth + 1);
        if (tag != DW_TAG_subprogram ||
            die_number(die, DW_AT_accessibility, usual) == DW_ACCESS_public)
            continue;
        const char *symbol = die_string(die, DW_AT_linkage_name);
        if (symbol)
            g_hash_table_add(symbols, (char *)symbol);
    }
}

bool program_is_private_method(const Program *program, const Function *function)
{
    Signatures *self = program->signatures;
    const FunctionCopy *copy = &program->copies[function->index];
    if (!self || !g_str_has_prefix(function->symbol, "_ZN") || copy->unit->holders->len == 0)
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    DebugIndex *index = index_of(self, copy->unit->holders->pdata[0]);
    if (!index->private_methods) {
        index->private_methods = g_hash_table_new(g_str_hash, g_str_equal);
        Dwarf_Addr bias;
        for (Dwarf_Die *unit = NULL; (unit = dwfl_nextcu(index->session, unit, &bias));)
            note_private_methods(index->private_methods, unit, 0);
    }
    return g_hash_table_contains(index->private_methods, function->symbol);
}

Signatures *signatures_new(const Program *program)
{
    Signatures *self = g_new0(Signatures, 1);
    g_mutex_init(&self->lock);
    self->program = program;
    self->known = g_hash_table_new(NULL, NULL);
    self->indices = g_hash_table_new(NULL, NULL);
    self->opened = g_ptr_array_new_with_free_func(index_free);
    self->source_files = g_hash_table_new(g_str_hash, g_str_equal);
    self->seen_units = g_hash_table_new(NULL, NULL);
    self->types = types_new(complete_record, self);
    for (unsigned i = 0; i < program->units->len; i++)
        g_hash_table_add(self->source_files, (char *)((Unit *)program->units->pdata[i])->file);
    return self;
}

void signatures_free(Signatures *self)
{
    types_free(self->types);
    g_hash_table_unref(self->seen_units);
    g_hash_table_unref(self->source_files);
    g_ptr_array_unref(self->opened);
    g_hash_table_unref(self->indices);
    g_hash_table_unref(self->known);
    g_mutex_clear(&self->lock);
    g_free(self);
}

const Signature *program_signature(const Program *program, const Function *function)
{
    Signatures *self = program->signatures;
    if (!self)
        return NULL;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    void *signature;
    if (!g_hash_table_lookup_extended(self->known, function, NULL, &signature)) {
        signature = (void *)read_signature(self, function);
        g_hash_table_insert(self->known, (void *)function, signature);
    }
    return signature;
}
