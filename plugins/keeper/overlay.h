/* A throw-away layer over a folder, at the folder's own path, seen only by the keeper and its
 * descendants. It needs no privilege where user namespaces are allowed. */
#pragma once

#include "plugins/keeper/request.h"

/* Covers the request's tree. False if the kernel refuses; the folder then looks as before. */
bool overlay_mount(KeeperRequest *request);

/* Moves this process into a mount namespace of its own, if need be within a user namespace. */
bool overlay_enter_namespace(void);

/* In such a namespace: sends all changes to `folder` to memory. */
bool overlay_cover(const char *folder);
