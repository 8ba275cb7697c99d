#include "plugins/cc/link.h"

#include "plugins/cc/compile.h"
#include "plugins/cc/keep.h"
#include "plugins/cc/link_assertions.h"
#include "plugins/cc/run_path.h"

#include <glib/gstdio.h>
#include <string.h>

/* All that an instrumented shared library may call. */
static const char *const hooks[] = {
    "__vivo_register",      "__vivo_unregister",      "__vivo_enter",       "__vivo_leave",
    "__vivo_indirect",      "__vivo_setjmp",          "__vivo_compare",     "__vivo_compare_cases",
    "__vivo_compare_bytes", "__vivo_check_words",     "__vivo_check_bytes", "__vivo_observe",
    "__vivo_observe_bytes", "__vivo_compare_letters",
};

/* These would take debug information away. */
static const char *const stripping[] = {"-s", "-S", "--strip-all", "--strip-debug", NULL};

/* A library's references to the sanitizers are met only by the executable that loads it. */
static const char *const demanding[] = {"--no-undefined",
                                        "-no-undefined",
                                        "-zdefs",
                                        "--no-allow-shlib-undefined",
                                        "--unresolved-symbols=report-all",
                                        NULL};

typedef struct {
    const Toolchain *toolchain;
    const Command *command;
    GPtrArray *objects; /* one for each source */
    bool is_shared;
    bool with_malloc;
    bool with_files;
    GBytes *stand_ins; /* assembly, or NULL */
} Link;

/* Takes the linker's arguments one by one, however the command line wraps them. */
typedef struct {
    GPtrArray *argv;
    bool is_shared;
    bool after_z;
} LinkerFilter;

static void filter_linker_arg(LinkerFilter *filter, const char *arg)
{
    bool after_z = filter->after_z;
    filter->after_z = !after_z && strcmp(arg, "-z") == 0;
    if (after_z && !(filter->is_shared && strcmp(arg, "defs") == 0))
        toolchain_add(filter->argv, "-z", arg, NULL);
    if (after_z || filter->after_z || g_strv_contains(stripping, arg) ||
        (filter->is_shared && g_strv_contains(demanding, arg)))
        return;
    toolchain_add(filter->argv, "-Xlinker", arg, NULL);
}

static void filter_joined(LinkerFilter *filter, const char *joined)
{
    g_auto(GStrv) args = g_strsplit(joined, ",", -1);
    for (char **arg = args; *arg; arg++) {
        if (**arg)
            filter_linker_arg(filter, *arg);
    }
}

static void add_project_words(const Link *link, GPtrArray *argv)
{
    LinkerFilter filter = {argv, link->is_shared, false};
    const Word *words = (const Word *)link->command->words->data;
    for (unsigned i = 0, n_objects = 0; i < link->command->words->len; i++) {
        const char *text = words[i].text;
        if (words[i].role == WORD_SOURCE) {
            toolchain_add(argv, link->objects->pdata[n_objects++], NULL);
        } else if (words[i].role == WORD_LINKER && g_str_has_prefix(text, "-Wl,")) {
            filter_joined(&filter, text + strlen("-Wl,"));
        } else if (words[i].role == WORD_LINKER && strcmp(text, "-Xlinker") == 0) {
            filter_linker_arg(&filter, words[++i].text);
        } else if (words[i].role == WORD_LINKER && strcmp(text, "-z") == 0) {
            filter_linker_arg(&filter, text);
            filter_linker_arg(&filter, words[++i].text);
        } else if (words[i].role & ~(WORD_OVERRIDDEN | WORD_FRONT_END) &&
                   !(link->is_shared && g_strv_contains(demanding, text))) {
            command_add_word(argv, &words[i]);
        }
    }
}

static void add_own_object(GPtrArray *argv, const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *relative = g_build_filename("../../lib/vivo", name, NULL);
    g_autofree char *path = g_canonicalize_filename(relative, self);
    toolchain_add(argv, path, NULL);
}

static bool wants_libfuzzer(const Command *command)
{
    for (unsigned i = 0; i < command->words->len; i++) {
        const char *text = g_array_index(command->words, Word, i).text;
        if (!g_str_has_prefix(text, "-fsanitize="))
            continue;
        g_auto(GStrv) names = g_strsplit(text + strlen("-fsanitize="), ",", -1);
        if (g_strv_contains((const char *const *)names, "fuzzer"))
            return true;
    }
    return false;
}

