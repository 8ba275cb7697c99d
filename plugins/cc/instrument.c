#include "plugins/cc/instrument.h"

#include "plugins/cc/call_hooks.h"
#include "plugins/cc/checks.h"
#include "plugins/cc/counters.h"
#include "plugins/cc/deferred_assembly.h"
#include "plugins/cc/forced_inlining.h"
#include "plugins/cc/link_assertions.h"
#include "plugins/cc/operand_hooks.h"
#include "plugins/wire/observed.h"

/* Inline functions of the C and C++ libraries and of the compiler are not the project's code. */
static const char *const toolchain_folders[] = {"/include/c++/", "/lib/clang/", "-linux-gnu/bits/",
                                                "/usr/include/bits/"};

/* Promises that counters and hooks would break. */
static const char *const purity_attributes[] = {"readonly", "readnone", "argmemonly", "memory",
                                                "speculatable"};

typedef struct {
    const Ir *ir;
    const InstrumentOptions *options;
    ModelWriter *model;
    GPtrArray *functions;
    GHashTable *by_function;
    GHashTable *file_names; /* the model's name for each path */
} Instrumenter;

static const char *file_name(Instrumenter *self, const char *path)
{
    char *name = g_hash_table_lookup(self->file_names, path);
    if (!name) {
        name = model_name_path(self->options->root, self->options->folder, path);
        g_hash_table_insert(self->file_names, g_strdup(path), name);
    }
    return name;
}

static bool is_toolchain_code(Instrumenter *self, const SourceFunction *source)
{
    const char *file = file_name(self, source->file);
    if (!g_path_is_absolute(file))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(toolchain_folders); i++) {
        if (strstr(file, toolchain_folders[i]))
            return true;
    }
    return LLVMGetLinkage(source->function) == LLVMAvailableExternallyLinkage;
}

static void find_functions(Instrumenter *self)
{
    IR_EACH_FUNCTION (function, self->ir->module) {
        g_autoptr(SourceFunction) source = source_new(self->ir, function);
        if (!source || is_toolchain_code(self, source))
            continue;
        const char *exempt = entry_exemption(source, self->options->level);
        InstrumentedFunction *instrumented =
            instrumented_function_new(g_steal_pointer(&source), self->functions->len, exempt);
        g_ptr_array_add(self->functions, instrumented);
        g_hash_table_insert(self->by_function, function, instrumented);
    }
}

