/* Which of a library's functions are meant for its users: those that a public header declares, and
 * those that a host is seen to call. */
#include "core/base/files.h"
#include "core/program/declarations.h"
#include "core/program/internal.h"
#include "core/project/names.h"

static const char *const private_words[] = {"private", "priv",   "internal", "internals",
                                            "impl",    "detail", NULL};
static const char *const public_words[] = {"include", "public", "api", NULL};

/* The better evidence ranks higher. */
typedef enum {
    HEADER_PRIVATE = 1,
    HEADER_PLAIN, /* only the library itself includes it */
    HEADER_PUBLIC,
} HeaderRank;

typedef struct {
    Program *program;
    GHashTable *ranks; /* of the headers, by name */
} ApiSearch;

static HeaderRank rank_of(const ApiSearch *api, const char *header)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(api->ranks, header));
}

static void note_header(ApiSearch *api, const char *header, bool host_includes_it)
{
    HeaderRank rank = rank_of(api, header);
    if (rank == 0) {
        const char *place = header;
        if (g_path_is_absolute(header))
            place = strrchr(header, '/');
        if (path_has_word(place, private_words))
            rank = HEADER_PRIVATE;
        else if (path_has_word(place, public_words))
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
        }
    }
}

static void read_header(ApiSearch *api, const char *header)
{
    g_autofree char *path = program_path(api->program, header);
    g_autofree char *text = NULL;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        text = files_read(path, NULL, NULL);
    g_autoptr(GHashTable) names = declarations_scan(text ? text : "");
    GHashTableIter each;
    g_hash_table_iter_init(&each, names);
    for (void *name; g_hash_table_iter_next(&each, &name, NULL);) {
        PROGRAM_EACH_NAMED (function, api->program, name) {
            if (!function->is_static &&
                (!function->header || rank_of(api, function->header) < rank_of(api, header)))
                function->header = header;
        }
    }
}

/* A synthesised driver, which lies outside the tree, says nothing of what is meant for users. */
static bool is_driver_unit(const LoadedUnit *unit)
{
    return unit->holders->len && g_path_is_absolute(((Module *)unit->holders->pdata[0])->path);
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

static bool can_be_called(const Program *program, const Function *function)
{
    return function->is_library && !function->is_static && !function->is_hidden &&
           (function->is_exported || !is_in_shared_library(program, function));
}

/* `best` is the rank of the best header that declares any of the library. */
static bool is_public(const ApiSearch *api, const Function *function, HeaderRank best)
{
    const Program *program = api->program;
    HeaderRank rank = 0;
    if (function->header)
        rank = rank_of(api, function->header);
    bool is_inline = function->is_library && function->is_static && rank == HEADER_PUBLIC;
    if (!can_be_called(program, function))
        return is_inline && is_called_by_host(program, function);
    if (rank == HEADER_PRIVATE)
        return false;
    return (rank >= best && function->name[0] != '_') || is_called_by_host(program, function);
}

void program_find_api(Program *program, bool read_headers)
{
    g_autoptr(GHashTable) ranks = g_hash_table_new(g_str_hash, g_str_equal);
    ApiSearch api = {program, ranks};
    for (unsigned i = 0; i < program->units->len; i++) {
        if (!is_driver_unit(program->units->pdata[i]))
            note_headers(&api, program->units->pdata[i]);
    }
    g_autoptr(GList) headers = g_list_sort(g_hash_table_get_keys(ranks), (GCompareFunc)strcmp);
    for (const GList *header = headers; read_headers && header; header = header->next)
        read_header(&api, header->data);

    HeaderRank best = 0;
    for (uint32_t i = 0; i < program->n_functions; i++) {
        const Function *function = &program->functions[i];
        if (function->header && can_be_called(program, function) &&
            rank_of(&api, function->header) != HEADER_PRIVATE)
            best = MAX(best, rank_of(&api, function->header));
    }
    for (uint32_t i = 0; i < program->n_functions; i++)
        program->functions[i].is_public = is_public(&api, &program->functions[i], best);
}
