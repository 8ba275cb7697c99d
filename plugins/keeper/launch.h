/* From a request to a running command. */
#pragma once

#include "plugins/keeper/request.h"

/* Sets up the private tree, if there is one, and executes the command in a child. */
void launch(Request *request, KeeperStart *start);
