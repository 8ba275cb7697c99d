#include "views/dialogs/form.h"

#include "views/frame/workbench.h"

enum {
    WIDEST = 110,
    LABEL_WIDTH = 11
};

typedef struct {
    char *label;
    TextInput *input;
} FormInput;

struct Form {
    Dialog dialog;
    const FormOps *ops;
    void *data;
    char *title;
    Page *introduction;
    GArray *inputs;
    CheckList *boxes;
    int focus; /* counts the inputs, then the boxes that are shown */
    int first_input;
    Rect input_rows; /* where they were drawn */
};

static FormInput *input_at(const Form *form, int index)
{
    return &g_array_index(form->inputs, FormInput, index);
}

/* Among the boxes that are shown; negative if the focus is on an input. */
static int focused_row(const Form *form)
{
    return form->focus - (int)form->inputs->len;
}

static TextInput *focused_input(const Form *form)
{
    if (form->focus >= (int)form->inputs->len)
        return NULL;
    return input_at(form, form->focus)->input;
}

static void draw_inputs(Form *form, Area area)
{
    form->first_input =
        dialog_scroll(form->first_input, form->focus, (int)form->inputs->len, area.height);
    form->input_rows = (Rect){area.x, area.y, area.width, area.height};
    for (int y = 0; y < area.height; y++) {
        const FormInput *field = input_at(form, form->first_input + y);
        bool focused = form->first_input + y == form->focus;
        area_put(area, 0, y, ROLE_KEY, focused ? U'▸' : ' ');
        area_text(area, 2, y, focused ? ROLE_KEY : ROLE_HEADING, field->label);
        Area room = area_part(area, LABEL_WIDTH, y, area.width - LABEL_WIDTH, 1);
        input_draw(field->input, room, focused);
        if (focused)
            area_add_style(room, STYLE_SELECTED);
    }
}

/* Where the screen is short, the boxes give way first, then the inputs. */
static void draw_form(Dialog *dialog, Area screen)
{
    Form *form = (Form *)dialog;
    g_autoptr(Page) notes = page_new();
    if (form->ops->add_notes)
        form->ops->add_notes(form->data, notes, dialog_inner_width(screen, WIDEST));
    int top = (int)form->introduction->len, inputs = (int)form->inputs->len;
    int boxes = 0;
    if (check_list_row_count(form->boxes) > 0)
        boxes = check_list_row_count(form->boxes) + 2;
    int bottom = form->ops->note_rows, gap = inputs > 0;
    Area inside = dialog_frame(screen, WIDEST, top + inputs + gap + boxes + bottom, form->title,
                               form->ops->keys);
    boxes = MIN(boxes, MAX(inside.height - top - inputs - gap - bottom, 4));
    inputs = MIN(inputs, MAX(inside.height - top - gap - boxes - bottom, 2));
    area_page(inside, form->introduction, 0);
    draw_inputs(form, area_part(inside, 0, top, inside.width, inputs));
    g_autoptr(Line) choices = line_new();
    if (focused_input(form) && input_add_choices(focused_input(form), choices))
        area_line(inside, LABEL_WIDTH, top + inputs, choices);
    top += inputs + gap;
    if (boxes)
        check_list_draw(form->boxes, area_part(inside, 0, top, inside.width, boxes),
                        focused_row(form));
    area_page(area_part(inside, 0, top + boxes, inside.width, bottom), notes, 0);
}

static void tick(Form *form)
{
    unsigned box = check_list_box_in_row(form->boxes, focused_row(form));
    form_set_box(form, box, !form_box(form, box));
    if (form->ops->ticked)
        form->ops->ticked(form->data, box, form_box(form, box));
}

static void fold(Form *form, bool unfolded)
{
    form->focus =
        (int)form->inputs->len + check_list_fold(form->boxes, focused_row(form), unfolded);
}

