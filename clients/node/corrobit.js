// A Corrobit node in one file, written from the .proto files and docs/protocol.md alone.
import { X509Certificate, randomInt } from "node:crypto";
import { EventEmitter } from "node:events";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const PROTO = fileURLToPath(new URL("../../proto", import.meta.url));
const FILES = ["corrobit/v1/federation.proto", "corrobit/v1/enrolment.proto"];
// Microseconds since 1970 fit a Number until the year 2255.
const LOADING = { includeDirs: [PROTO], longs: Number, defaults: true, oneofs: true };
const { v1 } = grpc.loadPackageDefinition(protoLoader.loadSync(FILES, LOADING)).corrobit;

const { UNAUTHENTICATED, PERMISSION_DENIED, INVALID_ARGUMENT, ALREADY_EXISTS } = grpc.status;
const FINAL = [UNAUTHENTICATED, PERMISSION_DENIED, INVALID_ARGUMENT, ALREADY_EXISTS];
const CHANNEL = {
  "grpc.enable_http_proxy": 0,
  "grpc.use_local_subchannel_pool": 1,
  "grpc.keepalive_time_ms": 10_000,
};
const VALUES = new Map([[null, 0], [0, 1], [1, 2]]);
const MAX_BITS = 4096;
const BATCH_ROWS = 1000;
const MAX_UNACKNOWLEDGED = 10_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
const RENEWAL_RETRY_MS = 60_000;

/**
 * Emits "connected", "result" ({incident, scope, failure, rank, resolved}), "warning" (text), and
 * "error" when dialling again would not help. It keeps nothing on disk but its certificate.
 */
export class Node extends EventEmitter {
  #epoch = randomInt(1, 2 ** 48);
  #sequence = 0;
  #cursor = 0;
  #bits = new Map();
  #pending = [];
  #unacknowledged = [];
  #pause = FIRST_PAUSE_MS;
  #renewAfter = 0;
  #closed = false;
  #welcomed = false;
  #client;
  #stream;
  #timer;

  /** `tls` is the folder with authority.crt, VENDOR.crt and VENDOR.key. */
  constructor({ vendor, node = 1, coordinator, tls = "certs" }) {
    super();
    Object.assign(this, { vendor, node, coordinator, tls });
    this.#dial();
  }

  /** `value` is 1, 0, or null for unknown. `time` is when it happened, in ms as from Date.now(). */
  set(scope, bit, value, time = Date.now()) {
    if (!Number.isInteger(bit) || bit < 0 || bit >= MAX_BITS || !VALUES.has(value)) {
      throw new RangeError(`give a bit from 0 to ${MAX_BITS - 1}, and 1, 0 or null`);
    }
    const row = { scope, bit, value: VALUES.get(value), time: Math.round(time * 1000) };
    this.#bits.set(`${bit} ${scope}`, row);
    if (this.#pending.push(row) === 1) setImmediate(() => this.#flush());
  }

  close() {
    this.#closed = true;
    clearTimeout(this.#timer);
    this.#stream.cancel();
  }

  #dial() {
    const [authority, key, certificate] = ["authority.crt", `${this.vendor}.key`, `${this.vendor}.crt`]
      .map((name) => readFileSync(join(this.tls, name)));
    const credentials = grpc.credentials.createSsl(authority, key, certificate);
    const { validFrom, validTo } = new X509Certificate(certificate);
    this.#renewAfter = (Date.parse(validFrom) + 2 * Date.parse(validTo)) / 3;
    this.#client = new v1.Federation(this.coordinator, credentials, CHANNEL);
    this.#stream = this.#client.connect();
    this.#stream.on("data", (message) => this.#hear(message));
    this.#stream.on("error", () => {}); // "status" follows, and says the same.
    this.#stream.on("status", (status) => this.#ended(status));
    const { vendor, node } = this;
    const time = Date.now() * 1000;
    this.#stream.write({ hello: { vendor, node, epoch: this.#epoch, resultsAfter: this.#cursor, time } });
  }

  #ended({ code, details }) {
    this.#welcomed = false;
    clearTimeout(this.#timer);
    this.#client.close();
    if (this.#closed) return;
    if (FINAL.includes(code)) return void this.emit("error", new Error(details));
    if (code !== grpc.status.CANCELLED) this.emit("warning", `dialling again: ${details}`);
    this.#timer = setTimeout(() => this.#dial(), this.#pause * (0.5 + Math.random() / 2));
    this.#pause = Math.min(this.#pause * 2, LONGEST_PAUSE_MS);
  }

  #hear({ welcome, ack, results }) {
    if (welcome) this.#welcome(welcome);
    if (ack) this.#acknowledge(ack.sequence);
    for (const { message } of ack?.refusals ?? []) this.emit("warning", message);
    for (const { cursor, incident, scope, oneHot, rank, resolved } of results?.results ?? []) {
      const byte = oneHot.findIndex(Boolean);
      const failure = byte * 8 + Math.log2(oneHot[byte]);
      this.emit("result", { incident, scope, failure, rank, resolved });
      this.#cursor = cursor;
    }
  }

  #welcome({ acknowledged, heartbeatMs }) {
    this.#flush();
    this.#acknowledge(acknowledged);
    if (!this.#welcomed) {
      this.#welcomed = true;
      for (const batch of this.#unacknowledged) this.#stream.write({ batch });
      this.emit("connected");
    }
    // A snapshot is never kept: the next Welcome asks for a fresh one.
    const rows = [...this.#bits.values()];
    do {
      const batch = this.#batch(rows.splice(0, BATCH_ROWS));
      this.#stream.write({ batch: { ...batch, snapshot: rows.length ? "SNAPSHOT_PART" : "SNAPSHOT_END" } });
    } while (rows.length);
    clearTimeout(this.#timer);
    this.#timer = setInterval(() => this.#beat(), heartbeatMs);
  }

  #beat() {
    this.#pause = FIRST_PAUSE_MS;
    this.#stream.write({ heartbeat: { time: Date.now() * 1000 } });
    if (Date.now() < this.#renewAfter) return;
    this.#renewAfter = Date.now() + RENEWAL_RETRY_MS;
    const sameChannel = { channelOverride: this.#client.getChannel() };
    new v1.Enrolment(this.coordinator, grpc.credentials.createInsecure(), sameChannel).renew({}, (error, issued) => {
      const path = join(this.tls, `${this.vendor}.crt`);
      try {
        if (error) throw error;
        writeFileSync(`${path}.new`, issued.certificate, { flush: true });
        renameSync(`${path}.new`, path);
        this.#stream.cancel(); // The next stream shows the new certificate.
      } catch ({ message }) {
        this.emit("warning", `the certificate is not renewed: ${message}`);
      }
    });
  }

  #acknowledge(sequence) {
    while (this.#unacknowledged[0]?.sequence <= sequence) this.#unacknowledged.shift();
  }

  #flush() {
    while (this.#pending.length) {
      const batch = this.#batch(this.#pending.splice(0, BATCH_ROWS));
      if (this.#unacknowledged.push(batch) > MAX_UNACKNOWLEDGED) {
        this.#unacknowledged.shift();
        this.emit("warning", "dropped the oldest waiting changes; a snapshot will restate the bits");
      }
      if (this.#welcomed) this.#stream.write({ batch });
    }
  }

  #batch(rows) {
    return {
      sequence: ++this.#sequence,
      scopes: rows.map((row) => row.scope),
      bits: rows.map(({ bit }) => Buffer.alloc((bit >> 3) + 1).fill(1 << (bit & 7), bit >> 3)),
      values: rows.map((row) => row.value),
      times: rows.map((row) => row.time),
    };
  }
}
