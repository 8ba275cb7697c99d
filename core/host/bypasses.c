#include "core/host/bypasses.h"

#include <string.h>

#include "core/base/error.h"
#include "core/program/check_side.h"
#include "core/program/fuzzing_mode.h"

#define SAVED_VERSION 1

typedef struct {
    uint64_t function; /* see Function.id */
    uint32_t ordinal;  /* among the function's checks of its kind */
    uint16_t action;
    uint16_t version;
} SavedBypass;

GArray *bypasses_new(void)
{
    return g_array_new(false, false, sizeof(Bypass));
}

const Bypass *bypasses_find(const GArray *bypasses, uint32_t check)
{
    for (unsigned i = 0; bypasses && i < bypasses->len; i++) {
        if (g_array_index(bypasses, Bypass, i).check == check)
            return &g_array_index(bypasses, Bypass, i);
    }
    return NULL;
}

bool bypasses_force(const GArray *bypasses, uint32_t check)
{
    const Bypass *bypass = bypasses_find(bypasses, check);
    return bypass && bypass->action != CHECK_WATCH;
}

bool bypasses_force_any(const GArray *bypasses)
{
    for (unsigned i = 0; bypasses && i < bypasses->len; i++) {
        if (g_array_index(bypasses, Bypass, i).action != CHECK_WATCH)
            return true;
    }
    return false;
}

/* It takes the place of one for the same check. */
static void put(GArray *bypasses, Bypass bypass)
{
    unsigned at = 0;
    while (at < bypasses->len && g_array_index(bypasses, Bypass, at).check < bypass.check)
        at++;
    if (bypasses_find(bypasses, bypass.check))
        g_array_index(bypasses, Bypass, at) = bypass;
    else
        g_array_insert_val(bypasses, at, bypass);
}

GArray *bypasses_without(const GArray *bypasses, uint32_t check)
{
    GArray *others = bypasses_new();
    for (unsigned i = 0; bypasses && i < bypasses->len; i++) {
        if (g_array_index(bypasses, Bypass, i).check != check)
            g_array_append_val(others, g_array_index(bypasses, Bypass, i));
    }
    return others;
}

GArray *bypasses_with(const GArray *bypasses, Bypass bypass)
{
    GArray *all = bypasses_without(bypasses, bypass.check);
    put(all, bypass);
    return all;
}

/* Of ForcedCheck. */
static GArray *read_line(const Program *program, const char *text, GError **error)
{
    g_autofree char *place = NULL;
    g_autofree char *words = NULL;
    if (!check_line_split(text, &place, &words, error))
        return NULL;
    g_autoptr(CheckLine) line = check_line_find(program, place, error);
    if (!line)
        return NULL;
    g_autofree char *chosen = *words ? NULL : check_side_choose(line, NULL);
    return check_line_force(line, chosen ? chosen : words, error);
}

static void warn(Task *task, const ConfigValue *value, const GError *error)
{
    task_report(task, TASK_WARNING, CONFIG_FILE_NAME ":%u: %s; this line is ignored", value->line,
                error->message);
}

static void add_configured(GArray *bypasses, const Program *program, const ConfigValue *value,
                           Task *task)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) forced = read_line(program, value->text, &error);
    if (!forced)
        warn(task, value, error);
    for (unsigned i = 0; forced && i < forced->len; i++) {
        ForcedCheck one = g_array_index(forced, ForcedCheck, i);
        const Bypass *known = bypasses_find(bypasses, one.check);
        Bypass bypass = known ? *known : (Bypass){.check = one.check};
        bypass.action = one.action;
        bypass.is_configured = true;
        put(bypasses, bypass);
    }
}

static void enforce(GArray *checksums, const Program *program, const ConfigValue *value, Task *task)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *place = NULL;
    g_autofree char *words = NULL;
    g_autoptr(CheckLine) line = NULL;
    if (check_line_split(value->text, &place, &words, &error))
        line = check_line_find(program, place, &error);
    if (!line)
        warn(task, value, error);
    for (unsigned i = 0; line && i < checksums->len; i++) {
        Bypass *checksum = &g_array_index(checksums, Bypass, i);
        if (g_ptr_array_find(line->checks, program_check(program, checksum->check), NULL))
            checksum->action = CHECK_WATCH;
    }
}

/* Problems go to `task`, which may be NULL. */
static GArray *make_list(const Program *program, const Config *config, const GArray *checksums,
                         Task *task)
{
    const ConfigProject *project = config_project(config);
    CheckAction action = project->enforce_checksums ? CHECK_WATCH : CHECK_FORCE_EQUAL;
    GArray *bypasses = bypasses_new();
    for (unsigned i = 0; i < checksums->len; i++) {
        Checksum checksum = g_array_index(checksums, Checksum, i);
        if (checksum.check < program_n_checks(program))
            put(bypasses, (Bypass){checksum.check, action, checksum.stored, .is_checksum = true});
    }
    for (size_t i = 0; i < project->enforced.count; i++)
        enforce(bypasses, program, &project->enforced.items[i], task);
    for (size_t i = 0; i < project->bypasses.count; i++)
        add_configured(bypasses, program, &project->bypasses.items[i], task);
    return bypasses;
}

GArray *bypasses_list(const Program *program, const Config *config, const GArray *checksums)
{
    return make_list(program, config, checksums, NULL);
}

