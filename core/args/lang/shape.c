/* Decides what each node is (one object or many, a string, a file), adds the members of fuzzed
 * structs, and drafts a slot for all that the codec must know of. */
#include "core/args/lang/compiler.h"
#include "core/args/lang/types.h"
#include "core/base/hash.h"

/* Where a node lies: in which slot's elements, and how far in. */
typedef struct {
    SlotDraft *parent;
    SlotDraft *axis;
    uint32_t offset;
    uint32_t place;
} NodeLocation;

static bool shape_node(Compiler *compiler, PathNode *node, NodeLocation location, bool fuzzed);

static SlotDraft *draft_new(Compiler *compiler, PathNode *node, NodeLocation location,
                            SlotRole role)
{
    SlotDraft *draft = compiler_new0(compiler, SlotDraft);
    *draft =
        (SlotDraft){.node = node, .parent = location.parent, .axis = location.axis, .index = -1};
    draft->rank = compiler->drafts->len;
    draft->place = location.place;
    draft->has_entry = true;
    draft->slot.role = role;
    draft->slot.offset = location.offset;
    draft->slot.fuzzed = node->fuzzed;
    draft->slot.nullable = node->nullable;
    draft->slot.linked = node->linked;
    draft->slot.source = FROM_HOST;
    draft->slot.kind = ARG_POINTER;
    g_ptr_array_add(compiler->drafts, draft);
    return node->draft = draft;
}

/* The source of a scalar or count that the input spells out. */
static SlotSource own_bytes(NodeLocation location)
{
    return location.axis ? FROM_CURSOR : FROM_HEADER;
}

static NodeLocation location_within(SlotDraft *draft, bool many)
{
    return (NodeLocation){draft, many ? draft : draft->axis, 0, hash_bytes(draft->place, "*", 1)};
}

static int compare_nodes(const void *a, const void *b)
{
    const Field *x = &(*(PathNode *const *)a)->field, *y = &(*(PathNode *const *)b)->field;
    if (x->offset != y->offset)
        return x->offset < y->offset ? -1 : 1;
    return x->bit_offset - y->bit_offset;
}

