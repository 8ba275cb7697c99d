/* Listing a folder: its real entries without those that the execution has removed or replaced, and
 * then the execution's own. */
#pragma once

#include "plugins/runtime/sandbox/call.h"
#include "plugins/runtime/sandbox/places.h"

CallHandler listing_read;

bool listing_is_empty(const Place *folder);
