#include "tui/cli/help.h"

#include "tui/cli/output.h"

GArray *help_options(const Command *command)
{
    static const GOptionEntry json = {.long_name = "json",
                                      .description = "print the result as JSON"};
    GArray *options = g_array_new(false, false, sizeof(GOptionEntry));
    for (const GOptionEntry *option = command->options; option && option->long_name; option++) {
        if (!(option->flags & G_OPTION_FLAG_HIDDEN))
            g_array_append_vals(options, option, 1);
    }
    if (command->json)
        g_array_append_vals(options, &json, 1);
    return options;
}

char *help_option_label(const GOptionEntry *option)
{
    GString *label = g_string_new(NULL);
    if (option->short_name)
        g_string_append_printf(label, "-%c, ", option->short_name);
    g_string_append_printf(label, "--%s", option->long_name);
    if (option->arg_description)
        g_string_append_printf(label, " %s", option->arg_description);
    return g_string_free(label, false);
}

void help_print_overview(void)
{
    output_line("usage: vivo [-C DIR] [COMMAND [ARGUMENT]...]\n\n"
                "Fuzzes a C library's functions inside real runs of its programs and tests.\n"
                "Begin with `vivo init`. With no command, vivo opens the workbench.\n");
    g_autoptr(Table) table = table_new("", "", NULL);
    for (const Command *const *command = cli_commands(); *command; command++) {
        if ((*command)->hidden)
            continue;
        table_cell(table, "  %s", (*command)->name);
        table_cell(table, "%s", (*command)->summary);
    }
    table_print(table);
    output_line("\n`vivo help COMMAND` tells more. `vivo --version` prints the version.");
}

void help_print_command(const Command *command)
{
    const char *usage = command->usage ? command->usage : "";
    output_line("usage: vivo %s%s%s\n\n%c%s.", command->name, *usage ? " " : "", usage,
                g_ascii_toupper(*command->summary), command->summary + 1);
    if (command->details)
        output_line("\n%s", command->details);
    g_autoptr(GArray) options = help_options(command);
    g_autoptr(Table) table = table_new("", "", NULL);
    for (guint i = 0; i < options->len; i++) {
        const GOptionEntry *option = &g_array_index(options, GOptionEntry, i);
        g_autofree char *label = help_option_label(option);
        table_cell(table, "  %s", label);
        table_cell(table, "%s", option->description ? option->description : "");
    }
    if (options->len > 0)
        output_line("%s", "");
    table_print(table);
}
