#include "core/findings/analysis/crash_boundary.h"

/* Steps grow by this fraction of the distance, slowly enough not to leap a red zone. */
#define STEP_DIVISOR 16
/* Huge numbers may make slow runs, and on the side without a known crash there may be none. */
#define FAR_SIDE_US (2 * G_USEC_PER_SEC)

/* One number of the crashing values, which is varied while the others stay. */
typedef struct {
    CrashTester *tester;
    const ArgValues *values;
    ArgValue crashing, own;
} VariedNumber;

static ArgValues *with_length(const VariedNumber *varied, size_t count)
{
    const ArgValue *source = varied->own.size ? &varied->own : &varied->crashing;
    size_t size = count * varied->crashing.width;
    g_autofree uint8_t *bytes = g_malloc0(size + 1);
    for (size_t i = 0; i < size && source->size; i++)
        bytes[i] = source->data[i % source->size];
    return arg_values_with_bytes(varied->values, varied->crashing.name, bytes, size);
}

/* NULL where the constraints do not allow the number. */
static ArgValues *values_at(const VariedNumber *varied, WideInt number)
{
    const char *name = varied->crashing.name;
    g_autoptr(ArgValues) edited = NULL;
    if (scalar_is_integer(&varied->crashing))
        edited = arg_values_with_integer(varied->values, name, (int64_t)number);
    else
        edited = with_length(varied, (size_t)number);
    g_autoptr(ArgValues) values = replay_setup_conform(crash_tester_setup(varied->tester), edited);
    ArgValue value;
    bool kept = values && arg_values_find(values, name, &value) && value_measure(&value) == number;
    return kept ? g_steal_pointer(&values) : NULL;
}

static bool crashes_at(const VariedNumber *varied, WideInt number)
{
    g_autoptr(ArgValues) values = values_at(varied, number);
    return values && crash_tester_crashes(varied->tester, values);
}

static LastGoodValue scan(const VariedNumber *varied, WideInt limit, int64_t deadline)
{
    WideInt start = value_measure(&varied->own);
    WideInt direction = limit > start ? 1 : -1;
    WideInt reach = (limit - start) * direction;
    WideInt good = 0; /* distances from the start */
    WideInt bad = 0;
    while (!bad && good < reach && !crash_tester_spent(varied->tester) &&
           g_get_monotonic_time() < deadline) {
        WideInt distance = MIN(good + 1 + good / STEP_DIVISOR, reach);
        if (crashes_at(varied, start + direction * distance))
            bad = distance;
        else if (!crash_tester_spent(varied->tester))
            good = distance;
    }
    while (bad - good > 1) {
        WideInt middle = good + (bad - good) / 2;
        bool crashes = crashes_at(varied, start + direction * middle);
        if (crash_tester_spent(varied->tester))
            break;
        if (crashes)
            bad = middle;
        else
            good = middle;
    }
    return (LastGoodValue){bad > 0, start + direction * good};
}

static bool passes_at(const VariedNumber *varied, WideInt number)
{
    g_autoptr(ArgValues) values = values_at(varied, number);
    return values && !crash_tester_crashes(varied->tester, values);
}

static bool is_isolated(const VariedNumber *varied)
{
    WideInt crash = value_measure(&varied->crashing);
    return crash > scalar_min(&varied->crashing) && crash < scalar_max(&varied->crashing) &&
           passes_at(varied, crash - 1) && passes_at(varied, crash + 1) &&
           !crash_tester_spent(varied->tester);
}

bool crash_is_isolated(CrashTester *tester, const ArgValues *values, const char *name)
{
    VariedNumber varied = {.tester = tester, .values = values};
    return arg_values_find(values, name, &varied.crashing) && is_isolated(&varied);
}

/* Data that is cut in the middle of some token crashes at that length and not at others. A least or
 * a greatest length is a contract only if the lengths beyond it crash too. */
static bool holds_beyond(const VariedNumber *varied, WideInt good, WideInt crash)
{
    WideInt far = crash < good ? 1 : crash;
    WideInt probes[] = {far, (far + good) / 2, (far + 3 * good) / 4};
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++) {
        if (probes[i] != good && !crashes_at(varied, probes[i]))
            return false;
    }
    return true;
}

