#include "formats/formats.h"

#include <strings.h>

#include "formats/chrome/chrome.h"
#include "formats/codexl/codexl.h"
#include "formats/etw/import.h"
#include "formats/ftrace/importers.h"
#include "formats/fxt/import.h"
#include "formats/optick/export/export.h"
#include "formats/optick/import.h"
#include "formats/perfetto/export/export.h"
#include "formats/perfetto/import.h"

/* The first match wins, so exact magic comes before guesses at text. */
static const fw_importer *const importers[] = {
    &fw_trace_dat_importer, &fw_etl_importer,         &fw_perfetto_importer,
    &fw_fxt_importer,       &fw_optick_importer,      &fw_chrome_importer,
    &fw_codexl_importer,    &fw_ftrace_text_importer, NULL,
};

const fw_exporter *const fw_exporters[] = {
    &fw_optick_exporter, &fw_chrome_exporter, &fw_perfetto_exporter, &fw_codexl_exporter, NULL,
};

static const char *archive_of(fw_reader head) {
    static const struct {
        size_t offset, size;
        const char *magic, *name;
    } archives[] = {{0, 4, "PK\3\4", "zip"},
                    {0, 4, "7z\xbc\xaf", "7z"},
                    {4, 6, "1AY&SY", "bzip2"},
                    {0, 4, "\4\"M\x18", "LZ4"},
                    {257, 5, "ustar", "tar"}};
    for (size_t i = 0; i < FW_COUNT(archives); i++) {
        fw_reader r = head;
        fw_read_bytes(&r, archives[i].offset);
        if (fw_reader_starts_with(&r, archives[i].magic, archives[i].size))
            return archives[i].name;
    }
    return NULL;
}

static void list_known(fw_error *err) {
    fw_buffer titles = {0};
    for (const fw_importer *const *importer = importers; *importer; importer++)
        fw_put_format(&titles, ", %s", (*importer)->title);
    fw_error_set(err,
                 "it is not a framewake capture, nor of any other known format. These are read, "
                 "plain or compressed with gzip, zstd or xz: framewake (.fwc)%s",
                 fw_buffer_text(&titles));
    fw_buffer_free(&titles);
}

const fw_importer *fw_importer_of(fw_input *input, fw_error *err) {
    fw_reader head = fw_input_peek(input, FW_PROBE_BYTES);
    head.size = FW_MIN(head.size, FW_PROBE_BYTES);
    const char *archive = archive_of(head);
    if (archive) {
        fw_error_set(err, "it is a %s archive: unpack it first", archive);
        return NULL;
    }
    for (const fw_importer *const *importer = importers; *importer && head.size; importer++)
        if ((*importer)->probe(head))
            return *importer;
    if (fw_input_trouble(input))
        fw_error_set(err, "%s", fw_input_trouble(input));
    else if (!head.size)
        fw_error_set(err, "the file is empty");
    else
        list_known(err);
    return NULL;
}

static bool is_among(const char *word, const char *words) {
    for (size_t length; (length = strcspn(words, " ")); words += length + (words[length] == ' '))
        if (strlen(word) == length && strncasecmp(word, words, length) == 0)
            return true;
    return false;
}

bool fw_exporter_named(const char *name, const fw_exporter **exporter, fw_error *err) {
    *exporter = NULL;
    if (is_among(name, "fwc framewake"))
        return true;
    fw_buffer choices = {0};
    for (const fw_exporter *const *each = fw_exporters; *each; each++) {
        const char *extensions = (*each)->extensions;
        if (is_among(name, (*each)->name) || is_among(name, extensions))
            *exporter = *each;
        fw_put_format(&choices, ", %s (.%.*s)", (*each)->name, (int)strcspn(extensions, " "),
                      extensions);
    }
    fw_error_set(err, "cannot write the format '%.40s': there is fwc%s", name,
                 fw_buffer_text(&choices));
    fw_buffer_free(&choices);
    return *exporter != NULL;
}
