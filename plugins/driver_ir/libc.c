#include "plugins/driver_ir/libc.h"

#include <string.h>

/* Each name has a space on both sides. */
static const struct {
    const char *roles;
    const char *names;
} families[] = {
    {"wrn-", " memcpy memmove mempcpy llvm.memcpy llvm.memmove __memcpy_chk __memmove_chk "},
    {"z-n-", " memset llvm.memset __memset_chk "},
    {"zn", " bzero explicit_bzero "},
    {"rwn", " bcopy "},
    {"rrn", " memcmp bcmp "},
    {"r-n", " memchr memrchr "},
    {"-rn", " write send "},
    {"-wn", " read recv "},
    {"s-", " strlen strdup strchr strrchr atoi atol atoll atof strtol strtoul strtoll strtoull "
           "strtod strtof puts getenv stat "},
    {"p-", " open open64 "},
    {"ps", " fopen fopen64 gzopen "},
    {"s", " strcmp strcasecmp strcoll strstr strcasestr strspn strcspn strpbrk "},
    {"tn", " strnlen strndup "},
    {"ttn", " strncmp strncasecmp "},
    {"os-", " strcpy stpcpy __strcpy_chk "},
    {"ss-", " strcat __strcat_chk sscanf __isoc99_sscanf "},
    {"wtn-", " strncpy __strncpy_chk "},
    {"stn-", " strncat "},
    {"%s", " printf vprintf "},
    {"F%s", " fprintf vfprintf "},
    {"o%s", " sprintf vsprintf "},
    {"o-%s", " snprintf vsnprintf "},
    {"sF", " fputs "},
    {"-F", " fputc putc ungetc "},
    {"--F", " fgets "},
    {"---F", " fread fwrite "},
    {"F-", " fclose fflush fgetc getc feof ferror fseek fseeko ftell ftello rewind fileno "},
    {"f", " free "},
    {"fa", " realloc reallocarray "},
    {"a", " malloc calloc aligned_alloc "},
};

const char *libc_roles(LLVMValueRef callee)
{
    if (!callee ||
        (!LLVMIsDeclaration(callee) && LLVMGetLinkage(callee) != LLVMAvailableExternallyLinkage &&
         !g_str_has_suffix(ir_name(callee), ".inline")))
        return NULL;
    /* An intrinsic's name ends in its types, and that of a fortified function in ".inline". */
    const char *name = ir_name(callee);
    size_t prefix = 0;
    if (g_str_has_prefix(name, "llvm."))
        prefix = strlen("llvm.");
    g_autofree char *padded =
        g_strdup_printf(" %.*s ", (int)(prefix + strcspn(name + prefix, ".")), name);
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++) {
        if (strstr(families[i].names, padded))
            return families[i].roles;
    }
    return NULL;
}

char libc_role(const char *roles, unsigned argument)
{
    return roles[MIN(argument, strlen(roles) - 1)];
}
