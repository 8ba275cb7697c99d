/* Chooses a term for each parameter: from its type, its name, what the function does with it, and
 * what a host passed. */
#include "core/driver_synth/plan_draft.h"

#include <string.h>

#include "core/args/lang/paths.h"
#include "core/base/files.h"
#include "core/base/strings.h"
#include "core/base/syntax.h"
#include "core/driver_synth/pairs.h"
#include "core/tagging/passed.h"
#include "core/tagging/words.h"

#define CANDIDATES_MAX 48
#define CALLBACKS_MAX 8
#define SEED_MAX 1024
#define DIMENSION_MAX 32 /* beside a buffer with no length, which a few such multiply into */

/* One parameter of a planned call. */
typedef struct {
    PlanDraft *draft;
    PlannedCall *site;
    size_t index;
    const Field *field;
    const Type *type;
    unsigned uses;
    unsigned hints;
} CallParam;

static CallParam param_at(PlanDraft *draft, PlannedCall *site, size_t index)
{
    const Field *field = &site->signature->params[index];
    return (CallParam){draft,
                       site,
                       index,
                       field,
                       field->type,
                       usage_of(draft->catalog->usage, site->function, index),
                       words_of_variable(field->name)};
}

static const char *name_for(const CallParam *param)
{
    return draft_name(param->draft, param->field->name);
}

static const char *quote(PlanDraft *draft, const void *data, size_t size)
{
    g_autofree char *literal = syntax_literal(data, size);
    return draft_format(draft, "%s", literal);
}

static const char *spell_integer(PlanDraft *draft, const Type *type, int64_t value)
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

static const SampleObject *passed_object_of(const CallParam *param)
{
    const Sample *sample = param->site->sample;
    if (!sample)
        return NULL;
    return sample_object(sample, (uint64_t)call_patterns_argument(sample, param->field));
}

/* `name`, or `name = "what the host passed"`. A `size` of -1 is that of a string. */
static const char *seeded(const CallParam *param, const char *name, int64_t size)
{
    const SampleObject *object = passed_object_of(param);
    if (object && size < 0)
        size = object->text;
    if (!object || size < 0)
        return name;
    return draft_format(param->draft, "%s = %s", name,
                        quote(param->draft, object->bytes, MIN((uint64_t)size, object->size)));
}

/* The constants that the parameter is compared with, each after a comma. Numbers count from `least`
 * in magnitude up to `most`. `spare`, unless NULL, gets a small number that is none of them. */
static const char *list_constants(const CallParam *param, uint64_t least, uint64_t most, int *spare)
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
            text = spell_integer(param->draft, param->type, constant->value);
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

static const char *file_term(const CallParam *param)
{
    PlanDraft *draft = param->draft;
    const Function *function = param->site->function;
    bool closes = type_is_stream(param->type) &&
                  catalog_leads_to(draft->catalog, function, (const char *[]){"fclose", NULL});
    unsigned verbs = words_of_function(function->name);
    if (!(param->hints & HINT_INPUT) &&
        (param->hints & HINT_OUTPUT || (verbs & (VERB_EMIT | VERB_PARSE)) == VERB_EMIT))
        return closes ? "+sink()" : "sink()";
    const SampleObject *object = passed_object_of(param);
    const char *name = name_for(param);
    if (object && object->names_file && object->text < object->size) {
        g_autofree char *path = g_canonicalize_filename((const char *)object->bytes,
                                                        program_root(draft->catalog->program));
        size_t size;
        g_autofree char *content = NULL;
        if (files_relative(program_root(draft->catalog->program), path))
            content = files_read(path, &size, NULL);
        if (content)
            name = draft_format(draft, "%s = %s", name, quote(draft, content, MIN(size, SEED_MAX)));
    }
    return draft_format(draft, "%sfile(%s)", closes ? "+" : "", name);
}

