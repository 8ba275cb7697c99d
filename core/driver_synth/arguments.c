/* Chooses a term for each parameter: from its type, its name, what the function does with it, and
 * what a host passed. */
#include "core/driver_synth/draft.h"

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
#define UNSIZED_ROOM 65536 /* for output of which only the function knows the size */
#define DIMENSION_MAX 32   /* beside a buffer with no length, which a few such multiply into */

/* One parameter of a site. */
typedef struct {
    Draft *draft;
    Site *site;
    size_t index;
    const Field *param;
    const Type *type;
    unsigned uses;
    unsigned hints;
} Slot;

static Slot slot_at(Draft *draft, Site *site, size_t index)
{
    const Field *param = &site->signature->params[index];
    return (Slot){draft,
                  site,
                  index,
                  param,
                  param->type,
                  usage_of(draft->catalog->usage, site->function, index),
                  words_of_variable(param->name)};
}

static const char *name_for(const Slot *slot)
{
    return draft_name(slot->draft, slot->param->name);
}

static const char *quote(Draft *draft, const void *data, size_t size)
{
    g_autofree char *literal = syntax_literal(data, size);
    return draft_format(draft, "%s", literal);
}

static const char *spell_integer(Draft *draft, const Type *type, int64_t value)
{
    unsigned unused = 64 - 8 * (unsigned)MIN(type->size, sizeof value);
    uint64_t top = (uint64_t)value << unused;
    int64_t number = type->is_signed ? (int64_t)top >> unused : (int64_t)(top >> unused);
    if (number < 0 ? type->is_signed : number <= DRIVER_BUFFER)
        return draft_format(draft, "%" G_GINT64_FORMAT, number);
    return draft_format(draft, "0x%" G_GINT64_MODIFIER "x", (uint64_t)number);
}

static const SampleObject *passed_object_of(const Slot *slot)
{
    const Sample *sample = slot->site->sample;
    return sample ? sample_object(sample, (uint64_t)call_patterns_argument(sample, slot->param))
                  : NULL;
}

/* `name`, or `name = "what the host passed"`. A `size` of -1 is that of a string. */
static const char *seeded(const Slot *slot, const char *name, int64_t size)
{
    const SampleObject *object = passed_object_of(slot);
    size = object && size < 0 ? object->text : size;
    if (!object || size < 0)
        return name;
    return draft_format(slot->draft, "%s = %s", name,
                        quote(slot->draft, object->bytes, MIN((uint64_t)size, object->size)));
}

/* The constants that the parameter is compared with, each after a comma. Numbers count from `least`
 * in magnitude up to `most`. `spare`, unless NULL, gets a small number that is none of them. */
static const char *list_constants(const Slot *slot, uint64_t least, uint64_t most, int *spare)
{
    g_autoptr(GPtrArray) constants =
        usage_constants(slot->draft->catalog->usage, slot->site->function, slot->index);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 0; i < constants->len && g_hash_table_size(seen) < CANDIDATES_MAX; i++) {
        const Constant *constant = constants->pdata[i];
        bool is_trivial =
            constant->value >= -(int64_t)least + 1 && constant->value < (int64_t)least;
        if (constant->is_integer != (slot->type->kind == TYPE_INT) ||
            (constant->is_integer && (is_trivial || (uint64_t)constant->value > most)))
            continue;
        const char *text = constant->is_integer
                               ? spell_integer(slot->draft, slot->type, constant->value)
                               : quote(slot->draft, constant->bytes, constant->size);
        if (g_hash_table_add(seen, (char *)text))
            g_string_append_printf(list, ", %s", text);
    }
    for (int value = CANDIDATES_MAX; spare && value >= 0; value--) {
        if (!g_hash_table_contains(seen, draft_format(slot->draft, "%d", value)))
            *spare = g_hash_table_size(seen) < CANDIDATES_MAX ? value : -1;
    }
    return draft_format(slot->draft, "%s", list->str);
}

