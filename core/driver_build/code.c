/* Turns a driver's plan into C. plan.c has parsed the lines into steps. This file binds each
 * call to a function of the build, and writes the steps as the body of an entry function.
 * terms.c gives the expression for each argument, and adds to the entry function a parameter (a
 * DriverInput) for each value that is fuzzed. stubs.c writes callbacks. harness.c puts the entry
 * function into a file, with either a main() for vivo or LLVMFuzzerTestOneInput for another
 * fuzzer. */
#include "core/driver_build/internal.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/strings.h"
#include "core/base/syntax.h"

#define ROUNDS_WATCHED 1024 /* of a loop that can be seen to make no progress */
#define ROUNDS_BLIND 16
#define CHOICES_MAX 32

typedef struct {
    DriverCode *code;
    guint next; /* step */
    int indent;
    GError **error;
} StepWriter;

const char *code_declare(DriverCode *code, const char *type, const char *name)
{
    g_autofree char *declaration = syntax_declaration(type, name);
    return code_format(code, "%s", declaration);
}

const char *code_mutable(DriverCode *code, const Type *type)
{
    const char *spelling = type->spelling;
    if (g_str_has_suffix(spelling, "*const"))
        return code_format(code, "%.*s", (int)(strlen(spelling) - strlen("const")), spelling);
    if (!strchr(spelling, '*') && g_str_has_prefix(spelling, "const "))
        return spelling + strlen("const ");
    return spelling;
}

bool code_include(DriverCode *code, const Function *function, const PlanStep *step, GError **error)
{
    const Unit *built = program_find_unit(code->program, function->unit);
    const char *unit = built->file;
    /* A library in one header may be compiled only into its programs, any of which has all of it.
     */
    bool is_in_host = function->is_library && !built->is_library;
    if (is_in_host && code->unit)
        return true;
    bool is_declared = function->header && !function->is_static && !is_in_host;
    const char *file = is_declared ? function->header : unit;
    if (!syntax_can_include(file))
        return plan_error(error, step,
                          "%s is in %s, a name that #include cannot spell; rename the file",
                          function->name, file);
    if (is_declared) {
        strings_add_once(code->includes, g_strdup(file));
        return true;
    }
    if (code->unit && !g_str_equal(code->unit, unit))
        return plan_error(error, step,
                          "no header declares %s, and the driver includes %s already; a driver can "
                          "call the undeclared functions of one file only",
                          function->name, code->unit);
    code->unit = unit;
    return true;
}

static DriverInput *find_input(const DriverCode *code, const char *name)
{
    for (guint i = 0; i < code->inputs->len; i++) {
        DriverInput *input = code->inputs->pdata[i];
        if (g_str_equal(input->name, name))
            return input;
    }
    return NULL;
}

DriverInput *code_input(DriverCode *code, InputKind kind, const char *name, const char *type)
{
    DriverInput *input = find_input(code, name);
    if (input) {
        if (!input->type)
            input->type = type;
        return input->kind == kind ? input : NULL;
    }
    input = g_new(DriverInput, 1);
    *input = (DriverInput){.kind = kind, .name = name, .type = type};
    if (kind == INPUT_BUFFER) {
        input->count = code_format(code, "%s_count", name);
        input->count_type = "size_t";
        input->limit = DRIVER_BUFFER;
    }
    g_ptr_array_add(code->inputs, input);
    return input;
}

void code_add_alternatives(DriverCode *code, const char *name, const char *type,
                           char *const *values, size_t count)
{
    if (!count)
        return;
    DriverInput *choice =
        code_input(code, INPUT_SCALAR, code_format(code, "%s_choice", name), "unsigned char");
    if (!choice || choice->low)
        return;
    choice->low = "0";
    choice->high = code_format(code, "%zu", MIN(2 * count, 255));
    g_string_append_printf(code->opening, "    %s = {",
                           code_declare(code, type, code_format(code, "%s_candidates[]", name)));
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(code->opening, "%s%s", i ? ", " : "", values[i]);
    g_string_append_printf(code->opening,
                           "};\n    if (%1$s_choice >= 1 && %1$s_choice <= %2$zu)\n"
                           "        %1$s = %1$s_candidates[%1$s_choice - 1];\n",
                           name, count);
}