static bool has_unsized_buffer(const PlannedCall *site)
{
    for (size_t i = 0; i < site->signature->n_params; i++) {
        const char *term = site->arguments[i];
        if (term && (g_str_has_prefix(term, "frame(") ||
                     g_str_has_suffix(term, G_STRINGIFY(DRIVER_UNSIZED_ROOM) ")")))
            return true;
    }
    return false;
}

/* The most that a number may be without leading the function astray; 0 for anything. */
static uint64_t bound_of(const CallParam *param)
{
    bool is_dimension = name_has_word(
        param->field->name, " w h width height stride pitch rows cols columns channels depth ");
    if (has_unsized_buffer(param->site) &&
        (is_dimension || param->uses & USE_INDEX || param->hints & (HINT_LENGTH | HINT_OFFSET)))
        return DIMENSION_MAX;
    if (param->uses & USE_SIZE || param->hints & HINT_LENGTH)
        return type_clamp(param->type, is_dimension ? 8 * DIMENSION_MAX : DRIVER_BUFFER);
    return 0;
}

/* Every bit that the function tests, after a comma; "" unless there are several. */
static const char *list_all_bits(const CallParam *param)
{
    g_autoptr(GPtrArray) constants =
        usage_constants(param->draft->catalog->usage, param->site->function, param->index);
    uint64_t bits = 0;
    for (guint i = 0; i < constants->len; i++) {
        const Constant *constant = constants->pdata[i];
        if (constant->is_integer && constant->is_bit)
            bits |= (uint64_t)constant->value;
    }
    if ((bits & (bits - 1)) == 0)
        return "";
    return draft_format(param->draft, ", %s",
                        spell_integer(param->draft, param->type, (int64_t)bits));
}

/* Any other number may break a precondition that no code shows. */
static const char *cautious_number_term(const CallParam *param, const char *name,
                                        const char *tested)
{
    if (param->uses & USE_INDEX || param->hints & HINT_OFFSET)
        return "0";
    if (name_has_word(param->field->name, " flags flag options opts "))
        return draft_format(param->draft, "oneof(%s, 0%s%s)", name, *tested ? tested : ", 1",
                            list_all_bits(param));
    if (!*tested || g_str_equal(tested, ", 1"))
        return "1";
    bool has_one = strstr(tested, ", 1,") || g_str_has_suffix(tested, ", 1");
    return draft_format(param->draft, "oneof(%s%s%s)", name, tested, has_one ? "" : ", 1");
}

/* Beside a buffer and its length, a further size may say how far the function can look around. */
static bool may_lead_out_of_buffer(const CallParam *param)
{
    bool has_exact_buffer = false;
    for (size_t i = 0; i < param->site->signature->n_params; i++) {
        const char *term = param->site->arguments[i];
        has_exact_buffer |= term && strstr(term, "bytes(");
    }
    if (!has_exact_buffer || param->uses & USE_SIZE)
        return false;
    if (param->hints & HINT_LENGTH)
        return param->uses & USE_INDEX;
    return !param->hints && strstr(param->type->spelling, "size_t") && param->index > 0 &&
           param->site->signature->params[param->index - 1].type->kind == TYPE_POINTER;
}

/* As in parse_buffer(parser, len), where the caller has put the data into the parser's buffer. */
static bool counts_data_given_before(const CallParam *param)
{
    return param->hints & HINT_LENGTH && (param->uses & (USE_INDEX | USE_SIZE)) == USE_INDEX &&
           !param->site->takes_input && words_of_function(param->site->function->name) & VERB_PARSE;
}

