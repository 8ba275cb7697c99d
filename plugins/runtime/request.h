/* This process's side of plugins/wire/request.h. */
#pragma once

#include <sys/uio.h>

#include "core/args/args.h"
#include "plugins/wire/request.h"

/* NULL outside vivo. */
extern RuntimeRequest *runtime_request;

/* Maps the request that the environment names, if any. */
void request_open(char **environment);

const ArgSpec *request_spec(void);

/* What the request says of a function, or NULL. */
const RequestFunction *request_function(uint64_t id);

/* Opens a file in the request's folder. */
int request_open_file(const char *name, int flags);

/* A socket that is connected to core, or a negative errno. */
int request_connect(void);

/* Appends one record. Each part but the last must have a padded size. */
void request_log(LogKind kind, const struct iovec *parts, size_t count);
void request_log_one(LogKind kind, const void *data, size_t size);

/* From now on the log is written through this descriptor, and not opened each time. */
void request_keep_log(int fd);

/* How often `key` was counted before, by all of the host's processes. */
uint32_t request_tally(uint64_t key);
