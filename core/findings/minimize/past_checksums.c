#include "core/findings/minimize/past_checksums.h"

#include "core/engine/checksum_repair.h"
#include "core/engine/checksum_search.h"
#include "core/store/checksums.h"

/* Returns whether there were any. */
static bool add_checksums(GArray **bypasses, const GArray *checksums, const Program *program)
{
    for (unsigned i = 0; checksums && i < checksums->len; i++) {
        Checksum checksum = g_array_index(checksums, Checksum, i);
        if (checksum.check >= program_n_checks(program))
            continue;
        g_autoptr(GArray) before = *bypasses;
        *bypasses = bypasses_with(before, (Bypass){checksum.check, CHECK_FORCE_EQUAL,
                                                   checksum.stored, .is_checksum = true});
    }
    return checksums && checksums->len > 0;
}

static bool add_own_checksums(GArray **bypasses, const ReplaySetup *setup,
                              const ArgValues *crashing)
{
    g_autoptr(Runner) runner =
        runner_new(setup->point, setup->call, ENGINE_AUTO, setup->task, NULL);
    g_autoptr(ExecResult) result = runner ? runner_run(runner, crashing, NULL) : NULL;
    bool has_found = false;
    while (result) {
        const Program *program = replay_setup_program(setup);
        g_autoptr(GArray) candidates =
            checksum_search_candidates(program, result->blocks, *bypasses);
        g_autoptr(GArray) found = checksum_search(runner, *bypasses, crashing, candidates);
        if (!add_checksums(bypasses, found, program))
            break;
        has_found = true;
    }
    return has_found;
}

GArray *past_checksums_list(Store *store, const ReplaySetup *setup, const ArgValues *crashing)
{
    const Program *program = replay_setup_program(setup);
    g_autoptr(GArray) bypasses = bypasses_without(setup->point->bypasses, PROGRAM_NONE);
    g_autoptr(GArray) known = checksums_list(store, program, NULL);
    bool has_any = add_checksums(&bypasses, known, program);
    if (!has_any && setup->crash->class != CRASH_HANG)
        has_any = add_own_checksums(&bypasses, setup, crashing);
    return has_any ? g_steal_pointer(&bypasses) : NULL;
}

ArgValues *past_checksums_repair(const ReplaySetup *setup, const GArray *bypasses,
                                 const ArgValues *values)
{
    g_autoptr(Runner) runner =
        runner_new(setup->point, setup->call, ENGINE_AUTO, setup->task, NULL);
    ArgValues *repaired =
        runner ? checksum_repair(runner, bypasses, values, REPAIR_THOROUGH) : NULL;
    return repaired ? repaired : arg_values_copy(values);
}