static void move_focus(Form *form, Key key)
{
    int count = (int)form->inputs->len + check_list_row_count(form->boxes);
    bool on_box = !focused_input(form);
    if (key == INPUT_TAB)
        form->focus = (form->focus + 1) % count;
    else if (key == INPUT_BACK_TAB)
        form->focus = (form->focus + count - 1) % count;
    else if (key == INPUT_DOWN || (on_box && key == 'j'))
        form->focus++;
    else if (key == INPUT_UP || (on_box && key == 'k'))
        form->focus--;
    else if (key == INPUT_PAGE_DOWN)
        form->focus += check_list_page(form->boxes);
    else if (key == INPUT_PAGE_UP)
        form->focus -= check_list_page(form->boxes);
    form->focus = CLAMP(form->focus, 0, count - 1);
}

static void take_key(Dialog *dialog, Key key)
{
    Form *form = (Form *)dialog;
    TextInput *input = focused_input(form);
    if (dialog_key_cancels(key) || (!input && key == 'q')) {
        workbench_set_dialog(dialog->workbench, NULL);
        if (form->ops->cancelled)
            form->ops->cancelled(form->data);
    } else if (key == INPUT_ENTER) {
        if (form->ops->accept(form->data))
            workbench_close_dialog(dialog->workbench, dialog);
    } else if (input && input_key(input, key)) {
        if (form->ops->edited)
            form->ops->edited(form->data);
    } else if (!input && key == ' ') {
        tick(form);
    } else if (!input && (key == INPUT_RIGHT || key == 'l')) {
        fold(form, true);
    } else if (!input && (key == INPUT_LEFT || key == 'h')) {
        fold(form, false);
    } else {
        move_focus(form, key);
    }
}

static void take_click(Dialog *dialog, int x, int y)
{
    Form *form = (Form *)dialog;
    CheckListClick click = check_list_click(form->boxes, x, y);
    if (rect_contains(form->input_rows, x, y)) {
        form->focus = form->first_input + y - form->input_rows.y;
    } else if (click.row >= 0) {
        form->focus = (int)form->inputs->len + click.row;
        if (click.folds || click.unfolds)
            fold(form, click.unfolds);
        else
            tick(form);
    }
}

static void free_form(Dialog *dialog)
{
    Form *form = (Form *)dialog;
    if (form->ops->free)
        form->ops->free(form->data);
    for (int i = 0; i < (int)form->inputs->len; i++) {
        g_free(input_at(form, i)->label);
        input_free(input_at(form, i)->input);
    }
    g_array_unref(form->inputs);
    check_list_free(form->boxes);
    g_ptr_array_unref(form->introduction);
    g_free(form->title);
    g_free(form);
}

Form *form_new(Workbench *workbench, const FormOps *ops, const char *title, void *data)
{
    static const DialogOps dialog_ops = {draw_form, take_key, take_click, free_form};
    Form *form = g_new0(Form, 1);
    *form = (Form){.dialog = {&dialog_ops, workbench, ops->borrows_program},
                   .ops = ops,
                   .data = data,
                   .title = g_strdup(title),
                   .introduction = page_new(),
                   .inputs = g_array_new(false, false, sizeof(FormInput)),
                   .boxes = check_list_new(ops->box_columns, ops->draw_box_cell, data)};
    return form;
}

Page *form_introduction(Form *form)
{
    return form->introduction;
}

/* The number of inputs if it is none of them. */
static int index_of(const Form *form, const TextInput *input)
{
    int index = 0;
    while (index < (int)form->inputs->len && input_at(form, index)->input != input)
        index++;
    return index;
}

TextInput *form_add_input(Form *form, const char *label, TextInput *input, const TextInput *after)
{
    FormInput field = {g_strdup(label), input};
    int index = index_of(form, after) + (after != NULL);
    g_array_insert_val(form->inputs, index, field);
    if (after && form->focus >= index)
        form->focus++;
    return input;
}

void form_add_box(Form *form, unsigned parent, bool on)
{
    check_list_set(form->boxes, check_list_add(form->boxes, parent), on);
}

bool form_box(const Form *form, unsigned box)
{
    return check_list_is_on(form->boxes, box);
}

void form_set_box(Form *form, unsigned box, bool on)
{
    check_list_set(form->boxes, box, on);
}

void form_focus(Form *form, const TextInput *input)
{
    form->focus = index_of(form, input);
}

void form_show(Form *form)
{
    workbench_set_dialog(form->dialog.workbench, &form->dialog);
}
