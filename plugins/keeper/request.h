/* What vivo asks of the keeper, as read from the request file. It lives as long as the keeper. */
#pragma once

#include "plugins/wire/keeper.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    KeeperTag kind;
    const char *path;
    const char *source;
    unsigned mode;
} KeeperChange;

typedef struct {
    char *program;
    char **argv;
    char **env;
    char *cwd;
    int *fds;
    size_t fd_count;
    bool no_aslr;
    bool no_core_dumps;
    bool linger;
    bool interactive;
    bool force_copy;
    bool confined;
    const char *writable;
    uint64_t stack_limit;
    char *temp_folder;
    const char *temp_parent;
    const char *tree;
    KeeperChange *changes;
    size_t change_count;
} KeeperRequest;

/* False if the file cannot be read or names no program. */
bool request_read(KeeperRequest *request, int fd);

/* The temporary folder, made now if none was given; or NULL. */
const char *request_temp_folder(KeeperRequest *request);

/* Replaces the tree's path by `root` wherever the command would see it. */
void request_move_tree(KeeperRequest *request, const char *root);
