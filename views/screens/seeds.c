/* The Seeds view: one point's corpus as the scheduler weighs it. */
#include "core/args/lang/values.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "views/draw/widgets.h"
#include "views/screens/screens.h"

#include <inttypes.h>

enum {
    ID,
    WEIGHT,
    REACH,
    NEAREST,
    BLOCKS,
    TIME,
    DRAWS,
    ORIGIN,
    ARGUMENTS
};
enum {
    WIDEST_FUNCTION = 36,
    MOST_GOALS = 500,
    MOST_DUMP_ROWS = 1024,
    SIDE_BY_SIDE = 140
};

static const Column columns[] = {
    [ID] = {"SEED", 5, 5, .right = true},
    [WEIGHT] = {"WEIGHT", 12, 16},
    [REACH] = {"REACH", 5, 5, .right = true},
    [NEAREST] = {"DEPTH", 5, 5, .spare = 4, .right = true},
    [BLOCKS] = {"BLOCKS", 6, 6, .spare = 2, .right = true},
    [TIME] = {"TIME", 5, 5, .right = true},
    [DRAWS] = {"DRAWS", 5, 5, .spare = 3, .right = true},
    [ORIGIN] = {"ORIGIN", 6, 6, .spare = 1},
    [ARGUMENTS] = {"ARGUMENTS", 24, 300},
    {0},
};

/* One reading of a point's seeds. Their values are read only once. */
typedef struct {
    char *point;
    int64_t after;
    GArray *weights;  /* of SeedWeight, of which only the plain numbers may be used */
    GArray *lengths;  /* for each of those, how many blocks it runs */
    GPtrArray *fresh; /* of Seed */
} SeedsJob;

typedef struct {
    int64_t seed;
    GArray *goals; /* of SeedGoal */
} GoalsJob;

typedef struct {
    char *point;
    SeedsJob reading;
    GHashTable *seeds; /* id to Seed */
    int64_t newest;
    GoalsJob goals;
} Seeds;

static size_t count_seeds(View *view)
{
    const GArray *weights = ((Seeds *)view_state(view))->reading.weights;
    if (!weights)
        return 0;
    return weights->len;
}

static const SeedWeight *weight_at(View *view, size_t row)
{
    return &g_array_index(((Seeds *)view_state(view))->reading.weights, SeedWeight, row);
}

static const Seed *seed_at(View *view, size_t row)
{
    return g_hash_table_lookup(((Seeds *)view_state(view))->seeds, &weight_at(view, row)->id);
}

static ArgValues *values_of(const Seed *seed)
{
    if (!seed)
        return NULL;
    return arg_values_load(g_bytes_get_data(seed->values, NULL), g_bytes_get_size(seed->values),
                           NULL);
}

static void clear_reading(SeedsJob *reading)
{
    g_clear_pointer(&reading->point, g_free);
    g_clear_pointer(&reading->weights, g_array_unref);
    g_clear_pointer(&reading->lengths, g_array_unref);
    g_clear_pointer(&reading->fresh, g_ptr_array_unref);
}

static void free_reading(void *reading)
{
    clear_reading(reading);
    g_free(reading);
}

static bool read_seeds(const JobContext *context, void *data, GError **error)
{
    SeedsJob *reading = data;
    reading->weights = reach_seeds(context->reach, reading->point);
    reading->lengths = g_array_new(false, false, sizeof(unsigned));
    for (unsigned i = 0; i < reading->weights->len; i++)
        g_array_append_val(reading->lengths,
                           g_array_index(reading->weights, SeedWeight, i).blocks->len);
    reading->fresh = corpus_seeds(context->store, reading->point, reach_program(context->reach),
                                  reading->after, error);
    return reading->fresh != NULL;
}

static bool read_goals(const JobContext *context, void *data, GError **error G_GNUC_UNUSED)
{
    GoalsJob *goals = data;
    goals->goals = reach_seed_goals(context->reach, goals->seed);
    return true;
}

