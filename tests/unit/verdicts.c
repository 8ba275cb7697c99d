/* Bug or misuse: pairs of crashes that look alike, in real hosts. */
#include "core/findings/record/category.h"
#include "core/store/connection.h"
#include "tests/support/triage_world.h"

static void assert_judged(const char *point, const char *changes, const char *category)
{
    g_autoptr(Finding) finding = world_find(point, changes);
    g_test_message("%s(%s): %s", point, changes, finding_best_input(finding)->evidence);
    g_assert_cmpstr(category_name(finding->category), ==, category);
}

static void test_a_length_that_is_ignored(void)
{
    assert_judged("count_letters", "text:ab,len=2,is_terminated=1", "misuse");
    assert_judged("pair_feed", "text:ab,len=2", "misuse");
    assert_judged("count_quoted", "text:\"a,len=2", "bug");
}

static void test_an_empty_buffer_is_data(void)
{
    assert_judged("starts_alike", "a:,a_len=0", "bug");
}

static void test_an_index_on_trust_and_a_faulty_check(void)
{
    assert_judged("weigh", "data:w,len=1,index=4", "misuse");
    assert_judged("name_level", "level=5", "bug");
}

static void test_a_callback_that_does_as_it_is_told(void)
{
    assert_judged("load_note", "data:123456789,len=9", "bug");
}

static void test_private_functions(void)
{
    assert_judged("add_prefix", "name:a name that is much too long", "bug");
    assert_judged("count_escapes", "pattern:a\\,pattern_len=2", "misuse");
    assert_judged("copy_text", "text:a", "misuse");
}

static void test_who_goes_on_after_a_failed_call(void)
{
    assert_judged("pair_parse", "text:a", "misuse");
    assert_judged("parse_operand", "text:a", "bug");
}

static void test_an_assertion_further_down(void)
{
    assert_judged("convert", "text:c,channels=5", "misuse");
}

static void test_an_endless_loop_is_no_mere_limit(void)
{
    assert_judged("paint", "text:L", "limit");
    g_assert_true(store_run_script(world.store, "DELETE FROM finding_inputs", NULL));
    g_assert_true(store_run_script(world.store, "DELETE FROM findings", NULL));
    assert_judged("paint", "text:.", "bug");
}

static void test_a_recursion_of_the_host(void)
{
    assert_judged("names_include", "text:@", "host-code");
}

static void test_wrong_tags(void)
{
    assert_judged("text_close", "is_owned=1", "misuse");
    assert_judged("count_until", "at:a", "misuse");
    assert_judged("capitalise", "from:longer than the room", "misuse");
    assert_judged("stored_length", "text:a", "misuse");
    assert_judged("count_commas", "text:a", "misuse");
}

static void test_a_driver_and_its_guesses(void)
{
    assert_judged("fuzz_wrongly", "size=3", "bug");
    assert_judged("fuzz_wrongly", "data:w,len=1,index=-1", "misuse");
    assert_judged("fuzz_wrongly", "text:a=1", "misuse");
}

int main(int argc, char **argv)
{
    static const WorldCase cases[] = {
        {"/verdicts/a-length-that-is-ignored", test_a_length_that_is_ignored},
        {"/verdicts/an-empty-buffer-is-data", test_an_empty_buffer_is_data},
        {"/verdicts/an-index-on-trust-and-a-faulty-check",
         test_an_index_on_trust_and_a_faulty_check},
        {"/verdicts/a-callback-that-does-as-it-is-told", test_a_callback_that_does_as_it_is_told},
        {"/verdicts/private-functions", test_private_functions},
        {"/verdicts/who-goes-on-after-a-failed-call", test_who_goes_on_after_a_failed_call},
        {"/verdicts/an-assertion-further-down", test_an_assertion_further_down},
        {"/verdicts/an-endless-loop-is-no-mere-limit", test_an_endless_loop_is_no_mere_limit},
        {"/verdicts/a-recursion-of-the-host", test_a_recursion_of_the_host},
        {"/verdicts/wrong-tags", test_wrong_tags},
        {"/verdicts/a-driver-and-its-guesses", test_a_driver_and_its_guesses},
    };
    g_test_init(&argc, &argv, NULL);
    return world_run("verdicts", cases, G_N_ELEMENTS(cases));
}
