#include "plugins/cc/compile.h"

#include "plugins/cc/deferred_assembly.h"
#include "plugins/cc/instrument.h"
#include "plugins/cc/keep.h"
#include "plugins/cc/objects.h"

#include <unistd.h>

/* The project's flags, and after them those that it may not override. */
static GPtrArray *begin_step(const Toolchain *toolchain, const Command *command, unsigned roles)
{
    GPtrArray *argv = toolchain_argv(toolchain);
    /* Some builds put default objects in a shared library, which a sanitizer's code prevents. */
    toolchain_add(argv, "-fPIC", NULL);
    command_add_words(argv, command, roles);
    toolchain_add_sanitizers(toolchain, argv);
    toolchain_add(argv, "-g", "-gdwarf-aranges", "-gcolumn-info", "-fno-omit-frame-pointer",
                  "-fasynchronous-unwind-tables", "-c", NULL);
    toolchain_add_leniency(toolchain, argv);
    return argv;
}

static char *replace_suffix(const char *path, const char *suffix)
{
    const char *dot = strrchr(path, '.');
    size_t length = dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
    return g_strdup_printf("%.*s%s", (int)length, path, suffix);
}

static char *object_of(const Command *command, const Word *source)
{
    if (command->output)
        return g_strdup(command->output);
    g_autofree char *name = g_path_get_basename(source->text);
    return replace_suffix(name, ".o");
}

/* clang would derive the dependency file's name and target from this step's output. */
static void name_dependencies(GPtrArray *argv, const Command *command, const Word *source)
{
    bool named =
        command_has_prefix(command, "-Wp,-MD,") || command_has_prefix(command, "-Wp,-MMD,");
    if (!named && !command_has(command, "-MD") && !command_has(command, "-MMD") &&
        !command_has_prefix(command, "--write-"))
        return;
    g_autofree char *target = object_of(command, source);
    g_autofree char *file = replace_suffix(target, ".d");
    if (!named && !command_has_prefix(command, "-MF"))
        toolchain_add(argv, "-MF", file, NULL);
    if (!command_has_prefix(command, "-MT") && !command_has_prefix(command, "-MQ"))
        toolchain_add(argv, "-MQ", target, NULL);
}

/* clang lists one header a line, escaped as a C string is. */
static GStrv read_headers(int file)
{
    g_autoptr(GBytes) listing = toolchain_scratch_take(file);
    g_autofree char *text = toolchain_text(listing);
    g_autofree char *plain = g_strcompress(text);
    return g_strsplit(plain, "\n", -1);
}

static int run_front_end(const Toolchain *toolchain, const Command *command, const Word *source,
                         GBytes **bitcode, GStrv *headers)
{
    int output = toolchain_scratch_new(NULL), listing = toolchain_scratch_new(NULL);
    g_autofree char *listing_path = g_strdup_printf("/proc/self/fd/%d", listing);
    g_autoptr(GPtrArray) argv = begin_step(toolchain, command, WORD_GENERAL | WORD_FRONT_END);
    name_dependencies(argv, command, source);
    /* The instrumenter knows loops and scopes by the names that clang gives their blocks. */
    toolchain_add(argv, "-emit-llvm", "-fno-discard-value-names", "-Xclang", "-disable-llvm-passes",
                  "-Xclang", "-no-emit-llvm-uselists", "-Xclang", "-header-include-file", "-Xclang",
                  listing_path, "-o", "-", NULL);
    command_add_word(argv, source);
    int status = toolchain_run(argv, -1, output, NULL);
    *bitcode = toolchain_scratch_take(output);
    *headers = read_headers(listing);
    return status;
}

/* Optimising a test takes most of its compile time, and little of a campaign is spent in it. */
static GPtrArray *begin_back_end_step(const Toolchain *toolchain, const Command *command,
                                      const UnitFacts *facts)
{
    GPtrArray *argv = begin_step(toolchain, command, WORD_GENERAL);
    if (facts->holds_only_tests)
        toolchain_add(argv, "-O0", NULL);
    return argv;
}

/* Runs the optimiser and the sanitizers alone, and restores the assembly. NULL if that fails. */
static GBytes *run_optimiser(const Toolchain *toolchain, const Command *command, GBytes *bitcode,
                             const UnitFacts *facts)
{
    int input = toolchain_scratch_new(bitcode);
    int output = toolchain_scratch_new(NULL);
    g_autoptr(GPtrArray) argv = begin_back_end_step(toolchain, command, facts);
    toolchain_add(argv, "-w", "-emit-llvm", "-Xclang", "-no-emit-llvm-uselists", "-o", "-", "-xir",
                  "-", NULL);
    g_autoptr(GBytes) errors = NULL;
    int status = toolchain_run(argv, input, output, &errors);
    close(input);
    g_autoptr(GBytes) optimised = toolchain_scratch_take(output);
    return status == 0 ? deferred_assembly_restore(optimised) : NULL;
}

