#include "core/tagging/input_choice.h"

/* A further program must add this share of the first one's blocks. */
#define LEAST_OF_FIRST 0.02

/* A tool is built to take any file, and a test to take its own. */
#define TEST_WORTH 0.7

static double count_new_blocks(const Program *program, const GPtrArray *readers, uint32_t entry,
                               bool *covered)
{
    double blocks = 0;
    for (guint i = 0; i < readers->len; i++) {
        const InputReader *reader = readers->pdata[i];
        for (guint j = 0; reader->main == entry && j < reader->functions->len; j++) {
            uint32_t function = g_array_index(reader->functions, uint32_t, j);
            if (!covered[function])
                blocks += program_function(program, function)->n_blocks;
            covered[function] = true;
        }
    }
    return blocks;
}

static double worth_of(const Program *program, const GPtrArray *readers, const Function *entry,
                       const bool *covered)
{
    g_autofree bool *copy = g_memdup2(covered, program_n_functions(program) * sizeof *covered);
    double blocks = count_new_blocks(program, readers, entry->index, copy);
    return program_file_is_test(entry->file) ? blocks * TEST_WORTH : blocks;
}

static GPtrArray *list_programs(const Program *program, const GPtrArray *readers)
{
    GPtrArray *entries = g_ptr_array_new();
    for (guint i = 0; i < readers->len; i++) {
        const InputReader *reader = readers->pdata[i];
        const Function *entry = program_function(program, reader->main);
        if (!entry->exempt && !g_ptr_array_find(entries, entry, NULL))
            g_ptr_array_add(entries, (void *)entry);
    }
    return entries;
}

GPtrArray *input_choice_programs(const Program *program, const Survey *survey, guint *n_distinct)
{
    const GPtrArray *readers = survey_readers(survey);
    g_autoptr(GPtrArray) left = list_programs(program, readers);
    g_autofree bool *covered = g_new0(bool, program_n_functions(program));
    GPtrArray *chosen = g_ptr_array_new();
    double least = 0;
    while (left->len > 0) {
        guint best = 0;
        double best_worth = 0;
        for (guint i = 0; i < left->len; i++) {
            double worth = worth_of(program, readers, left->pdata[i], covered);
            if (worth > best_worth) {
                best = i;
                best_worth = worth;
            }
        }
        if (best_worth <= least)
            break;
        if (chosen->len == 0)
            least = best_worth * LEAST_OF_FIRST;
        const Function *entry = g_ptr_array_steal_index(left, best);
        count_new_blocks(program, readers, entry->index, covered);
        g_ptr_array_add(chosen, (void *)entry);
    }
    *n_distinct = chosen->len;
    g_ptr_array_extend(chosen, left, NULL, NULL);
    return chosen;
}

bool input_choice_program_reads(const Survey *survey, const Function *entry)
{
    const GPtrArray *readers = survey_readers(survey);
    for (guint i = 0; i < readers->len; i++) {
        if (((const InputReader *)readers->pdata[i])->main == entry->index)
            return true;
    }
    return false;
}

bool input_choice_host_reads(const Survey *survey, const char *host)
{
    const GPtrArray *readers = survey_readers(survey);
    for (guint i = 0; i < readers->len; i++) {
        const InputReader *reader = readers->pdata[i];
        if (g_str_equal(survey_host(survey, reader->host)->name, host))
            return true;
    }
    return false;
}
