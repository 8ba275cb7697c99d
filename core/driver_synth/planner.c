#include "core/driver_synth/plan_draft.h"

#include <string.h>

#include "core/args/lang/paths.h"
#include "core/base/syntax.h"
#include "core/driver_build/plan.h"
#include "core/tagging/words.h"

#define MAKING_DEPTH 4
#define OPTIONS_MAX 8
#define REPEATS "3" /* of a call that feeds an object, so that it meets the state it has left */

/* What a driver's own code uses, and a parameter of the library's might hide. */
static const char *const reserved_names[] = {"state",  "state_size", "free",   "calloc",
                                             "memcmp", "strlen",     "strdup", "fopen",
                                             "fileno", "release",    "main",   NULL};

/* A call with its products: the objects that it makes. */
typedef struct {
    PlannedCall site;
    const char *result;     /* the variable for it, or NULL */
    const char *wanted;     /* the product that the caller is after, as an argument */
    GPtrArray *checks;      /* variables that must not be NULL afterwards */
    GPtrArray *destructors; /* their calls */
    bool fills;             /* a product is a struct of the driver's, beside the receiver */
} CallWithProducts;

const char *draft_name(PlanDraft *draft, const char *preferred)
{
    if (!syntax_is_identifier(preferred))
        preferred = "arg";
    const char *name = preferred;
    for (unsigned number = 2; plan_is_keyword(name) || g_strv_contains(reserved_names, name) ||
                              program_find(draft->catalog->program, name, NULL) ||
                              !g_hash_table_add(draft->names, (char *)name);
         number++)
        name = draft_format(draft, "%s%u", preferred, number);
    return name;
}

void draft_add(PlanDraft *draft, const char *line)
{
    g_ptr_array_add(draft->lines, (char *)line);
}

static void open_block(PlanDraft *draft, const char *line)
{
    draft_add(draft, line);
    g_ptr_array_add(draft->endings, (char *)"end");
}

static void close_to(PlanDraft *draft, guint depth)
{
    while (draft->endings->len > depth)
        draft_add(draft, g_ptr_array_steal_index(draft->endings, draft->endings->len - 1));
}

bool draft_avoids(const PlanDraft *draft, const Function *function)
{
    return draft->replan_hints->avoided &&
           g_ptr_array_find(draft->replan_hints->avoided, function, NULL);
}

PlannedCall planned_call_new(const PlanDraft *draft, const Function *function, const Sample *sample)
{
    const Signature *signature = program_signature(draft->catalog->program, function);
    return (PlannedCall){function, signature, sample, g_new0(const char *, signature->n_params + 1),
                         false};
}

void planned_call_clear(PlannedCall *site)
{
    g_free(site->arguments);
}

static CallWithProducts call_with_products_new(const PlanDraft *draft, const Function *function,
                                               const Sample *sample)
{
    return (CallWithProducts){.site = planned_call_new(draft, function, sample),
                              .checks = g_ptr_array_new(),
                              .destructors = g_ptr_array_new()};
}

static void call_with_products_clear(CallWithProducts *planned)
{
    planned_call_clear(&planned->site);
    g_ptr_array_unref(planned->checks);
    g_ptr_array_unref(planned->destructors);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CallWithProducts, call_with_products_clear)

static void add_destructor(PlanDraft *draft, CallWithProducts *planned, const char *kind,
                           const char *argument)
{
    const Function *destructor = catalog_destructor(draft->catalog, kind, planned->site.function);
    if (!destructor || draft_avoids(draft, destructor))
        return;
    const Type *takes = program_signature(draft->catalog->program, destructor)->params[0].type;
    bool by_address = takes->target->kind == TYPE_POINTER;
    if (!by_address || *argument != '&')
        g_ptr_array_add(planned->destructors,
                        (char *)draft_format(draft, "%s(%s%s)", destructor->display_name,
                                             by_address ? "&" : "", argument));
}

/* `json` for the result of cJSON_Parse, if that is what its destructor calls it. */
static const char *name_result(PlanDraft *draft, const Function *maker, const char *kind)
{
    const Function *destructor = catalog_destructor(draft->catalog, kind, maker);
    if (!destructor)
        return draft_name(draft, "result");
    return draft_name(draft,
                      program_signature(draft->catalog->program, destructor)->params[0].name);
}

