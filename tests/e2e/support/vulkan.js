// Running tests/games/vulkan/scenes.c, whose top explains it, as does other_hardware.c's.
import { join } from "node:path";
import { releaseBuildDir } from "./paths.js";

export const VALIDATION = "VK_LAYER_KHRONOS_validation";
export const HARDWARE = "VK_LAYER_TEST_hardware";

/**
 * What lets the loader find our layer and the tests'. The layer stays off without FRAMEWAKE_GPU.
 */
export const layersEnv = () => ({
  XDG_DATA_DIRS: `${join(releaseBuildDir, "share")}:/usr/local/share:/usr/share`,
  VK_ADD_LAYER_PATH: join(releaseBuildDir, "test-layers"),
  NODEVICE_SELECT: "1",
});
