/* The program model, made from sketches and from damaged sections. */
#include "core/program/cover.h"
#include "core/program/declarations.h"
#include "core/program/dictionary.h"
#include "core/program/record.h"
#include "tests/support/program_model.h"
#include "tests/support/sketch.h"

static const char sample[] = "function main file=tools/tool.c\n"
                             "  entry calls parse puts * parse helper\n"
                             "function helper file=tools/tool.c static\n"
                             "  entry\n"
                             "function parse file=src/parse.c derefs=3\n"
                             "  entry -> bad good\n"
                             "  bad unreachable calls abort\n"
                             "  good calls helper parse -> bad good done\n"
                             "  done\n"
                             "function helper file=src/parse.c static\n"
                             "  entry\n"
                             "function helper file=old/parse.c static\n"
                             "  entry\n";

static const Function *find(const Program *program, const char *name)
{
    g_autoptr(GError) error = NULL;
    const Function *function = program_find(program, name, &error);
    g_assert_no_error(error);
    return function;
}

static void assert_refused(const Program *program, const char *name, const char *message)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(program_find(program, name, &error));
    g_assert_nonnull(strstr(error->message, message));
}

static void test_equal_names_are_told_apart_by_file(void)
{
    g_autoptr(Program) program = sketch_program(sample);
    g_assert_cmpstr(find(program, "./tools/tool.c:helper")->display_name, ==, "tool.c:helper");
    g_assert_cmpstr(find(program, "src/parse.c:helper")->display_name, ==, "src/parse.c:helper");
    g_assert_cmpstr(find(program, "parse.c:parse")->display_name, ==, "parse");
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const Function *function = program_function(program, i);
        g_assert_true(find(program, function->display_name) == function);
        g_assert_true(program_find_id(program, function->id) == function);
    }
    assert_refused(program, "prase", "did you mean \"parse\"");
    assert_refused(program, "parse.c:helper", "one of old/parse.c:helper, src/parse.c:helper");
    assert_refused(program, "ool.c:helper", "no function \"helper\" in ool.c");
    assert_refused(program, "", "no function");
    assert_refused(program, "./:", "no function");
}

static void test_calls_are_bound_across_units(void)
{
    g_autoptr(Program) program = sketch_program(sample);
    const Function *host = find(program, "main"), *parse = find(program, "parse");
    const CallSite *calls = program_block(program, host->first_block)->calls;
    g_assert_cmpuint(calls[0].callee, ==, parse->index);
    g_assert_cmpuint(calls[1].callee, ==, PROGRAM_NONE);
    g_assert_cmpstr(calls[1].name, ==, "puts");
    g_assert_null(calls[2].name);
    g_assert_true(program_find_call(program, host->unit, 2) == &calls[2]);
    g_assert_null(program_find_call(program, host->unit, 5));

    uint32_t callees[] = {parse->index, find(program, "tool.c:helper")->index};
    uint32_t callers[] = {parse->index, host->index};
    g_assert_cmpmem(host->callees, host->n_callees * sizeof(uint32_t), callees, sizeof callees);
    g_assert_cmpmem(parse->callers, parse->n_callers * sizeof(uint32_t), callers, sizeof callers);
    g_assert_true(parse->is_public);
    g_assert_false(find(program, "tool.c:helper")->is_library);
}

static void test_cover_sums_and_saturates(void)
{
    g_autoptr(Program) program = sketch_program(sample);
    uint32_t block = find(program, "src/parse.c:helper")->first_block;
    VivoHit hits[] = {sketch_hit(program, block, UINT32_MAX - 1),
                      sketch_hit(program, 0, 2),
                      {1, 0, 1},
                      {find(program, "parse")->unit, 1000, 1},
                      sketch_hit(program, block, 5),
                      sketch_hit(program, 1, 0)};
    BlockCount expected[] = {{0, 2}, {block, UINT32_MAX}};
    g_autoptr(GArray) covered = program_cover(program, hits, G_N_ELEMENTS(hits));
    g_assert_cmpmem(covered->data, covered->len * sizeof(BlockCount), expected, sizeof expected);
}

