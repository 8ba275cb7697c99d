/* Which of a library's functions are meant for its users: those that a public header declares, and
 * those that a host is seen to call. If the project installs headers, one must declare them. */
#include "core/base/c_tokens.h"
#include "core/program/declarations.h"
#include "core/program/install_rules.h"
#include "core/program/internal.h"
#include "core/project/names.h"

static const char *const private_words[] = {"private", "priv",   "internal", "internals",
                                            "impl",    "detail", NULL};
static const char *const public_words[] = {"include", "public", "api", NULL};

/* What a function's name may add to its wrapper's, if it is another form of the same. */
static const char *const form_words[] = {"ex",    "ext",     "n",     "len",    "length", "size",
                                         "sized", "range",   "buf",   "buffer", "mem",    "memory",
                                         "opts",  "options", "flags", NULL};

#define SHORTEST_STEM 2

/* Installed headers that declare less are a part only, or those of a bundled library. */
#define LEAST_INSTALLED_SHARE 0.25

/* The better evidence ranks higher. */
typedef enum {
    HEADER_PRIVATE = 1,
    HEADER_PLAIN, /* only the library itself includes it */
    HEADER_PUBLIC,
} HeaderRank;

typedef struct {
    Program *program;
    GHashTable *ranks;     /* of the headers, by name */
    GHashTable *stems;     /* by Function whose name a macro makes: what its definition calls it */
    GHashTable *showing;   /* the modules in which some of the library's functions are not hidden */
    GHashTable *installed; /* the functions that an installed header declares */
} ApiSearch;

static HeaderRank rank_of(const ApiSearch *api, const char *header)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(api->ranks, header));
}

/* The folders above the tree say nothing about the project. */
static bool header_has_word(const char *header, const char *const *words)
{
    return path_has_word(g_path_is_absolute(header) ? strrchr(header, '/') : header, words);
}

static void note_header(ApiSearch *api, const char *header, bool host_includes_it)
{
    HeaderRank rank = rank_of(api, header);
    if (rank == 0) {
        if (header_has_word(header, private_words))
            rank = HEADER_PRIVATE;
        else if (header_has_word(header, public_words))
            rank = HEADER_PUBLIC;
        else
            rank = HEADER_PLAIN;
    }
    if (rank == HEADER_PLAIN && host_includes_it)
        rank = HEADER_PUBLIC;
    g_hash_table_insert(api->ranks, (char *)header, GUINT_TO_POINTER(rank));
}

static bool is_header(const char *file)
{
    const char *dot = strrchr(file, '.');
    return dot && dot[1] == 'h';
}

/* A folder such as include/ is often installed whole, by a rule that names no header. */
static void note_if_installed(ApiSearch *api, Function *function, const char *header)
{
    if (header_has_word(header, public_words) ||
        install_patterns_match(api->program->installed_headers, header))
        g_hash_table_add(api->installed, function);
}

/* A function that is defined in a header is declared there. */
static void note_headers(ApiSearch *api, const LoadedUnit *unit)
{
    ModelSpan headers = unit->record->header->headers;
    for (uint32_t i = 0; i < headers.count; i++) {
        const char *header = record_listed_text(unit->record, headers, i);
        if (is_header(header))
            note_header(api, header, !unit->unit.is_library);
    }
    for (uint32_t i = 0; i < record_rows(unit->record, MODEL_FUNCTIONS); i++) {
        Function *function = &api->program->functions[unit->functions[i]];
        if (is_header(function->file)) {
            function->header = function->file;
            note_header(api, function->file, !unit->unit.is_library);
            note_if_installed(api, function, function->file);
        }
    }
}

static void offer_header(ApiSearch *api, Function *function, const char *header)
{
    note_if_installed(api, function, header);
    if (!function->is_static &&
        (!function->header || rank_of(api, function->header) < rank_of(api, header)))
        function->header = header;
}

static void read_header(ApiSearch *api, const char *header)
{
    g_autofree char *text = program_read_source(api->program, header);
    g_autoptr(GHashTable) names = declarations_scan(text);
    GHashTableIter each;
    g_hash_table_iter_init(&each, names);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
        const GPtrArray *named = program_named(api->program, name);
        for (unsigned i = 0; i < named->len; i++)
            offer_header(api, named->pdata[i], header);
    }
}

/* The longest part of the name that is a word of the line, as `parse` is of `lib_parse` in
 * `int PREFIX(parse)(void)`. NULL if there is none, or if the line has the name itself. */