static const char *number_term(const CallParam *param)
{
    PlanDraft *draft = param->draft;
    if (param->type->kind == TYPE_INT && param->hints & HINT_DESCRIPTOR)
        return file_term(param);
    if (name_has_word(param->field->name, " oflags oflag "))
        return "0"; /* O_RDONLY */
    if (param->site->sample && param->type->kind != TYPE_FLOAT)
        return spell_integer(draft, param->type,
                             call_patterns_argument(param->site->sample, param->field));
    const char *name = name_for(param);
    if (param->type->kind != TYPE_INT)
        return draft_format(draft, "any(%s)", name);
    if (draft->catalog->is_cautious &&
        (may_lead_out_of_buffer(param) || counts_data_given_before(param)))
        return "0";
    int spare = -1;
    const char *all = list_constants(param, 0, UINT64_MAX, &spare);
    if (*all && spare >= 0 && !(param->uses & USE_VALUE))
        return draft_format(draft, "oneof(%s%s, %d)", name, all, spare);
    uint64_t bound = bound_of(param);
    if (!bound && draft->catalog->is_cautious)
        return cautious_number_term(param, name, all);
    if (!bound)
        return draft_format(draft, "any(%s%s)", name, list_constants(param, 2, UINT64_MAX, NULL));
    uint64_t largest_constant = bound == DIMENSION_MAX ? bound : 1 << 20;
    return draft_format(draft, "range(%s = 1, 0, %" G_GUINT64_FORMAT "%s)", name, bound,
                        list_constants(param, 2, largest_constant, NULL));
}

static bool is_output(const CallParam *param)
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

static const char *ownership_prefix(const CallParam *param)
{
    if (param->uses & USE_FREE)
        return "+";
    return "";
}

/* Whether the second parameter of a pair is a pointer to the buffer's end, and not its length. */
static bool is_end_pointer(const CallParam *buffer, const CallParam *length)
{
    return g_str_equal(length->type->spelling, buffer->type->spelling) && length->hints & HINT_LAST;
}

static const char *address_prefix(const CallParam *length)
{
    return length->type->kind == TYPE_POINTER ? "&" : "";
}

static bool takes_zero_for_default(const CallParam *param)
{
    g_autoptr(GPtrArray) constants =
        usage_constants(param->draft->catalog->usage, param->site->function, param->index);
    for (guint i = 0; i < constants->len; i++) {
        if (((const Constant *)constants->pdata[i])->is_default)
            return true;
    }
    return false;
}

static void complete_output_pair(const CallParam *buffer, const CallParam *length, const char *name,
                                 const char *count)
{
    const char **arguments = buffer->site->arguments;
    const Type *count_type = length->type;
    if (count_type->kind == TYPE_POINTER)
        count_type = count_type->target;
    uint64_t most = type_clamp(count_type, DRIVER_BUFFER);
    arguments[buffer->index] =
        draft_format(buffer->draft, "%sroom(%s, %s)", ownership_prefix(buffer), name, count);
    arguments[length->index] = draft_format(
        buffer->draft, "%1$srange(%2$s = %3$" G_GUINT64_FORMAT ", %4$d, %3$" G_GUINT64_FORMAT ")",
        address_prefix(length), count, most, takes_zero_for_default(length) ? 1 : 0);
}

static void complete_input_pair(const CallParam *buffer, const CallParam *length, const char *name,
                                const char *count, bool is_cursor)
{
    const char **arguments = buffer->site->arguments;
    const Sample *sample = buffer->site->sample;
    const char *seeded_name = name;
    if (sample && length->type->kind != TYPE_POINTER && !is_cursor) {
        int64_t element_size = (int64_t)MAX(buffer->type->target->size, 1);
        int64_t size = call_patterns_argument(sample, length->field) * element_size;
        if (size > 0)
            seeded_name = seeded(buffer, name, size);
    }
    const char *prefix = is_cursor ? "&" : ownership_prefix(buffer);
    /* A text that is also read as a string needs the padding for its end. Binary data only has
     * strings in it, and padding would hide every read past its end. */
    bool is_text = buffer->type->target->is_char && buffer->uses & USE_STRING;
    const char *term = is_text ? "frame" : "bytes";
    arguments[buffer->index] = draft_format(buffer->draft, "%s%s(%s)", prefix, term, seeded_name);
    arguments[length->index] =
        draft_format(buffer->draft, "%slength(%s, %s)", address_prefix(length), count, name);
    buffer->site->takes_input = true;
}