static const char *file_term(const Slot *slot)
{
    Draft *draft = slot->draft;
    const Function *function = slot->site->function;
    bool closes = type_is_stream(slot->type) &&
                  catalog_leads_to(draft->catalog, function, (const char *[]){"fclose", NULL});
    unsigned verbs = words_of_function(function->name);
    if (!(slot->hints & HINT_INPUT) &&
        (slot->hints & HINT_OUTPUT || (verbs & (VERB_EMIT | VERB_PARSE)) == VERB_EMIT))
        return closes ? "+sink()" : "sink()";
    const SampleObject *object = passed_object_of(slot);
    const char *name = name_for(slot);
    if (object && object->names_file && object->text < object->size) {
        g_autofree char *path = g_canonicalize_filename((const char *)object->bytes,
                                                        program_root(draft->catalog->program));
        size_t size;
        g_autofree char *content = files_relative(program_root(draft->catalog->program), path)
                                       ? files_read(path, &size, NULL)
                                       : NULL;
        if (content)
            name = draft_format(draft, "%s = %s", name, quote(draft, content, MIN(size, SEED_MAX)));
    }
    return draft_format(draft, "%sfile(%s)", closes ? "+" : "", name);
}

static bool has_unsized_buffer(const Site *site)
{
    for (size_t i = 0; i < site->signature->n_params; i++) {
        const char *term = site->arguments[i];
        if (term && (g_str_has_prefix(term, "frame(") ||
                     g_str_has_suffix(term, G_STRINGIFY(UNSIZED_ROOM) ")")))
            return true;
    }
    return false;
}

/* The most that a number may be without leading the function astray; 0 for anything. */
static uint64_t bound_of(const Slot *slot)
{
    bool is_dimension = name_has_word(
        slot->param->name, " w h width height stride pitch rows cols columns channels depth ");
    if (has_unsized_buffer(slot->site) &&
        (is_dimension || slot->uses & USE_INDEX || slot->hints & (HINT_LENGTH | HINT_OFFSET)))
        return DIMENSION_MAX;
    if (slot->uses & USE_SIZE || slot->hints & HINT_LENGTH)
        return type_clamp(slot->type, is_dimension ? 8 * DIMENSION_MAX : DRIVER_BUFFER);
    return 0;
}

static const char *number_term(const Slot *slot)
{
    Draft *draft = slot->draft;
    if (slot->type->kind == TYPE_INT && slot->hints & HINT_DESCRIPTOR)
        return file_term(slot);
    if (slot->site->sample && slot->type->kind != TYPE_FLOAT)
        return spell_integer(draft, slot->type,
                             call_patterns_argument(slot->site->sample, slot->param));
    const char *name = name_for(slot);
    if (slot->type->kind != TYPE_INT)
        return draft_format(draft, "any(%s)", name);
    int spare = -1;
    const char *all = list_constants(slot, 0, UINT64_MAX, &spare);
    if (*all && spare >= 0 && !(slot->uses & USE_VALUE))
        return draft_format(draft, "oneof(%s%s, %d)", name, all, spare);
    uint64_t bound = bound_of(slot);
    if (!bound)
        return draft_format(draft, "any(%s%s)", name, list_constants(slot, 2, UINT64_MAX, NULL));
    return draft_format(draft, "range(%s = 1, 0, %" G_GUINT64_FORMAT "%s)", name, bound,
                        list_constants(slot, 2, bound == DIMENSION_MAX ? bound : 1 << 20, NULL));
}

static bool is_output(const Slot *slot)
{
    if (slot->type->target->is_const)
        return false;
    if (slot->uses & (USE_READ | USE_WRITE) && !(slot->uses & USE_READ))
        return true;
    if (slot->hints & (HINT_INPUT | HINT_OUTPUT))
        return !(slot->hints & HINT_INPUT);
    unsigned verbs = words_of_function(slot->site->function->name);
    return (slot->uses & USE_WRITE || !(slot->uses & USE_READ)) &&
           (verbs & (VERB_FILL | VERB_PARSE)) == VERB_FILL;
}

static const char *gift(const Slot *slot)
{
    return slot->uses & USE_FREE ? "+" : "";
}

