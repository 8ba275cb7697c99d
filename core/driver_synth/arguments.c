/* Chooses a term for each parameter: from its type, its name, what the function does with it, and
 * what a host passed. Numbers, and buffers with a length, have files of their own. */
#include "core/driver_synth/call_param.h"

#include "core/args/lang/paths.h"
#include "core/base/strings.h"
#include "core/tagging/words.h"

#define CALLBACKS_MAX 8

static bool is_same_type(const Signature *signature, const Type *function)
{
    bool same = signature->n_params == function->n_fields &&
                g_str_equal(signature->result->spelling, function->target->spelling);
    for (size_t i = 0; same && i < signature->n_params; i++)
        same = g_str_equal(signature->params[i].type->spelling, function->fields[i].type->spelling);
    return same;
}

/* The input may also choose one of the library's own callbacks, or none if that is allowed for. */
static const char *callback_term(const CallParam *param)
{
    const Catalog *catalog = param->draft->catalog;
    g_autoptr(GString) others = g_string_new(NULL);
    if (param->uses & USE_NULL_TEST)
        g_string_append(others, ", NULL");
    for (guint i = 0, count = 0; i < catalog->interface->len && count < CALLBACKS_MAX; i++) {
        const Function *function = catalog->interface->pdata[i];
        if (function->is_public && !function->is_static &&
            name_has_word(function->name, " cb callback handler ") &&
            is_same_type(program_signature(catalog->program, function), param->type->target)) {
            g_string_append_printf(others, ", %s", function->name);
            count++;
        }
    }
    return draft_format(param->draft, "stub(%s%s)", call_param_name(param), others->str);
}

/* The struct in which a parser leaves its results, and that its caller declares. One with callbacks
 * would need those set. */
static bool is_result_of_parser(const CallParam *param)
{
    const Type *record = param->type->target;
    if (record->is_const || !(param->uses & (USE_WRITE | USE_KEEP)) ||
        (param->hints & HINT_CONTEXT) || name_has_word(param->field->name, " parser reader ") ||
        !catalog_parses(param->site->function))
        return false;
    for (size_t i = 0; i < record->n_fields; i++) {
        const Type *type = record->fields[i].type;
        if (type->kind == TYPE_POINTER && type->target->kind == TYPE_FUNCTION)
            return false;
    }
    return !(param->uses & USE_NULL_TEST) || param->draft->replan_hints->refuses_null;
}

static const char *record_term(const CallParam *param)
{
    PlanDraft *draft = param->draft;
    const char *kind = catalog_kind(param->type);
    bool is_optional = param->uses & USE_NULL_TEST && draft->making->len > 0;
    if (kind && strings_contain(draft->making, kind))
        return "NULL";
    const char *made = NULL;
    if (kind)
        made = draft_object(draft, param->site, param->index);
    if (made)
        return made;
    const Type *record = param->type->target;
    if (!(param->uses & (USE_READ | USE_WRITE | USE_KEEP)))
        return "NULL";
    if (draft->catalog->is_cautious) {
        bool may_be_zeroed =
            record->n_fields && !(param->uses & USE_FREE) &&
            (type_is_plain(record) || !(param->uses & USE_READ) || is_result_of_parser(param));
        if (may_be_zeroed)
            return draft_format(draft, "&%s", call_param_name(param));
        return param->uses & USE_NULL_TEST ? "NULL" : "lazy()";
    }
    if (record->n_fields && !draft->replan_hints->use_lazy_store &&
        param->site->function->is_public && !(param->uses & USE_FREE) &&
        (!is_optional || type_is_plain(record))) {
        const char *name = call_param_name(param);
        members_fill(draft, name, record);
        return draft_format(draft, "&%s", name);
    }
    return is_optional ? "NULL" : "lazy()";
}

static const char *untyped_term(const CallParam *param)
{
    const char *made = draft_object(param->draft, param->site, param->index);
    if (made)
        return made;
    if (param->uses & USE_MEMBER)
        return "lazy()";
    const char *term = "room";
    if (param->uses & USE_STRING)
        term = "text";
    else if (param->uses & USE_READ)
        term = "frame";
    return draft_format(param->draft, "%s%s(%s)", call_param_ownership_prefix(param), term,
                        call_param_name(param));
}

static bool opens_file(const CallParam *param)
{
    static const char *const openers[] = {"fopen", "fopen64", "open", "open64", NULL};
    return catalog_leads_to(param->draft->catalog, param->site->function, openers);
}

static bool names_file(const CallParam *param)
{
    if (param->uses & USE_PATH)
        return true;
    /* It may open the file through a table of callbacks. */
    if (param->hints & HINT_PATH && name_has_word(param->site->function->name, " open "))
        return true;
    const SampleObject *passed = call_param_passed_object(param);
    bool is_named = (passed && passed->names_file) || param->hints & HINT_PATH ||
                    name_has_word(param->site->function->name, " file open ");
    return is_named && !name_has_word(param->field->name, " mode ") && opens_file(param);
}

