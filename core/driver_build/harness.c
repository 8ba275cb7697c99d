/* What surrounds a driver's entry function: its constraints, its main() and its fuzzer's entry. */
#include "core/driver_build/internal.h"

#include <string.h>

#include "core/args/lang/spec.h"
#include "core/base/strings.h"

#define COLUMNS 100
#define SEED_TEXT "\"a\""
#define SEED_BYTES "\"a\\0\\0\\0\\0\\0\\0\\0\""

/* Lazy store reads its values from a buffer of its own. */
static const DriverInput lazy_input = {.kind = INPUT_BUFFER,
                                       .name = "state",
                                       .type = "const uint8_t",
                                       .seed = "\"\\0\\0\\0\\0\\0\\0\\0\\0\"",
                                       .count = "state_size",
                                       .count_type = "size_t",
                                       .limit = DRIVER_BUFFER};

static guint count_inputs(const DriverCode *code)
{
    return code->inputs->len + code->is_lazy;
}

static const DriverInput *input_at(const DriverCode *code, guint index)
{
    if (index < code->inputs->len)
        return code->inputs->pdata[index];
    return &lazy_input;
}

static bool is_file(const DriverInput *input)
{
    return input->kind >= INPUT_STREAM;
}

static const char *file_member(const DriverInput *input)
{
    if (input->kind == INPUT_STREAM)
        return "stream";
    if (input->kind == INPUT_PATH)
        return "path";
    return "descriptor";
}

/* The names of the entry function's parameters. With `as_arguments`, a file is a FuzzFile. */
static char *list_inputs(const DriverCode *code, bool as_arguments)
{
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < count_inputs(code); i++) {
        const DriverInput *input = input_at(code, i);
        g_string_append_printf(list, "%s%s", i ? ", " : "", input->name);
        if (input->count)
            g_string_append_printf(list, ", %s", input->count);
        if (as_arguments && is_file(input))
            g_string_append_printf(list, ".%s", file_member(input));
    }
    return g_string_free(list, false);
}

char *driver_code_fuzz(const DriverCode *code)
{
    return list_inputs(code, false);
}

static uint64_t small_bound_of(const DriverInput *input)
{
    return input->kind == INPUT_TEXT ? DRIVER_BUFFER : input->limit;
}

/* Blocks for output are sized for small inputs. Without one, whole sample files should fit. */
static uint64_t bound_of(const DriverCode *code, const DriverInput *input)
{
    uint64_t bound = small_bound_of(input);
    if (bound != DRIVER_BUFFER || input->has_own_limit || code->is_lazy || code->closing->len > 0)
        return bound;
    return DRIVER_LARGE_BUFFER;
}

static char *constraint_of(const DriverInput *input, uint64_t bound)
{
    if (is_file(input))
        return g_strdup_printf("is_file(%s)", input->name);
    if (input->kind == INPUT_TEXT)
        return g_strdup_printf("string(%1$s) && count(%1$s) <= %2$" G_GUINT64_FORMAT, input->name,
                               bound);
    if (input->kind == INPUT_BUFFER)
        return g_strdup_printf("count(%s) == %s && %s <= %" G_GUINT64_FORMAT, input->name,
                               input->count, input->count, bound);
    if (input->is_implied || !(input->set || input->low))
        return NULL;
    if (input->set)
        return g_strdup_printf("%s in {%s}", input->name, input->set);
    return g_strdup_printf("%1$s >= %2$s && %1$s <= %3$s", input->name, input->low, input->high);
}

GStrv driver_code_require(const DriverCode *code)
{
    GPtrArray *lines = g_ptr_array_new();
    for (guint i = 0; i < count_inputs(code); i++) {
        const DriverInput *input = input_at(code, i);
        char *line = constraint_of(input, bound_of(code, input));
        if (line)
            g_ptr_array_add(lines, line);
    }
    return strings_end(lines);
}

static void write_parameter(GString *text, const DriverInput *input)
{
    bool is_block = input->kind == INPUT_TEXT || input->kind == INPUT_BUFFER;
    g_string_append(text, input->type);
    if (!g_str_has_suffix(input->type, "*"))
        g_string_append_c(text, ' ');
    if (is_block)
        g_string_append_c(text, '*');
    g_string_append(text, input->name);
}

