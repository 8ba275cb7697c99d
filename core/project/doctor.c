#include "core/project/doctor.h"

#include <errno.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/install.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/project/confinement.h"
#include "core/project/doctor_rewind.h"

#define INSTALL_AFL "install AFL++ (on Debian: sudo apt-get install afl++)"
#define OLDER_AFL "4.04c"
#define NEWER_AFL "4.22a"
#define TESTED_AFL OLDER_AFL " and " NEWER_AFL

enum {
    PROBE_TIMEOUT_US = 60 * G_USEC_PER_SEC,
    LANDLOCK_TRUNCATE_ABI = 3,
    SAFE_ENTROPY_BITS = 28
};

typedef struct {
    Task *task;
    const char *scratch;
    DoctorCheck *check;
} CheckRun;

G_GNUC_PRINTF(4, 5)
static void conclude(const CheckRun *run, CheckVerdict verdict, const char *remedy,
                     const char *format, ...)
{
    va_list args;
    va_start(args, format);
    run->check->detail = g_strdup_vprintf(format, args);
    va_end(args);
    run->check->verdict = verdict;
    run->check->remedy = g_strdup(remedy);
}

/* Returns what it printed, or why it could not start. */
static char *probe(const CheckRun *run, ProcessSpec spec, bool *succeeded)
{
    g_autoptr(GError) error = NULL;
    ProcessStatus status;
    char *output = NULL;
    spec.cwd = run->scratch;
    spec.timeout_us = PROBE_TIMEOUT_US;
    spec.no_aslr = spec.no_core_dumps = true;
    bool ran = process_run(&spec, run->task, &status, &output, &error);
    *succeeded = ran && process_status_ok(&status);
    return ran ? g_strstrip(output) : g_strdup(error->message);
}

static char *read_setting(const char *path)
{
    char *text = files_read(path, NULL, NULL);
    return text ? g_strstrip(text) : g_strdup("");
}

static void check_installation(const CheckRun *run)
{
    static const char *const parts[] = {"vivo-keeper", "vivo-runtime.o", "vivo-afl.so",
                                        "vivo-afl-target", "shims/vivo-cc"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *path = install_lib_path(parts[i]);
        if (access(path, R_OK) != 0) {
            conclude(run, CHECK_FAILED,
                     "install vivo again, with `make install`; its programs cannot be moved singly",
                     "%s is missing", path);
            return;
        }
    }
    g_autofree char *folder = install_lib_path("");
    conclude(run, CHECK_FINE, NULL, VIVO_VERSION ", with %s", folder);
}

static void check_clang(const CheckRun *run)
{
    bool works;
    g_autofree char *version = probe(
        run,
        (ProcessSpec){.argv = (const char *[]){VIVO_LLVM_BINDIR "/clang", "-dumpversion", NULL}},
        &works);
    if (works)
        conclude(run, CHECK_FINE, NULL, "%s, in " VIVO_LLVM_BINDIR, version);
    else
        conclude(run, CHECK_FAILED, "install that clang, or configure and build vivo again", "%s",
                 version);
}

char *doctor_find_afl(GError **error)
{
    char *path = g_find_program_in_path("afl-fuzz");
    if (!path)
        error_set(error, VIVO_ERROR_ENVIRONMENT, "afl-fuzz is not on PATH; " INSTALL_AFL);
    return path;
}

