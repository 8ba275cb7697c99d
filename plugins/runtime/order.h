/* This process's side of plugins/wire/order.h. */
#pragma once

#include <sys/uio.h>

#include "core/args/args.h"
#include "plugins/wire/order.h"

/* NULL outside vivo. */
extern Order *order;

/* Maps the order that the environment names, if any. */
void order_open(char **environment);

const ArgSpec *order_spec(void);

/* Opens a file in the order's folder. */
int order_open_file(const char *name, int flags);

/* A socket that is connected to core, or a negative errno. */
int order_connect(void);

/* Appends one record. Each part but the last must have a padded size. */
void order_log(LogKind kind, const struct iovec *parts, size_t count);
void order_log_one(LogKind kind, const void *data, size_t size);

/* From now on the log is written through this descriptor, and not opened each time. */
void order_keep_log(int fd);

/* How often `key` was counted before, by all of the host's processes. */
uint32_t order_tally(uint64_t key);
