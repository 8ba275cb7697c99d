/* Decides what each node is (one object or many, a string, a file), adds the members of fuzzed
 * structs, and drafts a slot for all that the codec must know of. */
#include "core/args/lang/compiler.h"
#include "core/args/lang/types.h"
#include "core/base/hash.h"

/* Where a node lies: in which slot's elements, and how far in. */
typedef struct {
    Draft *parent;
    Draft *axis;
    uint32_t offset;
    uint32_t place;
} Site;

static bool shape_node(Compiler *compiler, Node *node, Site site, bool fuzzed);

static Draft *draft_new(Compiler *compiler, Node *node, Site site, Role role)
{
    Draft *draft = compiler_new0(compiler, Draft);
    *draft = (Draft){.node = node, .parent = site.parent, .axis = site.axis, .index = -1};
    draft->rank = compiler->drafts->len;
    draft->place = site.place;
    draft->has_entry = true;
    draft->slot.role = role;
    draft->slot.offset = site.offset;
    draft->slot.fuzzed = node->fuzzed;
    draft->slot.nullable = node->nullable;
    draft->slot.linked = node->linked;
    draft->slot.source = FROM_HOST;
    draft->slot.kind = ARG_POINTER;
    g_ptr_array_add(compiler->drafts, draft);
    return node->draft = draft;
}

/* The source of a scalar or count that the input spells out. */
static Source own_bytes(Site site)
{
    return site.axis ? FROM_CURSOR : FROM_HEADER;
}

static Site site_within(Draft *draft, bool many)
{
    return (Site){draft, many ? draft : draft->axis, 0, hash_bytes(draft->place, "*", 1)};
}

static int compare_nodes(const void *a, const void *b)
{
    const Field *x = &(*(Node *const *)a)->field, *y = &(*(Node *const *)b)->field;
    if (x->offset != y->offset)
        return x->offset < y->offset ? -1 : 1;
    return x->bit_offset - y->bit_offset;
}

/* Only what is listed, and `inherits` if that is not NULL, is fuzzed. */
static bool shape_children(Compiler *compiler, Node *node, Site site, const Node *inherits)
{
    g_ptr_array_sort(node->children, compare_nodes);
    for (guint i = 0; i < node->children->len; i++) {
        Node *child = node->children->pdata[i];
        if (!shape_node(compiler, child, site, inherits && child == inherits))
            return false;
    }
    return true;
}

static bool holds_pointer(const Type *type, unsigned depth)
{
    if (type->kind == TYPE_ARRAY)
        return holds_pointer(type->target, depth);
    for (size_t i = 0; type_is_record(type) && depth < MAX_PATH_DEPTH && i < type->n_fields; i++) {
        if (holds_pointer(type->fields[i].type, depth + 1))
            return true;
    }
    return type->kind == TYPE_POINTER;
}

static bool comes_with_struct(const Type *type)
{
    if (type->kind == TYPE_ARRAY)
        return type->length && type->size <= MAX_DATA && comes_with_struct(type->target);
    return type_is_scalar(type) || (type_is_record(type) && type->size);
}

static bool is_mentioned(const Node *record, const Field *field)
{
    for (guint i = 0; i < record->children->len; i++) {
        if (((const Node *)record->children->pdata[i])->field.name == field->name)
            return true;
    }
    return false;
}

/* Members overlap, so one stands for all: one that the text names, else the largest. With a
 * pointer among the members, any other would corrupt it. */
static const Field *union_member(const Node *record, const Type *type)
{
    const Field *largest = NULL;
    for (size_t i = 0; i < type->n_fields; i++) {
        const Field *field = &type->fields[i];
        if (is_mentioned(record, field))
            return field;
        if (!largest || field->type->size > largest->type->size)
            largest = field;
    }
    return holds_pointer(type, 0) ? NULL : largest;
}

