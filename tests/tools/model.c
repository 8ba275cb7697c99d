/* Prints the program model of a built tree: its modules and functions, or the named functions in
 * full. For tests, and for looking at what vivo-cc made of some code. With --usage it ends with the
 * CPU time and the memory that it took. */
#include "core/program/dictionary.h"
#include "core/program/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static void print_module(const Module *module)
{
    static const char *const kinds[] = {"executable", "shared", "archive", "object"};
    static const char *const degrees[] = {"uninstrumented", "partly-instrumented", "instrumented"};
    printf("module %s %s %s", module->path, kinds[module->kind], degrees[module->instrumented]);
    for (uint32_t i = 0; i < module->n_units; i++)
        printf(" %s", module->units[i]->file);
    for (uint32_t i = 0; i < module->n_foreign; i++)
        printf(" foreign:%s", module->foreign[i]);
    putchar('\n');
}

static void print_function(const Program *program, const Function *function)
{
    printf("function %s %s:%u %s", function->display_name, function->file, function->line,
           function->is_public    ? "public"
           : function->is_library ? "library"
                                  : "host");
    const Signature *signature = program_signature(program, function);
    if (signature)
        printf(" %s (", signature->result->spelling);
    for (size_t i = 0; signature && i < signature->n_params; i++)
        printf("%s%s: %s", i ? ", " : "", signature->params[i].name,
               signature->params[i].type->spelling);
    printf("%s%s%s\n", signature ? ")" : " no-signature", function->exempt ? " exempt: " : "",
           function->exempt ? function->exempt : "");
}

static void print_block(const Function *function, const Block *block)
{
    static const char *const kinds[] = {"jump",    "true",     "false",    "case",
                                        "default", "computed", "exception"};
    printf("  %u: lines", block->index - function->first_block);
    for (uint32_t i = 0; i < block->n_lines; i++)
        printf(" %u", block->lines[i]);
    for (uint32_t i = 0; i < block->n_calls; i++)
        printf(" %s()", block->calls[i].name ? block->calls[i].name : "*");
    for (uint32_t i = 0; i < block->n_successors; i++) {
        const Edge *edge = &block->successors[i];
        printf(" %s", kinds[edge->kind]);
        for (uint32_t j = 0; j < edge->n_cases; j++)
            printf("=%" PRId64, edge->cases[j]);
        printf(">%u", edge->to - function->first_block);
    }
    puts(block->end == BLOCK_RETURNS       ? " returns"
         : block->end == BLOCK_UNREACHABLE ? " stops"
                                           : "");
}

static void print_tokens(const Program *program, const Function *function)
{
    g_autoptr(GPtrArray) tokens = program_dictionary(program, &function->index, 1);
    for (unsigned i = 0; i < tokens->len; i++) {
        gsize size;
        const char *bytes = g_bytes_get_data(tokens->pdata[i], &size);
        printf("  token ");
        for (size_t j = 0; j < size; j++)
            printf(g_ascii_isgraph(bytes[j]) ? "%c" : "\\x%02x", (uint8_t)bytes[j]);
        putchar('\n');
    }
}

static bool print_in_full(const Program *program, const char *name, GError **error)
{
    const Function *function = program_find(program, name, error);
    if (!function)
        return false;
    print_function(program, function);
    for (uint32_t i = 0; i < function->n_blocks; i++)
        print_block(function, program_block(program, function->first_block + i));
    print_tokens(program, function);
    return true;
}

static void print_usage(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    fprintf(stderr, "%.3f s, %ld MiB\n", (double)clock() / CLOCKS_PER_SEC, usage.ru_maxrss / 1024);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--usage") == 0) {
        atexit(print_usage);
        argc--;
        argv++;
    }
    if (argc < 2) {
        fputs("usage: model [--usage] FOLDER [FUNCTION]...\n", stderr);
        return 2;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Program) program = program_load(argv[1], NULL, &error);
    for (uint32_t i = 0; program && argc == 2 && i < program_n_modules(program); i++)
        print_module(program_module(program, i));
    for (uint32_t i = 0; program && argc == 2 && i < program_n_functions(program); i++)
        print_function(program, program_function(program, i));
    for (int i = 2; !error && i < argc; i++)
        print_in_full(program, argv[i], &error);
    if (error)
        fprintf(stderr, "%s\n", error->message);
    return error ? error->code : 0;
}
