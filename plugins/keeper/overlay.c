#include "plugins/keeper/overlay.h"

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#define LAYER_OPTIONS "size=1g,mode=0700"

static bool write_setting(const char *path, const char *text)
{
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool written = write(fd, text, strlen(text)) > 0;
    close(fd);
    return written;
}

static bool map_to_itself(const char *path, unsigned id)
{
    char text[64];
    snprintf(text, sizeof text, "%u %u 1", id, id);
    return write_setting(path, text);
}

static bool keep_mounts_private(void)
{
    return mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;
}

static bool enter_user_namespace(void)
{
    uid_t user = geteuid();
    gid_t group = getegid();
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && map_to_itself("/proc/self/uid_map", user) &&
           write_setting("/proc/self/setgroups", "deny") &&
           map_to_itself("/proc/self/gid_map", group) && keep_mounts_private();
}

/* There is no way back out of a namespace that is granted but useless, as it is under some
 * AppArmor profiles. So a child goes first. */
static bool user_namespace_works(void)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(!enter_user_namespace());
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static int open_place(const char *path)
{
    return path ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
}

/* Without user attributes, an unprivileged overlay cannot replace a folder. */
static bool has_user_attributes(int folder)
{
    return fsetxattr(folder, "user.vivo", "", 0, 0) == 0;
}

/* Layers are named by descriptor, so no character of a path is taken for an option's syntax. */
static bool mount_layers(const char *tree, int lower, int place, bool privileged)
{
    struct stat status;
    char options[256];
    snprintf(options, sizeof options,
             "lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d/.upper,"
             "workdir=/proc/self/fd/%d/.work,%s",
             lower, place, place, privileged ? "redirect_dir=on" : "userxattr");
    return fstat(lower, &status) == 0 && mkdirat(place, ".upper", 0700) == 0 &&
           fchmodat(place, ".upper", status.st_mode & ALLPERMS, 0) == 0 &&
           mkdirat(place, ".work", 0700) == 0 && (privileged || has_user_attributes(place)) &&
           mount("vivo", tree, "overlay", 0, options) == 0;
}

/* The tmpfs needs a mount point, and the tree's own path is one that leaves nothing to remove. */
static bool mount_in_memory(const char *tree, int lower, bool privileged)
{
    if (mount("vivo", tree, "tmpfs", MS_NOSUID | MS_NODEV, LAYER_OPTIONS) != 0)
        return false;
    int place = open_place(tree);
    bool mounted = mount_layers(tree, lower, place, privileged);
    close(place);
    if (!mounted)
        umount2(tree, MNT_DETACH);
    return mounted;
}

/* Before Linux 6.6, tmpfs has no user attributes. */
static bool mount_on_disk(KeeperRequest *request, int lower, bool privileged)
{
    int place = open_place(request_temp_folder(request));
    /* It may have inherited another group, which the layers must not have. */
    bool mounted = fchown(place, (uid_t)-1, getegid()) == 0 &&
                   mount_layers(request->tree, lower, place, privileged);
    close(place);
    return mounted;
}

/* The user namespace knows one user and one group. Files of any other would mount well, but fail
 * with EOVERFLOW when the command changes them. */
static bool belongs_to_us(const char *tree)
{
    struct stat status;
    return stat(tree, &status) == 0 && status.st_uid == geteuid() && status.st_gid == getegid();
}

static bool enter_mount_namespace(void)
{
    return unshare(CLONE_NEWNS) == 0 && keep_mounts_private();
}

bool overlay_enter_namespace(void)
{
    return enter_mount_namespace() || (user_namespace_works() && enter_user_namespace());
}

bool overlay_cover(const char *folder)
{
    int lower = open_place(folder);
    if (lower < 0)
        return false;
    bool mounted = mount_in_memory(folder, lower, true) || mount_in_memory(folder, lower, false);
    close(lower);
    return mounted;
}

bool overlay_mount(KeeperRequest *request)
{
    bool privileged = enter_mount_namespace();
    if (!privileged &&
        !(belongs_to_us(request->tree) && user_namespace_works() && enter_user_namespace()))
        return false;
    int lower = open_place(request->tree);
    if (lower < 0)
        return false;
    /* Root inside someone else's user namespace may mount, but may not set trusted attributes. */
    bool mounted = (privileged && mount_in_memory(request->tree, lower, true)) ||
                   mount_in_memory(request->tree, lower, false) ||
                   mount_on_disk(request, lower, false);
    close(lower);
    return mounted;
}