static bool is_test_file(const char *file)
{
    return !g_path_is_absolute(file) &&
           g_regex_match_simple("(^|[/._-])(run|unit|g|google)?test(s|ing|suite)?[/._-]", file,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* A test may include the library's sources. */
static bool holds_only_tests(Instrumenter *self)
{
    const char *checked = file_name(self, self->options->source);
    if (!is_test_file(checked))
        return false;
    for (unsigned i = 0; i < self->functions->len; i++) {
        const SourceFunction *source =
            ((const InstrumentedFunction *)self->functions->pdata[i])->source;
        const char *file = file_name(self, source->file);
        if (file != checked && !g_path_is_absolute(file) && !is_test_file(file))
            return false;
        checked = file;
    }
    return true;
}

static void add_text_row(ModelWriter *model, const char *text)
{
    uint32_t offset = model_writer_text(model, text);
    model_writer_add(model, MODEL_NUMBERS, &offset, 1);
}

static void describe_unit(Instrumenter *self)
{
    ModelWriter *model = self->model;
    ModelHeader *header = &model->header;
    header->file = model_writer_text(model, file_name(self, self->options->source));
    header->root = model_writer_text(model, self->options->root);
    header->source_hash = model_hash_file(self->options->source);

    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    uint32_t first = model_writer_next(model, MODEL_NUMBERS);
    for (const char *const *path = self->options->headers; *path; path++) {
        if (**path && g_hash_table_add(seen, (char *)file_name(self, *path))) {
            add_text_row(model, file_name(self, *path));
            header->source_hash += model_hash_file(*path);
        }
    }
    header->headers = model_writer_since(model, MODEL_NUMBERS, first);

    first = model_writer_next(model, MODEL_NUMBERS);
    IR_EACH_FUNCTION (function, self->ir->module) {
        if (LLVMIsDeclaration(function) && function_address_is_taken(function))
            add_text_row(model, ir_name(function));
    }
    header->taken = model_writer_since(model, MODEL_NUMBERS, first);
}

static void strip_purity(LLVMValueRef function)
{
    for (size_t i = 0; i < G_N_ELEMENTS(purity_attributes); i++) {
        if (!ir_attribute(function, LLVMAttributeFunctionIndex, purity_attributes[i]))
            continue;
        ir_remove_attribute(function, purity_attributes[i]);
        IR_EACH_USE (use, function) {
            if (ir_callee(LLVMGetUser(use)) == function)
                ir_remove_attribute(LLVMGetUser(use), purity_attributes[i]);
        }
    }
}

/* Returns whether any is a stub. */
static bool insert_observers(const Ir *ir, const UnitData *data,
                             const InstrumentedFunction *instrumented)
{
    bool has_stubs = false;
    for (unsigned i = 0; i < instrumented->observed->len; i++) {
        const ObservedComparison *observed =
            &g_array_index(instrumented->observed, ObservedComparison, i);
        uint32_t site = observed_site(instrumented->id, observed->block);
        if (ir_is_call(observed->instruction)) {
            call_hooks_observe(ir, data, observed->instruction, site);
        } else {
            operand_hooks_observe(ir, observed, site);
            has_stubs = true;
        }
    }
    return has_stubs;
}

/* A C99 inline function may be defined nowhere else, by a project that counts on its being inlined.
 * With its counters it can be too large for that. */
static void keep_inline_definition(LLVMValueRef function)
{
    if (LLVMGetLinkage(function) == LLVMAvailableExternallyLinkage)
        LLVMSetLinkage(function, LLVMLinkOnceODRLinkage);
}

/* With -femit-all-decls there are static functions that nothing else calls. The optimiser would
 * drop them, and with them the types that a driver needs. */
static void keep_unused_static(const Ir *ir, LLVMValueRef function)
{
    if (LLVMGetLinkage(function) != LLVMInternalLinkage)
        return;
    IR_EACH_USE (use, function) {
        LLVMValueRef user = LLVMIsAInstruction(LLVMGetUser(use));
        if (!user || LLVMGetBasicBlockParent(LLVMGetInstructionParent(user)) != function)
            return;
    }
    ir_append_to_list(ir, "llvm.compiler.used", ir_address(ir, function, 0));
}

/* Returns whether it added a hook that needs operand_hooks_add_support(). */
static bool rewrite_function(const Ir *ir, const UnitData *data,
                             const InstrumentedFunction *instrumented)
{
    if (ir_attribute(instrumented->source->function, LLVMAttributeFunctionIndex, "naked"))
        return false;
    strip_purity(instrumented->source->function);
    keep_inline_definition(instrumented->source->function);
    keep_unused_static(ir, instrumented->source->function);
    counters_insert(ir, data, instrumented);
    if (!instrumented->exempt)
        entry_insert(ir, data, instrumented);

    bool has_stubs = insert_observers(ir, data, instrumented);
    has_stubs |= instrumented->letter_tests->len > 0;
    for (unsigned i = 0; i < instrumented->letter_tests->len; i++)
        operand_hooks_insert_letters(ir, instrumented->letter_tests->pdata[i]);
    for (unsigned i = 0; i < instrumented->comparisons->len; i++) {
        LLVMValueRef comparison = instrumented->comparisons->pdata[i];
        const ByteComparer *comparer = comparison_byte_comparer(comparison);
        if (comparer)
            call_hooks_compare(ir, data, comparison);
        else
            operand_hooks_insert(ir, comparison);
        has_stubs |= !comparer;
    }
    for (unsigned i = 0; i < instrumented->checks->len; i++)
        checks_insert(ir, data, &g_array_index(instrumented->checks, CheckPlace, i));
    for (unsigned i = 0; i < instrumented->indirect_calls->len; i++)
        call_hooks_indirect(ir, data,
                            &g_array_index(instrumented->indirect_calls, IndirectCallSite, i));
    for (unsigned i = 0; i < instrumented->setjmps->len; i++)
        call_hooks_setjmp(ir, data, instrumented->setjmps->pdata[i]);
    return has_stubs;
}

static void rewrite_unit(const Instrumenter *self)
{
    /* Code that builds only when it is inlined gets its way at the next level. */
    if (self->options->level == ENTRY_HOOK_ALL)
        forced_inlining_limit(self->ir);
    link_assertions_mark(self->ir);
    deferred_assembly_prepare(self->ir);
    UnitData data = unit_data_add(self->ir, self->functions, &self->model->header);
    bool has_stubs = false;
    for (unsigned i = 0; i < self->functions->len; i++)
        has_stubs |= rewrite_function(self->ir, &data, self->functions->pdata[i]);
    if (has_stubs)
        operand_hooks_add_support(self->ir);
}

static bool is_supported(const Ir *ir)
{
    return g_str_has_prefix(LLVMGetTarget(ir->module), "x86_64-") &&
           LLVMPointerSize(ir->layout) == sizeof(void *);
}

GBytes *instrument_bitcode(GBytes *bitcode, const InstrumentOptions *options, UnitFacts *facts)
{
    g_autoptr(Ir) ir = ir_new(bitcode);
    if (!ir || !is_supported(ir))
        return NULL;
    g_autoptr(ModelWriter) model = model_writer_new();
    g_autoptr(GPtrArray) functions =
        g_ptr_array_new_with_free_func((GDestroyNotify)instrumented_function_free);
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Instrumenter self = {ir, options, model, functions, by_function, names};

    find_functions(&self);
    describe_unit(&self);
    for (unsigned i = 0; i < functions->len; i++) {
        InstrumentedFunction *instrumented = functions->pdata[i];
        instrumented_function_describe(instrumented, ir, model,
                                       file_name(&self, instrumented->source->file), by_function);
    }
    g_autoptr(GByteArray) record = g_byte_array_new();
    model_writer_finish(model,
                        model_hash(model->header.source_hash, g_bytes_get_data(bitcode, NULL),
                                   g_bytes_get_size(bitcode)),
                        record);
    facts->id = model->header.id;
    facts->holds_only_tests = holds_only_tests(&self);

    unit_data_embed_model(ir, record);
    if (functions->len > 0)
        rewrite_unit(&self);
    facts->defers_assembly = deferred_assembly_is_used(ir);
    return ir_bitcode(ir);
}
