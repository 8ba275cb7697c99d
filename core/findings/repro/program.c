/* A reproducer in plain C. What is not fuzzed is taken from the survey's samples of the hosts. */
#include "core/findings/repro/repro.h"

#include "core/args/lang/paths.h"
#include "core/base/syntax.h"
#include "core/findings/replay/scalar.h"
#include "core/findings/repro/ctext.h"

/* The room for a buffer of the host's whose end is not known. */
#define UNKNOWN_EXTENT 65536

typedef struct {
    const Repro *repro;
    const Signature *signature;
    const Sample *sample; /* or NULL */
    GPtrArray *paths;
    const GPtrArray *calls; /* of ArgValues */
    GString *code;
} Builder;

static unsigned likeness(const ReplaySetup *setup, const Sample *sample)
{
    unsigned score = g_str_equal(sample->host, setup->call->host);
    for (size_t i = 0; i < setup->signature->n_params; i++) {
        const Field *param = &setup->signature->params[i];
        ArgValue own;
        if (arg_values_find(replay_setup_host_values(setup), param->name, &own) &&
            own.kind == ARG_SCALAR &&
            memcmp(sample->frame + param->offset, own.data, own.size) == 0)
            score += 2;
    }
    return score;
}

static const Sample *nearest_sample(const ReplaySetup *setup)
{
    const GPtrArray *samples = replay_setup_samples(setup);
    const Sample *nearest = NULL;
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = samples->pdata[i];
        if (sample->frame_size >= setup->signature->frame_size &&
            (!nearest || likeness(setup, sample) > likeness(setup, nearest)))
            nearest = sample;
    }
    return nearest;
}

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Whether a parameter's bytes, or those behind it, point at nothing that would be missing. */
static bool stands_alone(const Builder *builder, size_t param, unsigned depth, const uint8_t *bytes,
                         size_t size)
{
    for (guint i = 0; i < builder->paths->len; i++) {
        const ArgPath *path = builder->paths->pdata[i];
        ArgValue value;
        if (path->param != param || path->depth != depth || path->type->kind != TYPE_POINTER ||
            (arg_values_find(builder->calls->pdata[0], path->name, &value) && value.fuzzed))
            continue;
        if (path->offset + sizeof(uint64_t) > size || word_at(bytes + path->offset))
            return false;
    }
    return true;
}

static char *copy_of(const uint8_t *bytes, size_t size)
{
    g_autofree char *literal = ctext_bytes(bytes, size);
    return g_strdup_printf("repro_copy(%s, %zu)", literal, size);
}

static char *sampled_pointer(const Builder *builder, size_t index, uint64_t address)
{
    const Field *param = &builder->signature->params[index];
    const Type *target = param->type->target;
    const SampleObject *object = sample_object(builder->sample, address);
    if (!address)
        return g_strdup("NULL");
    if (!object || !target)
        return NULL;
    if (target->kind == TYPE_POINTER)
        return g_strdup_printf("calloc(1, sizeof *%s)", param->name);
    if (target->kind == TYPE_STRUCT || target->kind == TYPE_UNION) {
        bool whole = target->size <= object->size;
        if (!whole || !stands_alone(builder, index, 1, object->bytes, target->size))
            return NULL;
        return copy_of(object->bytes, target->size);
    }
    if (!type_is_scalar(target))
        return NULL;
    if (target->is_char && target->is_const && object->text >= 0 && object->text < object->size)
        return copy_of(object->bytes, (size_t)object->text + 1);
    size_t extent = object->exact ? object->extent : MIN(object->extent, UNKNOWN_EXTENT);
    if (extent <= object->size && (target->is_const || extent == target->size))
        return copy_of(object->bytes, extent);
    return g_strdup_printf("calloc(1, %zu)", extent);
}

static char *sampled_value(const Builder *builder, size_t index)
{
    const Field *param = &builder->signature->params[index];
    const Type *type = param->type;
    if (!builder->sample)
        return NULL;
    const uint8_t *bytes = builder->sample->frame + param->offset;
    if (type->kind == TYPE_POINTER)
        return sampled_pointer(builder, index, word_at(bytes));
    if (type_is_scalar(type)) {
        ArgValue value = {.number = type_number(type),
                          .width = (uint32_t)type->size,
                          .instances = 1,
                          .count = 1,
                          .data = bytes,
                          .size = type->size};
        return ctext_scalar(&value, 0);
    }
    if (!stands_alone(builder, index, 0, builder->sample->frame, builder->sample->frame_size))
        return NULL;
    g_autofree char *copy = copy_of(bytes, type->size);
    return g_strdup_printf("*(%s *)%s", type->spelling, copy);
}

