/* Stands in for an SDL that a game loads late. */
static volatile int calls;

__attribute__((visibility("default"))) void SDL_RenderPresent(int frame);

void SDL_RenderPresent(int frame) {
    calls += frame;
}
