#include "core/program/die.h"

#include "core/program/internal.h"

#include <fcntl.h>
#include <unistd.h>

/* libdw's own searches may ask servers on the network. */
static int find_no_debug_file(G_GNUC_UNUSED Dwfl_Module *module, G_GNUC_UNUSED void **data,
                              G_GNUC_UNUSED const char *name, G_GNUC_UNUSED Dwarf_Addr base,
                              G_GNUC_UNUSED const char *file, G_GNUC_UNUSED const char *link,
                              G_GNUC_UNUSED GElf_Word checksum, G_GNUC_UNUSED char **found)
{
    return -1;
}

Dwfl *debug_open(const char *path)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file,
                                             .section_address = dwfl_offline_section_address};
    int file = -1;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    Dwfl *session = dwfl_begin(&callbacks);
    if (session && dwfl_report_offline(session, path, path, file)) {
        dwfl_report_end(session, NULL, NULL);
        return session;
    }
    close(file);
    dwfl_end(session);
    return NULL;
}

Dwarf_Die *die_first_child(Dwarf_Die *parent, Dwarf_Die *room)
{
    if (dwarf_child(parent, room) != 0)
        return NULL;
    return room;
}

Dwarf_Die *die_next_sibling(Dwarf_Die *die)
{
    if (dwarf_siblingof(die, die) != 0)
        return NULL;
    return die;
}

uint64_t die_number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise)
{
    Dwarf_Attribute room;
    Dwarf_Word number;
    if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &room), &number) == 0)
        return number;
    return otherwise;
}

const char *die_string(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute room;
    return dwarf_formstring(dwarf_attr_integrate(die, attribute, &room));
}

Dwarf_Die *die_type(Dwarf_Die *die, Dwarf_Die *room)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), room);
}

/* dwarf_decl_file() takes file 0, which in DWARF 5 is the unit's own source, for none. */
const char *die_file(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Die unit;
    Dwarf_Files *files;
    uint64_t index = die_number(die, attribute, UINT64_MAX);
    if (!dwarf_diecu(die, &unit, NULL, NULL) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, index, NULL, NULL);
}

char *die_name_path(const Program *program, Dwarf_Die *die, const char *path)
{
    Dwarf_Die unit;
    return program_name_file(program,
                             die_string(dwarf_diecu(die, &unit, NULL, NULL), DW_AT_comp_dir), path);
}
