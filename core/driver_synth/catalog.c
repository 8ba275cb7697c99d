#include "core/driver_synth/catalog.h"

#include <string.h>

#include "core/args/lang/paths.h"
#include "core/reach/closure.h"
#include "core/tagging/words.h"

#define MAKING " new create open alloc make build dup duplicate clone copy generate "
#define STARTING " init initialize initialise setup begin start "
#define ENDING                                                          \
    " free destroy delete del close release dispose end clean cleanup " \
    "fini deinit unref unload term terminate "
#define PARSING                                                                                   \
    " parse load read decode decompress deserialize deserialise unpack unmarshal compile import " \
    "scan from "
#define SETTING " set use enable option "

bool catalog_parses(const Function *function)
{
    return name_has_word(function->name, PARSING);
}

const char *catalog_kind(const Type *type)
{
    if (type->kind != TYPE_POINTER || type_is_stream(type))
        return NULL;
    TypeKind held = type->target->kind;
    if (held == TYPE_VOID) {
        const char *name = type->spelling;
        if (strchr(type->spelling, '*'))
            name = type->target->spelling;
        if (g_str_has_prefix(name, "const "))
            name += strlen("const ");
        return g_str_equal(name, "void") ? NULL : name;
    }
    if (held == TYPE_STRUCT || held == TYPE_UNION || held == TYPE_OPAQUE)
        return type->target->tag;
    return NULL;
}

const char *catalog_kind_behind(const Type *type)
{
    bool twice = type->kind == TYPE_POINTER && type->target->kind == TYPE_POINTER;
    return catalog_kind(twice ? type->target : type);
}

static const Signature *signature_of(const Catalog *catalog, const Function *function)
{
    return program_signature(catalog->program, function);
}

static void index_by_kind(Catalog *catalog, const Type *type, const Function *function)
{
    const char *kind = catalog_kind_behind(type);
    if (!kind)
        return;
    GPtrArray *functions = g_hash_table_lookup(catalog->by_kind, kind);
    if (!functions) {
        functions = g_ptr_array_new();
        g_hash_table_insert(catalog->by_kind, (char *)kind, functions);
    }
    if (!g_ptr_array_find(functions, function, NULL))
        g_ptr_array_add(functions, (void *)function);
}

Catalog *catalog_new(const Program *program, const Survey *survey, const Library *library,
                     bool is_cautious, Task *task, GError **error)
{
    Usage *usage = usage_new(program, library, task, error);
    if (!usage)
        return NULL;
    Catalog *catalog = g_new(Catalog, 1);
    *catalog = (Catalog){
        program,
        survey,
        usage,
        ranking_new(program, survey),
        g_ptr_array_new(),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        is_cautious,
        true};
    g_hash_table_insert(catalog->by_kind, (char *)"", g_ptr_array_new());
    int votes = 0;
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const Function *function = program_function(program, i);
        bool is_offered = function->is_public ||
                          (!is_cautious && function->is_library && function->header &&
                           !function->is_static && !function->is_hidden && *function->name != '_');
        if (!is_offered || function->exempt)
            continue;
        const Signature *signature = signature_of(catalog, function);
        if (!signature)
            continue;
        g_ptr_array_add(catalog->interface, (void *)function);
        index_by_kind(catalog, signature->result, function);
        for (size_t j = 0; j < signature->n_params; j++)
            index_by_kind(catalog, signature->params[j].type, function);
        int64_t result;
        if (function->is_public && function->n_blocks > 1 &&
            usage_final_result(usage, function, &result))
            votes += (result == 0) - (result == 1);
    }
    catalog->zero_is_success = votes >= 0;
    return catalog;
}

void catalog_free(Catalog *catalog)
{
    if (!catalog)
        return;
    usage_free(catalog->usage);
    ranking_free(catalog->ranking);
    g_ptr_array_unref(catalog->interface);
    g_hash_table_unref(catalog->by_kind);
    g_free(catalog);
}

