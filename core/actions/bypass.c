#include "core/actions/bypass.h"

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/coverage/bypassed.h"
#include "core/coverage/overlay.h"
#include "core/program/check_side.h"
#include "core/project/config_edit.h"
#include "core/tagging/undo.h"

/* A path that the shell has completed may be absolute. */
static bool split(const Project *project, const char *text, char **place, char **words,
                  GError **error)
{
    const char *relative = files_relative(project_root(project), text);
    return check_line_split(relative ? relative : text, place, words, error);
}

static bool has_checksum(const Reach *reach, const CheckLine *line)
{
    for (unsigned i = 0; i < line->checks->len; i++) {
        const Check *check = line->checks->pdata[i];
        const Bypass *bypass = bypasses_find(reach_bypasses(reach), check->index);
        if (bypass && bypass->is_checksum)
            return true;
    }
    return false;
}

static char *choose_words(Reach *reach, const CheckLine *line)
{
    if (has_checksum(reach, line))
        return g_strdup("equal");
    g_autoptr(Overlay) overlay = overlay_new(reach, NULL);
    uint32_t n_blocks = program_n_blocks(line->program);
    g_autofree RunBy *run_by = g_new0(RunBy, n_blocks);
    for (uint32_t block = 0; block < n_blocks; block++) {
        const BlockView *view = overlay_block(overlay, block);
        /* What this line's own bypass has opened must not turn the choice round. */
        bool is_opened_here =
            view->is_bypassed &&
            program_block(line->program, block)->function ==
                program_check_function(line->program, line->checks->pdata[0])->index;
        if (view->state == STATE_HOST)
            run_by[block] = RUN_BY_HOST;
        else if (view->state == STATE_GAINED && !is_opened_here)
            run_by[block] = RUN_BY_SEED;
    }
    return check_side_choose(line, run_by);
}

/* The two may spell the file in different ways, and a line of vivo.conf may fit nothing any more.
 */
static bool names_place(const Program *program, const char *text, const char *place)
{
    g_autofree char *named = NULL;
    g_autofree char *words = NULL;
    if (!check_line_split(text, &named, &words, NULL))
        return false;
    g_autoptr(CheckLine) line = check_line_find(program, named, NULL);
    if (line)
        return g_str_equal(line->place, place);
    g_autofree char *tail = g_strconcat("/", place, NULL);
    return g_str_equal(named, place) || g_str_has_suffix(named, tail);
}

/* Returns whether the key had a line for the place. */
static bool remove_lines(ConfigEdit *edit, const char *key, const ConfigList *list,
                         const Program *program, const char *place)
{
    bool has_removed = false;
    for (size_t i = 0; i < list->count; i++) {
        if (!names_place(program, list->items[i].text, place))
            continue;
        config_edit_remove_value(edit, "project", NULL, key, list->items[i].text);
        has_removed = true;
    }
    return has_removed;
}

static bool commit(const Project *project, ConfigEdit *edit, const char *verb, const char *place,
                   GError **error)
{
    g_autofree char *before = undo_snapshot(project);
    g_autofree char *what = g_strdup_printf("%s %s", verb, place);
    return config_edit_commit(edit, error) && undo_record(project, before, what, error);
}

static char *describe_bypass(const char *place, const char *words)
{
    if (g_str_equal(words, "equal"))
        return g_strdup_printf("bypassed %s: what it compares counts as equal", place);
    if (g_str_equal(words, "true") || g_str_equal(words, "false"))
        return g_strdup_printf("bypassed %s: it takes its %s side", place, words);
    return g_strdup_printf("bypassed %s: its branches take the sides `%s`", place, words);
}

char *action_bypass(const ActionContext *context, Reach *reach, const char *text, GError **error)
{
    g_autofree char *place = NULL;
    g_autofree char *given = NULL;
    if (!split(context->project, text, &place, &given, error))
        return NULL;
    g_autoptr(CheckLine) line = check_line_find(reach_program(reach), place, error);
    if (!line)
        return NULL;
    g_autofree char *words = *given ? g_strdup(g_strstrip(given)) : choose_words(reach, line);
    g_autoptr(GArray) forced = check_line_force(line, words, error);
    g_autoptr(ConfigEdit) edit =
        forced ? config_edit_new(project_config_path(context->project), error) : NULL;
    g_autoptr(Config) before = edit ? config_edit_preview(edit, error) : NULL;
    if (!before)
        return NULL;
    const ConfigProject *settings = config_project(before);
    remove_lines(edit, "bypass", &settings->bypasses, line->program, line->place);
    remove_lines(edit, "enforce", &settings->enforced, line->program, line->place);
    g_autofree char *value = g_strdup_printf("%s %s", line->place, words);
    config_edit_append(edit, "project", NULL, "bypass", value);
    if (!commit(context->project, edit, "bypass", line->place, error))
        return NULL;
    return describe_bypass(line->place, words);
}

char *action_unbypass(const ActionContext *context, const Reach *reach, const char *text,
                      GError **error)
{
    const Program *program = reach_program(reach);
    g_autofree char *typed = NULL;
    g_autofree char *words = NULL;
    if (!split(context->project, text, &typed, &words, error))
        return NULL;
    g_autoptr(ConfigEdit) edit = config_edit_new(project_config_path(context->project), error);
    g_autoptr(Config) before = edit ? config_edit_preview(edit, error) : NULL;
    if (!before)
        return NULL;
    g_autoptr(CheckLine) line = check_line_find(program, typed, NULL);
    const char *place = line ? line->place : typed;
    bool had_line = remove_lines(edit, "bypass", &config_project(before)->bypasses, program, place);
    bool is_checksum = line && has_checksum(reach, line);
    if (!had_line && !is_checksum) {
        error_set(error, VIVO_ERROR_USAGE, "%s is not bypassed; `vivo bypass` lists what is",
                  place);
        return NULL;
    }
    if (is_checksum)
        config_edit_append(edit, "project", NULL, "enforce", place);
    if (!commit(context->project, edit, "remove the bypass of", place, error))
        return NULL;
    return g_strdup_printf("%s%s is no longer bypassed", is_checksum ? "the checksum at " : "",
                           place);
}
