#include "core/coverage/steering.h"

#include <string.h>

#include "core/args/lang/paths.h"
#include "core/args/lang/spec.h"
#include "core/coverage/internal.h"
#include "core/program/checks.h"
#include "core/program/conditions.h"

#define POINTERS_TO_FIELD_MAX 2
#define STEPS_MAX 200 /* for one blocker */
#define GETTER_BLOCKS_MAX 4
#define SETTER_BLOCKS_MAX 12

struct Steering {
    const Program *program;
    const uint8_t *marks; /* the point's */
    const Function *function;
    bool is_input;
    GStrv fuzzed;
    GPtrArray *paths;   /* of ArgPath; empty for an input point */
    GHashTable *writes; /* arrays of Write, by "name offset" */

    /* Of the blocker at hand. */
    const Blocker *blocker;
    const ModelCondition *condition;
    unsigned steps;
};

/* Who decides a value. Of several that a test depends on, the last in this order counts. */
typedef enum {
    DECIDED_BY_NOTHING, /* it is a constant */
    DECIDED_BY_BUILD,   /* no code gives it a value that would do */
    DECIDED_BY_HOST,
    DECIDED_BY_ARGUMENT, /* of the point, which is not fuzzed */
    DECIDED_BY_INPUT,
} Decider;

typedef struct {
    Decider by;
    const ArgPath *argument; /* also for a pointer that the host passes */
    const Block *store;      /* that a host could have run */
} Decision;

static const Decision by_input = {.by = DECIDED_BY_INPUT};

Steering *steering_new(const Reach *reach, const ConfigPoint *point)
{
    const Program *program = reach_program(reach);
    const PointCoverage *coverage = reach_point_coverage(reach, point->name);
    Steering *steering = g_new(Steering, 1);
    *steering = (Steering){
        .program = program,
        .marks = coverage->marks,
        .function = program_function(program, program_block(program, coverage->entry)->function),
        .is_input = arg_list_is_input(point->fuzz.text),
        .fuzzed = arg_split_paths(point->fuzz.text ? point->fuzz.text : ""),
        .writes =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref),
    };
    const Signature *signature = program_signature(program, steering->function);
    if (signature && point->fuzz.text && !steering->is_input && point->driver.count == 0)
        steering->paths = arg_paths(signature, POINTERS_TO_FIELD_MAX);
    else
        steering->paths = g_ptr_array_new();
    return steering;
}

void steering_free(Steering *steering)
{
    g_strfreev(steering->fuzzed);
    g_ptr_array_unref(steering->paths);
    g_hash_table_unref(steering->writes);
    g_free(steering);
}

static bool has_run(const Steering *steering, uint32_t block)
{
    return steering->marks[block] & (MARKS_COVERED | MARK_ON_PATH);
}

static bool is_fuzzed(const Steering *steering, const ArgPath *path)
{
    for (; path; path = path->parent) {
        g_autofree char *pointee = g_strconcat("*", path->name, NULL);
        if (g_strv_contains((const char *const *)steering->fuzzed, path->name) ||
            g_strv_contains((const char *const *)steering->fuzzed, pointee))
            return true;
    }
    return false;
}

static Decision decide_by_path(const Steering *steering, const ArgPath *path)
{
    if (is_fuzzed(steering, path))
        return by_input;
    return (Decision){type_is_scalar(path->type) ? DECIDED_BY_ARGUMENT : DECIDED_BY_HOST, path,
                      NULL};
}

/* The name of the struct that the path is a member of, or NULL. */
static const char *struct_of(const ArgPath *path)
{
    if (!path->parent)
        return NULL;
    const Type *owner = path->indirect ? path->parent->type->target : path->parent->type;
    return owner->kind == TYPE_STRUCT ? owner->tag : NULL;
}

