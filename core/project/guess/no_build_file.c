/* A build for a library that is a few sources, or one header, to be copied into other projects. */
#include <string.h>

#include "core/base/strings.h"
#include "core/base/syntax.h"
#include "core/project/c_sources.h"
#include "core/project/guess/internal.h"
#include "core/project/names.h"

enum {
    SOURCES_MAX = 100, /* a larger project would have a build file */
    HEADER_FOLDERS_MAX = 6,
};

static void append_word(GString *text, const char *prefix, const char *word)
{
    g_autofree char *quoted = syntax_shell_word(word);
    g_string_append_printf(text, " %s%s", prefix, quoted);
}

static bool belongs_to_library(const CSource *source)
{
    return !name_is_beside_library(source->path) && !name_is_for_other_system(source->path);
}

bool guess_compiles_source(const CSource *source)
{
    return source->role == C_SOURCE_PLAIN && belongs_to_library(source) &&
           g_str_has_suffix(source->path, ".c");
}

/* A library in one header holds its code under a macro, which one source must define. NULL for any
 * other header. */
static char *find_implementation_macro(const char *root, const char *header)
{
    g_autofree char *text = build_file_text(root, header);
    g_auto(GStrv) names = strings_find(
        text, "^\\s*#\\s*if(?:def\\s+|\\s+defined\\s*\\(?\\s*)(\\w+_IMPL(?:EMENT|EMENTATION)?)\\b");
    return g_strdup(*names);
}

/* Whether another of the headers includes it, and so would compile its code a second time. */
static bool is_included(const char *root, const GPtrArray *headers, const char *header)
{
    g_autofree char *name = g_path_get_basename(header);
    g_autofree char *escaped = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("^#\\s*include\\s*\"(.*/)?%s\"", escaped);
    for (unsigned i = 0; i < headers->len; i++) {
        g_autofree char *text = build_file_text(root, headers->pdata[i]);
        if (headers->pdata[i] != header && build_text_mentions(text, pattern))
            return true;
    }
    return false;
}

static void add_outermost(GString *files, const char *root, const GPtrArray *headers)
{
    for (unsigned i = 0; i < headers->len; i++) {
        if (!is_included(root, headers, headers->pdata[i]))
            append_word(files, "", headers->pdata[i]);
    }
}

/* Only headers above `depth` count: the others belong to the sources beside them. */
static void add_implementations(GString *macros, GString *files, const char *root,
                                const GPtrArray *sources, int depth)
{
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    for (unsigned i = 0; i < sources->len; i++) {
        const CSource *source = sources->pdata[i];
        if (source->role != C_SOURCE_HEADER || !belongs_to_library(source) ||
            name_depth(source->path) >= depth)
            continue;
        g_autofree char *macro = find_implementation_macro(root, source->path);
        if (!macro)
            continue;
        append_word(macros, "-D", macro);
        g_ptr_array_add(headers, source->path);
    }
    add_outermost(files, root, headers);
}

/* A library may be nothing but static functions in headers. The compiler drops those that nothing
 * calls, unless it is told not to. */
static void add_static_headers(GString *flags, GString *files, const char *root,
                               const GPtrArray *sources)
{
    g_autoptr(GPtrArray) headers = g_ptr_array_new();
    bool has_code = false;
    for (unsigned i = 0; i < sources->len; i++) {
        const CSource *source = sources->pdata[i];
        if (!g_str_has_suffix(source->path, ".h") || !belongs_to_library(source))
            continue;
        g_autofree char *text = build_file_text(root, source->path);
        has_code |= build_text_mentions(text, "\\bstatic\\s+_*inline|^static\\b[^;=]*\\)\\s*\\{");
        g_ptr_array_add(headers, source->path);
    }
    if (!has_code || headers->len > SOURCES_MAX)
        return;
    g_string_append(flags, " -femit-all-decls");
    add_outermost(files, root, headers);
}

