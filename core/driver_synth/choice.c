#include "core/driver_synth/choice.h"

#include <string.h>

#include "core/base/syntax.h"
#include "core/driver_synth/pairs.h"
#include "core/driver_synth/plan_draft.h"
#include "core/reach/closure.h"
#include "core/tagging/driver_points.h"
#include "core/tagging/own_points.h"
#include "core/tagging/words.h"

#define RELATED_MAX 32
#define FORMS_MAX 16
#define DUPLICATE_BLOCKS 50  /* smaller functions never count as duplicates */
#define DUPLICATE_PERCENT 90 /* of either one's blocks that the other reaches too */

char *choice_point_name(const Function *function)
{
    return syntax_identifier(CONFIG_DRIVER_PREFIX, function->display_name);
}

static const Rank *rank_of(const Catalog *catalog, const Function *function)
{
    return ranking_of(catalog->ranking, function->index);
}

static bool is_left_untried(const Catalog *catalog, const Function *function)
{
    if (catalog->is_cautious)
        return driver_points_want(catalog->program, catalog->survey, function);
    return !survey_calls(catalog->survey, function->index);
}

static int compare_functions(const void *left, const void *right, void *catalog)
{
    const Function *a = *(Function *const *)left, *b = *(Function *const *)right;
    uint64_t first = rank_of(catalog, a)->priority, second = rank_of(catalog, b)->priority;
    if (a->is_public != b->is_public)
        return b->is_public - a->is_public;
    return (first < second) - (first > second);
}

/* Destructors and bare initialisers are called by every driver of their kind. Three objects of one
 * kind must stand in some relation, which no driver would give them. */
static bool is_worth_driving(const Catalog *catalog, const Function *function)
{
    if (!function->is_library || function->exempt)
        return false;
    const Signature *signature = program_signature(catalog->program, function);
    if (!signature || !signature->n_params || catalog_is_destructor(catalog, function))
        return false;
    if (signature->n_params == 1 && catalog_produces(catalog, function, 0))
        return false;
    /* Which of two objects comes to own the other is too easily guessed wrong. A struct of
     * settings owns nothing. */
    unsigned objects = 0;
    for (size_t i = 0; i < signature->n_params; i++) {
        const Type *type = signature->params[i].type;
        objects += catalog_kind(type) && !(i > 0 && type_is_plain(type->target));
    }
    if (catalog->is_cautious && objects > 1 && !catalog_parses(function))
        return false;
    unsigned alike = 0;
    const char *last = catalog_kind(signature->params[signature->n_params - 1].type);
    for (size_t i = 0; last && i < signature->n_params; i++)
        alike += g_strcmp0(catalog_kind(signature->params[i].type), last) == 0;
    return alike < 3;
}

/* Whether a function outside the interface is left to the drivers of those that call it, be that
 * through a pointer: a callback expects state that only its caller can build. */
static bool is_reached(const GPtrArray *closures, const Function *function)
{
    if (function->n_callers || function->is_address_taken)
        return true;
    for (guint i = 0; i < closures->len; i++) {
        if (g_hash_table_contains(closures->pdata[i], GUINT_TO_POINTER(function->index)))
            return true;
    }
    return false;
}

static GHashTable *closure_set(const Catalog *catalog, const Function *function)
{
    g_autoptr(GArray) closure = closure_functions(catalog->program, NULL, function->index);
    GHashTable *set = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < closure->len; i++)
        g_hash_table_add(set, GUINT_TO_POINTER(g_array_index(closure, uint32_t, i)));
    return set;
}

