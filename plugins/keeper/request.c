#include "plugins/keeper/request.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

static void read_change_field(KeeperRequest *request, KeeperTag tag, const char *value)
{
    if (tag != KEEPER_CHANGE_SOURCE && tag != KEEPER_CHANGE_MODE) {
        request->changes[request->change_count++] = (KeeperChange){tag, value, "", 0};
    } else if (request->change_count > 0) {
        KeeperChange *change = &request->changes[request->change_count - 1];
        if (tag == KEEPER_CHANGE_SOURCE)
            change->source = value;
        else
            change->mode = strtoul(value, NULL, 10);
    }
}

static void read_field(KeeperRequest *request, KeeperTag tag, char *value)
{
    switch (tag) {
    case KEEPER_PROGRAM:
        request->program = value;
        break;
    case KEEPER_CWD:
        request->cwd = value;
        break;
    case KEEPER_PASS_FD:
        request->fds[request->fd_count++] = (int)strtol(value, NULL, 10);
        break;
    case KEEPER_NO_ASLR:
        request->no_aslr = true;
        break;
    case KEEPER_NO_CORE_DUMPS:
        request->no_core_dumps = true;
        break;
    case KEEPER_STACK_LIMIT:
        request->stack_limit = strtoull(value, NULL, 10);
        break;
    case KEEPER_LINGER:
        request->linger = true;
        break;
    case KEEPER_INTERACTIVE:
        request->interactive = true;
        break;
    case KEEPER_TEMP_FOLDER:
        request->temp_folder = value;
        break;
    case KEEPER_TEMP_PARENT:
        request->temp_parent = value;
        break;
    case KEEPER_TREE:
        request->tree = value;
        break;
    case KEEPER_CONFINED:
        request->confined = true;
        break;
    case KEEPER_WRITABLE:
        request->writable = value;
        break;
    case KEEPER_FORCE_COPY:
        request->force_copy = true;
        break;
    default:
        read_change_field(request, tag, value);
    }
}

bool request_read(KeeperRequest *request, int fd)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return false;
    char *start = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (start == MAP_FAILED || start[status.st_size - 1])
        return false;
    const char *end = start + status.st_size;
    size_t fields = 1;
    for (const char *field = start; field < end; field += strlen(field) + 1)
        fields++;
    char **argv = request->argv = calloc(fields, sizeof *argv);
    char **env = request->env = calloc(fields, sizeof *env);
    request->fds = calloc(fields, sizeof *request->fds);
    request->changes = calloc(fields, sizeof *request->changes);
    if (!argv || !env || !request->fds || !request->changes)
        return false;
    for (char *field = start; field < end; field += strlen(field) + 1) {
        if (*field == KEEPER_ARGUMENT)
            *argv++ = field + 1;
        else if (*field == KEEPER_VARIABLE)
            *env++ = field + 1;
        else
            read_field(request, *field, field + 1);
    }
    return request->program && request->temp_parent;
}

const char *request_temp_folder(KeeperRequest *request)
{
    char *pattern = NULL;
    if (!request->temp_folder && asprintf(&pattern, "%s/vivo-XXXXXX", request->temp_parent) > 0)
        request->temp_folder = mkdtemp(pattern);
    return request->temp_folder;
}

static bool continues_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '-' || c == '.' || (c & 0x80);
}

static void replace_folder(char **text, const char *old, const char *new)
{
    if (!*text || !strstr(*text, old))
        return;
    const char *at = *text;
    size_t size = 0;
    FILE *out = open_memstream(text, &size);
    if (!out)
        return;
    for (const char *match; (match = strstr(at, old)); at = match + strlen(old))
        fprintf(out, "%.*s%s", (int)(match - at), at,
                continues_name(match[strlen(old)]) ? old : new);
    fputs(at, out);
    fclose(out);
}

void request_move_tree(KeeperRequest *request, const char *root)
{
    replace_folder(&request->program, request->tree, root);
    replace_folder(&request->cwd, request->tree, root);
    for (char **argument = request->argv; *argument; argument++)
        replace_folder(argument, request->tree, root);
    for (char **variable = request->env; *variable; variable++)
        replace_folder(variable, request->tree, root);
}
