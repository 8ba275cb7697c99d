/* The time that a campaign's thread for work that can wait saves up. */
#include "core/campaign/background_thread.h"

#include "core/base/load.h"
#include "tests/support/built_project.h"

#define LOOK_US 250000
#define WORK_SECONDS 0.4
#define PATIENCE_US ((uint64_t)200 * G_USEC_PER_SEC)

static GAsyncQueue *finished;

static void *begin(const BackgroundContext *context G_GNUC_UNUSED)
{
    return NULL;
}

static bool look_slowly(const BackgroundContext *context G_GNUC_UNUSED, void *state G_GNUC_UNUSED,
                        double seconds, GError **error G_GNUC_UNUSED)
{
    g_usleep(LOOK_US);
    if (seconds >= WORK_SECONDS)
        g_async_queue_push(finished, finished);
    return false;
}

static void end(void *state G_GNUC_UNUSED)
{
}

static void test_looking_for_work_costs_no_savings(void)
{
    static const BackgroundOps ops = {"looking", begin, look_slowly, end};
    g_autoptr(BuiltProject) built = built_project_new("int main(void) { return 0; }\n", "");
    finished = g_async_queue_new();
    BackgroundThread *thread =
        background_thread_new(&ops, built->target, built->config, processor_count(), NULL, NULL);
    g_assert_nonnull(g_async_queue_timeout_pop(finished, PATIENCE_US));
    background_thread_finish(thread, 0);
    g_async_queue_unref(finished);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/background-thread/looking-for-work-costs-no-savings",
                    test_looking_for_work_costs_no_savings);
    return g_test_run();
}