static const Function *find_callee(const DriverCode *code, const PlanStep *step, GError **error)
{
    const Function *function = program_find(code->program, step->function, error);
    if (!function)
        g_prefix_error(error, CONFIG_FILE_NAME ":%u: ", step->line);
    return function;
}

static const Signature *bind_call(DriverCode *code, const PlanStep *step, GError **error)
{
    const Function *function = find_callee(code, step, error);
    if (!function || !code_include(code, function, step, error))
        return NULL;
    const Signature *signature = program_signature(code->program, function);
    const char *problem = NULL;
    if (!signature)
        problem = "has no debug information";
    else if (signature->n_params != step->terms->len)
        problem =
            code_format(code, "takes %zu arguments, not %u", signature->n_params, step->terms->len);
    if (problem) {
        plan_error(error, step, "%s %s; mend the line, or synthesise the driver again",
                   function->name, problem);
        return NULL;
    }
    if (!g_ptr_array_find(code->calls, function, NULL))
        g_ptr_array_add(code->calls, (void *)function);
    return signature;
}

/* A name that is passed by address, or as a whole struct, before anything has made it. */
static void declare_local(DriverCode *code, const Term *term, const Type *type)
{
    if (term->kind != TERM_NAME || !syntax_is_identifier(term->name) ||
        g_hash_table_contains(code->variables, term->name))
        return;
    const Type *held = term->by_address ? type->target : type;
    if (!held || (!term->by_address && held->kind != TYPE_STRUCT && held->kind != TYPE_UNION))
        return;
    const char *spelling;
    if (strchr(held->spelling, '{'))
        spelling = code_format(code, "__typeof__(*(%s)0)", type->spelling);
    else
        spelling = code_mutable(code, held);
    g_hash_table_insert(code->variables, term->name, (void *)held);
    const char *zero = "0";
    if (held->kind == TYPE_POINTER)
        zero = "NULL";
    else if (held->n_fields)
        zero = "{0}";
    g_string_append_printf(code->opening, "    %s = %s;\n",
                           code_declare(code, spelling, term->name), zero);
}

/* Assignments come before the calls that tell their variables' types. */
static bool bind_calls(DriverCode *code, GError **error)
{
    for (guint i = 0; i < code->steps->len; i++) {
        const PlanStep *step = code->steps->pdata[i];
        const Signature *signature = NULL;
        if (step->function)
            signature = bind_call(code, step, error);
        if (step->function && !signature)
            return false;
        for (guint j = 0; signature && j < step->terms->len; j++)
            declare_local(code, step->terms->pdata[j], signature->params[j].type);
        if (signature && step->target)
            g_hash_table_insert(code->variables, step->target, (void *)signature->result);
    }
    if (code->calls->len > 0)
        return true;
    return plan_error(error, code->steps->pdata[0], "the driver calls no function");
}

static const Type *find_member(const Type *record, const char *name)
{
    bool has_members = record->kind == TYPE_STRUCT || record->kind == TYPE_UNION;
    for (size_t i = 0; has_members && i < record->n_fields; i++) {
        const Field *field = &record->fields[i];
        const Type *found = NULL;
        if (!*field->name)
            found = find_member(field->type, name);
        else if (g_str_equal(field->name, name))
            found = field->type;
        if (found)
            return found;
    }
    return NULL;
}

static const Type *type_of_target(const DriverCode *code, const PlanStep *step, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(step->target, ".", -1);
    const Type *type = g_hash_table_lookup(code->variables, parts[0]);
    for (char **part = parts + 1; type && *part; part++)
        type = find_member(type, *part);
    if (!type)
        plan_error(error, step, "%s is neither a variable that a call takes nor a member of one",
                   step->target);
    return type;
}

G_GNUC_PRINTF(2, 3) static void put(const StepWriter *writer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_string_append_printf(writer->code->body, "%*s", 4 * writer->indent, "");
    g_string_append_vprintf(writer->code->body, format, args);
    g_string_append_c(writer->code->body, '\n');
    va_end(args);
}