static void fuzz_members(Compiler *compiler, Node *record, const Type *type, uint32_t offset)
{
    const Field *only = type->kind == TYPE_UNION ? union_member(record, type) : NULL;
    for (size_t i = 0; i < type->n_fields; i++) {
        Field field = type->fields[i];
        if ((type->kind == TYPE_UNION && only != &type->fields[i]) ||
            !comes_with_struct(field.type))
            continue;
        field.offset += offset;
        if (field.name[0])
            node_member(compiler, record, &field, record->place)->fuzzed = true;
        else if (type_is_record(field.type))
            fuzz_members(compiler, record, field.type, field.offset);
    }
}

static void hold_scalars(Draft *draft, const Type *element, ArgKind kind)
{
    bool bytes = !element || element->kind == TYPE_VOID;
    draft->slot.kind = kind;
    draft->slot.number = bytes ? ARG_UNSIGNED : type_number(element);
    draft->slot.width = bytes ? 1 : element->size;
}

static bool shape_scalar(Compiler *compiler, Node *node, Site site)
{
    if (!node->fuzzed && !node->used)
        return true;
    Draft *draft = draft_new(compiler, node, site, ROLE_SCALAR);
    hold_scalars(draft, node->type, ARG_SCALAR);
    draft->slot.bit_offset = node->field.bit_offset;
    draft->slot.bit_size = node->field.bit_size;
    draft->slot.source = node->fuzzed ? own_bytes(site) : FROM_HOST;
    return true;
}

static bool shape_contents(Compiler *compiler, Node *node, Site site)
{
    if (node->children->len || node->is_string || node->range_last || node->used)
        return compiler_fail(compiler, node->place,
                             "%s stands for a file, so only count() and nullable() apply to it",
                             node->name);
    Draft *draft = draft_new(compiler, node, site, ROLE_POINTER);
    draft->slot.descriptor = node->type->kind == TYPE_INT;
    bool stream = draft->slot.descriptor || type_is_stream(node->type);
    hold_scalars(draft, NULL, stream ? ARG_STREAM : ARG_FILE);
    draft->slot.stride = 1;
    draft->slot.source = own_bytes(site);
    return true;
}

static bool has_scalar_elements(const Node *node)
{
    return node->type->target->kind == TYPE_VOID || type_is_scalar(node->type->target);
}

/* A fuzzed pointer to scalars or array of them: its elements are its data, and no slots. */
static void shape_data(Draft *draft, Site site)
{
    Node *node = draft->node;
    bool array = draft->slot.role == ROLE_ARRAY;
    bool sized = array ? node->counted : node->sized || node->range_last;
    bool string = node->is_string || (node->type->target->is_char && !sized);
    hold_scalars(draft, node->type->target, string ? ARG_STRING : array ? ARG_ARRAY : ARG_BUFFER);
    draft->slot.terminated = string;
    if (string && !node->range_last)
        draft->slot.source = FROM_TEXT;
    else if (!array && (node->counted || node->range_last))
        draft->slot.source = own_bytes(site);

    for (guint i = 0; i < node->children->len; i++) {
        Node *element = node->children->pdata[i];
        element->is_element = element->fuzzed = true;
        element->draft = draft;
    }
}

static bool shape_many(Compiler *compiler, Node *node, Site site)
{
    bool array = node->type->kind == TYPE_ARRAY;
    Draft *draft = draft_new(compiler, node, site, array ? ROLE_ARRAY : ROLE_POINTER);
    const Type *element = node->type->target;
    draft->slot.stride = MAX(element->size, 1);
    draft->slot.length = node->type->length;
    draft->slot.is_const = element->is_const;
    if (node->fuzzed && has_scalar_elements(node)) {
        shape_data(draft, site);
        return true;
    }

    draft->has_entry = !array || node->is_string;
    draft->slot.terminated = node->is_string || (!array && element->kind == TYPE_POINTER);
    if (node->fuzzed && !array && (node->counted || node->range_last))
        draft->slot.source = own_bytes(site);
    Node *every = node->fuzzed ? node_element(compiler, node, STEP_EVERY, 0, node->place)
                               : node_find_every(node);
    for (guint i = 0; i < node->children->len; i++) {
        const Node *child = node->children->pdata[i];
        if (child != every)
            return compiler_fail(compiler, child->place,
                                 "%s is taken as many elements, so %s cannot be named; write %s[*]",
                                 node->name, child->name, node->name);
    }
    return shape_children(compiler, node, site_within(draft, true), node->fuzzed ? every : NULL);
}

