/* A reproducer that lets the host build its state, and changes the arguments of one call. */
#include "core/findings/repro/repro.h"

#include "core/args/lang/paths.h"
#include "core/base/files.h"
#include "core/base/process.h"
#include "core/base/syntax.h"
#include "core/findings/replay/scalar.h"
#include "core/findings/repro/ctext.h"
#include "core/findings/repro/source_places.h"
#include "core/host/stream_calls.h"

#define MATCHED_BYTES 48
#define SPARE_CALLS 16
#define WRAPPER_PREFIX "repro_call_"

/* A file of the tree, being changed. */
typedef struct {
    const char *name;
    GString *text;
} PatchedFile;

static bool source_read(PatchedFile *source, const ReplaySetup *setup, const char *name)
{
    g_autofree char *path = g_build_filename(target_tree(setup->point->target), name, NULL);
    size_t size;
    /* A line break or a tab would end the name in the diff's header. */
    bool can_patch = !g_path_is_absolute(name) && !strpbrk(name, "\n\t");
    if (!can_patch)
        return false;
    g_autofree char *text = files_read(path, &size, NULL);
    if (!text)
        return false;
    source->name = name;
    g_string_append_len(g_string_truncate(source->text, 0), text, (gssize)size);
    return true;
}

/* Other calls may pass NULL for a pointer that leads to a fuzzed value. */
static void write_null_tests(GString *code, const Signature *signature, const ArgValues *host)
{
    g_autoptr(GPtrArray) paths = arg_paths(signature, 2);
    g_autoptr(GHashTable) followed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < paths->len; i++) {
        const ArgPath *path = paths->pdata[i];
        ArgValue value;
        if (!arg_values_find(host, path->name, &value) || !value.fuzzed)
            continue;
        for (; path->parent; path = path->parent) {
            if (path->indirect)
                g_hash_table_add(followed, (void *)path->parent);
        }
    }
    for (guint i = 0; i < paths->len; i++) {
        const ArgPath *path = paths->pdata[i];
        if (g_hash_table_contains(followed, path))
            g_string_append_printf(code, "%s && ", path->name);
    }
}

static void write_match(GString *code, const ArgValues *host)
{
    for (size_t i = 0; i < arg_values_length(host); i++) {
        ArgValue value = arg_values_at(host, i);
        if (!value.fuzzed || !scalar_is_integer(&value))
            continue;
        g_autofree char *number = ctext_scalar(&value, 0);
        g_string_append_printf(code, "%s == %s && ", value.name, number);
    }
    for (size_t i = 0; i < arg_values_length(host); i++) {
        ArgValue value = arg_values_at(host, i);
        /* A buffer that is there to be written holds anything. */
        bool is_input = value.kind == ARG_STRING ||
                        (value.kind == ARG_BUFFER && strstr(value.spelling, "const"));
        if (!value.fuzzed || !is_input || !value.size || strstr(value.name, "[*]"))
            continue;
        size_t size = MIN(value.size, MATCHED_BYTES);
        g_autofree char *literal = ctext_bytes(value.data, size);
        g_string_append_printf(code, "repro_begins(%s, %s, %zu) &&\n        ", value.name, literal,
                               size);
    }
}

/* Ends the condition of an `if` that holds at the host's call, and leaves that open. */
static void write_condition(GString *code, const Repro *repro, PatchPlan plan)
{
    write_null_tests(code, repro->setup->signature, replay_setup_host_values(repro->setup));
    if (plan.by_values)
        write_match(code, replay_setup_host_values(repro->setup));
    g_string_append_printf(code, "!getenv(\"" REPRO_OFF "\") && ++repro_calls == %u) {\n",
                           plan.skip + 1);
}

/* Leaves the `if` open. */
static bool write_substitution(GString *code, const Repro *repro, PatchPlan plan)
{
    g_string_append(code, "    static unsigned repro_calls;\n    if (");
    write_condition(code, repro, plan);
    return ctext_assign(code, "        ", repro->setup->signature, repro->values, true);
}

/* The function calls itself for the pieces that the host has no calls for. */
static void write_added_calls(GString *code, const ReplaySetup *setup, unsigned n_pieces)
{
    unsigned host_calls = setup->call->after.use.stream_calls;
    if (n_pieces <= host_calls)
        return;
    g_string_append_printf(code, "        while (repro_piece <= %u)\n            %s(",
                           n_pieces - host_calls, setup->function->name);
    for (size_t i = 0; i < setup->signature->n_params; i++)
        g_string_append_printf(code, "%s%s", i ? ", " : "", setup->signature->params[i].name);
    g_string_append(code, ");\n");
}