static const ArgPath *find_field(const Steering *steering, const Origin *field)
{
    const ArgPath *nearest = NULL;
    for (unsigned i = 0; i < steering->paths->len; i++) {
        const ArgPath *path = steering->paths->pdata[i];
        if (path->offset == field->number && g_strcmp0(struct_of(path), field->name) == 0 &&
            !path->bit_size && (!nearest || path->depth < nearest->depth))
            nearest = path;
    }
    return nearest;
}

static const GArray *writes_to(Steering *steering, const char *name, uint32_t offset)
{
    g_autofree char *key = g_strdup_printf("%s %u", name, offset);
    GArray *writes = g_hash_table_lookup(steering->writes, key);
    if (!writes) {
        writes = program_writes(steering->program, name, offset);
        g_hash_table_insert(steering->writes, g_steal_pointer(&key), writes);
    }
    return writes;
}

/* Whether executions replace a struct that the path goes through, or a pointer to one. */
static bool has_replaced_owner(Steering *steering, const ArgPath *path)
{
    for (path = path->parent; path && struct_of(path); path = path->parent) {
        const GArray *writes = writes_to(steering, struct_of(path), path->offset);
        for (unsigned i = 0; i < writes->len; i++) {
            if (has_run(steering, g_array_index(writes, Write, i).block))
                return true;
        }
    }
    return false;
}

static bool can_turn_branch(const Steering *steering, const Write *write, bool is_changed)
{
    const ModelCondition *condition = steering->condition;
    if (is_changed || write->kind == WRITE_COMPUTED || write->kind == WRITE_PARAMETER)
        return true;
    const GArray *sides = steering->blocker->sides;
    if (condition->relation == RELATION_SWITCH) {
        bool is_case = false;
        for (unsigned i = 0; i < sides->len; i++) {
            const Edge *side = g_array_index(sides, const Edge *, i);
            for (uint32_t j = 0; j < side->n_cases; j++)
                is_case |= (uint64_t)side->cases[j] == write->value;
        }
        return is_case || write->kind != WRITE_CONSTANT;
    }
    if (!(condition->flags & CONDITION_HAS_CONSTANT))
        return true;
    if (write->kind != WRITE_CONSTANT && !(write->value & condition->mask))
        return false;
    uint64_t value = write->kind == WRITE_CLEARS_BITS ? 0 : write->value;
    bool is_one_of_many = write->kind == WRITE_SETS_BITS && condition->constant != 0;
    return is_one_of_many ||
           condition_side_for(condition, value) == g_array_index(sides, const Edge *, 0)->kind;
}

/* A store in the host's code, or in a function that is there for hosts to set things with. */
static bool is_for_host(const Steering *steering, const Write *write)
{
    const Program *program = steering->program;
    const Function *function =
        program_function(program, program_block(program, write->block)->function);
    bool is_entered = has_run(steering, function->first_block);
    if (!function->is_library)
        return !(has_run(steering, write->block) && write->kind == WRITE_COMPUTED);
    if (!function->is_public || function == steering->function)
        return false;
    for (uint32_t i = 0; i < function->n_callers; i++) {
        const Function *caller = program_function(program, function->callers[i]);
        if (caller->is_library && has_run(steering, caller->first_block))
            return false;
    }
    return !is_entered ||
           (function->n_blocks <= SETTER_BLOCKS_MAX && write->kind != WRITE_COMPUTED);
}

/* The library's smallest function that hosts have yet to call says most about what is set. */
static uint64_t rank_of_store(const Steering *steering, const Block *store)
{
    const Function *function = program_function(steering->program, store->function);
    return (uint64_t)!function->is_library << 33 |
           (uint64_t)has_run(steering, function->first_block) << 32 | function->n_blocks;
}

