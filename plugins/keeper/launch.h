/* From a request to a running command. */
#pragma once

#include "plugins/keeper/request.h"

/* Sets up the private tree, if there is one. After a failure of either, `start` says why. */
bool launch_prepare(KeeperRequest *request, KeeperStart *start);

/* Executes the command in a child. */
void launch_command(const KeeperRequest *request, KeeperStart *start);
