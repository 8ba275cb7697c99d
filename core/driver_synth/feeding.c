/* Loops that give an object its input in many calls: a byte, or a key, at a time. */
#include "core/driver_synth/plan_draft.h"

#include <string.h>

#include "core/tagging/words.h"

int feeding_byte_param(const PlanDraft *draft, const PlannedCall *site)
{
    const Catalog *catalog = draft->catalog;
    unsigned objects;
    int receiver = catalog_receiver(catalog, site->function, &objects);
    bool consumes = words_of_function(site->function->name) & (VERB_PARSE | VERB_CONSUME) ||
                    name_has_word(site->function->name, " char byte ");
    if (objects != 1 || !(usage_of(catalog->usage, site->function, (size_t)receiver) & USE_WRITE) ||
        !consumes || name_has_word(site->function->name, " set "))
        return PARAM_NONE;
    int found = PARAM_NONE;
    for (int i = 0; i < (int)site->signature->n_params; i++) {
        const Field *param = &site->signature->params[i];
        const Type *type = param->type;
        if (i == receiver || (type->kind == TYPE_POINTER && !type->target->is_const))
            continue;
        bool is_byte = type->kind == TYPE_INT &&
                       (type->size == 1 || name_has_word(param->name, " c ch byte "));
        if (!is_byte || found != PARAM_NONE)
            return PARAM_NONE;
        found = i;
    }
    return found;
}

void feeding_write_bytes(PlanDraft *draft, const PlannedCall *site, int param)
{
    draft_add(draft, draft_format(draft, "for %s in bytes(%s)", site->arguments[param],
                                  draft_name(draft, "data")));
    const Type *result = site->signature->result;
    if ((result->kind == TYPE_INT || result->kind == TYPE_ENUM) && result->is_signed)
        draft_add(draft,
                  draft_format(draft, "break unless %s >= 0", draft_spell_call(draft, site)));
    else
        draft_add(draft, draft_spell_call(draft, site));
    draft_add(draft, "end");
}

void feeding_add_bytes(PlanDraft *draft, const char *kind, const char *object, const Function *user)
{
    const GPtrArray *functions = catalog_dealing_in(draft->catalog, kind);
    if (draft->making->len > 1 || catalog_parses(user) || draft->replan_hints->is_plain)
        return;
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        g_auto(PlannedCall) site = planned_call_new(draft, function, NULL);
        int byte = feeding_byte_param(draft, &site);
        if (byte == PARAM_NONE || !function->is_public || draft_avoids(draft, function))
            continue;
        if (function == user)
            return;
        site.arguments[catalog_receiver(draft->catalog, function, NULL)] = object;
        site.arguments[byte] = draft_name(draft, site.signature->params[byte].name);
        arguments_complete(draft, &site);
        feeding_write_bytes(draft, &site, byte);
        return;
    }
}

/* The parameter that names what a function puts into a table or a tree, or PARAM_NONE. */
static int find_key_param(const Catalog *catalog, const Function *function)
{
    unsigned objects;
    int receiver = catalog_receiver(catalog, function, &objects);
    if (objects != 1 || !name_has_word(function->name, " insert add put set store ") ||
        name_has_word(function->name, " find get has contains remove delete ") ||
        catalog_produces(catalog, function, receiver) ||
        usage_of(catalog->usage, function, (size_t)receiver) & USE_FREE)
        return PARAM_NONE;
    const Signature *signature = program_signature(catalog->program, function);
    for (int i = 0; i < (int)signature->n_params; i++) {
        const Field *param = &signature->params[i];
        if (i != receiver && param->type->kind == TYPE_POINTER &&
            name_has_word(param->name, " key word "))
            return i;
    }
    return PARAM_NONE;
}

bool feeding_write_keys(PlanDraft *draft, const PlannedCall *site)
{
    int key = find_key_param(draft->catalog, site->function);
    const char *term = key == PARAM_NONE ? "" : site->arguments[key];
    if (draft->replan_hints->is_plain ||
        (!g_str_has_prefix(term, "text(") && !g_str_has_prefix(term, "bytes(")))
        return false;
    /* What the library frees cannot be passed twice. */
    for (size_t i = 0; i < site->signature->n_params; i++) {
        if (g_str_has_prefix(site->arguments[i], "+room(") ||
            g_str_has_prefix(site->arguments[i], "+frame("))
            return false;
    }
    const char *name = strchr(term, '(') + 1;
    draft_add(draft, draft_format(draft, "split %.*s", (int)strcspn(name, " ,)"), name));
    draft_add(draft, draft_spell_call(draft, site));
    draft_add(draft, "end");
    return true;
}

void feeding_add_keys(PlanDraft *draft, const char *kind, const char *object, const Function *user)
{
    const GPtrArray *functions = catalog_dealing_in(draft->catalog, kind);
    if (draft->making->len > 1 || find_key_param(draft->catalog, user) != PARAM_NONE ||
        catalog_parses(user) || draft->replan_hints->is_plain)
        return;
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        if (!function->is_public || draft_avoids(draft, function) ||
            find_key_param(draft->catalog, function) == PARAM_NONE)
            continue;
        g_auto(PlannedCall) site = planned_call_new(draft, function, NULL);
        site.arguments[catalog_receiver(draft->catalog, function, NULL)] = object;
        arguments_complete(draft, &site);
        if (!strstr(draft_spell_call(draft, &site), "lazy()") && feeding_write_keys(draft, &site))
            return;
    }
}