const GPtrArray *catalog_dealing_in(const Catalog *catalog, const char *kind)
{
    const GPtrArray *functions = g_hash_table_lookup(catalog->by_kind, kind);
    if (functions)
        return functions;
    return g_hash_table_lookup(catalog->by_kind, "");
}

int catalog_receiver(const Catalog *catalog, const Function *function, unsigned *count)
{
    const Signature *signature = signature_of(catalog, function);
    int first = PARAM_NONE;
    unsigned objects = 0;
    for (size_t i = 0; i < signature->n_params; i++) {
        if (catalog_kind(signature->params[i].type) && objects++ == 0)
            first = (int)i;
    }
    if (count)
        *count = objects;
    return first;
}

bool catalog_leads_to(const Catalog *catalog, const Function *function, const char *const *names)
{
    g_autoptr(GArray) closure = closure_functions(catalog->program, NULL, function->index);
    for (guint i = 0; i < closure->len; i++) {
        const Function *each =
            program_function(catalog->program, g_array_index(closure, uint32_t, i));
        if (program_calls_any(catalog->program, each, names))
            return true;
    }
    return false;
}

/* By its name; or it allocates, and has no object that it could take the result from. */
static bool creates(const Catalog *catalog, const Function *function)
{
    static const char *const allocators[] = {"malloc", "calloc", NULL};
    if (name_has_word(function->name, " get find lookup next "))
        return false;
    return name_has_word(function->name, MAKING) || name_has_word(function->name, STARTING) ||
           catalog_parses(function) ||
           (catalog_receiver(catalog, function, NULL) == PARAM_NONE &&
            catalog_leads_to(catalog, function, allocators));
}

/* Whether the library allocates objects of the kind itself. */
static bool is_ever_returned(const Catalog *catalog, const char *kind)
{
    const GPtrArray *functions = catalog_dealing_in(catalog, kind);
    for (guint i = 0; i < functions->len; i++) {
        const Signature *signature = signature_of(catalog, functions->pdata[i]);
        bool gives = g_strcmp0(catalog_kind(signature->result), kind) == 0;
        for (size_t j = 0; j < signature->n_params; j++) {
            const Type *type = signature->params[j].type;
            gives |= !catalog_kind(type) && g_strcmp0(catalog_kind_behind(type), kind) == 0;
        }
        if (gives && creates(catalog, functions->pdata[i]))
            return true;
    }
    return false;
}

static bool takes_constant_data(const Signature *signature)
{
    for (size_t i = 0; i < signature->n_params; i++) {
        const Type *type = signature->params[i].type;
        if (type->kind == TYPE_POINTER && type->target->is_const && type->target->size <= 1 &&
            !catalog_kind(type))
            return true;
    }
    return false;
}

/* Whether it sets up a struct that its caller has room for. */
static bool initialises(const Catalog *catalog, const Function *function, int param)
{
    const Type *type = signature_of(catalog, function)->params[param].type;
    unsigned uses = usage_of(catalog->usage, function, (size_t)param);
    if (!catalog_kind(type) || !type->target->n_fields || !(uses & USE_WRITE) ||
        name_has_word(function->name, " set use ") || name_has_word(function->name, ENDING) ||
        is_ever_returned(catalog, catalog_kind(type)))
        return false;
    if (param == catalog_receiver(catalog, function, NULL) &&
        (name_has_word(function->name, STARTING) ||
         name_has_word(function->name, " open create new ")))
        return true;
    /* A pull parser begins with its data, and sets up both its state and a cursor. */
    if (name_has_word(function->name, STARTING) &&
        takes_constant_data(signature_of(catalog, function)))
        return true;
    bool is_output = param != catalog_receiver(catalog, function, NULL) || catalog_parses(function);
    return is_output && (uses & USE_CLEAR || !(uses & (USE_READ | USE_KEEP)));
}

/* As in `struct word *words, size_t *num_words`. */
static bool is_counted_array(const Catalog *catalog, const Function *function, size_t param)
{
    const Signature *signature = signature_of(catalog, function);
    const Field *array = &signature->params[param];
    return usage_of(catalog->usage, function, param) & USE_ARRAY &&
           param + 1 < signature->n_params && words_of_variable(array[1].name) & HINT_LENGTH &&
           words_are_related(array->name, array[1].name);
}

