/* The script that builds and runs a reproducer. It works in a temporary folder. */
#include "core/findings/repro/repro.h"

#include "core/base/files.h"
#include "core/base/strings.h"
#include "core/base/syntax.h"

#include <math.h>

#define HANG_FACTOR 3 /* a hang must outlast its time limit so many times, and at least: */
#define HANG_SECONDS 3

typedef struct {
    const Repro *repro;
    const Scene *scene;
    const Program *program;
    GString *text;
} Script;

/* Appends a space and one word, quoted if it has to be. */
static void word(GString *text, const char *prefix, const char *value)
{
    g_autofree char *quoted = syntax_shell_word(value);
    g_string_append_printf(text, " %s%s", prefix, quoted);
}

static void path_word(GString *text, const char *path)
{
    word(text, *path == '-' ? "./" : "", path);
}

static void write_opening(const Script *script)
{
    const Repro *repro = script->repro;
    const char *file = script->scene->function->file;
    g_autofree char *title = finding_title(repro->finding);
    g_autofree char *comment = syntax_comment(title);
    g_autofree char *landmark = g_shell_quote(g_path_is_absolute(file) ? CONFIG_FILE_NAME : file);
    g_autofree char *root = g_shell_quote(repro->root);
    bool undefined = strstr(finding_best_input(repro->finding)->sanitizers, "undefined");
    g_string_append_printf(
        script->text,
        "#!/bin/sh\n"
        "# Reproduces %s.\n"
        "# Usage: " REPRO_SCRIPT " [CHECKOUT]   The checkout is left as it is.\n"
        "set -eu\n"
        "here=$(cd \"$(dirname \"$0\")\" && pwd)\n"
        "if [ $# -gt 0 ]; then cd \"$1\"; elif [ ! -e %s ]; then cd %s; fi\n"
        "work=$(mktemp -d)\n"
        "trap 'rm -rf \"$work\"' EXIT\n"
        "CLANG=$(command -v \"${CLANG:-clang}\") || { echo 'clang is missing' >&2; exit 125; }\n"
        "export CLANG\n"
        "# The sanitizers of older clang versions fail at random under address randomisation.\n"
        "steady='setarch -R'\n"
        "$steady true 2>/dev/null || steady=\n"
        "export SANITIZE='-g -w -fno-omit-frame-pointer -fsanitize=address%s'\n\n",
        comment, landmark, root, undefined ? ",undefined -fno-sanitize-recover=all" : "");
}

static void write_copy(const Script *script)
{
    g_string_append(
        script->text,
        "# A copy of the checkout without what earlier builds left in it.\n"
        "mkdir \"$work/tree\" \"$work/bin\"\n"
        "tar -cf - --exclude=.git --exclude=.vivo . | tar -xf - -C \"$work/tree\"\n"
        "cd \"$work/tree\"\n"
        "find . \\( -name '*.o' -o -name '*.lo' -o -name '*.la' -o -name CMakeCache.txt \\\n"
        "    -o -name CMakeFiles -o -name meson-private \\) -prune -exec rm -rf {} +\n"
        "rm -f --");
    for (uint32_t i = 0; i < program_n_modules(script->program); i++) {
        const Module *module = program_module(script->program, i);
        if (module->kind != MODULE_OBJECT && module->instrumented != INSTRUMENTED_NONE)
            word(script->text, "", module->path);
    }
    g_string_append(script->text, "\n");
}