char *doctor_find_afl_samples(void)
{
    /* Where AFL++ installs them, and where Debian does. */
    static const char *const places[] = {"share/afl/testcases",
                                         "share/doc/afl++-doc/afl/testcases"};
    g_autofree char *afl = doctor_find_afl(NULL);
    g_autofree char *real = afl ? realpath(afl, NULL) : NULL;
    for (size_t i = 0; real && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *relative = g_build_filename("../..", places[i], NULL);
        g_autofree char *folder = g_canonicalize_filename(relative, real);
        if (g_file_test(folder, G_FILE_TEST_IS_DIR))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

char *doctor_afl_version(const char *path)
{
    ProcessSpec spec = {.argv = (const char *[]){path, "-h", NULL}, .timeout_us = PROBE_TIMEOUT_US};
    g_autofree char *usage = NULL;
    process_run(&spec, NULL, NULL, &usage, NULL);
    const char *banner = usage ? strstr(usage, "afl-fuzz++") : NULL;
    banner = banner ? banner + strlen("afl-fuzz++") : "";
    return g_strndup(banner, strspn(banner, G_CSET_DIGITS G_CSET_a_2_z "."));
}

static void check_afl(const CheckRun *run)
{
    g_autofree char *path = doctor_find_afl(NULL);
    if (!path) {
        conclude(run, CHECK_FAILED, INSTALL_AFL, "afl-fuzz is not on PATH");
        return;
    }
    g_autofree char *version = doctor_afl_version(path);
    if (!*version)
        conclude(run, CHECK_FAILED, INSTALL_AFL ", first on PATH", "%s is not AFL++", path);
    else if (!g_str_equal(version, OLDER_AFL) && !g_str_equal(version, NEWER_AFL))
        conclude(run, CHECK_LIMITED, "if workers fail to start, use one of those",
                 "%s, at %s; vivo was tested with " TESTED_AFL, version, path);
    else
        conclude(run, CHECK_FINE, NULL, "%s, at %s; vivo was tested with " TESTED_AFL, version,
                 path);
}

static void check_build(const CheckRun *run)
{
    static const char source[] = "#include <stdlib.h>\n"
                                 "int main(int argc, char **argv)\n"
                                 "{ char *volatile byte = calloc(1, 1); return byte[argc - 1]; }\n";
    g_autofree char *path = g_build_filename(run->scratch, "probe.c", NULL);
    g_autofree char *compiler = install_bin_path("vivo-cc");
    const char *const env[] = {"VIVO_SANITIZERS=address", "VIVO_KEEP",
                               "ASAN_OPTIONS=symbolize=0:detect_leaks=0", NULL};
    files_write(path, source, -1, NULL);
    bool works;
    g_autofree char *log =
        probe(run,
              (ProcessSpec){.argv = (const char *[]){compiler, "probe.c", "-o", "probe", NULL},
                            .extra_env = env},
              &works);
    if (!works) {
        g_autofree char *tail = text_last_lines(log, 3);
        conclude(run, CHECK_FAILED,
                 "install the C library's headers and clang's sanitizer runtimes (on Debian: "
                 "libc6-dev, libclang-rt-dev)",
                 "vivo-cc cannot build a program: %s", tail);
        return;
    }
    g_autofree char *report = probe(
        run, (ProcessSpec){.shell = "./probe && ! ./probe overflow", .extra_env = env}, &works);
    g_autofree char *tail = text_last_lines(report, 3);
    if (works && strstr(report, "heap-buffer-overflow"))
        conclude(run, CHECK_FINE, NULL,
                 "a program from vivo-cc runs, and AddressSanitizer finds its overflow");
    else
        conclude(run, CHECK_FAILED,
                 "lift any limit on address space (ulimit -v), unset LD_PRELOAD, and let TMPDIR "
                 "hold programs",
                 "a program from vivo-cc does not run as it should: %s", tail);
}

static void check_rewind(const CheckRun *run)
{
    DoctorCheck *check = run->check;
    check->verdict = doctor_try_rewind(run->scratch, run->task, &check->detail);
    if (check->verdict != CHECK_FINE)
        check->remedy = g_strdup("mend the other checks first; if they pass, vivo does not support "
                                 "this C library, kernel or AFL++ yet, so please report it");
}

static void check_seccomp(const CheckRun *run)
{
    uint32_t action = SECCOMP_RET_TRAP;
    if (syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action) == 0)
        conclude(run, CHECK_FINE, NULL, "system calls of shadow executions can be trapped");
    else
        conclude(run, CHECK_FAILED,
                 "use Linux 4.14 or later with CONFIG_SECCOMP_FILTER, and no emulator",
                 "not available (%s): shadow executions cannot be isolated", g_strerror(errno));
}

static void check_landlock(const CheckRun *run)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (abi > 0)
        conclude(run, CHECK_FINE, NULL, "version %ld%s", abi,
                 abi < LANDLOCK_TRUNCATE_ABI
                     ? "; it cannot forbid truncation, which is left to seccomp"
                     : "");
    else
        conclude(run, CHECK_LIMITED,
                 "use Linux 5.13 or later, with landlock in the lsm= boot option; a container must "
                 "allow its system calls",
                 "not available (%s): files are guarded by seccomp alone", g_strerror(errno));
}

static void check_private_tree(const CheckRun *run)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Process) process = process_start(
        &(ProcessSpec){.shell = "true", .private_tree = run->scratch}, run->task, &error);
    if (!process)
        conclude(run, CHECK_FAILED, "point TMPDIR at a folder with free space", "%s",
                 error->message);
    else if (process_tree(process) == PROCESS_TREE_OVERLAY)
        conclude(run, CHECK_FINE, NULL, "each host runs in a throw-away overlay of the workspace");
    else
        conclude(run, CHECK_LIMITED,
                 "for faster starts, allow unprivileged user namespaces (Linux 5.11 or later), and "
                 "leave VIVO_PRIVATE_TREE unset",
                 "not available: the workspace is copied for every start of a host");
}

