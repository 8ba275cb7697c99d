#include "tests/support/built_project.h"

void built_project_set_points(BuiltProject *built, const char *points)
{
    g_autofree char *text = g_strconcat("[project]\nbuild = $CC host.c -o host -lpthread\n"
                                        "[host \"host\"]\nrun = ./host\n",
                                        points, NULL);
    scratch_write(built->folder, "vivo.conf", text);
    g_autoptr(GError) error = NULL;
    if (!built->project)
        built->project = project_open(built->folder, &error);
    g_assert_no_error(error);
    g_clear_pointer(&built->config, config_unref);
    built->config = project_load_config(built->project, &error);
    g_assert_no_error(error);
}

BuiltProject *built_project_new(const char *source, const char *points)
{
    BuiltProject *built = g_new0(BuiltProject, 1);
    built->folder = scratch_new();
    scratch_write(built->folder, "host.c", source);
    built_project_set_points(built, points);
    g_autoptr(GError) error = NULL;
    built->target = target_open(built->project, built->config, NULL, &error);
    g_assert_no_error(error);
    return built;
}

void built_project_free(BuiltProject *built)
{
    target_unref(built->target);
    config_unref(built->config);
    project_unref(built->project);
    scratch_free(built->folder);
    g_free(built);
}

Point *built_project_point(const BuiltProject *built, const char *name)
{
    g_autoptr(GError) error = NULL;
    Point *point = point_new(built->target, built->config, name, &error);
    g_assert_no_error(error);
    return point;
}
