#include "core/driver_synth/draft.h"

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
    Site site;
    const char *result;     /* the variable for it, or NULL */
    const char *wanted;     /* the product that the caller is after, as an argument */
    GPtrArray *checks;      /* variables that must not be NULL afterwards */
    GPtrArray *destructors; /* their calls */
    bool fills;             /* a product is a struct of the driver's, beside the receiver */
} Making;

const char *draft_name(Draft *draft, const char *wish)
{
    wish = syntax_is_identifier(wish) ? wish : "arg";
    const char *name = wish;
    for (unsigned number = 2; plan_is_keyword(name) || g_strv_contains(reserved_names, name) ||
                              program_find(draft->catalog->program, name, NULL) ||
                              !g_hash_table_add(draft->names, (char *)name);
         number++)
        name = draft_format(draft, "%s%u", wish, number);
    return name;
}

void draft_add(Draft *draft, const char *line)
{
    g_ptr_array_add(draft->lines, (char *)line);
}

static void open_block(Draft *draft, const char *line)
{
    draft_add(draft, line);
    g_ptr_array_add(draft->endings, (char *)"end");
}

static void close_to(Draft *draft, guint depth)
{
    while (draft->endings->len > depth)
        draft_add(draft, g_ptr_array_steal_index(draft->endings, draft->endings->len - 1));
}

static bool is_avoided(const Draft *draft, const Function *function)
{
    return draft->replan_hints->avoided &&
           g_ptr_array_find(draft->replan_hints->avoided, function, NULL);
}

static Making making_new(const Draft *draft, const Function *function, const Sample *sample)
{
    const Signature *signature = program_signature(draft->catalog->program, function);
    return (Making){
        .site = {function, signature, sample, g_new0(const char *, signature->n_params + 1), false},
        .checks = g_ptr_array_new(),
        .destructors = g_ptr_array_new()};
}

static void making_clear(Making *making)
{
    g_free(making->site.arguments);
    g_ptr_array_unref(making->checks);
    g_ptr_array_unref(making->destructors);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Making, making_clear)

static void add_destructor(Draft *draft, Making *making, const char *kind, const char *argument)
{
    const Function *destructor = catalog_destructor(draft->catalog, kind, making->site.function);
    if (!destructor || is_avoided(draft, destructor))
        return;
    const Type *takes = program_signature(draft->catalog->program, destructor)->params[0].type;
    bool by_address = takes->target->kind == TYPE_POINTER;
    if (!by_address || *argument != '&')
        g_ptr_array_add(making->destructors,
                        (char *)draft_format(draft, "%s(%s%s)", destructor->display_name,
                                             by_address ? "&" : "", argument));
}

/* `json` for the result of cJSON_Parse, if that is what its destructor calls it. */
static const char *name_result(Draft *draft, const Function *maker, const char *kind)
{
    const Function *destructor = catalog_destructor(draft->catalog, kind, maker);
    return draft_name(
        draft, destructor ? program_signature(draft->catalog->program, destructor)->params[0].name
                          : "result");
}

/* Gives the function places for its products. That in `wanted` is not destroyed if `callee_owns`.
 */
static void prepare_products(Draft *draft, Making *making, int wanted, bool callee_owns)
{
    const Site *site = &making->site;
    for (int i = PARAM_RESULT; i < (int)site->signature->n_params; i++) {
        if ((i != PARAM_RESULT && site->arguments[i]) ||
            !catalog_produces(draft->catalog, site->function, i))
            continue;
        const Type *type =
            i == PARAM_RESULT ? site->signature->result : site->signature->params[i].type;
        const char *kind = catalog_kind(type->target->kind == TYPE_POINTER ? type->target : type);
        const char *argument;
        if (i == PARAM_RESULT) {
            argument = making->result = name_result(draft, site->function, kind);
        } else {
            argument = site->arguments[i] =
                draft_format(draft, "&%s", draft_name(draft, site->signature->params[i].name));
            if (type->target->kind == TYPE_POINTER)
                g_ptr_array_add(making->checks, (char *)++argument);
            making->fills |= i != catalog_receiver(draft->catalog, site->function, NULL);
        }
        if (i == wanted)
            making->wanted = argument;
        if (i != wanted || !callee_owns)
            add_destructor(draft, making, kind, argument);
    }
}

