/* Priorities over call graphs of awkward shapes, and what names hint at. */
#include "core/tagging/ranking.h"
#include "core/tagging/words.h"
#include "tests/support/sketch.h"

static const Rank *rank_of(const Ranking *ranking, const Program *program, const char *name)
{
    return ranking_of(ranking, program_find(program, name, NULL)->index);
}

static void test_priority_adds_up_over_callees(void)
{
    g_autoptr(Program) program = sketch_program("function main file=tool.c derefs=50\n"
                                                "  entry calls parse puts\n"
                                                "function parse derefs=3 memcalls=1\n"
                                                "  entry -> again done calls helper helper\n"
                                                "  again -> done calls parse\n"
                                                "  done\n"
                                                "function helper static derefs=5\n"
                                                "  entry\n");
    g_autoptr(Ranking) ranking = ranking_new(program, NULL);
    g_assert_cmpuint(rank_of(ranking, program, "parse")->priority, ==, 3 + 1 + 2 * 5);
    g_assert_cmpuint(rank_of(ranking, program, "parse")->blocks, ==, 4);
    g_assert_cmpuint(rank_of(ranking, program, "main")->priority, ==, 50 + 14);
    g_assert_cmpstr(ranking_at(ranking, 0)->function->name, ==, "parse");
    g_assert_cmpstr(ranking_at(ranking, 2)->function->name, ==, "main");
}

/* Each function calls the next twice, and the last calls the first. */
static void test_a_long_cycle_saturates_the_priority(void)
{
    enum {
        LENGTH = 20000
    };
    g_autoptr(GString) sketch = g_string_new(NULL);
    for (int i = 0; i < LENGTH; i++)
        g_string_append_printf(sketch, "function f%d derefs=1\n  entry calls f%d f%d\n", i,
                               (i + 1) % LENGTH, (i + 1) % LENGTH);
    g_autoptr(Program) program = sketch_program(sketch->str);
    g_autoptr(Ranking) ranking = ranking_new(program, NULL);
    g_assert_cmpuint(rank_of(ranking, program, "f0")->priority, ==, (1ULL << 53) - 1);
    g_assert_cmpuint(rank_of(ranking, program, "f19997")->priority, ==, 7);
    g_assert_cmpuint(rank_of(ranking, program, "f19997")->blocks, ==, LENGTH);
}

static void test_names_hint_at_their_use(void)
{
    g_assert_cmphex(words_of_variable("srcLen"), ==, HINT_INPUT | HINT_LENGTH);
    g_assert_cmphex(words_of_variable("outbuf"), ==, HINT_OUTPUT | HINT_DATA);
    g_assert_cmphex(words_of_variable("index"), ==, HINT_OFFSET);
    g_assert_cmphex(words_of_function("XMLParseChunk2"), ==, VERB_PARSE);
    g_assert_cmphex(words_of_function("thread_start"), ==, 0);
    g_assert_true(words_are_related("next_in", "avail_in"));
    g_assert_true(words_are_related("key", "keylen"));
    g_assert_true(words_are_related("src", "srcl") && words_of_integer("inl") & HINT_LENGTH);
    g_assert_false(words_are_related("to", "tol") || words_of_integer("tol") & HINT_LENGTH);
    g_assert_false(words_are_related("next_in", "avail_out"));
    g_assert_false(words_are_related("s", "seplen"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/ranking/priority-adds-up-over-callees", test_priority_adds_up_over_callees);
    g_test_add_func("/ranking/a-long-cycle-saturates-the-priority",
                    test_a_long_cycle_saturates_the_priority);
    g_test_add_func("/ranking/names-hint-at-their-use", test_names_hint_at_their_use);
    return g_test_run();
}