static bool shape_through(Compiler *compiler, Node *node, Site site)
{
    Draft *draft = draft_new(compiler, node, site, ROLE_THROUGH);
    draft->has_entry = node->nullable;
    draft->slot.length = 1;
    draft->slot.is_const = node->type->target->is_const;
    Node *pointee = node->fuzzed ? node_element(compiler, node, STEP_INDEX, 0, node->place) : NULL;
    return shape_children(compiler, node, site_within(draft, false), pointee);
}

static bool points_at_many(const Node *node)
{
    const Type *target = node->type->target;
    if (node_find_every(node) || node->is_string || node->range_last)
        return true;
    if (target->kind != TYPE_VOID && node->unit)
        return false;
    if (node->counted || node->measured)
        return true;
    return node->fuzzed && has_scalar_elements(node) && !(node->starred && target->size > 1);
}

static bool has_layout(const Type *type)
{
    return type->kind == TYPE_VOID || (type->kind != TYPE_FUNCTION && type->kind != TYPE_OPAQUE &&
                                       type->size && type->size <= MAX_DATA);
}

static bool shape_pointer(Compiler *compiler, Node *node, Site site)
{
    const Type *target = node->type->target;
    if ((node->range_first || node->range_last) && site.axis)
        return compiler_fail(compiler, node->place,
                             "range() cannot bind %s, of which there are many", node->name);
    if (node->range_first) {
        if (node->children->len || node->counted || node->measured || node->is_string ||
            node->nullable)
            return compiler_fail(compiler, node->place,
                                 "%s is the end of a range; constrain %s instead", node->name,
                                 node->range_first->name);
        draft_new(compiler, node, site, ROLE_END)->slot.kind = ARG_END;
        return true;
    }
    if (node->fuzzed && !has_layout(target) && node->nullable) {
        /* A handle or a callback is either NULL or the host's. */
        draft_new(compiler, node, site, ROLE_THROUGH)->slot.length = 1;
        return true;
    }
    if (node->fuzzed && !has_layout(target))
        return compiler_fail(compiler, node->place,
                             "%s is %s, which cannot be fuzzed; leave it out, and it keeps the "
                             "host's value",
                             node->name, node->type->spelling);
    return points_at_many(node) ? shape_many(compiler, node, site)
                                : shape_through(compiler, node, site);
}

static bool shape_array(Compiler *compiler, Node *node, Site site)
{
    if (node->fuzzed && (!node->type->length || node->type->size > MAX_DATA))
        return compiler_fail(
            compiler, node->place,
            "%s is an array of unknown length or over 1 MiB, which cannot be fuzzed", node->name);
    if (node->fuzzed || node->is_string || node_find_every(node))
        return shape_many(compiler, node, site);
    return shape_children(compiler, node, site, NULL);
}

static bool shape_by_type(Compiler *compiler, Node *node, Site site)
{
    const Type *type = node->type;
    if (node->fuzzed && (node->is_file || type_is_stream(type)))
        return shape_contents(compiler, node, site);
    if (type_is_scalar(type))
        return shape_scalar(compiler, node, site);
    if (type->kind == TYPE_POINTER)
        return shape_pointer(compiler, node, site);
    if (type->kind == TYPE_ARRAY)
        return shape_array(compiler, node, site);
    if (node->fuzzed && type_is_record(type))
        fuzz_members(compiler, node, type, 0);
    return shape_children(compiler, node, site, NULL);
}

static bool holds_fuzzed_data(const Draft *draft)
{
    return draft->slot.fuzzed && (draft->slot.width || draft->slot.role == ROLE_END ||
                                  draft->slot.nullable || draft->slot.source != FROM_HOST);
}