/* Gives the function places for its products. That in `wanted` is not destroyed if `callee_owns`.
 */
static void prepare_products(PlanDraft *draft, CallWithProducts *planned, int wanted,
                             bool callee_owns)
{
    const PlannedCall *site = &planned->site;
    for (int i = PARAM_RESULT; i < (int)site->signature->n_params; i++) {
        if ((i != PARAM_RESULT && site->arguments[i]) ||
            !catalog_produces(draft->catalog, site->function, i))
            continue;
        const Type *type;
        if (i == PARAM_RESULT)
            type = site->signature->result;
        else
            type = site->signature->params[i].type;
        const char *kind = catalog_kind_behind(type);
        const char *argument;
        if (i == PARAM_RESULT) {
            argument = planned->result = name_result(draft, site->function, kind);
        } else {
            argument = site->arguments[i] =
                draft_format(draft, "&%s", draft_name(draft, site->signature->params[i].name));
            if (type->target->kind == TYPE_POINTER)
                g_ptr_array_add(planned->checks, (char *)++argument);
            planned->fills |= i != catalog_receiver(draft->catalog, site->function, NULL);
        }
        if (i == wanted)
            planned->wanted = argument;
        else if (wanted != PARAM_NONE && i != PARAM_RESULT && type_is_plain(type->target))
            g_hash_table_insert(draft->settings, (char *)kind, (char *)argument);
        if (i != wanted || !callee_owns)
            add_destructor(draft, planned, kind, argument);
    }
}

/* What is returned may belong to an object of the same kind that was passed, or be that object. */
static bool has_parent(const PlannedCall *site)
{
    const char *kind = catalog_kind(site->signature->result);
    for (size_t i = 0; kind && i < site->signature->n_params; i++) {
        const Type *type = site->signature->params[i].type;
        if (g_strcmp0(catalog_kind(type), kind) == 0 && !type->target->is_const &&
            !g_str_equal(site->arguments[i], "NULL"))
            return true;
    }
    return false;
}

const char *draft_spell_call(PlanDraft *draft, const PlannedCall *site)
{
    g_autofree char *arguments = g_strjoinv(", ", (char **)site->arguments);
    return draft_format(draft, "%s(%s)", site->function->display_name, arguments);
}

/* The call with the test of its success; NULL if there is none. */
static const char *spell_test(PlanDraft *draft, const PlannedCall *site)
{
    const char *test =
        catalog_success(draft->catalog, site->function, draft->replan_hints->inverts_success);
    const Sample *sample = site->sample;
    if (test && *test && sample && sample->returned && (int32_t)sample->result >= 0)
        test = (int32_t)sample->result ? "> 0" : "== 0";
    if (!test)
        return NULL;
    return draft_format(draft, "%s%s%s", draft_spell_call(draft, site), *test ? " " : "", test);
}

/* Writes the call, and leaves open the block in which its products live. One that draws the next
 * item from another object does so for as long as there are any. */
static void write_call_with_products(PlanDraft *draft, CallWithProducts *planned)
{
    const PlannedCall *site = &planned->site;
    const char *test = spell_test(draft, site);
    bool draws = planned->fills && !site->takes_input && test && draft->loops == 0 &&
                 catalog_receiver(draft->catalog, site->function, NULL) == 0 &&
                 !catalog_produces(draft->catalog, site->function, 0);
    if (planned->result)
        open_block(draft, draft_format(draft, "if %s = %s", planned->result,
                                       draft_spell_call(draft, site)));
    else if (test)
        open_block(draft, draft_format(draft, "%s %s", draws ? "while" : "if", test));
    else
        draft_add(draft, draft_spell_call(draft, site));
    draft->loops += draws;
    for (guint i = 0; i < planned->checks->len; i++)
        open_block(draft, draft_format(draft, "if %s", (const char *)planned->checks->pdata[i]));
    if (!has_parent(site))
        g_ptr_array_extend(draft->endings, planned->destructors, NULL, NULL);
}

static void write_setup(PlanDraft *draft, const Function *function, const Sample *sample,
                        const char *object)
{
    g_auto(CallWithProducts) planned = call_with_products_new(draft, function, sample);
    planned.site.arguments[catalog_receiver(draft->catalog, function, NULL)] = object;
    arguments_complete(draft, &planned.site);
    draft_add(draft, draft_spell_call(draft, &planned.site));
}

