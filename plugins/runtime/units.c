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

static unsigned reasons_to_arm(uint64_t id)
{
    const RuntimeRequest *request = runtime_request;
    if (request->mode == REQUEST_SURVEY)
        return ARMED_POINT;
    unsigned reasons = 0;
    const RequestFunction *followed = request_function(id);
    if (followed)
        reasons |= followed->is_library ? ARMED_LIBRARY : ARMED_HOST;
    if (request->claimed)
        return reasons;
    if (id == request->function)
        reasons |= ARMED_POINT;
    if (request->until == REQUEST_UNTIL_LAST_USE && id == request->use.frame)
        reasons |= ARMED_LAST_FRAME;
    if (request->until == REQUEST_UNTIL_LAST_USE && request->use.ends_early &&
        id == request->use.function)
        reasons |= ARMED_LAST_CALL;
    return reasons;
}

void unit_arm(VivoUnit *unit)
{
    for (uint32_t i = 0; i < unit->n_functions; i++)
        unit->armed[i] = (uint8_t)reasons_to_arm(unit->functions[i].id);
}

void units_disarm(unsigned reasons)
{
    for (VivoUnit *unit = first; unit; unit = unit->next) {
        for (uint32_t i = 0; i < unit->n_functions; i++)
            unit->armed[i] &= (uint8_t)~reasons;
    }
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
