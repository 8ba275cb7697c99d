/* The folder through which core and the runtime of one launch talk: see plugins/wire/order.h. */
#pragma once

#include "core/host/recording.h"
#include "plugins/wire/order.h"

#define ORDER_OUTPUT "output" /* what the host prints */

typedef struct {
    OrderMode mode;
    const Point *point;      /* NULL for a survey */
    const Call *call;        /* where to freeze */
    const ArgValues *values; /* for ORDER_ONCE, in the shape of the point's spec */
    bool match_values;
    bool await_debugger;
    bool announce;
} OrderPlan;

typedef struct OrderFolder OrderFolder;

/* Its files stay readable here after the folder is removed. */
OrderFolder *order_folder_new(const Project *project, const OrderPlan *plan, GError **error);
void order_folder_free(OrderFolder *folder);

const char *order_folder_path(const OrderFolder *folder);
const Order *order_folder_order(const OrderFolder *folder);

/* The listening socket. */
int order_folder_socket(const OrderFolder *folder);

GBytes *order_folder_log(const OrderFolder *folder);

/* New strings: at most the last megabyte of each. */
char *order_folder_report(const OrderFolder *folder);
char *order_folder_output(const OrderFolder *folder);