static void test_declarations_are_found_in_code_only(void)
{
    g_autoptr(GHashTable) names =
        declarations_scan("#define M(x) \\\n in_macro(x)\n"
                          "extern \"C\" {\n"
                          "/* in_comment() */ // in_remark()\n"
                          "int plain /* gap */ (void);\n"
                          "API(int) WRAP(wrapped) (char c);\n"
                          "static int f(void) { in_body('}'); in_body(); }\n"
                          "int old_style PROTO((int n)); int last(void); } /* open");
    static const char *const declared[] = {"plain", "wrapped", "old_style", "last"};
    static const char *const others[] = {"in_macro", "in_comment", "in_remark", "in_body"};
    for (size_t i = 0; i < G_N_ELEMENTS(declared); i++)
        g_assert_true(g_hash_table_contains(names, declared[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_assert_false(g_hash_table_contains(names, others[i]));
}

static void assert_consistent(const Program *program)
{
    for (uint32_t i = 0; i < program_n_edges(program); i++) {
        const Edge *edge = program_edge(program, i);
        g_assert_cmpuint(edge->to, <, program_n_blocks(program));
        g_assert_cmpuint(program_block(program, edge->to)->function, ==,
                         program_block(program, edge->from)->function);
    }
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const Function *function = program_function(program, i);
        g_assert_nonnull(function->display_name);
        g_ptr_array_unref(program_dictionary(program, &i, 1));
        for (uint32_t counter = 0; counter < 8; counter++) {
            g_autoptr(GArray) covered =
                program_cover(program, &(VivoHit){function->unit, counter, 1}, 1);
            for (unsigned j = 0; j < covered->len; j++)
                g_assert_cmpuint(g_array_index(covered, BlockCount, j).index, <,
                                 program_n_blocks(program));
        }
    }
}

static void test_damage_is_refused_or_harmless(void)
{
    g_autoptr(GBytes) whole = sketch_section(sample);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    unsigned n_refused = 0, n_rounds = 20000;
    for (unsigned round = 0; round < n_rounds; round++) {
        gsize size = g_bytes_get_size(whole);
        uint32_t *words = g_memdup2(g_bytes_get_data(whole, NULL), size);
        for (unsigned i = 0; i <= round % 3; i++)
            words[g_rand_int_range(random, 0, (int)size / 4)] =
                round % 2 ? g_rand_int(random) : (uint32_t)g_rand_int_range(random, -2, 8);
        g_autoptr(GBytes) damaged = g_bytes_new_take(words, round % 16 ? size : round / 16 % size);
        g_autoptr(GError) error = NULL;
        g_autoptr(Program) program = program_parse(damaged, &error);
        g_assert_true(!program != !error);
        n_refused += !program;
        if (program)
            assert_consistent(program);
    }
    g_assert_cmpuint(n_refused, >, 0);
    g_assert_cmpuint(n_refused, <, n_rounds);
}

static void assert_section_refused(GBytes *section, const char *message)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(program_parse(section, &error));
    g_assert_nonnull(strstr(error->message, message));
    g_bytes_unref(section);
}

static void test_another_version_is_refused(void)
{
    ModelHeader header = {.magic = MODEL_MAGIC, .version = MODEL_VERSION + 1};
    assert_section_refused(g_bytes_new(&header, sizeof header), "build it again");
}

static void test_models_past_a_limit_are_refused(void)
{
    g_autofree char *name = g_strnfill(RECORD_MAX_NAME + 1, 'f');
    g_autofree char *longest = g_strdup_printf("function %s\n entry", name + 1);
    g_autofree char *too_long = g_strdup_printf("function %s\n entry", name);
    program_free(sketch_program(longest));
    assert_section_refused(sketch_section(too_long), "past the limit of 64 KiB");

    ModelHeader *huge = g_malloc0(sizeof *huge + RECORD_MAX_SIZE);
    *huge = (ModelHeader){MODEL_MAGIC, MODEL_VERSION, .rows[MODEL_TEXT] = RECORD_MAX_SIZE};
    assert_section_refused(g_bytes_new_take(huge, sizeof *huge + RECORD_MAX_SIZE),
                           "past the limit of 256 MiB");
}

/* Or a small section could stand for a large program. */
static void test_shared_rows_are_refused(void)
{
    gsize size;
    ModelHeader *header = g_bytes_unref_to_data(sketch_section("function f\n a -> b\n b"), &size);
    ModelBlock *blocks = (ModelBlock *)((ModelFunction *)(header + 1) + 1);
    blocks[0].lines = blocks[1].lines = (ModelSpan){0, 2};
    assert_section_refused(g_bytes_new_take(header, size), "damaged (a function)");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/program/equal-names-are-told-apart-by-file",
                    test_equal_names_are_told_apart_by_file);
    g_test_add_func("/program/calls-are-bound-across-units", test_calls_are_bound_across_units);
    g_test_add_func("/program/cover-sums-and-saturates", test_cover_sums_and_saturates);
    g_test_add_func("/program/declarations-are-found-in-code-only",
                    test_declarations_are_found_in_code_only);
    g_test_add_func("/program/damage-is-refused-or-harmless", test_damage_is_refused_or_harmless);
    g_test_add_func("/program/another-version-is-refused", test_another_version_is_refused);
    g_test_add_func("/program/models-past-a-limit-are-refused",
                    test_models_past_a_limit_are_refused);
    g_test_add_func("/program/shared-rows-are-refused", test_shared_rows_are_refused);
    return g_test_run();
}
