/* A small file in a server's data directory: a token, built in or added, or a pin. An input is its
 * name, a line feed and its contents. */
#include <string.h>

#include "base/file.h"
#include "sessions/pins.h"
#include "sessions/tokens.h"
#include "support/fuzz.h"
#include "wire/message.h"

static void check_token(fw_tokens *tokens, const fw_token *token) {
    fw_error err;
    FW_REQUIRE(token->role < FW_ROLE_NONE && fw_token_check_name(token->name, &err));
    FW_REQUIRE(fw_tokens_find(tokens, token->name) == token);
    const fw_token *found = fw_tokens_check(tokens, token->secret.text);
    FW_REQUIRE(*token->secret.text ? found && found->role == token->role : !found);
}

static void check_tokens(void) {
    fw_tokens tokens = {0};
    fw_error err = {""};
    FW_REQUIRE(fw_tokens_load(&tokens, ".", &err) ? tokens.all.count > FW_ROLE_ADMIN
                                                  : *err.message != 0);
    for (size_t i = 0; i < tokens.all.count; i++)
        check_token(&tokens, &tokens.all.items[i]);
    fw_tokens_free(&tokens);
}

/* What counts as a pin must be the file that unpinning removes. */
static void check_pins(void) {
    fw_pins pins = {"."};
    FW_REQUIRE(fw_pins_load(&pins, &(fw_error){""}));
    FW_MAP_EACH(slot, &pins.ids) {
        char *path = fw_format("%s.pin", fw_recording_id_show(slot->key).text);
        FW_REQUIRE(fw_file_exists(path));
        free(path);
    }
    fw_map_free(&pins.ids);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *end = memchr(data, '\n', size);
    if (!end)
        return 0;
    char *name = fw_format("%.*s", (int)(end - data), (const char *)data);
    size -= (size_t)(end + 1 - data);
    fw_fuzz_enter_scratch();
    for (fw_role role = 0; role <= FW_ROLE_ADMIN; role++) { /* Making them would take a sync. */
        char *file = fw_format("%s.token", fw_role_name(role));
        char *secret = fw_format("0123456789abcdef%s", fw_role_name(role));
        fw_fuzz_put_file(".", file, secret, strlen(secret));
        free(secret);
        free(file);
    }
    fw_fuzz_put_file("tokens", name, end + 1, size);
    fw_fuzz_put_file(".", name, end + 1, size);
    check_tokens();
    check_pins();
    fw_fuzz_leave_scratch();
    free(name);
    return 0;
}