/* Its caller declares it, and a parser fills it. */
static bool is_array_of_results(const CallParam *param)
{
    return param->type->target->kind == TYPE_STRUCT && !param->type->target->is_const &&
           param->uses & USE_WRITE &&
           (!(param->uses & USE_READ) || catalog_parses(param->site->function));
}

static void complete_pair(const CallParam *buffer, const CallParam *length)
{
    PlanDraft *draft = buffer->draft;
    const char **arguments = buffer->site->arguments;
    const char *name = name_for(buffer);
    const Type *element = buffer->type->target;
    bool is_cursor =
        element->kind == TYPE_POINTER && !(buffer->uses & USE_ARRAY) && element->target->size <= 1;
    bool holds_pointers = !is_cursor && element->kind != TYPE_VOID && !type_is_plain(element);

    if (is_end_pointer(buffer, length)) {
        if (holds_pointers) {
            arguments[buffer->index] = arguments[length->index] = "NULL";
            return;
        }
        arguments[buffer->index] = draft_format(draft, "bytes(%s)", name);
        arguments[length->index] = draft_format(draft, "past(%s)", name);
        buffer->site->takes_input = true;
        return;
    }

    const char *count = name_for(length);
    bool is_filled = holds_pointers ? is_array_of_results(buffer) : !is_cursor && is_output(buffer);
    if (is_filled) {
        complete_output_pair(buffer, length, name, count);
    } else if (holds_pointers) {
        arguments[buffer->index] = "lazy()";
        arguments[length->index] =
            draft_format(draft, "%srange(%s = 1, 0, 8)", address_prefix(length), count);
    } else {
        complete_input_pair(buffer, length, name, count, is_cursor);
    }
}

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
    return draft_format(param->draft, "stub(%s%s)", name_for(param), others->str);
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
            return draft_format(draft, "&%s", name_for(param));
        return param->uses & USE_NULL_TEST ? "NULL" : "lazy()";
    }
    if (record->n_fields && !draft->replan_hints->use_lazy_store &&
        param->site->function->is_public && !(param->uses & USE_FREE) &&
        (!is_optional || type_is_plain(record))) {
        const char *name = name_for(param);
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
    return draft_format(param->draft, "%s%s(%s)", ownership_prefix(param), term, name_for(param));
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
    const SampleObject *passed = passed_object_of(param);
    bool is_named = (passed && passed->names_file) || param->hints & HINT_PATH ||
                    name_has_word(param->site->function->name, " file open ");
    return is_named && !name_has_word(param->field->name, " mode ") && opens_file(param);
}

/* A pointer to numbers or characters that has no length beside it. */
static const char *scalars_term(const CallParam *param)
{
    PlanDraft *draft = param->draft;
    const Type *element = param->type->target;
    if (element->is_char && names_file(param))
        return file_term(param);
    if (element->is_char && name_has_word(param->field->name, " mode ") && opens_file(param))
        return "\"rb\"";
    if (param->uses & USE_FORMAT ||
        (element->is_char && param->hints & HINT_FORMAT && element->is_const))
        return "\"text\"";
    const char *name = name_for(param);
    bool is_wide_string = element->is_const && type_is_wide_character(element);
    if (element->size > 1 && !is_wide_string && !(param->uses & (USE_ARRAY | USE_FREE)))
        return draft_format(draft, param->uses & USE_READ ? "&any(%s)" : "&%s", name);
    if (is_output(param))
        return draft_format(draft, "%sroom(%s, %d)", ownership_prefix(param), name,
                            DRIVER_UNSIZED_ROOM);
    param->site->takes_input = true;
    if (element->size == 1 && (element->is_char || param->uses & USE_STRING)) {
        const char *constants = "";
        if (element->is_const)
            constants = list_constants(param, 0, 0, NULL);
        return draft_format(draft, "%stext(%s%s)", ownership_prefix(param), seeded(param, name, -1),
                            constants);
    }
    /* The seed goes into vivo.conf, so it must not run on into other memory. After a word of the
     * command line comes the environment, which may hold secrets. */
    const SampleObject *passed = passed_object_of(param);
    int64_t seed_size = passed && passed->exact ? SEED_MAX : -1;
    return draft_format(draft, "%sframe(%s)", ownership_prefix(param),
                        seeded(param, name, seed_size));
}

