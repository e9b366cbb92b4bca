/* The model's definitions and gaps to and from their protobuf messages. */
#pragma once
#include "model/definitions.h"
#include "model/events.h"
#include "wire/message.h"

/* Each appends one item, with its text cut to the limit. Any run of them is a valid body of
 * DEFINITIONS, or of GAPS. */
void fw_put_definition(fw_buffer *body, const fw_definition *definition);
void fw_put_gap(fw_buffer *body, const fw_gap *gap);

/* These check the whole message first: on failure `take` has not been called. Text is never NULL.
 */
typedef void fw_definition_taker(void *context, const fw_definition *definition);
bool fw_read_definitions(const fw_message *message, fw_definition_taker *take, void *context,
                         fw_error *err);
typedef void fw_gap_taker(void *context, const fw_gap *gap);
bool fw_read_gaps(const fw_message *message, fw_gap_taker *take, void *context, fw_error *err);
