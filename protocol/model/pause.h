/* The reason of a gap in which nothing went wrong. Stored in captures: never reword. */
#pragma once

#define FW_PAUSE_REASON "Optick was not capturing"
