// Runs the Khronos validator on a GLB file, and exits 1 on any error or warning: node validate_gltf.mjs FILE
import { readFile } from "node:fs/promises";
import validator from "gltf-validator";

const WARNING = 1; // Severities count down to 0, an error.

const report = await validator.validateBytes(new Uint8Array(await readFile(process.argv[2])), { maxIssues: 0 });
const faults = report.issues.messages.filter((message) => message.severity <= WARNING);
for (const fault of faults.slice(0, 20)) {
  console.error(`${fault.code} at ${fault.pointer ?? fault.offset}: ${fault.message}`);
}
process.exitCode = faults.length > 0 ? 1 : 0;
