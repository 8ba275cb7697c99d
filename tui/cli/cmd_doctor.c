#include "core/base/error.h"
#include "core/project/doctor.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static const char *const verdicts[] = {
    [CHECK_FINE] = "ok", [CHECK_LIMITED] = "limited", [CHECK_FAILED] = "failed"};

static void print_json(const GPtrArray *checks)
{
    json_t *list = json_array();
    for (guint i = 0; i < checks->len; i++) {
        const DoctorCheck *check = checks->pdata[i];
        json_array_append_new(list, json_pack("{ss ss so so}", "name", check->name, "verdict",
                                              verdicts[check->verdict], "detail",
                                              output_json_text(check->detail), "remedy",
                                              output_json_text(check->remedy)));
    }
    output_json(list);
}

static void print_table(const GPtrArray *checks)
{
    g_autoptr(Table) table = table_new("", "", "", NULL);
    for (guint i = 0; i < checks->len; i++) {
        const DoctorCheck *check = checks->pdata[i];
        table_cell(table, "%s", verdicts[check->verdict]);
        table_cell(table, "%s", check->name);
        table_cell(table, "%s", check->detail);
        if (!check->remedy)
            continue;
        table_cell(table, "%s", "");
        table_cell(table, "%s", "");
        table_cell(table, "remedy: %s", check->remedy);
    }
    table_print(table);
}

static bool run_doctor(Invocation *call, GError **error)
{
    g_autoptr(GPtrArray) checks = doctor_run_checks(call->task, error);
    if (!checks)
        return false;
    if (call->json)
        print_json(checks);
    else
        print_table(checks);
    for (guint i = 0; i < checks->len; i++) {
        if (((const DoctorCheck *)checks->pdata[i])->verdict == CHECK_FAILED)
            call->status = VIVO_ERROR_ENVIRONMENT;
    }
    return true;
}

const Command command_doctor = {
    .name = "doctor",
    .summary = "check the toolchain and the kernel",
    .details =
        "Each problem comes with a remedy. With a \"limited\" one vivo still works; after a\n"
        "\"failed\" one the exit status is 3.",
    .json = true,
    .projectless = true,
    .run = run_doctor,
};