static void take_goals(void *view, void *data)
{
    SWAP(((Seeds *)view_state(view))->goals, *(GoalsJob *)data);
}

static void free_goals(void *data)
{
    g_clear_pointer(&((GoalsJob *)data)->goals, g_array_unref);
    g_free(data);
}

static void request_goals(View *view)
{
    static const JobOps job = {
        .reader = true, .run = read_goals, .done = take_goals, .free = free_goals};
    if (view_row(view) == VIEW_NO_ROW)
        return;
    GoalsJob *goals = g_new0(GoalsJob, 1);
    goals->seed = weight_at(view, view_row(view))->id;
    view_start_job(view, &job, goals, NULL);
}

static void take_seeds(void *view, void *data)
{
    Seeds *seeds = view_state(view);
    SeedsJob *reading = data;
    size_t count;
    g_autofree Seed **fresh = (Seed **)g_ptr_array_steal(reading->fresh, &count);
    for (size_t i = 0; i < count; i++) {
        g_hash_table_replace(seeds->seeds, &fresh[i]->id, fresh[i]);
        seeds->newest = MAX(seeds->newest, fresh[i]->id);
    }
    SWAP(seeds->reading, *reading);
    view_rows_changed(view);
    request_goals(view);
}

static const JobOps reading_job = {
    .reader = true, .run = read_seeds, .done = take_seeds, .free = free_reading};

static void request_seeds(View *view)
{
    const Seeds *seeds = view_state(view);
    SeedsJob *reading = g_new0(SeedsJob, 1);
    *reading = (SeedsJob){.point = g_strdup(seeds->point), .after = seeds->newest};
    view_start_job(view, &reading_job, reading, NULL);
}

static void show_point(View *view, const char *point)
{
    Seeds *seeds = view_state(view);
    if (!g_strcmp0(point, seeds->point))
        return;
    g_free(seeds->point);
    seeds->point = g_strdup(point);
    seeds->newest = 0;
    clear_reading(&seeds->reading);
    g_hash_table_remove_all(seeds->seeds);
    jobs_drop(workbench_jobs(view_workbench(view)), NULL, view);
    view_rows_changed(view);
    if (point)
        request_seeds(view);
}

static void load_seeds(View *view, Changes changes)
{
    Seeds *seeds = view_state(view);
    const Config *config = view_session(view)->config;
    if (!seeds->seeds)
        seeds->seeds =
            g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, (GDestroyNotify)seed_free);
    if (!seeds->point || !config_find_point(config, seeds->point))
        show_point(view, config_point_count(config) ? config_point(config, 0)->name : NULL);
    else if (changes & CHANGED_COVERAGE)
        request_seeds(view);
}

static void clear_seeds(View *view)
{
    Seeds *seeds = view_state(view);
    g_free(seeds->point);
    clear_reading(&seeds->reading);
    g_clear_pointer(&seeds->seeds, g_hash_table_unref);
    g_clear_pointer(&seeds->goals.goals, g_array_unref);
}

static void follow_function(View *view, const Selection *selection)
{
    const ConfigPoint *point = session_point_of(view_session(view), selection->function);
    if (point)
        show_point(view, point->name);
}

static void seeds_selection(View *view, Selection *selection)
{
    const Function *function =
        session_function(view_session(view), ((Seeds *)view_state(view))->point, NULL);
    selection_set_function(selection, function);
}

static bool change_point(View *view, Motion motion)
{
    const Config *config = view_session(view)->config;
    const char *point = ((Seeds *)view_state(view))->point;
    size_t count = config_point_count(config), index = 0;
    if (count == 0 || !point || (motion != MOTION_LEFT && motion != MOTION_RIGHT))
        return false;
    while (index < count && !g_str_equal(config_point(config, index)->name, point))
        index++;
    index += motion == MOTION_LEFT ? count - 1 : 1;
    show_point(view, config_point(config, index % count)->name);
    return true;
}

