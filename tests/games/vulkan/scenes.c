/* A Vulkan program without a window or the SDK, whose GPU work is known.
 *
 *   vulkan-scenes [VK_LAYER_NAME...] SCENE...
 *
 * It enables the layers, the first nearest to itself, and plays the scenes on one device, whose
 * queue is named "Graphics". Messages of validation go to stderr, after "validation: ". */
#include "gpu.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define ONCE VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
#define SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
enum { REPEATS = 5, THREADS = 4, SUBMITS_A_THREAD = 25, FLOOD = 5000, HOLD_MS = 20, BURST = 8 };

static instance vulkan;

static VkCommandBuffer ended(VkCommandBuffer commands) {
    CHECK(vkEndCommandBuffer(commands));
    return commands;
}

/* A finished command buffer around the label "Work". */
static VkCommandBuffer simple(const gpu *g, const char *name, VkCommandBufferUsageFlags usage) {
    VkCommandBuffer commands = begin(g, name, usage);
    empty_label(g, commands, "Work");
    return ended(commands);
}

static void hold(void) {
    nanosleep(&(struct timespec){.tv_nsec = HOLD_MS * 1000000L}, NULL);
}

static void labels(gpu *g) {
    VkCommandBuffer commands = begin(g, "Frame", ONCE);
    label(g, commands, "World");
    empty_label(g, commands, "Terrain");
    label(g, commands, "Actors");
    empty_label(g, commands, "Hero");
    g->end_label(commands);
    g->end_label(commands);
    empty_label(g, commands, "Interface");
    submit_and_wait(g, ended(commands));
}

/* One label spans two command buffers of a submit, and then one spans two submits. */
static void across(gpu *g) {
    VkCommandBuffer halves[] = {begin(g, "Opens", 0), begin(g, "Closes", 0)};
    label(g, halves[0], "Long");
    empty_label(g, halves[0], "Early");
    empty_label(g, halves[1], "Late");
    g->end_label(halves[1]);
    empty_label(g, halves[1], "After");
    ended(halves[0]);
    ended(halves[1]);
    submit(g, halves, 2, g->fence);
    wait_for_fence(g);
    submit_and_wait(g, halves[0]);
    submit_and_wait(g, halves[1]);
}

static void reused(gpu *g) {
    VkCommandBuffer commands = simple(g, "Reused", 0);
    for (int i = 0; i < REPEATS; i++)
        submit_and_wait(g, commands);
    for (int way = 0; way < 3; way++) {
        if (way == 1)
            CHECK(vkResetCommandBuffer(commands, 0));
        if (way == 2)
            CHECK(vkResetCommandPool(g->device, g->pool, 0));
        restart(commands, ONCE);
        empty_label(g, commands, (const char *[]){"Begun again", "Reset", "Pool reset"}[way]);
        submit_and_wait(g, ended(commands));
    }
    vkFreeCommandBuffers(g->device, g->pool, 1, &commands);
}

/* The GPU can start nothing until the end, so a layer that waits for it hangs. */
static void blocked(gpu *g) {
    VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL,
                                      VK_SEMAPHORE_TYPE_TIMELINE};
    VkSemaphoreCreateInfo create = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
    VkSemaphore gate;
    CHECK(vkCreateSemaphore(g->device, &create, NULL, &gate));
    VkCommandBuffer first = simple(g, "Blocked", ONCE), again = simple(g, "Pending", SIMULTANEOUS);
    VkTimelineSemaphoreSubmitInfo values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL,
                                            1, &(uint64_t){1}};
    VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &gate, &stage, 1, &first};
    CHECK(vkQueueSubmit(g->queue, 1, &info, VK_NULL_HANDLE));
    for (int i = 0; i < REPEATS; i++)
        submit(g, &again, 1, VK_NULL_HANDLE);
    submit(g, (VkCommandBuffer[]){again, again}, 2, g->fence);
    VkCommandBuffer unused = simple(g, "Unused", 0);
    vkFreeCommandBuffers(g->device, g->pool, 1, &unused);
    if (vkWaitForFences(g->device, 1, &g->fence, VK_TRUE, 0) != VK_TIMEOUT)
        abort();
    hold();
    VkSemaphoreSignalInfo opening = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, gate, 1};
    CHECK(vkSignalSemaphore(g->device, &opening));
    wait_for_fence(g);
    CHECK(vkQueueWaitIdle(g->queue));
    vkDestroySemaphore(g->device, gate, NULL);
}