static void write_build(const Script *script)
{
    g_string_append(
        script->text,
        "\n# Whichever compiler the build calls is clang with the sanitizer.\n"
        "cat >\"$work/bin/cc\" <<'END'\n"
        "#!/bin/sh\n"
        "case $0 in *++) mode=g++ ;; *) mode=gcc ;; esac\n"
        "case \" $* \" in *' -shared '*) set -- \"$@\" -Wl,-z,undefs ;; esac\n"
        "PATH=${PATH#*\"$SHIMS\":} exec \"$CLANG\" --driver-mode=$mode \"$@\" $SANITIZE\n"
        "END\n"
        "chmod +x \"$work/bin/cc\"\n"
        "for name in gcc clang c++ g++ clang++; do ln -s cc \"$work/bin/$name\"; done\n"
        "export SHIMS=\"$work/bin\" PATH=\"$work/bin:$PATH\" CC=cc CXX=c++ "
        "ASAN_OPTIONS=detect_leaks=0\n"
        "$steady sh -c");
    word(script->text, "", config_project(script->scene->config)->build.text);
    g_string_append(script->text,
                    " >\"$work/log\" 2>&1 ||\n    { cat \"$work/log\" >&2; exit 125; }\n");
}

/* Ends with the words that go before the command. */
static void write_launch(const Script *script)
{
    const Point *point = script->scene->point;
    CrashClass class = script->repro->finding->class;
    g_string_append_printf(script->text,
                           "\nexport UBSAN_OPTIONS=print_stacktrace=1:report_error_type=1\n"
                           "export ASAN_OPTIONS=detect_leaks=%d:handle_abort=1:handle_sigill=1"
                           ":handle_sigtrap=1",
                           class == CRASH_LEAK);
    uint64_t megabytes = MAX(point->memory_limit >> 20, 1);
    if (class == CRASH_EXHAUSTION)
        g_string_append_printf(script->text,
                               ":max_allocation_size_mb=%" G_GUINT64_FORMAT
                               ":hard_rss_limit_mb=%" G_GUINT64_FORMAT,
                               megabytes, megabytes);
    else
        g_string_append(script->text, ":allocator_may_return_null=1");
    g_string_append(script->text, "\n$steady");
    double seconds = ceil((double)point->timeout_us * HANG_FACTOR / G_USEC_PER_SEC);
    if (class == CRASH_HANG)
        g_string_append_printf(script->text, " timeout -s ABRT %.0f", MAX(seconds, HANG_SECONDS));
}

static bool module_has(const Module *module, uint64_t unit)
{
    for (uint32_t i = 0; i < module->n_units; i++) {
        if (module->units[i]->id == unit)
            return true;
    }
    return false;
}

/* The library's sources in the largest module that has the function. */
static GPtrArray *library_sources(const Script *script)
{
    const Module *home = NULL;
    for (uint32_t i = 0; i < program_n_modules(script->program); i++) {
        const Module *module = program_module(script->program, i);
        if (module_has(module, script->scene->function->unit) &&
            (!home || module->n_units > home->n_units))
            home = module;
    }
    GPtrArray *sources = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; home && i < home->n_units; i++) {
        const Unit *unit = home->units[i];
        if (unit->is_library && !unit->defines_main &&
            g_strcmp0(unit->file, repro_included_unit(script->repro)) != 0)
            strings_add_once(sources, g_strdup(unit->file));
    }
    return sources;
}

static void write_compiler(const Script *script)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    strings_add_once(folders, g_strdup("."));
    const Point *point = script->scene->point;
    bool has_driver = target_driver(point->target, point->name) != NULL;
    for (uint32_t i = 0; i < program_n_functions(script->program); i++) {
        const Function *function = program_function(script->program, i);
        /* A driver includes the source of a function that has no header. */
        const char *file = function->header || !has_driver ? function->header : function->file;
        if (!function->is_library || !file || g_path_is_absolute(file))
            continue;
        /* A header in include/name/ is included as <name/header.h>. */
        g_autofree char *folder = g_path_get_dirname(file);
        strings_add_once(folders, g_path_get_dirname(folder));
        strings_add_once(folders, g_steal_pointer(&folder));
    }
    g_string_append(script->text, "# shellcheck disable=SC2086\n\"$CLANG\" $SANITIZE");
    for (guint i = 0; i < folders->len; i++)
        word(script->text, "-I", folders->pdata[i]);
    g_string_append(script->text, " -o \"$work/repro\" \"$here/" REPRO_PROGRAM "\" \\\n   ");
}

