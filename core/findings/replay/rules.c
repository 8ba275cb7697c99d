#include "core/findings/replay/rules.h"

#include "core/args/failing.h"
#include "core/args/lang/spec.h"
#include "core/base/hash.h"
#include "core/base/strings.h"
#include "core/base/syntax.h"

#include <string.h>

Rules *rules_new(const char *fuzz, const char *const *require, ConfigUntil until)
{
    Rules *rules = g_new0(Rules, 1);
    rules->fuzz = g_strdup(fuzz ? fuzz : "");
    rules->require = require ? g_strdupv((char **)require) : g_new0(char *, 1);
    rules->until = until;
    return rules;
}

Rules *rules_copy(const Rules *rules)
{
    Rules *copy = rules_new(rules->fuzz, (const char *const *)rules->require, rules->until);
    copy->fails_allocations = rules->fails_allocations;
    return copy;
}

Rules *rules_of_config(const Config *config, const char *point)
{
    const ConfigPoint *section = config_find_point(config, point);
    if (!section)
        return NULL;
    g_autofree const char **require = g_new0(const char *, section->require.count + 1);
    for (size_t i = 0; i < section->require.count; i++)
        require[i] = section->require.items[i].text;
    Rules *rules = rules_new(section->fuzz.text, require, section->until);
    rules->fails_allocations = section->faults == CONFIG_FAULTS_ALLOCATIONS;
    return rules;
}

Rules *rules_with(const Rules *rules, const char *constraint)
{
    Rules *more = rules_copy(rules);
    strings_append(&more->require, constraint);
    return more;
}

void rules_free(Rules *rules)
{
    if (!rules)
        return;
    g_free(rules->fuzz);
    g_strfreev(rules->require);
    g_free(rules);
}

uint64_t rules_hash(const Rules *rules)
{
    g_autofree char *require = g_strjoinv("\n", rules->require);
    g_autofree char *text = g_strdup_printf("%d\n%s\n%s", rules->until.kind, rules->fuzz, require);
    return hash_text(text) + rules->fails_allocations;
}

ArgSpec *rules_compile(const Rules *rules, const Signature *signature, GError **error)
{
    if (g_str_equal(rules->fuzz, FINDING_FUZZES_NOTHING))
        return arg_spec_new_empty(signature);
    ArgSpec *spec =
        arg_spec_compile_text(signature, rules->fuzz, (const char *const *)rules->require, error);
    if (spec)
        arg_spec_set_fails_allocations(spec, rules->fails_allocations);
    return spec;
}

/* The next word at or after `*at` that is not a member's name; its length, or 0 at the end. */
static size_t next_variable(const char *text, size_t *at)
{
    for (;;) {
        *at += strcspn(text + *at, SYNTAX_NAME_CHARACTERS);
        size_t length = strspn(text + *at, SYNTAX_NAME_CHARACTERS);
        bool member = (*at > 0 && text[*at - 1] == '.') ||
                      (*at > 1 && text[*at - 2] == '-' && text[*at - 1] == '>');
        if (!length || !member)
            return length;
        *at += length;
    }
}

static bool is_word(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && memcmp(word, name, length) == 0;
}

bool expression_mentions(const char *text, const char *name)
{
    size_t length;
    for (size_t at = 0; (length = next_variable(text, &at)); at += length) {
        if (is_word(text + at, length, name))
            return true;
    }
    return false;
}

bool expression_has_only(const char *text, char **names)
{
    static const char *const keywords[] = {"char",     "short", "int", "long",
                                           "unsigned", "void",  NULL};
    size_t length;
    for (size_t at = 0; (length = next_variable(text, &at)); at += length) {
        g_autofree char *word = g_strndup(text + at, length);
        bool is_variable = g_ascii_islower(*word) && text[at + length] != '(' &&
                           !g_str_has_suffix(word, "_t") && !g_strv_contains(keywords, word);
        if (is_variable && !g_strv_contains((const char *const *)names, word))
            return false;
    }
    return true;
}

