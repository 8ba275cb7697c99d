/* Tells a loop that has run away from work that only takes more time or memory than is allowed. */
#include "core/findings/analysis/evidence.h"

#include "core/args/lang/values.h"

/* More data may well justify the time, if the work grows with its square. */
#define SMALL_INPUT_BYTES 4096
/* A few bytes can ask for a huge picture, but that needs memory too. */
#define SMALL_MEMORY_BYTES (8 << 20)

static size_t count_fuzzed_bytes(const ArgValues *values)
{
    size_t bytes = 0;
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (value.fuzzed)
            bytes += value.size;
    }
    return bytes;
}

static bool is_in_loop_of_library(const AnalysisState *state)
{
    const Program *program = replay_setup_program(state->setup);
    const Frame *place = report_place(state->input->report);
    const Function *function = place ? frame_function(place, program) : NULL;
    return function && function->is_library && program_has_loop(program, function->index);
}

static bool hangs_with_little_memory(const AnalysisState *state)
{
    g_autoptr(Point) point =
        point_with_bypasses(state->setup->point, state->setup->point->bypasses);
    point->memory_limit = SMALL_MEMORY_BYTES;
    ReplaySetup setup = *state->setup; /* it only borrows */
    setup.point = point;
    g_autoptr(ReplayRun) run = replay_setup_run(&setup, state->values, NULL);
    return run && run->report && run->report->class == CRASH_HANG;
}

bool evidence_weigh_limits(EvidenceTotal *total)
{
    const AnalysisState *state = total->state;
    if (state->input->report->class == CRASH_EXHAUSTION) {
        evidence_add(total, LEANING_UNCLEAR, 0,
                     "it only asks for more memory than the limit, which the data may justify");
        return true;
    }
    if (state->input->report->class != CRASH_HANG)
        return false;
    if (state->setup && !total->needs_number && is_in_loop_of_library(state) &&
        count_fuzzed_bytes(state->values) <= SMALL_INPUT_BYTES && hangs_with_little_memory(state)) {
        evidence_add(total, LEANING_BUG, WEAK,
                     "a loop runs on and on with little input and little memory, so it has likely "
                     "lost its way");
        return false;
    }
    evidence_add(total, LEANING_UNCLEAR, 0,
                 "it only takes more time than the limit, which the input may justify");
    return true;
}
