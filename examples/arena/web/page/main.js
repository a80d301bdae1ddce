// Starts the game. It imports from both wasm-bindgen's glue and miniquad's `gl.js`, so neither one's loader can do this.

import { showConnecting, showEnding } from "./status.js";

/** What `gl.js` declares. */
const gl = /** @type {any} */ (globalThis);

// The right button fires rockets.
document.getElementById("glcanvas")?.addEventListener("contextmenu", (event) => event.preventDefault());

try {
  const module = await WebAssembly.compileStreaming(fetch("game_bg.wasm"));
  /** @type {Record<string, any>} */
  const imports = { env: gl.importObject.env };
  for (const { module: name } of WebAssembly.Module.imports(module)) {
    imports[name] ??= await import(name);
  }
  const { exports } = await WebAssembly.instantiate(module, imports);
  imports["./game_bg.js"].__wbg_set_wasm(exports);
  Object.assign(gl, { wasm_memory: exports.memory, wasm_exports: exports });
  showConnecting();
  /** @type {Function} */ (exports.__wbindgen_start)();
} catch (error) {
  showEnding("The game could not start", `It needs WebAssembly and WebGL. ${error}`);
}
