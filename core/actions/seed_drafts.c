#include "core/actions/seed_drafts.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "core/args/lang/listing.h"
#include "core/args/lang/raw_bytes.h"
#include "core/args/lang/spec.h"
#include "core/base/editor.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/engine/bypass_tracer.h"
#include "core/findings/triage/triage.h"
#include "core/program/blocks.h"
#include "core/store/corpus.h"
#include "core/tagging/tag.h"
#include "plugins/wire/channel.h"

#define DRAFTS_FOLDER "drafts"

struct SeedDraft {
    Point *point;
    Recording *recording;
    Seed *origin; /* NULL for a host's call */
    const HostCall *call;
    ArgValues *values;

    /* Of the file for the editor. */
    char *path;
    GBytes *written;
    bool is_listing;
    unsigned first_line;
};

static const Program *program_of(const SeedDraft *draft)
{
    return target_program(draft->point->target);
}

static bool take_origin(SeedDraft *draft, Store *store, int64_t id, GError **error)
{
    const char *name = draft->point->name;
    if (!corpus_find_seed(store, name, program_of(draft), id, &draft->origin, error))
        return false;
    if (!draft->origin)
        return error_set(error, VIVO_ERROR_USAGE,
                         "%s has no seed %" PRId64 "; `vivo seeds %s` lists them", name, id, name);
    g_autoptr(ArgValues) stored = arg_values_load(g_bytes_get_data(draft->origin->values, NULL),
                                                  g_bytes_get_size(draft->origin->values), error);
    if (!stored)
        return false;
    draft->call = recording_call_or_first(draft->recording, draft->origin->call);
    draft->values = arg_values_conform(draft->point->spec, host_call_values(draft->call), stored);
    return true;
}

SeedDraft *seed_draft_new(const ActionContext *context, Target *target, const char *point,
                          int64_t seed, GError **error)
{
    const ConfigPoint *tagged = tag_find_point(context->project, context->config, point, error);
    g_autoptr(SeedDraft) draft = g_new0(SeedDraft, 1);
    draft->point = tagged ? point_new(target, context->config, tagged->name, error) : NULL;
    if (!draft->point)
        return NULL;
    draft->recording = recording_new(draft->point, NULL, context->task, error);
    if (!draft->recording)
        return NULL;
    draft->call = draft->recording->calls->pdata[0];
    if (seed && !take_origin(draft, context->store, seed, error))
        return NULL;
    if (!draft->values)
        draft->values = arg_values_copy(host_call_values(draft->call));
    return g_steal_pointer(&draft);
}

void seed_draft_free(SeedDraft *draft)
{
    if (!draft)
        return;
    g_clear_pointer(&draft->recording, recording_unref);
    g_clear_pointer(&draft->point, point_unref);
    g_clear_pointer(&draft->written, g_bytes_unref);
    seed_free(draft->origin);
    g_free(draft->values);
    g_free(draft->path);
    g_free(draft);
}

/* The fuzzer's input, if that is just the content of one buffer, and text; else NULL. */
static GBytes *only_text(const SeedDraft *draft)
{
    g_autoptr(GBytes) input =
        arg_values_encode(draft->point->spec, host_call_values(draft->call), draft->values);
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    ArgValue buffer;
    if (!arg_values_find_bytes(draft->values, &buffer) || buffer.size != size ||
        !listing_is_plain_text(bytes, size) || listing_is_one(bytes, size))
        return NULL;
    return g_steal_pointer(&input);
}

bool seed_draft_write(SeedDraft *draft, const Project *project, GError **error)
{
    draft->written = only_text(draft);
    draft->is_listing = !draft->written;
    if (draft->is_listing) {
        char *listing = listing_format(draft->point->spec, host_call_values(draft->call),
                                       draft->values, &draft->first_line);
        draft->written = g_bytes_new_take(listing, strlen(listing));
    }
    g_autofree char *folder = g_build_filename(project_state_folder(project), DRAFTS_FOLDER, NULL);
    if (!files_make_folder(folder, error))
        return false;
    draft->path = g_build_filename(folder, "seed-XXXXXX", NULL);
    g_auto(AutoFd) fd = g_mkstemp(draft->path);
    if (fd < 0 || !files_write_all(fd, g_bytes_get_data(draft->written, NULL),
                                   g_bytes_get_size(draft->written)))
        return error_set_errno(error, "cannot write %s", draft->path);
    return true;
}