/* Memory is fuzzed faster than a file, and a callback gives nothing. */
static int rate_setup(const PlanDraft *draft, const Function *function)
{
    const Type *type = program_signature(draft->catalog->program, function)->params[1].type;
    if (type->kind != TYPE_POINTER || type->target->kind == TYPE_FUNCTION)
        return 1;
    if (type_is_stream(type))
        return 2;
    return 3;
}

/* Gives a fresh object something to read, somewhere to write, and options from the input. */
static void set_up(PlanDraft *draft, const char *kind, const char *object, const Function *user)
{
    const GPtrArray *functions = catalog_dealing_in(draft->catalog, kind);
    const Function *best[SETUP_OPTION] = {0};
    unsigned options = draft->replan_hints->is_plain ? OPTIONS_MAX : 0;
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        SetupKind setup;
        if (function == user || draft_avoids(draft, function))
            setup = SETUP_NONE;
        else
            setup = catalog_setup(draft->catalog, function);
        if (setup == SETUP_NONE || catalog_product(draft->catalog, function, kind) != PARAM_NONE)
            continue;
        if (setup != SETUP_OPTION &&
            (!best[setup] || rate_setup(draft, function) > rate_setup(draft, best[setup])))
            best[setup] = function;
        else if (setup == SETUP_OPTION && options++ < OPTIONS_MAX)
            write_setup(draft, function, NULL, object);
    }
    for (SetupKind setup = SETUP_SOURCE; setup < SETUP_OPTION; setup++) {
        if (best[setup] && setup != catalog_setup(draft->catalog, user))
            write_setup(draft, best[setup], NULL, object);
    }
}

/* An empty object shows little to a function that is no parser itself. `parser` may be NULL. */
static void parse_into(PlanDraft *draft, const Function *parser, const char *object,
                       const Function *user)
{
    if (!parser || catalog_parses(user) || draft_avoids(draft, parser) ||
        draft->replan_hints->is_plain || catalog_setup(draft->catalog, user) != SETUP_NONE)
        return;
    g_auto(CallWithProducts) planned = call_with_products_new(draft, parser, NULL);
    planned.site.arguments[catalog_receiver(draft->catalog, parser, NULL)] = object;
    arguments_complete(draft, &planned.site);
    write_call_with_products(draft, &planned);
}

/* The calls that make an object: a host's, or else the best maker alone. */
static GArray *choose_calls(const PlanDraft *draft, const char *kind, const Function *user)
{
    GArray *calls = call_patterns_of(draft->patterns, kind, user);
    g_autoptr(GPtrArray) makers = catalog_makers(draft->catalog, kind, user);
    if (calls->len && (draft->replan_hints->is_plain ||
                       draft_avoids(draft, g_array_index(calls, ObservedCall, 0).function)))
        g_array_set_size(calls, 0);
    for (guint i = 0; i < makers->len && !calls->len; i++) {
        if (!draft_avoids(draft, makers->pdata[i]))
            g_array_append_val(calls, ((ObservedCall){makers->pdata[i], NULL}));
    }
    return calls;
}

static const char *make_object(PlanDraft *draft, const char *kind, const Function *user,
                               bool callee_owns)
{
    g_autoptr(GArray) calls = choose_calls(draft, kind, user);
    if (!calls->len || draft->making->len >= MAKING_DEPTH)
        return NULL;
    const ObservedCall *first = &g_array_index(calls, ObservedCall, 0);
    g_auto(CallWithProducts) planned =
        call_with_products_new(draft, first->function, first->sample);
    int product = catalog_product(draft->catalog, first->function, kind);
    g_ptr_array_add(draft->making, (char *)kind);
    prepare_products(draft, &planned, product, callee_owns);
    arguments_complete(draft, &planned.site);
    write_call_with_products(draft, &planned);
    if (*planned.wanted == '&')
        members_feed(draft, planned.wanted + 1,
                     planned.site.signature->params[product].type->target);
    for (guint i = 1; i < calls->len; i++) {
        const ObservedCall *call = &g_array_index(calls, ObservedCall, i);
        if (!draft_avoids(draft, call->function))
            write_setup(draft, call->function, call->sample, planned.wanted);
    }
    if (calls->len == 1 &&
        !(catalog_parses(first->function) && (planned.fills || planned.site.takes_input)))
        set_up(draft, kind, planned.wanted, user);
    bool is_empty =
        calls->len == 1 && !catalog_parses(first->function) && !planned.site.takes_input;
    if (is_empty && catalog_loader(draft->catalog, kind))
        parse_into(draft, catalog_loader(draft->catalog, kind), planned.wanted, user);
    else if (is_empty)
        feeding_add_keys(draft, kind, planned.wanted, user);
    else if (calls->len == 1 && !name_has_word(first->function->name, " parse "))
        parse_into(draft, catalog_parsing_step(draft->catalog, kind), planned.wanted, user);
    feeding_add_bytes(draft, kind, planned.wanted, user);
    g_ptr_array_set_size(draft->making, (gint)draft->making->len - 1);
    return planned.wanted;
}

