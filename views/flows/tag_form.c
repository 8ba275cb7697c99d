#include "views/flows/tag_form.h"

#include "core/args/lang/spec.h"
#include "core/tagging/suggestion.h"
#include "views/dialogs/form.h"
#include "views/draw/widgets.h"
#include "views/flows/preview.h"
#include "views/flows/synthesis.h"
#include "views/flows/tagging.h"
#include "views/screens/describe.h"
#include "views/screens/screens.h"

#include <string.h>

enum {
    PATH_DEPTH = 2
};
enum {
    NAME,
    TYPE,
    PASSED
};

static const Column columns[] = {
    [NAME] = {"ARGUMENT", 8, 40},
    [TYPE] = {"TYPE", 4, 28},
    [PASSED] = {"THE HOST PASSED", 20, 100},
    {0},
};

typedef struct {
    Workbench *workbench;
    Form *form;
    const Function *function;
    const Signature *signature;
    char *point;
    char *old_until;
    Suggestion *suggestion; /* NULL if the function is a point already, or has none */
    GPtrArray *paths;       /* of ArgPath */
    GPtrArray *offered;     /* those that have a check box */
    TextInput *fuzz, *until;
    GPtrArray *require; /* of TextInput; the last is always empty */
    Preview *preview;
    GError *error;
} TagForm;

static GStrv complete(void *data, const char *text, size_t cursor, size_t *start)
{
    const TagForm *tag = data;
    bool is_input = arg_list_is_input(input_text(tag->fuzz));
    return arg_complete(is_input ? arg_input_signature() : tag->signature, text, cursor, start);
}

static TextInput *new_input(TagForm *tag, const char *text, const char *history)
{
    return input_new(text, workbench_history(tag->workbench, history), complete, tag);
}

static void add_require(TagForm *tag, const char *text)
{
    const TextInput *after =
        tag->require->len ? tag->require->pdata[tag->require->len - 1] : tag->fuzz;
    g_ptr_array_add(tag->require,
                    form_add_input(tag->form, "require", new_input(tag, text, "require"), after));
}

/* The lines that are not blank. `inputs`, unless NULL, gets the TextInput of each. */
static GStrv constraints_of(const TagForm *tag, GPtrArray *inputs)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (unsigned i = 0; i < tag->require->len; i++) {
        g_autofree char *text = g_strstrip(g_strdup(input_text(tag->require->pdata[i])));
        if (*text)
            g_strv_builder_add(builder, text);
        if (*text && inputs)
            g_ptr_array_add(inputs, tag->require->pdata[i]);
    }
    return g_strv_builder_end(builder);
}

static bool compile(TagForm *tag, const GPtrArray *inputs)
{
    g_autofree ArgLine *lines = g_new0(ArgLine, inputs->len);
    for (unsigned i = 0; i < inputs->len; i++)
        lines[i].text = input_text(inputs->pdata[i]);
    const ArgSource source = {NULL, {input_text(tag->fuzz), 0}, lines, inputs->len};
    ArgPlace place = {.require = -1};
    g_autoptr(ArgSpec) spec = arg_spec_compile(tag->signature, &source, &place, &tag->error);
    if (!spec && place.column > 0 && place.require < (int)inputs->len)
        input_mark_error(place.require < 0 ? tag->fuzz : inputs->pdata[place.require],
                         place.column - 1);
    return spec != NULL;
}

static void check_form(void *data)
{
    TagForm *tag = data;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_auto(GStrv) require = constraints_of(tag, inputs);
    g_auto(GStrv) fuzzed = arg_split_paths(input_text(tag->fuzz));
    if (*input_text(tag->require->pdata[tag->require->len - 1]))
        add_require(tag, "");
    for (unsigned i = 0; i < tag->offered->len; i++) {
        const ArgPath *path = tag->offered->pdata[i];
        form_set_box(tag->form, i, g_strv_contains((const char *const *)fuzzed, path->name));
    }
    input_mark_error(tag->fuzz, SIZE_MAX);
    for (unsigned i = 0; i < tag->require->len; i++)
        input_mark_error(tag->require->pdata[i], SIZE_MAX);
    g_clear_error(&tag->error);
    ConfigUntil until;
    if (compile(tag, inputs) && config_parse_until(input_text(tag->until), &until, &tag->error))
        preview_request(tag->preview, tag->point, input_text(tag->fuzz),
                        (const char *const *)require);
}