bool catalog_produces(const Catalog *catalog, const Function *function, int param)
{
    const Signature *signature = signature_of(catalog, function);
    if (param == PARAM_RESULT)
        return catalog_kind(signature->result) && creates(catalog, function);
    const Type *type = signature->params[param].type;
    if (!catalog_kind_behind(type) || type->target->is_const)
        return false;
    if (type->target->kind == TYPE_POINTER)
        return usage_of(catalog->usage, function, (size_t)param) & USE_WRITE &&
               creates(catalog, function);
    return !is_counted_array(catalog, function, (size_t)param) &&
           initialises(catalog, function, param);
}

int catalog_product(const Catalog *catalog, const Function *function, const char *kind)
{
    const Signature *signature = signature_of(catalog, function);
    for (int i = PARAM_RESULT; i < (int)signature->n_params; i++) {
        const Type *type;
        if (i == PARAM_RESULT)
            type = signature->result;
        else
            type = signature->params[i].type;
        if (g_strcmp0(catalog_kind_behind(type), kind) == 0 &&
            catalog_produces(catalog, function, i))
            return i;
    }
    return PARAM_NONE;
}

static int common_prefix_length(const Function *a, const Function *b)
{
    int shared = 0;
    while (a->name[shared] && a->name[shared] == b->name[shared])
        shared++;
    return shared;
}

/* As string_from_number(n) does. */
static bool takes_only_numbers(const Signature *signature)
{
    for (size_t i = 0; i < signature->n_params; i++) {
        const Field *param = &signature->params[i];
        if (!type_is_scalar(param->type) || words_of_variable(param->name) & HINT_DESCRIPTOR)
            return false;
    }
    return true;
}

/* An object that is parsed from memory can take any shape, and one with few arguments is the
 * likeliest to come out valid. */
static int rate_maker(const Catalog *catalog, const Function *maker, const char *kind,
                      const Function *user)
{
    const Signature *signature = signature_of(catalog, maker);
    bool parses = (catalog_parses(maker) && !takes_only_numbers(signature)) ||
                  name_has_word(maker->name, " parser reader decoder ");
    int product = catalog_product(catalog, maker, kind);
    int score = 3 * common_prefix_length(maker, user);
    if (maker->is_public)
        score += 10000;
    if (parses)
        score += 1000;
    /* What `stream_write_open` makes is for `stream_write`. */
    if (g_str_has_prefix(maker->name, user->name) && !parses)
        score += 2000;
    score += (int)g_bit_storage(ranking_of(catalog->ranking, maker->index)->blocks);
    for (int i = 0; i < (int)signature->n_params; i++) {
        const Field *param = &signature->params[i];
        unsigned hints = words_of_variable(param->name);
        const char *needed = NULL;
        if (i != product)
            needed = catalog_kind(param->type);
        if (type_is_stream(param->type) || hints & (HINT_DESCRIPTOR | HINT_PATH))
            score -= 300;
        else if (needed && g_str_equal(needed, kind) && !parses)
            score -= 100;
        else if (needed)
            score -= 50;
        else if (parses && hints & HINT_LENGTH)
            score += 5;
        else
            score -= 10;
    }
    return score;
}

static bool needs_own_kind(const Catalog *catalog, const Function *maker, const char *kind)
{
    const Signature *signature = signature_of(catalog, maker);
    int product = catalog_product(catalog, maker, kind);
    for (int i = 0; i < (int)signature->n_params; i++) {
        const Type *type = signature->params[i].type;
        if (i != product && g_strcmp0(catalog_kind(type), kind) == 0 &&
            (type->target->is_const ||
             !(usage_of(catalog->usage, maker, (size_t)i) & USE_NULL_TEST)))
            return true;
    }
    return false;
}

static int compare_rated(const void *left, const void *right, void *scores)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(scores, *(void *const *)right)) -
           GPOINTER_TO_INT(g_hash_table_lookup(scores, *(void *const *)left));
}

