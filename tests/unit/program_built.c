/* The model of a tree that vivo-cc has built: types, roles, coverage and source places. */
#include "core/base/install.h"
#include "core/program/cover.h"
#include "core/program/symbolizer.h"
#include "tests/support/program_model.h"
#include "tests/support/scratch.h"

#include <stdio.h>
#include <string.h>

static const char header[] = "typedef struct Parser Parser; struct Unknown;\n"
                             "typedef enum { SLOW = -1, FAST = 300 } Mode;\n"
                             "int feed(Parser *parser, const char *const *names, Mode mode,\n"
                             "         int (*done)(void *, ...), struct Unknown *unknown);\n"
                             "int sum(int n);\n"
                             "void *where(void);\n";

static const char parser[] = "#include \"include/lib.h\"\n"
                             "struct Parser { Parser *next; short grid[2][3];\n"
                             "    unsigned low : 3, high : 9; union { float f; }; };\n"
                             "int undeclared(Parser *parser) { return parser->next->low; }\n";

static const char library[] =
    "#include \"include/lib.h\"\n"
    "int feed(Parser *parser, const char *const *names, Mode mode,\n"
    "         int (*done)(void *, ...), struct Unknown *unknown)\n"
    "{ return mode == FAST || __builtin_strcmp(*names, \"x\") == 0; }\n"
    "int sum(int n) {\n" /* line 5 */
    "    int total = 0;\n"
    "    for (int i = 0; i < n; i++) {\n"
    "        if (i % 3 == 0)\n"
    "            total += i;\n"
    "        if (i > 100)\n" /* line 10 */
    "            total = 0;\n"
    "    }\n"
    "    return total;\n"
    "}\n"
    "__attribute__((noinline)) static void *back(void) { return __builtin_return_address(0); }\n"
    "static inline __attribute__((always_inline)) void *inner(void) { return back(); }\n"
    "void *where(void) { return inner(); }\n";

static const char single_header[] = "int single(int n) { return n; }\n";

static const char host[] = "#include \"include/lib.h\"\n"
                           "#include \"single.h\"\n"
                           "int (*chosen)(int) = sum;\n"
                           "int run(void) { return chosen(7) + single(1); }\n";

/* Prints where the library's code lies, and then every hit. */
static const char probe[] =
    "#define _GNU_SOURCE\n"
    "#include \"plugins/wire/unit.h\"\n"
    "#include <dlfcn.h>\n"
    "#include <stdio.h>\n"
    "int run(void); void *where(void);\n"
    "void __vivo_register(VivoUnit *unit) {}\n"
    "void __vivo_unregister(VivoUnit *u) { for (int i = 0; i < u->n_counters; i++)\n"
    "    printf(\"%lu %d %u\\n\", u->id, i, u->counters[i]); }\n"
    "int main(void) { Dl_info in; char *at = where(); dladdr(at, &in); run();\n"
    "    printf(\"%ld\\n\", at - 1 - (char *)in.dli_fbase); }\n";

typedef struct {
    Program *program;
    uint64_t offset; /* of the call of back() */
    GArray *hits;
} Built;

static Built built;

static void build(const char *folder)
{
    scratch_write(folder, "tree/include/lib.h", header);
    scratch_write(folder, "tree/parser.c", parser);
    scratch_write(folder, "tree/lib.c", library);
    scratch_write(folder, "tree/single.h", single_header);
    scratch_write(folder, "tree/tests/host.c", host);
    scratch_write(folder, "probe.c", probe);
    g_autofree char *compiler = install_bin_path("vivo-cc");
    g_autofree char *source = source_path(".");
    g_setenv("COMPILER", compiler, TRUE);
    g_setenv("SOURCE", source, TRUE);
    /* The tree is then moved, as a project may be. */
    g_autofree char *output = scratch_output(
        folder, "cd tree && export VIVO_ROOT=. VIVO_SANITIZERS=none && "
                "\"$COMPILER\" -w -O2 -shared lib.c parser.c -o lib.so && "
                "\"$COMPILER\" -w -I. -c tests/host.c && " VIVO_LLVM_BINDIR
                "/clang -I\"$SOURCE\" -rdynamic ../probe.c host.o ./lib.so -o ../probe && "
                "../probe && mv ../tree ../moved");

    char *at = output;
    built.offset = g_ascii_strtoull(at, &at, 10);
    built.hits = g_array_new(FALSE, FALSE, sizeof(VivoHit));
    for (VivoHit hit; (hit.unit = g_ascii_strtoull(at, &at, 10));) {
        hit.counter = g_ascii_strtoull(at, &at, 10);
        hit.count = g_ascii_strtoull(at, &at, 10);
        g_array_append_val(built.hits, hit);
    }
    g_autofree char *root = scratch_path(folder, "moved");
    g_autoptr(GError) error = NULL;
    built.program = program_load(root, NULL, &error);
    g_assert_no_error(error);
}

static const Function *find(const char *name)
{
    const Function *function = program_find(built.program, name, NULL);
    g_assert_nonnull(function);
    return function;
}

static void assert_field(const Field *field, const char *name, const char *spelling,
                         uint32_t offset)
{
    g_assert_cmpstr(field->name, ==, name);
    g_assert_cmpstr(field->type->spelling, ==, spelling);
    g_assert_cmpuint(field->offset, ==, offset);
}