static void add_runtime(const Link *link, GPtrArray *argv)
{
    add_own_object(argv, "vivo-runtime.o");
    if (link->with_malloc)
        add_own_object(argv, "vivo-malloc.o");
    if (link->with_files)
        add_own_object(argv, "vivo-files.o");
    /* The project's last words may have left the linker taking static libraries only. */
    toolchain_add(argv, "-Wl,-Bdynamic", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++)
        g_ptr_array_add(argv, g_strconcat("-Wl,--export-dynamic-symbol=", hooks[i], NULL));
    if (wants_libfuzzer(link->command))
        toolchain_add(argv, "-fsanitize=fuzzer", NULL);
}

static bool is_partial(const Command *command)
{
    return command_has(command, "-r") || command_has(command, "-Wl,-r") ||
           command_has(command, "-Wl,--relocatable");
}

/* The runtime needs the C library, and is built for x86-64. */
static bool takes_runtime(const Link *link)
{
    const Command *command = link->command;
    bool lacks_libc =
        (command_has(command, "-nostdlib") || command_has(command, "-nodefaultlibs")) &&
        !command_has(command, "-lc");
    return !link->is_shared && !is_partial(command) && !lacks_libc && !command_has(command, "-m32");
}

static int run_linker(const Link *link, GBytes **errors)
{
    g_autoptr(GPtrArray) argv = toolchain_argv(link->toolchain);
    run_path_add(argv, link->toolchain, link->command);
    add_project_words(link, argv);
    toolchain_add_leniency(link->toolchain, argv);
    if (!is_partial(link->command)) {
        toolchain_add_sanitizers(link->toolchain, argv);
        /* Lazy binding would write to memory during shadow executions. */
        toolchain_add(argv, "-Wl,-z,now", NULL);
    }
    if (takes_runtime(link) && !link->toolchain->plain)
        add_runtime(link, argv);
    else if (takes_runtime(link) && wants_libfuzzer(link->command))
        toolchain_add(argv, "-fsanitize=fuzzer", NULL);
    if (!link->stand_ins)
        return toolchain_run(argv, -1, -1, errors);
    toolchain_add(argv, "-xassembler", "-", NULL);
    return toolchain_feed(argv, link->stand_ins, errors);
}

/* Changes the link if that may cure its failure. */
static bool amend(Link *link, GBytes *errors)
{
    g_autofree char *messages = toolchain_text(errors);
    /* The program has an allocator of its own. */
    if (link->with_malloc && strstr(messages, "vivo-malloc.o")) {
        link->with_malloc = false;
        return true;
    }
    /* It has its own open(), or the like. */
    if (link->with_files && strstr(messages, "vivo-files.o")) {
        link->with_files = false;
        return true;
    }
    return !link->stand_ins && (link->stand_ins = link_assertions_define(messages));
}

static int link_objects(Link *link)
{
    for (;;) {
        g_autoptr(GBytes) errors = NULL;
        int status = run_linker(link, &errors);
        if (status == 0 || !amend(link, errors)) {
            toolchain_print(errors, stderr);
            g_clear_pointer(&link->stand_ins, g_bytes_unref);
            return status;
        }
    }
}

static int compile_sources(const Link *link, const char *folder)
{
    int status = 0;
    for (unsigned i = 0; i < link->command->words->len; i++) {
        const Word *word = &g_array_index(link->command->words, Word, i);
        if (word->role != WORD_SOURCE)
            continue;
        g_autofree char *name = g_path_get_basename(word->text);
        char *object = g_strdup_printf("%s/%u-%s.o", folder, link->objects->len, name);
        g_ptr_array_add(link->objects, object);
        int result = compile_source(link->toolchain, link->command, word, object);
        status = status ? status : result;
    }
    return status;
}

int link_command(const Toolchain *toolchain, const Command *command)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *folder = command->n_sources ? g_dir_make_tmp("vivo-cc-XXXXXX", &error) : NULL;
    if (error) {
        fprintf(stderr, "vivo-cc: %s; set TMPDIR to a writable folder\n", error->message);
        return 1;
    }
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(g_free);
    Link link = {.toolchain = toolchain,
                 .command = command,
                 .objects = objects,
                 .is_shared = command_has(command, "-shared") || command_has(command, "--shared") ||
                              command_has_prefix(command, "-Wl,-shared"),
                 .with_malloc = toolchain->address,
                 .with_files = true};
    int status = compile_sources(&link, folder);
    if (status == 0)
        status = link_objects(&link);
    if (status == 0 && !keep_link(toolchain, command))
        status = 1;

    for (unsigned i = 0; i < objects->len; i++)
        g_unlink(objects->pdata[i]);
    if (folder)
        g_rmdir(folder);
    return status;
}
