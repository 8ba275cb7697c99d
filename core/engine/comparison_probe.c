#include "core/engine/comparison_probe.h"

#include "core/args/lang/values.h"
#include "core/engine/engine_ops.h"
#include "core/engine/stored_value.h"

#define LOCATING_RUNS_MAX 48

GByteArray *comparison_probe_encode(const Runner *runner, const ArgValues *values)
{
    GBytes *input = arg_values_encode(runner->point->spec, host_call_values(runner->call), values);
    return input ? g_bytes_unref_to_array(input) : g_byte_array_new();
}

ArgValues *comparison_probe_decode(const Runner *runner, const GByteArray *input)
{
    return arg_values_decode(runner->point->spec, host_call_values(runner->call), input->data,
                             input->len);
}

bool comparison_probe_is_spent(const ComparisonProbe *probe)
{
    return probe->runs_left == 0 || probe->nanoseconds_left <= 0;
}

GArray *comparison_probe_run(ComparisonProbe *probe, const GByteArray *input)
{
    g_autoptr(ArgValues) values = NULL;
    if (!comparison_probe_is_spent(probe)) {
        probe->runs_left--;
        values = comparison_probe_decode(probe->runner, input);
    }
    CheckedRun checked = {probe->orders, .skips_coverage = true};
    g_autoptr(ExecResult) result =
        values ? runner_run_checked(probe->runner, values, checked, NULL) : NULL;
    if (values && !result)
        probe->runs_left = 0;
    if (!result)
        return g_array_new(false, false, sizeof(CheckComparison));
    probe->nanoseconds_left -= (int64_t)MIN(result->nanoseconds, (uint64_t)G_MAXINT64 / 2);
    return g_array_ref(result->comparisons);
}

const CheckComparison *comparison_log_find(const GArray *log, Occurrence occurrence)
{
    unsigned ordinal = 0;
    for (unsigned i = 0; i < log->len; i++) {
        const CheckComparison *comparison = &g_array_index(log, CheckComparison, i);
        if (comparison->check == occurrence.check && ordinal++ == occurrence.ordinal)
            return comparison;
    }
    return NULL;
}

GArray *comparison_log_occurrences(const GArray *log)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    GArray *occurrences = g_array_sized_new(false, false, sizeof(Occurrence), log->len);
    for (unsigned i = 0; i < log->len; i++) {
        uint32_t check = g_array_index(log, CheckComparison, i).check;
        Occurrence occurrence = {
            check, GPOINTER_TO_UINT(g_hash_table_lookup(counts, GUINT_TO_POINTER(check)))};
        g_hash_table_insert(counts, GUINT_TO_POINTER(check),
                            GUINT_TO_POINTER(occurrence.ordinal + 1));
        g_array_append_val(occurrences, occurrence);
    }
    return occurrences;
}

typedef struct {
    ComparisonProbe *probe;
    const GByteArray *input;
    Occurrence occurrence;
    const CheckComparison *seen;
    unsigned side;
    unsigned runs_left;
} Locator;

/* Overwrites a range with digits, which any field can take. If the operand stays as it was, it
 * depends on none of the range; else the halves are tried. The later half goes first, since a
 * program seldom minds what comes after the place that it has got to. */
static bool locate_in(Locator *locator, size_t start, size_t end, size_t *last)
{
    if (locator->runs_left == 0 || comparison_probe_is_spent(locator->probe))
        return false;
    locator->runs_left--;
    g_autoptr(GByteArray) changed = g_byte_array_new();
    g_byte_array_append(changed, locator->input->data, locator->input->len);
    for (size_t i = start; i < end; i++)
        changed->data[i] = changed->data[i] == '1' ? '2' : '1';
    g_autoptr(GArray) log = comparison_probe_run(locator->probe, changed);
    const CheckComparison *now = comparison_log_find(log, locator->occurrence);
    if (now && comparisons_agree(now, locator->seen, locator->side))
        return false;
    if (end - start == 1) {
        *last = start;
        return now && comparisons_agree(now, locator->seen, !locator->side);
    }
    size_t middle = start + (end - start) / 2;
    return locate_in(locator, middle, end, last) || locate_in(locator, start, middle, last);
}

bool comparison_probe_locate(ComparisonProbe *probe, const GByteArray *input, Occurrence occurrence,
                             const CheckComparison *seen, unsigned side, size_t *last)
{
    Locator locator = {probe, input, occurrence, seen, side, LOCATING_RUNS_MAX};
    return input->len > 0 && locate_in(&locator, 0, input->len, last);
}
