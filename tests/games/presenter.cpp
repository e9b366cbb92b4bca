// A game without the SDK, with present functions of its own. It does what breaks under other kinds
// of probe: exceptions through the probed function, new threads, and fork.
//
// It prints "ready", then takes commands: "gl N" and "software N" show N frames by one function or
// the other, and print how many exceptions were caught. "thread N" is "gl N" on a new thread, and
// "PATH N" loads that library and uses its SDL_RenderPresent.
#include <cstdio>
#include <dlfcn.h>
#include <iostream>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

static volatile int calls;

extern "C" __attribute__((noinline)) void glXSwapBuffers(int frame) {
    calls = calls + 1;
    if (frame % 2)
        throw frame;
}

extern "C" __attribute__((noinline)) void SDL_GL_SwapWindow(int frame) {
    glXSwapBuffers(frame);
    calls = calls + 1;
}

extern "C" __attribute__((noinline)) void SDL_UpdateWindowSurface(int frame) {
    calls = calls + frame;
}

static int show(void (*volatile present)(int), int frames) {
    int caught = 0;
    for (int frame = 0; frame < frames; frame++) {
        try {
            present(frame);
        } catch (int) {
            caught++;
        }
        std::thread(usleep, 5000).join();
    }
    return caught;
}

static int obey(const std::string &command, int frames) {
    if (command == "thread") {
        int caught = 0;
        std::thread([&] { caught = show(SDL_GL_SwapWindow, frames); }).join();
        return caught;
    }
    if (command[0] != '/')
        return show(command == "gl" ? SDL_GL_SwapWindow : SDL_UpdateWindowSurface, frames);
    void *present = dlsym(dlopen(command.c_str(), RTLD_NOW), "SDL_RenderPresent");
    return show(reinterpret_cast<void (*)(int)>(present), frames);
}

static bool can_fork() {
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

int main() {
    std::cout << "ready" << std::endl;
    std::string command;
    for (int frames = 0; std::cin >> command >> frames;) {
        int caught = obey(command, frames);
        if (!can_fork())
            return 1;
        std::cout << "caught " << caught << "\nok" << std::endl;
    }
    return 0;
}
