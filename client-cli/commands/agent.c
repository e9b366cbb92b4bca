#include "uplink/agent.h"
#include "base/log.h"
#include "commands/commands.h"
#include "shell/arguments.h"
#include "shell/os.h"
#include "shell/settings.h"
#include "system/host.h"
#include "uplink/watch.h"

enum { WIND_DOWN_MS = 10000 };

typedef struct {
    fw_agent *agent;
    fw_game_watch *watch;
    uv_async_t interrupt;
    uv_timer_t patience;
    bool winding_down;
    fw_error failure;
} service;

static void stop_watching(service *self) {
    fw_game_watch_close(self->watch);
    self->watch = NULL;
}

static void quit(service *self) {
    stop_watching(self);
    fw_agent_status status = fw_agent_get_status(self->agent);
    if (status.uploads)
        fw_log("what the server lacks stays in the spool, and is sent when this agent next runs");
    self->failure = status.failure;
    fw_agent_close(self->agent);
    self->agent = NULL;
    fw_os_catch_interrupts(NULL);
    uv_close((uv_handle_t *)&self->interrupt, NULL);
    uv_close((uv_handle_t *)&self->patience, NULL);
}

static void on_change(void *context) {
    service *self = context;
    fw_agent_status status = fw_agent_get_status(self->agent);
    if (*status.failure.message || (self->winding_down && (!status.uploads || !status.is_sending)))
        quit(self);
}

static void on_out_of_patience(uv_timer_t *timer) {
    quit(timer->data);
}

static void on_signal(uv_async_t *handle) {
    service *self = handle->data;
    if (fw_os_take_save_signal())
        fw_agent_trigger(self->agent, "SIGUSR1");
    if (fw_os_interrupts() > 1) {
        quit(self);
    } else if (fw_os_interrupts() && !self->winding_down) {
        fw_log("stopping");
        self->winding_down = true;
        stop_watching(self);
        fw_agent_wind_down(self->agent);
        uv_timer_start(&self->patience, on_out_of_patience, WIND_DOWN_MS, 0);
    }
}

static bool read_watch(const fw_arguments *args, fw_record_options *options, fw_error *err) {
    *options = (fw_record_options){.process_name = fw_argument(args, "watch")};
    if (options->process_name)
        return *options->process_name ? fw_read_record_settings(args, options, err)
                                      : fw_fail(err, "--watch needs the name of a process");
    for (const fw_option *option = fw_record_settings; option->name; option++)
        if (fw_argument(args, option->name))
            return fw_fail(err, "--%s is for --watch PROCESS", option->name);
    return true;
}

static fw_outcome run(const fw_arguments *args, fw_error *err) {
    service self = {0};
    fw_agent_options options = {fw_argument_server(args, err),
                                {fw_argument(args, "name"), true},
                                .spool_directory = fw_argument(args, "spool"),
                                .optick_hosts = fw_argument(args, "optick-hosts"),
                                .allows_brofiler = fw_argument(args, "brofiler") != NULL,
                                .on_change = on_change,
                                .context = &self};
    fw_record_options watched;
    if (!options.servers || !read_watch(args, &watched, err) ||
        !fw_argument_size(args, "spool-size", &options.spool_bytes, err))
        return FW_MISUSED;
    uv_loop_t loop;
    uv_loop_init(&loop);
    self.agent = fw_agent_open(&loop, &options, &self.failure);
    if (self.agent) {
        fw_log_with_times();
        uv_async_init(&loop, &self.interrupt, on_signal);
        uv_timer_init(&loop, &self.patience);
        self.interrupt.data = self.patience.data = &self;
        fw_os_catch_interrupts(&self.interrupt);
        fw_os_catch_save_signal();
        if (watched.process_name)
            self.watch = fw_game_watch_open(&loop, self.agent, &watched);
    }
    fw_loop_finish(&loop);
    *err = self.failure;
    return fw_outcome_of(!*err->message);
}

const fw_command fw_agent_command = {
    .name = "agent",
    .summary = "Let a server record this machine's games",
    .usage = "--server ADDRESS [OPTION...]",
    .description = "Connects to a server, with the address in its agent.address, and records the "
                   "running processes that it asks for. It never starts a program. While the "
                   "server is away, recordings wait in the spool. Given several servers, it uses "
                   "one that it can reach. Run it " FW_WITH_PRIVILEGE " for context "
                   "switches and for the frames of unmodified games.",
    .examples = "--server agent.address --name devkit\n"
                "--server first.address --server second.address\n"
                "--server agent.address --watch game --ring 30s --on-hitch 50ms",
    .options =
        (const fw_option[]){
            FW_SERVER_OPTION,
            {"name", "NAME", "What clients call this agent (default: the host's name)"},
            {"spool", "DIR", "Where recordings wait (default: ~/.local/state/framewake/spool)"},
            {"spool-size", "SIZE", "How much of one recording may wait (default: 2G)"},
            {"optick-hosts", "LIST", "Other machines whose Optick games it may record: HOST,HOST"},
            {"brofiler", NULL, "Allow Brofiler games, which may start their own kernel tracer"},
            {"watch", "PROCESS", "Record this game whenever it starts, with the options below"},
            {0},
        },
    .add_options = fw_add_record_settings,
    .run = run,
};
