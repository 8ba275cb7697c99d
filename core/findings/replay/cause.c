#include "core/findings/replay/cause.h"

#include <string.h>

#include "core/args/lang/values.h"
#include "core/findings/record/group.h"
#include "core/findings/replay/helper.h"
#include "core/findings/replay/stretch.h"
#include "core/report/report_object.h"

/* Arithmetic that overflows and a loop that hangs are the function's own. */
static bool may_be_callers_fault(const Report *report)
{
    if (report->class == CRASH_SIGNAL)
        return !g_str_equal(report->kind, "FPE");
    return report->class == CRASH_MEMORY || report->class == CRASH_ASSERTION;
}

static FunctionText *read_function(const Frame *frame, const Target *target)
{
    const Function *function = frame_function(frame, target_program(target));
    return function ? function_text_read(function, target_tree(target)) : NULL;
}

static bool passes_blame_on(const Point *point, const Report *report, const Frame *frame,
                            const CrashObject *object)
{
    const Program *program = target_program(point->target);
    const Function *function = frame_function(frame, program);
    if (!function || function->index == point->function)
        return false;
    if (object->maker && g_str_equal(object->maker->function, frame->function))
        return false;
    /* A function's own static variable is named "function.variable". */
    const char *dot = object->name ? strrchr(object->name, '.') : NULL;
    FaultInFunction fault = {
        .line = frame->line,
        .is_read = g_strcmp0(report->access, "write") != 0,
        .global = dot ? dot + 1 : object->name,
    };
    g_autoptr(FunctionText) text = read_function(frame, point->target);
    return text && function_is_helper(program, function, text, &fault);
}

static guint find_cause(const Report *report, const Point *point)
{
    g_autoptr(CrashObject) object = report_object(report);
    const Frame *cause = report_place(report);
    guint index = 0;
    g_ptr_array_find(report->stack, cause, &index);
    if (!may_be_callers_fault(report))
        return index;
    for (guint i = index + 1; i < report->stack->len; i++) {
        const Frame *caller = report->stack->pdata[i];
        if (caller->owner == FRAME_FOREIGN)
            continue;
        if (caller->owner != cause->owner || !passes_blame_on(point, report, cause, object))
            break;
        cause = caller;
        index = i;
    }
    return index;
}

/* Whichever line reads behind a string, the fault is in the one that has stepped over its NUL. */
static bool reads_behind_string(const Report *report, const ArgValues *values)
{
    g_autoptr(CrashObject) object = report_object(report);
    if (object->kind != OBJECT_ARGUMENT || object->is_before ||
        g_strcmp0(report->access, "read") != 0)
        return false;
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (value.kind == ARG_STRING && value.size + value.width == object->size)
            return true;
    }
    return false;
}

void cause_note(Report **report, const Point *point, const ArgValues *values)
{
    if (!report_place(*report))
        return;
    guint index = find_cause(*report, point);
    const Frame *cause = (*report)->stack->pdata[index];
    g_autoptr(FunctionText) text = read_function(cause, point->target);
    CauseSite site = text ? stretch_find_site(text, cause) : (CauseSite){0};
    if (reads_behind_string(*report, values))
        site.stretch = 0;
    report_note_cause(report, index, &site);
}

bool cause_has_moved(const Report *known, const Report *seen, const Target *target)
{
    if (!group_goes_by_stretch(known, seen))
        return false;
    g_autoptr(FunctionText) text = read_function(seen->cause, target);
    return text && stretch_lies_elsewhere(text, &known->site, &seen->site);
}
