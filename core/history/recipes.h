/* How a commit is built and run: vivo.conf's commands, with those of the [revisions] sections that
 * hold the commit on top of them, in the file's order. */
#pragma once

#include "core/history/repo.h"

typedef struct Recipes Recipes;

/* It borrows from the Config. */
typedef struct {
    const char *build;
    const char *tests; /* empty for none */
    GPtrArray *hosts;  /* of Host */
    uint64_t hash;     /* of these, the other settings of a build, and vivo's version */
} Recipe;

/* A section that names no commit is a usage error with its line. */
Recipes *recipes_new(Repo *repo, const Config *config, GError **error);
void recipes_free(Recipes *recipes);

Recipe *recipes_find(const Recipes *recipes, const char *hash);
void recipe_free(Recipe *recipe);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipes, recipes_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recipe, recipe_free)