static void complete_pair(const Slot *buffer, const Slot *length)
{
    Draft *draft = buffer->draft;
    const char **arguments = buffer->site->arguments;
    const char *name = name_for(buffer);
    const Type *element = buffer->type->target;
    bool is_cursor =
        element->kind == TYPE_POINTER && !(buffer->uses & USE_ARRAY) && element->target->size <= 1;
    bool is_end =
        g_str_equal(length->type->spelling, buffer->type->spelling) && length->hints & HINT_LAST;
    const char *indirect = length->type->kind == TYPE_POINTER ? "&" : "";
    const char *count = is_end ? NULL : name_for(length);
    if (!is_cursor && element->kind != TYPE_VOID && !type_is_plain(element)) {
        arguments[buffer->index] = is_end ? "NULL" : "lazy()";
        arguments[length->index] =
            is_end ? "NULL" : draft_format(draft, "%srange(%s = 1, 0, 8)", indirect, count);
    } else if (!is_cursor && !is_end && is_output(buffer)) {
        uint64_t most = type_clamp(*indirect ? length->type->target : length->type, DRIVER_BUFFER);
        arguments[buffer->index] = draft_format(draft, "%sroom(%s, %s)", gift(buffer), name, count);
        arguments[length->index] = draft_format(
            draft, "%1$srange(%2$s = %3$" G_GUINT64_FORMAT ", 0, %3$" G_GUINT64_FORMAT ")",
            indirect, count, most);
    } else {
        const Sample *sample = buffer->site->sample;
        bool is_sampled = sample && !*indirect && !is_cursor;
        int64_t size = is_sampled ? call_patterns_argument(sample, length->param) *
                                        (int64_t)MAX(element->size, 1)
                                  : 0;
        /* What is also read as a string needs the padding for its end. */
        arguments[buffer->index] = draft_format(draft, "%s%s(%s)", is_cursor ? "&" : gift(buffer),
                                                buffer->uses & USE_STRING ? "frame" : "bytes",
                                                size > 0 ? seeded(buffer, name, size) : name);
        arguments[length->index] =
            is_end ? draft_format(draft, "past(%s)", name)
                   : draft_format(draft, "%slength(%s, %s)", indirect, count, name);
        if (is_end)
            arguments[buffer->index] = draft_format(draft, "bytes(%s)", name);
        buffer->site->takes_input = true;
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
static const char *callback_term(const Slot *slot)
{
    const Catalog *catalog = slot->draft->catalog;
    g_autoptr(GString) others = g_string_new(slot->uses & USE_NULL_TEST ? ", NULL" : NULL);
    for (guint i = 0, count = 0; i < catalog->interface->len && count < CALLBACKS_MAX; i++) {
        const Function *function = catalog->interface->pdata[i];
        if (function->is_public && !function->is_static &&
            name_has_word(function->name, " cb callback handler ") &&
            is_same_type(program_signature(catalog->program, function), slot->type->target) &&
            ++count)
            g_string_append_printf(others, ", %s", function->name);
    }
    return draft_format(slot->draft, "stub(%s%s)", name_for(slot), others->str);
}

static const char *record_term(const Slot *slot)
{
    Draft *draft = slot->draft;
    const char *kind = catalog_kind(slot->type);
    bool is_optional = slot->uses & USE_NULL_TEST && draft->making->len > 0;
    if (kind && strings_contain(draft->making, kind))
        return "NULL";
    const char *made = kind ? draft_object(draft, slot->site, slot->index) : NULL;
    if (made)
        return made;
    const Type *record = slot->type->target;
    if (!(slot->uses & (USE_READ | USE_WRITE | USE_KEEP)))
        return "NULL";
    if (record->n_fields && !draft->replan_hints->invents && slot->site->function->is_public &&
        !(slot->uses & USE_FREE) && (!is_optional || type_is_plain(record))) {
        const char *name = name_for(slot);
        members_fill(draft, name, record);
        return draft_format(draft, "&%s", name);
    }
    return is_optional ? "NULL" : "lazy()";
}

static const char *untyped_term(const Slot *slot)
{
    const char *made = draft_object(slot->draft, slot->site, slot->index);
    if (made)
        return made;
    if (slot->uses & USE_MEMBER)
        return "lazy()";
    const char *term = slot->uses & USE_STRING ? "text" : slot->uses & USE_READ ? "frame" : "room";
    return draft_format(slot->draft, "%s%s(%s)", gift(slot), term, name_for(slot));
}

static bool names_file(const Slot *slot)
{
    static const char *const openers[] = {"fopen", "fopen64", "open", "open64", NULL};
    bool is_named =
        slot->hints & HINT_PATH || name_has_word(slot->site->function->name, " file open ");
    return is_named && !name_has_word(slot->param->name, " mode ") &&
           catalog_leads_to(slot->draft->catalog, slot->site->function, openers);
}

/* A pointer to numbers or characters that has no length beside it. */
static const char *scalars_term(const Slot *slot)
{
    Draft *draft = slot->draft;
    const Type *element = slot->type->target;
    if (element->is_char && names_file(slot))
        return file_term(slot);
    if (slot->uses & USE_FORMAT ||
        (element->is_char && slot->hints & HINT_FORMAT && element->is_const))
        return "\"text\"";
    const char *name = name_for(slot);
    if (element->size > 1 && !(slot->uses & (USE_ARRAY | USE_FREE)))
        return draft_format(draft, slot->uses & USE_READ ? "&any(%s)" : "&%s", name);
    if (is_output(slot))
        return draft_format(draft, "%sroom(%s, %d)", gift(slot), name, UNSIZED_ROOM);
    slot->site->takes_input = true;
    if (element->size == 1 && (element->is_char || slot->uses & USE_STRING))
        return draft_format(draft, "%stext(%s%s)", gift(slot), seeded(slot, name, -1),
                            element->is_const ? list_constants(slot, 0, 0, NULL) : "");
    return draft_format(draft, "%sframe(%s)", gift(slot), seeded(slot, name, SEED_MAX));
}

/* A place for a pointer: most are outputs, and some hold an object or a cursor. */
static const char *indirect_term(const Slot *slot)
{
    const Type *held = slot->type->target;
    if (slot->uses & USE_READ && slot->uses & USE_ARRAY)
        return "lazy()";
    if (slot->uses & USE_READ && held->target->is_char &&
        !(slot->hints & (HINT_OUTPUT | HINT_LAST)) && !(slot->uses & USE_NULL_TEST))
        return draft_format(slot->draft, "&text(%s)", name_for(slot));
    const char *made = slot->uses & USE_READ && catalog_kind(held)
                           ? draft_object(slot->draft, slot->site, slot->index)
                           : NULL;
    return draft_format(slot->draft, "&%s", made && *made != '&' ? made : name_for(slot));
}

static const char *pointer_term(const Slot *slot)
{
    const Type *target = slot->type->target;
    const Sample *sample = slot->site->sample;
    if (sample && !call_patterns_argument(sample, slot->param))
        return "NULL";
    if (type_is_stream(slot->type))
        return file_term(slot);
    if (type_is_scalar(target))
        return scalars_term(slot);
    switch (target->kind) {
    case TYPE_FUNCTION:
        return callback_term(slot);
    case TYPE_VOID:
        return untyped_term(slot);
    case TYPE_POINTER:
        return indirect_term(slot);
    default:
        return record_term(slot);
    }
}

static const char *value_term(const Slot *slot)
{
    if (type_is_scalar(slot->type))
        return number_term(slot);
    const char *name = name_for(slot);
    if (slot->type->n_fields)
        members_fill(slot->draft, name, slot->type);
    return name;
}

static void complete_pairs(Draft *draft, Site *site)
{
    size_t count = site->signature->n_params;
    g_autofree unsigned *uses = g_new0(unsigned, count + 1);
    for (size_t i = 0; i < count; i++)
        uses[i] = site->arguments[i] ? 0 : usage_of(draft->catalog->usage, site->function, i);
    g_autofree int *partners = fields_pair(site->signature->params, count, uses);
    for (size_t i = 0; i < count; i++) {
        if (partners[i] < 0 || site->arguments[i] || site->arguments[partners[i]])
            continue;
        Slot buffer = slot_at(draft, site, i), length = slot_at(draft, site, (size_t)partners[i]);
        if (length.type->kind == TYPE_POINTER && !(length.uses & (USE_READ | USE_VALUE)))
            continue;
        const char *kind = catalog_kind(buffer.type);
        g_autoptr(GPtrArray) makers =
            kind ? catalog_makers(draft->catalog, kind, site->function) : NULL;
        if (!(makers && makers->len && !type_is_plain(buffer.type->target)) &&
            !(buffer.type->target->is_char && buffer.hints & HINT_PATH))
            complete_pair(&buffer, &length);
    }
}

/* Numbers come last, since their bounds depend on the buffers. */
void arguments_complete(Draft *draft, Site *site)
{
    complete_pairs(draft, site);
    for (int pointers = 1; pointers >= 0; pointers--) {
        for (size_t i = 0; i < site->signature->n_params; i++) {
            Slot slot = slot_at(draft, site, i);
            if (!site->arguments[i] && (slot.type->kind == TYPE_POINTER) == pointers)
                site->arguments[i] = pointers ? pointer_term(&slot) : value_term(&slot);
        }
    }
}
