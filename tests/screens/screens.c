/* Plays the scripts beside this file on the workbench, without a terminal. In a script, a line that
 * begins with "> " is a command, one with "# " a comment, and all others are what the commands
 * should show. After each key the workbench's jobs run to their end. With UPDATE_SCREENS=1, the
 * scripts are rewritten from what was shown.
 *
 *   open [fuzz]    start the workbench       size W H     resize, from 80 by 24
 *   keys K...      press keys, by name       type TEXT    press the text's characters
 *   rush K...      and do not wait for jobs  click X Y, wheel ROWS
 *   show [A B]     print the screen, or its rows A to B;  ascii [A B]  the same without UTF-8
 *   sh COMMAND     run it in the project     campaign     act as if one were running
 *   sql STATEMENT  run it on the store
 *   mash N         press N keys at random, seeded by N, among clicks and resizes
 *   repeat K...    press keys round after round, and say so if memory grows with the rounds
 *   unstaged       change to a copy of the project that was never built */
#include "views/screens/screens.h"
#include "core/base/file_lock.h"
#include "core/base/files.h"
#include "core/campaign/control.h"
#include "core/store/connection.h"
#include "core/store/query.h"
#include "tests/support/stage.h"
#include "views/app/actions.h"
#include "views/app/app.h"

#include <malloc.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *folder;
    Scratch *unstaged;
    char *unstaged_project;
    Workbench *workbench;
    FileLock *campaign;
    int width, height;
    bool dirty;
    GString *transcript;
} Player;

static Scratch *staged;

static void note_redraw(void *player)
{
    ((Player *)player)->dirty = true;
}

static void note_release(void *player)
{
    g_string_append(((Player *)player)->transcript, "(the terminal is given up)\n");
}

static Grid *draw(Player *player)
{
    Grid *grid = grid_new(player->width, player->height);
    workbench_draw(player->workbench, grid);
    player->dirty = false;
    return grid;
}

static void settle(Player *player)
{
    grid_free(draw(player));
    while (jobs_running(workbench_jobs(player->workbench), NULL, NULL)) {
        g_main_context_iteration(NULL, true);
        if (player->dirty)
            grid_free(draw(player));
    }
}

static void open_workbench(Player *player, const char *how)
{
    static const char *const commands[] = {"findings", "status", "tag", "untag", NULL};
    const Console console = {note_redraw, note_release, note_redraw,           note_release,
                             player,      commands,     .keeps_messages = true};
    g_autoptr(GError) error = NULL;
    workbench_free(player->workbench);
    player->workbench = app_open(player->folder, g_str_equal(how, "fuzz"), &console, &error);
    g_assert_no_error(error);
    settle(player);
}

static void press(Player *player, const char *names, bool waits)
{
    g_auto(GStrv) keys = g_strsplit(names, " ", -1);
    for (char **name = keys; *name; name++) {
        g_assert_cmpuint(key_parse(*name), !=, INPUT_NONE);
        workbench_key(player->workbench, key_parse(*name));
        if (waits)
            settle(player);
    }
    if (workbench_finished(player->workbench))
        g_string_append(player->transcript, "(the workbench has quit)\n");
}

static void run_keys(Player *player, const char *names)
{
    press(player, names, true);
}

static void run_rush(Player *player, const char *names)
{
    press(player, names, false);
}

static void run_type(Player *player, const char *text)
{
    for (const char *at = text; *at; at = g_utf8_next_char(at))
        workbench_key(player->workbench, g_utf8_get_char(at));
    settle(player);
}

static void read_pair(const char *text, int *first, int *second)
{
    char *rest;
    *first = (int)strtol(text, &rest, 10);
    *second = (int)strtol(rest, NULL, 10);
}

static void run_size(Player *player, const char *size)
{
    read_pair(size, &player->width, &player->height);
    if (player->workbench)
        settle(player);
}

static void run_click(Player *player, const char *place)
{
    int x, y;
    read_pair(place, &x, &y);
    workbench_click(player->workbench, x, y);
    settle(player);
}