static Decision decide_stored(Steering *steering, const Origin *origin, bool is_changed)
{
    const GArray *writes = writes_to(steering, origin->name, (uint32_t)origin->number);
    const Block *host_store = NULL;
    bool is_overwritten = false;
    for (unsigned i = 0; i < writes->len; i++) {
        const Write *write = &g_array_index(writes, Write, i);
        bool was_run = has_run(steering, write->block);
        is_overwritten |= was_run && write->kind <= WRITE_PARAMETER;
        if (!can_turn_branch(steering, write, is_changed))
            continue;
        const Block *store = program_block(steering->program, write->block);
        if (!is_for_host(steering, write)) {
            if (was_run || steering->marks[write->block] & MARK_REACHABLE)
                return by_input;
        } else if (!host_store ||
                   rank_of_store(steering, store) < rank_of_store(steering, host_store)) {
            host_store = store;
        }
    }
    const ArgPath *path = origin->kind == FROM_FIELD ? find_field(steering, origin) : NULL;
    if (path && !is_overwritten && !has_replaced_owner(steering, path)) {
        Decision decision = decide_by_path(steering, path);
        decision.store = host_store;
        return decision;
    }
    if (host_store)
        return (Decision){DECIDED_BY_HOST, .store = host_store};
    /* A struct that nothing is seen to write may lie in the input itself. */
    if (origin->kind == FROM_FIELD && writes->len == 0)
        return by_input;
    return (Decision){.by = DECIDED_BY_BUILD};
}

static Decision decide(Steering *steering, const Function *function, const GArray *origins,
                       bool is_changed);

static Decision decide_argument(Steering *steering, const CallSite *call, unsigned position,
                                bool is_changed)
{
    g_autoptr(GArray) passed = program_origins(steering->program, call->block, USE_PASSED);
    for (unsigned i = passed->len; i-- > 0;) {
        const Origin *origin = &g_array_index(passed, Origin, i);
        if (origin->call != call || origin->argument != position)
            g_array_remove_index(passed, i);
    }
    const Block *block = program_block(steering->program, call->block);
    return decide(steering, program_function(steering->program, block->function), passed,
                  is_changed);
}

/* One call that passes something which can be changed is enough. */
static Decision decide_in_caller(Steering *steering, const Function *caller, const Function *callee,
                                 unsigned position, bool is_changed)
{
    for (uint32_t i = 0; i < caller->n_blocks; i++) {
        const Block *block = program_block(steering->program, caller->first_block + i);
        for (uint32_t j = 0; has_run(steering, block->index) && j < block->n_calls; j++) {
            if (block->calls[j].callee != callee->index)
                continue;
            Decision decision = decide_argument(steering, &block->calls[j], position, is_changed);
            if (decision.by == DECIDED_BY_ARGUMENT || decision.by == DECIDED_BY_HOST)
                return decision;
        }
    }
    return by_input;
}

static Decision decide_parameter(Steering *steering, const Function *function, unsigned position,
                                 bool is_changed)
{
    if (function == steering->function) {
        for (unsigned i = 0; i < steering->paths->len; i++) {
            const ArgPath *path = steering->paths->pdata[i];
            if (!path->parent && path->param == position)
                return decide_by_path(steering, path);
        }
        return steering->is_input ? (Decision){.by = DECIDED_BY_HOST} : by_input;
    }
    Decision decision = by_input;
    for (uint32_t i = 0; i < function->n_callers && decision.by == DECIDED_BY_INPUT; i++) {
        const Function *caller = program_function(steering->program, function->callers[i]);
        if (has_run(steering, caller->first_block))
            decision = decide_in_caller(steering, caller, function, position, is_changed);
    }
    return decision;
}

static Decision decide_result(Steering *steering, const CallSite *call)
{
    if (call->callee == PROGRAM_NONE)
        return by_input;
    const Function *callee = program_function(steering->program, call->callee);
    for (uint32_t i = 0; callee->n_blocks <= GETTER_BLOCKS_MAX && i < callee->n_blocks; i++) {
        g_autoptr(GArray) returned =
            program_origins(steering->program, callee->first_block + i, USE_RETURNED);
        if (returned->len > 0 && g_array_index(returned, Origin, 0).kind != FROM_CONSTANT)
            return decide(steering, callee, returned, true);
    }
    return by_input;
}

