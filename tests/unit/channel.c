/* How the runtime counts failures, and which of them it hands to core. */
#include "plugins/wire/channel.h"

#include <glib.h>

static ChannelFailure *fail_with(Channel *channel, Outcome outcome, uint64_t place,
                                 bool new_coverage)
{
    ExecStatus status = {.outcome = outcome, .signature = place * 2 + 1};
    ChannelFailure *failure = channel_count_failure(channel, &status, new_coverage);
    if (failure)
        channel_hand_over(channel);
    return failure;
}

static void test_every_new_signature_is_handed_over(void)
{
    g_autofree Channel *channel = g_new0(Channel, 1);
    uint64_t counted = 0;
    for (uint64_t place = 0; place < (uint64_t)CHANNEL_TALLIES * 2; place++) {
        for (int repeat = 0; repeat < 5; repeat++) {
            const ChannelFailure *failure = fail_with(channel, OUTCOME_CRASHED, place, false);
            g_assert_true(failure || repeat > 0);
            if (failure && !failure->tallied)
                counted++;
            channel->failures_taken = channel->failures_put;
        }
    }
    for (unsigned i = 0; i < CHANNEL_TALLIES; i++) {
        g_assert_cmpuint(channel->tallies[i].count, ==, 5);
        counted += channel->tallies[i].count;
    }
    g_assert_cmpuint(counted, ==, (uint64_t)CHANNEL_TALLIES * 2 * 5);
}

static void test_repeats_are_handed_over_ever_less(void)
{
    g_autofree Channel *channel = g_new0(Channel, 1);
    g_autoptr(GString) handed = g_string_new(NULL);
    for (int count = 1; count <= 200; count++) {
        if (fail_with(channel, OUTCOME_CRASHED, 7, false))
            g_string_append_printf(handed, " %d", count);
    }
    g_assert_cmpstr(handed->str, ==, " 1 2 3 12 48 192");
}

static void test_new_coverage_is_always_handed_over(void)
{
    g_autofree Channel *channel = g_new0(Channel, 1);
    g_assert_nonnull(fail_with(channel, OUTCOME_SLOW, 7, false));
    g_assert_null(fail_with(channel, OUTCOME_SLOW, 7, false));
    g_assert_nonnull(fail_with(channel, OUTCOME_SLOW, 7, true));
}

static void test_turn_ends_before_a_failure_is_lost(void)
{
    g_autofree Channel *channel = g_new0(Channel, 1);
    channel->may_run = true;
    channel->quota = UINT64_MAX;
    for (uint64_t place = 0; channel_has_turn(channel); place++)
        g_assert_nonnull(fail_with(channel, OUTCOME_CRASHED, place, false));
    g_assert_cmpuint(channel->failures_put, ==, CHANNEL_FAILURES);
    channel->failures_taken++;
    g_assert_true(channel_has_turn(channel));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/channel/every-new-signature-is-handed-over",
                    test_every_new_signature_is_handed_over);
    g_test_add_func("/channel/repeats-are-handed-over-ever-less",
                    test_repeats_are_handed_over_ever_less);
    g_test_add_func("/channel/new-coverage-is-always-handed-over",
                    test_new_coverage_is_always_handed_over);
    g_test_add_func("/channel/turn-ends-before-a-failure-is-lost",
                    test_turn_ends_before_a_failure_is_lost);
    return g_test_run();
}
