/* Linked into each of vivo's programs in a sanitized build, so that no report is lost in a log or
 * taken for a finding. ASAN_OPTIONS would not do, since it reaches the hosts too. */
#include <limits.h>
#include <sanitizer/common_interface_defs.h>
#include <stdio.h>
#include <stdlib.h>

/* No command of vivo's exits so. */
#define EXIT_OPTION "exitcode=99"
#define UNDEFINED_OPTIONS EXIT_OPTION ":print_stacktrace=1"

const char *__asan_default_options(void);
const char *__ubsan_default_options(void);
const char *__lsan_default_suppressions(void);

static char undefined_options[PATH_MAX] = UNDEFINED_OPTIONS;

const char *__asan_default_options(void)
{
    return EXIT_OPTION ":print_suppressions=0";
}

const char *__ubsan_default_options(void)
{
    return undefined_options;
}

/* libgit2 1.5 loses pcre2's match data. Stacks end in pcre2, so nothing narrower can be named; a
 * lost GRegex still shows, by GLib's own block. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libpcre2-8.so\n";
}

/* tests/run names the place, and fails a test that leaves a report there. */
__attribute__((constructor)) static void redirect_reports(void)
{
    const char *prefix = getenv("VIVO_TEST_REPORTS");
    if (!prefix)
        return;
    __sanitizer_set_report_path(prefix);
    /* GCC's UBSan starts at its first report, and then sets the path anew. */
    snprintf(undefined_options, sizeof undefined_options, UNDEFINED_OPTIONS ":log_path='%s'",
             prefix);
}
