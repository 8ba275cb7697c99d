/* The manual pages, in roff, from the tables of commands and keys. */
#include "core/base/error.h"
#include "core/project/config_keys.h"
#include "tui/cli/cli.h"
#include "tui/cli/help.h"
#include "tui/cli/output.h"

/* Prints plain text as roff. */
G_GNUC_PRINTF(1, 2) static void print_text(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autoptr(GString) text = g_string_new("\n");
    g_string_append_vprintf(text, format, args);
    va_end(args);
    static const char *const escapes[][2] = {
        {"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"\n.", "\n\\&."}};
    for (size_t i = 0; i < G_N_ELEMENTS(escapes); i++)
        g_string_replace(text, escapes[i][0], escapes[i][1], 0);
    output_line("%s", text->str + 1);
}

static void print_item(const char *label, const char *text)
{
    output_line(".TP\n.B");
    print_text("%s\n%s", label, text);
}

static void print_command(const Command *command)
{
    g_autofree char *label = g_strjoin(" ", "vivo", command->name, command->usage, NULL);
    g_autofree char *summary =
        g_strdup_printf("%c%s.", g_ascii_toupper(*command->summary), command->summary + 1);
    print_item(label, summary);
    if (command->details)
        print_text("%s", command->details);
    g_autoptr(GArray) options = help_options(command);
    output_line(".RS");
    for (guint i = 0; i < options->len; i++) {
        const GOptionEntry *option = &g_array_index(options, GOptionEntry, i);
        g_autofree char *name = help_option_label(option);
        print_item(name, option->description ? option->description : "");
    }
    output_line(".RE");
}

static void print_program_page(void)
{
    output_line(".TH VIVO 1 \"\" \"vivo " VIVO_VERSION "\"\n.ad l\n.nh\n.SH NAME\n"
                "vivo \\- fuzz a C library inside real runs of its programs\n"
                ".SH SYNOPSIS\n.B vivo\n[\\-C DIR] [COMMAND [ARGUMENT]...]\n.SH DESCRIPTION");
    print_text(
        "vivo runs a program that uses the library (the host), freezes it at a chosen function (a\n"
        "point), and calls that function again and again with mutated arguments. A distinct,\n"
        "confirmed crash is a finding.\n\n"
        "With no command it opens the workbench. Commands look for vivo.conf in the current\n"
        "folder, or the one that -C names, and above it. All state is in .vivo/, beside it.");
    output_line(".SH COMMANDS");
    for (const Command *const *command = cli_commands(); *command; command++) {
        if (!(*command)->hidden)
            print_command(*command);
    }
    output_line(".SH EXIT STATUS");
    print_item("0", "All is well.");
    print_item("1", "fuzz ended with open findings, or replay crashed in the same way.");
    print_item("2", "Wrong usage or configuration.");
    print_item("3", "The build, a host or the environment failed.");
    print_item("125", "replay could not test the revision.");
    print_item("130", "The command was interrupted.");
    output_line(".SH SEE ALSO\n.BR vivo.conf (5),\n.BR afl\\-fuzz (8)");
}

static void print_key(const ConfigKey *key)
{
    g_autofree char *label = g_strdup_printf("%s = %s", key->name, key->example);
    print_item(label, key->help);
    if (key->required)
        print_text("Required.");
    if (key->type == KEY_LIST)
        print_text("May be repeated.");
    if (key->fallback)
        print_text("Default: %s.", key->fallback);
}

static void print_configuration_page(void)
{
    output_line(".TH VIVO.CONF 5 \"\" \"vivo " VIVO_VERSION "\"\n.ad l\n.nh\n.SH NAME\n"
                "vivo.conf \\- how vivo builds, runs and fuzzes a project\n.SH DESCRIPTION");
    print_text(
        "A line is a [section], a key = value, or a comment that begins with #. A value runs to\n"
        "the end of its line as typed. Commands are run by /bin/sh in the root of a copy of the\n"
        "project, with CC and CXX set to vivo's compilers. The values below are examples.");
    for (const ConfigSection *section = config_sections; section < config_sections + SECTION_COUNT;
         section++) {
        if (section->name)
            output_line(".SH [%s \\(dq%s\\(dq]", section->kind, section->name);
        else
            output_line(".SH [%s]", section->kind);
        print_text("%s", section->help);
        for (const ConfigKey *key = section->keys; key->name; key++)
            print_key(key);
    }
    output_line(".SH SEE ALSO\n.BR vivo (1)");
}

static bool run_manual(Invocation *call, GError **error)
{
    if (g_str_equal(call->argv[0], "vivo"))
        print_program_page();
    else if (g_str_equal(call->argv[0], CONFIG_FILE_NAME))
        print_configuration_page();
    else
        return error_set(error, VIVO_ERROR_USAGE, "no page \"%s\"; there are: vivo, vivo.conf",
                         call->argv[0]);
    return true;
}

const Command command_manual = {
    .name = "manual",
    .usage = "vivo|vivo.conf",
    .summary = "print the source of a manual page",
    .min_args = 1,
    .projectless = true,
    .hidden = true,
    .run = run_manual,
};
