#include "core/findings/replay/constraint_checker.h"

#include "core/args/lang/spec.h"
#include "core/args/lang/values.h"
#include "core/base/syntax.h"

#include <string.h>

static char *broken_term(const ConstraintChecker *checker, const ArgValues *host,
                         const ArgValues *values)
{
    ArgLine broken;
    return args_check(checker->spec, host, values, &broken) ? NULL : g_strdup(broken.text);
}

char *constraint_check_values(const ConstraintChecker *checker, const char *call,
                              const ArgValues *host, const ArgValues *values)
{
    const GPtrArray *calls = checker->recording ? checker->recording->calls : NULL;
    for (guint i = 0; calls && i < calls->len; i++) {
        const HostCall *recorded = calls->pdata[i];
        if (g_strcmp0(recorded->key, call) == 0)
            return broken_term(checker, host_call_values(recorded), values);
    }
    char *broken = broken_term(checker, host, values);
    if (broken || !calls)
        return broken;
    /* Its own call is unknown, so it is out only if it would be at any call. */
    for (guint i = 0; i < calls->len; i++) {
        const HostCall *recorded = calls->pdata[i];
        g_free(broken);
        broken = broken_term(checker, host_call_values(recorded), values);
        if (!broken)
            break;
    }
    return broken;
}

/* `(*p)->a[*].b` as `p.a.b.`, so that a part of a path begins with the whole. */
static char *path_outline(const char *path)
{
    GString *outline = g_string_new(NULL);
    for (const char *at = path; *(at += strcspn(at, SYNTAX_NAME_CHARACTERS));) {
        size_t length = strspn(at, SYNTAX_NAME_CHARACTERS);
        g_string_append_printf(outline, "%.*s.", (int)length, at);
        at += length;
    }
    return g_string_free(outline, false);
}

static bool is_listed(const char *fuzz, const char *name)
{
    g_autofree char *part = path_outline(name);
    g_auto(GStrv) paths = arg_split_paths(fuzz);
    for (char **path = paths; *path; path++) {
        g_autofree char *whole = path_outline(*path);
        if (g_str_has_prefix(part, whole) || g_str_has_prefix(whole, part))
            return true;
    }
    return false;
}

static bool changes_unlisted_value(const ConstraintChecker *checker, const FindingInput *input)
{
    const ArgValues *values = finding_input_values(input);
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i), own;
        if (!value.fuzzed || !is_listed(input->fuzz, value.name) ||
            is_listed(checker->rules->fuzz, value.name))
            continue;
        bool renamed = value.param >= g_strv_length(input->parameters) ||
                       !signature_has_parameter(checker->signature, input->parameters[value.param]);
        if (!renamed && arg_values_find(finding_input_host_values(input), value.name, &own) &&
            !arg_value_equal(&value, &own))
            return true;
    }
    return false;
}

char *constraint_check_input(const ConstraintChecker *checker, const FindingInput *input)
{
    if (input->after_return && input->until.kind != CONFIG_UNTIL_RETURN &&
        checker->rules->until.kind == CONFIG_UNTIL_RETURN)
        return g_strdup("until = return");
    if (input->report->failed.number && !checker->rules->fails_allocations)
        return g_strdup("faults = none");
    if (changes_unlisted_value(checker, input))
        return g_strdup_printf("fuzz = %s", checker->rules->fuzz);
    return constraint_check_values(checker, input->call, finding_input_host_values(input),
                                   finding_input_values(input));
}

bool constraint_check_finding_stays(const ConstraintChecker *checker, const char *point,
                                    const Finding *finding)
{
    if (finding->proven)
        return true;
    for (guint i = 0; i < finding->inputs->len; i++) {
        const FindingInput *input = finding->inputs->pdata[i];
        g_autofree char *broken = NULL;
        if (g_str_equal(input->point, point))
            broken = constraint_check_input(checker, input);
        else
            broken = g_strdup(input->excluded_by);
        if (!input->gone && !broken)
            return true;
    }
    return false;
}
