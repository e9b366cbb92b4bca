#include "shell/draft.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "base/system.h"
#include "base/text.h"
#include "shell/dates.h"
#include "shell/os.h"

static bool name_is_free(const fw_draft *draft, fw_error *err) {
    const char *name = fw_file_name(draft->path);
    errno = 0;
    fw_file_kind kind = *name ? fw_os_file_kind(draft->place, name) : FW_OTHER_FILE;
    if (kind == FW_NO_FILE && errno != ENOENT)
        return fw_fail(err, "cannot write %s: %s", draft->path, strerror(errno));
    if (kind == FW_OTHER_FILE)
        return fw_fail(err, "%s is a directory, link or device: give -o the name of a file",
                       draft->path);
    return kind == FW_NO_FILE || draft->replace ||
           fw_fail(err, "%s already exists: choose another name, or replace it with --force",
                   draft->path);
}

bool fw_draft_open(fw_draft *draft, const char *path, bool replace, fw_error *err) {
    *draft = (fw_draft){.fd = -1, .path = path ? fw_copy_text(path) : NULL, .replace = replace};
    int length = path ? (int)(fw_file_name(path) - path) : 0;
    draft->directory = length ? fw_format("%.*s", length, path) : fw_copy_text("./");
    if (!fw_os_open_directory(draft->directory, &draft->place, err) ||
        (path && !name_is_free(draft, err)))
        return false;
    draft->temporary_name = fw_format(".framewake-%016" PRIx64 ".part", fw_random_id());
    draft->fd = fw_os_create(draft->place, draft->temporary_name);
    return draft->fd >= 0 || fw_fail(err, "cannot write in %s: %s; choose another place with -o",
                                     draft->directory, strerror(errno));
}

void fw_draft_propose_name(fw_draft *draft, const char *subject, unsigned attempt) {
    char stem[64];
    FW_TEXT_SET(stem, *subject ? subject : "capture");
    for (char *c = stem; *c; c++)
        if (!isalnum((unsigned char)*c) && (c == stem || !strchr("-.", *c)))
            *c = '_';
    fw_shown stamp = fw_local_stamp();
    free(draft->path);
    draft->path = attempt == 1 ? fw_format("%s-%s.fwc", stem, stamp.text)
                               : fw_format("%s-%s-%u.fwc", stem, stamp.text, attempt);
}

static bool take_new_name(fw_draft *draft, const char *subject) {
    for (unsigned attempt = 1;; attempt++) {
        fw_draft_propose_name(draft, subject, attempt);
        if (fw_os_rename(draft->place, draft->temporary_name, draft->path, false))
            return true;
        if (errno != EEXIST)
            return false;
    }
}

bool fw_draft_keep(fw_draft *draft, const char *subject, fw_error *err) {
    draft->kept = draft->path ? fw_os_rename(draft->place, draft->temporary_name,
                                             fw_file_name(draft->path), draft->replace)
                              : take_new_name(draft, subject);
    if (!draft->kept)
        return fw_fail(err, "cannot write %s: %s", draft->path, strerror(errno));
    fw_os_sync_directory(draft->place);
    return true;
}

void fw_draft_close(fw_draft *draft) {
    fw_os_close(draft->fd);
    if (draft->temporary_name && !draft->kept)
        fw_os_remove(draft->place, draft->temporary_name);
    fw_os_close(draft->place.fd);
    free(draft->directory);
    free(draft->temporary_name);
    free(draft->path);
}
