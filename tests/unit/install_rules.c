/* Which headers a Makefile installs, for the ways in which such rules are written. */
#include "core/program/install_rules.h"

/* Those of a few headers that count as installed. */
static void assert_installs(const char *makefile, const char *expected)
{
    static const char *const headers[] = {"a.h", "src/b.h", "src/c.h", "tools/d.h", NULL};
    g_autoptr(InstallRules) rules = install_rules_new();
    install_rules_add(rules, "Makefile", makefile);
    g_auto(GStrv) patterns = install_rules_patterns(rules);
    g_autoptr(GString) found = g_string_new(NULL);
    for (const char *const *header = headers; *header; header++) {
        if (install_patterns_match(patterns, *header))
            g_string_append_printf(found, "%s%s", found->len ? " " : "", *header);
    }
    g_assert_cmpstr(found->str, ==, expected);
}

static void test_only_install_rules_count(void)
{
    assert_installs("x.o: c.h\n\tcc -include d.h\n", "");
    assert_installs("install: a.h\n\tcp b.h /usr\nx.o: c.h\n\tcat d.h\n", "a.h src/b.h");
    assert_installs("install:\n\tcp a.h /usr\n# and b.h\nuninstall:\n\trm c.h\n", "a.h");
    assert_installs(".PHONY: install\nOTHERS = c.h\n", "");
    assert_installs("install:\nifdef X\n\tcp a.h /usr\n\nelse\n\tcp b.h /usr\nendif\n",
                    "a.h src/b.h");
}

static void test_variables_are_followed(void)
{
    assert_installs("A = a.h\nA += ${B}\nB := $(A) b.h\nC = c.h\ninstall:\n\tcp $(A) /usr\n",
                    "a.h src/b.h");
    assert_installs("H = $(addprefix src/,b.h c.h)\ninstall:\n\tlist='$(H)'; cp $$list /usr\n",
                    "src/b.h src/c.h");
}

static void test_what_cannot_be_told_is_installed(void)
{
    const char *all = "a.h src/b.h src/c.h tools/d.h";
    assert_installs("install:\n\tcp $(TOP)src/*.h /usr\n", "src/b.h src/c.h");
    assert_installs("install:\n\tcp $(TOP)/*.h /usr\n", all);
    assert_installs("install:\n\tcp $(NAME).h /usr\n", all);
    assert_installs("install:\n\tcp $(SOURCES:.c=.h) /usr\n", all);
    assert_installs("install: $(patsubst %.c,%.h,$(SOURCES))\n", all);
    assert_installs("install:\n\tfor h in a b; do cp $$h.h /usr; done\n", all);
}

static void test_spellings_mean_the_same(void)
{
    assert_installs("H = a.h \\\n  b.h\ninstall:\n\tcp $(H) /usr", "a.h src/b.h");
    assert_installs("H = a.h \\\r\n  b.h\r\ninstall:\r\n\tcp $(H) /usr\r\n", "a.h src/b.h");
    assert_installs("# caf\xe9\nH = a.h b.h\ninstall:\n\techo \xff; cp $(H) /usr\n", "a.h src/b.h");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/install-rules/only-install-rules-count", test_only_install_rules_count);
    g_test_add_func("/install-rules/variables-are-followed", test_variables_are_followed);
    g_test_add_func("/install-rules/what-cannot-be-told-is-installed",
                    test_what_cannot_be_told_is_installed);
    g_test_add_func("/install-rules/spellings-mean-the-same", test_spellings_mean_the_same);
    return g_test_run();
}
