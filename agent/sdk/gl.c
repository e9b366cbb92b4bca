/* Zones wait in a ring, in the order in which they began, each with two timestamp queries. An
 * outermost zone and those inside it are handed in together, as one submit. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "framewake_gpu.h"
#include "gl_api.h"

enum { DEFAULT_ZONES = 4096, MOST_ZONES = 65536, DEEPEST = 64, NAME_SIZE = 128 };
#define CALIBRATION_INTERVAL_NS 250000000

typedef struct {
    char name[NAME_SIZE];
    fw_gpu_call call;
    unsigned depth;
    unsigned queries[2]; /* Of its beginning and its end; made on first use. */
} gl_zone;

struct fw_gl {
    fw_gl_api api;
    fw_gpu_queue_id queue;
    uint32_t recording; /* The one that the zones belong to. */
    int64_t calibrated_ns;

    gl_zone *zones;
    fw_gpu_span *spans; /* Room to hand in every zone at once. */
    size_t capacity;
    /* Counts of zones. Those before `closed` are inside no open zone. */
    uint64_t collected, closed, begun;
    uint64_t doubted; /* Those before it were in flight when the counter was disturbed. */

    unsigned depth;       /* Of the game's open zones. */
    unsigned timed_depth; /* The outer ones of them that have queries. */
    bool is_losing;       /* The others are lost, rather than begun before the recording. */
    gl_zone *open[DEEPEST];
    uint64_t without_queries, too_deep;
};

static gl_zone *zone_at(const fw_gl *gl, uint64_t number) {
    return &gl->zones[number % gl->capacity];
}

static void release(fw_gl *gl) {
    if (!gl)
        return;
    free(gl->zones);
    free(gl->spans);
    free(gl);
}

static fw_gl *refuse(fw_gl *gl, const char *name, const char *reason) {
    char text[256];
    snprintf(text, sizeof text, "OpenGL context \"%s\" has no GPU zones: %s", name, reason);
    fw_gpu_note(text);
    release(gl);
    return NULL;
}

fw_gl *fw_gl_create(const char *name, fw_gl_loader load, unsigned max_zones) {
    name = name ? name : "OpenGL";
    fw_gl *gl = calloc(1, sizeof *gl);
    if (gl) {
        gl->capacity = !max_zones ? DEFAULT_ZONES : max_zones < MOST_ZONES ? max_zones : MOST_ZONES;
        gl->zones = calloc(gl->capacity, sizeof *gl->zones);
        gl->spans = calloc(gl->capacity, sizeof *gl->spans);
    }
    if (!gl || !gl->zones || !gl->spans)
        return refuse(gl, name, "out of memory");
    const char *problem = fw_gl_api_load(&gl->api, load);
    if (problem)
        return refuse(gl, name, problem);
    gl->queue = fw_gpu_queue(name, 1, (unsigned)gl->api.counter_bits);
    return gl;
}

/* OpenGL cannot read both clocks at once, so this is an estimate: the middle of the quickest of
 * three readings. The first also waits for a driver's own thread to catch up. */
static void calibrate(fw_gl *gl) {
    int64_t narrowest = INT64_MAX, best_ticks = 0;
    for (int i = 0; i < 3; i++) {
        int64_t ticks = 0, before = fw_now();
        gl->api.GetInteger64v(GL_TIMESTAMP, &ticks);
        int64_t width = fw_now() - before;
        if (width < narrowest) {
            narrowest = width;
            best_ticks = ticks;
            gl->calibrated_ns = before + width / 2;
        }
    }
    fw_gpu_calibrate(gl->queue, (uint64_t)best_ticks, gl->calibrated_ns, 1);
}

/* Reading the flag clears it. */
static void check_disturbance(fw_gl *gl) {
    int was_disturbed = 0;
    if (gl->api.is_es)
        gl->api.GetIntegerv(GL_GPU_DISJOINT_EXT, &was_disturbed);
    if (was_disturbed) {
        gl->doubted = gl->begun;
        calibrate(gl);
    }
}

/* Forgets the zones of a recording that has ended. Returns whether one is going on. */
static bool follow_recording(fw_gl *gl) {
    uint32_t recording = fw_gpu_recording();
    if (recording != gl->recording) {
        gl->recording = recording;
        gl->collected = gl->closed = gl->begun;
        gl->without_queries = gl->too_deep = gl->timed_depth = 0;
        gl->is_losing = false;
        if (recording) {
            check_disturbance(gl);
            calibrate(gl);
        }
    }
    return recording != 0;
}

