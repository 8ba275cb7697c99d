#include "plugins/runtime/observed.h"

#include "plugins/runtime/memory.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/shadow.h"
#include "plugins/runtime/sys.h"

#define HASH_SLOTS (4 * OBSERVED_MAX)

typedef struct {
    uint32_t count;
    uint32_t count_of_site[OBSERVED_SITES_MAX];
    uint64_t hashes[HASH_SLOTS];
} Tally;

static KEPT_STRUCT
{
    Tally *tally;
    Observation *observations;
}
observed KEPT;

void observed_add_unit(VivoUnit *unit)
{
    if (runtime_request->n_observed_sites == 0)
        return;
    unit->observing = true;
    if (observed.tally)
        return;
    observed.tally = sys_reserve(sizeof *observed.tally);
    observed.observations = sys_reserve(OBSERVED_MAX * sizeof *observed.observations);
}

void observed_begin(void)
{
    if (observed.tally)
        sys_fill(observed.tally, 0, sizeof *observed.tally);
}

/* How many the site has had; NULL if no more of it are wanted. */
static uint32_t *count_of(uint32_t site)
{
    for (uint32_t i = 0; i < runtime_request->n_observed_sites && i < OBSERVED_SITES_MAX; i++) {
        if (runtime_request->observed_sites[i] != site)
            continue;
        uint32_t *count = &observed.tally->count_of_site[i];
        return shadow_running() && *count < OBSERVED_OF_SITE_MAX ? count : NULL;
    }
    return NULL;
}

/* Threads may race here, and lose or repeat one. */
static void add(const Observation *observation, uint32_t *count_of_site)
{
    uint64_t hash = sys_hash(0, observation, sizeof *observation);
    uint64_t *slot = &observed.tally->hashes[hash % HASH_SLOTS];
    uint32_t place = observed.tally->count;
    if (*slot == hash || place >= OBSERVED_MAX)
        return;
    *slot = hash;
    ++*count_of_site;
    observed.tally->count = place + 1;
    sys_copy(&observed.observations[place], observation, sizeof *observation);
}

void __vivo_observe(uint64_t left, uint64_t right, uint32_t site, unsigned bits)
{
    uint32_t *count = count_of(site);
    if (!count)
        return;
    Observation observation = {.site = site, .sizes = {sizeof left, sizeof right}};
    left &= UINT64_MAX >> (64 - bits);
    right &= UINT64_MAX >> (64 - bits);
    sys_copy(observation.operands[0], &left, sizeof left);
    sys_copy(observation.operands[1], &right, sizeof right);
    add(&observation, count);
}

void __vivo_observe_bytes(const void *left, const void *right, size_t limit, int text,
                          uint32_t site)
{
    uint32_t *count = count_of(site);
    if (!count)
        return;
    Observation observation = {.site = site};
    const uint8_t *const sides[] = {left, right};
    for (int i = 0; i < 2; i++) {
        size_t extent =
            memory_extent(sides[i], limit < OBSERVED_BYTES ? limit : OBSERVED_BYTES, NULL);
        uint8_t size = 0;
        while (size < extent && (!text || sides[i][size]))
            size++;
        observation.sizes[i] = size;
        sys_copy(observation.operands[i], sides[i], size);
    }
    add(&observation, count);
}

void observed_hand_over(Channel *channel)
{
    if (!observed.tally)
        return;
    channel->n_observations = observed.tally->count;
    sys_copy(channel->observations, observed.observations,
             observed.tally->count * sizeof(Observation));
}

void observed_report(void)
{
    if (observed.tally)
        request_log_one(LOG_OBSERVED, observed.observations,
                        observed.tally->count * sizeof(Observation));
}
