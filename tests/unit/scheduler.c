/* The scheduler's policy, in simulated time. */
#include "core/schedule/scheduler.h"
#include "tests/support/maze.h"
#include "tests/support/sketch.h"

/* Each point's function has the point's number. */
enum {
    RICH,
    POOR,
    SPENT,
    N_POINTS
};

static const char text[] = "function rich\n"
                           " r -> r_exit r_gate\n r_gate -> r_exit r1\n r1 calls deep\n r_exit\n"
                           "function poor\n"
                           " p -> p_exit p1\n p1\n p_exit\n"
                           "function spent\n"
                           " s\n"
                           "function deep\n"
                           " d -> d1 d2 d3 d4\n d1\n d2\n d3\n d4\n";

typedef struct {
    Program *program;
    Scheduler *scheduler;
    double now;
    Readiness readiness[N_POINTS];
    double seconds[N_POINTS];
} Campaign;

/* So many that those of a test do not change a seed's chance. */
#define MANY_DRAWS 100000000

static void add_seed(Campaign *campaign, uint32_t point, int64_t id, const char *labels,
                     uint64_t nanoseconds)
{
    g_autoptr(GArray) blocks = maze_blocks(campaign->program, text, labels);
    scheduler_add_seed(campaign->scheduler, point, id, blocks, nanoseconds, MANY_DRAWS);
}

/* RICH is a thousand times slower than the others. */
static Campaign campaign_new(ScheduleMode mode, bool screened)
{
    Campaign campaign = {.program = sketch_program(text)};
    campaign.scheduler = scheduler_new(campaign.program, NULL, NULL, mode, 7);
    for (uint32_t point = 0; point < N_POINTS; point++) {
        scheduler_add_point(campaign.scheduler, point, point, false, NULL, screened);
        campaign.readiness[point] = READINESS_WARM;
    }
    add_seed(&campaign, RICH, 0, "r r_exit", 1000000);
    add_seed(&campaign, RICH, 1, "r r_gate r_exit", 1000000);
    add_seed(&campaign, POOR, 2, "p p_exit", 1000);
    add_seed(&campaign, SPENT, 3, "s", 1000);
    return campaign;
}

static void campaign_clear(Campaign *campaign)
{
    scheduler_free(campaign->scheduler);
    program_free(campaign->program);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Campaign, campaign_clear)

static Readiness probe(uint32_t point, void *data)
{
    return ((const Campaign *)data)->readiness[point];
}

static Turn next_turn(Campaign *campaign)
{
    Turn turn;
    g_assert_true(scheduler_next_turn(campaign->scheduler, campaign->now, probe, campaign, &turn));
    g_assert_cmpfloat(turn.seconds, >=, 0.1);
    g_assert_cmpfloat(turn.seconds, <=, 2);
    return turn;
}

/* Leaves each point's part of these seconds in `campaign->seconds`. */
static void run_for(Campaign *campaign, double seconds)
{
    for (uint32_t point = 0; point < N_POINTS; point++)
        campaign->seconds[point] = 0;
    for (double end = campaign->now + seconds - 0.001; campaign->now < end;) {
        Turn turn = next_turn(campaign);
        scheduler_charge(campaign->scheduler, &turn, turn.seconds, 100);
        campaign->seconds[turn.point] += turn.seconds;
        campaign->now += turn.seconds;
    }
}

/* The part of many draws that falls to one seed. */
static double drawn(Campaign *campaign, uint32_t point, int64_t seed)
{
    const int draws = 20000;
    int hits = 0;
    for (int i = 0; i < draws; i++) {
        int64_t id;
        g_assert_true(scheduler_draw_seed(campaign->scheduler, campaign->now, point, &id));
        hits += id == seed;
    }
    return (double)hits / draws;
}

