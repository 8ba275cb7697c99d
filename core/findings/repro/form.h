/* The forms that an exported reproducer can have. */
#pragma once

typedef enum {
    EXPORT_PROGRAM, /* repro.c calls the function */
    EXPORT_PATCH,   /* repro.patch substitutes the arguments at the host's call */
    EXPORT_INPUT,   /* the unchanged host reads the file `input` */
    EXPORT_HOST,    /* the unchanged host crashes by itself */
} ExportForm;
