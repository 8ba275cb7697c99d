/* A refusal names vivo.verdicts. No entry is without a crash, and none says "fixed". */
#include "core/findings/record/verdict_list.h"
#include "core/project/config.h"
#include "tests/fuzz/probes.h"

void probe_verdicts(const char *data, size_t size)
{
    g_autoptr(GBytes) text = g_bytes_new(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) list = verdict_list_parse(text, &error);
    assert_result_or_message(list, error);
    if (!list) {
        g_assert_true(g_str_has_prefix(error->message, VERDICTS_FILE_NAME ":"));
        return;
    }
    for (guint i = 0; i < list->len; i++) {
        const ListedVerdict *entry = list->pdata[i];
        g_assert_true(entry->name && entry->line > 0 && entry->crashes->len > 0);
        g_assert_cmpstr(listed_verdict_name(entry), !=, "fixed");
    }
}