CrashBoundary crash_boundary_find(CrashTester *tester, const ArgValues *values, const char *name)
{
    CrashBoundary boundary = {0};
    VariedNumber varied = {.tester = tester, .values = values};
    if (!arg_values_find(values, name, &varied.crashing) ||
        !arg_values_find(replay_setup_host_values(crash_tester_setup(tester)), name, &varied.own))
        return boundary;
    WideInt crash = value_measure(&varied.crashing);
    bool above = crash > value_measure(&varied.own);
    if (above)
        boundary.high = scan(&varied, crash, G_MAXINT64);
    else
        boundary.low = scan(&varied, crash, G_MAXINT64);
    if (!scalar_is_integer(&varied.crashing)) {
        LastGoodValue *side = above ? &boundary.high : &boundary.low;
        side->found = side->found && holds_beyond(&varied, side->good, crash);
        return boundary;
    }

    WideInt min = scalar_min(&varied.crashing), max = scalar_max(&varied.crashing);
    boundary.isolated = is_isolated(&varied);
    int64_t deadline = g_get_monotonic_time() + FAR_SIDE_US;
    if (above)
        boundary.low = scan(&varied, min, deadline);
    else
        boundary.high = scan(&varied, max, deadline);
    return boundary;
}

static bool acts_as_length(const GPtrArray *seeds, const ArgValue *length, const ArgValue *buffer)
{
    bool exact = true;
    for (guint i = 0; i < seeds->len; i++) {
        const ArgValues *host = g_bytes_get_data(seeds->pdata[i], NULL);
        ArgValue own_length, own_buffer;
        if (!arg_values_find(host, length->name, &own_length) ||
            !arg_values_find(host, buffer->name, &own_buffer) ||
            scalar_get(&own_length, 0) > own_buffer.count)
            return false;
        exact &= scalar_get(&own_length, 0) == own_buffer.count;
    }
    /* A host may pass the start of a larger buffer; then only their places link the two. */
    return exact || (length->fuzzed && length->param - buffer->param <= 1);
}

/* Whether `other` changes when the constraints are applied to `edited`. */
static bool follows_edit(const ReplaySetup *setup, const ArgValues *edited, const ArgValue *other)
{
    g_autoptr(ArgValues) conformed = replay_setup_conform(setup, edited);
    ArgValue after;
    return conformed && arg_values_find(conformed, other->name, &after) &&
           value_measure(&after) != value_measure(other);
}

/* A constraint may decide either of the two. */
static bool is_length_of(const ReplaySetup *setup, const ArgValues *values, const ArgValue *length,
                         const ArgValue *buffer)
{
    if (!scalar_is_integer(length) || !buffer->fuzzed || !value_is_resizable(buffer))
        return false;
    WideInt number = scalar_get(length, 0);
    VariedNumber varied = {.values = values, .crashing = *buffer, .own = *buffer};
    g_autoptr(ArgValues) resized = with_length(&varied, buffer->count ? buffer->count - 1 : 1);
    if (follows_edit(setup, resized, length))
        return true;
    if (!length->fuzzed || (number != buffer->count && number != (WideInt)buffer->size))
        return false;
    g_autoptr(ArgValues) recounted =
        arg_values_with_integer(values, length->name, number ? (int64_t)number - 1 : 1);
    return follows_edit(setup, recounted, buffer);
}

bool buffer_has_length(const ReplaySetup *setup, const ArgValues *values, const ArgValue *buffer)
{
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue length = arg_values_at(values, i);
        if (is_length_of(setup, values, &length, buffer))
            return true;
    }
    return false;
}

bool length_find_buffer(const ReplaySetup *setup, const ArgValues *values, const ArgValue *length,
                        ArgValue *buffer)
{
    for (size_t i = 0; i < arg_values_length(values); i++) {
        *buffer = arg_values_at(values, i);
        if (is_length_of(setup, values, length, buffer))
            return true;
    }
    return false;
}

bool number_is_trusted(const ReplaySetup *setup, const ArgValues *values, const ArgValue *number,
                       bool upwards)
{
    static const WideInt distances[] = {1 << 10, 1 << 27};
    WideInt crash = scalar_get(number, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(distances); i++) {
        WideInt far = upwards ? crash + distances[i] : crash - distances[i];
        far = CLAMP(far, scalar_min(number), scalar_max(number));
        if (!upwards && far >= 0)
            return false;
        g_autoptr(ArgValues) edited = arg_values_with_integer(values, number->name, (int64_t)far);
        g_autoptr(ReplayRun) run = replay_setup_run(setup, edited, NULL);
        if (run && run->report && run->report->class != CRASH_HANG &&
            run->report->class != CRASH_EXHAUSTION)
            return true;
    }
    return false;
}

bool crash_needs_overstated_length(CrashTester *tester, const ArgValues *values,
                                   const GPtrArray *seeds, const ArgValue *length,
                                   const ArgValue *buffer)
{
    if (buffer->kind != ARG_BUFFER || !buffer->fuzzed || !value_is_resizable(buffer))
        return false;
    if (!scalar_is_integer(length) || scalar_get(length, 0) <= buffer->count)
        return false;
    if (!acts_as_length(seeds, length, buffer) ||
        buffer_has_length(crash_tester_setup(tester), values, buffer))
        return false;
    VariedNumber varied = {.tester = tester, .values = values, .crashing = *length};
    return !length->fuzzed || !crashes_at(&varied, buffer->count);
}