/* The expression for a step's value. A result that has a name is declared first. */
static const char *write_value(const StepWriter *writer, const PlanStep *step)
{
    DriverCode *code = writer->code;
    if (!step->function) {
        if (!type_of_target(code, step, writer->error))
            return NULL;
        return step->target;
    }
    const Signature *signature = bind_call(code, step, NULL);
    g_autoptr(GString) arguments = g_string_new(NULL);
    for (guint i = 0; i < step->terms->len; i++) {
        const char *argument = term_expression(code, step, step->terms->pdata[i],
                                               signature->params[i].type, writer->error);
        if (!argument)
            return NULL;
        g_string_append_printf(arguments, "%s%s", i ? ", " : "", argument);
    }
    const char *call =
        code_format(code, "%s(%s)", find_callee(code, step, NULL)->name, arguments->str);
    if (!step->target)
        return call;
    put(writer, "%s = %s;", code_declare(code, signature->result->spelling, step->target), call);
    return step->target;
}

static const char *write_condition(const StepWriter *writer, const PlanStep *step)
{
    const char *value = write_value(writer, step);
    if (value && step->test)
        return code_format(writer->code, "%s %s", value, step->test);
    return value;
}

static bool write_break(const StepWriter *writer, const PlanStep *step)
{
    const char *condition = write_condition(writer, step);
    if (condition) {
        put(writer, step->test ? "if (!(%s))" : "if (!%s)", condition);
        put(writer, "    break;");
    }
    return condition != NULL;
}

static bool write_step(StepWriter *writer);

static bool take_end(StepWriter *writer)
{
    const GPtrArray *steps = writer->code->steps;
    if (writer->next == steps->len)
        return true;
    const PlanStep *step = steps->pdata[writer->next];
    if (step->kind != STEP_END)
        return false;
    writer->next++;
    return true;
}

static bool write_block(StepWriter *writer)
{
    writer->indent++;
    while (!take_end(writer)) {
        if (!write_step(writer))
            return false;
    }
    writer->indent--;
    return true;
}

/* Where the call works on a struct of the driver's, the loop ends once that stays as it is. */
static bool write_while(StepWriter *writer, const PlanStep *step)
{
    const Term *first = NULL;
    if (step->terms->len)
        first = step->terms->pdata[0];
    const char *state = NULL;
    if (first && first->kind == TERM_NAME && first->by_address)
        state = first->name;
    put(writer, "for (int fuzz_round = 0; fuzz_round < %d; fuzz_round++) {",
        state ? ROUNDS_WATCHED : ROUNDS_BLIND);
    writer->indent++;
    if (state)
        put(writer, "__typeof__(%1$s) %1$s_before = %1$s;", state);
    bool ok = write_break(writer, step);
    writer->indent--;
    if (!ok || !write_block(writer))
        return false;
    if (state) {
        put(writer, "    if (memcmp(&%1$s_before, &%1$s, sizeof %1$s) == 0)", state);
        put(writer, "        break;");
    }
    return true;
}

static unsigned count_cases(const StepWriter *writer)
{
    unsigned count = 0;
    int depth = 0;
    for (guint i = writer->next; depth >= 0; i++) {
        StepKind kind = ((PlanStep *)writer->code->steps->pdata[i])->kind;
        if (depth == 0 && kind != STEP_END)
            count++;
        if (kind >= STEP_IF)
            depth++;
        else if (kind == STEP_END)
            depth--;
    }
    return count;
}

