/* Landlock refuses the writes and seccomp the sockets; neither needs a privilege. Namespaces only
 * make the confinement easier to live in. */
#include "plugins/keeper/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "plugins/keeper/overlay.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Older headers lack these two, which came with Landlock's versions 2 and 3. */
#define ACCESS_REFER (1ULL << 13)
#define ACCESS_TRUNCATE (1ULL << 14)

#define ACCESS_WRITING                                                                             \
    (LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |                               \
     LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_DIR | \
     LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK | LANDLOCK_ACCESS_FS_MAKE_FIFO |   \
     LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM | ACCESS_REFER | ACCESS_TRUNCATE)

#define SOCKET_TYPE_MASK 0xf

static const char *const scratch_folders[] = {"/tmp", "/var/tmp", "/dev/shm"};
static const char *const harmless_devices[] = {"/dev/null", "/dev/zero", "/dev/full"};

/* Those of ACCESS_WRITING that this kernel knows. */
static uint64_t known_access(void)
{
    long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    uint64_t access = ACCESS_WRITING;
    if (version < 3)
        access &= ~ACCESS_TRUNCATE;
    if (version < 2)
        access &= ~ACCESS_REFER;
    return access;
}

static bool allow(int ruleset, const char *path, uint64_t access)
{
    struct landlock_path_beneath_attr rule = {access & known_access(),
                                              open(path, O_PATH | O_CLOEXEC)};
    bool added = syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
    close(rule.parent_fd);
    return added;
}

/* A writable folder may lie in a scratch folder, so each is mounted again on top. */
static bool cover_scratch_folders(int ruleset, const char *const *writable)
{
    int folders[CONFINE_FOLDERS_MAX];
    size_t count = 0;
    for (; writable[count]; count++)
        folders[count] = open(writable[count], O_PATH | O_CLOEXEC);
    for (size_t i = 0; i < COUNT(scratch_folders); i++) {
        if (overlay_cover(scratch_folders[i]))
            allow(ruleset, scratch_folders[i], ACCESS_WRITING);
    }
    for (size_t i = 0; i < count; i++) {
        char source[64];
        snprintf(source, sizeof source, "/proc/self/fd/%d", folders[i]);
        if (mount(source, writable[i], NULL, MS_BIND, NULL) != 0)
            return false;
    }
    return true;
}

static bool enter_own_network(void)
{
    if (unshare(CLONE_NEWNET) != 0)
        return false;
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    int any = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    ioctl(any, SIOCSIFFLAGS, &loopback);
    close(any);
    return true;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define RETURN_IF(value, verdict) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), RETURN(verdict)
#define RETURN_UNLESS(value, verdict) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 1, 0), RETURN(verdict)

/* Local sockets lead to services that would use the network on the command's behalf, such as a
 * resolver. Only the kind over which a host talks to vivo is allowed. */
static bool filter_calls(bool has_own_network)
{
    const unsigned refused = SECCOMP_RET_ERRNO | EACCES;
    const unsigned networking = has_own_network ? SECCOMP_RET_ALLOW : refused;
    /* Where Landlock cannot tell which files may be truncated by name, none may. */
    const unsigned truncating = known_access() & ACCESS_TRUNCATE ? SECCOMP_RET_ALLOW : refused;
    struct sock_filter filter[] = {
        LOAD(arch),
        RETURN_UNLESS(AUDIT_ARCH_X86_64, refused),
        LOAD(nr),
        RETURN_IF(SYS_io_uring_setup, refused), /* which can make sockets too */
        RETURN_IF(SYS_truncate, truncating),
        RETURN_UNLESS(SYS_socket, SECCOMP_RET_ALLOW),
        LOAD(args[0]),
        RETURN_IF(AF_INET, networking),
        RETURN_IF(AF_INET6, networking),
        RETURN_IF(AF_NETLINK, networking),
        RETURN_UNLESS(AF_UNIX, refused),
        LOAD(args[1]),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, SOCKET_TYPE_MASK),
        RETURN_IF(SOCK_SEQPACKET, SECCOMP_RET_ALLOW),
        RETURN(refused),
    };
    struct sock_fprog program = {COUNT(filter), filter};
    /* Without the flag, older kernels would slow the process down against speculation attacks. */
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                   &program) == 0;
}

bool confine_self(const char *const *writable)
{
    struct landlock_ruleset_attr handled = {.handled_access_fs = known_access()};
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (ruleset < 0)
        return false;
    bool has_namespace = overlay_enter_namespace();
    if (has_namespace && !cover_scratch_folders(ruleset, writable))
        return false;
    for (; *writable; writable++) {
        if (!allow(ruleset, *writable, ACCESS_WRITING))
            return false;
    }
    for (size_t i = 0; i < COUNT(harmless_devices); i++)
        allow(ruleset, harmless_devices[i], LANDLOCK_ACCESS_FS_WRITE_FILE | ACCESS_TRUNCATE);
    bool has_own_network = has_namespace && enter_own_network();
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && filter_calls(has_own_network) &&
           syscall(SYS_landlock_restrict_self, ruleset, 0) == 0;
}