static Decision decide_origin(Steering *steering, const Function *function, const Origin *origin,
                              bool is_changed)
{
    if (++steering->steps > STEPS_MAX)
        return by_input;
    is_changed |= origin->is_changed;
    switch (origin->kind) {
    case FROM_CONSTANT:
        return (Decision){.by = DECIDED_BY_NOTHING};
    case FROM_PARAMETER:
        return decide_parameter(steering, function, (unsigned)origin->number, is_changed);
    case FROM_FIELD:
    case FROM_GLOBAL:
        return decide_stored(steering, origin, is_changed);
    case FROM_CALL:
        return decide_result(steering, origin->call);
    default:
        return by_input;
    }
}

/* A variable that is given only constants is decided by the branches that lead to those. */
static Decision decide(Steering *steering, const Function *function, const GArray *origins,
                       bool is_changed)
{
    Decision all = {.by = DECIDED_BY_NOTHING};
    for (unsigned i = 0; i < origins->len && all.by != DECIDED_BY_INPUT; i++) {
        Decision one =
            decide_origin(steering, function, &g_array_index(origins, Origin, i), is_changed);
        if (one.by > all.by)
            all = one;
    }
    return all.by == DECIDED_BY_NOTHING ? by_input : all;
}

/* The name of a function that computes what no mutation keeps right, if the test calls one. */
static const char *find_checksum_call(const GArray *origins)
{
    static const char *const words[] = {"crc",    "checksum", "cksum", "adler",
                                        "digest", "hmac",     "verify"};
    for (unsigned i = 0; i < origins->len; i++) {
        const Origin *origin = &g_array_index(origins, Origin, i);
        g_autofree char *name = g_ascii_strdown(origin->name, -1);
        for (size_t j = 0; origin->kind == FROM_CALL && j < G_N_ELEMENTS(words); j++) {
            if (strstr(name, words[j]))
                return origin->name;
        }
    }
    return NULL;
}

static Remedy remedy_by_host(const Steering *steering, Decision decision)
{
    Remedy remedy = {.kind = REMEDY_HOST};
    if (decision.store) {
        const Function *function = program_function(steering->program, decision.store->function);
        if (function->is_library)
            remedy.subject = g_strdup(function->display_name);
        remedy.reason =
            g_strdup_printf("no input changes what it tests; a host can, through %s (%s:%u)",
                            function->display_name, function->file, decision.store->line);
    } else {
        remedy.reason =
            g_strdup_printf("it tests %s, which the host chooses",
                            decision.argument ? decision.argument->name : "the command line");
    }
    return remedy;
}

Remedy steering_find_remedy(Steering *steering, const Blocker *blocker)
{
    steering->blocker = blocker;
    steering->condition = program_condition(steering->program, blocker->block);
    steering->steps = 0;
    if (!steering->condition)
        return (Remedy){.kind = REMEDY_SEED};
    g_autoptr(GArray) origins = program_origins(steering->program, blocker->block, USE_TESTED);
    const char *checksum = find_checksum_call(origins);
    bool can_be_forced = program_can_force_branch(steering->program, blocker->block);
    if (checksum && can_be_forced)
        return (Remedy){REMEDY_BYPASS,
                        .reason = g_strdup_printf("it tests the result of %s", checksum)};
    Decision decision = decide(steering, blocker->function, origins, false);
    if (decision.by == DECIDED_BY_ARGUMENT)
        return (Remedy){REMEDY_FUZZ, g_strdup(decision.argument->name),
                        g_strdup_printf("it tests %s, which %s does not fuzz",
                                        decision.argument->name, blocker->point)};
    if (decision.by == DECIDED_BY_HOST)
        return remedy_by_host(steering, decision);
    if (decision.by == DECIDED_BY_BUILD && can_be_forced)
        return (Remedy){REMEDY_BYPASS,
                        .reason =
                            g_strdup("no code within reach sets what it tests to another value")};
    return (Remedy){REMEDY_SEED, .reason = g_strdup("the input may decide it")};
}