static bool write_choose(StepWriter *writer, const PlanStep *step)
{
    unsigned count = count_cases(writer);
    DriverInput *input = code_input(writer->code, INPUT_BUFFER, step->target, "const uint8_t");
    if (!input || !count)
        return plan_error(writer->error, step,
                          "`choose` needs a new name, and steps to choose from");
    g_autoptr(GString) each = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(count, CHOICES_MAX); i++)
        g_string_append_printf(each, "\\%o", i);
    input->seed = code_format(writer->code, "\"%s\"", each->str);
    input->limit = CHOICES_MAX;
    put(writer, "for (size_t fuzz_turn = 0; fuzz_turn < %s; fuzz_turn++) {", input->count);
    writer->indent++;
    for (unsigned i = 0; !take_end(writer); i++) {
        put(writer, "%sif (%s[fuzz_turn] %% %u == %u) {", i ? "} else " : "", input->name, count,
            i);
        writer->indent++;
        if (!write_step(writer))
            return false;
        writer->indent--;
    }
    put(writer, "}");
    writer->indent--;
    return true;
}

static bool write_for(StepWriter *writer, const PlanStep *step)
{
    const Term *term = step->terms->pdata[0];
    DriverInput *input = NULL;
    if (term->kind == TERM_BYTES)
        input = code_input(writer->code, INPUT_BUFFER, term->name, "const uint8_t");
    if (!input)
        return plan_error(writer->error, step,
                          "`for` needs a buffer, as in `for c in bytes(data)`");
    if (term->seed)
        input->seed = term->seed;
    put(writer, "for (size_t fuzz_at = 0; fuzz_at < %s; fuzz_at++) {", input->count);
    put(writer, "    uint8_t %s = %s[fuzz_at];", step->target, input->name);
    return write_block(writer);
}

/* Within the loop, the input's name and count stand for one line. The library may keep a line, so
 * all are freed last. */
static void write_split_head(const StepWriter *writer, const DriverInput *input)
{
    DriverCode *code = writer->code;
    const char *name = input->name;
    bool is_text = input->kind == INPUT_TEXT;
    if (is_text)
        put(writer, "fuzz_lines_start(&%1$s_lines, %1$s, strlen((const char *)%1$s));", name);
    else
        put(writer, "fuzz_lines_start(&%1$s_lines, %1$s, %2$s * sizeof *%1$s);", name,
            input->count);
    put(writer, "while (fuzz_lines_next(&%s_lines, %d)) {", name, is_text);
    put(writer, "    %1$s *%2$s = %2$s_lines.line;", input->type, name);
    if (!is_text) {
        put(writer, "    %1$s %2$s = (%1$s)(%3$s_lines.length / sizeof *%3$s);", input->count_type,
            input->count, name);
        put(writer, "    (void)%s;", input->count);
    }
    if (g_hash_table_insert(code->variables, (char *)code_format(code, "%s_lines", name), NULL)) {
        g_string_append_printf(code->opening, "    FuzzLines %s_lines = {0};\n", name);
        g_string_append_printf(code->closing, "    fuzz_lines_free(&%s_lines);\n", name);
    }
}

/* Only the steps within tell the input's type, so those are written first. */
static bool write_split(StepWriter *writer, const PlanStep *step)
{
    GString *body = writer->code->body;
    size_t start = body->len;
    if (!write_block(writer))
        return false;
    const DriverInput *input = find_input(writer->code, step->target);
    if (!input || !input->type || (input->kind != INPUT_TEXT && input->kind != INPUT_BUFFER))
        return plan_error(writer->error, step,
                          "`split` needs the name of a `text` or of `bytes` in the steps within");
    g_autofree char *block = g_strdup(body->str + start);
    g_string_truncate(body, start);
    write_split_head(writer, input);
    g_string_append(body, block);
    return true;
}

static bool write_assignment(const StepWriter *writer, const PlanStep *step)
{
    const Type *type = type_of_target(writer->code, step, writer->error);
    if (!type)
        return false;
    declare_local(writer->code, step->terms->pdata[0], type);
    const char *statement = term_assignment(writer->code, step, type, writer->error);
    if (statement)
        put(writer, "%s;", statement);
    return statement != NULL;
}

