#include "core/findings/replay/shrink.h"

#include "core/findings/replay/scalar.h"

#include <math.h>

#define SLIDE_COUNT 256  /* in a buffer this short, runs are removed from every offset */
#define SLIDE_TRIES 4096 /* so the shorter it is, the longer those runs may be */
#define FILLER 'A'

typedef bool (*Shrinker)(CrashTester *tester, ArgValues **values, const char *name);

static bool shrink_each(CrashTester *tester, ArgValues **values, Shrinker shrink)
{
    g_autoptr(ArgValues) names = arg_values_copy(*values);
    bool changed = false;
    for (size_t i = 0; i < arg_values_length(names); i++) {
        ArgValue value = arg_values_at(names, i);
        if (value.fuzzed)
            changed |= shrink(tester, values, value.name);
    }
    return changed;
}

/* Constraints may bend the number, or other values with it; only the number asked for counts. */
static bool adopt_integer(CrashTester *tester, ArgValues **values, const char *name, WideInt number)
{
    g_autoptr(ArgValues) edited = arg_values_with_integer(*values, name, (int64_t)number);
    g_autoptr(ArgValues) candidate = replay_setup_conform(crash_tester_setup(tester), edited);
    ArgValue value;
    return candidate && arg_values_find(candidate, name, &value) &&
           scalar_get(&value, 0) == number &&
           crash_tester_adopt(tester, values, g_steal_pointer(&candidate));
}

/* Far from the host's value a bad index may land on good memory, so the search starts near. */
static bool shrink_integer(CrashTester *tester, ArgValues **values, const char *name, WideInt own,
                           WideInt now)
{
    WideInt direction = now > own ? 1 : -1;
    WideInt start = (now - own) * direction;
    WideInt bad = start; /* distances from the host's value */
    WideInt good = -1;
    for (WideInt distance = 0; distance < bad && !crash_tester_spent(tester);
         distance += 1 + distance / 8) {
        if (adopt_integer(tester, values, name, own + direction * distance))
            bad = distance;
        else
            good = distance;
    }
    while (bad - good > 1 && !crash_tester_spent(tester)) {
        WideInt middle = good + (bad - good) / 2;
        if (adopt_integer(tester, values, name, own + direction * middle))
            bad = middle;
        else
            good = middle;
    }
    return bad < start;
}

static bool shrink_real(CrashTester *tester, ArgValues **values, const char *name, double own,
                        double now)
{
    bool changed = false;
    for (int i = 0; i < 64 && isfinite(now) && isfinite(own); i++) {
        double next = trunc(own + (now - own) / 2);
        if (!(fabs(next - own) < fabs(now - own)) ||
            !crash_tester_adopt(tester, values, arg_values_with_real(*values, name, next)))
            break;
        now = next;
        changed = true;
    }
    return changed;
}

static bool shrink_scalar(CrashTester *tester, ArgValues **values, const char *name)
{
    ArgValue value, own;
    if (!arg_values_find(*values, name, &value) || value.kind != ARG_SCALAR ||
        !arg_values_find(replay_setup_host_values(crash_tester_setup(tester)), name, &own) ||
        value.count != 1 || own.count != 1)
        return false;
    if (value.number == ARG_FLOAT)
        return shrink_real(tester, values, name, arg_value_real(&own, 0),
                           arg_value_real(&value, 0));
    return scalar_is_integer(&value) &&
           shrink_integer(tester, values, name, scalar_get(&own, 0), scalar_get(&value, 0));
}

bool shrink_scalars(CrashTester *tester, ArgValues **values)
{
    return shrink_each(tester, values, shrink_scalar);
}

static size_t count_of(const ArgValues *values, const char *name)
{
    ArgValue value;
    return arg_values_find(values, name, &value) && value_is_resizable(&value) ? value.count : 0;
}

static bool remove_run(CrashTester *tester, ArgValues **values, const char *name, size_t at,
                       size_t run)
{
    ArgValue value;
    arg_values_find(*values, name, &value);
    g_autoptr(GByteArray) bytes = g_byte_array_append(g_byte_array_new(), value.data, value.size);
    g_byte_array_remove_range(bytes, at * value.width, MIN(run, value.count - at) * value.width);
    g_autoptr(ArgValues) edited = arg_values_with_bytes(*values, name, bytes->data, bytes->len);
    g_autoptr(ArgValues) candidate = replay_setup_conform(crash_tester_setup(tester), edited);
    return candidate && count_of(candidate, name) < value.count &&
           crash_tester_adopt(tester, values, g_steal_pointer(&candidate));
}

static bool remove_runs(CrashTester *tester, ArgValues **values, const char *name, size_t run,
                        size_t step)
{
    bool changed = false;
    for (size_t at = 0; at < count_of(*values, name) && !crash_tester_spent(tester);) {
        if (remove_run(tester, values, name, at, run))
            changed = true;
        else
            at += step;
    }
    return changed;
}

static bool shrink_buffer(CrashTester *tester, ArgValues **values, const char *name)
{
    bool changed = false;
    for (size_t run = (size_t)1 << g_bit_storage(count_of(*values, name)); run; run /= 2)
        changed |= remove_runs(tester, values, name, run, run);
    /* A record or a token can go only as a whole, and is seldom a power of two long. */
    size_t count = count_of(*values, name);
    if (count == 0 || count > SLIDE_COUNT)
        return changed;
    for (size_t run = MIN(count, SLIDE_TRIES / count); run > 1; run--)
        changed |= remove_runs(tester, values, name, run, 1);
    return changed;
}

bool shrink_buffers(CrashTester *tester, ArgValues **values)
{
    return shrink_each(tester, values, shrink_buffer);
}

static bool fill_run(CrashTester *tester, ArgValues **values, const char *name, size_t at,
                     size_t run)
{
    ArgValue value, own;
    arg_values_find(*values, name, &value);
    if (!arg_values_find(replay_setup_host_values(crash_tester_setup(tester)), name, &own))
        own.size = 0;
    g_autofree uint8_t *bytes = g_memdup2(value.data, value.size);
    uint8_t filler = value.width == 1 ? FILLER : 0;
    for (size_t i = at * value.width; i < MIN((at + run) * value.width, value.size); i++)
        bytes[i] = i < own.size ? own.data[i] : filler;
    return crash_tester_adopt(tester, values,
                              arg_values_with_bytes(*values, name, bytes, value.size));
}

static bool simplify_buffer(CrashTester *tester, ArgValues **values, const char *name)
{
    bool changed = false;
    for (size_t run = (size_t)1 << g_bit_storage(count_of(*values, name)); run; run /= 2) {
        for (size_t at = 0; at < count_of(*values, name) && !crash_tester_spent(tester); at += run)
            changed |= fill_run(tester, values, name, at, run);
    }
    return changed;
}

bool shrink_elements(CrashTester *tester, ArgValues **values)
{
    return shrink_each(tester, values, simplify_buffer);
}
