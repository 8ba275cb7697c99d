/* A report is stored as its text, so that must give the same report, and the same finding. */
#include "core/findings/record/group.h"
#include "tests/fuzz/probes.h"
#include "tests/support/program_model.h"

static void assert_frames_whole(const GPtrArray *stack)
{
    g_assert_cmpuint(stack->len, <=, REPORT_MAX_FRAMES);
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        g_assert_true(frame->owner == FRAME_FOREIGN || (frame->function && frame->file));
        g_free(frame_format(frame));
    }
}

static void assert_stable(const Report *report)
{
    g_assert_true(report->kind[0] && report->start <= strlen(report->text));
    assert_frames_whole(report->stack);
    assert_frames_whole(report->allocated);
    assert_frames_whole(report->freed);
    g_autoptr(Report) again = report_parse(report->text, strlen(report->text));
    g_autofree char *id = group_id(report, "point"), *id_again = group_id(again, "point");
    g_assert_cmpstr(id, ==, id_again);
    g_assert_true(group_same_crash(report, again, NULL));
    g_assert_true(group_same_kind(report, again));
}

void probe_report(const char *data, size_t size)
{
    g_autoptr(Report) report = report_parse(data, size);
    assert_stable(report);

    g_autoptr(GBytes) nothing = g_bytes_new_static("", 0);
    g_autoptr(Program) program = program_parse(nothing, NULL);
    g_autoptr(Symbolizer) symbolizer = symbolizer_new(program);
    g_autoptr(Report) written = report_symbolize(report->text, program, symbolizer);
    assert_stable(written);
    g_assert_true(group_same_bug(report, written) == group_same_bug(written, report));
}