/* Whether the function builds an object from a whole input: a file, or a buffer with its length or
 * its NUL. One that is told where to begin is a step of some larger parser. */
static bool parses_whole_input(const PlanDraft *draft, const Function *function)
{
    const Signature *signature = program_signature(draft->catalog->program, function);
    for (size_t i = 0; i < signature->n_params; i++) {
        if (words_of_variable(signature->params[i].name) & HINT_OFFSET)
            return false;
    }
    return catalog_parses(function);
}

/* A part of something parsed has more shapes than an object that is made empty. NULL if the kind
 * has a parser of its own, or if no getter gives one. */
static const char *borrow_object(PlanDraft *draft, const char *kind, const Function *user)
{
    g_autoptr(GArray) calls = choose_calls(draft, kind, user);
    const ObservedCall *maker = calls->len ? &g_array_index(calls, ObservedCall, 0) : NULL;
    if (draft->making->len > 0 ||
        (maker && (maker->sample || parses_whole_input(draft, maker->function))))
        return NULL;
    g_autoptr(GPtrArray) getters = catalog_getters(draft->catalog, kind);
    for (guint i = 0; i < getters->len; i++) {
        if (draft_avoids(draft, getters->pdata[i]))
            continue;
        g_auto(CallWithProducts) planned = call_with_products_new(draft, getters->pdata[i], NULL);
        planned.result = draft_name(draft, "part");
        g_ptr_array_add(draft->making, (char *)kind);
        arguments_complete(draft, &planned.site);
        write_call_with_products(draft, &planned);
        g_ptr_array_set_size(draft->making, 0);
        return planned.result;
    }
    return NULL;
}

/* In doubt an object is left to the function: a leak does no harm, and a second free would. */
static bool may_take_over(const PlanDraft *draft, const PlannedCall *site, size_t param,
                          const char *kind)
{
    const Catalog *catalog = draft->catalog;
    const Type *type = site->signature->params[param].type;
    unsigned uses = usage_of(catalog->usage, site->function, param), objects;
    bool is_receiver = catalog_receiver(catalog, site->function, &objects) == (int)param;
    if (uses & USE_FREE || catalog_is_destructor(catalog, site->function) || !catalog_kind(type))
        return true;
    if (type->target->is_const || objects < 2)
        return false;
    const Function *destructor = catalog_destructor(catalog, kind, site->function);
    if (is_receiver)
        return uses & USE_KEEP && !(uses & USE_WRITE);
    return uses & USE_KEEP ||
           (destructor &&
            catalog_leads_to(catalog, site->function, (const char *[]){destructor->name, NULL}));
}

typedef struct {
    const Function *maker;
    const Function *destructor;
} HandleFunctions;

/* Among the functions whose names begin with the first `stem` letters of the user's. */
static HandleFunctions find_handle_functions(const PlanDraft *draft, const Function *user,
                                             size_t stem)
{
    const Catalog *catalog = draft->catalog;
    HandleFunctions found = {0};
    for (guint i = 0; i < catalog->interface->len; i++) {
        const Function *function = catalog->interface->pdata[i];
        const Signature *signature = program_signature(catalog->program, function);
        if (strncmp(function->name, user->name, stem) != 0 || function == user ||
            draft_avoids(draft, function))
            continue;
        if (g_str_equal(signature->result->spelling, "void *") &&
            name_has_word(function->name, " new create open "))
            found.maker = function;
        else if (catalog_is_destructor(catalog, function) &&
                 g_str_equal(signature->params[0].type->spelling, "void *"))
            found.destructor = function;
    }
    return found;
}

