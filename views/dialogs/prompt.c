#include "views/dialogs/prompt.h"

#include "views/frame/workbench.h"

typedef struct {
    Dialog dialog;
    const PromptOps *ops;
    void *data;
    TextInput *input;
    bool no_match;
} Prompt;

static void draw_prompt(Dialog *dialog, Area screen)
{
    const Prompt *prompt = (Prompt *)dialog;
    Area row = area_row(screen, screen.height - 1);
    g_autoptr(Line) remark = line_new();
    if (prompt->no_match)
        line_add_text(remark, ROLE_BAD, " no match ");
    area_fill(row, ROLE_TEXT, ' ');
    int x = area_text(row, 0, 0, ROLE_KEY, prompt->ops->label);
    int end = row.width - line_width(remark);
    area_line(row, end, 0, remark);
    input_draw(prompt->input, area_part(row, x, 0, end - x, 1), true);

    g_autoptr(Line) choices = line_new();
    if (input_add_choices(prompt->input, choices)) {
        area_fill(area_row(screen, screen.height - 2), ROLE_TEXT, ' ');
        area_line(screen, 1, screen.height - 2, choices);
    }
}

static void cancel(Prompt *prompt)
{
    workbench_set_dialog(prompt->dialog.workbench, NULL);
    if (prompt->ops->cancelled)
        prompt->ops->cancelled(prompt->data);
}

static void take_key(Dialog *dialog, Key key)
{
    Prompt *prompt = (Prompt *)dialog;
    if (key == INPUT_UP)
        key = INPUT_CONTROL('P');
    else if (key == INPUT_DOWN)
        key = INPUT_CONTROL('N');
    if (dialog_key_cancels(key)) {
        cancel(prompt);
    } else if (key == INPUT_ENTER) {
        input_remember(prompt->input);
        workbench_set_dialog(dialog->workbench, NULL);
        if (prompt->ops->accepted)
            prompt->ops->accepted(prompt->data, input_text(prompt->input));
    } else if (input_key(prompt->input, key) && prompt->ops->changed) {
        prompt->no_match = !prompt->ops->changed(prompt->data, input_text(prompt->input));
    }
}

static void take_click(Dialog *dialog, int x G_GNUC_UNUSED, int y G_GNUC_UNUSED)
{
    cancel((Prompt *)dialog);
}

static void free_prompt(Dialog *dialog)
{
    Prompt *prompt = (Prompt *)dialog;
    if (prompt->ops->free)
        prompt->ops->free(prompt->data);
    input_free(prompt->input);
    g_free(prompt);
}

void prompt_show(Workbench *workbench, const PromptOps *ops, const char *text, void *data)
{
    static const DialogOps dialog_ops = {draw_prompt, take_key, take_click, free_prompt};
    Prompt *prompt = g_new0(Prompt, 1);
    *prompt = (Prompt){
        .dialog = {&dialog_ops, workbench, .borrows_program = ops->changed != NULL},
        .ops = ops,
        .data = data,
        .input = input_new(text, workbench_history(workbench, ops->label), ops->complete, data),
    };
    workbench_set_dialog(workbench, &prompt->dialog);
}
