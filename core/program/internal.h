/* The inside of a Program, for the files of core/program, and the steps that fill it in. */
#pragma once

#include "core/base/function_name.h"
#include "core/program/binary.h"
#include "core/program/checks.h"
#include "core/program/record.h"

typedef struct CaseNames CaseNames;
typedef struct Signatures Signatures;

typedef struct {
    Unit unit;
    ModelRecord *record;
    GPtrArray *holders; /* of LoadedModule: every file that holds it, linked ones first */
    bool is_dropped;    /* left over from an earlier build */
    /* From the record's rows to the program's indices, or PROGRAM_NONE. */
    uint32_t *functions, *blocks, *calls;
    /* For each of the record's blocks, the one that inherits its count, or PROGRAM_NONE. */
    uint32_t *jump_targets;
} LoadedUnit;

typedef struct {
    Module module;
    char *path; /* relative to the root */
    Binary *binary;
    GPtrArray *units;   /* of LoadedUnit, which starts with its Unit */
    GPtrArray *foreign; /* some of the binary's sources */
} LoadedModule;

/* The copy of a function that the program shows. */
typedef struct {
    const LoadedUnit *unit;
    const ModelFunction *row;
    const char *symbol;
    GSList *aliases; /* its other symbols */
} FunctionCopy;

struct Program {
    char *root;
    uint64_t id;
    GPtrArray *all_units;    /* of LoadedUnit; owns them */
    GPtrArray *all_modules;  /* of LoadedModule; owns them */
    GPtrArray *units;        /* those that are not dropped, by file */
    GPtrArray *modules;      /* those that are listed */
    GHashTable *units_by_id; /* also the dropped ones */

    Function *functions;
    FunctionCopy *copies;
    Block *blocks;
    Edge *edges;
    CallSite *calls;
    Constant *constants;
    Check *checks;
    CheckSwitch *check_switches;
    uint32_t *neighbours; /* all callers and callees */
    uint32_t n_functions, n_blocks, n_edges, n_calls, n_constants, n_checks;

    GHashTable *functions_by_id;
    GHashTable *functions_by_name; /* see program_named() */
    GStringChunk *strings;
    GStrv installed_headers; /* see install_rules_patterns(); may be NULL */
    Signatures *signatures;  /* NULL if there are no files to read them from */
    CaseNames *case_names;
};

Program *program_new(const char *root);

/* Takes `binary`, and adds the units in it that are new. */
bool program_add_module(Program *program, const char *path, Binary *binary, GError **error);

/* A path that the model names, made absolute. */
char *program_path(const Program *program, const char *file);

/* A unit that is not dropped, or NULL. */
const LoadedUnit *program_loaded_unit(const Program *program, uint64_t id);

/* The model's name for a file that debug information names. */
char *program_name_file(const Program *program, const char *folder, const char *path);

/* The text of a file that the model names; empty if there is none. */
char *program_read_source(const Program *program, const char *file);

/* load.c: runs the steps from program_assemble on, once all modules are added. Without
 * `read_sources`, it does without what only their text can tell. */
void program_complete(Program *program, bool read_sources);

/* The steps, in order. */

/* stale.c: marks the units that an earlier build has left. */
void program_drop_stale(Program *program);

/* assemble.c: makes functions, blocks, edges and call sites of the units. */
void program_assemble(Program *program);

/* checks.c: joins the copies of each check. */
void program_list_checks(Program *program);

/* names.c: indexes the functions by their names and symbols. */
void program_index_names(Program *program);

/* aliases.c and renames.c: add further names, and choose the one that users write. */
void program_find_aliases(Program *program);
void program_find_renames(Program *program);

/* names.c: gives them qualified names and display names. */
void program_name_functions(Program *program);

/* roles.c: tells library code from the rest. */
void program_find_library(Program *program);

/* calls.c: binds calls across units, and lists callers and callees. */
void program_bind_calls(Program *program);

/* api.c: finds the headers that declare functions, and which functions are public. */
void program_find_api(Program *program, bool read_headers);

/* case_names.c */
CaseNames *case_names_new(void);
void case_names_free(CaseNames *self);

/* signatures.c */
Signatures *signatures_new(const Program *program);
void signatures_free(Signatures *self);

/* Whether it is a C++ method that is private or protected. */
bool program_is_private_method(const Program *program, const Function *function);

/* names.c */

/* Of Function: those that have this word as a name or as a symbol. */
const GPtrArray *program_named(const Program *program, const char *name);

/* `name` must live as long as the program. */
void program_add_name(Program *program, Function *function, const char *name);

/* With all its scopes and parameters. */
FunctionName *function_full_name(const Function *function);

/* "[deleting]" or the like for what a compiler adds to a destructor or a constructor, else "". */
const char *function_variant(const Program *program, const Function *function);