static bool has_near_duplicate(const Catalog *catalog, const GPtrArray *closures,
                               const Function *function)
{
    g_autoptr(GArray) own = closure_functions(catalog->program, NULL, function->index);
    for (guint i = 0; i < closures->len; i++) {
        uint64_t all = 0, shared = 0;
        for (guint j = 0; j < own->len; j++) {
            uint32_t index = g_array_index(own, uint32_t, j);
            uint32_t blocks = program_function(catalog->program, index)->n_blocks;
            all += blocks;
            if (g_hash_table_contains(closures->pdata[i], GUINT_TO_POINTER(index)))
                shared += blocks;
        }
        if (all >= DUPLICATE_BLOCKS && 100 * shared >= DUPLICATE_PERCENT * all)
            return true;
    }
    return false;
}

/* How a parser takes its input, the worst first. Only a length shows a read past the end. */
typedef enum {
    FORM_OTHER,
    FORM_MEMORY,
    FORM_MEMORY_WITH_LENGTH,
} ParserForm;

static ParserForm form_of(const Catalog *catalog, const Function *function)
{
    const Signature *signature = program_signature(catalog->program, function);
    g_autofree int *lengths = fields_pair(signature->params, signature->n_params, NULL);
    for (size_t i = 0; i < signature->n_params; i++) {
        const Field *param = &signature->params[i];
        const Type *element = param->type->kind == TYPE_POINTER ? param->type->target : NULL;
        if (element && element->is_const && element->size <= 1 && !catalog_kind(param->type) &&
            !(words_of_variable(param->name) & HINT_PATH))
            return lengths[i] < 0 ? FORM_MEMORY : FORM_MEMORY_WITH_LENGTH;
    }
    return FORM_OTHER;
}

/* A parser often comes in several forms, of which the best takes the place of the first. */
static void advance_best_form(const Catalog *catalog, GPtrArray *all, guint first)
{
    for (guint i = first + 1; i < MIN(all->len, first + FORMS_MAX); i++) {
        Function *function = all->pdata[first];
        Function *other = all->pdata[i];
        if (other->is_public != function->is_public ||
            !(words_of_function(function->name) & words_of_function(other->name) & VERB_PARSE) ||
            form_of(catalog, other) <= form_of(catalog, function))
            continue;
        g_autoptr(GPtrArray) closures =
            g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
        g_ptr_array_add(closures, closure_set(catalog, other));
        if (has_near_duplicate(catalog, closures, function)) {
            all->pdata[first] = other;
            all->pdata[i] = function;
        }
    }
}

static GPtrArray *rank_functions(const Catalog *catalog, bool includes_tried)
{
    GPtrArray *untried = g_ptr_array_new();
    GPtrArray *tried = g_ptr_array_new();
    for (uint32_t i = 0; i < program_n_functions(catalog->program); i++) {
        const Function *function = program_function(catalog->program, i);
        if (!is_worth_driving(catalog, function))
            continue;
        if (is_left_untried(catalog, function))
            g_ptr_array_add(untried, (void *)function);
        else if (includes_tried && function->is_public)
            g_ptr_array_add(tried, (void *)function);
    }
    g_ptr_array_sort_with_data(untried, compare_functions, (void *)catalog);
    g_ptr_array_sort_with_data(tried, compare_functions, (void *)catalog);
    g_ptr_array_extend_and_steal(untried, tried);
    return untried;
}

GPtrArray *choice_best(const Catalog *catalog, const Config *config, bool includes_tried,
                       unsigned count)
{
    g_autoptr(GPtrArray) all = rank_functions(catalog, includes_tried);
    GPtrArray *chosen = g_ptr_array_new();
    g_autoptr(GPtrArray) duplicates = g_ptr_array_new();
    g_autoptr(GPtrArray) closures =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    for (guint i = 0; i < all->len && chosen->len < count; i++) {
        advance_best_form(catalog, all, i);
        Function *function = all->pdata[i];
        g_autofree char *name = choice_point_name(function);
        while (!function->is_public && duplicates->len && chosen->len < count)
            g_ptr_array_add(chosen, g_ptr_array_steal_index(duplicates, 0));
        if (chosen->len == count || (!function->is_public && is_reached(closures, function)))
            continue;
        if (!config_find_point(config, name) &&
            !(catalog->is_cautious && own_point_is_banned(config, name)))
            g_ptr_array_add(has_near_duplicate(catalog, closures, function) ? duplicates : chosen,
                            function);
        g_ptr_array_add(closures, closure_set(catalog, function));
    }
    while (duplicates->len && chosen->len < count)
        g_ptr_array_add(chosen, g_ptr_array_steal_index(duplicates, 0));
    return chosen;
}