static GString *write_entry(const DriverCode *code, const char *const *includes,
                            const char *support)
{
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "/* A fuzz driver, written by vivo from the point %s. */\n",
                           code->name);
    /* A source file chooses its features before any system header is read. */
    if (code->unit)
        g_string_append_printf(text, "#define main library_main\n#include \"%s\"\n#undef main\n\n",
                               includes[0]);
    g_string_append(text, support);
    if (code->is_lazy)
        g_string_append(text, "#include \"vivo_lazy.h\"\n");
    g_string_append_c(text, '\n');
    for (; !code->unit && *includes; includes++)
        g_string_append_printf(text, "#include \"%s\"\n%s", *includes, includes[1] ? "" : "\n");
    g_string_append_printf(text, "%sFUZZ_ENTRY void %s(", code->helpers->str, code->name);
    for (guint i = 0; i < count_inputs(code); i++) {
        const DriverInput *input = input_at(code, i);
        g_string_append(text, i ? ", " : "");
        write_parameter(text, input);
        if (input->count)
            g_string_append_printf(text, ", %s %s", input->count_type, input->count);
    }
    g_string_append_printf(text, "%s)\n{\n", count_inputs(code) ? "" : "void");
    if (code->is_lazy)
        g_string_append(text, "    if (setjmp(vivo_lazy_exit))\n        return;\n"
                              "    vivo_lazy_begin(state, state_size);\n");
    if (code->opening->len)
        g_string_append_printf(text, "%s\n", code->opening->str);
    g_string_append(text, code->body->str);
    if (code->closing->len)
        g_string_append_printf(text, "\n%s", code->closing->str);
    g_string_append(text, "}\n\n");
    return text;
}

/* Breaks long lines after a comma, and consumes `text`. */
static char *wrap_lines(GString *text)
{
    size_t line = 0, indent = 0, comma = 0;
    bool in_string = false;
    for (size_t at = 0; at < text->len; at++) {
        char here = text->str[at];
        if (in_string && here == '\\')
            at++;
        if (here == '"')
            in_string = !in_string;
        if (here == '\n') {
            line = at + 1;
            indent = strspn(text->str + line, " ");
        } else if (at - line >= COLUMNS && comma > line) {
            g_autofree char *gap = g_strdup_printf("\n%*s", (int)indent + 7, "");
            g_string_insert(text, (gssize)comma + 1, gap);
            at += strlen(gap);
            line = comma + 2;
        }
        if (here == ',' && !in_string && text->str[at + 1] == ' ')
            comma = at;
    }
    return g_string_free(text, false);
}

static void write_call(GString *text, const DriverCode *code, const char *indent)
{
    g_autofree char *arguments = list_inputs(code, true);
    g_string_append_printf(text, "%s%s(%s);\n", indent, code->name, arguments);
    for (guint i = 0; i < count_inputs(code); i++) {
        const DriverInput *input = input_at(code, i);
        if (is_file(input))
            g_string_append_printf(text, "    fuzz_file_free(&%s, %d);\n", input->name,
                                   input->callee_owns);
        else if (input->kind != INPUT_SCALAR)
            g_string_append_printf(text, "    free((void *)%s);\n", input->name);
    }
}

static void write_scalar_seed(GString *text, const DriverInput *input)
{
    bool excludes_zero =
        input->low && (g_ascii_strtoll(input->low, NULL, 0) > 0 || *input->high == '-');
    const char *seed = "0";
    if (input->seed)
        seed = input->seed;
    else if (input->set)
        seed = input->set;
    else if (excludes_zero)
        seed = input->low;
    g_string_append_printf(text, " = %.*s;\n", (int)strcspn(seed, ","), seed);
}

static void write_seed(GString *text, const DriverInput *input)
{
    const char *seed = SEED_TEXT;
    if (input->seed)
        seed = input->seed;
    else if (input->kind == INPUT_BUFFER)
        seed = SEED_BYTES;
    if (input->kind != INPUT_SCALAR)
        g_string_append_printf(text, "    static const char %s_seed[] = %s;\n", input->name, seed);
    if (is_file(input)) {
        g_string_append_printf(
            text, "    FuzzFile %1$s = fuzz_file_new(%1$s_seed, sizeof %1$s_seed - 1);\n",
            input->name);
        return;
    }
    if (input->count)
        g_string_append_printf(text,
                               "    size_t %1$s = (sizeof %2$s_seed - 1) / sizeof(%3$s);\n"
                               "    %1$s = %1$s < %4$" G_GUINT64_FORMAT
                               " ? %1$s : %4$" G_GUINT64_FORMAT ";\n",
                               input->count, input->name, input->type, input->limit);
    g_string_append(text, "    ");
    write_parameter(text, input);
    if (input->kind == INPUT_SCALAR)
        write_scalar_seed(text, input);
    else if (input->count)
        g_string_append_printf(text,
                               " = fuzz_block(%1$s * sizeof *%2$s, %2$s_seed, sizeof %2$s_seed);\n",
                               input->count, input->name);
    else
        g_string_append_printf(
            text, " = fuzz_block(sizeof %1$s_seed, %1$s_seed, sizeof %1$s_seed);\n", input->name);
}

char *driver_code_host(const DriverCode *code, const char *const *includes)
{
    GString *text = write_entry(code, includes, "#include \"vivo_fuzz.h\"\n");
    g_string_append_printf(text, "int main(void)\n{\n%s",
                           code->has_sink ? "    fuzz_sink();\n" : "");
    for (guint i = 0; i < count_inputs(code); i++)
        write_seed(text, input_at(code, i));
    write_call(text, code, "    ");
    return wrap_lines(g_string_append(text, "    return 0;\n}\n"));
}