static char *find_stem(const char *line, const char *name)
{
    g_autofree char *stem = NULL;
    size_t longest = SHORTEST_STEM - 1;
    CTokenizer tokenizer = c_tokenizer_start(line, strlen(line));
    for (CToken token; c_tokenizer_next_code(&tokenizer, &token);) {
        if (token.kind != C_TOKEN_WORD || token.length <= longest ||
            !memmem(name, strlen(name), token.text, token.length))
            continue;
        g_free(stem);
        stem = c_token_dup(&token);
        longest = token.length;
    }
    return longest < strlen(name) ? g_steal_pointer(&stem) : NULL;
}

static void find_stems(ApiSearch *api)
{
    const char *file = NULL;
    g_auto(GStrv) lines = NULL;
    guint n_lines = 0;
    for (uint32_t i = 0; i < api->program->n_functions; i++) {
        Function *function = &api->program->functions[i];
        if (!function->is_library || function->is_static || function->header)
            continue;
        if (g_strcmp0(file, function->file) != 0) {
            file = function->file;
            g_autofree char *text = program_read_source(api->program, file);
            g_strfreev(lines);
            lines = g_strsplit(text, "\n", -1);
            n_lines = g_strv_length(lines);
        }
        char *stem = NULL;
        if (function->line > 0 && function->line <= n_lines)
            stem = find_stem(lines[function->line - 1], function->name);
        if (stem)
            g_hash_table_insert(api->stems, function, stem);
    }
}

/* A header declares such a function by the same word as its definition has. */
static void read_header_for_stems(ApiSearch *api, const char *header)
{
    g_autofree char *text = program_read_source(api->program, header);
    g_autoptr(GHashTable) words = declarations_scan_stems(text);
    GHashTableIter each;
    g_hash_table_iter_init(&each, api->stems);
    for (void *function, *stem; g_hash_table_iter_next(&each, &function, &stem);) {
        if (g_hash_table_contains(words, stem))
            offer_header(api, function, header);
    }
}

static void read_all_headers(ApiSearch *api)
{
    g_autoptr(GList) headers = g_list_sort(g_hash_table_get_keys(api->ranks), (GCompareFunc)strcmp);
    for (const GList *header = headers; header; header = header->next)
        read_header(api, header->data);
    find_stems(api);
    for (const GList *header = headers; header && g_hash_table_size(api->stems) > 0;
         header = header->next)
        read_header_for_stems(api, header->data);
}

/* A synthesised driver, which lies outside the tree, says nothing of what is meant for users. */
static bool is_driver_unit(const LoadedUnit *unit)
{
    return !unit->unit.is_library && unit->holders->len &&
           g_path_is_absolute(((Module *)unit->holders->pdata[0])->path);
}

static bool is_called_by_host(const Program *program, const Function *function)
{
    for (uint32_t i = 0; i < function->n_callers; i++) {
        uint32_t caller = function->callers[i];
        if (!program->functions[caller].is_library && !is_driver_unit(program->copies[caller].unit))
            return true;
    }
    return false;
}

static bool is_in_shared_library(const Program *program, const Function *function)
{
    const GPtrArray *holders = program->copies[function->index].unit->holders;
    for (unsigned i = 0; i < holders->len; i++) {
        if (((Module *)holders->pdata[i])->kind == MODULE_SHARED)
            return true;
    }
    return false;
}

static void note_showing_modules(ApiSearch *api, const LoadedUnit *unit)
{
    bool shows = false;
    for (uint32_t i = 0; i < record_rows(unit->record, MODEL_FUNCTIONS); i++) {
        const Function *function = &api->program->functions[unit->functions[i]];
        shows |= function->is_library && !function->is_static && !function->is_hidden;
    }
    for (unsigned i = 0; shows && i < unit->holders->len; i++)
        g_hash_table_add(api->showing, unit->holders->pdata[i]);
}

/* In a static library that is hidden as a whole, being hidden says nothing. */
static bool is_hidden_on_purpose(const ApiSearch *api, const Function *function)
{
    const GPtrArray *holders = api->program->copies[function->index].unit->holders;
    bool is_in_archive = false;
    bool archive_shows = false;
    bool any_shows = false;
    for (unsigned i = 0; function->is_hidden && i < holders->len; i++) {
        bool is_archive = ((const Module *)holders->pdata[i])->kind == MODULE_ARCHIVE;
        bool shows = g_hash_table_contains(api->showing, holders->pdata[i]);
        is_in_archive |= is_archive;
        archive_shows |= is_archive && shows;
        any_shows |= shows;
    }
    return is_in_archive ? archive_shows : any_shows;
}