/* The kind of the one object that a function takes, if it may be called on that at any time. */
static const char *shared_kind(const Catalog *catalog, const Function *function)
{
    unsigned objects;
    int receiver = catalog_receiver(catalog, function, &objects);
    if (objects != 1 || function->is_static || catalog_produces(catalog, function, receiver) ||
        usage_of(catalog->usage, function, (size_t)receiver) & USE_FREE ||
        catalog_is_destructor(catalog, function))
        return NULL;
    SetupKind setup = catalog_setup(catalog, function);
    if (setup == SETUP_SOURCE || setup == SETUP_SINK)
        return NULL;
    return catalog_kind(program_signature(catalog->program, function)->params[receiver].type);
}

static GPtrArray *gather_kind(const Catalog *catalog, const GPtrArray *from, const char *kind,
                              bool widen)
{
    GPtrArray *related = g_ptr_array_new();
    for (guint i = 0; i < from->len; i++) {
        Function *function = from->pdata[i];
        if (g_strcmp0(shared_kind(catalog, function), kind) == 0 && (!widen || function->is_public))
            g_ptr_array_add(related, function);
    }
    return related;
}

static GPtrArray *gather_file(const Catalog *catalog, const GPtrArray *entries, const char *file)
{
    GPtrArray *related = g_ptr_array_new();
    for (guint i = 0; i < entries->len; i++) {
        Function *function = entries->pdata[i];
        if (g_str_equal(function->file, file) && !function->is_static &&
            catalog_receiver(catalog, function, NULL) == PARAM_NONE)
            g_ptr_array_add(related, function);
    }
    return related;
}

static uint64_t weigh(const Catalog *catalog, const GPtrArray *functions)
{
    uint64_t blocks = 0;
    for (guint i = 0; functions->len > 1 && i < functions->len; i++)
        blocks += rank_of(catalog, functions->pdata[i])->blocks;
    return blocks;
}

/* `node` for `_node_s`, and `reader` for `src/reader.c`. */
static char *name_topic(const char *text)
{
    g_autoptr(GRegex) affixes = g_regex_new("^.*/|^_+|_[st]$|\\.\\w+$", G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(affixes, text, -1, 0, "", 0, NULL);
}

GPtrArray *choice_related(const Catalog *catalog, const GPtrArray *entries, bool widen,
                          char **topic)
{
    GPtrArray *best = g_ptr_array_new();
    *topic = NULL;
    for (int by_file = 0; by_file <= 1 && !best->len; by_file++) {
        for (guint i = 0; i < entries->len; i++) {
            const Function *function = entries->pdata[i];
            const char *kind = shared_kind(catalog, function);
            g_autoptr(GPtrArray) makers = NULL;
            if (kind)
                makers = catalog_makers(catalog, kind, function);
            if (!by_file && !(makers && makers->len))
                continue;
            GPtrArray *related;
            if (by_file)
                related = gather_file(catalog, entries, function->file);
            else
                related = gather_kind(catalog, widen ? catalog_dealing_in(catalog, kind) : entries,
                                      kind, widen);
            if (weigh(catalog, related) <= weigh(catalog, best)) {
                g_ptr_array_unref(related);
                continue;
            }
            g_ptr_array_unref(best);
            best = related;
            g_free(*topic);
            *topic = name_topic(by_file ? function->file : kind);
        }
    }
    g_ptr_array_sort_with_data(best, compare_functions, (void *)catalog);
    g_ptr_array_set_size(best, (gint)MIN(best->len, RELATED_MAX));
    return best;
}
