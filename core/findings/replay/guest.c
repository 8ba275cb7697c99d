#include "core/findings/replay/guest.h"

#include <string.h>

#include "core/report/report_object.h"
#include "core/tagging/words.h"
#include "plugins/wire/unit.h"

/* A shorter stack has overflowed by one large frame. */
#define RECURSION_FRAMES_MIN 32

static bool is_deliberate_stop(const Report *report)
{
    return report->class == CRASH_ASSERTION || g_str_equal(report->kind, "ABRT") ||
           g_str_equal(report->kind, "ILL") || g_str_equal(report->kind, "TRAP");
}

/* Whether the outermost library function on the stack is one of C++, whose caller can catch. */
static bool has_cxx_entry(const Program *program, const Report *report)
{
    for (guint i = report->stack->len; i-- > 0;) {
        const Frame *frame = report->stack->pdata[i];
        if (frame->owner != FRAME_LIBRARY)
            continue;
        const Function *entry = program_find_in(program, frame->qualified_name, frame->file);
        return entry && function_is_mangled(entry);
    }
    return false;
}

/* That is how a C++ library returns an error. One that the standard library throws was not meant.
 */
static bool is_uncaught_error(const Point *point, const Report *report)
{
    for (guint i = 0; is_deliberate_stop(report) && i + 1 < report->stack->len; i++) {
        const Frame *frame = report->stack->pdata[i];
        const Frame *thrower = report->stack->pdata[i + 1];
        if (g_strcmp0(frame->function, "__cxa_throw") == 0 ||
            g_strcmp0(frame->function, "__cxa_rethrow") == 0)
            return thrower->owner == FRAME_LIBRARY &&
                   has_cxx_entry(target_program(point->target), report);
    }
    return false;
}

static bool has_library_frame(const Report *report)
{
    for (guint i = 0; i < report->stack->len; i++) {
        if (((const Frame *)report->stack->pdata[i])->owner == FRAME_LIBRARY)
            return true;
    }
    return false;
}

/* The frame slots that were NULL in some call of the hosts' own. */
static uint32_t slots_ever_null(const Survey *survey, const Function *function)
{
    const GPtrArray *samples = survey_samples(survey, function->index);
    uint32_t slots = 0;
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = samples->pdata[i];
        for (size_t slot = 0; slot < 32; slot++) {
            uint64_t pointer = 1;
            if (slot * VIVO_FRAME_ALIGN + sizeof pointer <= sample->frame_size)
                memcpy(&pointer, sample->frame + slot * VIVO_FRAME_ALIGN, sizeof pointer);
            if (!pointer)
                slots |= 1U << slot;
        }
    }
    return slots;
}

/* By itself, or by a call that is meant to free. */
static bool host_has_freed(const Report *report)
{
    const Frame *called = NULL;
    for (guint i = 0; i < report->freed->len; i++) {
        const Frame *frame = report->freed->pdata[i];
        if (frame->owner == FRAME_HOST)
            return !called || words_of_function(called->function) & VERB_MANAGE;
        if (frame->owner == FRAME_LIBRARY)
            called = frame;
    }
    return false;
}

const char *guest_mistake(const Point *point, const ExecResult *result, const Report *report)
{
    const HostState *host = &result->host;
    /* A test's path for errors has seldom been run. */
    if (host->passed_freed && host_has_freed(report))
        return "passes an object that it has freed";
    /* An object that a failed call has left freed or too short is the library's doing. */
    const Function *called = program_find_id(target_program(point->target), host->function);
    if (!called || report->class == CRASH_MEMORY)
        return NULL;
    if (host->null_parameters & ~slots_ever_null(target_survey(point->target), called))
        return "passes NULL where none of its own calls did";
    /* The library must be able to clean up after a failed call. No other use of it is allowed. */
    if (host->call_failed && !(words_of_function(called->name) & VERB_MANAGE))
        return "goes on after the call has failed";
    return NULL;
}

static bool has_sized_call_on_top(const Report *report)
{
    static const char *const calls[] = {"read", "recv", "write", "memcpy", "memmove", "memset"};
    const Frame *top = report->stack->pdata[0];
    for (size_t i = 0; top->owner == FRAME_FOREIGN && top->function && i < G_N_ELEMENTS(calls);
         i++) {
        if (g_str_has_suffix(top->function, calls[i]))
            return true;
    }
    return false;
}

/* Where the stack happened to end says nothing of who has filled it. */
static bool has_recursion_of_host(const Report *report)
{
    for (guint i = report->stack->len / 2; i < report->stack->len; i++) {
        if (((const Frame *)report->stack->pdata[i])->owner == FRAME_LIBRARY)
            return false;
    }
    return true;
}

bool guest_has_crashed(const Report *report)
{
    if (report->class == CRASH_RECURSION && report->stack->len >= RECURSION_FRAMES_MIN)
        return has_recursion_of_host(report);
    const Frame *place = report_place(report);
    if (!place || place->owner != FRAME_HOST)
        return false;
    g_autoptr(CrashObject) object = report_object(report);
    bool is_librarys = object->maker && object->maker->owner == FRAME_LIBRARY;
    return !(is_librarys && has_library_frame(report) && report_is_out_of_bounds(report) &&
             has_sized_call_on_top(report));
}

bool guest_failure_is_ordinary(const Point *point, const ExecResult *result, const Report *report)
{
    if (is_uncaught_error(point, report))
        return true;
    if (point->until != POINT_UNTIL_LAST_USE && !arg_spec_is_input(point->spec))
        return false;
    const Frame *place = report_place(report);
    if (!place || report->class == CRASH_LEAK)
        return false;
    if (place->owner == FRAME_HOST && is_deliberate_stop(report))
        return true;
    if (result->host.role != HOST_ROLE_GUEST)
        return false;
    return !has_library_frame(report) || guest_mistake(point, result, report) != NULL;
}