static SortKey seed_key(View *view, size_t row, int column)
{
    const Seeds *seeds = view_state(view);
    const SeedWeight *weight = weight_at(view, row);
    const Seed *seed = seed_at(view, row);
    const SortKey keys[] = {
        [ID] = {.number = (double)weight->id},
        [WEIGHT] = {.number = weight->weight},
        [REACH] = {.number = weight->reachable},
        [NEAREST] = {.number = weight->nearest},
        [BLOCKS] = {.number = g_array_index(seeds->reading.lengths, unsigned, row)},
        [TIME] = {.number = (double)weight->nanoseconds},
        [DRAWS] = {.number = (double)weight->draws},
        [ORIGIN] = {.text = seed ? seed->origin : ""},
        [ARGUMENTS] = {.number = seed ? (double)g_bytes_get_size(seed->values) : 0},
    };
    return keys[column];
}

static void draw_seed(View *view, size_t row, int column, int width, Line *line)
{
    SortKey key = seed_key(view, row, column);
    if (column == ID) {
        line_add(line, ROLE_NAME | STYLE_BOLD, "%.0f", key.number);
    } else if (column == WEIGHT && weight_at(view, row)->is_culled) {
        line_add(line, ROLE_FAINT, "culled");
    } else if (column == WEIGHT) {
        line_add(line, ROLE_TEXT, "%5.1f%% ", 100 * key.number);
        widget_gauge(line, width - 7, key.number / MAX(weight_at(view, 0)->weight, 1e-12));
    } else if (column == TIME) {
        g_autofree char *time = quantity_format_duration((int64_t)key.number / 1000);
        line_add_text(line, ROLE_TEXT, time);
    } else if (column == ORIGIN) {
        line_add_text(line, g_str_equal(key.text, "host") ? ROLE_HOST : ROLE_FAINT, key.text);
    } else if (column == ARGUMENTS) {
        g_autoptr(ArgValues) values = values_of(seed_at(view, row));
        g_autofree char *text = NULL;
        if (values)
            text = arg_values_format(values, MAX(width / 5, 8));
        line_add_text(line, ROLE_LITERAL, text ? text : "");
    } else {
        widget_count(line, ROLE_TEXT, key.number);
    }
}

static uint64_t seed_identity(View *view, size_t row)
{
    return weight_at(view, row)->id;
}

static void describe_values(Page *page, const Seed *seed, int width, unsigned dump_rows)
{
    g_autoptr(ArgValues) values = values_of(seed);
    for (size_t i = 0; values && i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (value.fuzzed)
            describe_value(page, values, &value, width, dump_rows);
    }
    if (values && args_failing_allocation(values))
        page_add(page, ROLE_TEXT, "allocation %u fails", args_failing_allocation(values));
}

static void describe_goals(Page *page, View *view, size_t row)
{
    const Session *session = view_session(view);
    const GoalsJob *goals = &((Seeds *)view_state(view))->goals;
    if (goals->seed != weight_at(view, row)->id)
        return;
    unsigned count = goals->goals->len;
    line_add_text(page_add(page, ROLE_HEADING, "%u uncovered block%s within reach", count,
                           text_plural(count)),
                  ROLE_FAINT, count ? "  (score, depth)" : "");
    for (unsigned i = 0; i < MIN(count, MOST_GOALS); i++) {
        const SeedGoal *goal = &g_array_index(goals->goals, SeedGoal, i);
        const Block *block = program_block(session->program, goal->block);
        const Function *function = program_function(session->program, block->function);
        Line *line = page_add(page, ROLE_TEXT, "  ");
        widget_weight(line, ROLE_FRONTIER, goal->score);
        line_add(line_pad(line, 6), ROLE_FAINT, " %2u  ", goal->depth);
        widget_function_name(line, ROLE_PLACE, function->qualified_name, WIDEST_FUNCTION);
        line_add(line, ROLE_PLACE, ":%u  ", block->line);
        sources_add_line(session->sources, line, function->file, block->line, true);
        line_link(line, function->qualified_name, function->file, block->line);
    }
}

