/* The folder through which core and the runtime of one launch talk: see plugins/wire/request.h. */
#pragma once

#include "core/host/recording.h"
#include "plugins/wire/request.h"

#define REQUEST_OUTPUT "output" /* what the host prints */

typedef struct {
    RequestMode mode;
    const Point *point;      /* NULL for a survey */
    const HostCall *call;    /* where to freeze */
    const ArgValues *values; /* for REQUEST_ONCE, in the shape of the point's spec */
    const GArray *orders;    /* likewise: of CheckOrder; or NULL */
    bool match_values;
    bool await_debugger;
    bool use_arena;
    bool announce;
} RequestPlan;

typedef struct RequestFolder RequestFolder;

/* Its files stay readable here after the folder is removed. */
RequestFolder *request_folder_new(const Project *project, const RequestPlan *plan, GError **error);
void request_folder_free(RequestFolder *folder);

const char *request_folder_path(const RequestFolder *folder);
const RuntimeRequest *request_folder_request(const RequestFolder *folder);

/* The listening socket. */
int request_folder_socket(const RequestFolder *folder);

GBytes *request_folder_log(const RequestFolder *folder);

/* New strings: at most the last megabyte of each. */
char *request_folder_report(const RequestFolder *folder);
char *request_folder_output(const RequestFolder *folder);
