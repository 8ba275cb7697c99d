/* Between core/base/process.c and vivo-keeper.
 *
 * The keeper's one argument is the first of three descriptors in a row. The command's descriptors
 * are already in place below them. */
#pragma once

#include <limits.h>
#include <stdint.h>

typedef enum {
    KEEPER_FD_REQUEST, /* a file of fields, each a KeeperTag, a string and a NUL */
    KEEPER_FD_CONTROL, /* a packet socket, and the lifeline: at its end the keeper ends all */
    KEEPER_FD_STATUS,  /* a socket that gets the command's wait status, as one int */
    KEEPER_FD_COUNT,
} KeeperFd;

typedef enum {
    KEEPER_PROGRAM = 'p',
    KEEPER_ARGUMENT = 'a',
    KEEPER_VARIABLE = 'e',
    KEEPER_CWD = 'c',
    KEEPER_PASS_FD = 'f',
    KEEPER_NO_ASLR = 'A',
    KEEPER_NO_CORE_DUMPS = 'C',
    KEEPER_STACK_LIMIT = 's',
    KEEPER_LINGER = 'l',
    KEEPER_INTERACTIVE = 'i',
    KEEPER_TEMP_FOLDER = 't',
    KEEPER_TEMP_PARENT = 'P', /* where to make a temporary folder, if none was given */
    KEEPER_TREE = 'T',
    KEEPER_FORCE_COPY = 'y',
    KEEPER_CONFINED = 'n',
    KEEPER_WRITABLE = 'w',
    /* Each of these four begins a change, at the path that follows it. */
    KEEPER_PUT_FILE = 'F',
    KEEPER_MAKE_FOLDER = 'D',
    KEEPER_MAKE_LINK = 'L',
    KEEPER_REMOVE = 'R',
    KEEPER_CHANGE_SOURCE = 'S',
    KEEPER_CHANGE_MODE = 'M',
} KeeperTag;

/* The keeper's first packet. */
typedef struct {
    int32_t pid;         /* 0 if the command could not be started */
    int32_t copied;      /* the private tree is a copy */
    char text[PATH_MAX]; /* the private tree's root, or why the command did not start */
} KeeperStart;

typedef enum {
    KEEPER_STOP,  /* the value is the grace period in microseconds */
    KEEPER_PRUNE, /* the value is the pid to spare */
} KeeperControlKind;

/* The keeper answers with one byte when it is done. */
typedef struct {
    int64_t kind;
    int64_t value;
} KeeperControl;
