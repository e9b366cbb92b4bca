#include "shell/suggest.h"

#include <string.h>

#include "base/text.h"

enum { MAX_LENGTH = 32 };

/* Insertions, deletions, changes, and swaps of two neighbours. */
static size_t edits_between(const char *a, const char *b) {
    size_t rows = strnlen(a, MAX_LENGTH), columns = strnlen(b, MAX_LENGTH);
    size_t edits[MAX_LENGTH + 1][MAX_LENGTH + 1] = {{0}};
    for (size_t i = 0; i <= MAX_LENGTH; i++)
        edits[i][0] = edits[0][i] = i;
    for (size_t i = 1; i <= rows; i++) {
        for (size_t j = 1; j <= columns; j++) {
            size_t best = FW_MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            best = FW_MIN(best, edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = FW_MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[rows][columns];
}

void fw_suggest(fw_suggestion *suggestion, const char *candidate) {
    size_t length = strlen(suggestion->typed);
    size_t distance = edits_between(suggestion->typed, candidate);
    bool near = distance <= (length > 3 ? 2U : 1U) ||
                (length > 1 && fw_starts_with(candidate, suggestion->typed));
    if (near && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
