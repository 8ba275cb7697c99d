#include "core/program/check_line.h"

#include <string.h>

#include "core/base/error.h"
#include "core/project/names.h"

bool check_line_split(const char *text, char **place, char **words, GError **error)
{
    g_autoptr(GRegex) form =
        g_regex_new("^(.+:[0-9]{1,9})(?:\\s+([a-z\\s]*))?$", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(form, text, 0, &match))
        return error_set(
            error, VIVO_ERROR_USAGE,
            "\"%s\" is not the place of a check; write FILE:LINE, as in src/parse.c:120", text);
    *place = g_match_info_fetch(match, 1);
    *words = g_match_info_fetch(match, 2);
    if (!*words)
        *words = g_strdup("");
    return true;
}

static const char *find_file(const Program *program, const char *tail, GError **error)
{
    while (g_str_has_prefix(tail, "./"))
        tail += strlen("./");
    const char *found = NULL;
    const char *other = NULL;
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const char *file = program_function(program, i)->file;
        if (g_str_equal(file, tail))
            return file;
        if (!path_has_tail(file, tail))
            continue;
        if (found && !g_str_equal(found, file))
            other = found;
        found = file;
    }
    if (!found)
        error_set(error, VIVO_ERROR_USAGE,
                  "the build has no code from a file %s; `vivo map` lists the files", tail);
    else if (other)
        error_set(error, VIVO_ERROR_USAGE, "%s may be %s or %s; give more of the path", tail, other,
                  found);
    return other ? NULL : found;
}

/* Says what kind of branch the line has, if it has one that the build gives no switch. */
static const char *name_fixed_branch(const Program *program, const char *file, uint32_t number)
{
    for (uint32_t i = 0; i < program_n_blocks(program); i++) {
        const Block *block = program_block(program, i);
        if (block->end != BLOCK_BRANCHES || block->end_line != number ||
            !g_str_equal(program_function(program, block->function)->file, file))
            continue;
        EdgeKind kind = block->successors[0].kind;
        return kind == EDGE_TRUE || kind == EDGE_FALSE ? "the test of a loop" : "a switch";
    }
    return NULL;
}

static void explain_no_check(const Program *program, const char *file, uint32_t number,
                             GError **error)
{
    const char *branch = name_fixed_branch(program, file, number);
    if (branch) {
        error_set(error, VIVO_ERROR_USAGE,
                  "%s:%u is %s, which cannot be bypassed; add a seed that takes the missing side",
                  file, number, branch);
        return;
    }
    int64_t nearest = 0;
    for (uint32_t i = 0; i < program_n_checks(program); i++) {
        const Check *check = program_check(program, i);
        bool is_nearer = !nearest || ABS((int64_t)check->line - number) < ABS(nearest - number);
        if (is_nearer && g_str_equal(program_check_function(program, check)->file, file))
            nearest = check->line;
    }
    if (nearest)
        error_set(error, VIVO_ERROR_USAGE, "%s:%u has no check; the nearest is at %s:%u", file,
                  number, file, (uint32_t)nearest);
    else
        error_set(error, VIVO_ERROR_USAGE, "%s has no check that can be bypassed", file);
}

CheckLine *check_line_find(const Program *program, const char *place, GError **error)
{
    const char *colon = strrchr(place, ':');
    g_autofree char *tail = g_strndup(place, (size_t)(colon - place));
    uint32_t number = (uint32_t)g_ascii_strtoull(colon + 1, NULL, 10);
    const char *file = find_file(program, tail, error);
    if (!file)
        return NULL;
    g_autoptr(CheckLine) line = g_new(CheckLine, 1);
    *line = (CheckLine){program, g_strdup_printf("%s:%u", file, number), g_ptr_array_new()};
    for (uint32_t i = 0; i < program_n_checks(program); i++) {
        const Check *check = program_check(program, i);
        if (check->line == number &&
            g_str_equal(program_check_function(program, check)->file, file))
            g_ptr_array_add(line->checks, (void *)check);
    }
    if (line->checks->len > 0)
        return g_steal_pointer(&line);
    explain_no_check(program, file, number, error);
    return NULL;
}