static void run_wheel(Player *player, const char *rows)
{
    workbench_wheel(player->workbench, 0, (int)strtol(rows, NULL, 10));
    settle(player);
}

/* Times of day and addresses differ from run to run. */
static void mask_digits(char *text, const char *pattern)
{
    regex_t compiled;
    regmatch_t match;
    g_assert_cmpint(regcomp(&compiled, pattern, REG_EXTENDED), ==, 0);
    for (; regexec(&compiled, text, 1, &match, 0) == 0; text += match.rm_eo) {
        for (int i = match.rm_so; i < match.rm_eo; i++)
            text[i] = g_ascii_isxdigit(text[i]) ? '#' : text[i];
    }
    regfree(&compiled);
}

static void print_screen(Player *player, const char *rows, bool ascii)
{
    settle(player);
    g_autoptr(Grid) grid = draw(player);
    if (ascii)
        grid_make_ascii(grid);
    g_autofree char *drawn = grid_text(grid);
    g_autoptr(GString) text = g_string_new(drawn);
    const Project *project = workbench_session(player->workbench)->project;
    if (project)
        g_string_replace(text, project_root(project), "PROJECT", 0);
    mask_digits(text->str, "([0-9]{4}-..-..)? [0-9]{2}:[0-9]{2}(:[0-9]{2})?|0x[0-9a-f]{4,}");
    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    int first = 0, last = player->height - 1;
    if (*rows)
        read_pair(rows, &first, &last);
    for (int y = first; y <= last; y++)
        g_string_append_printf(player->transcript, "|%s\n", lines[y]);
}

static void run_show(Player *player, const char *rows)
{
    print_screen(player, rows, false);
}

static void run_ascii(Player *player, const char *rows)
{
    print_screen(player, rows, true);
}

static void reread(Player *player)
{
    if (player->workbench && workbench_session(player->workbench)->project) {
        session_refresh(workbench_session(player->workbench));
        settle(player);
    }
}

static void run_shell(Player *player, const char *command)
{
    g_autofree char *output = scratch_output(player->folder, command);
    g_auto(GStrv) lines = g_strsplit(g_strchomp(output), "\n", -1);
    for (char **line = lines; *line; line++)
        g_string_append_printf(player->transcript, "|%s\n", *line);
    reread(player);
}

static void run_sql(Player *player, const char *statement)
{
    g_autoptr(Project) project = project_open(player->folder, NULL);
    g_autoptr(Store) store = store_open(project_state_folder(project), NULL);
    g_assert_true(store_run_script(store, statement, NULL));
    reread(player);
}

static void run_campaign(Player *player, const char *argument G_GNUC_UNUSED)
{
    g_autoptr(Project) project = project_open(player->folder, NULL);
    g_autoptr(Store) store = store_open(project_state_folder(project), NULL);
    g_autoptr(Query) query =
        query_new(store, "INSERT INTO campaign (id, started) VALUES (1, :now)");
    query_bind(query, ":now", g_get_real_time());
    g_assert_true(query_run(query, NULL));
    player->campaign = control_claim(project, NULL);
}

/* Left out are the keys that start other programs or take seconds, and those that quit. */
static Key random_key(Player *player, GRand *random)
{
    static const char spared[] = "SRQq:eE\003";
    static const char *const slow[] = {"debug",  "bisect",  "bisect-fix", "export",   "minimize",
                                       "replay", "unblock", "edit-seed",  "add-seed", NULL};
    KeyScope scope = view_ops(workbench_view(player->workbench))->scope;
    int count = 0;
    while (action_table[count].name)
        count++;
    for (;;) {
        const Action *action = &action_table[g_rand_int_range(random, 0, count)];
        g_auto(GStrv) keys = g_strsplit(action->keys, " ", -1);
        Key key = key_parse(keys[g_rand_int_range(random, 0, (int)g_strv_length(keys))]);
        if (action->scope & scope && !g_strv_contains(slow, action->name) &&
            !g_utf8_strchr(spared, -1, key))
            return key;
    }
}

