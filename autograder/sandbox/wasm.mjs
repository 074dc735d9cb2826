// The far end of a WebAssembly sandbox. Deno's permissions are what keep it in: Pyodide does not.
// Its one argument is JSON: {mounts, data, root, start, alarm, alive}, {prepare} or {compile}.

import createModule from "./pyodide.asm.mjs";
import { loadPyodide } from "./pyodide.mjs";

const SIGUSR1 = 10;
const orders = JSON.parse(Deno.args[0]);
const here = import.meta.dirname;
const snapshot = `${here}/snapshot.bin`;

/** Pyodide does not make room by itself for a snapshot that has outgrown its first memory. */
async function createPyodideModule(settings) {
  const module = await createModule(settings);
  if (settings.INITIAL_MEMORY > module.HEAP8.length) module.growMemory(settings.INITIAL_MEMORY);
  return module;
}

const pyodide = await loadPyodide({
  createPyodideModule,
  indexURL: `${here}/`,
  env: { PYTHONHASHSEED: "0", HOME: "/tmp" },
  ...(orders.prepare ? { _makeSnapshot: true } : { _loadSnapshot: Deno.readFileSync(snapshot) }),
});

// What Deno forbids, or cannot do, has to reach Python as an ordinary OSError.
const TROUBLES = { EACCES: /^NotCapable/, EFBIG: /too large/, ENOSPC: /No space/ };
const { NODEFS } = pyodide.FS.filesystems;
const attempt = NODEFS.tryFSOperation;
NODEFS.tryFSOperation = (operation) => {
  try {
    return attempt(operation);
  } catch (error) {
    if (error instanceof pyodide.FS.ErrnoError) throw error;
    const [code] = Object.entries(TROUBLES).find(([, words]) => words.test(error)) ?? ["EIO"];
    throw new pyodide.FS.ErrnoError(pyodide.ERRNO_CODES[code]);
  }
};
const mounts = { "/site-packages": `${here}/packages`, ...orders.mounts, ...orders.data };
for (const [inside, outside] of Object.entries(mounts)) {
  pyodide.FS.mkdirTree(inside);
  pyodide.FS.mount(NODEFS, { root: outside }, inside);
}

/** Python looks at this very often. The grader asks for a halt by writing to the alarm's file. */
function alarm() {
  let [looks, next, rung] = [0, 0, 0];
  const gradersLock = Deno.openSync(orders.alive);
  return {
    get 0() {
      if (++looks % 256 || performance.now() < next) return 0;
      next = performance.now() + 40;
      if (gradersLock.tryLockSync()) Deno.exit(); // nobody is left to stop an endless loop
      const before = rung;
      rung = Deno.statSync(orders.alarm).size;
      return rung > before ? SIGUSR1 : 0;
    },
    set 0(_) {},
  };
}

/** What a notebook left in Pyodide's own folders would be gone when its functions are checked. */
function shutFoldersInMemory() {
  for (const folder of ["/tmp", "/home", "/dev/shm"]) pyodide.FS.chmod(folder, 0);
  for (const folder of ["/", "/work", "/dev"]) pyodide.FS.chmod(folder, 0o555);
  for (const data of Object.keys(orders.data)) {
    let above = "";
    for (const name of data.split("/").slice(1, -1)) pyodide.FS.chmod((above += `/${name}`), 0o111);
  }
}

if (orders.prepare) {
  pyodide.runPython("import sys; sys.path.append('/site-packages')");
  pyodide.runPython("from autograder.sandbox import wasm_start");
  pyodide.runPython("wasm_start.preload()");
  // A snapshot holds no open file, so the object that held one would later close some other file.
  const left = pyodide.FS.streams.slice(3).filter(Boolean);
  if (left.length) throw new Error(`${left[0].path} was left open.`);
  Deno.writeFileSync(snapshot, pyodide.makeMemorySnapshot());
  pyodide.runPython("wasm_start.compile_the_rest()");
} else if (!orders.compile) {
  pyodide.setStdin({ read: (buffer) => Deno.stdin.readSync(buffer) ?? 0, isatty: false });
  pyodide.setStdout({ write: (buffer) => Deno.stdout.writeSync(buffer), isatty: false });
  pyodide.setInterruptBuffer(alarm());
  shutFoldersInMemory();
  try {
    pyodide.runPython("wasm_start.serve_in")(orders.root, orders.start);
  } finally {
    Deno.exit();
  }
}
