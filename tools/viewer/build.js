// Bundles the viewer into one page, and its tests into one script.
// Usage: node build.js [OUTPUT_DIRECTORY]
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const here = dirname(fileURLToPath(import.meta.url));
const output = resolve(process.argv[2] ?? join(here, "dist"));
const read = (path) => readFileSync(join(here, path), "utf8");

function bundle(entry) {
  const { outputFiles, metafile } = buildSync({
    absWorkingDir: here,
    entryPoints: [entry],
    bundle: true,
    minify: true,
    metafile: true,
    write: false,
    legalComments: "none",
    target: ["chrome111", "firefox121", "safari16.4"],
  });
  const { inputs } = Object.values(metafile.outputs)[0];
  return { text: outputFiles[0].text, files: Object.keys(inputs) };
}

function licences(files) {
  const packages = new Set(files.flatMap((file) => file.match(/^node_modules\/[^/]+/) ?? []));
  const notices = [...packages].sort().map((directory) => {
    const { name, version } = JSON.parse(read(join(directory, "package.json")));
    const licence = readdirSync(join(here, directory)).find((file) => /^licen[cs]e/i.test(file));
    if (!licence) throw new Error(`${name} has no licence file`);
    return `${name} ${version}\n\n${read(join(directory, licence))}`;
  });
  return [`gort\n\n${read("../../LICENSE")}`, ...notices]
    .join("\n\n")
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;");
}

const script = bundle("src/main.ts");
const parts = {
  script: `<script>${script.text}</script>`,
  scriptHash: createHash("sha256").update(script.text).digest("base64"),
  style: `<style>${bundle("src/style/page.css").text}</style>`,
  licences: licences(script.files),
};
mkdirSync(output, { recursive: true });
buildSync({
  absWorkingDir: here,
  entryPoints: ["tests/main.ts"],
  outfile: join(output, "browser-tests.cjs"),
  bundle: true,
  platform: "node",
  external: ["playwright-core"],
  sourcemap: "inline",
});
writeFileSync(
  join(output, "index.html"),
  read("src/index.html").replace(/\{\{(\w+)\}\}/g, (_, name) => parts[name]),
);
