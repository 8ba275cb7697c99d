/* Carries stored values over to another spec: other constraints, another `fuzz` list, or another
 * revision's signature. */
#include "core/args/failing.h"
#include "core/args/layout.h"

typedef bool Match(const ValueEntry *wanted, const ValueEntry *stored);

/* What follows the parameter in a name. */
static const char *name_tail(const ValueEntry *entry)
{
    const char *name = entry_name(entry);
    name += strspn(name, "(*");
    return name + strcspn(name, ").-[");
}

static bool same_name(const ValueEntry *wanted, const ValueEntry *stored)
{
    return strcmp(entry_name(wanted), entry_name(stored)) == 0;
}

/* `*p` and `p`, as when a count comes or goes. */
static bool same_but_for_star(const ValueEntry *wanted, const ValueEntry *stored)
{
    const ValueEntry *scalar = wanted->kind == ARG_SCALAR ? wanted : stored;
    const ValueEntry *buffer = scalar == wanted ? stored : wanted;
    return scalar->kind == ARG_SCALAR && buffer->kind == ARG_BUFFER &&
           entry_name(scalar)[0] == '*' && strcmp(entry_name(scalar) + 1, entry_name(buffer)) == 0;
}

static bool same_sort(const ValueEntry *wanted, const ValueEntry *stored)
{
    return (wanted->kind == ARG_SCALAR) == (stored->kind == ARG_SCALAR) &&
           (wanted->number == ARG_FLOAT) == (stored->number == ARG_FLOAT);
}

static bool same_variable(const ValueEntry *wanted, const ValueEntry *stored)
{
    return same_name(wanted, stored) &&
           (wanted->kind == ARG_SCALAR) == (stored->kind == ARG_SCALAR);
}

static bool parameter_renamed(const ValueEntry *wanted, const ValueEntry *stored)
{
    return wanted->param == stored->param && same_sort(wanted, stored) &&
           strspn(entry_name(wanted), "(*") == strspn(entry_name(stored), "(*") &&
           strcmp(name_tail(wanted), name_tail(stored)) == 0;
}

static bool member_renamed(const ValueEntry *wanted, const ValueEntry *stored)
{
    return wanted->param == stored->param && wanted->place == stored->place &&
           wanted->width == stored->width && same_sort(wanted, stored);
}

static bool is_taken(const ArgSpec *spec, const Entries *sources, const ValueEntry *stored)
{
    for (uint32_t i = 0; i < spec->n_slots; i++) {
        if (sources->of[i] == stored)
            return true;
    }
    return false;
}

/* A value that holds data can stand in for a mere count, but not the reverse. */
static bool can_fill(const ValueEntry *wanted, const ValueEntry *stored)
{
    return (wanted->kind == ARG_END) == (stored->kind == ARG_END) &&
           (stored->width || !wanted->width);
}

static void match_slots(const ArgSpec *spec, const ArgValues *values, Match *match,
                        Entries *sources)
{
    for (uint32_t i = 0; i < spec->n_slots; i++) {
        if (!spec->slots[i].head || sources->of[i])
            continue;
        const ValueEntry *wanted = slot_head(spec, &spec->slots[i]), *stored = entry_first(values);
        for (uint32_t j = 0; j < values->length; j++, stored = entry_next(stored)) {
            if (can_fill(wanted, stored) && match(wanted, stored) &&
                !is_taken(spec, sources, stored)) {
                sources->of[i] = stored;
                break;
            }
        }
    }
}

static size_t count_lost(const ArgSpec *spec, const ArgValues *values, const Entries *sources)
{
    size_t lost = 0;
    const ValueEntry *stored = entry_first(values);
    for (uint32_t i = 0; i < values->length; i++, stored = entry_next(stored))
        lost += stored->fuzzed && !is_taken(spec, sources, stored);
    return lost;
}

static bool write_slots(const ArgSpec *spec, const Entries *host, const Entries *sources,
                        ArgValues *out)
{
    ValuesWriter writer;
    Entries written;
    writer_start(&writer, out);
    for (uint32_t i = 0; i < spec->n_slots; i++) {
        const Slot *slot = &spec->slots[i];
        if (slot->head &&
            !slot_write_from(&writer, spec, slot, slot_instances(spec, &written, slot),
                             sources->of[i] ? sources->of[i] : host->of[i]))
            return false;
        written.of[i] = slot->head ? writer.entry : NULL;
    }
    return true;
}

void entries_match(Entries *entries, const ArgSpec *spec, const ArgValues *values)
{
    static Match *const matches[] = {same_variable, same_but_for_star, parameter_renamed,
                                     member_renamed};
    *entries = (Entries){{NULL}};
    for (size_t i = 0; values && i < sizeof matches / sizeof *matches; i++)
        match_slots(spec, values, matches[i], entries);
}

size_t args_adapt(const ArgSpec *spec, const ArgValues *host, const ArgValues *values,
                  ArgValues *out)
{
    Entries of_host, sources;
    entries_index(&of_host, spec, host);
    entries_match(&sources, spec, values);
    for (uint32_t i = 0; i < spec->n_slots; i++) {
        if (!spec->slots[i].fuzzed)
            sources.of[i] = NULL;
    }

    if (!write_slots(spec, &of_host, &sources, out)) {
        memcpy(out, host, host->size);
        sources = (Entries){{NULL}};
    }
    if (spec->fails_allocations)
        args_set_failing_allocation(out, args_failing_allocation(values));
    return count_lost(spec, values, &sources);
}