static bool ends_in_newline(GBytes *bytes)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    return size > 0 && data[size - 1] == '\n';
}

/* Most editors end the last line, whether the user wants that or not. */
static GBytes *read_edited(const SeedDraft *draft, GError **error)
{
    g_autoptr(GBytes) content = files_read_bytes(draft->path, error);
    if (content && ends_in_newline(content) && !ends_in_newline(draft->written))
        return g_bytes_new_from_bytes(content, 0, g_bytes_get_size(content) - 1);
    return g_steal_pointer(&content);
}

bool seed_draft_edit(SeedDraft *draft, const Project *project, bool *changed, GError **error)
{
    bool edited = editor_run(project_root(project), draft->path, draft->first_line, error);
    g_autoptr(GBytes) content = read_edited(draft, edited ? error : NULL);
    *changed = content && !g_bytes_equal(content, draft->written);
    if (!*changed)
        unlink(draft->path);
    else if (!edited)
        g_prefix_error(error, "%s is kept, but not run: ", draft->path);
    return edited && content;
}

static size_t common_prefix(const ArgValues *values, GBytes *content)
{
    size_t size, length = 0;
    const uint8_t *bytes = g_bytes_get_data(content, &size);
    ArgValue buffer;
    if (!arg_values_find_bytes(values, &buffer))
        return 0;
    while (length < MIN(size, buffer.size) && bytes[length] == buffer.data[length])
        length++;
    return length;
}

/* Hosts may set the library up for one format, which the first bytes tell. */
static const HostCall *call_with_like_input(const Recording *recording, GBytes *content)
{
    const HostCall *best = recording->calls->pdata[0];
    for (unsigned i = 1; i < recording->calls->len; i++) {
        const HostCall *call = recording->calls->pdata[i];
        if (common_prefix(host_call_values(call), content) >
            common_prefix(host_call_values(best), content))
            best = call;
    }
    return best;
}

/* The values that a file asks for, perhaps against the constraints. */
static ArgValues *read_values(const ArgSpec *spec, const ArgValues *host, const ArgValues *base,
                              GBytes *content)
{
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(content, &size);
    size = MIN(size, CHANNEL_INPUT_MAX);
    const char *buffer = raw_only_buffer_name(base);
    ArgValue value;
    if (!buffer || !arg_values_find(base, buffer, &value))
        return arg_values_decode(spec, host, bytes, size);
    return arg_values_with_bytes(base, buffer, bytes, size - size % MAX(value.width, 1));
}

static char *describe_change(const ArgValue *asked, const ArgValue *given)
{
    if (asked->kind != ARG_SCALAR && given->size < asked->size)
        return g_strdup_printf("%s is cut to %zu byte%s", given->name, given->size,
                               text_plural(given->size));
    g_autofree char *shown = arg_value_format(given, 16);
    return g_strdup_printf("%s became %s", given->name, shown);
}

/* NULL if all that the user has chosen is kept. */
static char *describe_conforming(const ArgSpec *spec, const ArgValues *host, const ArgValues *asked,
                                 const ArgValues *conformed)
{
    for (size_t i = 0; i < arg_values_length(conformed); i++) {
        ArgValue given = arg_values_at(conformed, i), wanted;
        if (!given.fuzzed || !arg_values_find(asked, given.name, &wanted) ||
            arg_value_equal(&given, &wanted) || listing_leaves_out(spec, host, conformed, &given))
            continue;
        g_autofree char *change = describe_change(&wanted, &given);
        return g_strconcat(change, ", to fit the point's constraints", NULL);
    }
    return NULL;
}

/* The first of the `fresh` blocks that the path comes to from one that is not fresh, in the library
 * if there is one there; or PROGRAM_NONE. */
static uint32_t find_departure(const Program *program, const GArray *path, const GArray *fresh)
{
    uint32_t found = PROGRAM_NONE;
    for (unsigned i = 0; i < path->len; i++) {
        const Block *block = program_block(program, g_array_index(path, uint32_t, i));
        for (uint32_t j = 0; j < block->n_successors; j++) {
            uint32_t next = block->successors[j].to;
            if (!blocks_contain(fresh, next) || blocks_contain(fresh, block->index))
                continue;
            if (program_function(program, block->function)->is_library)
                return next;
            found = MIN(found, next);
        }
    }
    return found;
}