static void draw_seed_detail(View *view, size_t row, Area area)
{
    g_autoptr(Line) title =
        line_add(line_new(), ROLE_NAME | STYLE_BOLD, "seed %" PRId64, weight_at(view, row)->id);
    widget_rule(area, title, NULL);
    Area rest = area_part(area, 1, 1, area.width - 1, area.height - 1);
    bool beside = area.width >= SIDE_BY_SIDE;
    Area left = area_part(rest, 0, 0, beside ? 78 : rest.width, rest.height);
    g_autoptr(Page) values = page_new();
    g_autoptr(Page) goals = page_new();
    describe_values(values, seed_at(view, row), left.width,
                    MAX(beside ? rest.height - 3 : rest.height / 2 - 2, 2));
    describe_goals(goals, view, row);
    area_page(left, values, 0);
    int x = beside ? left.width + 2 : 0, y = beside ? 0 : (int)values->len;
    area_page(area_part(rest, x, y, rest.width - x, rest.height - y), goals, 0);
}

static void open_seed(View *view)
{
    size_t row = view_row(view);
    if (row == VIEW_NO_ROW)
        return;
    Page *page = page_new();
    describe_values(page, seed_at(view, row), workbench_width(view_workbench(view)) - 1,
                    MOST_DUMP_ROWS);
    page_line(page);
    describe_goals(page, view, row);
    g_autofree char *title = g_strdup_printf("seed %" PRId64 " of %s", weight_at(view, row)->id,
                                             ((Seeds *)view_state(view))->point);
    pager_open(view_workbench(view), title, page);
}

CoverageFilter seeds_selected(Workbench *workbench)
{
    View *view = workbench_find_view(workbench, &seeds_view);
    return (CoverageFilter){
        .point = ((Seeds *)view_state(view))->point,
        .seed = view_row(view) == VIEW_NO_ROW ? 0 : weight_at(view, view_row(view))->id};
}

void seeds_show_overlay(View *view)
{
    Workbench *workbench = view_workbench(view);
    if (view_row(view) == VIEW_NO_ROW)
        return;
    session_set_coverage_filter(workbench_session(workbench), seeds_selected(workbench));
    workbench_open(workbench, &cfg_view, NULL);
}

static void draw_title(View *view, Area area)
{
    const Seeds *seeds = view_state(view);
    size_t count = count_seeds(view), points = config_point_count(view_session(view)->config);
    g_autoptr(Line) title =
        line_add_text(line_new(), ROLE_NAME | STYLE_BOLD, seeds->point ? seeds->point : "no point");
    line_add(title, ROLE_FAINT, "  %zu seed%s", count, text_plural(count));
    widget_rule(area, title, points > 1 ? "h, l: other points" : NULL);
}

static void explain_no_seeds(View *view, Page *page)
{
    const Seeds *seeds = view_state(view);
    if (!seeds->point)
        page_add(page, ROLE_TEXT, "Seeds belong to points. Press 2 and tag a function with t.");
    else if (seeds->reading.weights)
        page_add(page, ROLE_TEXT, "The host's own calls become the seeds %s.",
                 session_campaign_runs(view_session(view)) ? "in a moment"
                                                           : "when a campaign runs: press S");
}

const ViewOps seeds_view = {
    .name = "Seeds",
    .short_name = "Seeds",
    .scope = SCOPE_SEEDS,
    .hints = "enter=in full,seed-overlay=its "
             "path,edit,add-seed=add,sort-next=sort,search=filter,constraints",
    .state_size = sizeof(Seeds),
    .needs_program = true,
    .load = load_seeds,
    .clear = clear_seeds,
    .follow = follow_function,
    .selection = seeds_selection,
    .enter = open_seed,
    .columns = columns,
    .row_count = count_seeds,
    .draw_cell = draw_seed,
    .row_key = seed_identity,
    .sort_key = seed_key,
    .filters = true,
    .selected = request_goals,
    .explain_empty = explain_no_seeds,
    .draw_title = draw_title,
    .draw_detail = draw_seed_detail,
    .detail_rows = 20,
    .move = change_point,
};
