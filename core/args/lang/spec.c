#include "core/args/lang/compiler.h"
#include "core/args/solve.h"
#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/text.h"

void *compiler_keep(Compiler *compiler, void *block)
{
    g_ptr_array_add(compiler->pool, block);
    return block;
}

bool compiler_fail(Compiler *compiler, ArgPlace place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *cause = text_escape(raw);
    if (compiler->error_place)
        *compiler->error_place = place;
    if (compiler->source->file && place.line)
        return error_set(compiler->error, VIVO_ERROR_USAGE, "%s:%u: %s", compiler->source->file,
                         place.line, cause);
    return error_set(compiler->error, VIVO_ERROR_USAGE, "%s", cause);
}

static void node_clear(void *node)
{
    g_ptr_array_unref(((PathNode *)node)->children);
}

static void compiler_clear(Compiler *compiler)
{
    g_hash_table_unref(compiler->nodes);
    g_clear_pointer(&compiler->enumerators, g_hash_table_unref);
    g_ptr_array_unref(compiler->roots);
    g_ptr_array_unref(compiler->constraints);
    g_ptr_array_unref(compiler->drafts);
    g_ptr_array_unref(compiler->order);
    g_ptr_array_unref(compiler->pool);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Compiler, compiler_clear)

static bool stands_alone(const Compiler *compiler, const Expr *target)
{
    for (guint i = 0; i < compiler->constraints->len; i++) {
        const Constraint *constraint = compiler->constraints->pdata[i];
        if (!constraint->target || constraint->target->node->draft != target->node->draft)
            continue;
        g_autoptr(GPtrArray) operands = comparison_operands(&constraint->solved);
        if (operands->len > 1)
            return false;
    }
    return true;
}

/* Intervals miss `x in {1, 5} && x > 1 && x < 5`. Where a variable's rules name nothing else, the
 * solver can be asked. */
static bool is_satisfiable(const Compiler *compiler, const ArgSpec *spec, const Expr *target)
{
    if (!stands_alone(compiler, target))
        return true;
    g_autofree RuleValues *scope = g_new0(RuleValues, 1);
    scope->spec = spec;
    int index = target->node->draft->index;
    const Variable *variable = &spec->slots[index].own;
    Number *value = &scope->value[index];
    int32_t element = EVERY_ELEMENT;
    if (operand_is_element(target)) {
        variable = &spec->slots[index].element;
        value = &scope->element;
        if (target->node->step == STEP_INDEX)
            element = (int32_t)target->node->index;
    }
    Domain domain = domain_of(scope, variable, value, element);
    return domain_fit(&domain, scope, variable, value, (Number){0}, FIT_CLAMP);
}

bool arg_list_is_input(const char *fuzz)
{
    return fuzz && strchr(fuzz, ARG_INPUT_NAME[0]);
}

const Signature *arg_input_signature(void)
{
    static const Type byte = {
        .kind = TYPE_INT, .spelling = "const unsigned char", .size = 1, .is_const = true};
    static const Type bytes = {.kind = TYPE_POINTER,
                               .spelling = "const unsigned char *",
                               .size = sizeof(void *),
                               .target = &byte};
    static const Type nothing = {.kind = TYPE_VOID, .spelling = "void"};
    static const Field input = {.name = ARG_INPUT_NAME, .type = &bytes};
    static const Signature signature = {"an input point", &nothing, &input, 1, sizeof(void *)};
    return &signature;
}

static Compiler compiler_start(const Signature *signature, const ArgSource *source, ArgPlace *place,
                               GError **error)
{
    bool is_input = arg_list_is_input(source->fuzz.text);
    return (Compiler){
        .signature = is_input ? arg_input_signature() : signature,
        .is_input = is_input,
        .source = source,
        .pool = g_ptr_array_new_with_free_func(g_free),
        .nodes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, node_clear),
        .roots = g_ptr_array_new(),
        .constraints = g_ptr_array_new(),
        .drafts = g_ptr_array_new(),
        .order = g_ptr_array_new(),
        .error_place = place,
        .error = error,
    };
}

ArgSpec *arg_spec_new_empty(const Signature *signature)
{
    ArgSource no_lines = {0};
    g_auto(Compiler) compiler = compiler_start(signature, &no_lines, NULL, NULL);
    return emit_spec(&compiler);
}

ArgSpec *arg_spec_compile(const Signature *signature, const ArgSource *source, ArgPlace *place,
                          GError **error)
{
    g_auto(Compiler) compiler = compiler_start(signature, source, place, error);
    if (!parse_source(&compiler) || !shape_slots(&compiler) || !bind_constraints(&compiler) ||
        !order_slots(&compiler) || !narrow_bounds(&compiler))
        return NULL;

    g_autoptr(ArgSpec) spec = emit_spec(&compiler);
    for (guint i = compiler.constraints->len; i-- > 0;) {
        const Constraint *constraint = compiler.constraints->pdata[i];
        if (constraint->target && !is_satisfiable(&compiler, spec, constraint->target)) {
            fail_contradiction(&compiler, constraint);
            return NULL;
        }
    }
    return g_steal_pointer(&spec);
}

ArgSpec *arg_spec_compile_text(const Signature *signature, const char *fuzz,
                               const char *const *require, GError **error)
{
    ArgSource source = {.fuzz.text = fuzz};
    if (require)
        source.n_require = g_strv_length((char **)require);
    g_autofree ArgLine *lines = g_new0(ArgLine, source.n_require + 1);
    for (size_t i = 0; i < source.n_require; i++)
        lines[i].text = require[i];
    source.require = lines;
    return arg_spec_compile(signature, &source, NULL, error);
}

uint64_t arg_spec_hash(const ArgSpec *spec)
{
    /* The checks come last, and only they hold line numbers. */
    return hash_bytes(0, spec, spec->checks);
}

bool arg_spec_has_stream(const ArgSpec *spec)
{
    for (uint32_t i = 0; i < spec->n_slots; i++) {
        if (spec->slots[i].kind == ARG_STREAM)
            return true;
    }
    return false;
}