void check_line_free(CheckLine *line)
{
    if (!line)
        return;
    g_ptr_array_unref(line->checks);
    g_free(line->place);
    g_free(line);
}

static void add_forced(GArray *forced, uint32_t check, CheckAction action)
{
    g_array_append_vals(forced, &(ForcedCheck){check, action}, 1);
}

static void force_branch(GArray *forced, const Program *program, const Check *branch, EdgeKind side)
{
    const Check *before = branch->index ? program_check(program, branch->index - 1) : NULL;
    if (branch->if_equal == side && before && before->block == branch->block)
        add_forced(forced, before->index, CHECK_FORCE_EQUAL);
    else
        add_forced(forced, branch->index, side == EDGE_TRUE ? CHECK_FORCE_TRUE : CHECK_FORCE_FALSE);
}

static bool force_branches(GArray *forced, const CheckLine *line, char **words, GError **error)
{
    unsigned n_words = g_strv_length(words);
    const Function *function = NULL;
    unsigned count = 0; /* of the function's branches so far */
    for (unsigned i = 0; i < line->checks->len; i++) {
        const Check *check = line->checks->pdata[i];
        if (check->kind != CHECK_BRANCH)
            continue;
        if (program_check_function(line->program, check) != function)
            count = 0;
        function = program_check_function(line->program, check);
        const char *word = words[MIN(count, n_words - 1)];
        count++;
        if (!g_str_equal(word, "any"))
            force_branch(forced, line->program, check,
                         g_str_equal(word, "true") ? EDGE_TRUE : EDGE_FALSE);
    }
    if (count == 0)
        return error_set(error, VIVO_ERROR_USAGE,
                         "%s has a comparison but no branch; force it with `equal`", line->place);
    if (n_words != 1 && n_words != count)
        return error_set(error, VIVO_ERROR_USAGE,
                         "%s has %u branch%s; give one side for each, or one for all", line->place,
                         count, count == 1 ? "" : "es");
    return forced->len > 0 ||
           error_set(error, VIVO_ERROR_USAGE, "`any` alone forces nothing at %s", line->place);
}

static bool force_comparisons(GArray *forced, const CheckLine *line, GError **error)
{
    for (unsigned i = 0; i < line->checks->len; i++) {
        const Check *check = line->checks->pdata[i];
        if (check->kind == CHECK_COMPARISON)
            add_forced(forced, check->index, CHECK_FORCE_EQUAL);
    }
    return forced->len > 0 ||
           error_set(error, VIVO_ERROR_USAGE,
                     "%s compares no two computed values; force it with `true` or `false`",
                     line->place);
}

GArray *check_line_force(const CheckLine *line, const char *words, GError **error)
{
    static const char *const sides[] = {"true", "false", "any", NULL};
    g_autofree char *trimmed = g_strstrip(g_strdup(words));
    g_autoptr(GArray) forced = g_array_new(false, false, sizeof(ForcedCheck));
    if (g_str_equal(trimmed, "equal"))
        return force_comparisons(forced, line, error) ? g_steal_pointer(&forced) : NULL;
    g_auto(GStrv) list = g_regex_split_simple("\\s+", trimmed, G_REGEX_RAW, 0);
    bool are_sides = list[0] != NULL;
    for (char **word = list; *word; word++)
        are_sides &= g_strv_contains(sides, *word);
    if (!are_sides) {
        error_set(error, VIVO_ERROR_USAGE, "\"%s\" is no side of %s; use true, false, any or equal",
                  trimmed, line->place);
        return NULL;
    }
    return force_branches(forced, line, list, error) ? g_steal_pointer(&forced) : NULL;
}

char *check_place(const Program *program, const Check *check)
{
    return g_strdup_printf("%s:%u", program_check_function(program, check)->file, check->line);
}
