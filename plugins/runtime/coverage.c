#include "plugins/runtime/coverage.h"

#include <emmintrin.h>
#include <sys/mman.h>

#include "plugins/runtime/order.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/stack.h"
#include "plugins/runtime/sys.h"
#include "plugins/runtime/units.h"

#define SEEN_CALLS ((size_t)4 * CHANNEL_INDIRECTS)

/* Counters move to the map in groups. The first slot holds none: AFL++ reads a meaning into it. */
#define GROUP 16

/* A unit's counters, as far as they lie on one page. */
typedef struct {
    uint32_t *counters;
    uint32_t count;
    uint32_t first; /* its first counter's index in the unit */
    uint32_t place; /* its first group's index among all groups */
    bool watched;
    const VivoUnit *unit;
} Segment;

/* What all executors of one server share. */
typedef struct {
    uint64_t seen_calls[SEEN_CALLS];
    uint32_t n_slots;
    uint32_t slots[]; /* in the map, by place; 0 for none yet */
} Shared;

static KEPT_STRUCT
{
    Channel *channel;
    uint8_t *map;
    Shared *shared;
    Segment *segments;
    size_t n_segments;
    Segment **watched;
    size_t n_watched;
    uint32_t n_groups;
    uint64_t listed_serial; /* the execution whose hits the channel holds */
}
coverage KEPT;

/* The newest of the units that were loaded at the point, and are still. A rewind restores it. */
static const VivoUnit *newest_known;

static void add_segments(const VivoUnit *unit)
{
    for (uint32_t first = 0, count; first < unit->n_counters; first += count) {
        uintptr_t address = (uintptr_t)(unit->counters + first);
        count = (PAGE_DOWN(address) + PAGE_BYTES - address) / sizeof(uint32_t);
        if (count > unit->n_counters - first)
            count = unit->n_counters - first;
        coverage.segments[coverage.n_segments++] =
            (Segment){unit->counters + first, count, first, coverage.n_groups, false, unit};
        coverage.n_groups += (count + GROUP - 1) / GROUP;
    }
}

void coverage_prepare(void)
{
    size_t most = 0;
    for (const VivoUnit *unit = units_first(); unit; unit = unit->next)
        most += unit->n_counters * sizeof(uint32_t) / PAGE_BYTES + 2;
    coverage.segments = sys_reserve(most * sizeof(Segment));
    coverage.watched = sys_reserve(most * sizeof(Segment *));
    for (const VivoUnit *unit = units_first(); unit; unit = unit->next)
        add_segments(unit);
    newest_known = units_first();
    units_clear_counters();
}

void coverage_connect(Channel *channel, uint8_t *map)
{
    long shared = SYS(mmap, NULL, sizeof(Shared) + coverage.n_groups * sizeof(uint32_t),
                      PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (sys_failed(shared))
        sys_exit(1);
    coverage.shared = (Shared *)shared;
    coverage.channel = channel;
    coverage.map = map;
}

void coverage_watch_page(uintptr_t page)
{
    for (size_t i = 0; i < coverage.n_segments; i++) {
        Segment *segment = &coverage.segments[i];
        if (PAGE_DOWN(segment->counters) == page && !segment->watched) {
            segment->watched = true;
            coverage.watched[coverage.n_watched++] = segment;
        }
    }
}

static uint32_t slot_for(uint64_t number)
{
    return 1 + number % (coverage.channel->map_size / GROUP - 1);
}

static void start_list(void)
{
    if (coverage.listed_serial != shadow_serial())
        coverage.channel->n_hits = 0;
    coverage.listed_serial = shadow_serial();
}

static void put_in_list(uint64_t unit, uint32_t counter, uint32_t count)
{
    if (coverage.channel->n_hits < CHANNEL_HITS)
        coverage.channel->hits[coverage.channel->n_hits++] = (VivoHit){unit, counter, count};
}

static inline void map_group(uint32_t place, const uint32_t *counters)
{
    const __m128i *quarters = (const __m128i *)counters;
    __m128i bytes = _mm_packus_epi16(
        _mm_packs_epi32(_mm_loadu_si128(quarters), _mm_loadu_si128(quarters + 1)),
        _mm_packs_epi32(_mm_loadu_si128(quarters + 2), _mm_loadu_si128(quarters + 3)));
    uint32_t *slot = &coverage.shared->slots[place];
    if (!*slot) {
        if (_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())) == 0xffff)
            return;
        *slot = slot_for(coverage.shared->n_slots++);
    }
    ((__m128i *)coverage.map)[*slot] |= bytes;
}

static void map_segment(const Segment *segment)
{
    size_t whole = segment->count / GROUP;
    for (size_t i = 0; i < whole; i++)
        map_group(segment->place + i, segment->counters + i * GROUP);
    uint32_t rest[GROUP] = {0};
    for (size_t i = 0; i < segment->count % GROUP; i++)
        ((volatile uint32_t *)rest)[i] = segment->counters[whole * GROUP + i];
    if (segment->count % GROUP)
        map_group(segment->place + whole, rest);
}

static void collect_segment(const Segment *segment)
{
    if (coverage.map) {
        map_segment(segment);
        return;
    }
    for (uint32_t i = 0; i < segment->count; i++) {
        if (segment->counters[i])
            put_in_list(segment->unit->id, segment->first + i, segment->counters[i]);
    }
}

/* A unit that the execution itself has loaded has no places, and hashes into the map. */
static void collect_stranger(const VivoUnit *unit)
{
    for (uint32_t i = 0; i < unit->n_counters; i++) {
        if (!unit->counters[i])
            continue;
        if (coverage.map)
            coverage.map[slot_for(unit->id + i / GROUP) * GROUP + i % GROUP] |=
                unit->counters[i] < UINT8_MAX ? unit->counters[i] : UINT8_MAX;
        else
            put_in_list(unit->id, i, unit->counters[i]);
    }
}

void coverage_collect(bool watched_only)
{
    if (coverage.map)
        coverage.map[0] = 1; /* AFL++ takes an empty map for a target without instrumentation */
    else
        start_list();
    size_t count = watched_only ? coverage.n_watched : coverage.n_segments;
    for (size_t i = 0; i < count; i++)
        collect_segment(watched_only ? coverage.watched[i] : &coverage.segments[i]);
    for (const VivoUnit *unit = units_first(); unit && unit != newest_known; unit = unit->next)
        collect_stranger(unit);
}

void coverage_unload(VivoUnit *unit)
{
    if (order->mode == ORDER_ONCE) {
        unit_log_hits(unit, false);
        return;
    }
    if (!coverage.map)
        start_list();
    if (unit == newest_known)
        newest_known = unit->next;
    for (size_t i = 0; i < coverage.n_segments; i++) {
        if (coverage.segments[i].unit == unit)
            return;
    }
    collect_stranger(unit);
}

void coverage_indirect(const VivoUnit *unit, uint32_t call, const void *target)
{
    Channel *channel = coverage.channel;
    if (!channel || coverage.map || channel->n_indirects >= CHANNEL_INDIRECTS)
        return;
    uint64_t key = sys_mix(sys_mix(unit->id, call), (uintptr_t)target) | 1;
    uint64_t *seen = coverage.shared->seen_calls;
    size_t at = key % SEEN_CALLS;
    while (seen[at] && seen[at] != key)
        at = (at + 1) % SEEN_CALLS;
    if (seen[at])
        return;
    seen[at] = key;
    stack_describe_call(&channel->indirects[channel->n_indirects], unit->id, call, target);
    channel->n_indirects++;
}