static void tick_path(void *data, unsigned box, bool on)
{
    TagForm *tag = data;
    const char *name = ((const ArgPath *)tag->offered->pdata[box])->name;
    g_auto(GStrv) fuzzed = arg_split_paths(input_text(tag->fuzz));
    g_autoptr(GString) text = g_string_new(NULL);
    for (char **path = fuzzed; *path; path++) {
        /* A point fuzzes either its input or its parameters. */
        bool conflicts = on && (arg_list_is_input(name) || arg_list_is_input(*path));
        if (**path && !g_str_equal(*path, name) && !conflicts)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", *path);
    }
    if (on)
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", name);
    input_set_text(tag->fuzz, text->str);
    check_form(tag);
}

static void add_notes(void *data, Page *page, int width)
{
    const TagForm *tag = data;
    if (tag->error) {
        g_autofree char *text = g_strconcat("✗ ", tag->error->message, NULL);
        page_add_text(page, ROLE_BAD, 0, width, text);
        return;
    }
    preview_describe(tag->preview, page);
    if (tag->suggestion && tag->suggestion->doubt)
        page_add_text(page, ROLE_WARNING, 0, width, tag->suggestion->doubt);
    for (char **reason = tag->suggestion ? tag->suggestion->reasons : NULL; reason && *reason;
         reason++)
        page_add_text(page, ROLE_FAINT, 0, width, *reason);
}

static bool save(void *data)
{
    const TagForm *tag = data;
    if (tag->error)
        return false;
    g_auto(GStrv) require = constraints_of(tag, NULL);
    const char *until = input_text(tag->until);
    input_remember(tag->fuzz);
    for (unsigned i = 0; i < tag->require->len; i++)
        input_remember(tag->require->pdata[i]);
    tagging_set(tag->workbench, tag->point, input_text(tag->fuzz), (const char *const *)require,
                g_str_equal(until, tag->old_until) ? NULL : until);
    return true;
}

static void free_tag_form(void *data)
{
    TagForm *tag = data;
    preview_free(tag->preview);
    g_clear_pointer(&tag->suggestion, suggestion_free);
    g_clear_error(&tag->error);
    g_ptr_array_unref(tag->offered);
    g_ptr_array_unref(tag->paths);
    g_ptr_array_unref(tag->require);
    g_free(tag->point);
    g_free(tag->old_until);
    g_free(tag);
}

/* The nearest path that leads to this one and has a box; NULL for a parameter. */
static const ArgPath *offered_parent(const ArgPath *path)
{
    const ArgPath *parent = path->parent;
    while (parent && parent->parent && !parent->fuzzable)
        parent = parent->parent;
    return parent;
}

/* A field stands under its parent, so it need not repeat that name. */
static void add_name(Line *line, const ArgPath *path)
{
    const ArgPath *parent = offered_parent(path);
    if (!parent)
        line_add_text(line, ROLE_NAME | STYLE_BOLD, path->name);
    else if (g_str_has_prefix(path->name, parent->name))
        line_add_text(line, ROLE_TEXT, path->name + strlen(parent->name));
    else
        line_add_text(line, ROLE_TEXT, path->name);
}

static void draw_path(void *data, unsigned box, int column, Line *line)
{
    const TagForm *tag = data;
    const ArgPath *path = tag->offered->pdata[box];
    const Survey *survey = target_survey(workbench_session(tag->workbench)->target);
    bool is_input = arg_list_is_input(path->name);
    if (column == NAME) {
        add_name(line, path);
    } else if (column == TYPE) {
        line_add_text(line, ROLE_FAINT, is_input ? "file" : path->type->spelling);
    } else if (is_input) {
        g_autofree char *inputs = describe_inputs(survey, tag->function);
        line_add_text(line, ROLE_LITERAL, inputs ? inputs : "the files that it reads");
    } else {
        g_autofree char *passed = suggestion_describe_passed(survey, tag->function, path);
        line_add_text(line, ROLE_LITERAL, passed);
    }
}

static void add_paths(TagForm *tag)
{
    const Survey *survey = target_survey(workbench_session(tag->workbench)->target);
    g_autofree char *inputs = describe_inputs(survey, tag->function);
    if (inputs || arg_list_is_input(input_text(tag->fuzz)))
        g_ptr_array_extend_and_steal(tag->paths, arg_paths(arg_input_signature(), 0));
    for (unsigned i = 0; i < tag->paths->len; i++) {
        const ArgPath *path = tag->paths->pdata[i];
        if (path->parent && !path->fuzzable)
            continue;
        unsigned parent = CHECK_LIST_TOP;
        if (path->parent)
            g_ptr_array_find(tag->offered, offered_parent(path), &parent);
        g_ptr_array_add(tag->offered, (void *)path);
        form_add_box(tag->form, parent, false);
    }
}

