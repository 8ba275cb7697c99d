#include "core/coverage/forced_blockers.h"

#include "core/coverage/bypassed.h"
#include "core/coverage/internal.h"
#include "core/program/blocks.h"

/* Of the points that come to the check, the one at which most mutants fail it; or NULL. */
static const char *choose_point(const Reach *reach, const Check *check, const char *only)
{
    const char *best = NULL;
    uint64_t most = 0;
    for (uint32_t i = 0; i < reach_point_count(reach); i++) {
        const char *name = reach_point_name(reach, i);
        if (only && !g_str_equal(name, only))
            continue;
        if (!(reach_point_coverage(reach, name)->marks[check->block] & MARKS_COVERED))
            continue;
        uint64_t failed = reach_checksum_counts(reach, check->index, name).failed;
        if (!best || failed > most) {
            best = name;
            most = failed;
        }
    }
    return best;
}

static void list_seeds(Blocker *blocker, const PointCoverage *coverage)
{
    for (unsigned i = 0; i < coverage->seed_paths->len; i++) {
        const SeedPath *seed_path = coverage->seed_paths->pdata[i];
        if (blocks_contain(seed_path->path, blocker->block))
            g_array_append_val(blocker->seeds, seed_path->id);
    }
}

/* Returns the most blocks that one of them hid. */
static uint32_t remove_branches(GPtrArray *blockers, const Blocker *forced)
{
    uint32_t hidden = 0;
    for (unsigned i = blockers->len; i-- > 0;) {
        const Blocker *other = blockers->pdata[i];
        if (other->kind != BLOCKER_BRANCH || other->block != forced->block ||
            other->line != forced->line)
            continue;
        hidden = MAX(hidden, other->hidden_blocks);
        g_ptr_array_remove_index(blockers, i);
    }
    return hidden;
}

static void describe_checksum(Blocker *blocker, const Reach *reach, const Bypass *bypass)
{
    ChecksumCounts counts = reach_checksum_counts(reach, bypass->check, blocker->point);
    blocker->mutants = counts.mutants;
    blocker->failing_mutants = counts.failed;
    blocker->hidden_blocks = (uint32_t)(checksum_failing_share(counts) *
                                        reach_point_coverage(reach, blocker->point)->reachable);
    if (bypass->action == CHECK_WATCH) {
        blocker->remedy = (Remedy){
            REMEDY_BYPASS, .reason = g_strdup("it is a checksum, and vivo.conf enforces it")};
        return;
    }
    if (counts.repaired + counts.unrepaired == 0) {
        blocker->remedy.reason = g_strdup("it is a checksum, and vivo bypasses it");
        return;
    }
    blocker->remedy.reason =
        g_strdup_printf("it is a checksum, and vivo bypasses it; kept inputs that failed it were "
                        "repaired %" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT " times",
                        counts.repaired, counts.repaired + counts.unrepaired);
}

void forced_blockers_add(GPtrArray *blockers, const Reach *reach, const char *point)
{
    const Program *program = reach_program(reach);
    const GArray *bypasses = reach_bypasses(reach);
    for (unsigned i = 0; i < bypasses->len; i++) {
        const Bypass *bypass = &g_array_index(bypasses, Bypass, i);
        const Check *check = program_check(program, bypass->check);
        const char *name = choose_point(reach, check, point);
        if (!name)
            continue;
        Blocker *blocker = blocker_new(bypass->is_checksum ? BLOCKER_CHECKSUM : BLOCKER_BYPASSED,
                                       program, check->block);
        blocker->line = check->line;
        blocker->point = g_strdup(name);
        blocker->remedy.kind = REMEDY_NONE;
        list_seeds(blocker, reach_point_coverage(reach, name));
        uint32_t still_hidden = remove_branches(blockers, blocker);
        if (bypass->is_checksum) {
            describe_checksum(blocker, reach, bypass);
        } else {
            blocker->hidden_blocks = reach_count_opened_by(reach, check->index);
            blocker->remedy.reason = g_strdup("vivo.conf forces it while fuzzing");
        }
        blocker->hidden_blocks = MAX(blocker->hidden_blocks, still_hidden);
        g_ptr_array_add(blockers, blocker);
    }
}
