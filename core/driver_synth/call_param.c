#include "core/driver_synth/call_param.h"

#include "core/args/lang/paths.h"
#include "core/base/files.h"
#include "core/base/syntax.h"
#include "core/tagging/passed.h"
#include "core/tagging/regions.h"
#include "core/tagging/words.h"

#define CANDIDATES_MAX 48

CallParam call_param_at(PlanDraft *draft, PlannedCall *site, size_t index)
{
    const Field *field = &site->signature->params[index];
    unsigned hints = words_of_variable(field->name);
    if (index + 1 < site->signature->n_params &&
        parameter_needs_format(field[1].type, field[1].name))
        hints |= HINT_FORMAT;
    return (CallParam){draft, site,        index,
                       field, field->type, usage_of(draft->catalog->usage, site->function, index),
                       hints};
}

const char *call_param_name(const CallParam *param)
{
    return draft_name(param->draft, param->field->name);
}

static const char *quote(PlanDraft *draft, const void *data, size_t size)
{
    g_autofree char *literal = syntax_literal(data, size);
    return draft_format(draft, "%s", literal);
}

const char *draft_spell_integer(PlanDraft *draft, const Type *type, int64_t value)
{
    unsigned unused = 64 - 8 * (unsigned)MIN(type->size, sizeof value);
    uint64_t top = (uint64_t)value << unused;
    int64_t number;
    if (type->is_signed)
        number = (int64_t)top >> unused;
    else
        number = (int64_t)(top >> unused);
    bool is_negative = number < 0 && type->is_signed;
    bool is_small = number >= 0 && number <= DRIVER_BUFFER;
    if (is_negative || is_small)
        return draft_format(draft, "%" G_GINT64_FORMAT, number);
    return draft_format(draft, "0x%" G_GINT64_MODIFIER "x", (uint64_t)number);
}

const SampleObject *call_param_passed_object(const CallParam *param)
{
    const Sample *sample = param->site->sample;
    if (!sample)
        return NULL;
    return sample_object(sample, (uint64_t)call_patterns_argument(sample, param->field));
}

const char *call_param_seeded(const CallParam *param, const char *name, int64_t size)
{
    const SampleObject *object = call_param_passed_object(param);
    if (object && size < 0)
        size = object->text;
    if (!object || size < 0)
        return name;
    return draft_format(param->draft, "%s = %s", name,
                        quote(param->draft, object->bytes, MIN((uint64_t)size, object->size)));
}

const char *call_param_list_constants(const CallParam *param, uint64_t least, uint64_t most,
                                      int *spare)
{
    g_autoptr(GPtrArray) constants =
        usage_constants(param->draft->catalog->usage, param->site->function, param->index);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < constants->len && g_hash_table_size(seen) < CANDIDATES_MAX; i++) {
        const Constant *constant = constants->pdata[i];
        bool is_trivial =
            constant->value >= -(int64_t)least + 1 && constant->value < (int64_t)least;
        if (constant->is_integer != (param->type->kind == TYPE_INT) ||
            (constant->is_integer && (is_trivial || (uint64_t)constant->value > most)))
            continue;
        const char *text;
        if (constant->is_integer)
            text = draft_spell_integer(param->draft, param->type, constant->value);
        else
            text = quote(param->draft, constant->bytes, constant->size);
        if (g_hash_table_add(seen, (char *)text))
            g_string_append_printf(list, ", %s", text);
    }
    for (int value = CANDIDATES_MAX; spare && value >= 0; value--) {
        if (!g_hash_table_contains(seen, draft_format(param->draft, "%d", value)))
            *spare = g_hash_table_size(seen) < CANDIDATES_MAX ? value : -1;
    }
    return draft_format(param->draft, "%s", list->str);
}

bool call_param_is_output(const CallParam *param)
{
    if (param->type->target->is_const)
        return false;
    if (param->uses & (USE_READ | USE_WRITE) && !(param->uses & USE_READ))
        return true;
    if (param->hints & (HINT_INPUT | HINT_OUTPUT))
        return !(param->hints & HINT_INPUT);
    unsigned verbs = words_of_function(param->site->function->name);
    return (param->uses & USE_WRITE || !(param->uses & USE_READ)) &&
           (verbs & (VERB_FILL | VERB_PARSE)) == VERB_FILL;
}

const char *call_param_ownership_prefix(const CallParam *param)
{
    if (param->uses & USE_FREE)
        return "+";
    return "";
}

const char *call_param_file_term(const CallParam *param)
{
    PlanDraft *draft = param->draft;
    const Function *function = param->site->function;
    bool closes = type_is_stream(param->type) &&
                  catalog_leads_to(draft->catalog, function, (const char *[]){"fclose", NULL});
    unsigned verbs = words_of_function(function->name);
    if (!(param->hints & HINT_INPUT) &&
        (param->hints & HINT_OUTPUT || (verbs & (VERB_EMIT | VERB_PARSE)) == VERB_EMIT))
        return closes ? "+sink()" : "sink()";
    const SampleObject *object = call_param_passed_object(param);
    const char *name = call_param_name(param);
    if (object && object->names_file && object->text < object->size) {
        g_autofree char *path = g_canonicalize_filename((const char *)object->bytes,
                                                        program_root(draft->catalog->program));
        size_t size;
        g_autofree char *content = NULL;
        if (files_relative(program_root(draft->catalog->program), path))
            content = files_read(path, &size, NULL);
        if (content)
            name = draft_format(draft, "%s = %s", name,
                                quote(draft, content, MIN(size, CALL_PARAM_SEED_MAX)));
    }
    return draft_format(draft, "%sfile(%s)", closes ? "+" : "", name);
}