bool signature_has_parameter(const Signature *signature, const char *name)
{
    for (size_t i = 0; i < signature->n_params; i++) {
        if (g_str_equal(signature->params[i].name, name))
            return true;
    }
    return false;
}

/* Names that are on one side only pair up in order, which also sees past an added parameter. */
static const char *renamed_to(char **before, const Signature *now, size_t position)
{
    if (signature_has_parameter(now, before[position]))
        return before[position];
    if (position < now->n_params &&
        !g_strv_contains((const char *const *)before, now->params[position].name))
        return now->params[position].name;
    size_t gone_earlier = 0;
    for (size_t i = 0; i < position; i++) {
        if (!signature_has_parameter(now, before[i]))
            gone_earlier++;
    }
    size_t new_earlier = 0;
    for (size_t i = 0; i < now->n_params; i++) {
        if (g_strv_contains((const char *const *)before, now->params[i].name))
            continue;
        if (new_earlier == gone_earlier)
            return now->params[i].name;
        new_earlier++;
    }
    return before[position];
}

static char *rename_parameters(const char *text, char **before, const Signature *now)
{
    GString *renamed = g_string_new(NULL);
    size_t copied = 0, length;
    for (size_t at = 0; (length = next_variable(text, &at)); at += length) {
        for (size_t i = 0; before[i] && text[at + length] != '('; i++) {
            if (!is_word(text + at, length, before[i]))
                continue;
            g_string_append_len(renamed, text + copied, (gssize)(at - copied));
            g_string_append(renamed, renamed_to(before, now, i));
            copied = at + length;
            break;
        }
    }
    return g_string_free(g_string_append(renamed, text + copied), false);
}

/* Whether compiling fails, and if so where. */
static bool find_fault(const Signature *signature, const char *fuzz, const char *constraint,
                       ArgPlace *place)
{
    ArgLine line = {.text = constraint};
    ArgSource source = {.fuzz.text = fuzz, .require = &line, .n_require = constraint != NULL};
    g_autoptr(ArgSpec) spec = arg_spec_compile(signature, &source, place, NULL);
    return !spec;
}

static Rules *drop_what_is_gone(const Rules *rules, const Signature *signature)
{
    ArgPlace place;
    g_auto(GStrv) paths = arg_split_paths(rules->fuzz);
    g_autoptr(GString) fuzz = g_string_new(NULL);
    for (char **path = paths; *path; path++) {
        if (!find_fault(signature, *path, NULL, &place))
            g_string_append_printf(fuzz, "%s%s", fuzz->len ? ", " : "", *path);
    }
    Rules *kept = rules_new(fuzz->str, NULL, rules->until);
    kept->fails_allocations = rules->fails_allocations;
    for (char **line = rules->require; *line; line++) {
        g_auto(GStrv) terms = arg_split_constraints(*line);
        for (char **term = terms; *term; term++) {
            if (!find_fault(signature, fuzz->str, *term, &place) || place.require < 0)
                strings_append(&kept->require, *term);
        }
    }
    return kept;
}

Rules *rules_adapt(const FindingInput *input, const Signature *signature)
{
    g_autoptr(Rules) rules =
        rules_new(input->fuzz, (const char *const *)input->require, input->until);
    rules->fails_allocations = args_failing_allocation(finding_input_values(input)) != 0;
    g_free(rules->fuzz);
    rules->fuzz = rename_parameters(input->fuzz, input->parameters, signature);
    for (size_t i = 0; rules->require[i]; i++) {
        g_free(rules->require[i]);
        rules->require[i] = rename_parameters(input->require[i], input->parameters, signature);
    }
    g_autoptr(ArgSpec) spec = rules_compile(rules, signature, NULL);
    return spec ? g_steal_pointer(&rules) : drop_what_is_gone(rules, signature);
}