/* Calls past the last piece get an empty one, but not for ever. */
static bool write_pieces(GString *code, const ReplaySetup *setup, const GPtrArray *pieces)
{
    g_string_append(code, "        switch (repro_piece++) {\n");
    for (guint i = 0; i < pieces->len; i++) {
        g_string_append_printf(code, "        case %u:\n", i + 1);
        if (!ctext_assign(code, "            ", setup->signature, pieces->pdata[i], true))
            return false;
        g_string_append(code, "            break;\n");
    }
    g_string_append_printf(code,
                           "        default:\n            if (repro_piece > %u)\n"
                           "                exit(0);\n",
                           pieces->len + 2 * setup->call->after.use.stream_calls + SPARE_CALLS);
    g_autoptr(ArgValues) empty =
        arg_values_decode(setup->point->spec, replay_setup_host_values(setup), "", 0);
    bool ok = !empty || ctext_assign(code, "            ", setup->signature, empty, true);
    g_string_append(code, "        }\n");
    return ok;
}

/* As plugins/runtime/stream.h does it. Leaves an `if` open. */
static bool write_stream(GString *code, const Repro *repro, PatchPlan plan)
{
    const Field *parameter = stream_object_parameter(repro->setup->signature);
    const char *object = parameter ? parameter->name : "NULL";
    g_autoptr(GPtrArray) pieces = raw_calls(replay_setup_raw(repro->setup), repro->values);
    g_string_append(code,
                    "\n    /* Takes the crashing arguments in the calls that feed one object. */\n"
                    "    static unsigned repro_calls, repro_piece;\n"
                    "    static const void *repro_object;\n"
                    "    if (!repro_piece && ");
    write_condition(code, repro, plan);
    g_string_append_printf(code, "        repro_piece = 1;\n        repro_object = %s;\n", object);
    write_added_calls(code, repro->setup, pieces->len);
    g_string_append_printf(code, "    }\n    if (repro_piece && repro_object == %s) {\n", object);
    return write_pieces(code, repro->setup, pieces);
}

/* The script sets INPUT and TREE. Leaves an `if` open. */
static bool write_input(GString *code, const char *path)
{
    if (g_path_is_absolute(path))
        return false;
    g_string_append(code, "\n    /* Puts the crashing bytes where the program reads them. */\n"
                          "    static unsigned repro_calls;\n"
                          "    if (getenv(\"INPUT\") && !getenv(\"" REPRO_OFF
                          "\") && ++repro_calls == 1) {\n");
    g_autofree char *quoted = syntax_shell_word(path);
    g_autofree char *command = g_strconcat("cp -f \"$INPUT\" \"$TREE\"/", quoted, NULL);
    g_autofree char *literal = syntax_literal(command, strlen(command));
    if (*path)
        g_string_append_printf(code, "        system(%s);\n", literal);
    else
        g_string_append(code, "        freopen(getenv(\"INPUT\"), \"rb\", stdin);\n");
    return true;
}

/* Leaves an `if` open. */
static bool write_entry(GString *code, const Repro *repro, PatchPlan plan)
{
    if (repro->setup->call->input)
        return write_input(code, repro->setup->call->input);
    if (arg_spec_is_stream(repro->setup->point->spec))
        return write_stream(code, repro, plan);
    g_string_append(code,
                    "\n    /* Takes the crashing arguments in place of those of one call. */\n");
    return write_substitution(code, repro, plan);
}

static char *write_wrapper(const Repro *repro, PatchPlan plan)
{
    const Signature *signature = repro->setup->signature;
    const char *name = repro->setup->function->name;
    g_autoptr(GString) head = g_string_new(WRAPPER_PREFIX);
    g_autoptr(GString) call = g_string_new(name);
    g_string_append(head, name);
    for (size_t i = 0; i < signature->n_params; i++) {
        const Field *param = &signature->params[i];
        g_autofree char *declaration = syntax_declaration(param->type->spelling, param->name);
        g_string_append_printf(head, "%s%s", i ? ", " : "(", declaration);
        g_string_append_printf(call, "%s%s", i ? ", " : "(", param->name);
    }
    g_autofree char *declaration = syntax_declaration(signature->result->spelling, head->str);
    g_autoptr(GString) code = g_string_new(NULL);
    g_string_printf(code,
                    "/* Passes the crashing arguments in place of those of one call. */\n"
                    "static %s)\n{\n",
                    declaration);
    if (!write_substitution(code, repro, plan))
        return NULL;
    if (repro->setup->point->until == POINT_UNTIL_RETURN)
        g_string_append_printf(
            code, "        %s%s);\n        exit(0);\n",
            signature->result->kind == TYPE_POINTER ? "const void *volatile repro_result = " : "",
            call->str);
    g_string_append_printf(code, "    }\n    %s%s);\n}\n\n",
                           signature->result->kind == TYPE_VOID ? "" : "return ", call->str);
    g_autofree char *prelude = ctext_prelude(code->str);
    return g_strconcat(prelude, code->str, NULL);
}

