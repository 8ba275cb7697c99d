/* The names of a switch's cases. The compiler keeps only their values, so the labels are read from
 * the source, and each value gets the first of these that there is:
 *
 * 1. the label that evaluates to it;
 * 2. the label that stands before its code, as for a constant from a system header;
 * 3. an enumerator of the other labels' enum, as for a label that a macro puts together;
 * 4. its number. */
#include "core/base/text.h"
#include "core/program/case_labels.h"
#include "core/program/internal.h"
#include "core/program/source_constants.h"

#include <inttypes.h>
#include <string.h>

struct CaseNames {
    GMutex lock;
    GHashTable *files;   /* SourceConstants by the file's name */
    GHashTable *edges;   /* by Edge: an array of names, one for each of its cases */
    GHashTable *written; /* the Blocks among those named whose switch the source has */
    GStringChunk *strings;
};

/* One switch, while it is named. */
typedef struct {
    const Program *program;
    const Block *block;
    GPtrArray *scope;
    GArray *labels;
    bool *is_known; /* for each label: it has been evaluated or used */
} Naming;

CaseNames *case_names_new(void)
{
    CaseNames *self = g_new0(CaseNames, 1);
    g_mutex_init(&self->lock);
    self->files =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)source_constants_free);
    self->edges = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    self->written = g_hash_table_new(NULL, NULL);
    self->strings = g_string_chunk_new(1024);
    return self;
}

void case_names_free(CaseNames *self)
{
    g_string_chunk_free(self->strings);
    g_hash_table_unref(self->written);
    g_hash_table_unref(self->edges);
    g_hash_table_unref(self->files);
    g_mutex_clear(&self->lock);
    g_free(self);
}

static bool block_is_switch(const Block *block)
{
    return block->n_successors > 0 &&
           (block->successors[0].kind == EDGE_CASE || block->successors[0].kind == EDGE_DEFAULT);
}

static void add_file(const Program *program, GPtrArray *scope, const char *file)
{
    SourceConstants *constants = g_hash_table_lookup(program->case_names->files, file);
    if (!constants) {
        constants = source_constants_new(program_read_source(program, file));
        g_hash_table_insert(program->case_names->files, (char *)file, constants);
    }
    if (!g_ptr_array_find(scope, constants, NULL))
        g_ptr_array_add(scope, constants);
}

/* The function's own file comes first. */
static GPtrArray *scope_of(const Program *program, const Function *function)
{
    const LoadedUnit *unit = program->copies[function->index].unit;
    ModelSpan headers = unit->record->header->headers;
    GPtrArray *scope = g_ptr_array_new();
    add_file(program, scope, function->file);
    add_file(program, scope, unit->unit.file);
    for (uint32_t i = 0; i < headers.count; i++)
        add_file(program, scope, record_listed_text(unit->record, headers, i));
    return scope;
}

static GArray *read_labels(const Program *program, const GPtrArray *scope, const Block *block)
{
    const Function *function = program_function(program, block->function);
    const char *text = source_constants_text(scope->pdata[0]);
    uint32_t first_line = 1;
    for (; first_line < function->line && strchr(text, '\n'); first_line++)
        text = strchr(text, '\n') + 1;
    unsigned nth = 0;
    for (uint32_t i = function->first_block; i < block->index; i++) {
        const Block *earlier = program_block(program, i);
        nth += block_is_switch(earlier) && earlier->end_line == block->end_line;
    }
    return case_labels_read(scope, text, first_line, block->end_line, nth);
}

static const CaseLabel *label_at(const Naming *naming, unsigned index)
{
    return &g_array_index(naming->labels, CaseLabel, index);
}

static const char **names_of(const Naming *naming, const Edge *edge)
{
    return g_hash_table_lookup(naming->program->case_names->edges, edge);
}

static const char *keep(const Naming *naming, const char *text)
{
    return g_string_chunk_insert_const(naming->program->case_names->strings, text);
}

/* A case's value is sign-extended from the width of the switch's operand, which is not known. */
static bool is_sign_extended(int64_t of_case, int64_t of_label)
{
    if (of_label > UINT32_MAX || of_label < 0)
        return false;
    if (of_label > UINT16_MAX)
        return of_case == (int32_t)of_label;
    if (of_label > UINT8_MAX)
        return of_case == (int16_t)of_label;
    return of_case == (int8_t)of_label;
}

/* Gives `text` to the cases from `first` to `last`. False if there is none. */
static bool name_values(const Naming *naming, const char *text, int64_t first, int64_t last,
                        bool exactly)
{
    bool found = false;
    for (uint32_t i = 0; i < naming->block->n_successors; i++) {
        const Edge *edge = &naming->block->successors[i];
        for (uint32_t j = 0; j < edge->n_cases; j++) {
            int64_t value = edge->cases[j];
            bool is_meant = value >= first && value <= last;
            if (!exactly)
                is_meant = is_sign_extended(value, first) && !names_of(naming, edge)[j];
            if (is_meant)
                names_of(naming, edge)[j] = keep(naming, text);
            found |= is_meant;
        }
    }
    return found;
}