/* As in append(size_t *count, Item **items, ...), where the driver begins with no items. */
static bool counts_growing_array(const CallParam *param)
{
    const Signature *signature = param->site->signature;
    for (size_t i = 0; param->hints & HINT_LENGTH && i < signature->n_params; i++) {
        const Type *type = signature->params[i].type;
        if (type->kind == TYPE_POINTER && type->target->kind == TYPE_POINTER)
            return true;
    }
    return false;
}

/* A pointer to one number. */
static const char *number_address_term(const CallParam *param, const char *name)
{
    PlanDraft *draft = param->draft;
    if (!(param->uses & USE_READ) || (draft->catalog->is_cautious && counts_growing_array(param)))
        return draft_format(draft, "&%s", name);
    return draft_format(draft, "&any(%s)", name);
}

/* A pointer to numbers or characters that has no length beside it. */
static const char *scalars_term(const CallParam *param)
{
    PlanDraft *draft = param->draft;
    const Type *element = param->type->target;
    if (element->is_char && names_file(param))
        return call_param_file_term(param);
    if (element->is_char && name_has_word(param->field->name, " mode ") && opens_file(param))
        return "\"rb\"";
    if (param->uses & USE_FORMAT ||
        (element->is_char && param->hints & HINT_FORMAT && element->is_const))
        return "\"text\"";
    const char *name = call_param_name(param);
    bool is_wide_string = element->is_const && type_is_wide_character(element);
    if (element->size > 1 && !is_wide_string && !(param->uses & (USE_ARRAY | USE_FREE)))
        return number_address_term(param, name);
    if (call_param_is_output(param))
        return draft_format(draft, "%sroom(%s, %d)", call_param_ownership_prefix(param), name,
                            DRIVER_UNSIZED_ROOM);
    param->site->takes_input = true;
    if (element->size == 1 && (element->is_char || param->uses & USE_STRING)) {
        const char *constants = "";
        if (element->is_const)
            constants = call_param_list_constants(param, 0, 0, NULL);
        return draft_format(draft, "%stext(%s%s)", call_param_ownership_prefix(param),
                            call_param_seeded(param, name, -1), constants);
    }
    /* The seed goes into vivo.conf, so it must not run on into other memory. After a word of the
     * command line comes the environment, which may hold secrets. */
    const SampleObject *passed = call_param_passed_object(param);
    int64_t seed_size = passed && passed->exact ? CALL_PARAM_SEED_MAX : -1;
    return draft_format(draft, "%sframe(%s)", call_param_ownership_prefix(param),
                        call_param_seeded(param, name, seed_size));
}

/* A place for a pointer: most are outputs, and some hold an object or a cursor. */
static const char *indirect_term(const CallParam *param)
{
    const Type *held = param->type->target;
    if (param->uses & USE_READ && param->uses & USE_ARRAY)
        return "lazy()";
    if (param->uses & USE_READ && held->target->is_char &&
        !(param->hints & (HINT_OUTPUT | HINT_LAST)) && !(param->uses & USE_NULL_TEST))
        return draft_format(param->draft, "&text(%s)", call_param_name(param));
    /* A cursor into the output, which the function follows. */
    if (param->uses & USE_READ && held->target->kind == TYPE_INT && !held->target->is_const &&
        name_has_word(param->site->function->name, " put write emit render serialize "))
        return draft_format(param->draft, "&room(%s, %d)", call_param_name(param),
                            DRIVER_UNSIZED_ROOM);
    const char *made = NULL;
    if (param->uses & USE_READ && catalog_kind(held))
        made = draft_object(param->draft, param->site, param->index);
    if (!made || *made == '&')
        made = call_param_name(param);
    return draft_format(param->draft, "&%s", made);
}

static const char *pointer_term(const CallParam *param)
{
    const Type *target = param->type->target;
    const Sample *sample = param->site->sample;
    if (sample && !call_patterns_argument(sample, param->field))
        return "NULL";
    if (type_is_stream(param->type))
        return call_param_file_term(param);
    if (type_is_scalar(target))
        return scalars_term(param);
    switch (target->kind) {
    case TYPE_FUNCTION:
        return callback_term(param);
    case TYPE_VOID:
        return untyped_term(param);
    case TYPE_POINTER:
        return indirect_term(param);
    default:
        return record_term(param);
    }
}

static const char *value_term(const CallParam *param)
{
    if (type_is_scalar(param->type))
        return call_param_number_term(param);
    if (param->draft->catalog->is_cautious && !type_is_plain(param->type))
        return "lazy()";
    const char *name = call_param_name(param);
    if (param->type->n_fields)
        members_fill(param->draft, name, param->type);
    return name;
}

/* Numbers come last, since their bounds depend on the buffers. */
void arguments_complete(PlanDraft *draft, PlannedCall *site)
{
    arguments_complete_pairs(draft, site);
    for (int pointers = 1; pointers >= 0; pointers--) {
        for (size_t i = 0; i < site->signature->n_params; i++) {
            CallParam param = call_param_at(draft, site, i);
            if (!site->arguments[i] && (param.type->kind == TYPE_POINTER) == pointers) {
                if (pointers)
                    site->arguments[i] = pointer_term(&param);
                else
                    site->arguments[i] = value_term(&param);
            }
        }
    }
}