static VkCommandBuffer helper(const gpu *g, VkCommandBufferUsageFlags usage) {
    VkCommandBuffer commands = allocate(g, VK_COMMAND_BUFFER_LEVEL_SECONDARY, "Helper");
    restart(commands, usage);
    empty_label(g, commands, "Help");
    return ended(commands);
}

static void secondary(gpu *g) {
    VkCommandBuffer helpers[] = {helper(g, 0), helper(g, 0)}, commands = begin(g, "Primary", 0);
    label(g, commands, "Delegated");
    vkCmdExecuteCommands(commands, 2, helpers);
    g->end_label(commands);
    submit_and_wait(g, ended(commands));
    submit_and_wait(g, commands);
}

static void secondary_twice(gpu *g) {
    VkCommandBuffer shared = helper(g, SIMULTANEOUS), commands = begin(g, "Primary", 0);
    vkCmdExecuteCommands(commands, 2, (VkCommandBuffer[]){shared, shared});
    submit_and_wait(g, ended(commands));
}

/* Each kind of pass, in a submit of its own, with two draws. */
static void passes(gpu *g) {
    make_drawable(g);
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++) {
        VkCommandBuffer commands = begin(g, "Scene", ONCE);
        begin_pass(g, commands, kind, VK_SUBPASS_CONTENTS_INLINE);
        label(g, commands, "Opaque");
        draw(g, commands, kind, 1);
        g->end_label(commands);
        draw(g, commands, kind, 7);
        end_pass(commands, kind);
        submit_and_wait(g, ended(commands));
    }
}

static void secondary_passes(gpu *g) {
    make_drawable(g);
    for (pass_kind kind = 0; kind < PASS_KINDS; kind++) {
        VkCommandBuffer inside = begin_inside(g, "Inside", kind), commands = begin(g, "Scene", 0);
        label(g, inside, "Opaque");
        draw(g, inside, kind, 1);
        g->end_label(inside);
        ended(inside);
        begin_pass(g, commands, kind, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
        vkCmdExecuteCommands(commands, 1, &inside);
        end_pass(commands, kind);
        submit_and_wait(g, ended(commands));
        submit_and_wait(g, commands);
    }
}

/* Nothing may come between the halves of a suspended pass. */
static void suspended(gpu *g) {
    make_drawable(g);
    VkCommandBuffer halves[] = {begin(g, "Suspends", ONCE), begin(g, "Resumes", ONCE)};
    for (int i = 0; i < 2; i++) {
        begin_rendering(g, halves[i], DYNAMIC,
                        i ? VK_RENDERING_RESUMING_BIT : VK_RENDERING_SUSPENDING_BIT);
        draw(g, halves[i], DYNAMIC, 1);
        end_pass(halves[i], DYNAMIC);
        ended(halves[i]);
    }
    submit(g, halves, 2, g->fence);
    wait_for_fence(g);
}

static void compute(gpu *g) {
    make_drawable(g);
    VkCommandBuffer commands = begin(g, "Simulation", 0);
    dispatch(g, commands, 11);
    dispatch(g, commands, 13);
    submit_and_wait(g, ended(commands));
}

/* Two batches and an empty one in a call, and then a call with only a fence. */
static void submit2(gpu *g) {
    VkCommandBufferSubmitInfo commands[] = {
        {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL, simple(g, "First", ONCE)},
        {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, NULL, simple(g, "Second", ONCE)}};
    VkSubmitInfo2 batches[3];
    for (int i = 0; i < 3; i++)
        batches[i] =
            (VkSubmitInfo2){VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = i < 2,
                            .pCommandBufferInfos = commands + i};
    CHECK(vkQueueSubmit2(g->queue, 3, batches, VK_NULL_HANDLE));
    CHECK(vkQueueSubmit2(g->queue, 0, NULL, g->fence));
    wait_for_fence(g);
}

/* What any queue can run, often enough for the layer to use its queries again. */
static void empty(gpu *g) {
    VkCommandBuffer commands = ended(begin(g, "Empty", 0));
    for (int i = 0; i < 40; i++)
        submit_and_wait(g, commands);
}

static void devices(gpu *g) {
    gpu other = open_gpu(&vulkan, "Other");
    VkCommandBuffer here = simple(g, "Here", 0), there = simple(&other, "There", 0);
    for (int i = 0; i < REPEATS; i++) {
        submit(&other, &there, 1, other.fence);
        submit_and_wait(g, here);
        wait_for_fence(&other);
    }
    close_gpu(&other);
    submit_and_wait(g, here);
}

static void *work(void *shared) {
    static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
    gpu own = *(gpu *)shared;
    own.pool = make_pool(&own);
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    CHECK(vkCreateFence(own.device, &fence, NULL, &own.fence));
    for (int i = 0; i < SUBMITS_A_THREAD; i++) {
        VkCommandBuffer commands = simple(&own, "Job", ONCE);
        pthread_mutex_lock(&queue_lock);
        submit(&own, &commands, 1, own.fence);
        pthread_mutex_unlock(&queue_lock);
        wait_for_fence(&own);
        vkFreeCommandBuffers(own.device, own.pool, 1, &commands);
    }
    vkDestroyFence(own.device, own.fence, NULL);
    vkDestroyCommandPool(own.device, own.pool, NULL);
    return NULL;
}

static void threads(gpu *g) {
    pthread_t workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&workers[i], NULL, work, g))
            abort();
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
}

