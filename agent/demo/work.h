/* Stands in for the parts of an engine that the demo does not have. */
#pragma once

/* Computes for about this long, so that the demo looks alike on a fast machine and a slow one. */
void work_for_us(int us);