/* Only what is listed, and `inherits` if that is not NULL, is fuzzed. */
static bool shape_children(Compiler *compiler, PathNode *node, NodeLocation location,
                           const PathNode *inherits)
{
    g_ptr_array_sort(node->children, compare_nodes);
    for (guint i = 0; i < node->children->len; i++) {
        PathNode *child = node->children->pdata[i];
        if (!shape_node(compiler, child, location, inherits && child == inherits))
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

static bool is_mentioned(const PathNode *record, const Field *field)
{
    for (guint i = 0; i < record->children->len; i++) {
        if (((const PathNode *)record->children->pdata[i])->field.name == field->name)
            return true;
    }
    return false;
}

/* Members overlap, so one stands for all: one that the text names, else the largest. With a
 * pointer among the members, any other would corrupt it. */
static const Field *union_member(const PathNode *record, const Type *type)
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

static void fuzz_members(Compiler *compiler, PathNode *record, const Type *type, uint32_t offset)
{
    const Field *only = NULL;
    if (type->kind == TYPE_UNION)
        only = union_member(record, type);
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

static void hold_scalars(SlotDraft *draft, const Type *element, ArgKind kind)
{
    bool bytes = !element || element->kind == TYPE_VOID;
    draft->slot.kind = kind;
    if (bytes) {
        draft->slot.number = ARG_UNSIGNED;
        draft->slot.width = 1;
    } else {
        draft->slot.number = type_number(element);
        draft->slot.width = element->size;
    }
}

static bool shape_scalar(Compiler *compiler, PathNode *node, NodeLocation location)
{
    if (!node->fuzzed && !node->used)
        return true;
    SlotDraft *draft = draft_new(compiler, node, location, ROLE_SCALAR);
    hold_scalars(draft, node->type, ARG_SCALAR);
    draft->slot.bit_offset = node->field.bit_offset;
    draft->slot.bit_size = node->field.bit_size;
    if (node->fuzzed)
        draft->slot.source = own_bytes(location);
    return true;
}

static bool shape_contents(Compiler *compiler, PathNode *node, NodeLocation location)
{
    if (node->children->len || node->is_string || node->range_last || node->used)
        return compiler_fail(compiler, node->place,
                             "%s stands for a file, so only count() and nullable() apply to it",
                             node->name);
    SlotDraft *draft = draft_new(compiler, node, location, ROLE_POINTER);
    draft->slot.descriptor = node->type->kind == TYPE_INT;
    bool stream = draft->slot.descriptor || type_is_stream(node->type);
    hold_scalars(draft, NULL, stream ? ARG_STREAM : ARG_FILE);
    draft->slot.stride = 1;
    draft->slot.source = own_bytes(location);
    return true;
}

static bool has_scalar_elements(const PathNode *node)
{
    return node->type->target->kind == TYPE_VOID || type_is_scalar(node->type->target);
}

/* A fuzzed pointer to scalars or array of them: its elements are its data, and no slots. */
static void shape_data(SlotDraft *draft, NodeLocation location)
{
    PathNode *node = draft->node;
    bool array = draft->slot.role == ROLE_ARRAY;
    bool sized;
    if (array)
        sized = node->counted;
    else
        sized = node->sized || node->range_last;
    bool string = node->is_string || (node->type->target->is_char && !sized);
    ArgKind kind = ARG_BUFFER;
    if (string)
        kind = ARG_STRING;
    else if (array)
        kind = ARG_ARRAY;
    hold_scalars(draft, node->type->target, kind);
    draft->slot.terminated = string;
    if (string && !node->range_last)
        draft->slot.source = FROM_TEXT;
    else if (!array && (node->counted || node->range_last))
        draft->slot.source = own_bytes(location);

    for (guint i = 0; i < node->children->len; i++) {
        PathNode *element = node->children->pdata[i];
        element->is_element = element->fuzzed = true;
        element->draft = draft;
    }
}

static bool can_point_at(const Type *pointer, const Type *element)
{
    if (!pointer || pointer->kind != TYPE_POINTER)
        return false;
    const Type *target = pointer->target;
    if (target->kind == TYPE_VOID)
        return true;
    if (element->kind == TYPE_VOID)
        return target->size == 1;
    return target->kind == element->kind && target->size == element->size;
}

/* As strchr and strtol do, a function may tell the host of a place within a buffer. */
static void note_ways_back(const Signature *signature, const Type *element, Slot *slot)
{
    slot->returnable = can_point_at(signature->result, element);
    for (size_t i = 0; i < signature->n_params; i++) {
        const Field *param = &signature->params[i];
        size_t place = param->offset / sizeof(void *) + 1;
        if (param->type->kind == TYPE_POINTER && can_point_at(param->type->target, element) &&
            place <= UINT8_MAX)
            slot->end_param = place;
    }
}

static bool shape_many(Compiler *compiler, PathNode *node, NodeLocation location)
{
    bool array = node->type->kind == TYPE_ARRAY;
    SlotDraft *draft = draft_new(compiler, node, location, array ? ROLE_ARRAY : ROLE_POINTER);
    const Type *element = node->type->target;
    draft->slot.stride = MAX(element->size, 1);
    draft->slot.length = node->type->length;
    draft->slot.is_const = element->is_const;
    if (node->fuzzed && has_scalar_elements(node)) {
        note_ways_back(compiler->signature, element, &draft->slot);
        shape_data(draft, location);
        return true;
    }

    draft->has_entry = !array || node->is_string;
    draft->slot.terminated = node->is_string || (!array && element->kind == TYPE_POINTER);
    if (node->fuzzed && !array && (node->counted || node->range_last))
        draft->slot.source = own_bytes(location);
    PathNode *every;
    if (node->fuzzed)
        every = node_element(compiler, node, STEP_EVERY, 0, node->place);
    else
        every = node_find_every(node);
    for (guint i = 0; i < node->children->len; i++) {
        const PathNode *child = node->children->pdata[i];
        if (child != every)
            return compiler_fail(compiler, child->place,
                                 "%s is taken as many elements, so %s cannot be named; write %s[*]",
                                 node->name, child->name, node->name);
    }
    return shape_children(compiler, node, location_within(draft, true),
                          node->fuzzed ? every : NULL);
}

static bool shape_through(Compiler *compiler, PathNode *node, NodeLocation location)
{
    SlotDraft *draft = draft_new(compiler, node, location, ROLE_THROUGH);
    draft->has_entry = node->nullable;
    draft->slot.length = 1;
    draft->slot.is_const = node->type->target->is_const;
    PathNode *pointee = NULL;
    if (node->fuzzed)
        pointee = node_element(compiler, node, STEP_INDEX, 0, node->place);
    return shape_children(compiler, node, location_within(draft, false), pointee);
}

static bool points_at_many(const PathNode *node)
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

static bool shape_pointer(Compiler *compiler, PathNode *node, NodeLocation location)
{
    const Type *target = node->type->target;
    if ((node->range_first || node->range_last) && location.axis)
        return compiler_fail(compiler, node->place,
                             "range() cannot bind %s, of which there are many", node->name);
    if (node->range_first) {
        if (node->children->len || node->counted || node->measured || node->is_string ||
            node->nullable)
            return compiler_fail(compiler, node->place,
                                 "%s is the end of a range; constrain %s instead", node->name,
                                 node->range_first->name);
        draft_new(compiler, node, location, ROLE_END)->slot.kind = ARG_END;
        return true;
    }
    if (node->fuzzed && !type_has_layout(target) && node->nullable) {
        /* A handle or a callback is either NULL or the host's. */
        draft_new(compiler, node, location, ROLE_THROUGH)->slot.length = 1;
        return true;
    }
    if (node->fuzzed && !type_has_layout(target))
        return compiler_fail(compiler, node->place,
                             "%s is %s, which cannot be fuzzed; leave it out, and it keeps the "
                             "host's value",
                             node->name, node->type->spelling);
    if (points_at_many(node))
        return shape_many(compiler, node, location);
    return shape_through(compiler, node, location);
}

static bool shape_array(Compiler *compiler, PathNode *node, NodeLocation location)
{
    if (node->fuzzed && (!node->type->length || node->type->size > MAX_DATA))
        return compiler_fail(
            compiler, node->place,
            "%s is an array of unknown length or over 1 MiB, which cannot be fuzzed", node->name);
    if (node->fuzzed || node->is_string || node_find_every(node))
        return shape_many(compiler, node, location);
    return shape_children(compiler, node, location, NULL);
}

static bool shape_by_type(Compiler *compiler, PathNode *node, NodeLocation location)
{
    const Type *type = node->type;
    if (node->fuzzed && (node->is_file || type_is_stream(type)))
        return shape_contents(compiler, node, location);
    if (type_is_scalar(type))
        return shape_scalar(compiler, node, location);
    if (type->kind == TYPE_POINTER)
        return shape_pointer(compiler, node, location);
    if (type->kind == TYPE_ARRAY)
        return shape_array(compiler, node, location);
    if (node->fuzzed && type_is_record(type))
        fuzz_members(compiler, node, type, 0);
    return shape_children(compiler, node, location, NULL);
}

static bool holds_fuzzed_data(const SlotDraft *draft)
{
    return draft->slot.fuzzed && (draft->slot.width || draft->slot.role == ROLE_END ||
                                  draft->slot.nullable || draft->slot.source != FROM_HOST);
}

static bool shape_node(Compiler *compiler, PathNode *node, NodeLocation location, bool fuzzed)
{
    if (node->depth >= MAX_PATH_DEPTH || compiler->drafts->len >= MAX_SLOTS)
        return compiler_fail(compiler, node->place,
                             "at %s, the point has more than %d values or %d levels; list only the "
                             "members that matter",
                             node->name, MAX_SLOTS, MAX_PATH_DEPTH);
    const PathNode *every = node_find_every(node);
    node->fuzzed |= fuzzed || node->listed || (every && every->listed && has_scalar_elements(node));
    location.offset += node->field.offset;
    uint32_t position = 0;
    if (node->parent)
        position = location.offset * 8 + node->field.bit_offset;
    location.place = hash_bytes(location.place, &position, sizeof position);

    guint first = compiler->drafts->len;
    if (!shape_by_type(compiler, node, location))
        return false;
    for (guint i = first; i < compiler->drafts->len; i++) {
        if (holds_fuzzed_data(compiler->drafts->pdata[i]))
            return true;
    }
    if (!node->listed)
        return true;
    return compiler_fail(compiler, node->place,
                         "%s is %s, which holds nothing to fuzz; pointers within a struct keep the "
                         "host's values unless they are listed",
                         node->name, node->type->spelling);
}

/* The size in bits of what a slot takes up in its parent. */
static uint64_t draft_bits(const SlotDraft *draft)
{
    if (draft->slot.bit_size)
        return draft->slot.bit_size;
    return draft->node->type->size * 8;
}

static uint64_t draft_first_bit(const SlotDraft *draft)
{
    return (uint64_t)draft->slot.offset * 8 + draft->slot.bit_offset;
}

static bool check_overlaps(Compiler *compiler, const SlotDraft *draft)
{
    for (int i = 0; i < draft->rank; i++) {
        const SlotDraft *other = compiler->drafts->pdata[i];
        if (other->parent == draft->parent && (other->slot.fuzzed || draft->slot.fuzzed) &&
            draft_first_bit(other) < draft_first_bit(draft) + draft_bits(draft) &&
            draft_first_bit(draft) < draft_first_bit(other) + draft_bits(other))
            return compiler_fail(compiler, draft->node->place,
                                 "%s and %s share their bytes in a union; name only one of them",
                                 other->node->name, draft->node->name);
    }
    return true;
}

static void link_to_ancestors(SlotDraft *draft)
{
    SlotDraft *parent = draft->parent;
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
    if (draft->node->range_first)
        draft->peer = draft->node->range_first->draft;
    else if (draft->node->range_last)
        draft->peer = draft->node->range_last->draft;
}

static bool check_predicate(Compiler *compiler, const Constraint *constraint)
{
    const PathNode *node = constraint->subject;
    if (constraint->kind == CONSTRAINT_RANGE && node->fuzzed)
        node = node->range_last;
    if (node->is_element)
        return compiler_fail(compiler, constraint->place, "%s cannot apply to an element of %s",
                             constraint->text, node->parent->name);
    if (node->fuzzed || constraint->kind == CONSTRAINT_STRING)
        return true;
    return compiler_fail(compiler, constraint->place,
                         "%s needs %s to be fuzzed; add it to the \"fuzz\" list", constraint->text,
                         node->name);
}

bool shape_slots(Compiler *compiler)
{
    g_ptr_array_sort(compiler->roots, compare_nodes);
    for (guint i = 0; i < compiler->roots->len; i++) {
        if (!shape_node(compiler, compiler->roots->pdata[i], (NodeLocation){0}, false))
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
