/* Writes the records of a plan, in the order that the GUI needs. */
#include <zlib.h>

#include "formats/optick/export/plan.h"

enum { PIECE_BYTES = 64 << 10, GZIP_WINDOW_BITS = MAX_WBITS + 16, GZIP_MEMORY_LEVEL = 8 };

typedef struct {
    fw_optick_plan plan;
    fw_buffer out;
    z_stream *gzip; /* NULL for plain records. */
    bool is_wanted;
    /* What the sorter gave last, which is not written yet. */
    bool has_item;
    int64_t key;
    fw_reader item;
    fw_optick_list attachments;
} writer;

void fw_optick_put_envelope(fw_buffer *out, fw_optick_record_type type, uint64_t payload_bytes) {
    fw_put_fixed(out, FW_OPTICK_VERSION, 4);
    fw_put_fixed(out, payload_bytes, 4);
    fw_put_fixed(out, type, 2);
    fw_put_fixed(out, FW_OPTICK_APPLICATION, 2);
}

static void pass_on(writer *self, bool is_last) {
    fw_export *export = self->plan.export;
    z_stream *gzip = self->gzip;
    if (!is_last && self->out.size < PIECE_BYTES)
        return;
    if (gzip) {
        gzip->next_in = self->out.data;
        gzip->avail_in = (uInt)self->out.size;
        do {
            gzip->next_out = fw_buffer_room(&export->out, PIECE_BYTES);
            gzip->avail_out = PIECE_BYTES;
            deflate(gzip, is_last ? Z_FINISH : Z_NO_FLUSH);
            export->out.size += PIECE_BYTES - gzip->avail_out;
        } while (!gzip->avail_out);
    } else {
        fw_put_bytes(&export->out, self->out.data, self->out.size);
    }
    self->out.size = 0;
    self->is_wanted = fw_export_flush(export);
}

static void copy_items(writer *self, int64_t key) {
    while (self->is_wanted && self->has_item && self->key == key) {
        fw_put_bytes(&self->out, self->item.data, self->item.size);
        pass_on(self, false);
        self->has_item = fw_sorter_next(self->plan.sorter, &self->key, &self->item);
    }
}

static void write_list(writer *self, uint64_t count, int64_t key) {
    fw_put_fixed(&self->out, count, 4);
    copy_items(self, key);
}

static void begin_record(writer *self, fw_optick_record_type type, uint64_t bytes_after_id) {
    fw_optick_put_envelope(&self->out, type, 4 + bytes_after_id);
    fw_put_fixed(&self->out, self->plan.board, 4);
}

static void write_table(writer *self, fw_optick_record_type type,
                        void (*put)(fw_buffer *, const fw_optick_plan *)) {
    fw_buffer payload = {0};
    put(&payload, &self->plan);
    begin_record(self, type, payload.size);
    fw_put_bytes(&self->out, payload.data, payload.size);
    fw_buffer_free(&payload);
    pass_on(self, false);
}

static uint32_t kind_of(const fw_attachment_def *attachment) {
    fw_reader bytes = fw_reader_of(attachment->data, attachment->size);
    if (fw_reader_starts_with(&bytes, "\x89PNG", 4) || fw_reader_starts_with(&bytes, "\xFF\xD8", 2))
        return FW_OPTICK_ATTACHED_IMAGE;
    return memchr(bytes.data, 0, bytes.size) ? FW_OPTICK_ATTACHED_OTHER : FW_OPTICK_ATTACHED_TEXT;
}

static bool count_attachment(fw_optick_list *list, const fw_attachment_def *attachment) {
    if (list->bytes >= FW_OPTICK_MAX_LIST_BYTES)
        return false;
    list->count++;
    list->bytes += 12 + strlen(attachment->name ? attachment->name : "") + attachment->size;
    return true;
}

static void measure_attachment(void *context, const fw_attachment_def *attachment) {
    writer *self = context;
    self->plan.excess_items += !count_attachment(&self->attachments, attachment);
}

static void write_attachment(void *context, const fw_attachment_def *attachment) {
    writer *self = context;
    if (!count_attachment(&self->attachments, attachment))
        return;
    fw_put_fixed(&self->out, kind_of(attachment), 4);
    fw_optick_put_string(&self->out, attachment->name ? attachment->name : "");
    fw_put_fixed(&self->out, attachment->size, 4);
    fw_put_bytes(&self->out, attachment->data, attachment->size);
    pass_on(self, false);
}