static bool can_be_called(const ApiSearch *api, const Function *function)
{
    return function->is_library && !function->is_static && !is_hidden_on_purpose(api, function) &&
           (function->is_exported || !is_in_shared_library(api->program, function));
}

/* As `parse_n` is to `parse`. In a header, being static does not tell such a one from a helper. */
static bool is_form_of_called_wrapper(const Program *program, const Function *function)
{
    for (uint32_t i = 0; i < function->n_callers; i++) {
        const Function *wrapper = &program->functions[function->callers[i]];
        if (!wrapper->is_library || !g_str_has_prefix(function->name, wrapper->name) ||
            !is_called_by_host(program, wrapper))
            continue;
        const char *added = function->name + strlen(wrapper->name);
        g_autofree char *word = g_ascii_strdown(added + strspn(added, "_"), -1);
        if (g_str_has_prefix(word, "with") || g_strv_contains(form_words, word))
            return true;
    }
    return false;
}

/* A static function that the library itself never uses can only be there for its users. */
static bool is_unused_in_header(const Program *program, const Function *function)
{
    for (uint32_t i = 0; i < function->n_callers; i++) {
        const Function *caller = &program->functions[function->callers[i]];
        if (caller != function && caller->is_library)
            return false;
    }
    return function->is_library && function->is_static && !function->is_address_taken &&
           function->name[0] != '_';
}

/* `best` is the rank of the best header that declares any of the library. */
static bool is_public(const ApiSearch *api, const Function *function, HeaderRank best)
{
    const Program *program = api->program;
    HeaderRank rank = 0;
    if (function->header)
        rank = rank_of(api, function->header);
    if (rank >= HEADER_PLAIN && is_unused_in_header(program, function))
        return true;
    bool is_inline = function->is_library && function->is_static && rank == HEADER_PUBLIC;
    if (!can_be_called(api, function))
        return is_inline && (is_called_by_host(program, function) ||
                             is_form_of_called_wrapper(program, function));
    if (rank == HEADER_PRIVATE)
        return false;
    /* A unit test may call what the library keeps to itself. */
    if (is_called_by_host(program, function))
        return function->name[0] != '_' || rank >= best;
    return rank >= best && function->name[0] != '_' &&
           !program_is_private_method(program, function);
}

/* Whether the installed headers declare enough of the functions that seem public, or of those among
 * them that hosts call. One test that includes all of the library's headers makes most seem so. */
static bool installs_enough(const ApiSearch *api, bool only_called)
{
    unsigned n_all = 0;
    unsigned n_installed = 0;
    for (uint32_t i = 0; i < api->program->n_functions; i++) {
        const Function *function = &api->program->functions[i];
        if (!function->is_public || !function->header ||
            (only_called && !is_called_by_host(api->program, function)))
            continue;
        n_all++;
        n_installed += g_hash_table_contains(api->installed, function);
    }
    return n_installed > 0 && n_installed >= LEAST_INSTALLED_SHARE * n_all;
}

/* A project's tests and tools include headers that its users never get. */
static void keep_installed_public(const ApiSearch *api)
{
    if (!installs_enough(api, false) && !installs_enough(api, true))
        return;
    for (uint32_t i = 0; i < api->program->n_functions; i++) {
        Function *function = &api->program->functions[i];
        if (function->is_public && function->header &&
            !g_hash_table_contains(api->installed, function)) {
            function->is_public = false;
            function->is_uninstalled = true;
        }
    }
}

void program_find_api(Program *program, bool read_headers)
{
    g_autoptr(GHashTable) ranks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) stems = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) showing = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) installed = g_hash_table_new(NULL, NULL);
    ApiSearch api = {program, ranks, stems, showing, installed};
    for (unsigned i = 0; i < program->units->len; i++) {
        if (is_driver_unit(program->units->pdata[i]))
            continue;
        note_headers(&api, program->units->pdata[i]);
        note_showing_modules(&api, program->units->pdata[i]);
    }
    if (read_headers)
        read_all_headers(&api);

    HeaderRank best = 0;
    for (uint32_t i = 0; i < program->n_functions; i++) {
        const Function *function = &program->functions[i];
        if (function->header && can_be_called(&api, function) &&
            rank_of(&api, function->header) != HEADER_PRIVATE)
            best = MAX(best, rank_of(&api, function->header));
    }
    for (uint32_t i = 0; i < program->n_functions; i++)
        program->functions[i].is_public = is_public(&api, &program->functions[i], best);
    if (program->installed_headers && program->installed_headers[0])
        keep_installed_public(&api);
}