static void test_every_new_point_is_screened(void)
{
    g_auto(Campaign) campaign = campaign_new(SCHEDULE_REACH, false);
    g_assert_true(scheduler_is_screening(campaign.scheduler, SPENT));
    run_for(&campaign, N_POINTS);
    for (uint32_t point = 0; point < N_POINTS; point++) {
        g_assert_cmpfloat_with_epsilon(campaign.seconds[point], 1, 0.01);
        g_assert_false(scheduler_is_screening(campaign.scheduler, point));
    }

    scheduler_add_point(campaign.scheduler, SPENT, SPENT, false, NULL, false);
    campaign.readiness[SPENT] = READINESS_COLD;
    Turn turn = next_turn(&campaign);
    g_assert_cmpuint(turn.point, ==, SPENT);
    g_assert_true(turn.screening);
    g_assert_cmpfloat(turn.seconds, ==, 1);
    g_assert_false(next_turn(&campaign).screening);

    scheduler_charge(campaign.scheduler, &turn, 0, 0);
    g_assert_true(next_turn(&campaign).screening);
}

static void test_slow_start_leaves_screening(void)
{
    g_auto(Campaign) campaign = campaign_new(SCHEDULE_REACH, false);
    Turn turn = next_turn(&campaign);
    scheduler_charge(campaign.scheduler, &turn, 5, 10);
    g_assert_true(scheduler_is_screening(campaign.scheduler, turn.point));
}

static void test_time_follows_reach_not_speed(void)
{
    g_auto(Campaign) campaign = campaign_new(SCHEDULE_REACH, true);
    next_turn(&campaign);
    g_assert_cmpfloat_with_epsilon(scheduler_share(campaign.scheduler, RICH),
                                   0.25 / 3 + 0.75 * 4 / 5, 1e-9);
    run_for(&campaign, 12);
    g_assert_cmpfloat(campaign.seconds[RICH], >, 2 * campaign.seconds[POOR]);
    g_assert_cmpfloat(campaign.seconds[POOR], >, 2 * campaign.seconds[SPENT]);
    g_assert_cmpfloat_with_epsilon(campaign.seconds[SPENT], 1, 0.3);
}

static void gain_each_second(Campaign *campaign, uint32_t point, const char *labels)
{
    g_autoptr(GArray) blocks = maze_blocks(campaign->program, text, labels);
    for (int second = 0; second < 100; second++) {
        scheduler_count_gain(campaign->scheduler, point, blocks);
        run_for(campaign, 1);
    }
}

static void test_what_another_point_has_found_is_a_small_gain(void)
{
    g_auto(Campaign) first = campaign_new(SCHEDULE_REACH, true);
    g_auto(Campaign) second = campaign_new(SCHEDULE_REACH, true);
    gain_each_second(&first, POOR, "p d");
    gain_each_second(&second, POOR, "p r_gate");
    g_assert_cmpfloat(scheduler_share(second.scheduler, RICH), >,
                      2 * scheduler_share(first.scheduler, RICH));
}

static void test_points_that_gain_nothing_get_less(void)
{
    g_auto(Campaign) campaign = campaign_new(SCHEDULE_REACH, true);
    gain_each_second(&campaign, POOR, "p p1");
    g_assert_cmpfloat(scheduler_share(campaign.scheduler, RICH), <, 0.3);
    g_assert_cmpfloat(scheduler_share(campaign.scheduler, POOR), >, 0.6);
    run_for(&campaign, 1000);
    g_assert_cmpfloat(scheduler_share(campaign.scheduler, RICH), >, 0.6);
}

static void test_controls_share_evenly(void)
{
    g_auto(Campaign) afl = campaign_new(SCHEDULE_AFL, true);
    g_auto(Campaign) uniform = campaign_new(SCHEDULE_UNIFORM, true);
    uniform.readiness[POOR] = READINESS_COLD;
    run_for(&afl, 90);
    run_for(&uniform, 90);
    for (uint32_t point = 0; point < N_POINTS; point++) {
        g_assert_cmpfloat_with_epsilon(afl.seconds[point], 30, 0.3);
        g_assert_cmpfloat_with_epsilon(uniform.seconds[point], 30, 2.1);
    }
    int64_t id;
    g_assert_false(scheduler_draw_seed(afl.scheduler, 0, RICH, &id));
    g_assert_cmpfloat_with_epsilon(drawn(&uniform, RICH, 0), 0.5, 0.02);
    g_assert_cmpfloat(scheduler_seconds_recomputing(uniform.scheduler), ==, 0);
}