static bool shape_node(Compiler *compiler, Node *node, Site site, bool fuzzed)
{
    if (node->depth >= MAX_PATH_DEPTH || compiler->drafts->len >= MAX_SLOTS)
        return compiler_fail(compiler, node->place,
                             "at %s, the point has more than %d values or %d levels; list only the "
                             "members that matter",
                             node->name, MAX_SLOTS, MAX_PATH_DEPTH);
    const Node *every = node_find_every(node);
    node->fuzzed |= fuzzed || node->listed || (every && every->listed && has_scalar_elements(node));
    site.offset += node->field.offset;
    uint32_t position = node->parent ? site.offset * 8 + node->field.bit_offset : 0;
    site.place = hash_bytes(site.place, &position, sizeof position);

    guint first = compiler->drafts->len;
    if (!shape_by_type(compiler, node, site))
        return false;
    for (guint i = first; i < compiler->drafts->len; i++) {
        if (holds_fuzzed_data(compiler->drafts->pdata[i]))
            return true;
    }
    return !node->listed ||
           compiler_fail(compiler, node->place,
                         "%s is %s, which holds nothing to fuzz; pointers within a struct keep the "
                         "host's values unless they are listed",
                         node->name, node->type->spelling);
}

/* The size in bits of what a slot takes up in its parent. */
static uint64_t draft_bits(const Draft *draft)
{
    return draft->slot.bit_size ? draft->slot.bit_size : draft->node->type->size * 8;
}

static uint64_t draft_first_bit(const Draft *draft)
{
    return (uint64_t)draft->slot.offset * 8 + draft->slot.bit_offset;
}

static bool check_overlaps(Compiler *compiler, const Draft *draft)
{
    for (int i = 0; i < draft->rank; i++) {
        const Draft *other = compiler->drafts->pdata[i];
        if (other->parent == draft->parent && (other->slot.fuzzed || draft->slot.fuzzed) &&
            draft_first_bit(other) < draft_first_bit(draft) + draft_bits(draft) &&
            draft_first_bit(draft) < draft_first_bit(other) + draft_bits(other))
            return compiler_fail(compiler, draft->node->place,
                                 "%s and %s share their bytes in a union; name only one of them",
                                 other->node->name, draft->node->name);
    }
    return true;
}

static void link_to_ancestors(Draft *draft)
{
    Draft *parent = draft->parent;
    if (parent && parent->slot.role == ROLE_THROUGH) {
        uint32_t end = (draft_first_bit(draft) + draft_bits(draft) + 7) / 8;
        parent->slot.span = MAX(parent->slot.span, end);
        parent->slot.stride = MAX(parent->slot.span, parent->node->type->target->size);
    }
    for (; parent; parent = parent->parent) {
        parent->slot.writes |= draft->slot.fuzzed;
        draft->slot.aliased |= parent->slot.source != FROM_HOST;
    }
    if (draft->slot.role == ROLE_THROUGH)
        draft->slot.stride = MAX(draft->node->type->target->size, 1);
    if (draft->node->range_first || draft->node->range_last)
        draft->peer = (draft->node->range_first ?: draft->node->range_last)->draft;
}

static bool check_predicate(Compiler *compiler, const Constraint *constraint)
{
    const Node *node = constraint->subject;
    if (constraint->kind == CONSTRAINT_RANGE && node->fuzzed)
        node = node->range_last;
    if (node->is_element)
        return compiler_fail(compiler, constraint->place, "%s cannot apply to an element of %s",
                             constraint->text, node->parent->name);
    return node->fuzzed || constraint->kind == CONSTRAINT_STRING ||
           compiler_fail(compiler, constraint->place,
                         "%s needs %s to be fuzzed; add it to the \"fuzz\" list", constraint->text,
                         node->name);
}

bool shape_slots(Compiler *compiler)
{
    g_ptr_array_sort(compiler->roots, compare_nodes);
    for (guint i = 0; i < compiler->roots->len; i++) {
        if (!shape_node(compiler, compiler->roots->pdata[i], (Site){0}, false))
            return false;
    }
    for (guint i = 0; i < compiler->constraints->len; i++) {
        const Constraint *constraint = compiler->constraints->pdata[i];
        if (constraint->subject && !check_predicate(compiler, constraint))
            return false;
    }
    for (guint i = 0; i < compiler->drafts->len; i++) {
        link_to_ancestors(compiler->drafts->pdata[i]);
        if (!check_overlaps(compiler, compiler->drafts->pdata[i]))
            return false;
    }
    return true;
}
