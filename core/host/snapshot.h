/* The states that a tree goes through while a test suite runs in it. Only files that change are
 * copied. */
#pragma once

#include "core/base/files.h"
#include "core/host/host.h"

typedef struct Snapshots Snapshots;
typedef struct Snapshot Snapshot;

/* Notes the tree as it is. It was copied from `source`; contents will be kept in `folder`. */
Snapshots *snapshots_new(const char *tree, const char *source, const char *folder, GError **error);
void snapshots_free(Snapshots *snapshots);

Snapshot *snapshot_take(Snapshots *snapshots, GError **error);
void snapshot_free(Snapshot *snapshot);

/* Notes the tree's present state, as the one from which hosts will start. */
bool snapshots_note_state(Snapshots *snapshots, GError **error);

/* Puts back the source's files that are changed or removed in that state. */
void snapshots_restore_sources(Snapshots *snapshots);

/* Gives the host the changes that turn that state into the snapshot's. */
void snapshot_set_changes(const Snapshots *snapshots, const Snapshot *snapshot, Host *host);
