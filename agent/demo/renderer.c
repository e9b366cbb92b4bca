#include "renderer.h"

#include <framewake.h>

#include "platform.h"
#include "work.h"

static const struct {
    const char *name;
    int fixed_us, us_per_100_objects;
} passes[] = {
    {"Shadow pass", 60, 50},
    {"Opaque pass", 120, 110},
    {"Transparent pass", 40, 20},
    {"Post-processing", 150, 0},
};

static os_thread *thread;
static os_semaphore *submitted, *idle;
static render_packet current;
static bool stopping;

static void compile_shader(const char *name) {
    FW_ZONE_CATEGORY("Compile shader", "Rendering");
    FW_TAG_STRING("shader", name);
    FW_MESSAGE("shader cache miss");
    work_for_us(55000);
}

static void draw(const render_packet *packet) {
    FW_ZONE_CATEGORY("Draw", "Rendering");
    if (packet->new_shader)
        compile_shader(packet->new_shader);
    int draw_calls = 0;
    for (size_t i = 0; i < sizeof passes / sizeof passes[0]; i++) {
        FW_BEGIN_DYNAMIC(passes[i].name);
        work_for_us(passes[i].fixed_us + passes[i].us_per_100_objects * packet->visible / 100);
        draw_calls += passes[i].us_per_100_objects ? packet->visible : 1;
        FW_END();
    }
    FW_COUNTER("Draw calls", draw_calls);
}

static void render(int unused) {
    (void)unused;
    FW_THREAD("Render");
    for (os_semaphore_wait(submitted); !stopping; os_semaphore_wait(submitted)) {
        draw(&current);
        FW_FRAME_NAMED("Render");
        os_semaphore_post(idle);
    }
}

void renderer_start(void) {
    submitted = os_semaphore_new(0);
    idle = os_semaphore_new(1);
    thread = os_thread_start(render, 0);
}

void renderer_submit(render_packet packet) {
    FW_ZONE_CATEGORY("Wait for render", "Wait");
    os_semaphore_wait(idle);
    current = packet;
    os_semaphore_post(submitted);
}

void renderer_stop(void) {
    os_semaphore_wait(idle);
    stopping = true;
    os_semaphore_post(submitted);
    os_thread_join(thread);
    os_semaphore_free(submitted);
    os_semaphore_free(idle);
}