static void test_signatures_have_types_and_offsets(void)
{
    const Signature *signature = program_signature(built.program, find("feed"));
    const Field *params = signature->params;
    g_assert_cmpuint(signature->n_params, ==, 5);
    g_assert_cmpuint(signature->frame_size, ==, 80);
    assert_field(&params[1], "names", "const char *const *", 16);
    g_assert_true(params[1].type->target->is_const && params[1].type->target->target->is_char);
    assert_field(&params[2], "mode", "Mode", 32);
    g_assert_true(params[2].type->kind == TYPE_ENUM && params[2].type->is_signed);
    g_assert_cmpint(params[2].type->enumerators[0].value, ==, -1);
    g_assert_cmpint(params[2].type->enumerators[1].value, ==, 300);
    assert_field(&params[3], "done", "int (*)(void *, ...)", 48);
    g_assert_cmpint(params[4].type->target->kind, ==, TYPE_OPAQUE);
}

static void test_struct_from_another_unit(void)
{
    const Type *type = program_signature(built.program, find("feed"))->params[0].type->target;
    g_assert_cmpint(type->kind, ==, TYPE_STRUCT);
    g_assert_cmpuint(type->size, ==, 32);
    g_assert_true(type->fields[0].type->target->fields == type->fields);
    assert_field(&type->fields[1], "grid", "short[2][3]", 8);
    g_assert_cmpuint(type->fields[1].type->target->length, ==, 3);
    assert_field(&type->fields[3], "high", "unsigned int", 20);
    g_assert_true(type->fields[3].bit_offset == 3 && type->fields[3].bit_size == 9);
    assert_field(&type->fields[4], "", "union {...}", 24);
}

static void test_functions_know_header_and_visibility(void)
{
    const Function *feed = find("feed");
    g_assert_cmpstr(feed->header, ==, "include/lib.h");
    g_assert_true(feed->is_public && feed->is_exported && !feed->is_address_taken);
    g_assert_true(feed->n_dereferences == 1 && feed->n_memory_calls == 1);
    g_assert_true(feed->constants[0].value == 300 && feed->constants[0].param == 2);
    g_assert_true(find("sum")->is_address_taken && find("sum")->last_line == 13);
    g_assert_true(find("undeclared")->is_library && !find("undeclared")->is_public);
    g_assert_true(find("single")->is_public && !find("run")->is_library);
}

/* The counts of the covered blocks of sum(7), each as "line*count". */
static void test_counters_give_the_counts_of_all_blocks(void)
{
    const VivoHit *hits = (const VivoHit *)built.hits->data;
    g_autoptr(GArray) blocks = program_cover(built.program, hits, built.hits->len);
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < blocks->len; i++) {
        BlockCount covered = g_array_index(blocks, BlockCount, i);
        const Block *block = program_block(built.program, covered.index);
        if (block->function == find("sum")->index)
            g_string_append_printf(text, " %u*%u", block->line, covered.count);
    }
    g_assert_cmpstr(text->str, ==, " 5*1 7*8 8*7 9*3 10*7 12*7 13*1");

    g_autoptr(GArray) edges = program_cover_edges(built.program, hits, built.hits->len);
    g_string_truncate(text, 0);
    for (unsigned i = 0; i < edges->len; i++) {
        BlockCount covered = g_array_index(edges, BlockCount, i);
        const Edge *edge = program_edge(built.program, covered.index);
        g_string_append_printf(text, " %u%c*%u", program_block(built.program, edge->from)->end_line,
                               edge->kind == EDGE_TRUE ? 'T' : 'F', covered.count);
    }
    g_assert_cmpstr(text->str, ==, " 7T*7 7F*1 8T*3 8F*4 10F*7");
}

static void test_addresses_give_inlined_frames(void)
{
    g_autoptr(Symbolizer) symbolizer = symbolizer_new(built.program);
    g_autoptr(GArray) frames = symbolizer_frames(symbolizer, "lib.so", built.offset);
    const SourceFrame *frame = (const SourceFrame *)frames->data;
    g_assert_cmpuint(frames->len, ==, 2);
    g_assert_cmpstr(frame[0].file, ==, "lib.c");
    g_assert_true(frame[0].line == 16 && frame[0].is_inlined);
    g_assert_cmpuint(frame[0].index, ==, find("inner")->index);
    g_assert_cmpstr(frame[1].function, ==, "where");
    g_assert_true(frame[1].line == 17 && frame[1].column == 28 && !frame[1].is_inlined);
    g_assert_cmpuint(symbolizer_function(symbolizer, "lib.so", built.offset), ==,
                     find("where")->index);

    static const char *const useless[] = {"missing.so", "lib.c", "include", "lib.so"};
    for (size_t i = 0; i < G_N_ELEMENTS(useless); i++)
        g_assert_cmpuint(symbolizer_function(symbolizer, useless[i], 1u << 30), ==, PROGRAM_NONE);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(Scratch) folder = scratch_new();
    build(folder);
    g_test_add_func("/program/built/signatures-have-types-and-offsets",
                    test_signatures_have_types_and_offsets);
    g_test_add_func("/program/built/struct-from-another-unit", test_struct_from_another_unit);
    g_test_add_func("/program/built/functions-know-header-and-visibility",
                    test_functions_know_header_and_visibility);
    g_test_add_func("/program/built/counters-give-the-counts-of-all-blocks",
                    test_counters_give_the_counts_of_all_blocks);
    g_test_add_func("/program/built/addresses-give-inlined-frames",
                    test_addresses_give_inlined_frames);
    int status = g_test_run();
    program_free(built.program);
    g_array_unref(built.hits);
    return status;
}
