#include "world.h"

#include <framewake.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "assets.h"
#include "jobs.h"
#include "platform.h"
#include "work.h"

enum { ISLANDS = 4, CRATES_PER_ISLAND = 256, CRATES = ISLANDS * CRATES_PER_ISLAND, GUARDS = 3 };
enum { LAP_FRAMES = 300, COLLECT_AT = 70, SOUND_AT = 130, SHADER_AT = 190, LOST_PATH_AT = 250 };
enum { LIVE_HEAP_KIB = 2048, GARBAGE_KIB_PER_FRAME = 24, STREAM_EVERY = 45 };

static const float step_s = 1.0F / 60, view_distance = 14;

typedef struct {
    float x, y, z, speed_y;
} body;

typedef struct script_object {
    struct script_object *older;
    char fields[1024 - sizeof(void *)];
} script_object;

static body crates[CRATES], player;
static script_object *garbage;
static os_semaphore *contacts_lock;
static int lap_frame;
static int heap_kib = LIVE_HEAP_KIB + (LAP_FRAMES - COLLECT_AT) * GARBAGE_KIB_PER_FRAME;

void world_start(void) {
    FW_ZONE("Load map");
    FW_META("map", "harbour");
    for (int i = 0; i < CRATES; i++) {
        int row = i / 32, column = i % 32;
        crates[i] = (body){.x = (float)column - 10, .y = (float)(i % 17), .z = (float)row - 16};
    }
    contacts_lock = os_semaphore_new(1);
    work_for_us(4000);
    FW_MESSAGE("entered harbour");
}

static void move_player(void) {
    FW_ZONE_CATEGORY("Input", "Gameplay");
    float angle = 6.2831853F * (float)lap_frame / LAP_FRAMES;
    player = (body){.x = 12 * cosf(angle), .y = 1.8F, .z = 12 * sinf(angle)};
    FW_TAG_VEC3("position", player.x, player.y, player.z);
    work_for_us(25);
}

static void make_garbage(void) {
    script_object *object = malloc(sizeof *object);
    if (!object)
        return;
    FW_ALLOC("Script heap", object, sizeof *object);
    object->older = garbage;
    garbage = object;
}

static void free_garbage(void) {
    while (garbage) {
        script_object *object = garbage;
        garbage = object->older;
        FW_FREE("Script heap", object, sizeof *object);
        free(object);
    }
}

void world_stop(void) {
    free_garbage();
    os_semaphore_free(contacts_lock);
}

static void collect_garbage(void) {
    FW_ZONE_CATEGORY("Collect garbage", "Scripts");
    FW_TAG_INT("freed KiB", heap_kib - LIVE_HEAP_KIB);
    FW_MESSAGE("script heap is full");
    free_garbage();
    work_for_us(38000);
    heap_kib = LIVE_HEAP_KIB;
}

static void run_scripts(void) {
    FW_ZONE_CATEGORY("Scripts", "Scripts");
    work_for_us(220);
    for (int i = 0; i < GARBAGE_KIB_PER_FRAME; i++)
        make_garbage();
    heap_kib += GARBAGE_KIB_PER_FRAME;
    if (lap_frame == COLLECT_AT)
        collect_garbage();
    FW_COUNTER("Script heap (KiB)", heap_kib);
}

static void find_path(int guard) {
    FW_ZONE_CATEGORY("Find path", "AI");
    bool unreachable = lap_frame == LOST_PATH_AT && guard == 1;
    int nodes = unreachable ? 90000 : 100 + (lap_frame * 7 + guard * 61) % 200;
    FW_TAG_INT("guard", guard);
    FW_TAG_INT("nodes", nodes);
    work_for_us(nodes / 2);
    if (unreachable)
        FW_MESSAGE("guard 1 has no path to the player");
}

static void think(void) {
    FW_ZONE_CATEGORY("AI", "AI");
    jobs_run(find_path, GUARDS);
}

/* True if it hit the ground. */
static bool fall(body *crate) {
    crate->speed_y -= 9.81F * step_s;
    crate->y += crate->speed_y * step_s;
    if (crate->y >= 0 || crate->speed_y >= 0)
        return false;
    crate->speed_y = -crate->speed_y;
    return true;
}

/* All islands share one list of contacts, so workers that finish together wait for each other. */
static void report_contacts(int contacts) {
    FW_LOCK_WAIT("Contact list", contacts_lock);
    os_semaphore_wait(contacts_lock);
    FW_LOCK_ACQUIRED(contacts_lock);
    work_for_us(40 + 3 * contacts);
    FW_LOCK_RELEASED(contacts_lock);
    os_semaphore_post(contacts_lock);
}

static void solve_island(int island) {
    FW_ZONE_CATEGORY("Solve island", "Physics");
    int contacts = 0;
    for (int i = 0; i < CRATES_PER_ISLAND; i++)
        contacts += fall(&crates[island * CRATES_PER_ISLAND + i]);
    FW_TAG_INT("contacts", contacts);
    work_for_us(70);
    report_contacts(contacts);
}

static void step_physics(void) {
    FW_ZONE_CATEGORY("Physics", "Physics");
    FW_TAG_FLOAT("step (s)", 1.0 / 60);
    jobs_run(solve_island, ISLANDS);
}

static void mix_audio(void) {
    FW_ZONE_CATEGORY("Audio", "Audio");
    if (lap_frame == SOUND_AT)
        assets_load_now("sounds/foghorn.ogg");
    work_for_us(70);
}

static int cull(void) {
    FW_ZONE_CATEGORY("Cull", "Rendering");
    int visible = 0;
    for (int i = 0; i < CRATES; i++)
        visible += hypotf(crates[i].x - player.x, crates[i].z - player.z) < view_distance;
    FW_COUNTER("Visible objects", visible);
    return visible;
}

static void stream_scenery(void) {
    static const char *const scenery[] = {"meshes/pier.mesh", "textures/hull.ktx",
                                          "meshes/crane.mesh"};
    if (lap_frame % STREAM_EVERY == 10)
        assets_request(scenery[lap_frame / STREAM_EVERY % 3]);
}

render_packet world_update(uint64_t frame) {
    FW_ZONE("Update");
    lap_frame = (int)(frame % LAP_FRAMES);
    move_player();
    stream_scenery();
    run_scripts();
    think();
    step_physics();
    mix_audio();
    return (render_packet){cull(), lap_frame == SHADER_AT ? "water_refraction" : NULL};
}