static void test_pauses_earn_nothing(void)
{
    g_auto(Campaign) campaign = campaign_new(SCHEDULE_AFL, true);
    campaign.readiness[POOR] = READINESS_NONE;
    run_for(&campaign, 100);
    g_assert_cmpfloat(campaign.seconds[POOR], ==, 0);
    campaign.readiness[POOR] = READINESS_WARM;
    run_for(&campaign, 3);
    g_assert_cmpfloat_with_epsilon(campaign.seconds[POOR], 1, 0.3);

    Campaign paused = {0};
    Turn turn;
    g_assert_false(scheduler_next_turn(campaign.scheduler, campaign.now, probe, &paused, &turn));
}

static void test_overruns_are_repaid(void)
{
    g_auto(Campaign) campaign = campaign_new(SCHEDULE_AFL, true);
    Turn turn = next_turn(&campaign);
    g_assert_cmpuint(next_turn(&campaign).point, !=, turn.point);
    scheduler_charge(campaign.scheduler, &turn, 10, 1);
    run_for(&campaign, 18);
    g_assert_cmpfloat(campaign.seconds[turn.point], ==, 0);
}

static void test_points_that_reach_a_change_are_favoured(void)
{
    g_auto(Campaign) campaign = campaign_new(SCHEDULE_AFL, false);
    g_autoptr(GArray) changed = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_vals(changed, &program_find(campaign.program, "deep", NULL)->first_block, 1);
    scheduler_favour(campaign.scheduler, changed);
    run_for(&campaign, 1);
    g_assert_false(scheduler_is_screening(campaign.scheduler, RICH));
    run_for(&campaign, 2);
    run_for(&campaign, 30);
    g_assert_cmpfloat_with_epsilon(campaign.seconds[RICH], 26, 0.5);
    scheduler_favour(campaign.scheduler, NULL);
    g_assert_cmpfloat_with_epsilon(scheduler_share(campaign.scheduler, RICH), 1 / 3.0, 1e-9);
}

static void test_seeds_near_a_change_are_drawn_most(void)
{
    static const char program_text[] =
        "function f\n top -> a b c\n a -> a1 end\n a1 -> changed end\n"
        " changed\n b -> b1 end\n b1 calls g\n c\n end\n"
        "function g\n g0 -> g1 g2 g3\n g1\n g2\n g3\n";
    static const char *const paths[] = {"top a end", "top b end", "top c"};
    static const struct {
        const char *wanted;
        int64_t seed;
    } cases[] = {{"", 1}, {"changed", 0}, {"c", 2}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Campaign) campaign = {.program = sketch_program(program_text)};
        campaign.scheduler = scheduler_new(campaign.program, NULL, NULL, SCHEDULE_REACH, 7);
        g_autoptr(GArray) wanted = maze_blocks(campaign.program, program_text, cases[i].wanted);
        scheduler_favour(campaign.scheduler, wanted);
        scheduler_add_point(campaign.scheduler, 0, 0, false, NULL, true);
        for (size_t seed = 0; seed < G_N_ELEMENTS(paths); seed++) {
            g_autoptr(GArray) blocks = maze_blocks(campaign.program, program_text, paths[seed]);
            scheduler_add_seed(campaign.scheduler, 0, (int64_t)seed, blocks, 1000, MANY_DRAWS);
        }
        g_assert_cmpfloat(drawn(&campaign, 0, cases[i].seed), >, 0.6);
    }
}

static void test_weights_rest_between_computations(void)
{
    g_auto(Campaign) campaign = campaign_new(SCHEDULE_REACH, true);
    g_assert_cmpfloat_with_epsilon(drawn(&campaign, RICH, 0), 0.012, 0.004);
    double cost = scheduler_seconds_recomputing(campaign.scheduler);

    add_seed(&campaign, RICH, 9, "r r_exit", 1000000);
    add_seed(&campaign, POOR, 10, "p p1", 1000);
    campaign.now = 10.9 * cost;
    g_assert_cmpfloat_with_epsilon(drawn(&campaign, RICH, 9), 0.234, 0.02);
    g_assert_cmpfloat_with_epsilon(drawn(&campaign, POOR, 10), 25 / 26.0, 0.01);
    g_assert_cmpfloat(scheduler_seconds_recomputing(campaign.scheduler), ==, cost);

    campaign.now = 11.1 * cost;
    g_assert_cmpfloat_with_epsilon(drawn(&campaign, RICH, 9), 0.006, 0.003);
    cost = scheduler_seconds_recomputing(campaign.scheduler);
    run_for(&campaign, 10);
    g_assert_cmpfloat(scheduler_seconds_recomputing(campaign.scheduler), ==, cost);
}

