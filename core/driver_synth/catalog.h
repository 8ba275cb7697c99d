/* The library's interface, by the objects that it deals in: which functions make, set up and
 * destroy each kind. A kind is the tag of a struct, or the typedef of an untyped handle. */
#pragma once

#include "core/driver_synth/usage.h"
#include "core/host/survey.h"
#include "core/tagging/ranking.h"

/* The index of no parameter, and that of the result. */
#define PARAM_NONE (-2)
#define PARAM_RESULT (-1)

typedef struct {
    const Program *program;
    const Survey *survey;
    Usage *usage;
    Ranking *ranking;
    GPtrArray *interface; /* the Functions that a user of the library can call */
    GHashTable *by_kind;  /* arrays of those that take or give a kind */
    bool is_cautious;     /* drivers keep to public functions, and invent no state and no index */
    bool zero_is_success; /* in most of them */
} Catalog;

/* It borrows `program` and `survey`. */
Catalog *catalog_new(const Program *program, const Survey *survey, const Library *library,
                     bool is_cautious, Task *task, GError **error);
void catalog_free(Catalog *catalog);

/* By a verb of its name: `parser_load` does, and `parser_reset` does not. */
bool catalog_parses(const Function *function);

/* The kind of object that a pointer of this type points at, or NULL. */
const char *catalog_kind(const Type *type);

/* The same, also through a second pointer. */
const char *catalog_kind_behind(const Type *type);

/* The Functions of the interface that take or give a kind; never NULL. */
const GPtrArray *catalog_dealing_in(const Catalog *catalog, const char *kind);

/* The first parameter that is an object, or PARAM_NONE; `count`, unless NULL, gets how many are. */
int catalog_receiver(const Catalog *catalog, const Function *function, unsigned *count);

/* Whether the function puts a new object into this parameter or, for PARAM_RESULT, returns one. */
bool catalog_produces(const Catalog *catalog, const Function *function, int param);

/* Where the function gives a new object of a kind, or PARAM_NONE. */
int catalog_product(const Catalog *catalog, const Function *function, const char *kind);

/* The Functions that make a kind, the best for fuzzing `user` first. Free the array only. */
GPtrArray *catalog_makers(const Catalog *catalog, const char *kind, const Function *user);

/* The Functions that return a part of one other object, of a kind that some maker parses: as
 * `tag_get_title(tag)`. Free the array only. */
GPtrArray *catalog_getters(const Catalog *catalog, const char *kind);

/* The largest function that parses bytes into an object of the kind that its caller has made, as
 * `frame_parse(frame, data, size)`; or NULL. */
const Function *catalog_loader(const Catalog *catalog, const char *kind);

/* The function that parses what an object of the kind already holds, as `image_parse(image)` after
 * `image_load(image, path)`; or NULL. */
const Function *catalog_parsing_step(const Catalog *catalog, const char *kind);

/* The function that sets up the library as a whole, and that is named most like `user`; or NULL. */
const Function *catalog_library_initialiser(const Catalog *catalog, const Function *user);

bool catalog_is_destructor(const Catalog *catalog, const Function *function);

/* The destructor of a kind that goes best with `maker`, or NULL. */
const Function *catalog_destructor(const Catalog *catalog, const char *kind, const Function *maker);

typedef enum {
    SETUP_NONE,
    SETUP_SOURCE, /* gives its object something to read */
    SETUP_SINK,   /* or to write to */
    SETUP_OPTION,
} SetupKind;

SetupKind catalog_setup(const Catalog *catalog, const Function *function);

/* How a plan tests that the function has succeeded: "== 0", "" for any other value than 0, or NULL
 * if its result says nothing of that. `inverted` gives the opposite where that is a guess. */
const char *catalog_success(const Catalog *catalog, const Function *function, bool inverted);

/* Whether the function can come to call one of these names, which end in NULL. */
bool catalog_leads_to(const Catalog *catalog, const Function *function, const char *const *names);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Catalog, catalog_free)