static uint32_t find_landmark(const SeedDraft *draft, const SeedRun *run)
{
    const Program *program = program_of(draft);
    uint32_t landmark = find_departure(program, run->blocks, run->new_blocks);
    if (landmark == PROGRAM_NONE && run->new_blocks->len > 0)
        landmark = g_array_index(run->new_blocks, uint32_t, 0);
    if (landmark == PROGRAM_NONE && draft->origin) {
        g_autoptr(GArray) changed = blocks_without(run->blocks, draft->origin->blocks);
        landmark = find_departure(program, run->blocks, changed);
    }
    if (landmark == PROGRAM_NONE)
        landmark = program_function(program, draft->point->function)->first_block;
    return landmark;
}

/* A new seed, as it was run. */
typedef struct {
    const HostCall *call;
    ArgValues *values;
    ExecResult *result;  /* in a fresh host, with nothing forced */
    BypassTrace trace;   /* all zero unless checks are bypassed */
    Point *forced_point; /* likewise */
} NewSeed;

static void new_seed_clear(NewSeed *added)
{
    g_free(added->values);
    exec_result_free(added->result);
    bypass_trace_clear(&added->trace);
    g_clear_pointer(&added->forced_point, point_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NewSeed, new_seed_clear)

/* Runs it as a campaign would run one of its own: repaired, and with checks forced. */
static bool trace_past_checks(const ActionContext *context, const SeedDraft *draft, NewSeed *added,
                              GError **error)
{
    const Program *program = program_of(draft);
    g_autoptr(GArray) checksums = checksums_list(context->store, program, error);
    if (!checksums)
        return false;
    g_autoptr(SharedBypasses) shared = shared_bypasses_new(program, context->config, checksums);
    g_autoptr(GArray) bypasses = shared_bypasses_get(shared);
    if (!bypasses_force_any(bypasses))
        return true;
    g_autoptr(Runner) runner =
        runner_new(draft->point, added->call, ENGINE_AUTO, context->task, error);
    if (!runner)
        return false;
    added->forced_point = point_with_bypasses(draft->point, bypasses);
    g_autoptr(BypassTracer) tracer = bypass_tracer_new(runner, shared);
    return bypass_tracer_run(tracer, added->values, TRACE_REPAIRED, &added->trace, error);
}

static bool run_new_seed(const ActionContext *context, const SeedDraft *draft, NewSeed *added,
                         GError **error)
{
    added->result = shadow_run(draft->point, added->call, added->values, context->task, error);
    if (!added->result)
        return false;
    if (outcome_is_failure(added->result->outcome))
        return true;
    if (!trace_past_checks(context, draft, added, error))
        return false;
    if (!added->trace.is_repaired)
        return true;
    g_free(added->values);
    added->values = g_steal_pointer(&added->trace.values);
    exec_result_free(added->result);
    added->result = shadow_run(draft->point, added->call, added->values, context->task, error);
    return added->result != NULL;
}

static bool take_failure(const ActionContext *context, const SeedDraft *draft, const NewSeed *added,
                         TriageResult *triage, GError **error)
{
    Point *point = draft->point;
    Outcome outcome = added->result->outcome;
    if (!outcome_is_failure(outcome) && added->trace.forced) {
        point = added->forced_point;
        outcome = added->trace.forced->outcome;
    }
    return !outcome_is_failure(outcome) ||
           triage_take(context->store, context->config, point, added->call, added->values, outcome,
                       triage, context->task, error);
}

/* As a finding's input if it fails, or else as a seed. */
static bool keep(const ActionContext *context, const SeedDraft *draft, const NewSeed *added,
                 SeedRun *run, GError **error)
{
    TriageResult triage = {0};
    if (!take_failure(context, draft, added, &triage, error))
        return false;
    if (triage.news != TRIAGE_NOTHING) {
        run->finding = finding_load(context->store, triage.id, error);
        return run->finding != NULL;
    }
    g_autoptr(GBytes) stored = g_bytes_new(added->values, arg_values_size(added->values));
    Seed seed = {.origin = (char *)"user",
                 .call = added->call->key,
                 .values = stored,
                 .blocks = added->result->blocks,
                 .nanoseconds = added->result->nanoseconds};
    const Program *program = program_of(draft);
    if (!corpus_add(context->store, run->point, program, &seed, error))
        return false;
    run->seed = seed.id;
    return opened_blocks_set(context->store, program, seed.id, added->trace.opened, error);
}

static SeedRun *run_values(const ActionContext *context, const SeedDraft *draft,
                           const HostCall *call, const ArgValues *asked, const GArray *known,
                           GError **error)
{
    const ArgSpec *spec = draft->point->spec;
    const ArgValues *host = host_call_values(call);
    g_auto(NewSeed) added = {call, .values = asked ? arg_values_conform(spec, host, asked) : NULL};
    if (!added.values) {
        error_set(error, VIVO_ERROR_USAGE,
                  "the seed cannot be made to fit the constraints of %s; change it, or them",
                  draft->point->name);
        return NULL;
    }
    g_autoptr(SeedRun) run = g_new(SeedRun, 1);
    *run = (SeedRun){.point = g_strdup(draft->point->name),
                     .warning = describe_conforming(spec, host, asked, added.values)};
    if (!run_new_seed(context, draft, &added, error))
        return NULL;
    const GArray *opened = added.trace.opened.blocks;
    run->blocks =
        opened ? blocks_union(added.result->blocks, opened) : g_array_ref(added.result->blocks);
    run->new_blocks = blocks_without(run->blocks, known);
    run->is_repaired = added.trace.is_repaired;
    run->landmark = find_landmark(draft, run);
    return keep(context, draft, &added, run, error) ? g_steal_pointer(&run) : NULL;
}

SeedRun *seed_draft_run(const ActionContext *context, const SeedDraft *draft, const char *path,
                        const GArray *known, GError **error)
{
    g_autoptr(GBytes) content = path ? files_read_bytes(path, error) : read_edited(draft, error);
    if (!content)
        return NULL;
    bool is_listing = draft->is_listing;
    if (path)
        is_listing = listing_is_one(g_bytes_get_data(content, NULL), g_bytes_get_size(content));
    const HostCall *call = draft->call;
    const ArgValues *base = draft->values;
    if (path && !is_listing && !draft->origin) {
        call = call_with_like_input(draft->recording, content);
        base = host_call_values(call);
    }
    const ArgSpec *spec = draft->point->spec;
    const ArgValues *host = host_call_values(call);
    g_autoptr(ArgValues) asked = NULL;
    if (is_listing)
        asked = listing_parse(spec, host, base, content, path ? path : draft->path, error);
    else
        asked = read_values(spec, host, base, content);
    if (is_listing && !asked)
        return NULL;
    SeedRun *run = run_values(context, draft, call, asked, known, error);
    if (run && !path)
        unlink(draft->path);
    return run;
}

void seed_run_free(SeedRun *run)
{
    if (!run)
        return;
    g_free(run->point);
    g_clear_pointer(&run->finding, finding_free);
    g_clear_pointer(&run->blocks, g_array_unref);
    g_clear_pointer(&run->new_blocks, g_array_unref);
    g_free(run->warning);
    g_free(run);
}

static char *describe_outcome(const SeedRun *run, const Program *program)
{
    if (run->finding) {
        g_autofree char *title = finding_title(run->finding);
        return g_strdup_printf("finding %s: %s", run->finding->id, title);
    }
    unsigned count = run->new_blocks->len;
    if (count == 0)
        return g_strdup_printf("seed %" PRId64 " runs %u block%s, and no new one", run->seed,
                               run->blocks->len, text_plural(run->blocks->len));
    const Block *block = program_block(program, run->landmark);
    g_autofree char *file = g_path_get_basename(program_function(program, block->function)->file);
    return g_strdup_printf("seed %" PRId64 " covers %u new block%s, from %s:%u on", run->seed,
                           count, text_plural(count), file, block->line);
}

char *seed_run_describe(const SeedRun *run, const Program *program)
{
    g_autofree char *outcome = describe_outcome(run, program);
    return g_strconcat(outcome, run->is_repaired ? "; vivo repaired its checksums" : "", NULL);
}