/* Reads a line of HostCall.stack. */
static const Function *find_caller(const Program *program, const char *frame, uint32_t *line)
{
    const char *colon = strrchr(frame, ':');
    *line = colon ? (uint32_t)g_ascii_strtoull(colon + 1, NULL, 10) : 0;
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const Function *function = program_function(program, i);
        if (!g_str_has_prefix(frame, function->qualified_name))
            continue;
        g_autofree char *place =
            g_strdup_printf("%s %s:%u", function->qualified_name, function->file, *line);
        if (g_str_equal(place, frame))
            return function;
    }
    return NULL;
}

static bool patch_call(PatchedFile *source, const Repro *repro, PatchPlan plan)
{
    const ReplaySetup *setup = repro->setup;
    g_auto(GStrv) frames = g_strsplit(setup->call->stack, "\n", 3);
    for (size_t i = 0; i < 2 && frames[i]; i++) {
        uint32_t line;
        const Function *caller = find_caller(replay_setup_program(setup), frames[i], &line);
        if (!caller || caller == setup->function || !source_read(source, setup, caller->file))
            continue;
        size_t call = source_find_call(source->text, line, setup->function->name);
        if (!call)
            return false;
        g_autofree char *wrapper = write_wrapper(repro, plan);
        if (!wrapper)
            return false;
        g_string_insert(source->text, (gssize)call, WRAPPER_PREFIX);
        g_string_insert(source->text, (gssize)source_find_definition(source->text, caller->line),
                        wrapper);
        return true;
    }
    return false;
}

static bool patch_entry(PatchedFile *source, const Repro *repro, PatchPlan plan)
{
    const Function *function = repro->setup->function;
    if (!source_read(source, repro->setup, function->file))
        return false;
    size_t body = source_find_body(source->text, function->line);
    g_autoptr(GString) code = g_string_new(NULL);
    if (!body || !write_entry(code, repro, plan))
        return false;
    g_string_append(code, "    }");
    g_autofree char *prelude = ctext_prelude(code->str);
    g_string_insert(source->text, (gssize)body, code->str);
    g_string_insert(source->text, (gssize)source_find_definition(source->text, function->line),
                    prelude);
    return true;
}

static char *diff_source(const PatchedFile *source, const ReplaySetup *setup)
{
    g_autofree char *folder = files_make_temp_folder(NULL);
    if (!folder)
        return NULL;
    g_autofree char *before =
        g_build_filename(target_tree(setup->point->target), source->name, NULL);
    g_autofree char *after = g_build_filename(folder, "after", NULL);
    /* The tab tells patch where a name with spaces ends. */
    g_autofree char *old_label = g_strdup_printf("--label=a/%s\t", source->name);
    g_autofree char *new_label = g_strdup_printf("--label=b/%s\t", source->name);
    const char *argv[] = {"diff", "-u", old_label, new_label, before, after, NULL};
    ProcessStatus status;
    g_autofree char *diff = NULL;
    bool ok = files_write(after, source->text->str, (gssize)source->text->len, NULL) &&
              process_run(&(ProcessSpec){.argv = argv}, setup->task, &status, &diff, NULL);
    files_remove(folder, NULL);
    return ok && status.exit_code == 1 ? g_steal_pointer(&diff) : NULL;
}

char *repro_patch(const Repro *repro, PatchPlan plan)
{
    /* The calls of a stream may come from several places, and an input has no call. */
    bool needs_entry = repro->setup->call->input || arg_spec_is_stream(repro->setup->point->spec);
    if (replay_setup_driver(repro->setup) || (needs_entry && !plan.at_entry))
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    PatchedFile source = {.text = text};
    bool ok = plan.at_entry ? patch_entry(&source, repro, plan) : patch_call(&source, repro, plan);
    return ok ? diff_source(&source, repro->setup) : NULL;
}