/* An object from the cache leaves `errors` empty. */
static int run_back_end(const Toolchain *toolchain, const Command *command, GBytes *bitcode,
                        const UnitFacts *facts, const char *object, bool cacheable, GBytes **errors)
{
    g_autoptr(GPtrArray) argv = begin_back_end_step(toolchain, command, facts);
    g_autofree char *cached = cacheable ? objects_locate(toolchain, argv, bitcode) : NULL;
    if (cached && objects_fetch(cached, object)) {
        *errors = g_bytes_new_static("", 0);
        return 0;
    }
    g_autoptr(GBytes) optimised = NULL;
    if (facts->defers_assembly) {
        optimised = run_optimiser(toolchain, command, bitcode, facts);
        if (!optimised)
            return 1;
        toolchain_add(argv, "-Xclang", "-disable-llvm-passes", NULL);
    }
    /* What the back end warns of, such as large frames, is the instrumentation's doing. */
    toolchain_add(argv, "-w", "-o", object, "-xir", "-", NULL);
    int status = toolchain_feed(argv, optimised ? optimised : bitcode, errors);
    if (cached && status == 0)
        objects_store(cached, object);
    return status;
}

/* Instrumented functions make no tail calls, and the stacks of both builds are compared. */
static int compile_plainly(const Toolchain *toolchain, const Command *command, const Word *source,
                           const char *object)
{
    g_autoptr(GPtrArray) argv = begin_step(toolchain, command, WORD_GENERAL | WORD_FRONT_END);
    name_dependencies(argv, command, source);
    toolchain_add(argv, "-fno-optimize-sibling-calls", "-o", object, NULL);
    command_add_word(argv, source);
    return toolchain_run(argv, -1, -1, NULL);
}

int compile_source(const Toolchain *toolchain, const Command *command, const Word *source,
                   const char *object)
{
    if (toolchain->plain)
        return compile_plainly(toolchain, command, source, object);
    g_autoptr(GBytes) bitcode = NULL;
    g_auto(GStrv) headers = NULL;
    int status = run_front_end(toolchain, command, source, &bitcode, &headers);
    if (status != 0) {
        if (g_file_test(object, G_FILE_TEST_IS_REGULAR))
            unlink(object);
        return status;
    }
    /* Such as --help beside a source. */
    if (g_bytes_get_size(bitcode) < 2 || memcmp(g_bytes_get_data(bitcode, NULL), "BC", 2) != 0) {
        toolchain_print(bitcode, stdout);
        return 0;
    }

    InstrumentOptions options = {toolchain->root, toolchain->folder, source->text,
                                 (const char *const *)headers, ENTRY_HOOK_ALL};
    bool cacheable = toolchain->objects && !objects_depend_on_files(source->text, options.headers);
    for (; options.level < ENTRY_N_LEVELS; options.level++) {
        UnitFacts facts;
        g_autoptr(GBytes) errors = NULL;
        g_autoptr(GBytes) instrumented = instrument_bitcode(bitcode, &options, &facts);
        if (!instrumented)
            break;
        /* Some inline assembly compiles only once its operands are folded. */
        facts.holds_only_tests &= options.level == ENTRY_HOOK_ALL;
        if (run_back_end(toolchain, command, instrumented, &facts, object, cacheable, &errors) != 0)
            continue;
        toolchain_print(errors, stderr);
        const char *lasting = command->kind == COMMAND_COMPILE ? object : NULL;
        return keep_unit(toolchain, command, source, lasting, facts.id, bitcode) ? 0 : 1;
    }
    /* Whatever builds with clang must build here, if need be with no instrumentation. */
    return run_back_end(toolchain, command, bitcode, &(UnitFacts){0}, object, false, NULL);
}

/* Assembly and the like; or a command that clang will refuse. */
static int pass_on(const Toolchain *toolchain, const Command *command, unsigned files)
{
    g_autoptr(GPtrArray) argv = toolchain_argv(toolchain);
    command_add_words(argv, command,
                      WORD_GENERAL | WORD_FRONT_END | WORD_OUTPUT | WORD_STAGE | files);
    return toolchain_run(argv, -1, -1, NULL);
}

int compile_command(const Toolchain *toolchain, const Command *command)
{
    if (command->output && command->n_sources > 1)
        return pass_on(toolchain, command, WORD_SOURCE | WORD_INPUT);
    int status = command->n_inputs > 0 ? pass_on(toolchain, command, WORD_INPUT) : 0;
    for (unsigned i = 0; i < command->words->len; i++) {
        const Word *word = &g_array_index(command->words, Word, i);
        if (word->role != WORD_SOURCE)
            continue;
        g_autofree char *object = object_of(command, word);
        int result = compile_source(toolchain, command, word, object);
        status = status ? status : result;
    }
    return status;
}
