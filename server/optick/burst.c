#include "optick/burst.h"

#include <stdatomic.h>

#include "convert/convert.h"
#include "formats/optick/export/export.h"

struct fw_burst {
    fw_burst_order order;
    uv_async_t *wake;
    uv_thread_t thread;
    atomic_bool is_abandoned;
    /* The thread's, until it is done. */
    bool ok;
    fw_error error;
    fw_buffer warnings;

    uv_mutex_t lock;
    uv_cond_t is_empty;
    fw_buffer ready;
    bool is_done;
};

static bool on_write(void *context, const void *bytes, size_t size) {
    fw_burst *burst = context;
    uv_mutex_lock(&burst->lock);
    while (burst->ready.size)
        uv_cond_wait(&burst->is_empty, &burst->lock);
    fw_put_bytes(&burst->ready, bytes, size);
    uv_mutex_unlock(&burst->lock);
    uv_async_send(burst->wake);
    return !burst->is_abandoned;
}

static bool on_progress(void *context, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    return !((fw_burst *)context)->is_abandoned;
}

static void on_warning(void *context, const char *text) {
    fw_put_format(&((fw_burst *)context)->warnings, "%s\n", text);
}

static void run(void *context) {
    fw_burst *burst = context;
    const fw_burst_order *order = &burst->order;
    fw_exporter exporter = fw_optick_burst_exporter(&order->board);
    fw_conversion conversion = {&exporter, order->from_ns, order->to_ns, false, order->directory};
    fw_output output = {on_write, on_progress, on_warning, burst};
    fw_capture *capture = fw_captures_take(order->captures, order->session, &burst->error);
    burst->ok = capture && fw_convert(&capture, 1, &conversion, &output, &burst->error);
    burst->ok &= fw_captures_give_back(order->captures, capture, &burst->error);
    uv_mutex_lock(&burst->lock);
    burst->is_done = true;
    uv_mutex_unlock(&burst->lock);
    uv_async_send(burst->wake);
}

static void free_burst(fw_burst *burst) {
    uv_cond_destroy(&burst->is_empty);
    uv_mutex_destroy(&burst->lock);
    fw_buffer_free(&burst->warnings);
    free(burst);
}

fw_burst *fw_burst_start(const fw_burst_order *order, uv_async_t *wake, fw_error *err) {
    fw_burst *burst = fw_alloc(sizeof *burst);
    burst->order = *order;
    burst->wake = wake;
    uv_mutex_init(&burst->lock);
    uv_cond_init(&burst->is_empty);
    if (uv_thread_create(&burst->thread, run, burst) == 0)
        return burst;
    free_burst(burst);
    fw_error_set(err, "the server cannot start another thread");
    return NULL;
}

bool fw_burst_take(fw_burst *burst, fw_buffer *bytes) {
    uv_mutex_lock(&burst->lock);
    *bytes = burst->ready;
    burst->ready = (fw_buffer){0};
    bool is_done = burst->is_done;
    uv_cond_signal(&burst->is_empty);
    uv_mutex_unlock(&burst->lock);
    return is_done;
}

void fw_burst_abandon(fw_burst *burst) {
    burst->is_abandoned = true;
}

bool fw_burst_finish(fw_burst *burst, fw_buffer *warnings, fw_error *err) {
    uv_thread_join(&burst->thread);
    bool ok = burst->ok;
    *err = burst->error;
    fw_put_text(warnings, fw_buffer_text(&burst->warnings));
    free_burst(burst);
    return ok;
}
