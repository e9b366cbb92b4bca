/* A small engine without a window, instrumented as a real one would be. world.h lists its hitches.
 */
#include <errno.h>
#include <framewake.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "assets.h"
#include "jobs.h"
#include "platform.h"
#include "world.h"

static const int64_t frame_ns = 1000 * MS / 60;

static const char usage[] = "usage: framewake-demo [--frames N]\n"
                            "A small game to profile. It runs for N frames at 60 a second:\n"
                            "300 by default, or with 0 until it is stopped.\n"
                            "\n"
                            "example: framewake record -- framewake-demo --frames 600\n";

static bool read_frames(const char *text, uint64_t *frames) {
    char *end = NULL;
    errno = 0;
    *frames = strtoull(text, &end, 10);
    return *text >= '0' && *text <= '9' && !*end && errno == 0;
}

static bool read_options(int argc, char **argv, uint64_t *frames) {
    static const char joined[] = "--frames=";
    if (argc == 2 && strncmp(argv[1], joined, strlen(joined)) == 0)
        return read_frames(argv[1] + strlen(joined), frames);
    if (argc == 3 && strcmp(argv[1], "--frames") == 0)
        return read_frames(argv[2], frames);
    return argc == 1;
}

/* Returns when the next frame starts. A late frame is not made up for with short ones. */
static int64_t pace(int64_t started_ns) {
    FW_ZONE_CATEGORY("Wait for next frame", "Wait");
    int64_t due_ns = started_ns + frame_ns, now_ns = os_now_ns();
    os_sleep_until(due_ns);
    return now_ns > due_ns ? now_ns : due_ns;
}

static void play(uint64_t frames) {
    int64_t started_ns = os_now_ns();
    FW_FRAME();
    for (uint64_t frame = 0; (frames == 0 || frame < frames) && !os_stop_requested(); frame++) {
        renderer_submit(world_update(frame));
        started_ns = pace(started_ns);
        FW_FRAME();
    }
}

int main(int argc, char **argv) {
    uint64_t frames = 300;
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
        fputs(usage, stdout);
        return 0;
    }
    if (!read_options(argc, argv, &frames)) {
        fputs(usage, stderr);
        return 2;
    }
    os_catch_stop();
    FW_THREAD("Main");
    FW_META("build", "framewake-demo " FW_VERSION);
    FW_META("platform", os_name);

    jobs_start();
    assets_start();
    renderer_start();
    world_start();
    play(frames);
    renderer_stop();
    assets_stop();
    jobs_stop();
    world_stop();
    return 0;
}
