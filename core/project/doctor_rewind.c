#include "core/project/doctor_rewind.h"

#include <jansson.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/install.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/project/config.h"

#define TIME_LIMIT_US ((int64_t)120 * G_USEC_PER_SEC)

/* The branch is taken only if an execution sees what an earlier one wrote. So the fuzzer covers
 * more blocks than the host exactly if a rewind has missed something. */
static const char host_source[] = "#include <stdlib.h>\n"
                                  "int global, *heap;\n"
                                  "__thread int per_thread[4096];\n"
                                  "int point(const char *data, unsigned size)\n"
                                  "{\n"
                                  "    if (global++ | per_thread[2048]++ | (*heap)++)\n"
                                  "        global = 7;\n"
                                  "    return 0;\n"
                                  "}\n"
                                  "int main(void)\n"
                                  "{\n"
                                  "    heap = calloc(1, sizeof *heap);\n"
                                  "    return point(\"seed\", 4);\n"
                                  "}\n";

static const char configuration[] = "[project]\n"
                                    "build = $CC host.c -o host\n"
                                    "[host \"host\"]\n"
                                    "run = ./host\n"
                                    "[point \"point\"]\n"
                                    "fuzz = data, size\n"
                                    "require = count(data) == size && size <= 64\n";

static bool write_file(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return files_write(path, text, -1, error);
}

/* Returns what `vivo fuzz --json` printed. */
static json_t *run_campaign(const char *scratch, Task *task, GError **error)
{
    g_autofree char *project = g_build_filename(scratch, "project", NULL);
    if (!files_make_folder(project, error) || !write_file(project, "host.c", host_source, error) ||
        !write_file(project, CONFIG_FILE_NAME, configuration, error))
        return NULL;
    g_autofree char *vivo = install_bin_path("vivo");
    const char *const argv[] = {
        "/bin/sh", "-c", "exec \"$0\" fuzz --jobs 1 --execs 2000 --json >../report", vivo, NULL};
    ProcessSpec spec = {.argv = argv, .cwd = project, .timeout_us = TIME_LIMIT_US};
    ProcessStatus status;
    g_autofree char *output = NULL;
    if (!process_run(&spec, task, &status, &output, error))
        return NULL;
    g_autofree char *path = g_build_filename(scratch, "report", NULL);
    json_t *report = process_status_ok(&status) ? json_load_file(path, 0, NULL) : NULL;
    if (!report) {
        g_autofree char *ending = process_status_describe(&status);
        g_autofree char *tail = text_last_lines(output, 2);
        error_set(error, VIVO_ERROR_ENVIRONMENT, "it %s: %s", ending, g_strstrip(tail));
    }
    return report;
}

static json_int_t number_of(const json_t *point, const char *key)
{
    return json_integer_value(json_object_get(point, key));
}

static const char *text_of(const json_t *point, const char *key)
{
    const char *text = json_string_value(json_object_get(point, key));
    return text ? text : "unknown";
}

static CheckVerdict read_verdict(const json_t *point, char **detail)
{
    if (number_of(point, "execs") == 0) {
        *detail = g_strdup_printf("a trial campaign ran nothing: %s", text_of(point, "message"));
        return CHECK_FAILED;
    }
    if (number_of(point, "blocks_covered") != number_of(point, "blocks_host")) {
        *detail = g_strdup("in a trial campaign, an execution saw what an earlier one had written");
        return CHECK_FAILED;
    }
    if (!g_str_equal(text_of(point, "engine"), "rewind")) {
        *detail = g_strdup_printf("a trial campaign had to use the slower engine %s: %s",
                                  text_of(point, "engine"), text_of(point, "engine_reason"));
        return CHECK_LIMITED;
    }
    *detail = g_strdup("in a trial campaign, the host was rewound after each of AFL++'s inputs");
    return CHECK_FINE;
}

CheckVerdict doctor_try_rewind(const char *scratch, Task *task, char **detail)
{
    g_autoptr(GError) error = NULL;
    json_t *report = run_campaign(scratch, task, &error);
    if (!report) {
        *detail = g_strdup_printf("a trial campaign failed: %s", error->message);
        return CHECK_FAILED;
    }
    CheckVerdict verdict =
        read_verdict(json_array_get(json_object_get(report, "points"), 0), detail);
    json_decref(report);
    return verdict;
}