static void write_program_run(const Script *script)
{
    g_string_append(script->text, " -lm -lpthread || exit 125\ncd \"$work\"\n");
    write_launch(script);
    g_string_append(script->text, " ./repro\n");
}

static bool write_compile(const Script *script)
{
    g_autoptr(GPtrArray) sources = library_sources(script);
    write_compiler(script);
    for (guint i = 0; i < sources->len; i++)
        path_word(script->text, sources->pdata[i]);
    write_program_run(script);
    return true;
}

static bool write_link(const Script *script)
{
    write_copy(script);
    write_build(script);
    write_compiler(script);
    g_string_append(script->text, " -Wl,--start-group");
    bool any = false;
    for (uint32_t i = 0; i < program_n_modules(script->program); i++) {
        const Module *module = program_module(script->program, i);
        if (module->instrumented == INSTRUMENTED_NONE ||
            (module->kind != MODULE_ARCHIVE && module->kind != MODULE_SHARED))
            continue;
        g_autofree char *folder = g_path_get_dirname(module->path);
        word(script->text, "\"$PWD\"/", module->path);
        if (module->kind == MODULE_SHARED)
            word(script->text, "-Wl,-rpath,\"$PWD\"/", folder);
        any = true;
    }
    g_string_append(script->text, " -Wl,--end-group");
    write_program_run(script);
    return any;
}

/* A word in which vivo's tree becomes the script's. */
static void tree_word(const Script *script, const char *value)
{
    const char *inside = files_relative(target_tree(script->scene->point->target), value);
    word(script->text, inside ? "\"$work/tree\"/" : "", inside ? inside : value);
}

static void write_test_run(const Script *script, const Host *host)
{
    const char *tests = config_project(script->scene->config)->tests.text;
    if (tests) {
        g_string_append(script->text,
                        "# The test suite builds the test and its files.\n$steady sh -c");
        word(script->text, "", tests);
        g_string_append(script->text, " >\"$work/log\" 2>&1 || true\n");
    }
    g_string_append(script->text, "cd");
    tree_word(script, host->folder);
    write_launch(script);
    tree_word(script, host->program);
    for (char **argument = host->argv + 1; host->argv[0] && *argument; argument++)
        tree_word(script, *argument);
    g_string_append(script->text, " <");
    tree_word(script, host->input ? host->input : "/dev/null");
    g_string_append(script->text, "\n");
}

static void write_host_run(const Script *script, const Host *host)
{
    if (host->stimulus) {
        g_string_append(script->text, "(sleep 1; sh -c");
        word(script->text, "", host->stimulus);
        g_string_append(script->text, ") >/dev/null 2>&1 &\n");
    }
    write_launch(script);
    if (host->seconds > 0)
        g_string_append_printf(script->text, " timeout %.0f", ceil(host->seconds) + 2);
    word(script->text, "sh -c ", host->command);
    g_string_append(script->text, " </dev/null\n");
}

static bool write_patch(const Script *script)
{
    const Host *host =
        survey_find_host(target_survey(script->scene->point->target), script->scene->call->host);
    if (!host)
        return false;
    write_copy(script);
    g_string_append(script->text, "patch -s -p1 <\"$here/" REPRO_PATCH "\" || exit 125\n");
    write_build(script);
    if (host->command)
        write_host_run(script, host);
    else
        write_test_run(script, host);
    return true;
}

char *repro_script(const Repro *repro, ScriptKind kind)
{
    static bool (*const writers[])(const Script *) = {
        [SCRIPT_COMPILE] = write_compile, [SCRIPT_LINK] = write_link, [SCRIPT_PATCH] = write_patch};
    g_autoptr(GString) text = g_string_new(NULL);
    Script script = {repro, repro->scene, scene_program(repro->scene), text};
    write_opening(&script);
    return writers[kind](&script) ? g_strdup(text->str) : NULL;
}
