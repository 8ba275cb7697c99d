/* Chooses the term for a number that is no buffer's length. */
#include "core/driver_synth/call_param.h"

#include <string.h>

#include "core/args/lang/paths.h"
#include "core/tagging/words.h"

#define DIMENSION_MAX 32 /* beside a buffer with no length, which a few such multiply into */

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

static bool is_dimension(const CallParam *param)
{
    return name_has_word(param->field->name,
                         " w h width height stride pitch rows cols columns channels depth ");
}

/* The most that a number may be without leading the function astray; 0 for anything. */
static uint64_t bound_of(const CallParam *param)
{
    if (has_unsized_buffer(param->site) && (is_dimension(param) || param->uses & USE_INDEX ||
                                            param->hints & (HINT_LENGTH | HINT_OFFSET)))
        return DIMENSION_MAX;
    if (param->uses & USE_SIZE || param->hints & HINT_LENGTH)
        return type_clamp(param->type, is_dimension(param) ? 8 * DIMENSION_MAX : DRIVER_BUFFER);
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
                        draft_spell_integer(param->draft, param->type, (int64_t)bits));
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

const char *call_param_number_term(const CallParam *param)
{
    PlanDraft *draft = param->draft;
    if (param->type->kind == TYPE_INT && param->hints & HINT_DESCRIPTOR)
        return call_param_file_term(param);
    if (name_has_word(param->field->name, " oflags oflag "))
        return "0"; /* O_RDONLY */
    if (param->site->sample && param->type->kind != TYPE_FLOAT)
        return draft_spell_integer(draft, param->type,
                                   call_patterns_argument(param->site->sample, param->field));
    const char *name = call_param_name(param);
    if (param->type->kind != TYPE_INT)
        return draft_format(draft, "any(%s)", name);
    if (draft->catalog->is_cautious &&
        (may_lead_out_of_buffer(param) || counts_data_given_before(param)))
        return "0";
    int spare = -1;
    const char *all = call_param_list_constants(param, 0, UINT64_MAX, &spare);
    if (*all && spare >= 0 && !(param->uses & USE_VALUE))
        return draft_format(draft, "oneof(%s%s, %d)", name, all, spare);
    uint64_t bound = bound_of(param);
    if (!bound && draft->catalog->is_cautious)
        return cautious_number_term(param, name, all);
    if (!bound)
        return draft_format(draft, "any(%s%s)", name,
                            call_param_list_constants(param, 2, UINT64_MAX, NULL));
    uint64_t largest_constant = bound == DIMENSION_MAX ? bound : 1 << 20;
    /* Few functions are meant for a picture with no rows, or a sound with no channels. */
    int least = draft->catalog->is_cautious && is_dimension(param) ? 1 : 0;
    return draft_format(draft, "range(%s = 1, %d, %" G_GUINT64_FORMAT "%s)", name, least, bound,
                        call_param_list_constants(param, 2, largest_constant, NULL));
}