static void test_longer_cooldown_without_new_blocks(void)
{
    g_auto(Campaign) campaign = campaign_new(SCHEDULE_REACH, true);
    drawn(&campaign, RICH, 0);
    double cost = scheduler_seconds_recomputing(campaign.scheduler);

    add_seed(&campaign, RICH, 9, "r", 1000000);
    campaign.now = 60.9 * cost;
    drawn(&campaign, RICH, 9);
    g_assert_cmpfloat(scheduler_seconds_recomputing(campaign.scheduler), ==, cost);
    campaign.now = 61.1 * cost;
    drawn(&campaign, RICH, 9);
    g_assert_cmpfloat(scheduler_seconds_recomputing(campaign.scheduler), >, cost);
}

static void test_with_nothing_uncovered_shares_are_even(void)
{
    g_auto(Campaign) campaign = campaign_new(SCHEDULE_REACH, true);
    add_seed(&campaign, RICH, 8, "r r_gate r1 d d1 d2 d3 d4", 1000000);
    add_seed(&campaign, POOR, 9, "p p1", 1000);
    g_assert_cmpfloat_with_epsilon(drawn(&campaign, POOR, 9), 0.5, 0.02);
    g_assert_cmpfloat_with_epsilon(scheduler_share(campaign.scheduler, SPENT), 1 / 3.0, 1e-9);
}

static void test_counts_follow_the_removal_of_points(void)
{
    g_auto(Campaign) campaign = campaign_new(SCHEDULE_REACH, true);
    Scheduler *scheduler = campaign.scheduler;
    g_assert_cmpuint(scheduler_blocks_covered(scheduler, RICH), ==, 3);
    g_assert_cmpuint(scheduler_blocks_reachable(scheduler, RICH), ==, 9);
    g_assert_cmpuint(scheduler_total_covered(scheduler), ==, 6);

    scheduler_drop_seed(scheduler, RICH, 1);
    g_assert_cmpfloat(drawn(&campaign, RICH, 0), ==, 1);
    g_assert_cmpuint(scheduler_blocks_covered(scheduler, RICH), ==, 3);

    Turn turn = next_turn(&campaign);
    scheduler_remove_point(scheduler, turn.point);
    scheduler_charge(scheduler, &turn, 1, 1);
    g_assert_cmpuint(turn.point, ==, POOR);
    g_assert_cmpuint(scheduler_total_covered(scheduler), ==, 4);
    int64_t id;
    g_assert_false(scheduler_draw_seed(scheduler, 0, POOR, &id));
}

/* The first point leads to the checks of a test, and the second through one into the library. */
static void test_code_of_tests_earns_no_time(void)
{
    static const char suite[] = "function checks file=tests/suite.c\n"
                                " c -> c_exit c1 c2 c3\n c1\n c2\n c3\n c_exit\n"
                                "function passes file=tests/suite.c\n"
                                " p -> p_exit p1\n p1 calls parse\n p_exit\n"
                                "function parse file=z.c\n z\n";
    g_autoptr(Program) program = sketch_program(suite);
    Scheduler *scheduler = scheduler_new(program, NULL, NULL, SCHEDULE_REACH, 7);
    const char *paths[] = {"c c_exit", "p p_exit"};
    for (uint32_t point = 0; point < G_N_ELEMENTS(paths); point++) {
        g_autoptr(GArray) blocks = maze_blocks(program, suite, paths[point]);
        scheduler_add_point(scheduler, point, point, false, NULL, true);
        scheduler_add_seed(scheduler, point, point, blocks, 1000, 0);
    }
    int64_t id;
    g_assert_true(scheduler_draw_seed(scheduler, 0, 0, &id));
    g_assert_cmpfloat_with_epsilon(scheduler_share(scheduler, 0), 0.125, 1e-9);
    g_assert_cmpuint(scheduler_blocks_reachable(scheduler, 0), ==, 2);
    g_assert_cmpuint(scheduler_blocks_reachable(scheduler, 1), ==, 3);
    scheduler_free(scheduler);
}