GPtrArray *catalog_makers(const Catalog *catalog, const char *kind, const Function *user)
{
    const GPtrArray *functions = catalog_dealing_in(catalog, kind);
    GPtrArray *makers = g_ptr_array_new();
    g_autoptr(GHashTable) scores = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < functions->len; i++) {
        Function *function = functions->pdata[i];
        if (function == user || catalog_product(catalog, function, kind) == PARAM_NONE ||
            needs_own_kind(catalog, function, kind))
            continue;
        g_ptr_array_add(makers, function);
        g_hash_table_insert(scores, function,
                            GINT_TO_POINTER(rate_maker(catalog, function, kind, user)));
    }
    g_ptr_array_sort_with_data(makers, compare_rated, scores);
    return makers;
}

GPtrArray *catalog_getters(const Catalog *catalog, const char *kind)
{
    const GPtrArray *functions = catalog_dealing_in(catalog, kind);
    GPtrArray *getters = g_ptr_array_new();
    for (guint i = 0; i < functions->len; i++) {
        Function *function = functions->pdata[i];
        const Signature *signature = signature_of(catalog, function);
        if (!function->is_public || signature->n_params != 1 ||
            g_strcmp0(catalog_kind(signature->result), kind) != 0 ||
            !name_has_word(function->name, " get root first ") || creates(catalog, function))
            continue;
        const char *owner = catalog_kind(signature->params[0].type);
        if (!owner || g_str_equal(owner, kind))
            continue;
        g_autoptr(GPtrArray) makers = catalog_makers(catalog, owner, function);
        if (makers->len > 0 && catalog_parses(makers->pdata[0]))
            g_ptr_array_add(getters, function);
    }
    return getters;
}

static bool reads_bytes(const Catalog *catalog, const Function *function)
{
    const Signature *signature = signature_of(catalog, function);
    for (size_t i = 0; i < signature->n_params; i++) {
        const Type *type = signature->params[i].type;
        if (type->kind == TYPE_POINTER && !catalog_kind(type) && type->target->size <= 1 &&
            type->target->kind != TYPE_FUNCTION &&
            (usage_of(catalog->usage, function, i) & (USE_READ | USE_WRITE)) == USE_READ)
            return true;
    }
    return false;
}

const Function *catalog_loader(const Catalog *catalog, const char *kind)
{
    const GPtrArray *functions = catalog_dealing_in(catalog, kind);
    const Function *best = NULL;
    uint32_t most_blocks = 0;
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        const Signature *signature = signature_of(catalog, function);
        unsigned objects;
        int receiver = catalog_receiver(catalog, function, &objects);
        if (objects != 1 || !function->is_public || signature->result->kind == TYPE_POINTER ||
            !name_has_word(function->name, " parse load decode unpack deserialize ") ||
            !g_str_equal(catalog_kind(signature->params[receiver].type), kind) ||
            !(usage_of(catalog->usage, function, (size_t)receiver) & USE_WRITE) ||
            !reads_bytes(catalog, function))
            continue;
        uint32_t blocks = ranking_of(catalog->ranking, function->index)->blocks;
        if (blocks > most_blocks) {
            best = function;
            most_blocks = blocks;
        }
    }
    return best;
}

const Function *catalog_parsing_step(const Catalog *catalog, const char *kind)
{
    const GPtrArray *functions = catalog_dealing_in(catalog, kind);
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        const Signature *signature = signature_of(catalog, function);
        if (function->is_public && signature->n_params == 1 &&
            signature->result->kind != TYPE_POINTER && name_has_word(function->name, " parse ") &&
            g_strcmp0(catalog_kind(signature->params[0].type), kind) == 0 &&
            usage_of(catalog->usage, function, 0) & USE_WRITE &&
            !catalog_is_destructor(catalog, function))
            return function;
    }
    return NULL;
}