static void run_mash(Player *player, const char *number)
{
    int count = (int)strtol(number, NULL, 10);
    size_t length = player->transcript->len;
    g_autoptr(GRand) random = g_rand_new_with_seed(count);
    for (int i = 0; i < count; i++) {
        int dice = g_rand_int_range(random, 0, 40);
        int x = g_rand_int_range(random, 0, player->width), y = g_rand_int_range(random, 0, 24);
        bool had_dialog = workbench_has_dialog(player->workbench);
        if (dice == 0) {
            player->width = g_rand_int_range(random, 1, 160);
            player->height = g_rand_int_range(random, 1, 50);
        } else if (dice < 4 && y < player->height - 1) {
            workbench_click(player->workbench, x, y);
        } else if (dice < 6) {
            workbench_wheel(player->workbench, x % 3 - 1, y - 12);
        } else {
            workbench_key(player->workbench, dice < 10   ? INPUT_ESCAPE
                                             : dice < 14 ? INPUT_ENTER
                                                         : random_key(player, random));
        }
        /* A dialog may have started something slow. */
        if (had_dialog)
            jobs_cancel(workbench_jobs(player->workbench));
        if (i % 4 == 0)
            settle(player);
        else
            grid_free(draw(player));
    }
    g_string_truncate(player->transcript, length);
}

/* The bytes that are allocated after those rounds. */
static size_t press_rounds(Player *player, const char *names, int rounds)
{
    for (int i = 0; i < rounds; i++)
        press(player, names, true);
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
}

static void run_repeat(Player *player, const char *names)
{
    enum {
        ROUNDS = 20,
        NOISE = 512 * 1024 /* threads and caches come and go */
    };
    size_t before = press_rounds(player, names, 3);
    size_t after = press_rounds(player, names, ROUNDS);
    if (after > before + NOISE)
        g_string_append_printf(player->transcript, "(%zu bytes more a round)\n",
                               (after - before) / ROUNDS);
}

static void run_unstaged(Player *player, const char *argument G_GNUC_UNUSED)
{
    player->unstaged = scratch_new();
    player->folder = player->unstaged_project = scratch_path(player->unstaged, "abacus");
    stage_copy(player->folder);
}

static void run_line(Player *player, const char *line)
{
    static const struct {
        const char *name;
        void (*run)(Player *player, const char *argument);
    } commands[] = {
        {"open", open_workbench},   {"size", run_size}, {"keys", run_keys},
        {"type", run_type},         {"rush", run_rush}, {"click", run_click},
        {"wheel", run_wheel},       {"show", run_show}, {"ascii", run_ascii},
        {"sh", run_shell},          {"mash", run_mash}, {"campaign", run_campaign},
        {"unstaged", run_unstaged}, {"sql", run_sql},   {"repeat", run_repeat},
    };
    g_auto(GStrv) words = g_strsplit(line, " ", 2);
    size_t i = 0;
    while (i < G_N_ELEMENTS(commands) && !g_str_equal(commands[i].name, words[0]))
        i++;
    g_assert_cmpuint(i, <, G_N_ELEMENTS(commands));
    commands[i].run(player, words[1] ? words[1] : "");
}

static void reset_stage(void)
{
    if (!staged) {
        staged = scratch_new();
        stage_copy(staged);
        stage_campaign(staged);
        scratch_run(staged, "mkdir .vivo/staged && cp vivo.conf .vivo/store.db* .vivo/staged");
    }
    scratch_run(staged, "rm .vivo/store.db* && cp .vivo/staged/store.db* .vivo &&"
                        " cp .vivo/staged/vivo.conf .");
}

static void compare(const char *path, const char *expected, const char *transcript)
{
    if (g_str_equal(expected, transcript))
        return;
    if (g_getenv("UPDATE_SCREENS")) {
        g_assert_true(files_write(path, transcript, -1, NULL));
        return;
    }
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "saved", expected);
    scratch_write(folder, "shown", transcript);
    g_autofree char *differences = scratch_output(folder, "diff -u saved shown || true");
    g_test_message("%s", differences);
    g_test_fail();
}

