#include "core/tagging/suggestion.h"

#include "core/args/lang/spec.h"
#include "core/base/strings.h"
#include "core/tagging/input_choice.h"
#include "core/tagging/passed.h"
#include "core/tagging/proposal.h"

static Suggestion *suggest_input_point(const Survey *survey, const Function *function)
{
    if (!input_choice_program_reads(survey, function))
        return NULL;
    const char *fuzz[] = {ARG_INPUT_NAME, NULL};
    const char *reasons[] = {
        "the program reads a file or its standard input, and then calls the library", NULL};
    Suggestion *suggestion = g_new(Suggestion, 1);
    *suggestion = (Suggestion){
        .fuzz = g_strdupv((char **)fuzz),
        .require = g_new0(char *, 1),
        .until = UNTIL_LAST_USE,
        .reasons = g_strdupv((char **)reasons),
        .merit = 1,
    };
    return suggestion;
}

static Suggestion *suggest(const Program *program, const Survey *survey, const Function *function,
                           bool automatic)
{
    const Signature *signature = function->exempt ? NULL : program_signature(program, function);
    if (!signature)
        return NULL;
    Suggestion *suggestion;
    if (g_str_equal(function->name, "main"))
        suggestion = suggest_input_point(survey, function);
    else
        suggestion = proposal_from_samples(program, function,
                                           survey_samples(survey, function->index), automatic);
    if (suggestion)
        suggestion->function = function;
    return suggestion;
}

Suggestion *suggestion_new(const Program *program, const Survey *survey, const Function *function)
{
    return suggest(program, survey, function, false);
}

Suggestion *suggestion_new_automatic(const Program *program, const Survey *survey,
                                     const Function *function)
{
    return suggest(program, survey, function, true);
}

void suggestion_free(Suggestion *suggestion)
{
    if (!suggestion)
        return;
    g_strfreev(suggestion->fuzz);
    g_strfreev(suggestion->require);
    g_strfreev(suggestion->driver);
    g_strfreev(suggestion->seeds);
    g_strfreev(suggestion->dictionaries);
    g_strfreev(suggestion->reasons);
    g_free(suggestion->doubt);
    g_free(suggestion->terminator);
    g_free(suggestion);
}

bool suggestion_add_terminator(Suggestion *suggestion)
{
    g_autofree char *constraint = g_steal_pointer(&suggestion->terminator);
    if (constraint)
        strings_append(&suggestion->require, constraint);
    return constraint != NULL;
}

void suggestion_write(const Suggestion *suggestion, ConfigEdit *edit, const char *name)
{
    g_autofree char *list = suggestion_fuzz_text(suggestion);
    g_autofree char *require = suggestion_require_text(suggestion);
    for (char **step = suggestion->driver; step && *step; step++)
        config_edit_push(edit, "point", name, "driver", *step);
    config_edit_set(edit, "point", name, "fuzz", list);
    if (require[0])
        config_edit_append(edit, "point", name, "require", require);
    if (suggestion->until)
        config_edit_set(edit, "point", name, "until", suggestion->until);
    for (char **path = suggestion->seeds; path && *path; path++)
        config_edit_append(edit, "point", name, "seeds", *path);
    for (char **path = suggestion->dictionaries; path && *path; path++)
        config_edit_append(edit, "point", name, "dictionary", *path);
}

char *suggestion_fuzz_text(const Suggestion *suggestion)
{
    return g_strjoinv(", ", suggestion->fuzz);
}

char *suggestion_require_text(const Suggestion *suggestion)
{
    return g_strjoinv(" && ", suggestion->require);
}

char *suggestion_describe_passed(const Survey *survey, const Function *function,
                                 const ArgPath *path)
{
    return passed_describe(survey_samples(survey, function->index), path);
}
