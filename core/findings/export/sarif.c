#include "core/findings/export/sarif.h"

#include "core/args/lang/values.h"
#include "core/base/files.h"
#include "core/host/input_readers.h"

#define SCHEMA \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
#define ROOT_ID "SRCROOT"
#define MAX_FRAMES 32
#define SHOWN_ELEMENTS 64

/* GitHub takes every relative path from the top of the repository, whatever the log says. */
typedef struct {
    const char *project;
    const char *repository; /* the project's root if it is in none */
} Roots;

static char *find_repository(const char *project)
{
    g_autofree char *folder = g_strdup(project);
    for (;;) {
        g_autofree char *git = g_build_filename(folder, ".git", NULL);
        if (g_file_test(git, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&folder);
        if (g_str_equal(folder, "/"))
            return g_strdup(project);
        g_autofree char *below = folder;
        folder = g_path_get_dirname(below);
    }
}

/* Braces, brackets and backslashes are markup in a SARIF message. */
static json_t *message_json(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (const char *at = valid; *at; at++) {
        if (strchr("{}[]\\", *at))
            g_string_append_c(escaped, strchr("{}", *at) ? *at : '\\');
        g_string_append_c(escaped, *at);
    }
    return json_pack("{s:s}", "text", escaped->str);
}

static char *uri_of(const char *path)
{
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    return g_strconcat(g_path_is_absolute(path) ? "file://" : "", escaped, NULL);
}

/* `file` is named as a Frame's is. */
static json_t *artifact_json(const Roots *roots, const char *file)
{
    g_autofree char *path = g_canonicalize_filename(file, roots->project);
    const char *relative = files_relative(roots->repository, path);
    g_autofree char *uri = uri_of(relative ? relative : path);
    return json_pack("{s:s, s:s*}", "uri", uri, "uriBaseId", relative ? ROOT_ID : NULL);
}

static json_t *location_json(const Roots *roots, const Frame *frame)
{
    g_autofree char *function = g_utf8_make_valid(frame->qualified_name, -1);
    json_t *region = json_pack("{s:I}", "startLine", (json_int_t)MAX(frame->line, 1));
    if (frame->column)
        json_object_set_new(region, "startColumn", json_integer(frame->column));
    return json_pack("{s:{s:o, s:o}, s:[{s:s, s:s}]}", "physicalLocation", "artifactLocation",
                     artifact_json(roots, frame->file), "region", region, "logicalLocations",
                     "name", function, "kind", "function");
}

static bool is_in_repository(const Roots *roots, const Frame *frame)
{
    if (frame->owner == FRAME_FOREIGN)
        return false;
    g_autofree char *path = g_canonicalize_filename(frame->file, roots->project);
    return files_relative(roots->repository, path) && g_file_test(path, G_FILE_TEST_EXISTS);
}

/* Code-scanning services refuse a result without a place, and can show neither a system header nor
 * a source that the build makes. */
static json_t *place_json(const Roots *roots, const Report *report)
{
    for (guint i = 0; i < report->stack->len; i++) {
        if (is_in_repository(roots, report->stack->pdata[i]))
            return location_json(roots, report->stack->pdata[i]);
    }
    if (report_place(report))
        return location_json(roots, report_place(report));
    return json_pack("{s:{s:o, s:{s:i}}}", "physicalLocation", "artifactLocation",
                     artifact_json(roots, CONFIG_FILE_NAME), "region", "startLine", 1);
}

static void add_stack(json_t *stacks, const Roots *roots, const GPtrArray *stack, const char *title)
{
    json_t *frames = json_array();
    for (guint i = 0; i < stack->len && json_array_size(frames) < MAX_FRAMES; i++) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner != FRAME_FOREIGN)
            json_array_append_new(frames,
                                  json_pack("{s:o}", "location", location_json(roots, frame)));
    }
    if (json_array_size(frames))
        json_array_append_new(
            stacks, json_pack("{s:o, s:O}", "message", message_json(title), "frames", frames));
    json_decref(frames);
}

