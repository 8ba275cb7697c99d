/* Which context of a point gets the next turn. */
#include "core/campaign/contexts.h"

static GPtrArray *make_calls(unsigned count)
{
    GPtrArray *calls = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < count; i++)
        g_ptr_array_add(calls, g_new0(HostCall, 1));
    return calls;
}

/* Each lasts a second. */
static void take_turns(Contexts *contexts, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        Context *context = contexts_choose(contexts);
        context->turns++;
        context->seconds++;
    }
}

static void test_alike_calls_share_a_tenth(void)
{
    g_autoptr(GPtrArray) calls = make_calls(3);
    g_auto(Contexts) contexts = contexts_make(calls, 1, false);
    take_turns(&contexts, 1100);
    g_assert_cmpuint(contexts.items[0].turns, ==, 1000);
    g_assert_cmpuint(contexts.items[1].turns, ==, 50);
    g_assert_cmpuint(contexts.items[2].turns, ==, 50);
}

static void test_distinct_calls_share_evenly(void)
{
    g_autoptr(GPtrArray) calls = make_calls(3);
    g_auto(Contexts) contexts = contexts_make(calls, 1, false);
    contexts.items[2].distinct = true;
    take_turns(&contexts, 1100);
    g_assert_cmpuint(contexts.items[0].turns, ==, 500);
    g_assert_cmpuint(contexts.items[1].turns, ==, 100);
    g_assert_cmpuint(contexts.items[2].turns, ==, 500);
}

static void test_a_call_that_gains_nothing_loses_its_time(void)
{
    g_autoptr(GPtrArray) calls = make_calls(2);
    g_auto(Contexts) contexts = contexts_make(calls, 1, false);
    contexts.items[1].distinct = true;
    for (int turn = 0; turn < 1100; turn++) {
        context_charge(contexts_choose(&contexts), 1);
        contexts.items[1].seconds_without_gain = 0;
    }
    g_assert_cmpfloat_with_epsilon(contexts.items[0].seconds, 110, 15);
}

static void test_slow_start_delays_alike_calls(void)
{
    g_autoptr(GPtrArray) calls = make_calls(2);
    g_auto(Contexts) contexts = contexts_make(calls, 1, false);
    contexts.start_seconds = 5;
    take_turns(&contexts, 50);
    g_assert_cmpuint(contexts_count_fuzzed(&contexts), ==, 1);
    take_turns(&contexts, 2);
    g_assert_cmpuint(contexts_count_fuzzed(&contexts), ==, 2);
}

static void test_slow_start_delays_distinct_calls(void)
{
    g_autoptr(GPtrArray) calls = make_calls(2);
    g_auto(Contexts) contexts = contexts_make(calls, 1, false);
    contexts.start_seconds = 5;
    contexts.items[0].assignment = (Assignment *)calls; /* only its presence counts */
    contexts.items[1].distinct = true;
    take_turns(&contexts, 25);
    g_assert_cmpuint(contexts_count_fuzzed(&contexts), ==, 1);
    take_turns(&contexts, 2);
    g_assert_cmpuint(contexts_count_fuzzed(&contexts), ==, 2);
}

static void test_counted_turns_are_halved(void)
{
    g_autoptr(GPtrArray) calls = make_calls(3);
    g_auto(Contexts) contexts = contexts_make(calls, 1, true);
    take_turns(&contexts, 8);
    g_assert_cmpuint(contexts.items[0].turns, ==, 4);
    g_assert_cmpuint(contexts.items[1].turns, ==, 2);
}

static void test_one_call_fills_all_jobs(void)
{
    g_autoptr(GPtrArray) calls = make_calls(1);
    g_auto(Contexts) contexts = contexts_make(calls, 3, false);
    for (int job = 0; job < 3; job++) {
        Context *context = contexts_choose(&contexts);
        g_assert_true(context->call == calls->pdata[0]);
        context->busy = true;
        context->turns++;
    }
    g_assert_null(contexts_choose(&contexts));
    g_assert_cmpuint(contexts_count_fuzzed(&contexts), ==, 1);
}

static void test_third_death_in_a_row_fails(void)
{
    g_autoptr(GPtrArray) calls = make_calls(2);
    g_auto(Contexts) contexts = contexts_make(calls, 1, false);
    Context *first = &contexts.items[0];
    g_assert_false(contexts_note_death(&contexts, first, 0, false));
    g_assert_false(contexts_note_death(&contexts, first, 0, false));
    g_assert_false(contexts_note_death(&contexts, first, 1000000, false));
    g_assert_false(contexts_note_death(&contexts, first, 0, false));
    g_assert_true(contexts_note_death(&contexts, first, 0, false));
    g_assert_false(contexts_all_failed(&contexts));
    g_assert_true(contexts_choose(&contexts) == &contexts.items[1]);
}

static void test_permanent_cause_fails_everywhere(void)
{
    g_autoptr(GPtrArray) calls = make_calls(1);
    g_auto(Contexts) contexts = contexts_make(calls, 4, false);
    g_assert_true(contexts_note_death(&contexts, &contexts.items[0], 0, true));
    g_assert_true(contexts_all_failed(&contexts));
    g_assert_null(contexts_choose(&contexts));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/contexts/a-call-that-gains-nothing-loses-its-time",
                    test_a_call_that_gains_nothing_loses_its_time);
    g_test_add_func("/contexts/alike-calls-share-a-tenth", test_alike_calls_share_a_tenth);
    g_test_add_func("/contexts/distinct-calls-share-evenly", test_distinct_calls_share_evenly);
    g_test_add_func("/contexts/slow-start-delays-alike-calls", test_slow_start_delays_alike_calls);
    g_test_add_func("/contexts/slow-start-delays-distinct-calls",
                    test_slow_start_delays_distinct_calls);
    g_test_add_func("/contexts/counted-turns-are-halved", test_counted_turns_are_halved);
    g_test_add_func("/contexts/one-call-fills-all-jobs", test_one_call_fills_all_jobs);
    g_test_add_func("/contexts/third-death-in-a-row-fails", test_third_death_in_a_row_fails);
    g_test_add_func("/contexts/permanent-cause-fails-everywhere",
                    test_permanent_cause_fails_everywhere);
    return g_test_run();
}