/* More command buffers with timestamps than the layer has queries for. */
static void flood(gpu *g) {
    static VkCommandBuffer all[FLOOD];
    for (int i = 0; i < FLOOD; i++) {
        all[i] = simple(g, "Flood", 0);
        submit_and_wait(g, all[i]);
    }
    vkFreeCommandBuffers(g->device, g->pool, FLOOD, all);
}

/* Half a second of submits, for a narrow counter to wrap in. */
static void paced(gpu *g) {
    VkCommandBuffer commands = simple(g, "Paced", 0);
    for (int i = 0; i < 500 / HOLD_MS; i++) {
        submit_and_wait(g, commands);
        hold();
    }
}

static void until_lost(gpu *g) {
    VkCommandBuffer commands = simple(g, "Doomed", 0);
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                         .pCommandBuffers = &commands};
    VkResult result = VK_SUCCESS;
    while (result == VK_SUCCESS) {
        result = vkQueueSubmit(g->queue, 1, &info, VK_NULL_HANDLE);
        if (result == VK_SUCCESS)
            result = vkQueueWaitIdle(g->queue);
    }
    printf("stopped by %d, then %d\n", result, vkQueueSubmit(g->queue, 1, &info, VK_NULL_HANDLE));
}

static double cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* For each line N of its input: N bursts of submits, each with a wait, of command buffers that
 * were recorded at the start. Prints this thread's CPU time for a submit, in nanoseconds. */
static void driven(gpu *g) {
    VkCommandBuffer commands[BURST];
    for (int i = 0; i < BURST; i++)
        commands[i] = simple(g, "Driven", 0);
    puts("ready");
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        long bursts = strtol(line, NULL, 10);
        double before = cpu_ns();
        for (long burst = 0; burst < bursts; burst++) {
            for (int i = 0; i < BURST; i++)
                submit(g, &commands[i], 1, i == BURST - 1 ? g->fence : VK_NULL_HANDLE);
            wait_for_fence(g);
        }
        printf("%.0f\n", (cpu_ns() - before) / (double)(bursts * BURST));
    }
}

static void play(gpu *g, const char *name) {
#define SCENE(function)                                                                            \
    { #function, function }
    static const struct {
        const char *name;
        void (*play)(gpu *);
    } scenes[] = {SCENE(labels),    SCENE(across),
                  SCENE(reused),    SCENE(blocked),
                  SCENE(secondary), SCENE(secondary_twice),
                  SCENE(passes),    SCENE(secondary_passes),
                  SCENE(suspended), SCENE(compute),
                  SCENE(submit2),   SCENE(devices),
                  SCENE(threads),   SCENE(flood),
                  SCENE(paced),     SCENE(until_lost),
                  SCENE(driven),    SCENE(empty)};
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(name, scenes[i].name) != 0)
            continue;
        scenes[i].play(g);
        return;
    }
    check(VK_ERROR_UNKNOWN, name);
}

int main(int count, char **arguments) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    int next = 1;
    while (next < count && strncmp(arguments[next], "VK_LAYER_", 9) == 0)
        next++;
    vulkan = open_instance((const char *const *)arguments + 1, next - 1);
    gpu g = open_gpu(&vulkan, "Graphics");
    while (next < count)
        play(&g, arguments[next++]);
    close_gpu(&g);
    close_instance(&vulkan);
}
