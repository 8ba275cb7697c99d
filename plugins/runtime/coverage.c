#include "plugins/runtime/coverage.h"

#include <emmintrin.h>
#include <sys/mman.h>

#include "plugins/runtime/request.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/stack.h"
#include "plugins/runtime/sys.h"
#include "plugins/runtime/units.h"

#define SEEN_CALLS ((size_t)4 * CHANNEL_INDIRECTS)

/* Counters move to the map in groups. The first slot holds none: AFL++ reads a meaning into it. */
#define GROUP 16

/* Inputs fall into classes by their size, four for each doubling. Each class has a map of the
 * ranges that its inputs and all shorter ones have reached, so that an input is compared with one
 * map. */
#define SIZE_CLASSES 80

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
    __m128i *seen;           /* for each class a map, with a bit for each range */
    __m128i *seen_at_return; /* the same */
    __m128i *seen_cut;       /* one map, with all bits for a counter that a cut input has raised */
    bool cut;                /* the execution that is being collected was cut short */
    __m128i *judged_by;      /* one of the first two */
    unsigned size_class;
    BatchVerdict verdict;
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

static void *share_with_executors(size_t size)
{
    long shared = SYS(mmap, NULL, size, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (sys_failed(shared))
        sys_exit(1);
    return (void *)shared;
}

void coverage_connect(Channel *channel, uint8_t *map)
{
    coverage.shared = share_with_executors(sizeof(Shared) + coverage.n_groups * sizeof(uint32_t));
    size_t all_classes = (size_t)channel->map_size * SIZE_CLASSES;
    coverage.seen = map ? share_with_executors(all_classes) : NULL;
    coverage.seen_cut = map ? share_with_executors(channel->map_size) : NULL;
    coverage.seen_at_return = map ? share_with_executors(all_classes) : NULL;
    coverage.judged_by = coverage.seen;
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

static inline bool is_zero(__m128i bytes)
{
    return _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())) == 0xffff;
}

/* `amount` for each byte that is `least` or more. */
static inline __m128i step_at(__m128i bytes, uint8_t least, uint8_t amount)
{
    __m128i reached = _mm_cmpeq_epi8(_mm_max_epu8(bytes, _mm_set1_epi8((char)least)), bytes);
    return reached & _mm_set1_epi8((char)amount);
}

/* A bit for each of AFL++'s ranges: 1, 2, 3, 4 to 7, 8 to 15, 16 to 31, 32 to 127, and more. */
static inline __m128i range_bits(__m128i bytes)
{
    __m128i below = step_at(bytes, 2, 1) | step_at(bytes, 3, 2) | step_at(bytes, 4, 4) |
                    step_at(bytes, 8, 8) | step_at(bytes, 16, 16) | step_at(bytes, 32, 32) |
                    step_at(bytes, 128, 64);
    return _mm_add_epi8(below, step_at(bytes, 1, 1));
}

static inline __m128i *slot_in_class(__m128i *maps, unsigned size_class, uint32_t slot)
{
    return maps + (size_t)size_class * (coverage.channel->map_size / GROUP) + slot;
}

static void add_ranges(uint32_t slot, __m128i ranges)
{
    __m128i of_any_size = *slot_in_class(coverage.judged_by, SIZE_CLASSES - 1, slot);
    if (!is_zero(_mm_andnot_si128(of_any_size, ranges)))
        coverage.verdict = BATCH_NOVEL;
    else if (coverage.verdict == BATCH_KNOWN)
        coverage.verdict = BATCH_SHORTER;
    for (unsigned each = coverage.size_class; each < SIZE_CLASSES; each++)
        *slot_in_class(coverage.judged_by, each, slot) |= ranges;
}

