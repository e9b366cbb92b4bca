/* What a server may ask of an agent: to list its processes, and to record one of them. */
#pragma once
#include "uplink/agent.h"

/* Replies on `link`. A message that is no order, or one of a later release, is passed over. */
void fw_take_order(fw_agent *agent, fw_link *link, const fw_message *message);