static void write_summary(writer *self) {
    fw_export *export = self->plan.export;
    fw_buffer facts = {0};
    fw_optick_put_facts(&facts, export);
    export->ops->attachments(export, measure_attachment, self);
    if (self->plan.excess_items)
        export->ops->warn(export, "what is past 1 GiB in one of Optick's lists is left out");
    begin_record(self, FW_OPTICK_SUMMARY,
                 8 + self->plan.lengths.bytes + facts.size + self->attachments.bytes);
    write_list(self, self->plan.lengths.count, fw_optick_key(FW_OPTICK_PART_LENGTHS, 0, 0));
    fw_put_bytes(&self->out, facts.data, facts.size);
    fw_put_fixed(&self->out, self->attachments.count, 4);
    self->attachments = (fw_optick_list){0};
    export->ops->attachments(export, write_attachment, self);
    fw_buffer_free(&facts);
}

static void write_frames(writer *self) {
    const fw_optick_list *lists = self->plan.frames;
    uint64_t bytes = 4;
    for (size_t i = 0; i < FW_OPTICK_FRAME_LISTS; i++)
        bytes += 4 + lists[i].bytes;
    begin_record(self, FW_OPTICK_FRAMES, bytes);
    fw_put_fixed(&self->out, FW_OPTICK_FRAME_LISTS, 4);
    for (size_t i = 0; i < FW_OPTICK_FRAME_LISTS; i++)
        write_list(self, lists[i].count, fw_optick_key(FW_OPTICK_PART_FRAMES, 0, i));
}

static void write_tags(writer *self, const fw_optick_row *row) {
    begin_record(self, FW_OPTICK_TAGS, 4 + 4 * FW_OPTICK_TAG_LISTS + row->tag_bytes);
    fw_put_fixed(&self->out, row->position, 4);
    for (size_t i = 0; i < FW_OPTICK_TAG_LISTS; i++)
        write_list(self, row->tag_counts[i], fw_optick_key(FW_OPTICK_PART_TAGS, row->position, i));
}

static void write_records(writer *self) {
    const fw_optick_plan *plan = &self->plan;
    write_summary(self);
    write_table(self, FW_OPTICK_BOARD, fw_optick_put_board);
    write_frames(self);
    for (size_t i = 0; i < plan->rows.count; i++)
        copy_items(self, fw_optick_key(FW_OPTICK_PART_BLOCKS, i, 0));
    for (size_t i = 0; i < plan->rows.count; i++)
        if (plan->rows.items[i]->tag_bytes)
            write_tags(self, plan->rows.items[i]);
    begin_record(self, FW_OPTICK_SWITCHES, 4 + plan->switches.bytes);
    write_list(self, plan->switches.count, fw_optick_key(FW_OPTICK_PART_SWITCHES, 0, 0));
    if (plan->stacks.count) {
        write_table(self, FW_OPTICK_SYMBOLS, fw_optick_put_symbols);
        begin_record(self, FW_OPTICK_STACKS, 4 + plan->stacks.bytes);
        write_list(self, plan->stacks.bytes / 8, fw_optick_key(FW_OPTICK_PART_STACKS, 0, 0));
    }
}

static bool write_capture(fw_export *export, uint32_t board, z_stream *gzip, fw_error *err) {
    writer self = {.gzip = gzip};
    fw_optick_plan_make(&self.plan, export, board);
    self.is_wanted = fw_export_flush(export);
    self.has_item = self.is_wanted && fw_sorter_next(self.plan.sorter, &self.key, &self.item);
    if (self.is_wanted && fw_sorter_check(self.plan.sorter, err)) {
        write_records(&self);
        if (gzip)
            fw_optick_put_envelope(&self.out, FW_OPTICK_NULL, 0);
        pass_on(&self, true);
    }
    bool ok = fw_sorter_check(self.plan.sorter, err);
    fw_optick_plan_free(&self.plan);
    fw_buffer_free(&self.out);
    return ok;
}

static bool write_file(fw_export *export, fw_error *err) {
    z_stream gzip = {0};
    if (deflateInit2(&gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return fw_fail(err, "there is no memory to compress it");
    fw_put_fixed(&export->out, FW_OPTICK_MAGIC, 4);
    fw_put_fixed(&export->out, 0, 2);
    fw_put_fixed(&export->out, FW_OPTICK_FILE_GZIP, 2);
    bool ok = write_capture(export, 1, &gzip, err);
    deflateEnd(&gzip);
    return ok;
}

const fw_exporter fw_optick_exporter = {
    .name = "optick",
    .title = "Optick",
    .extensions = "opt",
    .holds = FW_HOLDS_ZONES | FW_HOLDS_GPU | FW_HOLDS_FRAMES | FW_HOLDS_SWITCHES |
             FW_HOLDS_SAMPLES | FW_HOLDS_ATTACHMENTS,
    .write = write_file,
};

static bool write_burst(fw_export *export, fw_error *err) {
    return write_capture(export, *(const uint32_t *)export->settings, NULL, err);
}

fw_exporter fw_optick_burst_exporter(const uint32_t *board) {
    fw_exporter exporter = fw_optick_exporter;
    exporter.write = write_burst;
    exporter.settings = board;
    return exporter;
}