/* One label names all the values of a range, as in `case 'a' ... 'z'`. */
static void name_by_value(const Naming *naming, unsigned index)
{
    const char *text = label_at(naming, index)->text;
    g_auto(GStrv) ends = g_strsplit(text, "...", 2);
    int64_t first, last;
    if (!ends[0] || !source_constants_evaluate(naming->scope, ends[0], &first) ||
        !source_constants_evaluate(naming->scope, ends[1] ? ends[1] : ends[0], &last))
        return;
    naming->is_known[index] = true;
    if (!name_values(naming, text, first, last, true))
        name_values(naming, text, first, last, false);
}

/* Gives an edge's unnamed values the unknown labels of one run, if they are equally many. */
static bool name_by_run(const Naming *naming, const Edge *edge, uint32_t run, bool with_conditional)
{
    const char **names = names_of(naming, edge);
    g_autoptr(GArray) labels = g_array_new(false, false, sizeof(unsigned));
    for (unsigned i = 0; i < naming->labels->len; i++) {
        const CaseLabel *label = label_at(naming, i);
        if (label->run == run && !naming->is_known[i] &&
            (with_conditional || !label->is_conditional))
            g_array_append_val(labels, i);
    }
    unsigned unnamed = 0;
    for (uint32_t i = 0; i < edge->n_cases; i++)
        unnamed += !names[i];
    if (unnamed != labels->len)
        return false;
    for (uint32_t i = 0, used = 0; i < edge->n_cases; i++) {
        if (names[i])
            continue;
        unsigned index = g_array_index(labels, unsigned, used++);
        naming->is_known[index] = true;
        names[i] = keep(naming, label_at(naming, index)->text);
    }
    return true;
}

static void name_by_place(const Naming *naming, const Edge *edge)
{
    uint32_t line = program_block(naming->program, edge->to)->line;
    for (unsigned i = 0; i < naming->labels->len; i++) {
        const CaseLabel *label = label_at(naming, i);
        if (naming->is_known[i] || !label->run || line < label->line || line > label->last_line)
            continue;
        if (name_by_run(naming, edge, label->run, true) ||
            name_by_run(naming, edge, label->run, false))
            return;
    }
}

static const char *name_otherwise(const Naming *naming, int64_t value)
{
    for (unsigned i = 0; i < naming->labels->len; i++) {
        const char *name =
            source_constants_sibling(naming->scope, label_at(naming, i)->text, value);
        if (name)
            return name;
    }
    return text_format_in(naming->program->case_names->strings, "%" PRId64, value);
}

static void name_switch(const Program *program, const Block *block)
{
    g_autoptr(GPtrArray) scope = scope_of(program, program_function(program, block->function));
    g_autoptr(GArray) labels = read_labels(program, scope, block);
    g_autofree bool *is_known = g_new0(bool, labels->len + 1);
    if (labels->len > 0 || !*source_constants_text(scope->pdata[0]))
        g_hash_table_add(program->case_names->written, (void *)block);
    const Naming naming = {program, block, scope, labels, is_known};
    for (uint32_t i = 0; i < block->n_successors; i++) {
        const Edge *edge = &block->successors[i];
        g_hash_table_insert(program->case_names->edges, (void *)edge,
                            g_new0(const char *, edge->n_cases + 1));
    }
    for (unsigned i = 0; i < labels->len; i++)
        name_by_value(&naming, i);
    for (uint32_t i = 0; i < block->n_successors; i++) {
        const Edge *edge = &block->successors[i];
        name_by_place(&naming, edge);
        for (uint32_t j = 0; j < edge->n_cases; j++) {
            if (!names_of(&naming, edge)[j])
                names_of(&naming, edge)[j] = name_otherwise(&naming, edge->cases[j]);
        }
    }
}

const char *program_case_name(const Program *program, const Edge *edge, uint32_t nth)
{
    CaseNames *self = program->case_names;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (!g_hash_table_contains(self->edges, edge))
        name_switch(program, program_block(program, edge->from));
    const char *const *names = g_hash_table_lookup(self->edges, edge);
    return names[nth];
}

bool program_is_switch(const Program *program, const Block *block)
{
    if (!block_is_switch(block))
        return false;
    CaseNames *self = program->case_names;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    if (!g_hash_table_contains(self->edges, block->successors))
        name_switch(program, block);
    return g_hash_table_contains(self->written, block);
}
