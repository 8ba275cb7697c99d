#include "plugins/runtime/checks.h"

#include "plugins/runtime/memory.h"
#include "plugins/runtime/request.h"
#include "plugins/runtime/sys.h"
#include "plugins/runtime/units.h"

#define COMPARISON_ON 1

typedef struct {
    CheckOrder order;
    int8_t *address; /* of its switch; NULL while its unit is not loaded */
    uint32_t logged; /* in this execution, as the next one */
    bool has_failed;
} ActiveCheck;

static KEPT_STRUCT
{
    ChannelChecks *channel; /* NULL in a fresh host */
    unsigned generation;    /* of the orders that `active` was made from; 0 to make it anew */
    uint32_t n_active;
    ActiveCheck *active;
    bool forcing;
    bool may_have_mattered;
}
checks KEPT;

void checks_connect(ChannelChecks *channel)
{
    checks.channel = channel;
}

static void locate_in(ActiveCheck *check, const VivoUnit *unit)
{
    if (unit->id == check->order.unit && check->order.number < unit->n_checks)
        check->address = &unit->checks[check->order.number];
}

static void read_orders(const CheckOrders *orders)
{
    checks.generation = orders->generation;
    checks.n_active = orders->count < CHECK_ORDERS_MAX ? orders->count : CHECK_ORDERS_MAX;
    if (checks.n_active && !checks.active)
        checks.active = sys_reserve(CHECK_ORDERS_MAX * sizeof *checks.active);
    for (uint32_t i = 0; i < checks.n_active; i++) {
        checks.active[i] = (ActiveCheck){.order = orders->items[i]};
        for (const VivoUnit *unit = units_first(); unit; unit = unit->next)
            locate_in(&checks.active[i], unit);
    }
}

static void set_switch(const ActiveCheck *check)
{
    if (!check->address)
        return;
    if (check->order.action >= CHECK_FORCE_EQUAL) {
        *check->address = COMPARISON_ON;
    } else if (checks.forcing) {
        bool is_true = check->order.action == CHECK_FORCE_TRUE;
        *check->address = is_true ? VIVO_BRANCH_TRUE : VIVO_BRANCH_FALSE;
        checks.may_have_mattered = true;
    }
}

void checks_begin(const uint8_t *input, size_t size)
{
    const CheckOrders *orders = checks.channel ? &checks.channel->orders : &runtime_request->checks;
    if (orders->generation != checks.generation)
        read_orders(orders);
    checks.may_have_mattered = false;
    if (checks.n_active == 0)
        return;
    checks.forcing = !input || !checks_spare_input(input, size);
    for (uint32_t i = 0; i < checks.n_active; i++) {
        checks.active[i].logged = 0;
        checks.active[i].has_failed = false;
        set_switch(&checks.active[i]);
    }
}

void checks_add_unit(VivoUnit *unit)
{
    for (uint32_t i = 0; i < checks.n_active; i++) {
        if (checks.active[i].order.unit != unit->id)
            continue;
        locate_in(&checks.active[i], unit);
        set_switch(&checks.active[i]);
        checks.generation = 0; /* the unit is gone by the next execution */
    }
}

bool checks_may_have_mattered(void)
{
    return checks.may_have_mattered;
}

static ActiveCheck *find_check(const int8_t *address)
{
    for (uint32_t i = 0; i < checks.n_active; i++) {
        if (checks.active[i].address == address)
            return &checks.active[i];
    }
    return NULL;
}

static void log_comparison(ActiveCheck *check, CheckComparison *comparison)
{
    comparison->check = check->order.check;
    if (!checks.channel)
        request_log_one(LOG_COMPARISON, comparison, sizeof *comparison);
    else if (checks.channel->n_logged < CHECK_LOG_MAX)
        sys_copy(&checks.channel->logged[checks.channel->n_logged++], comparison,
                 sizeof *comparison);
    if (++check->logged == check->order.log_limit && check->order.action == CHECK_WATCH)
        *check->address = VIVO_SWITCH_OFF;
}

/* Returns whether the check is forced. */
static bool settle(ActiveCheck *check, bool is_equal)
{
    bool is_forced = checks.forcing && check->order.action == CHECK_FORCE_EQUAL;
    if (is_equal)
        return is_forced;
    if (!check->has_failed && checks.channel)
        checks.channel->failed[check - checks.active]++;
    check->has_failed = true;
    checks.may_have_mattered |= is_forced;
    return is_forced;
}

int __vivo_check_words(int8_t *check, uint64_t a, uint64_t b)
{
    ActiveCheck *active = find_check(check);
    if (!active)
        return false;
    if (active->logged < active->order.log_limit) {
        CheckComparison comparison = {
            .is_integer = true, .is_equal = a == b, .sizes = {sizeof a, sizeof b}};
        sys_copy(comparison.operands[0], &a, sizeof a);
        sys_copy(comparison.operands[1], &b, sizeof b);
        log_comparison(active, &comparison);
    }
    return settle(active, a == b);
}

static uint8_t copy_operand(uint8_t *to, const uint8_t *from, size_t limit, bool text)
{
    size_t readable = memory_extent(from, limit, NULL);
    uint8_t size = 0;
    for (; size < readable && (from[size] || !text); size++)
        to[size] = from[size];
    return size;
}

int __vivo_check_bytes(int8_t *check, const void *a, const void *b, size_t limit, int text)
{
    ActiveCheck *active = find_check(check);
    if (!active)
        return false;
    if (limit > CHECK_OPERAND_MAX)
        limit = CHECK_OPERAND_MAX;
    CheckComparison comparison = {0};
    comparison.sizes[0] = copy_operand(comparison.operands[0], a, limit, text);
    comparison.sizes[1] = copy_operand(comparison.operands[1], b, limit, text);
    comparison.is_equal = comparison.sizes[0] == comparison.sizes[1];
    for (size_t i = 0; i < comparison.sizes[0]; i++)
        comparison.is_equal &= comparison.operands[0][i] == comparison.operands[1][i];
    if (active->logged < active->order.log_limit)
        log_comparison(active, &comparison);
    return settle(active, comparison.is_equal);
}
