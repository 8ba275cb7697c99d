#include "plugins/runtime/units.h"

#include "plugins/runtime/request.h"
#include "plugins/runtime/sys.h"

#define HITS_A_RECORD 256

static VivoUnit *first;

VivoUnit *units_first(void)
{
    return first;
}

/* The dynamic loader runs constructors and destructors one at a time, so the list needs no lock. */
void units_add(VivoUnit *unit)
{
    unit->next = first;
    first = unit;
}

void units_remove(VivoUnit *unit)
{
    for (VivoUnit **link = &first; *link; link = &(*link)->next) {
        if (*link == unit) {
            *link = unit->next;
            return;
        }
    }
}

void unit_arm(VivoUnit *unit, uint64_t id, bool armed)
{
    for (uint32_t i = 0; i < unit->n_functions; i++) {
        if (!id || unit->functions[i].id == id)
            unit->armed[i] = armed;
    }
}

void units_arm(uint64_t id, bool armed)
{
    for (VivoUnit *unit = first; unit; unit = unit->next)
        unit_arm(unit, id, armed);
}

void units_set_flags(bool comparing, bool watching)
{
    for (VivoUnit *unit = first; unit; unit = unit->next) {
        unit->comparing = comparing;
        unit->watching = watching;
    }
}

void units_clear_counters(void)
{
    for (VivoUnit *unit = first; unit; unit = unit->next)
        sys_fill(unit->counters, 0, unit->n_counters * sizeof *unit->counters);
}

/* Remembers keys as far as a small table can: it forgets some, but never claims a new one. */
static bool logged_before(uint64_t key)
{
    static uint64_t logged[1 << 14];
    uint64_t *slot = &logged[key % COUNT_OF(logged)];
    bool known = *slot == key;
    *slot = key;
    return known;
}

void unit_log_hits(VivoUnit *unit, bool news_only)
{
    VivoHit hits[HITS_A_RECORD];
    size_t count = 0;
    for (uint32_t i = 0; i < unit->n_counters; i++) {
        if (!unit->counters[i])
            continue;
        if (!news_only || !logged_before(sys_mix(unit->id, i)))
            hits[count++] = (VivoHit){unit->id, i, unit->counters[i]};
        unit->counters[i] = 0;
        if (count == HITS_A_RECORD) {
            request_log_one(LOG_HITS, hits, sizeof hits);
            count = 0;
        }
    }
    if (count)
        request_log_one(LOG_HITS, hits, count * sizeof *hits);
}

void units_log_hits(bool news_only)
{
    for (VivoUnit *unit = first; unit; unit = unit->next)
        unit_log_hits(unit, news_only);
}