static void check_confinement(const CheckRun *run)
{
    if (confinement_is_available())
        conclude(run, CHECK_FINE, NULL,
                 "guessed commands reach no network and change none of your files");
    else
        conclude(run, CHECK_LIMITED, "name hosts yourself; or " CONFINEMENT_REMEDY,
                 CONFINEMENT_LACKING);
}

static void check_aslr(const CheckRun *run)
{
    bool works;
    g_autofree char *persona =
        probe(run, (ProcessSpec){.argv = (const char *[]){"cat", "/proc/self/personality", NULL}},
              &works);
    g_autofree char *randomised = read_setting("/proc/sys/kernel/randomize_va_space");
    g_autofree char *bits = read_setting("/proc/sys/vm/mmap_rnd_bits");
    if ((works && (strtoul(persona, NULL, 16) & ADDR_NO_RANDOMIZE)) ||
        g_str_equal(randomised, "0")) {
        conclude(run, CHECK_FINE, NULL, "it is off for hosts");
        return;
    }
    bool safe = *bits && strtol(bits, NULL, 10) <= SAFE_ENTROPY_BITS;
    conclude(
        run, CHECK_LIMITED,
        "let the container call personality(ADDR_NO_RANDOMIZE), or have vm.mmap_rnd_bits set to 28",
        "it cannot be turned off: addresses differ from run to run%s",
        safe ? "" : ", and an older clang's AddressSanitizer may fail to start now and then");
}

static void check_core_pattern(const CheckRun *run)
{
    g_autofree char *pattern = read_setting("/proc/sys/kernel/core_pattern");
    if (*pattern == '|')
        conclude(run, CHECK_FINE, NULL,
                 "piped to a program, which does no harm: vivo catches crashes itself");
    else
        conclude(run, CHECK_FINE, NULL, "\"%s\"; hosts dump no core", pattern);
}

static void check_governor(const CheckRun *run)
{
    g_autofree char *governor =
        read_setting("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor");
    conclude(run, CHECK_FINE, NULL, "%u; frequency governor: %s (any will do)",
             g_get_num_processors(), *governor ? governor : "none");
}

static void check_optional(const CheckRun *run, const char *package, const char *use)
{
    g_autofree char *path = g_find_program_in_path(run->check->name);
    g_autofree char *remedy =
        g_strdup_printf("install it (on Debian: sudo apt-get install %s)", package);
    if (path)
        conclude(run, CHECK_FINE, NULL, "%s", path);
    else
        conclude(run, CHECK_LIMITED, remedy, "not on PATH: only %s it", use);
}

static void check_dot(const CheckRun *run)
{
    check_optional(run, "graphviz", "graphs need");
}

static void check_debugger(const CheckRun *run)
{
    check_optional(run, "gdb", "`vivo debug` needs");
}

static void check_free(void *data)
{
    DoctorCheck *check = data;
    g_free(check->detail);
    g_free(check->remedy);
    g_free(check);
}

GPtrArray *doctor_run_checks(Task *task, GError **error)
{
    static const struct {
        const char *name;
        void (*run)(const CheckRun *run);
    } exams[] = {
        {"vivo", check_installation},
        {"clang", check_clang},
        {"AFL++", check_afl},
        {"build", check_build},
        {"seccomp", check_seccomp},
        {"Landlock", check_landlock},
        {"overlay", check_private_tree},
        {"confinement", check_confinement},
        {"ASLR", check_aslr},
        {"rewind", check_rewind},
        {"core_pattern", check_core_pattern},
        {"cores", check_governor},
        {"dot", check_dot},
        {"gdb", check_debugger},
    };
    g_autofree char *scratch = files_make_temp_folder(error);
    if (!scratch)
        return NULL;
    g_autoptr(GPtrArray) checks = g_ptr_array_new_with_free_func(check_free);
    for (size_t i = 0; i < G_N_ELEMENTS(exams); i++) {
        CheckRun run = {task, scratch, g_new0(DoctorCheck, 1)};
        run.check->name = exams[i].name;
        exams[i].run(&run);
        g_ptr_array_add(checks, run.check);
    }
    files_remove(scratch, NULL);
    return task_cancelled(task, error) ? NULL : g_steal_pointer(&checks);
}
