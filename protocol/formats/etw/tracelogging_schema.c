#include "formats/etw/tracelogging_schema.h"

#include <inttypes.h>

#include "formats/etw/parts.h"
#include "formats/etw/tracelogging_values.h"

enum { TYPE_BITS = 0x1f, SHAPE_BITS = 0x60, MORE = 0x80 };
enum { SINGLE = 0x00, FIXED_ARRAY = 0x20, CUSTOM = 0x60 };

typedef struct {
    fw_board *board;
    fw_tracelogging_schema *schema;
    fw_reader r;
    fw_buffer path; /* "outer.inner" */
} parser;

static void skip_tags(fw_reader *r) {
    while (fw_read_fixed(r, 1) & MORE)
        continue;
}

static bool read_field(fw_reader *r, fw_tracelogging_field *field) {
    field->name = (const char *)fw_read_narrow_text(r).data;
    unsigned in = (unsigned)fw_read_fixed(r, 1);
    unsigned out = in & MORE ? (unsigned)fw_read_fixed(r, 1) : 0;
    if (out & MORE)
        skip_tags(r);
    field->type = in & TYPE_BITS;
    field->shape = in & SHAPE_BITS;
    field->hint = out & (MORE - 1);
    if (field->shape == CUSTOM) {
        fw_read_bytes(r, fw_read_fixed(r, 2));
        *field = (fw_tracelogging_field){FW_TRACELOGGING_BINARY, .name = field->name};
    } else if (field->shape == FIXED_ARRAY) {
        field->count = (uint16_t)fw_read_fixed(r, 2);
    }
    /* Every value must take some of the payload, which bounds the work of nested arrays. */
    if (r->failed || (field->shape == FIXED_ARRAY && !field->count))
        return false;
    return field->type == FW_TRACELOGGING_STRUCT ? field->hint > 0
                                                 : fw_tracelogging_is_known(field->type);
}

/* NOLINTBEGIN(misc-no-recursion): structs nest, to FW_TRACELOGGING_MAX_DEPTH. */

static bool parse_field(parser *p, unsigned depth, bool is_in_array) {
    fw_tracelogging_field field = {0};
    size_t index = p->schema->fields.count, path_size = p->path.size;
    if (index == FW_TRACELOGGING_MAX_FIELDS || depth == FW_TRACELOGGING_MAX_DEPTH ||
        !read_field(&p->r, &field))
        return false;
    bool is_struct = field.type == FW_TRACELOGGING_STRUCT, ok = true;
    fw_put_format(&p->path, "%s%.128s", depth ? "." : "", field.name);
    if (!is_in_array && (!is_struct || field.shape != SINGLE))
        field.key = fw_board_key(p->board, fw_buffer_text(&p->path));
    FW_PUSH(p->schema->fields, field);
    for (unsigned i = 0; is_struct && ok && i < field.hint; i++)
        ok = parse_field(p, depth + 1, is_in_array || field.shape != SINGLE);
    p->path.size = path_size;
    if (!ok)
        p->schema->fields.count = index;
    else
        p->schema->fields.items[index].end = (uint16_t)p->schema->fields.count;
    return ok;
}

static void put_field(const fw_tracelogging_field *fields, size_t index, fw_reader *r,
                      fw_buffer *text);

static void put_element(const fw_tracelogging_field *fields, size_t index, fw_reader *r,
                        fw_buffer *text) {
    const fw_tracelogging_field *field = &fields[index];
    if (field->type == FW_TRACELOGGING_STRUCT) {
        for (size_t i = index + 1; i < field->end && !r->failed; i = fields[i].end) {
            fw_put_format(text, "%s%.128s=", i == index + 1 ? "{" : ", ", fields[i].name);
            put_field(fields, i, r, text);
        }
        fw_put_u8(text, '}');
        return;
    }
    fw_value value = fw_tracelogging_read_value(r, field->type, field->hint, text);
    if (value.kind == FW_VALUE_INT)
        fw_put_format(text, "%" PRId64, value.integer);
    else if (value.kind == FW_VALUE_FLOAT)
        fw_put_format(text, "%.9g", value.real);
}