/* An interface that passes its objects as `void *` is known by the names of its functions. */
static const char *make_handle(PlanDraft *draft, const PlannedCall *site, size_t param)
{
    const Catalog *catalog = draft->catalog;
    const char *name = site->function->name;
    HandleFunctions found = {0};
    for (size_t stem = strlen(name); param == 0 && stem > 1 && !found.maker; stem--) {
        if (name[stem - 1] == '_')
            found = find_handle_functions(draft, site->function, stem);
    }
    const Function *maker = found.maker, *destructor = found.destructor;
    if (!maker)
        return NULL;
    g_auto(CallWithProducts) planned = call_with_products_new(draft, maker, NULL);
    planned.result = draft_name(draft, site->signature->params[param].name);
    arguments_complete(draft, &planned.site);
    write_call_with_products(draft, &planned);
    if (destructor && !(usage_of(catalog->usage, site->function, param) & USE_FREE))
        g_ptr_array_add(
            draft->endings,
            (char *)draft_format(draft, "%s(%s)", destructor->display_name, planned.result));
    return planned.result;
}

const char *draft_object(PlanDraft *draft, const PlannedCall *site, size_t param)
{
    const Type *type = site->signature->params[param].type;
    const char *kind = catalog_kind_behind(type);
    if (!kind) {
        bool is_handle = usage_of(draft->catalog->usage, site->function, param) & USE_MEMBER &&
                         !name_has_word(site->function->name, " new create open ");
        if (!is_handle)
            return NULL;
        return make_handle(draft, site, param);
    }
    const char *settings = g_hash_table_lookup(draft->settings, kind);
    if (settings && catalog_kind(type)) {
        g_hash_table_remove(draft->settings, kind);
        return settings;
    }
    /* A parser that can add to a tree is fuzzed fastest without one. */
    if (g_strcmp0(catalog_kind(site->signature->result), kind) == 0 &&
        catalog_parses(site->function) &&
        usage_of(draft->catalog->usage, site->function, param) & USE_NULL_TEST)
        return "NULL";
    bool callee_owns = may_take_over(draft, site, param, kind);
    const char *part = callee_owns ? NULL : borrow_object(draft, kind, site->function);
    return part ? part : make_object(draft, kind, site->function, callee_owns);
}

static bool feeds_receiver(const PlanDraft *draft, const PlannedCall *site)
{
    const Catalog *catalog = draft->catalog;
    unsigned objects;
    int receiver = catalog_receiver(catalog, site->function, &objects);
    if (objects != 1 || !site->takes_input || draft->replan_hints->is_plain || draft->loops)
        return false;
    unsigned uses = usage_of(catalog->usage, site->function, (size_t)receiver);
    return (uses & (USE_READ | USE_WRITE | USE_FREE)) == (USE_READ | USE_WRITE) &&
           catalog_setup(catalog, site->function) == SETUP_NONE &&
           !name_has_word(site->function->name, " final finish load ") &&
           !g_str_equal(site->arguments[receiver], "NULL");
}

/* `object`, unless NULL, is the receiver that several entry functions share. */
static void write_entry(PlanDraft *draft, const Function *function, const char *object,
                        bool is_alone)
{
    guint depth = draft->endings->len;
    unsigned loops = draft->loops;
    g_auto(CallWithProducts) planned = call_with_products_new(draft, function, NULL);
    if (object)
        planned.site.arguments[catalog_receiver(draft->catalog, function, NULL)] = object;
    int byte = is_alone ? feeding_byte_param(draft, &planned.site) : PARAM_NONE;
    if (byte != PARAM_NONE)
        planned.site.arguments[byte] = draft_name(draft, planned.site.signature->params[byte].name);
    prepare_products(draft, &planned, PARAM_NONE, false);
    arguments_complete(draft, &planned.site);
    if (byte != PARAM_NONE) {
        feeding_write_bytes(draft, &planned.site, byte);
    } else if (planned.destructors->len && !has_parent(&planned.site)) {
        write_call_with_products(draft, &planned);
    } else if (!is_alone || !feeding_write_keys(draft, &planned.site)) {
        bool repeats = is_alone && !planned.result && feeds_receiver(draft, &planned.site);
        if (repeats)
            open_block(draft, "repeat " REPEATS);
        const char *test = NULL;
        if (repeats || draft->loops > loops)
            test = spell_test(draft, &planned.site);
        if (test)
            draft_add(draft, draft_format(draft, "break unless %s", test));
        else
            draft_add(draft, draft_spell_call(draft, &planned.site));
    }
    close_to(draft, depth);
    g_hash_table_remove_all(draft->settings);
    draft->loops = loops;
}