static void play_script(const void *path)
{
    reset_stage();
    g_autoptr(GString) transcript = g_string_new(NULL);
    g_autofree char *script = files_read(path, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(script, "\n", -1);
    Player player = {.folder = staged, .width = 80, .height = 24, .transcript = transcript};
    for (char **line = lines; *line && line[1]; line++) {
        if (**line != '|' && **line != '(')
            g_string_append_printf(transcript, "%s\n", *line);
        if (g_str_has_prefix(*line, "> "))
            run_line(&player, *line + 2);
    }
    workbench_free(player.workbench);
    g_clear_pointer(&player.campaign, file_lock_free);
    g_clear_pointer(&player.unstaged, scratch_free);
    g_free(player.unstaged_project);
    compare(path, script, transcript->str);
}

static void test_keys_are_unambiguous(void)
{
    for (const Action *action = action_table; action->name; action++) {
        g_auto(GStrv) keys = g_strsplit(action->keys, " ", -1);
        g_assert_true(action_named(action_table, action->scope, action->name) == action);
        for (char **key = keys; *key; key++) {
            g_assert_cmpuint(key_parse(*key), !=, INPUT_NONE);
            g_assert_true(action_for_key(action_table, action->scope, key_parse(*key)) == action);
        }
    }
}

static void append_scope(GString *text, KeyScope scope)
{
    const char *separator = "";
    if (scope == SCOPE_EVERYWHERE) {
        g_string_append(text, "all");
        return;
    }
    const ViewOps *const unnumbered[] = {&call_tree_view, &cases_view};
    for (size_t i = 0; i < TAB_COUNT + G_N_ELEMENTS(unnumbered); i++) {
        const ViewOps *view = i < TAB_COUNT ? app_parts.tabs[i] : unnumbered[i - TAB_COUNT];
        if (scope & view->scope) {
            g_string_append_printf(text, "%s%s", separator, view->name);
            separator = ", ";
        }
    }
}

static void append_rows(GString *text, bool common)
{
    for (const Action *action = action_table; action->name; action++) {
        if ((action->scope == SCOPE_EVERYWHERE) != common)
            continue;
        g_autoptr(GString) keys = g_string_new(action->keys);
        g_string_replace(keys, " ", "` `", 0);
        append_scope(g_string_append(text, "| "), action->scope);
        g_string_append_printf(text, " | `%s` | %s | `:%s` |", keys->str, action->help,
                               action->name);
        if (action->command)
            g_string_append_printf(text, " `vivo %s`", action->command);
        g_string_append(text, " |\n");
    }
}

static char *keys_as_markdown(void)
{
    GString *text = g_string_new("| view | keys | effect | action | in a shell |\n"
                                 "|---|---|---|---|---|\n");
    append_rows(text, true);
    append_rows(text, false);
    return g_string_free(text, false);
}

static void test_manual_lists_the_keys(void)
{
    g_autofree char *path = source_path("docs/keys.md");
    g_autofree char *manual = files_read(path, NULL, NULL);
    g_autofree char *table = keys_as_markdown();
    const char *start = strstr(manual, "| view | keys |");
    g_assert_nonnull(start);
    g_autofree char *expected = g_strdup_printf("%.*s%s%s", (int)(start - manual), manual, table,
                                                strstr(start, "\n\n") + 1);
    compare(path, manual, expected);
}

static FilesVerdict add_script(const FilesEntry *entry, void *data G_GNUC_UNUSED,
                               GError **error G_GNUC_UNUSED)
{
    g_autofree char *name =
        g_strdup_printf("/screens/%.*s", (int)strcspn(entry->name, "."), entry->name);
    if (g_str_has_suffix(entry->name, ".screen"))
        g_test_add_data_func_full(name, g_strdup(entry->path), play_script, g_free);
    return FILES_CONTINUE;
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_setenv("VISUAL", "echo >.vivo/edited", true);
    g_autofree char *folder = source_path("tests/screens");
    g_assert_true(files_walk(folder, add_script, NULL, NULL));
    g_test_add_func("/keys/are-unambiguous", test_keys_are_unambiguous);
    g_test_add_func("/keys/are-all-in-the-manual", test_manual_lists_the_keys);
    int status = g_test_run();
    g_clear_pointer(&staged, scratch_free);
    return status;
}
