#include "views/dialogs/form.h"

#include "views/frame/workbench.h"

enum {
    WIDEST = 110,
    LABEL_WIDTH = 11,
    BOX_WIDTH = 6
};

typedef struct {
    char *label;
    TextInput *input;
} FormInput;

typedef struct {
    bool on;
    Line *label;
} FormBox;

struct Form {
    Dialog dialog;
    const FormOps *ops;
    void *data;
    char *title;
    Page *introduction;
    Line *box_heading;
    GArray *inputs, *boxes;
    int focus; /* counts the inputs, then the boxes */
    int first_input, first_box;
    Rect input_rows, box_rows; /* where they were drawn */
};

static FormInput *input_at(const Form *form, int index)
{
    return &g_array_index(form->inputs, FormInput, index);
}

static FormBox *box_at(const Form *form, unsigned index)
{
    return &g_array_index(form->boxes, FormBox, index);
}

static TextInput *focused_input(const Form *form)
{
    if (form->focus >= (int)form->inputs->len)
        return NULL;
    return input_at(form, form->focus)->input;
}

/* The first of `count` rows to show in `height`, so that the row `wanted` is among them. */
static int scrolled(int first, int wanted, int count, int height)
{
    if (wanted >= 0 && wanted < count)
        first = CLAMP(first, wanted - height + 1, wanted);
    return CLAMP(first, 0, MAX(count - height, 0));
}

static void draw_inputs(Form *form, Area area)
{
    form->first_input =
        scrolled(form->first_input, form->focus, (int)form->inputs->len, area.height);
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

static void draw_boxes(Form *form, Area area)
{
    int focus = form->focus - (int)form->inputs->len, count = (int)form->boxes->len;
    Area list = area_part(area, 0, 1, area.width, area.height - 1);
    form->first_box = scrolled(form->first_box, focus, count, list.height);
    form->box_rows = (Rect){list.x, list.y, list.width, list.height};
    area_line(area, BOX_WIDTH, 0, form->box_heading);
    for (int y = 0; y < list.height; y++) {
        const FormBox *box = box_at(form, form->first_box + y);
        bool focused = form->first_box + y == focus;
        area_put(list, 0, y, ROLE_KEY, focused ? U'▸' : ' ');
        if (box->on)
            area_text(list, 2, y, ROLE_GOOD | STYLE_BOLD, "[x]");
        else
            area_text(list, 2, y, ROLE_FAINT, "[ ]");
        area_line(list, BOX_WIDTH, y, box->label);
        if (focused)
            area_add_style(area_row(list, y), STYLE_SELECTED);
    }
    if (form->first_box + list.height < count) {
        g_autoptr(Line) more =
            line_add(line_new(), ROLE_FAINT, " %d more ↓", count - form->first_box - list.height);
        area_line(area, area.width - line_width(more), 0, more);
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
    if (form->boxes->len)
        boxes = (int)form->boxes->len + 2;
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
        draw_boxes(form, area_part(inside, 0, top, inside.width, boxes - 1));
    area_page(area_part(inside, 0, top + boxes, inside.width, bottom), notes, 0);
}

static void tick(Form *form)
{
    unsigned index = form->focus - form->inputs->len;
    FormBox *box = box_at(form, index);
    box->on = !box->on;
    if (form->ops->ticked)
        form->ops->ticked(form->data, index, box->on);
}

static void move_focus(Form *form, Key key)
{
    int count = (int)(form->inputs->len + form->boxes->len);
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
        form->focus += MAX(form->box_rows.height, 1);
    else if (key == INPUT_PAGE_UP)
        form->focus -= MAX(form->box_rows.height, 1);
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
    } else {
        move_focus(form, key);
    }
}

static void take_click(Dialog *dialog, int x, int y)
{
    Form *form = (Form *)dialog;
    if (rect_contains(form->input_rows, x, y)) {
        form->focus = form->first_input + y - form->input_rows.y;
    } else if (rect_contains(form->box_rows, x, y)) {
        form->focus = (int)form->inputs->len + form->first_box + y - form->box_rows.y;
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
    for (unsigned i = 0; i < form->boxes->len; i++)
        line_free(box_at(form, i)->label);
    g_array_unref(form->inputs);
    g_array_unref(form->boxes);
    g_ptr_array_unref(form->introduction);
    line_free(form->box_heading);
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
                   .box_heading = line_new(),
                   .inputs = g_array_new(false, false, sizeof(FormInput)),
                   .boxes = g_array_new(false, false, sizeof(FormBox))};
    return form;
}

Page *form_introduction(Form *form)
{
    return form->introduction;
}

Line *form_box_heading(Form *form)
{
    return form->box_heading;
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

Line *form_add_box(Form *form, bool on)
{
    FormBox box = {on, line_new()};
    g_array_append_val(form->boxes, box);
    return box.label;
}

bool form_box(const Form *form, unsigned box)
{
    return box_at(form, box)->on;
}

void form_set_box(Form *form, unsigned box, bool on)
{
    box_at(form, box)->on = on;
}

void form_focus(Form *form, const TextInput *input)
{
    form->focus = index_of(form, input);
}

void form_show(Form *form)
{
    workbench_set_dialog(form->dialog.workbench, &form->dialog);
}
