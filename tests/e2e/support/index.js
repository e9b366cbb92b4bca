// All of the support modules; each explains itself at its top.
export * from "./cleanup.js";
export * from "./counted.js";
export * from "./display.js";
export * from "./framewake.js";
export * from "./games.js";
export * from "./needs.js";
export * from "./network.js";
export * from "./paths.js";
export * from "./processes.js";
export * from "./samples.js";
export * from "./server.js";
export * from "./wait.js";
export * from "./wine.js";
