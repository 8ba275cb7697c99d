#include "core/findings/export/report_file.h"

#include "core/base/text.h"
#include "core/findings/export/finding_text.h"
#include "core/findings/proof/host_command.h"

#define MARK "<!-- Written by vivo export. -->\n"
#define INPUT_MARK "\nThe file `" REPRO_INPUT "` "
#define EXCERPT_LINES 15

/* Nothing inside a fence is markup, provided that the fence is longer than any within. */
static void append_fenced(GString *text, const char *body)
{
    g_autofree char *escaped = text_escape_lines(body);
    g_autoptr(GString) fence = g_string_new("```");
    while (strstr(escaped, fence->str))
        g_string_append_c(fence, '`');
    g_string_append_printf(text, "%s\n%s\n%s\n", fence->str, g_strchomp(escaped), fence->str);
}

static void write_proof(GString *text, const ReportContents *contents)
{
    const Report *crash = finding_proving_input(contents->repro->finding)->report;
    g_string_append(text, INPUT_MARK "crashes the unchanged program. Build the project with "
                                     "clang's sanitizers, and run this at its root:\n\n");
    g_autofree char *command = host_command_show(contents->proof->command, "PATH/TO/" REPRO_INPUT);
    const char *setting = "";
    if (crash->from_arena)
        setting = "export ASAN_OPTIONS=redzone=2048\n";
    else if (g_str_equal(crash->kind, "stack-use-after-return"))
        setting = "export ASAN_OPTIONS=detect_stack_use_after_return=1\n";
    g_autofree char *lines = g_strconcat(setting, command, NULL);
    append_fenced(text, lines);
    const ConfigHost *host =
        config_find_host(contents->repro->setup->config, contents->proof->host->name);
    if (host && host->sources.count > 0) {
        g_autofree char *source = g_strdelimit(text_escape(host->sources.items[0].text), "`", '\'');
        g_string_append_printf(text, "\nThat program is `%s`, linked with the library.\n", source);
    }
    if (contents->proof_script)
        g_string_append_printf(text,
                               "\n`sh %s PATH/TO/CHECKOUT` does both in a copy of the checkout.\n",
                               contents->proof_script);
}

static const char *describe_reproducer(const ReportContents *contents)
{
    ExportForm form = contents->reproducer->form;
    if (form == EXPORT_PROGRAM)
        return "`" REPRO_PROGRAM "` calls the function with the arguments below.";
    if (form == EXPORT_INPUT)
        return "`" REPRO_SCRIPT
               "` builds the project, and runs the unchanged program on that file.";
    if (form == EXPORT_HOST)
        return "`" REPRO_SCRIPT "` builds the project, and runs the program that crashes.";
    if (contents->repro->setup->call->input)
        return "The program cannot be given another file, so `" REPRO_PATCH "` puts it in place.";
    return "The arguments rest on state that a program sets up, so `" REPRO_PATCH
           "` substitutes them at one of that program's calls.";
}

static void write_reproducer(GString *text, const ReportContents *contents)
{
    if (!contents->proof || contents->reproducer->form != EXPORT_INPUT)
        g_string_append_printf(
            text,
            "\n%s It needs clang with its sanitizers, and leaves the checkout as "
            "it is.\n\n```\nsh " REPRO_SCRIPT " PATH/TO/CHECKOUT\n```\n",
            describe_reproducer(contents));
    if (contents->repro->setup->crash->failed.number)
        g_string_append(text,
                        "\nThe crash needs an allocation to fail. The script links a `malloc` "
                        "that does so at the call\nwith the number `FAIL_ALLOCATION`.\n");
    g_string_append(text, "\nWhen it was exported, that ended with:\n\n");
    const char *output = contents->reproducer->output;
    g_autoptr(Report) report = report_parse(output, strlen(output));
    g_auto(GStrv) lines = g_strsplit(report->text + report->start, "\n", EXCERPT_LINES + 1);
    if (g_strv_length(lines) > EXCERPT_LINES)
        g_clear_pointer(&lines[EXCERPT_LINES], g_free);
    g_autofree char *excerpt = g_strjoinv("\n", lines);
    append_fenced(text, excerpt);
}

char *report_file_text(const ReportContents *contents)
{
    const Finding *finding = contents->repro->finding;
    g_autofree char *title = finding_title(finding);
    g_autofree char *heading = g_strdelimit(text_escape(title), "`", '\'');
    GString *text = g_string_new(NULL);
    g_string_printf(text, "# `%s`\n" MARK "\nFinding %s.\n", heading, finding->id);
    if (contents->proof || contents->reproducer)
        g_string_append(text, "\n## To reproduce\n");
    if (contents->proof)
        write_proof(text, contents);
    else if (contents->has_input)
        g_string_append(text, INPUT_MARK "holds the fuzzed bytes.\n");
    if (contents->reproducer)
        write_reproducer(text, contents);
    for (guint i = 0; i < contents->sections->len; i++) {
        const Section *section = contents->sections->pdata[i];
        if (section->kind == SECTION_SUGGESTIONS || section->kind == SECTION_INPUTS ||
            section->kind == SECTION_NEXT_STEPS)
            continue;
        g_string_append_printf(text, "\n## %s\n\n", section->title);
        g_autofree char *body = section_text(section);
        append_fenced(text, body);
    }
    return g_string_free(text, false);
}

bool report_file_is_ours(const char *text)
{
    return strstr(text, MARK) != NULL;
}

bool report_file_has_input(const char *text)
{
    return report_file_is_ours(text) && strstr(text, INPUT_MARK);
}
