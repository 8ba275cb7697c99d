#include "core/coverage/execution_set.h"

#include <string.h>

static ExecutionSet *execution_set_new_empty(const CoverageIndex *coverage_index)
{
    ExecutionSet *executions = g_new0(ExecutionSet, 1);
    executions->graph = coverage_index->graph;
    executions->seed_paths = g_ptr_array_new();
    executions->seeded_marks = g_new0(uint8_t, coverage_index->graph->n_blocks + 1);
    executions->marks = g_new0(uint8_t, coverage_index->graph->n_blocks + 1);
    executions->run = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    executions->entries = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    return executions;
}

static ExecutionSet *execution_set_complete(ExecutionSet *executions)
{
    for (uint32_t block = 0; block < executions->graph->n_blocks; block++) {
        executions->marks[block] |= executions->seeded_marks[block];
        if (executions->marks[block] & MARKS_STOP)
            g_array_append_val(executions->run, block);
    }
    return executions;
}

static void add_point_coverage(ExecutionSet *executions, const PointCoverage *point_coverage)
{
    g_ptr_array_extend(executions->seed_paths, point_coverage->seed_paths, NULL, NULL);
    g_array_append_val(executions->entries, point_coverage->entry);
    for (unsigned i = 0; i < point_coverage->host_path->len; i++)
        executions->marks[g_array_index(point_coverage->host_path, uint32_t, i)] |= MARK_ON_PATH;
}

ExecutionSet *execution_set_new(const Reach *reach, const char *point)
{
    const CoverageIndex *coverage_index = reach_coverage_index(reach);
    const PointCoverage *only = NULL;
    if (point)
        only = reach_point_coverage(reach, point);
    ExecutionSet *executions = execution_set_new_empty(coverage_index);
    if (point && !only)
        return executions;
    memcpy(executions->seeded_marks, only ? only->marks : coverage_index->marks,
           coverage_index->graph->n_blocks);
    for (unsigned i = 0; i < coverage_index->points->len; i++)
        if (!only || coverage_index->points->pdata[i] == only)
            add_point_coverage(executions, coverage_index->points->pdata[i]);
    return execution_set_complete(executions);
}

ExecutionSet *execution_set_new_path(const Reach *reach, const PointCoverage *point_coverage,
                                     const GArray *blocks)
{
    const CoverageIndex *coverage_index = reach_coverage_index(reach);
    const uint8_t *marks = point_coverage ? point_coverage->marks : coverage_index->marks;
    ExecutionSet *executions = execution_set_new_empty(coverage_index);
    executions->own.path = coverage_index_copy_blocks(coverage_index, blocks);
    g_ptr_array_add(executions->seed_paths, &executions->own);
    for (unsigned i = 0; i < executions->own.path->len; i++) {
        uint32_t block = g_array_index(executions->own.path, uint32_t, i);
        executions->seeded_marks[block] = MARK_SEEDED | (marks[block] & MARK_HOST);
    }
    return execution_set_complete(executions);
}

void execution_set_free(ExecutionSet *executions)
{
    if (!executions)
        return;
    g_clear_pointer(&executions->own.path, g_array_unref);
    g_array_unref(executions->entries);
    g_array_unref(executions->run);
    g_free(executions->marks);
    g_free(executions->seeded_marks);
    g_ptr_array_unref(executions->seed_paths);
    g_free(executions);
}