void bypasses_report_problems(const Program *program, const Config *config, Task *task)
{
    g_autoptr(GArray) no_checksums = g_array_new(false, false, sizeof(Checksum));
    g_array_unref(make_list(program, config, no_checksums, task));
}

static bool defines_fuzzing_mode(const ConfigValue *command)
{
    return command->text && strstr(command->text, "-D" FUZZING_MODE_MACRO);
}

char *bypasses_remark_on_fuzzing_mode(const Program *program, const Config *config)
{
    unsigned count;
    g_autofree char *first = fuzzing_mode_find(program, &count);
    if (!first)
        return NULL;
    g_autofree char *more = count > 1 ? g_strdup_printf(" and %u more", count - 1) : g_strdup("");
    const ConfigProject *project = config_project(config);
    const char *advice =
        "vivo leaves it undefined, so that findings hold for the real library. To fuzz with it, "
        "add -D" FUZZING_MODE_MACRO " to `cflags` in " CONFIG_FILE_NAME;
    if (defines_fuzzing_mode(&project->cflags) || defines_fuzzing_mode(&project->build))
        advice = "the build defines it, so a finding may not hold for the real library";
    return g_strdup_printf("the project honours " FUZZING_MODE_MACRO " (%s%s); %s", first, more,
                           advice);
}

char *bypasses_format_places(const Program *program, const GArray *bypasses)
{
    GString *text = g_string_new(NULL);
    g_autofree char *last = NULL;
    for (unsigned i = 0; i < bypasses->len; i++) {
        char *place =
            check_place(program, program_check(program, g_array_index(bypasses, Bypass, i).check));
        if (g_strcmp0(place, last) != 0)
            g_string_append_printf(text, "%s%s", last ? ", " : "", place);
        g_free(last);
        last = place;
    }
    return g_string_free(text, false);
}

bool check_orders_add(GArray *orders, const Check *check, CheckAction action, uint32_t log_limit)
{
    if (orders->len + check->n_switches > CHECK_ORDERS_MAX)
        return false;
    for (uint32_t i = 0; i < check->n_switches; i++) {
        CheckOrder order = {check->switches[i].unit, check->switches[i].number, check->index,
                            action, log_limit};
        g_array_append_val(orders, order);
    }
    return true;
}

GArray *bypasses_orders(const Program *program, const GArray *bypasses, uint32_t log_limit)
{
    GArray *orders = g_array_new(false, false, sizeof(CheckOrder));
    for (unsigned i = 0; bypasses && i < bypasses->len; i++) {
        const Bypass *bypass = &g_array_index(bypasses, Bypass, i);
        check_orders_add(orders, program_check(program, bypass->check), bypass->action, log_limit);
    }
    return orders;
}

void check_orders_publish(CheckOrders *published, const GArray *orders)
{
    unsigned count = orders ? orders->len : 0;
    size_t size = count * sizeof(CheckOrder);
    if (count == published->count && (!count || memcmp(published->items, orders->data, size) == 0))
        return;
    if (count)
        memcpy(published->items, orders->data, size);
    published->count = count;
    published->generation++;
}

static CheckKind kind_of_action(CheckAction action)
{
    return action >= CHECK_FORCE_EQUAL ? CHECK_COMPARISON : CHECK_BRANCH;
}

/* Of const Check. */
static GPtrArray *list_checks(const Program *program, const Function *function, CheckKind kind)
{
    GPtrArray *checks = g_ptr_array_new();
    for (uint32_t i = 0; i < program_n_checks(program); i++) {
        const Check *check = program_check(program, i);
        if (check->kind == kind && program_check_function(program, check) == function)
            g_ptr_array_add(checks, (void *)check);
    }
    return checks;
}

GBytes *bypasses_save(const Program *program, const GArray *bypasses)
{
    SavedBypass *saved = g_new0(SavedBypass, bypasses->len);
    for (unsigned i = 0; i < bypasses->len; i++) {
        const Bypass *bypass = &g_array_index(bypasses, Bypass, i);
        const Check *check = program_check(program, bypass->check);
        const Function *function = program_check_function(program, check);
        g_autoptr(GPtrArray) checks = list_checks(program, function, check->kind);
        saved[i] = (SavedBypass){function->id, 0, (uint16_t)bypass->action, SAVED_VERSION};
        g_ptr_array_find(checks, check, &saved[i].ordinal);
    }
    return g_bytes_new_take(saved, bypasses->len * sizeof *saved);
}

GArray *bypasses_load(const Program *program, GBytes *saved, GError **error)
{
    size_t size;
    const SavedBypass *items = g_bytes_get_data(saved, &size);
    g_autoptr(GArray) bypasses = bypasses_new();
    for (size_t i = 0; i < size / sizeof *items; i++) {
        CheckAction action = (CheckAction)items[i].action;
        const Function *function = program_find_id(program, items[i].function);
        g_autoptr(GPtrArray) checks = list_checks(program, function, kind_of_action(action));
        if (items[i].version != SAVED_VERSION || items[i].ordinal >= checks->len) {
            error_set(error, VIVO_ERROR_USAGE,
                      "the program no longer has the check that must be bypassed for it");
            return NULL;
        }
        put(bypasses,
            (Bypass){((const Check *)checks->pdata[items[i].ordinal])->index, .action = action});
    }
    return g_steal_pointer(&bypasses);
}
