/* A Makefile that is read twice installs no other headers than when it is read once. */
#include "core/program/install_rules.h"
#include "tests/fuzz/probes.h"

void probe_makefile(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(data, size);
    g_autoptr(InstallRules) rules = install_rules_new();
    install_rules_add(rules, "Makefile", text);
    g_auto(GStrv) once = install_rules_patterns(rules);
    install_rules_add(rules, "Makefile", text);
    g_auto(GStrv) twice = install_rules_patterns(rules);
    g_assert_true(g_strv_equal((const char *const *)once, (const char *const *)twice));
}
