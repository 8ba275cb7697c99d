#include "core/coverage/coverage.h"

#include "core/coverage/bypassed.h"
#include "core/coverage/internal.h"
#include "core/coverage/lines.h"

/* What holds for a block. For a line or a function, it is what holds for any of its blocks. */
typedef enum {
    FACT_HOST = 1,
    FACT_COVERED = 2,
    FACT_REACHABLE = 4,
    FACT_SHARED = 8, /* another point covers it */
    FACT_BYPASSED = 16,
} BlockFact;

static uint8_t *gather_facts(const Reach *reach, const char *point)
{
    const CoverageIndex *coverage_index = reach_coverage_index(reach);
    const PointCoverage *point_coverage = NULL;
    if (point)
        point_coverage = reach_point_coverage(reach, point);
    const uint8_t *marks = point_coverage ? point_coverage->marks : coverage_index->marks;
    uint8_t *facts = g_new0(uint8_t, coverage_index->graph->n_blocks + 1);
    if (point && !point_coverage)
        return facts;
    g_autofree bool *is_bypassed = reach_bypassed_blocks(reach, point);
    for (uint32_t block = 0; block < coverage_index->graph->n_blocks; block++) {
        bool covered = marks[block] & MARKS_COVERED;
        if (marks[block] & MARK_HOST)
            facts[block] |= FACT_HOST;
        if (is_bypassed[block] && !(marks[block] & MARK_HOST))
            facts[block] |= FACT_BYPASSED;
        else if (covered)
            facts[block] |= FACT_COVERED;
        if (coverage_index_is_within_reach(coverage_index, marks, block))
            facts[block] |= FACT_REACHABLE;
        uint32_t other_owners = coverage_index->owners[block] - covered;
        if (!point || other_owners > 0)
            facts[block] |= FACT_SHARED;
    }
    return facts;
}

static void count_one(CoverageCount *count, unsigned facts)
{
    bool host = facts & FACT_HOST, covered = facts & FACT_COVERED;
    count->host += host;
    count->gained += covered && !host;
    count->covered += covered;
    count->bypassed += !covered && facts & FACT_BYPASSED;
    count->reachable += (facts & FACT_REACHABLE) != 0;
    count->unique += covered && !(facts & FACT_SHARED);
    count->total++;
}

static CoverageCounts *part_of(Coverage *coverage, const Function *function)
{
    return function->is_library ? &coverage->library : &coverage->other;
}

static void count_function(Coverage *coverage, const Function *function, const uint8_t *facts)
{
    CoverageCounts *part = part_of(coverage, function);
    unsigned any = 0;
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        unsigned own = facts[function->first_block + i];
        count_one(&part->blocks, own);
        count_one(&coverage->all.blocks, own);
        any |= own;
    }
    count_one(&part->functions, any);
    count_one(&coverage->all.functions, any);
}

static void count_lines(Coverage *coverage, const Program *program, const GArray *lines,
                        const uint8_t *facts)
{
    for (unsigned first = 0, end; first < lines->len; first = end) {
        end = source_lines_next(lines, first);
        unsigned any = 0;
        for (unsigned i = first; i < end; i++)
            any |= facts[g_array_index(lines, SourceLine, i).block];
        const Block *block = program_block(program, g_array_index(lines, SourceLine, first).block);
        count_one(&part_of(coverage, program_function(program, block->function))->lines, any);
        count_one(&coverage->all.lines, any);
    }
}

Coverage coverage_measure(Reach *reach, const char *point)
{
    const Program *program = reach_program(reach);
    g_autofree uint8_t *facts = gather_facts(reach, point);
    Coverage coverage = {0};
    for (uint32_t i = 0; i < program_n_functions(program); i++)
        count_function(&coverage, program_function(program, i), facts);
    count_lines(&coverage, program, reach_source_lines(reach), facts);
    return coverage;
}
