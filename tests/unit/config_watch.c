/* vivo.conf as a running campaign sees it. */
#include "core/campaign/config_watch.h"

#include "core/base/error.h"
#include "tests/support/scratch.h"

#define FIRST "[project]\nbuild = make\n"
#define SECOND "[project]\nbuild = make all\n"

typedef struct {
    Scratch *folder;
    Project *project;
    Task *task;
    ConfigWatch *watch;
    unsigned warnings;
} Fixture;

static void count_warning(TaskEvent event, const char *text G_GNUC_UNUSED, void *data)
{
    if (event == TASK_WARNING)
        ((Fixture *)data)->warnings++;
}

static Config *save_and_poll(const Fixture *fixture, const char *text)
{
    scratch_write(fixture->folder, "vivo.conf", text);
    return config_watch_poll(fixture->watch);
}

static void set_up(Fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    fixture->folder = scratch_new();
    scratch_write(fixture->folder, "vivo.conf", FIRST);
    fixture->project = project_open(fixture->folder, NULL);
    fixture->task = task_new(count_warning, fixture);
    fixture->watch = config_watch_new(fixture->project, fixture->task);
    g_autoptr(Config) config = config_watch_poll(fixture->watch);
    config_watch_accept(fixture->watch, config, NULL);
}

static void tear_down(Fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    config_watch_free(fixture->watch);
    task_free(fixture->task);
    project_unref(fixture->project);
    scratch_free(fixture->folder);
}

static void test_offers_an_edit_once(Fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    g_assert_null(save_and_poll(fixture, FIRST));
    g_autoptr(Config) edited = save_and_poll(fixture, SECOND);
    g_assert_nonnull(edited);
    g_assert_null(config_watch_poll(fixture->watch));
    config_watch_reread(fixture->watch);
    g_autoptr(Config) again = config_watch_poll(fixture->watch);
    g_assert_nonnull(again);
}

static void test_keeps_last_good_version(Fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    const Config *good = config_watch_current(fixture->watch);
    g_assert_null(save_and_poll(fixture, FIRST "nonsense = 1\n"));
    g_assert_null(save_and_poll(fixture, FIRST "nonsense = 22\n"));
    g_assert_true(config_watch_current(fixture->watch) == good);
    g_assert_nonnull(strstr(config_watch_problem(fixture->watch), "nonsense"));
    g_assert_cmpuint(fixture->warnings, ==, 1);

    g_autoptr(Config) mended = save_and_poll(fixture, FIRST);
    g_assert_nonnull(mended);
    config_watch_accept(fixture->watch, mended, NULL);
    g_assert_null(config_watch_problem(fixture->watch));
}

static void test_refused_version_is_not_offered(Fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    g_autoptr(Config) edited = save_and_poll(fixture, SECOND);
    g_autoptr(GError) problem = g_error_new(VIVO_ERROR, VIVO_ERROR_ENVIRONMENT, "no such rule");
    config_watch_refuse(fixture->watch, edited, problem);
    config_watch_reread(fixture->watch);
    g_assert_null(config_watch_poll(fixture->watch));
    g_assert_cmpstr(config_watch_problem(fixture->watch), ==, "no such rule");
}

static void add(const char *path, void (*test)(Fixture *, const void *))
{
    g_test_add(path, Fixture, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    add("/config-watch/offers-an-edit-once", test_offers_an_edit_once);
    add("/config-watch/keeps-last-good-version", test_keeps_last_good_version);
    add("/config-watch/refused-version-is-not-offered", test_refused_version_is_not_offered);
    return g_test_run();
}
