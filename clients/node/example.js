// Usage: node example.js VENDOR HOST:PORT CERTS [NODE]
// Reads lines such as "s01~s02 0 1" (scope, bit, and 1, 0 or ?), and prints each result as JSON.
import { createInterface } from "node:readline";
import { Node } from "./corrobit.js";

// Private to the vendor, by failure id.
const MEANINGS = {
  0: "No known failure",
  1: "Fibre cut: run an OTDR trace",
  2: "A site is on battery",
  3: "A site has lost power",
};

const [vendor, coordinator, tls, number = 1] = process.argv.slice(2);
if (!tls) {
  console.error("usage: node example.js VENDOR HOST:PORT CERTS [NODE]");
  process.exit(2);
}
const node = new Node({ vendor, node: Number(number), coordinator, tls });
node.on("connected", () => console.error(`connected to ${coordinator}`));
node.on("warning", (text) => console.error(text));
node.on("result", (result) => console.log(JSON.stringify({ ...result, meaning: MEANINGS[result.failure] })));
node.on("error", ({ message }) => {
  console.error(`error: ${message}`);
  process.exit(1);
});

for await (const line of createInterface({ input: process.stdin })) {
  const [scope, bit, value] = line.trim().split(/\s+/);
  try {
    if (scope) node.set(scope, Number(bit), value === "?" ? null : Number(value));
  } catch ({ message }) {
    console.error(`left out "${line}": ${message}`);
  }
}