static void add_settings(TagForm *tag, const ConfigPoint *point)
{
    const Session *session = workbench_session(tag->workbench);
    if (!point || !point->fuzz.text)
        tag->suggestion =
            suggestion_new(session->program, target_survey(session->target), tag->function);
    g_autofree char *fuzz = NULL;
    if (tag->suggestion)
        fuzz = suggestion_fuzz_text(tag->suggestion);
    else
        fuzz = g_strdup(point && point->fuzz.text ? point->fuzz.text : "");
    tag->old_until = config_format_until(point ? point->until : (ConfigUntil){0});
    const char *until = tag->old_until;
    if (tag->suggestion && tag->suggestion->until)
        until = tag->suggestion->until;
    tag->fuzz = form_add_input(tag->form, "fuzz", new_input(tag, fuzz, "fuzz"), NULL);
    if (tag->suggestion && tag->suggestion->require[0]) {
        g_autofree char *require = suggestion_require_text(tag->suggestion);
        add_require(tag, require);
    }
    for (size_t i = 0; point && i < point->require.count; i++)
        add_require(tag, point->require.items[i].text);
    add_require(tag, "");
    tag->until = form_add_input(tag->form, "until", input_new(until, NULL, NULL, NULL), NULL);
}

static void show_form(Workbench *workbench, const Function *function, bool constraining)
{
    static const FormOps ops = {
        .keys = "Enter save, Tab complete, Space tick, → fields, Ctrl-P history, Esc cancel",
        .borrows_program = true,
        .note_rows = 4,
        .box_columns = columns,
        .draw_box_cell = draw_path,
        .edited = check_form,
        .ticked = tick_path,
        .add_notes = add_notes,
        .accept = save,
        .free = free_tag_form};
    const Session *session = workbench_session(workbench);
    const ConfigPoint *point = session_point_of(session, function);
    const Signature *signature = program_signature(session->program, function);
    g_autofree char *title =
        g_strdup_printf("%s %s", point ? "Edit the point" : "Tag", function->display_name);
    TagForm *tag = g_new0(TagForm, 1);
    *tag = (TagForm){.workbench = workbench,
                     .form = form_new(workbench, &ops, title, tag),
                     .function = function,
                     .signature = signature,
                     .point = g_strdup(point ? point->name : function->display_name),
                     .paths = arg_paths(signature, PATH_DEPTH),
                     .offered = g_ptr_array_new(),
                     .require = g_ptr_array_new(),
                     .preview = preview_new(workbench)};
    add_settings(tag, point);
    add_paths(tag);
    check_form(tag);
    if (constraining)
        form_focus(tag->form, tag->require->pdata[tag->require->len - 1]);
    form_show(tag->form);
}

static void tag_anyway(Workbench *workbench, const char *name)
{
    const Function *function = session_function(workbench_session(workbench), name, NULL);
    if (function)
        show_form(workbench, function, false);
}

static void open_for(View *view, const Function *function, bool constraining)
{
    Workbench *workbench = view_workbench(view);
    const Session *session = view_session(view);
    if (!function)
        workbench_say(workbench, ROLE_WARNING, "no function is selected; choose one in view 2");
    else if (function->exempt)
        workbench_say(workbench, ROLE_WARNING, "%s cannot be a point: %s", function->display_name,
                      function->exempt);
    else if (!program_signature(session->program, function))
        workbench_say(workbench, ROLE_WARNING, "the build left no debug information on %s",
                      function->display_name);
    else if (!session_point_of(session, function) &&
             survey_calls(target_survey(session->target), function->index) == 0)
        synthesis_offer(workbench, function, tag_anyway);
    else
        show_form(workbench, function, constraining);
}

void tag_form_open(View *view)
{
    open_for(view, workbench_selection(view_workbench(view)).function, false);
}

void tag_form_constrain(View *view)
{
    const Function *function =
        session_function(view_session(view), tagging_selected_point(view), NULL);
    open_for(view, function ? function : workbench_selection(view_workbench(view)).function, true);
}