/* Whether the lines from `first` on are one step, and leave all other steps' findings free of
 * invented state. */
static bool is_choosable(const PlanDraft *draft, guint first)
{
    guint steps = 0;
    for (guint i = first, depth = 0; i < draft->lines->len; i++) {
        const char *line = draft->lines->pdata[i];
        if (strstr(line, "lazy()"))
            return false;
        if (depth == 0)
            steps++;
        if (g_str_has_prefix(line, "if ") || g_str_has_prefix(line, "while "))
            depth++;
        else if (g_str_equal(line, "end"))
            depth--;
    }
    return steps == 1;
}

static const char *receiver_kind(const PlanDraft *draft, const Function *function)
{
    int receiver = catalog_receiver(draft->catalog, function, NULL);
    if (receiver == PARAM_NONE)
        return NULL;
    return catalog_kind(
        program_signature(draft->catalog->program, function)->params[receiver].type);
}

static void write_group(PlanDraft *draft, GPtrArray *entries)
{
    const char *kind = receiver_kind(draft, entries->pdata[0]);
    for (guint i = 1; kind && i < entries->len; i++) {
        if (g_strcmp0(receiver_kind(draft, entries->pdata[i]), kind) != 0)
            kind = NULL;
    }
    const char *object = NULL;
    if (kind)
        object = make_object(draft, kind, entries->pdata[0], false);
    open_block(draft, draft_format(draft, "choose %s", draft_name(draft, "calls")));
    draft->loops++;
    for (guint i = 0; i < entries->len;) {
        guint first = draft->lines->len;
        if (!draft_avoids(draft, entries->pdata[i]))
            write_entry(draft, entries->pdata[i], object, false);
        if (is_choosable(draft, first)) {
            i++;
        } else {
            g_ptr_array_set_size(draft->lines, (gint)first);
            g_ptr_array_remove_index(entries, i);
        }
    }
    close_to(draft, 0);
}

/* Its settings are not what is fuzzed, so a file of them is empty. */
static void start_library(PlanDraft *draft, const Function *user)
{
    const Function *initialiser = catalog_library_initialiser(draft->catalog, user);
    if (!initialiser || draft_avoids(draft, initialiser))
        return;
    g_auto(CallWithProducts) planned = call_with_products_new(draft, initialiser, NULL);
    for (size_t i = 0; i < planned.site.signature->n_params; i++) {
        const Field *param = &planned.site.signature->params[i];
        if (param->type->kind == TYPE_POINTER)
            planned.site.arguments[i] =
                words_of_variable(param->name) & HINT_PATH ? "\"/dev/null\"" : "\"\"";
    }
    arguments_complete(draft, &planned.site);
    draft_add(draft, draft_spell_call(draft, &planned.site));
}

GStrv planner_write(const Catalog *catalog, const HostCallPatterns *patterns, GPtrArray *entries,
                    const ReplanHints *replan_hints)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(GPtrArray) endings = g_ptr_array_new();
    g_autoptr(GPtrArray) making = g_ptr_array_new();
    g_autoptr(GHashTable) settings = g_hash_table_new(g_str_hash, g_str_equal);
    PlanDraft draft = {catalog, patterns, replan_hints, texts,    names,
                       lines,   endings,  making,       settings, 0};
    if (replan_hints->starts_library)
        start_library(&draft, entries->pdata[0]);
    if (entries->len == 1)
        write_entry(&draft, entries->pdata[0], NULL, true);
    else
        write_group(&draft, entries);
    g_ptr_array_add(lines, NULL);
    return g_strdupv((char **)lines->pdata);
}