/* What is returned may belong to an object of the same kind that was passed, or be that object. */
static bool has_parent(const Site *site)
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

static const char *spell_call(Draft *draft, const Site *site)
{
    g_autofree char *arguments = g_strjoinv(", ", (char **)site->arguments);
    return draft_format(draft, "%s(%s)", site->function->display_name, arguments);
}

/* The call with the test of its success; NULL if there is none. */
static const char *spell_test(Draft *draft, const Site *site)
{
    const char *test = catalog_success(draft->catalog, site->function, draft->replan_hints->doubts);
    const Sample *sample = site->sample;
    if (test && *test && sample && sample->returned && (int32_t)sample->result >= 0)
        test = (int32_t)sample->result ? "> 0" : "== 0";
    return test ? draft_format(draft, "%s%s%s", spell_call(draft, site), *test ? " " : "", test)
                : NULL;
}

/* Writes the call, and leaves open the block in which its products live. One that draws the next
 * item from another object does so for as long as there are any. */
static void write_making(Draft *draft, Making *making)
{
    const Site *site = &making->site;
    const char *test = spell_test(draft, site);
    bool draws = making->fills && !site->takes_input && test && draft->loops == 0 &&
                 catalog_receiver(draft->catalog, site->function, NULL) == 0;
    if (making->result)
        open_block(draft,
                   draft_format(draft, "if %s = %s", making->result, spell_call(draft, site)));
    else if (test)
        open_block(draft, draft_format(draft, "%s %s", draws ? "while" : "if", test));
    else
        draft_add(draft, spell_call(draft, site));
    draft->loops += draws;
    for (guint i = 0; i < making->checks->len; i++)
        open_block(draft, draft_format(draft, "if %s", (const char *)making->checks->pdata[i]));
    if (!has_parent(site))
        g_ptr_array_extend(draft->endings, making->destructors, NULL, NULL);
}

static void write_setup(Draft *draft, const Function *function, const Sample *sample,
                        const char *object)
{
    g_auto(Making) making = making_new(draft, function, sample);
    making.site.arguments[catalog_receiver(draft->catalog, function, NULL)] = object;
    arguments_complete(draft, &making.site);
    draft_add(draft, spell_call(draft, &making.site));
}

/* Memory is fuzzed faster than a file, and a callback gives nothing. */
static int rate_setup(const Draft *draft, const Function *function)
{
    const Type *type = program_signature(draft->catalog->program, function)->params[1].type;
    return type->kind != TYPE_POINTER || type->target->kind == TYPE_FUNCTION ? 1
           : type_is_stream(type)                                            ? 2
                                                                             : 3;
}

/* Gives a fresh object something to read, somewhere to write, and options from the input. */
static void set_up(Draft *draft, const char *kind, const char *object, const Function *user)
{
    const GPtrArray *functions = catalog_dealing_in(draft->catalog, kind);
    const Function *best[SETUP_OPTION] = {0};
    unsigned options = draft->replan_hints->is_plain ? OPTIONS_MAX : 0;
    for (guint i = 0; i < functions->len; i++) {
        const Function *function = functions->pdata[i];
        Setup setup = function == user || is_avoided(draft, function)
                          ? SETUP_NONE
                          : catalog_setup(draft->catalog, function);
        if (setup == SETUP_NONE || catalog_product(draft->catalog, function, kind) != PARAM_NONE)
            continue;
        if (setup != SETUP_OPTION &&
            (!best[setup] || rate_setup(draft, function) > rate_setup(draft, best[setup])))
            best[setup] = function;
        else if (setup == SETUP_OPTION && options++ < OPTIONS_MAX)
            write_setup(draft, function, NULL, object);
    }
    for (Setup setup = SETUP_SOURCE; setup < SETUP_OPTION; setup++) {
        if (best[setup] && setup != catalog_setup(draft->catalog, user))
            write_setup(draft, best[setup], NULL, object);
    }
}

