#include "tui/cli/change_summary.h"

#include "core/base/text.h"
#include "core/history/base_check.h"
#include "core/history/changed_coverage.h"
#include "tui/cli/output.h"

#define FILES_SHOWN 20
#define RANGES_SHOWN 8

static const struct {
    const char *key;
    const char *label;
} states[] = {
    [CHANGE_FUZZED] = {"covered", "covered"},
    [CHANGE_HOST_ONLY] = {"host_only", "run only by the hosts"},
    [CHANGE_UNCOVERED] = {"uncovered", "not covered"},
};

/* "3-5, 9". */
static void append_ranges(GString *text, const GArray *lines)
{
    const uint32_t *numbers = (const uint32_t *)lines->data;
    guint first = 0;
    for (guint shown = 0; first < lines->len && shown < RANGES_SHOWN; shown++) {
        guint last = first;
        while (last + 1 < lines->len && numbers[last + 1] == numbers[last] + 1)
            last++;
        g_string_append_printf(text, "%s%u", shown ? ", " : "", numbers[first]);
        if (last > first)
            g_string_append_printf(text, "-%u", numbers[last]);
        first = last + 1;
    }
    if (first < lines->len)
        g_string_append_printf(text, " and %u more", lines->len - first);
}

static void print_file(const ChangedFile *file)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (ChangeState state = 0; state < CHANGE_STATE_COUNT; state++) {
        if (file->lines[state]->len == 0)
            continue;
        g_string_append_printf(text, "%s%s ", text->len ? "; " : "", states[state].label);
        append_ranges(text, file->lines[state]);
    }
    output_line("  %s: %s", file->name, text->str);
}

static unsigned count_lines(const GPtrArray *files)
{
    unsigned count = 0;
    for (ChangeState state = 0; state < CHANGE_STATE_COUNT; state++)
        count += changed_coverage_count(files, state);
    return count;
}

void change_summary_print_lines(const FuzzResult *result)
{
    const GPtrArray *files = result->changed_files;
    if (!files)
        return;
    unsigned lines = count_lines(files);
    if (lines == 0)
        output_line("no line with code has changed since %s, outside the tests", result->base);
    else
        output_line("fuzzing covered %u of the %u line%s changed since %s",
                    changed_coverage_count(files, CHANGE_FUZZED), lines, text_plural(lines),
                    result->base);
    for (guint i = 0; i < MIN(files->len, FILES_SHOWN); i++)
        print_file(files->pdata[i]);
    if (files->len > FILES_SHOWN)
        output_line("  and %u more files; --json lists all", files->len - FILES_SHOWN);
}

static void print_check(const BaseCheck *check, const char *base)
{
    output_line("  %s  %s  %s", base_check_is_new(check) ? "new" : "old", check->id, check->title);
    if (check->verdict == VERDICT_UNTESTABLE)
        output_line("       it cannot be tested at %s: %s", base, check->reason);
    else if (check->verdict == VERDICT_OTHER_CRASH)
        output_line("       at %s its input crashes in another way: %s", base, check->reason);
}

void change_summary_print_findings(const FuzzResult *result)
{
    const GPtrArray *checks = result->base_checks;
    if (!checks || checks->len == 0)
        return;
    unsigned fresh = base_checks_count_new(checks);
    output_line("%u new since %s, and %u that it has too", fresh, result->base,
                checks->len - fresh);
    for (int is_new = 1; is_new >= 0; is_new--) {
        for (guint i = 0; i < checks->len; i++) {
            if (base_check_is_new(checks->pdata[i]) == is_new)
                print_check(checks->pdata[i], result->base);
        }
    }
}

static json_t *file_to_json(const ChangedFile *file)
{
    json_t *object = json_pack("{s:o}", "file", output_json_text(file->name));
    for (ChangeState state = 0; state < CHANGE_STATE_COUNT; state++) {
        json_t *lines = json_array();
        for (guint i = 0; i < file->lines[state]->len; i++)
            json_array_append_new(lines,
                                  json_integer(g_array_index(file->lines[state], uint32_t, i)));
        json_object_set_new(object, states[state].key, lines);
    }
    return object;
}

static json_t *changes_to_json(const FuzzResult *result)
{
    const GPtrArray *files = result->changed_files;
    if (!files)
        return json_null();
    json_t *list = json_array();
    for (guint i = 0; i < files->len; i++)
        json_array_append_new(list, file_to_json(files->pdata[i]));
    return json_pack("{s:o, s:i, s:i, s:o}", "revision", output_json_text(result->base), "lines",
                     (int)count_lines(files), "covered",
                     (int)changed_coverage_count(files, CHANGE_FUZZED), "files", list);
}

static json_t *checks_to_json(const GPtrArray *checks)
{
    json_t *list = json_array();
    for (guint i = 0; i < checks->len; i++) {
        const BaseCheck *check = checks->pdata[i];
        json_array_append_new(list, json_pack("{s:s, s:b, s:s, s:o}", "id", check->id, "new",
                                              base_check_is_new(check), "verdict",
                                              verdict_name(check->verdict), "reason",
                                              output_json_text(check->reason)));
    }
    return list;
}

void change_summary_add_json(const FuzzResult *result, json_t *object)
{
    const GPtrArray *checks = result->base_checks;
    json_object_set_new(object, "changes", changes_to_json(result));
    json_object_set_new(object, "new_findings",
                        checks ? json_integer(base_checks_count_new(checks)) : json_null());
    json_object_set_new(object, "base_checks", checks ? checks_to_json(checks) : json_null());
}