static const char *level_of(const Finding *finding)
{
    if (finding->proven)
        return "error";
    if (finding->state == FINDING_FLAKY || finding->in_host || finding->invented)
        return "note";
    return finding->class <= CRASH_RECURSION ? "error" : "warning";
}

static char *describe(const Finding *finding)
{
    const FindingInput *input = finding_best_input(finding);
    g_autofree char *title = finding_title(finding);
    g_autofree char *values = arg_values_format(finding_input_values(input), SHOWN_ELEMENTS);
    GString *text = g_string_new(title);
    if (input->input_path)
        g_string_append_printf(text, " when the host reads %s in place of %s.", values,
                               input_path_name(input->input_path));
    else
        g_string_append_printf(text, " when %s is called with %s.", finding->point, values);
    if (finding->proven)
        g_string_append(text, " Proven: the unchanged host crashes on a file.");
    g_string_append_printf(text, " See: vivo show %s", finding->id);
    return g_string_free(text, false);
}

static json_t *result_json(const Roots *roots, const Finding *finding, size_t rule)
{
    const FindingInput *input = finding_best_input(finding);
    g_autofree char *text = describe(finding);
    json_t *stacks = json_array();
    add_stack(stacks, roots, input->report->stack, "Stack");
    add_stack(stacks, roots, input->report->freed, "Freed at");
    add_stack(stacks, roots, input->report->allocated, "Allocated at");
    json_t *location = place_json(roots, input->report);
    return json_pack("{s:s, s:I, s:s, s:o, s:[o], s:o, s:{s:s}, s:I, s:o, s:{s:s, s:b}}", "ruleId",
                     finding->kind, "ruleIndex", (json_int_t)rule, "level", level_of(finding),
                     "message", message_json(text), "locations", location, "stacks", stacks,
                     "partialFingerprints", "vivoFinding/v1", finding->id, "occurrenceCount",
                     (json_int_t)MAX(finding->count, 1), "suppressions", json_array(), "properties",
                     "state", finding_state_name(finding->state), "proven", finding->proven);
}

static size_t rule_index(json_t *rules, const char *kind)
{
    for (size_t i = 0; i < json_array_size(rules); i++) {
        if (g_str_equal(json_string_value(json_object_get(json_array_get(rules, i), "id")), kind))
            return i;
    }
    g_autofree char *text = g_strdup_printf("Fuzzing ended in %s.", kind);
    json_array_append_new(
        rules, json_pack("{s:s, s:o}", "id", kind, "shortDescription", message_json(text)));
    return json_array_size(rules) - 1;
}

json_t *sarif_log(Store *store, const char *root, GError **error)
{
    g_autoptr(GPtrArray) findings = findings_list(store, NULL, error);
    if (!findings)
        return NULL;
    g_autofree char *repository = find_repository(root);
    Roots roots = {.project = root, .repository = repository};
    g_autofree char *folder = g_build_filename(repository, "/", NULL);
    g_autofree char *base = uri_of(folder);
    json_t *rules = json_array(), *results = json_array();
    json_t *log = json_pack("{s:s, s:s, s:[{s:{s:{s:s, s:s, s:o}}, s:{s:{s:s}}, s:o}]}", "$schema",
                            SCHEMA, "version", "2.1.0", "runs", "tool", "driver", "name", "vivo",
                            "version", VIVO_VERSION, "rules", rules, "originalUriBaseIds", ROOT_ID,
                            "uri", base, "results", results);
    for (guint i = 0; i < findings->len; i++) {
        const Finding *summary = findings->pdata[i];
        /* The others are not listed as suppressed, since GitHub would show them as open. */
        if (summary->state != FINDING_OPEN && summary->state != FINDING_FLAKY)
            continue;
        g_autoptr(Finding) finding = finding_load(store, summary->id, error);
        if (!finding) {
            json_decref(log);
            return NULL;
        }
        json_array_append_new(results,
                              result_json(&roots, finding, rule_index(rules, finding->kind)));
    }
    return log;
}
