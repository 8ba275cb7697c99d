/* Tests stored values, which may come from another spec, against constraints as written. */
#include "core/args/lang/spec.h"
#include "core/args/solve.h"

typedef struct {
    RuleValues scope;
    Entries values;
} Checker;

/* False if the entry cannot tell. */
static bool load_number(const Slot *slot, const ValueEntry *entry, uint32_t instance,
                        Number *number)
{
    if (!entry || instance >= entry->instances || entry->kind == ARG_END)
        return false;
    if (slot->role != ROLE_SCALAR) {
        *number = entry_number(entry, instance);
        /* NULL has no count to speak of, unless it is allowed and a length goes with it. */
        bool null_counts = slot->linked && (slot->nullable || !slot->fuzzed);
        return entry->kind != ARG_SCALAR &&
               (null_counts || entry_counts(entry)[instance] != ARG_NULL);
    }
    size_t offset = (size_t)instance * entry->width;
    if (!entry->width || offset >= entry->data_size)
        return false;
    *number = number_convert(number_load(entry_data(entry) + offset, entry->number, entry->width),
                             entry->number == ARG_FLOAT, slot->number == ARG_FLOAT);
    return true;
}

static bool host_is_known(const Slot *slot, const ValueEntry *entry)
{
    return entry && (entry->kind == ARG_SCALAR) == (slot->role == ROLE_SCALAR) &&
           (entry->number == ARG_FLOAT) == (slot->number == ARG_FLOAT);
}

static bool load_operands(Checker *checker, SpecSpan code, uint32_t instance)
{
    RuleValues *scope = &checker->scope;
    const Op *ops = spec_ops(scope->spec, code);
    for (uint32_t i = 0; i < code.length; i++) {
        int index = ops[i].slot;
        const Slot *slot = &scope->spec->slots[index];
        if (ops[i].code == OP_ORIG && !host_is_known(slot, scope->host.of[index]))
            return false;
        if (ops[i].code == OP_VALUE &&
            !load_number(slot, checker->values.of[index], slot->axis == NO_SLOT ? 0 : instance,
                         &scope->value[index]))
            return false;
    }
    return true;
}

static bool elements_hold(Checker *checker, const SpecCheck *check, const uint8_t *data,
                          size_t count)
{
    const ValueEntry *entry = checker->values.of[check->slot];
    bool real = checker->scope.spec->slots[check->slot].number == ARG_FLOAT;
    size_t first = 0, end = count;
    if (check->rule.element != EVERY_ELEMENT) {
        first = check->rule.element;
        end = MIN(count, first + 1);
    }
    for (size_t i = first; i < end; i++) {
        Number element = number_load(data + i * entry->width, entry->number, entry->width);
        checker->scope.element = number_convert(element, entry->number == ARG_FLOAT, real);
        if (!rule_holds(&checker->scope, &check->rule))
            return false;
    }
    return true;
}

static bool instance_holds(Checker *checker, const SpecCheck *check, uint32_t instance,
                           const uint8_t *data, uint32_t count)
{
    const ValueEntry *entry = NULL;
    if (check->slot != NO_SLOT)
        entry = checker->values.of[check->slot];
    if (check->kind == CHECK_RULE || check->kind == CHECK_ELEMENTS) {
        if (!load_operands(checker, check->rule.left, instance) ||
            !load_operands(checker, check->rule.right, instance))
            return true;
        if (check->kind == CHECK_RULE)
            return rule_holds(&checker->scope, &check->rule);
        return !entry || !entry->width ||
               elements_hold(checker, check, data, count_elements(count));
    }
    if (!entry || !entry->fuzzed || count == ARG_NULL)
        return !entry || !entry->fuzzed || check->kind != CHECK_NOT_NULL;
    if (check->kind == CHECK_FILE)
        return entry->kind == ARG_FILE || entry->kind == ARG_STREAM;
    if (check->kind == CHECK_STRING && (entry->kind == ARG_BUFFER || entry->kind == ARG_ARRAY))
        return string_length(data, entry->width, count) + 1 == count;
    return true;
}

static bool check_holds(Checker *checker, const SpecCheck *check)
{
    if (check->slot == NO_SLOT)
        return instance_holds(checker, check, 0, NULL, 0);
    const ValueEntry *entry = checker->values.of[check->slot];
    const uint8_t *data = NULL;
    if (entry)
        data = entry_data(entry);
    for (uint32_t i = 0; entry && i < entry->instances; i++) {
        uint32_t count = 1;
        if (kind_has_counts(entry->kind))
            count = entry_counts(entry)[i];
        if (!instance_holds(checker, check, i, data, count))
            return false;
        data += (size_t)count_elements(count) * entry->width;
    }
    return true;
}

bool args_check(const ArgSpec *spec, const ArgValues *host, const ArgValues *values,
                ArgLine *broken)
{
    g_autofree Checker *checker = g_new0(Checker, 1);
    checker->scope.spec = spec;
    entries_match(&checker->scope.host, spec, host);
    entries_match(&checker->values, spec, values);
    for (uint32_t i = 0; i < spec->n_slots; i++) {
        const ValueEntry **value = &checker->values.of[i], **passed = &checker->scope.host.of[i];
        if (!*value)
            *value = *passed;
        else if (!*passed && !(*value)->fuzzed)
            *passed = *value;
    }

    const SpecCheck *checks = spec_at(spec, spec->checks);
    for (uint32_t i = 0; i < spec->n_checks; i++) {
        if ((checks[i].kind == CHECK_NOT_NULL && values == host) ||
            check_holds(checker, &checks[i]))
            continue;
        if (broken)
            *broken = (ArgLine){spec_at(spec, checks[i].text), checks[i].line};
        return false;
    }
    return true;
}