static void copy_name(char *copy, const char *name) {
    size_t length = strnlen(name, NAME_SIZE - 1);
    while (length && (name[length] & 0xC0) == 0x80) /* Not inside a character. */
        length--;
    memcpy(copy, name, length);
    copy[length] = '\0';
}

void fw_gl_begin(fw_gl *gl, const char *name) {
    if (!gl)
        return;
    unsigned depth = gl->depth++;
    if (!follow_recording(gl) || (depth > gl->timed_depth && !gl->is_losing))
        return;
    gl->is_losing =
        depth > gl->timed_depth || depth >= DEEPEST || gl->begun - gl->collected == gl->capacity;
    if (gl->is_losing) {
        ++*(depth >= DEEPEST ? &gl->too_deep : &gl->without_queries);
        return;
    }

    gl_zone *zone = zone_at(gl, gl->begun++);
    gl->open[gl->timed_depth++] = zone;
    copy_name(zone->name, name ? name : "");
    zone->depth = depth;
    zone->call = fw_gpu_mark();
    if (!zone->queries[0])
        gl->api.GenQueries(2, zone->queries);
    gl->api.QueryCounter(zone->queries[0], GL_TIMESTAMP);
}

void fw_gl_end(fw_gl *gl) {
    if (!gl || !gl->depth || --gl->depth >= gl->timed_depth)
        return;
    gl->api.QueryCounter(gl->open[--gl->timed_depth]->queries[1], GL_TIMESTAMP);
    if (!gl->timed_depth)
        gl->closed = gl->begun;
}

static void report_lost(const fw_gl *gl, uint64_t count, const char *reason) {
    if (count)
        fw_gpu_lost(gl->queue, count, reason);
}

/* Queries finish in order, so when an outermost zone's end is there, all inside it are. */
static bool is_ready(const fw_gl *gl, const gl_zone *outermost) {
    unsigned available = 0;
    gl->api.GetQueryObjectuiv(outermost->queries[1], GL_QUERY_RESULT_AVAILABLE, &available);
    return available != 0;
}

static void hand_in_oldest(fw_gl *gl) {
    uint64_t first = gl->collected;
    size_t count = 0;
    do {
        const gl_zone *zone = zone_at(gl, gl->collected++);
        fw_gpu_span *span = &gl->spans[count++];
        *span = (fw_gpu_span){.name = zone->name, .depth = zone->depth};
        if (zone->depth)
            span->recorded_by = zone->call;
        gl->api.GetQueryObjectui64v(zone->queries[0], GL_QUERY_RESULT, &span->begin);
        gl->api.GetQueryObjectui64v(zone->queries[1], GL_QUERY_RESULT, &span->end);
    } while (gl->collected < gl->closed && zone_at(gl, gl->collected)->depth);

    check_disturbance(gl);
    if (first < gl->doubted)
        report_lost(gl, count, "the GPU's counter was disturbed");
    else
        fw_gpu_spans(gl->queue, zone_at(gl, first)->call, gl->spans, count);
}

void fw_gl_collect(fw_gl *gl) {
    if (!gl || !follow_recording(gl))
        return;
    if (fw_now() - gl->calibrated_ns >= CALIBRATION_INTERVAL_NS)
        calibrate(gl);

    /* While a query buffer is bound, OpenGL takes the address for a result as an offset into it. */
    int query_buffer = 0;
    if (gl->api.has_query_buffers)
        gl->api.GetIntegerv(GL_QUERY_BUFFER_BINDING, &query_buffer);
    if (query_buffer)
        gl->api.BindBuffer(GL_QUERY_BUFFER, 0);
    while (gl->collected < gl->closed && is_ready(gl, zone_at(gl, gl->collected)))
        hand_in_oldest(gl);
    if (query_buffer)
        gl->api.BindBuffer(GL_QUERY_BUFFER, (unsigned)query_buffer);

    report_lost(gl, gl->without_queries, "out of OpenGL queries: raise max_zones");
    report_lost(gl, gl->too_deep, "OpenGL zones nested too deeply");
    gl->without_queries = gl->too_deep = 0;
}

void fw_gl_destroy(fw_gl *gl) {
    if (!gl)
        return;
    fw_gl_collect(gl);
    report_lost(gl, gl->begun - gl->collected, "OpenGL zones unfinished at fw_gl_destroy()");
    for (size_t i = 0; i < gl->capacity && gl->zones[i].queries[0]; i++)
        gl->api.DeleteQueries(2, gl->zones[i].queries);
    release(gl);
}