static bool has_source_named(const GPtrArray *sources, const char *name)
{
    for (unsigned i = 0; i < sources->len; i++) {
        if (path_has_tail(((const CSource *)sources->pdata[i])->path, name))
            return true;
    }
    return false;
}

/* A build system that vivo does not know would have written them. Empty ones often do. */
static GPtrArray *find_missing_config_headers(const char *root, const GPtrArray *sources)
{
    GPtrArray *missing = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < sources->len; i++) {
        const CSource *source = sources->pdata[i];
        if (!belongs_to_library(source))
            continue;
        g_autofree char *text = build_file_text(root, source->path);
        if (strstr(text, "HAVE_CONFIG_H"))
            continue;
        g_auto(GStrv) names = strings_find(text, "^#\\s*include\\s*\"([\\w-]*config\\.h)\"");
        for (char **name = names; *name; name++) {
            if (!has_source_named(sources, *name))
                strings_add_once(missing, g_strdup(*name));
        }
    }
    return missing;
}

/* The commands that come before any file is compiled. */
static char *prepare_folder(const char *root, const GPtrArray *sources, GString *flags)
{
    g_autoptr(GPtrArray) missing = find_missing_config_headers(root, sources);
    GString *commands = g_string_new("mkdir -p " GUESS_BUILD_FOLDER);
    if (missing->len) {
        g_string_append(commands, " && touch");
        g_string_append(flags, " -idirafter " GUESS_BUILD_FOLDER);
    }
    for (unsigned i = 0; i < missing->len; i++)
        append_word(commands, GUESS_BUILD_FOLDER "/", missing->pdata[i]);
    return g_string_free(commands, false);
}

static char *compile_each(const char *preparation, const char *files, const char *flags,
                          const char *on_failure)
{
    if (!*files)
        return g_strdup("true");
    return g_strdup_printf("%s && for file in%s; do $CC%s -x c -c "
                           "\"$file\" -o \"" GUESS_BUILD_FOLDER
                           "/$(echo \"$file\" | tr / _).o\" || %s; done",
                           preparation, files, flags, on_failure);
}

BuildGuess *guess_without_build_file(const char *root)
{
    g_autoptr(GPtrArray) sources = c_sources_scan(root);
    g_autoptr(GString) plain = g_string_new(NULL);
    unsigned n_plain = 0;
    int plain_depth = G_MAXINT;
    bool has_programs = false;
    for (unsigned i = 0; i < sources->len; i++) {
        const CSource *source = sources->pdata[i];
        has_programs |= source->role == C_SOURCE_PROGRAM || source->role == C_SOURCE_HARNESS;
        if (guess_compiles_source(source)) {
            append_word(plain, "", source->path);
            n_plain++;
            plain_depth = MIN(plain_depth, name_depth(source->path));
        }
    }
    /* Sources in folders below such headers are programs that use them. */
    g_autoptr(GString) files = g_string_new(NULL);
    g_autoptr(GString) flags = g_string_new(NULL);
    add_implementations(flags, files, root, sources, plain_depth);
    if (files->len == 0 && n_plain > SOURCES_MAX)
        return NULL;
    if (files->len == 0)
        g_string_assign(files, plain->str);
    if (!files->len && !has_programs)
        add_static_headers(flags, files, root, sources);
    if (!files->len && !has_programs)
        return NULL;
    g_autoptr(GPtrArray) folders = c_sources_header_folders(sources, HEADER_FOLDERS_MAX);
    for (unsigned i = 0; i < folders->len; i++) {
        if (!name_is_beside_library(folders->pdata[i]))
            append_word(flags, "-idirafter ", folders->pdata[i]);
    }
    g_autofree char *preparation = prepare_folder(root, sources, flags);
    BuildGuess *guess = g_new(BuildGuess, 1);
    *guess = (BuildGuess){
        .folder = g_strdup("."),
        .build = compile_each(preparation, files->str, flags->str, "exit"),
        .tolerant = files->len ? compile_each(preparation, files->str, flags->str, "true") : NULL,
        .tests = g_new0(char *, 1)};
    return guess;
}