static void write_scalar_take(GString *text, const DriverInput *input)
{
    if (input->set)
        g_string_append_printf(text, "    static const %s %s_values[] = {%s};\n", input->type,
                               input->name, input->set);
    g_string_append(text, "    ");
    write_parameter(text, input);
    if (input->set) {
        g_auto(GStrv) values = g_strsplit(input->set, ",", -1);
        g_string_append_printf(text, " = %s_values[fuzz_take_range(&fuzz_input, 0, %u)];\n",
                               input->name, g_strv_length(values) - 1);
    } else if (input->low) {
        g_string_append_printf(text, " = fuzz_take_range(&fuzz_input, %s, %s);\n", input->low,
                               input->high);
    } else {
        g_string_append_printf(text, ";\n    fuzz_take(&fuzz_input, &%1$s, sizeof %1$s);\n",
                               input->name);
    }
}

static void write_block_take(GString *text, const DriverInput *input, bool is_last)
{
    if (is_file(input)) {
        g_string_append_printf(text, "    FuzzFile %s = fuzz_take_file(&fuzz_input, %d);\n",
                               input->name, is_last);
        return;
    }
    if (input->count) {
        /* The default bound serves vivo's speed. Another fuzzer has a bound of its own. */
        g_autofree char *limit = NULL;
        if (input->limit == DRIVER_BUFFER)
            limit = g_strdup("1 << 24");
        else
            limit = g_strdup_printf("%" G_GUINT64_FORMAT, input->limit);
        g_string_append_printf(
            text, "    size_t %s = fuzz_take_count(&fuzz_input, sizeof(%s), %s, %d);\n",
            input->count, input->type, limit, is_last);
    }
    g_string_append(text, "    ");
    write_parameter(text, input);
    if (input->count)
        g_string_append_printf(text, " = fuzz_take_block(&fuzz_input, %s * sizeof *%s);\n",
                               input->count, input->name);
    else
        g_string_append_printf(text, " = fuzz_take_text(&fuzz_input, %d);\n", is_last);
}

/* Version 1 wrote the small bound for every driver, so both bounds are vivo's own. */
static bool is_own_constraint(const DriverCode *code, const char *line)
{
    for (guint i = 0; i < count_inputs(code); i++) {
        const DriverInput *input = input_at(code, i);
        g_autofree char *usual = constraint_of(input, bound_of(code, input));
        g_autofree char *small = constraint_of(input, small_bound_of(input));
        if (g_strcmp0(line, usual) == 0 || g_strcmp0(line, small) == 0)
            return true;
    }
    return false;
}

/* The constraints that a user has added and that C reads as vivo does: numbers, compared. */
static char *list_guards(const DriverCode *code, const ConfigList *require)
{
    GString *guards = g_string_new(NULL);
    for (size_t i = 0; i < require->count; i++) {
        if (is_own_constraint(code, require->items[i].text))
            continue;
        g_auto(GStrv) terms = arg_split_constraints(require->items[i].text);
        for (char **term = terms; *term; term++) {
            if (g_regex_match_simple("^\\w+ *(==|!=|<=?|>=?) *-?\\w+( *[-+*] *\\w+)*$", *term,
                                     G_REGEX_RAW, 0))
                g_string_append_printf(guards, "%s%s", guards->len ? " && " : "", *term);
        }
    }
    return g_string_free(guards, false);
}

char *driver_code_fuzzer(const DriverCode *code, const char *const *includes,
                         const ConfigList *require)
{
    GString *text =
        write_entry(code, includes, "#include \"vivo_fuzz.h\"\n#include \"vivo_release.h\"\n");
    g_string_append(text,
                    "int LLVMFuzzerTestOneInput(const uint8_t *fuzz_data, size_t fuzz_size)\n{\n"
                    "    FuzzInput fuzz_input = {fuzz_data, fuzz_size};\n");
    if (code->closing->len)
        g_string_append_printf(text,
                               "    /* The blocks for output are sized for no more than this. */\n "
                               "   fuzz_input.size = fuzz_size < %1$d ? fuzz_size : %1$d;\n",
                               DRIVER_BUFFER);
    guint last = 0;
    for (guint i = 0; i < count_inputs(code); i++) {
        if (input_at(code, i)->kind == INPUT_SCALAR)
            write_scalar_take(text, input_at(code, i));
        else
            last = i;
    }
    for (guint i = 0; i < count_inputs(code); i++) {
        if (input_at(code, i)->kind != INPUT_SCALAR)
            write_block_take(text, input_at(code, i), i == last);
    }
    g_autofree char *guards = list_guards(code, require);
    g_string_append(text, "\n    release_begin();\n");
    if (*guards)
        g_string_append_printf(text, "    if (%s)\n", guards);
    write_call(text, code, *guards ? "        " : "    ");
    return wrap_lines(g_string_append(text, "    release_end();\n    return 0;\n}\n"));
}