static bool declare_parameter(const Builder *builder, size_t index, const char *name)
{
    const Field *param = &builder->signature->params[index];
    const ArgValues *values = builder->calls->pdata[0];
    ArgValue value;
    bool known =
        arg_values_find(values, param->name, &value) && (value.fuzzed || value.kind == ARG_SCALAR);
    g_autofree char *expression = NULL;
    if (!known)
        expression = sampled_value(builder, index);
    else if (value.kind == ARG_END)
        expression = g_strdup("NULL");
    else
        expression = ctext_value(values, &value);
    if (!expression)
        return false;
    g_autofree char *declaration = syntax_declaration(param->type->spelling, name);
    g_string_append_printf(builder->code, "    %s = %s;\n", declaration, expression);
    return true;
}

static bool write_main(const Builder *builder)
{
    const Signature *signature = builder->signature;
    g_autoptr(GString) arguments = g_string_new(NULL);
    g_string_append(builder->code, "int main(void)\n{\n");
    for (size_t i = 0; i < signature->n_params; i++) {
        g_autofree char *name = *signature->params[i].name ? g_strdup(signature->params[i].name)
                                                           : g_strdup_printf("argument%zu", i + 1);
        if (!declare_parameter(builder, i, name))
            return false;
        g_string_append_printf(arguments, "%s%s", i ? ", " : "", name);
    }
    const char *function = builder->repro->setup->function->name;
    for (guint i = 0; i < builder->calls->len; i++) {
        if (i > 0)
            g_string_append_printf(builder->code, "    %s(%s);\n", function, arguments->str);
        if (!ctext_assign(builder->code, "    ", signature, builder->calls->pdata[i], i > 0))
            return false;
    }
    /* What is returned, and still held at the exit, is no leak. */
    bool held = signature->result && signature->result->kind == TYPE_POINTER;
    g_string_append_printf(builder->code, "\n    %s%s(%s);\n    exit(0);\n}\n",
                           held ? "const void *volatile repro_result = " : "", function,
                           arguments->str);
    return true;
}

const char *repro_included_unit(const Repro *repro)
{
    const Function *function = repro->setup->function;
    const Unit *unit = program_find_unit(replay_setup_program(repro->setup), function->unit);
    if (!unit)
        return NULL;
    bool linkable = function->header && !function->is_static && !function->is_hidden &&
                    unit->is_library && !unit->defines_main;
    return linkable ? NULL : unit->file;
}

/* What must come before `code`; NULL if there is no way to see the function. */
static char *write_opening(const Repro *repro, const char *code)
{
    g_autofree char *prelude = ctext_prelude(code);
    const Driver *driver = replay_setup_driver(repro->setup);
    if (driver) {
        g_autofree char *source = driver_standalone_source(driver);
        return source ? g_strconcat(source, "\n", prelude, NULL) : NULL;
    }
    const char *unit = repro_included_unit(repro);
    const char *include = unit ? unit : repro->setup->function->header;
    if (!include || !syntax_can_include(include))
        return NULL;
    if (unit)
        return g_strdup_printf("#define main repro_unused_main\n#include \"%s\"\n#undef main\n\n%s",
                               include, prelude);
    /* Some headers count on the standard ones having come first. */
    return g_strdup_printf("%s#include \"%s\"\n\n", prelude, include);
}

char *repro_program(const Repro *repro)
{
    const ReplaySetup *setup = repro->setup;
    g_autoptr(GPtrArray) paths = arg_paths(setup->signature, 1);
    g_autoptr(GString) code = g_string_new(NULL);
    g_autoptr(GPtrArray) calls = raw_calls(replay_setup_raw(setup), repro->values);
    Builder builder = {repro, setup->signature, nearest_sample(setup), paths, calls, code};
    if (finding_best_input(repro->finding)->after_return || !write_main(&builder))
        return NULL;
    g_autofree char *opening = write_opening(repro, code->str);
    if (!opening)
        return NULL;
    g_autofree char *title = finding_title(repro->finding);
    g_autofree char *comment = syntax_comment(title);
    return g_strdup_printf("/* Reproduces %s. " REPRO_SCRIPT " builds and runs it. */\n%s%s",
                           comment, opening, code->str);
}