static bool write_compound(StepWriter *writer, const PlanStep *step)
{
    if (step->kind == STEP_WHILE)
        return write_while(writer, step);
    if (step->kind == STEP_CHOOSE)
        return write_choose(writer, step);
    if (step->kind == STEP_FOR)
        return write_for(writer, step);
    if (step->kind == STEP_SPLIT)
        return write_split(writer, step);
    if (step->kind == STEP_REPEAT) {
        put(writer, "for (int fuzz_round = 0; fuzz_round < %s; fuzz_round++) {", step->target);
        return write_block(writer);
    }
    const char *condition = write_condition(writer, step);
    if (condition)
        put(writer, "if (%s) {", condition);
    return condition && write_block(writer);
}

/* The optimiser sees all callers of a static function, and drops a result that none uses. */
static bool may_lose_result(DriverCode *code, const PlanStep *step)
{
    return find_callee(code, step, NULL)->is_static &&
           bind_call(code, step, NULL)->result->kind != TYPE_VOID;
}

static bool write_step(StepWriter *writer)
{
    const PlanStep *step = writer->code->steps->pdata[writer->next++];
    if (step->kind == STEP_ASSIGN)
        return write_assignment(writer, step);
    if (step->kind == STEP_BREAK)
        return write_break(writer, step);
    if (step->kind == STEP_CALL) {
        const char *call = write_value(writer, step);
        if (call && !step->target)
            put(writer, may_lose_result(writer->code, step) ? "FUZZ_KEEP(%s);" : "%s;", call);
        return call != NULL;
    }
    if (!write_compound(writer, step))
        return false;
    put(writer, "}");
    return true;
}

/* The program may hold an earlier driver of the same name. */
static bool is_name_taken(const Program *program, const char *name)
{
    const Function *function = program_find(program, name, NULL);
    return function && !strstr(function->file, DRIVER_SOURCES "/");
}

DriverCode *driver_code_new(const Program *program, const char *name, const ConfigList *plan,
                            GError **error)
{
    GPtrArray *steps = plan_parse(plan, error);
    if (!steps)
        return NULL;
    g_autoptr(DriverCode) code = g_new(DriverCode, 1);
    *code = (DriverCode){
        .program = program,
        .name = g_strdup(name),
        .steps = steps,
        .texts = g_string_chunk_new(1024),
        .inputs = g_ptr_array_new_with_free_func(g_free),
        .variables = g_hash_table_new(g_str_hash, g_str_equal),
        .calls = g_ptr_array_new(),
        .includes = g_ptr_array_new_with_free_func(g_free),
        .helpers = g_string_new(NULL),
        .opening = g_string_new(NULL),
        .body = g_string_new(NULL),
        .closing = g_string_new(NULL),
    };
    if (!syntax_is_identifier(name) || is_name_taken(program, name)) {
        plan_error(error, steps->pdata[0],
                   "a point with a driver needs a name that C allows and no function has, such as "
                   "\"fuzz_parse\", not \"%s\"",
                   name);
        return NULL;
    }
    if (!bind_calls(code, error) || !write_block(&(StepWriter){.code = code, .error = error}))
        return NULL;
    /* A source file includes its own headers, which need not bear being read twice. */
    if (code->unit) {
        g_ptr_array_set_size(code->includes, 0);
        g_ptr_array_add(code->includes, g_strdup(code->unit));
    }
    return g_steal_pointer(&code);
}

void driver_code_free(DriverCode *code)
{
    if (!code)
        return;
    g_free(code->name);
    g_ptr_array_unref(code->steps);
    g_string_chunk_free(code->texts);
    g_ptr_array_unref(code->inputs);
    g_hash_table_unref(code->variables);
    g_ptr_array_unref(code->calls);
    g_ptr_array_unref(code->includes);
    g_string_free(code->helpers, true);
    g_string_free(code->opening, true);
    g_string_free(code->body, true);
    g_string_free(code->closing, true);
    g_free(code);
}

const char *driver_code_name(const DriverCode *code)
{
    return code->name;
}

bool driver_code_is_lazy(const DriverCode *code)
{
    return code->is_lazy;
}

const GPtrArray *driver_code_calls(const DriverCode *code)
{
    return code->calls;
}

const char *driver_code_unit(const DriverCode *code)
{
    return code->unit;
}

const GPtrArray *driver_code_includes(const DriverCode *code)
{
    return code->includes;
}