static void put_field(const fw_tracelogging_field *fields, size_t index, fw_reader *r,
                      fw_buffer *text) {
    const fw_tracelogging_field *field = &fields[index];
    if (field->shape == SINGLE) {
        put_element(fields, index, r, text);
        return;
    }
    size_t count = field->shape == FIXED_ARRAY ? field->count : fw_read_fixed(r, 2);
    if (fw_tracelogging_is_character(field->type, field->hint)) {
        fw_tracelogging_read_characters(r, field->type, count, text);
        return;
    }
    size_t limit = text->size + FW_MAX_TEXT_BYTES;
    fw_put_u8(text, '[');
    for (size_t i = 0; i < count && !r->failed; i++) {
        fw_put_text(text, i ? ", " : "");
        put_element(fields, index, r, text);
        text->size = FW_MIN(text->size, limit);
    }
    fw_put_u8(text, ']');
}

/* NOLINTEND(misc-no-recursion) */

static char *provider_of(const fw_etw_record *record) {
    fw_reader traits = record->traits;
    fw_read_bytes(&traits, 2);
    fw_reader name = fw_read_narrow_text(&traits);
    fw_buffer text = {0};
    if (name.size)
        fw_put_bytes(&text, name.data, FW_MIN(name.size, FW_MAX_TEXT_BYTES));
    else
        fw_put_guid(&text, &record->provider);
    fw_buffer_text(&text);
    return (char *)text.data;
}

fw_tracelogging_schema *fw_tracelogging_schema_new(fw_board *board, const fw_etw_record *record) {
    fw_reader item = record->schema;
    size_t size = fw_read_fixed(&item, 2);
    size = FW_MIN(size - FW_MIN(size, 2), fw_reader_left(&item));
    fw_tracelogging_schema *schema = fw_alloc(sizeof *schema + size + 1);
    memcpy(schema->bytes, item.data + item.pos, size);
    schema->provider = provider_of(record);

    parser p = {board, schema, fw_reader_of(schema->bytes, size)};
    skip_tags(&p.r);
    if (!fw_reader_left(&p.r))
        return schema;
    const char *name = (const char *)fw_read_narrow_text(&p.r).data;
    schema->description =
        fw_board_describe(board, &(fw_description_def){.name = *name ? name : schema->provider,
                                                       .category = schema->provider});
    schema->is_whole = true;
    while (schema->is_whole && fw_reader_left(&p.r))
        schema->is_whole = parse_field(&p, 0, false);
    fw_buffer_free(&p.path);
    return schema;
}

void fw_tracelogging_schema_free(fw_tracelogging_schema *schema) {
    free(schema->provider);
    free(schema->fields.items);
    free(schema);
}

/* The text may have moved while it grew. */
static void point_at_text(fw_tracelogging_tags *tags) {
    const char *next = fw_buffer_text(&tags->text);
    for (size_t i = 0; i < tags->count; i++) {
        fw_value *value = &tags->items[i].value;
        if (value->kind == FW_VALUE_TEXT) {
            value->text.bytes = next;
            next += value->text.size;
        }
    }
}

bool fw_tracelogging_read(const fw_tracelogging_schema *schema, fw_reader payload,
                          fw_tracelogging_tags *tags) {
    const fw_tracelogging_field *fields = schema->fields.items;
    tags->count = tags->text.size = 0;
    size_t i = 0;
    while (i < schema->fields.count && tags->count < FW_MAX_EVENT_TAGS) {
        const fw_tracelogging_field *field = &fields[i];
        if (!field->key) {
            i++;
            continue;
        }
        size_t start = tags->text.size;
        fw_value value = {FW_VALUE_TEXT};
        if (field->shape == SINGLE)
            value = fw_tracelogging_read_value(&payload, field->type, field->hint, &tags->text);
        else
            put_field(fields, i, &payload, &tags->text);
        if (payload.failed)
            break;
        if (value.kind == FW_VALUE_TEXT)
            value.text.size = tags->text.size - start;
        tags->items[tags->count++] = (fw_tag){field->key, value};
        i = field->end;
    }
    point_at_text(tags);
    return schema->is_whole && i == schema->fields.count;
}
