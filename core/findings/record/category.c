#include "core/findings/record/category.h"

#include "core/findings/record/finding.h"

static bool runs_in_test(const Report *report)
{
    for (guint i = 0; i < report->stack->len; i++) {
        const Frame *frame = report->stack->pdata[i];
        if (frame->owner == FRAME_HOST && program_file_is_test(frame->file))
            return true;
    }
    return false;
}

bool category_is_proven_bug(const Finding *finding, Leaning leaning)
{
    const FindingInput *proving = finding_proving_input(finding);
    return proving && !(leaning == LEANING_MISUSE && runs_in_test(proving->report));
}

FindingCategory category_of(const Finding *finding)
{
    const FindingInput *best = finding_best_input(finding);
    if (best->in_host)
        return CATEGORY_HOST_CODE;
    if (best->invented)
        return CATEGORY_INVENTED;
    if (category_is_proven_bug(finding, best->leaning))
        return CATEGORY_BUG;
    if (best->leaning == LEANING_MISUSE)
        return CATEGORY_MISUSE;
    if (best->leaning == LEANING_BUG)
        return CATEGORY_BUG;
    if (best->report->class == CRASH_EXHAUSTION || best->report->class == CRASH_HANG)
        return CATEGORY_LIMIT;
    return CATEGORY_UNCLEAR;
}

const char *category_name(FindingCategory category)
{
    switch (category) {
    case CATEGORY_BUG:
        return "bug";
    case CATEGORY_LIMIT:
        return "limit";
    case CATEGORY_HOST_CODE:
        return "host-code";
    case CATEGORY_INVENTED:
        return "invented";
    case CATEGORY_MISUSE:
        return "misuse";
    default:
        return "unclear";
    }
}