/* How often a counter was raised before the cut is chance, so only whether it was counts. */
static void fill_cut_slot(uint32_t slot, __m128i bytes)
{
    __m128i seen = *slot_in_class(coverage.seen, SIZE_CLASSES - 1, slot);
    __m128i unseen = _mm_cmpeq_epi8(seen | coverage.seen_cut[slot], _mm_setzero_si128());
    __m128i fresh = unseen & step_at(bytes, 1, UINT8_MAX);
    if (!is_zero(fresh)) {
        coverage.seen_cut[slot] |= fresh;
        coverage.verdict = BATCH_NOVEL;
    }
}

static inline void fill_slot(uint32_t slot, __m128i bytes)
{
    if (coverage.cut) {
        fill_cut_slot(slot, bytes);
        return;
    }
    if (coverage.channel->command != CHANNEL_RUN_BATCH) {
        ((__m128i *)coverage.map)[slot] |= bytes;
        return;
    }
    __m128i ranges = range_bits(bytes);
    if (!is_zero(_mm_andnot_si128(*slot_in_class(coverage.judged_by, coverage.size_class, slot),
                                  ranges)))
        add_ranges(slot, ranges);
}

static inline void map_group(uint32_t place, const uint32_t *counters)
{
    const __m128i *quarters = (const __m128i *)counters;
    __m128i bytes = _mm_packus_epi16(
        _mm_packs_epi32(_mm_loadu_si128(quarters), _mm_loadu_si128(quarters + 1)),
        _mm_packs_epi32(_mm_loadu_si128(quarters + 2), _mm_loadu_si128(quarters + 3)));
    if (is_zero(bytes))
        return;
    uint32_t *slot = &coverage.shared->slots[place];
    if (!*slot)
        *slot = slot_for(coverage.shared->n_slots++);
    fill_slot(*slot, bytes);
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
        if (!coverage.map) {
            put_in_list(unit->id, i, unit->counters[i]);
            continue;
        }
        uint8_t bytes[GROUP] = {0};
        bytes[i % GROUP] = unit->counters[i] < UINT8_MAX ? unit->counters[i] : UINT8_MAX;
        fill_slot(slot_for(unit->id + i / GROUP), _mm_loadu_si128((const __m128i *)bytes));
    }
}

void coverage_collect(bool watched_only)
{
    if (!coverage.map)
        start_list();
    else if (!coverage.cut)
        coverage.map[0] = 1; /* AFL++ takes an empty map for a target without instrumentation */
    size_t count = watched_only ? coverage.n_watched : coverage.n_segments;
    for (size_t i = 0; i < count; i++)
        collect_segment(watched_only ? coverage.watched[i] : &coverage.segments[i]);
    for (const VivoUnit *unit = units_first(); unit && unit != newest_known; unit = unit->next)
        collect_stranger(unit);
}

/* The place of the size's highest bit, and the two bits after it. */
static unsigned class_of(size_t size)
{
    if (size < 4)
        return (unsigned)size;
    unsigned shift = 61 - (unsigned)__builtin_clzll(size);
    unsigned size_class = 4 * shift + (unsigned)(size >> shift);
    return size_class < SIZE_CLASSES ? size_class : SIZE_CLASSES - 1;
}

static BatchVerdict judge(__m128i *maps, bool watched_only, size_t size)
{
    coverage.judged_by = maps;
    coverage.size_class = class_of(size);
    coverage.verdict = BATCH_KNOWN;
    coverage_collect(watched_only);
    return coverage.verdict;
}

BatchVerdict coverage_judge(bool watched_only, size_t size)
{
    return judge(coverage.seen, watched_only, size);
}

BatchVerdict coverage_judge_at_return(bool watched_only, size_t size)
{
    return judge(coverage.seen_at_return, watched_only, size);
}

bool coverage_is_new_when_cut(bool watched_only)
{
    coverage.cut = true;
    BatchVerdict verdict = judge(coverage.seen, watched_only, 0);
    coverage.cut = false;
    return verdict == BATCH_NOVEL;
}

void coverage_unload(VivoUnit *unit)
{
    if (runtime_request->mode == REQUEST_ONCE) {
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