static bool initialises_library(const Catalog *catalog, const Function *function)
{
    const Signature *signature = signature_of(catalog, function);
    g_autoptr(GPtrArray) words = words_split(function->name);
    if (!function->is_public || signature->result->kind == TYPE_POINTER || words->len < 2 ||
        !name_has_word(words->pdata[words->len - 1], " init initialize initialise "))
        return false;
    for (size_t i = 0; i < signature->n_params; i++) {
        const Type *type = signature->params[i].type;
        bool is_string =
            type->kind == TYPE_POINTER && type->target->is_char && type->target->is_const;
        if (!type_is_scalar(type) && !is_string)
            return false;
    }
    return true;
}

const Function *catalog_library_initialiser(const Catalog *catalog, const Function *user)
{
    const Function *best = NULL;
    for (guint i = 0; i < catalog->interface->len; i++) {
        const Function *function = catalog->interface->pdata[i];
        if (function != user && initialises_library(catalog, function) &&
            common_prefix_length(function, user) > (best ? common_prefix_length(best, user) : 1))
            best = function;
    }
    return best;
}

bool catalog_is_destructor(const Catalog *catalog, const Function *function)
{
    const Signature *signature = signature_of(catalog, function);
    if (signature->n_params != 1 || signature->params[0].type->kind != TYPE_POINTER)
        return false;
    if (usage_of(catalog->usage, function, 0) & USE_FREE)
        return signature->result->kind != TYPE_POINTER;
    /* `stream_end_event_init` ends nothing. */
    g_autoptr(GPtrArray) words = words_split(function->name);
    return words->len && catalog_kind_behind(signature->params[0].type) &&
           (name_has_word(words->pdata[words->len - 1], ENDING) ||
            name_has_word(function->name, " free destroy "));
}

const Function *catalog_destructor(const Catalog *catalog, const char *kind, const Function *maker)
{
    const GPtrArray *functions = catalog_dealing_in(catalog, kind);
    const Function *best = NULL;
    int best_score = -1;
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        if (!catalog_is_destructor(catalog, function) ||
            g_strcmp0(catalog_kind_behind(signature_of(catalog, function)->params[0].type), kind) !=
                0)
            continue;
        int score = common_prefix_length(function, maker);
        if (function->is_public)
            score += 1000;
        if (name_has_word(function->name, " unref "))
            score += 200;
        if (usage_of(catalog->usage, function, 0) & USE_FREE)
            score += 100;
        if (score > best_score) {
            best = function;
            best_score = score;
        }
    }
    return best;
}

SetupKind catalog_setup(const Catalog *catalog, const Function *function)
{
    const Signature *signature = signature_of(catalog, function);
    unsigned objects;
    if (catalog_receiver(catalog, function, &objects) != 0 || objects != 1 ||
        signature->n_params < 2 || !name_has_word(function->name, SETTING) || !function->is_public)
        return SETUP_NONE;
    bool takes_numbers = true;
    for (size_t i = 1; i < signature->n_params; i++)
        takes_numbers &= type_is_scalar(signature->params[i].type);
    if (takes_numbers) {
        if (signature->n_params != 2)
            return SETUP_NONE;
        return SETUP_OPTION;
    }
    if (name_has_word(function->name, " input source src reader "))
        return SETUP_SOURCE;
    if (!name_has_word(function->name, " output sink dest destination writer "))
        return SETUP_NONE;
    return SETUP_SINK;
}

const char *catalog_success(const Catalog *catalog, const Function *function, bool inverted)
{
    const Type *type = signature_of(catalog, function)->result;
    if (type->kind == TYPE_BOOL)
        return "";
    for (size_t i = 0; i < type->n_enumerators; i++) {
        if (name_has_word(type->enumerators[i].name, " ok success ") &&
            type->enumerators[i].value <= 1)
            return type->enumerators[i].value ? "== 1" : "== 0";
    }
    if ((type->kind != TYPE_INT && type->kind != TYPE_ENUM) || type->size != sizeof(int))
        return NULL;
    int64_t result;
    bool is_known =
        usage_final_result(catalog->usage, function, &result) && (result == 0 || result == 1);
    bool is_zero = catalog->zero_is_success;
    if (is_known)
        is_zero = result == 0;
    return is_zero != inverted ? "== 0" : "> 0";
}