/* A place for a pointer: most are outputs, and some hold an object or a cursor. */
static const char *indirect_term(const CallParam *param)
{
    const Type *held = param->type->target;
    if (param->uses & USE_READ && param->uses & USE_ARRAY)
        return "lazy()";
    if (param->uses & USE_READ && held->target->is_char &&
        !(param->hints & (HINT_OUTPUT | HINT_LAST)) && !(param->uses & USE_NULL_TEST))
        return draft_format(param->draft, "&text(%s)", name_for(param));
    /* A cursor into the output, which the function follows. */
    if (param->uses & USE_READ && held->target->kind == TYPE_INT && !held->target->is_const &&
        name_has_word(param->site->function->name, " put write emit render serialize "))
        return draft_format(param->draft, "&room(%s, %d)", name_for(param), DRIVER_UNSIZED_ROOM);
    const char *made = NULL;
    if (param->uses & USE_READ && catalog_kind(held))
        made = draft_object(param->draft, param->site, param->index);
    if (!made || *made == '&')
        made = name_for(param);
    return draft_format(param->draft, "&%s", made);
}

static const char *pointer_term(const CallParam *param)
{
    const Type *target = param->type->target;
    const Sample *sample = param->site->sample;
    if (sample && !call_patterns_argument(sample, param->field))
        return "NULL";
    if (type_is_stream(param->type))
        return file_term(param);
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
        return number_term(param);
    if (param->draft->catalog->is_cautious && !type_is_plain(param->type))
        return "lazy()";
    const char *name = name_for(param);
    if (param->type->n_fields)
        members_fill(param->draft, name, param->type);
    return name;
}

static void complete_pairs(PlanDraft *draft, PlannedCall *site)
{
    size_t count = site->signature->n_params;
    g_autofree unsigned *uses = g_new0(unsigned, count + 1);
    for (size_t i = 0; i < count; i++) {
        if (!site->arguments[i])
            uses[i] = usage_of(draft->catalog->usage, site->function, i);
    }
    g_autofree int *partners = fields_pair(site->signature->params, count, uses);
    for (size_t i = 0; i < count; i++) {
        if (partners[i] < 0 || site->arguments[i] || site->arguments[partners[i]])
            continue;
        CallParam buffer = param_at(draft, site, i),
                  length = param_at(draft, site, (size_t)partners[i]);
        if (length.type->kind == TYPE_POINTER && !(length.uses & (USE_READ | USE_VALUE)))
            continue;
        if (draft->catalog->is_cautious &&
            (length_is_in_doubt(buffer.field, length.field, length.uses) ||
             length_may_count_elements(site->signature, buffer.field, length.field)))
            continue;
        const char *kind = catalog_kind(buffer.type);
        g_autoptr(GPtrArray) makers = NULL;
        if (kind)
            makers = catalog_makers(draft->catalog, kind, site->function);
        if (!(makers && makers->len && !type_is_plain(buffer.type->target)) &&
            !(buffer.type->target->is_char && buffer.hints & HINT_PATH))
            complete_pair(&buffer, &length);
    }
}

/* Numbers come last, since their bounds depend on the buffers. */
void arguments_complete(PlanDraft *draft, PlannedCall *site)
{
    complete_pairs(draft, site);
    for (int pointers = 1; pointers >= 0; pointers--) {
        for (size_t i = 0; i < site->signature->n_params; i++) {
            CallParam param = param_at(draft, site, i);
            if (!site->arguments[i] && (param.type->kind == TYPE_POINTER) == pointers) {
                if (pointers)
                    site->arguments[i] = pointer_term(&param);
                else
                    site->arguments[i] = value_term(&param);
            }
        }
    }
}
