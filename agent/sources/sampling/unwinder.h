/* The unwinder is this program again, in a process of its own and as the game's user. So a game's
 * files are never parsed with more privilege than it has, and neither a corrupt one nor a large one
 * can end or stall a recording. */
#pragma once

/* Its argv[0]. Its socket is its standard input. Its arguments, if any: uid, gid, other groups. */
#define FW_UNWINDER_NAME "framewake-unwinder"

/* First in main(). It returns only if this process is no unwinder. */
void fw_become_unwinder_if_asked(int argc, char **argv);