/* The calls that make an object: a host's, or else the best maker alone. */
static GArray *choose_calls(const Draft *draft, const char *kind, const Function *user)
{
    GArray *calls = call_patterns_of(draft->patterns, kind, user);
    g_autoptr(GPtrArray) makers = catalog_makers(draft->catalog, kind, user);
    if (calls->len && (draft->replan_hints->is_plain ||
                       is_avoided(draft, g_array_index(calls, ObservedCall, 0).function)))
        g_array_set_size(calls, 0);
    for (guint i = 0; i < makers->len && !calls->len; i++) {
        if (!is_avoided(draft, makers->pdata[i]))
            g_array_append_val(calls, ((ObservedCall){makers->pdata[i], NULL}));
    }
    return calls;
}

static const char *make_object(Draft *draft, const char *kind, const Function *user,
                               bool callee_owns)
{
    g_autoptr(GArray) calls = choose_calls(draft, kind, user);
    if (!calls->len || draft->making->len >= MAKING_DEPTH)
        return NULL;
    const ObservedCall *first = &g_array_index(calls, ObservedCall, 0);
    g_auto(Making) making = making_new(draft, first->function, first->sample);
    int product = catalog_product(draft->catalog, first->function, kind);
    g_ptr_array_add(draft->making, (char *)kind);
    prepare_products(draft, &making, product, callee_owns);
    arguments_complete(draft, &making.site);
    write_making(draft, &making);
    if (*making.wanted == '&')
        members_feed(draft, making.wanted + 1, making.site.signature->params[product].type->target);
    for (guint i = 1; i < calls->len; i++) {
        const ObservedCall *call = &g_array_index(calls, ObservedCall, i);
        if (!is_avoided(draft, call->function))
            write_setup(draft, call->function, call->sample, making.wanted);
    }
    if (calls->len == 1 &&
        !(catalog_parses(first->function) && (making.fills || making.site.takes_input)))
        set_up(draft, kind, making.wanted, user);
    g_ptr_array_set_size(draft->making, (gint)draft->making->len - 1);
    return making.wanted;
}

/* In doubt an object is left to the function: a leak does no harm, and a second free would. */
static bool may_take_over(const Draft *draft, const Site *site, size_t param, const char *kind)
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

/* An interface that passes its objects as `void *` is known by the names of its functions. */
static const char *make_handle(Draft *draft, const Site *site, size_t param)
{
    const Catalog *catalog = draft->catalog;
    const char *own = strrchr(site->function->name, '_');
    size_t stem = own ? (size_t)(own - site->function->name) + 1 : 0;
    const Function *maker = NULL, *destructor = NULL;
    for (guint i = 0; stem && param == 0 && i < catalog->interface->len; i++) {
        const Function *function = catalog->interface->pdata[i];
        const Signature *signature = program_signature(catalog->program, function);
        if (strncmp(function->name, site->function->name, stem) != 0 ||
            function == site->function || is_avoided(draft, function))
            continue;
        if (g_str_equal(signature->result->spelling, "void *") &&
            name_has_word(function->name, " new create open "))
            maker = function;
        else if (catalog_is_destructor(catalog, function) &&
                 g_str_equal(signature->params[0].type->spelling, "void *"))
            destructor = function;
    }
    if (!maker)
        return NULL;
    g_auto(Making) making = making_new(draft, maker, NULL);
    making.result = draft_name(draft, site->signature->params[param].name);
    arguments_complete(draft, &making.site);
    write_making(draft, &making);
    if (destructor && !(usage_of(catalog->usage, site->function, param) & USE_FREE))
        g_ptr_array_add(
            draft->endings,
            (char *)draft_format(draft, "%s(%s)", destructor->display_name, making.result));
    return making.result;
}