static void test_new_seeds_catch_up(void)
{
    g_auto(Campaign) campaign = campaign_new(SCHEDULE_REACH, true);
    g_autoptr(GArray) blocks = maze_blocks(campaign.program, text, "s");
    scheduler_add_seed(campaign.scheduler, SPENT, 9, blocks, 1000, 0);
    g_assert_cmpfloat(drawn(&campaign, SPENT, 9), >, 0.99);
}

/* So many are scored by a thread. */
static void test_draws_go_on_while_many_seeds_are_scored(void)
{
    const int64_t first = 100;
    const int64_t count = 300000;
    g_auto(Campaign) campaign = campaign_new(SCHEDULE_REACH, true);
    g_autoptr(GArray) blocks = maze_blocks(campaign.program, text, "p p_exit");
    for (int64_t id = first; id < first + count; id++)
        scheduler_add_seed(campaign.scheduler, POOR, id, blocks, 1000, 0);
    drawn(&campaign, SPENT, 3);
    scheduler_drop_seed(campaign.scheduler, POOR, first);
    while (scheduler_seconds_recomputing(campaign.scheduler) == 0)
        drawn(&campaign, SPENT, 3);
    g_assert_cmpfloat_with_epsilon(drawn(&campaign, RICH, 0), 0.012, 0.004);
}

static void test_same_seed_same_draws(void)
{
    g_auto(Campaign) first = campaign_new(SCHEDULE_REACH, true);
    g_auto(Campaign) second = campaign_new(SCHEDULE_REACH, true);
    g_assert_cmpfloat(drawn(&first, RICH, 0), ==, drawn(&second, RICH, 0));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scheduler/every-new-point-is-screened", test_every_new_point_is_screened);
    g_test_add_func("/scheduler/slow-start-leaves-screening", test_slow_start_leaves_screening);
    g_test_add_func("/scheduler/time-follows-reach-not-speed", test_time_follows_reach_not_speed);
    g_test_add_func("/scheduler/points-that-gain-nothing-get-less",
                    test_points_that_gain_nothing_get_less);
    g_test_add_func("/scheduler/what-another-point-has-found-is-a-small-gain",
                    test_what_another_point_has_found_is_a_small_gain);
    g_test_add_func("/scheduler/controls-share-evenly", test_controls_share_evenly);
    g_test_add_func("/scheduler/pauses-earn-nothing", test_pauses_earn_nothing);
    g_test_add_func("/scheduler/overruns-are-repaid", test_overruns_are_repaid);
    g_test_add_func("/scheduler/seeds-near-a-change-are-drawn-most",
                    test_seeds_near_a_change_are_drawn_most);
    g_test_add_func("/scheduler/points-that-reach-a-change-are-favoured",
                    test_points_that_reach_a_change_are_favoured);
    g_test_add_func("/scheduler/weights-rest-between-computations",
                    test_weights_rest_between_computations);
    g_test_add_func("/scheduler/longer-cooldown-without-new-blocks",
                    test_longer_cooldown_without_new_blocks);
    g_test_add_func("/scheduler/with-nothing-uncovered-shares-are-even",
                    test_with_nothing_uncovered_shares_are_even);
    g_test_add_func("/scheduler/counts-follow-the-removal-of-points",
                    test_counts_follow_the_removal_of_points);
    g_test_add_func("/scheduler/new-seeds-catch-up", test_new_seeds_catch_up);
    g_test_add_func("/scheduler/code-of-tests-earns-no-time", test_code_of_tests_earns_no_time);
    g_test_add_func("/scheduler/draws-go-on-while-many-seeds-are-scored",
                    test_draws_go_on_while_many_seeds_are_scored);
    g_test_add_func("/scheduler/same-seed-same-draws", test_same_seed_same_draws);
    return g_test_run();
}
