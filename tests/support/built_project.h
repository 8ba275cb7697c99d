/* A project of one source file and one host, built in a scratch folder. Whatever goes wrong here
 * fails the test. */
#pragma once

#include "core/host/point.h"
#include "tests/support/scratch.h"

typedef struct {
    Scratch *folder;
    Project *project;
    Config *config;
    Target *target;
} BuiltProject;

/* `points` is the rest of vivo.conf. */
BuiltProject *built_project_new(const char *source, const char *points);
void built_project_free(BuiltProject *built);

/* Writes vivo.conf anew, and loads it as `config`. */
void built_project_set_points(BuiltProject *built, const char *points);

Point *built_project_point(const BuiltProject *built, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuiltProject, built_project_free)
