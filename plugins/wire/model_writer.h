/* Assembles one record of the embedded model. */
#pragma once

#include "plugins/wire/model.h"

typedef struct {
    ModelHeader header;
    GArray *tables[MODEL_N_TABLES];
    GHashTable *texts;
} ModelWriter;

/* The index that the table's next row will have. */
static inline uint32_t model_writer_next(const ModelWriter *writer, ModelTable table)
{
    return writer->tables[table]->len;
}

/* The rows from `first` to the table's end. */
static inline ModelSpan model_writer_since(const ModelWriter *writer, ModelTable table,
                                           uint32_t first)
{
    return (ModelSpan){first, model_writer_next(writer, table) - first};
}

static inline ModelSpan model_writer_add(ModelWriter *writer, ModelTable table, const void *rows,
                                         uint32_t count)
{
    ModelSpan span = {model_writer_next(writer, table), count};
    g_array_append_vals(writer->tables[table], rows, count);
    return span;
}

/* Equal strings are stored once. */
static inline uint32_t model_writer_text(ModelWriter *writer, const char *text)
{
    void *known;
    if (g_hash_table_lookup_extended(writer->texts, text, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t offset = model_writer_add(writer, MODEL_TEXT, text, strlen(text) + 1).first;
    g_hash_table_insert(writer->texts, g_strdup(text), GUINT_TO_POINTER(offset));
    return offset;
}

static inline ModelWriter *model_writer_new(void)
{
    ModelWriter *writer = g_new0(ModelWriter, 1);
    writer->header.magic = MODEL_MAGIC;
    writer->header.version = MODEL_VERSION;
    for (ModelTable table = 0; table < MODEL_N_TABLES; table++)
        writer->tables[table] = g_array_new(FALSE, FALSE, model_row_size(table));
    writer->texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    model_writer_text(writer, "");
    return writer;
}

static inline void model_writer_free(ModelWriter *writer)
{
    for (ModelTable table = 0; table < MODEL_N_TABLES; table++)
        g_array_unref(writer->tables[table]);
    g_hash_table_unref(writer->texts);
    g_free(writer);
}

/* Sets the header's id to a hash of `seed` and the tables, and appends the record to `section`. */
static inline void model_writer_finish(ModelWriter *writer, uint64_t seed, GByteArray *section)
{
    static const uint8_t zeros[MODEL_ALIGN];
    ModelHeader *header = &writer->header;
    model_writer_add(writer, MODEL_TEXT, zeros, 1);
    header->id = seed;
    for (ModelTable table = 0; table < MODEL_N_TABLES; table++) {
        header->rows[table] = writer->tables[table]->len;
        header->id = model_hash(header->id, writer->tables[table]->data,
                                header->rows[table] * model_row_size(table));
    }
    g_byte_array_append(section, (const uint8_t *)header, sizeof *header);
    for (ModelTable table = 0; table < MODEL_N_TABLES; table++) {
        size_t size = header->rows[table] * model_row_size(table);
        g_byte_array_append(section, (const uint8_t *)writer->tables[table]->data, size);
        g_byte_array_append(section, zeros, model_padded(size) - size);
    }
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModelWriter, model_writer_free)