const char *draft_object(Draft *draft, const Site *site, size_t param)
{
    const Type *type = site->signature->params[param].type;
    const char *kind = catalog_kind(type->target->kind == TYPE_POINTER ? type->target : type);
    if (!kind) {
        bool is_handle = usage_of(draft->catalog->usage, site->function, param) & USE_MEMBER &&
                         !name_has_word(site->function->name, " new create open ");
        return is_handle ? make_handle(draft, site, param) : NULL;
    }
    /* A parser that can add to a tree is fuzzed fastest without one. */
    if (g_strcmp0(catalog_kind(site->signature->result), kind) == 0 &&
        catalog_parses(site->function) &&
        usage_of(draft->catalog->usage, site->function, param) & USE_NULL_TEST)
        return "NULL";
    return make_object(draft, kind, site->function, may_take_over(draft, site, param, kind));
}

static bool feeds_receiver(const Draft *draft, const Site *site)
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
static void write_entry(Draft *draft, const Function *function, const char *object, bool is_alone)
{
    guint depth = draft->endings->len;
    unsigned loops = draft->loops;
    g_auto(Making) making = making_new(draft, function, NULL);
    if (object)
        making.site.arguments[catalog_receiver(draft->catalog, function, NULL)] = object;
    prepare_products(draft, &making, PARAM_NONE, false);
    arguments_complete(draft, &making.site);
    if (making.destructors->len && !has_parent(&making.site)) {
        write_making(draft, &making);
    } else {
        bool repeats = is_alone && !making.result && feeds_receiver(draft, &making.site);
        if (repeats)
            open_block(draft, "repeat " REPEATS);
        const char *test = repeats || draft->loops > loops ? spell_test(draft, &making.site) : NULL;
        draft_add(draft, test ? draft_format(draft, "break unless %s", test)
                              : spell_call(draft, &making.site));
    }
    close_to(draft, depth);
    draft->loops = loops;
}

/* Whether the lines from `first` on are one step, and leave all other steps' findings free of
 * invented state. */
static bool is_choosable(const Draft *draft, guint first)
{
    guint steps = 0;
    for (guint i = first, depth = 0; i < draft->lines->len; i++) {
        const char *line = draft->lines->pdata[i];
        if (strstr(line, "lazy()"))
            return false;
        steps += depth == 0;
        depth += g_str_has_prefix(line, "if ") || g_str_has_prefix(line, "while ");
        depth -= g_str_equal(line, "end");
    }
    return steps == 1;
}

static const char *receiver_kind(const Draft *draft, const Function *function)
{
    int receiver = catalog_receiver(draft->catalog, function, NULL);
    return receiver == PARAM_NONE
               ? NULL
               : catalog_kind(
                     program_signature(draft->catalog->program, function)->params[receiver].type);
}

static void write_group(Draft *draft, GPtrArray *entries)
{
    const char *kind = receiver_kind(draft, entries->pdata[0]);
    for (guint i = 1; kind && i < entries->len; i++)
        kind = g_strcmp0(receiver_kind(draft, entries->pdata[i]), kind) == 0 ? kind : NULL;
    const char *object = kind ? make_object(draft, kind, entries->pdata[0], false) : NULL;
    open_block(draft, draft_format(draft, "choose %s", draft_name(draft, "calls")));
    draft->loops++;
    for (guint i = 0; i < entries->len;) {
        guint first = draft->lines->len;
        if (!is_avoided(draft, entries->pdata[i]))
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

GStrv planner_write(const Catalog *catalog, const HostCallPatterns *patterns, GPtrArray *entries,
                    const ReplanHints *replan_hints)
{
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(GPtrArray) endings = g_ptr_array_new();
    g_autoptr(GPtrArray) making = g_ptr_array_new();
    Draft draft = {catalog, patterns, replan_hints, texts, names, lines, endings, making, 0};
    if (entries->len == 1)
        write_entry(&draft, entries->pdata[0], NULL, true);
    else
        write_group(&draft, entries);
    g_ptr_array_add(lines, NULL);
    return g_strdupv((char **)lines->pdata);
}
