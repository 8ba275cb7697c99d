#include "core/store/journal.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "core/base/error.h"
#include "core/store/connection.h"

#define SWITCH_TRIES 100
#define SWITCH_RETRY_US 10000

static bool is_on_a_network(const char *path)
{
    static const uint32_t network_types[] = {
        NFS_SUPER_MAGIC,  /* NFS */
        CIFS_SUPER_MAGIC, /* SMB 1 */
        SMB2_SUPER_MAGIC, /* SMB 2 and 3 */
        CEPH_SUPER_MAGIC, /* CephFS */
        AFS_SUPER_MAGIC,  /* OpenAFS */
        AFS_FS_MAGIC,     /* the kernel's AFS */
        V9FS_MAGIC,       /* folders that a virtual machine shares, as under WSL */
        FUSE_SUPER_MAGIC, /* sshfs, GlusterFS and virtiofs, among local ones */
        0x0bd00bd0,       /* Lustre */
        0x47504653,       /* GPFS */
        0x19830326,       /* BeeGFS */
        0x786f4256,       /* VirtualBox's shared folders */
    };
    struct statfs status;
    if (statfs(path, &status) != 0)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(network_types); i++) {
        if ((uint32_t)status.f_type == network_types[i])
            return true;
    }
    return false;
}

/* SQLite does not wait its turn for this change. */
static bool use_rollback_journal(Store *store, GError **error)
{
    for (int tries = 0; tries < SWITCH_TRIES; tries++) {
        if (store_run_script(store, "PRAGMA journal_mode = DELETE", NULL))
            return store_run_script(store, "PRAGMA synchronous = FULL", error);
        if (sqlite3_errcode(store->db) != SQLITE_BUSY)
            return store_fail(store, error);
        g_usleep(SWITCH_RETRY_US);
    }
    return error_set(error, VIVO_ERROR_ENVIRONMENT,
                     "%s is on a network file system, and another process has it open in a way "
                     "that is not safe there; end that vivo, or run this one on the machine that "
                     "has the disk",
                     store->path);
}

/* The change fails while others are using the store. Either journal is safe on a local disk, and
 * one of those who race makes it. */
static bool use_write_ahead_log(Store *store, GError **error)
{
    store_run_script(store, "PRAGMA journal_mode = WAL", NULL);
    return store_run_script(store, "PRAGMA synchronous = NORMAL", error);
}

bool journal_set_up(Store *store, GError **error)
{
    if (is_on_a_network(store->path))
        return use_rollback_journal(store, error);
    return use_write_ahead_log(store, error);
}
