// Writes trace.dat files, in any of the forms that trace-cmd does.
//
//   const dat = new TraceDat({ version: 7, packing: "zlib", bigEndian: true, longBytes: 4 });
//   dat.add({ cpu, ns, tid, name: "sched_waking", comm: "job", pid: 51 });     in order of time
//   dat.option(7, "1000");
//   writeFileSync(path, dat.bytes());
//
// A field called "name" is given as `queue`.
// An event may also have `buffer` (an instance's name), `flags`, and `lost`, the count of those lost before it.
import { execFileSync } from "node:child_process";
import { deflateSync } from "node:zlib";

const PAGE_BYTES = 4096;
const CHUNK_BYTES = 10 * PAGE_BYTES;
const FENCE = "text driver, text timeline, u32 context, u32 seqno";
const JOB = "text name, text dev, u64 fence_context, u64 fence_seqno";
const I915 = "u32 dev, u64 ctx, u16 class, u16 instance, u32 seqno";
const FIELDS = {
  print: "long ip, rest buf",
  sched_switch:
    "comm prev_comm, int prev_pid, int prev_prio, long prev_state, comm next_comm, int next_pid, int next_prio",
  sched_waking: "comm comm, int pid, int prio, int target_cpu",
  drm_vblank_event: "int crtc, u32 seq, u64 time, u8 high_prec",
  dma_fence_signaled: FENCE,
  drm_sched_job: "pointer fence, text name",
  drm_run_job: "pointer fence, text name",
  drm_sched_process_job: "pointer fence",
  drm_sched_job_queue: JOB,
  drm_sched_job_run: JOB,
  drm_sched_job_done: "u64 fence_context, u64 fence_seqno",
  i915_request_add: I915,
  msm_gpu_submit_flush: "u32 id, u32 ringid",
  msm_gpu_submit_retired: "u32 id, u32 ringid, u64 elapsed",
  thermal_trip: "text zone, int degrees, pointer owner",
};

const label = (text) => Buffer.from(`${text}\0`);
const join = (...parts) => Buffer.concat(parts.flat(Number.POSITIVE_INFINITY));
const roundUp = (size, unit) => Math.ceil(size / unit) * unit;
const line = (declared, offset, size, signed = 0) =>
  `\tfield:${declared};\toffset:${offset};\tsize:${size};\tsigned:${signed};\n`;

function layOut(list, longBytes) {
  const types = {
    u8: ["bool @", 1, "%u"],
    u16: ["u16 @", 2, "%u"],
    u32: ["u32 @", 4, "%u"],
    int: ["int @", 4, "%d"],
    u64: ["u64 @", 8, "%llu"],
    long: ["long @", longBytes, "%ld"],
    pointer: ["struct thing * @", longBytes, "%p"],
    comm: ["char @[16]", 16, "%s"],
    text: ["__data_loc char[] @", 4, "%s"],
    rest: ["char @[]", 0, "%s"],
  };
  let end = 8;
  const fields = list.split(", ").map((field) => {
    const [type, name] = field.split(" ");
    const [declared, size, shown] = types[type];
    end += size;
    return { type, name, declared: declared.replace("@", name), size, shown, offset: end - size };
  });
  return { fields, end };
}

export class TraceDat {
  #buffers = new Map([["", new Map()]]);
  #options = [];
  /** The text of a latency tracer, in place of events. */
  latency = null;
  comms = "";

  constructor({ version = 6, packing = "none", bigEndian, longBytes = 8, cpus = 2, clock } = {}) {
    Object.assign(this, { version, packing, bigEndian, longBytes, cpus, clock: clock ?? "local" });
    const layouts = Object.entries(FIELDS).map(([name, list], i) => [
      name,
      { id: 5 + i, ...layOut(list, longBytes) },
    ]);
    this.layouts = Object.fromEntries(layouts);
  }

  #store(bytes, offset, value, size) {
    const order = this.bigEndian ? "BE" : "LE";
    if (size === 8) bytes[`writeBigUInt64${order}`](BigInt.asUintN(64, BigInt(value)), offset);
    else bytes[`writeUInt${order}`](Number(value) >>> 0, offset, size);
  }

  number(value, size) {
    const bytes = Buffer.alloc(size);
    this.#store(bytes, 0, value, size);
    return bytes;
  }

  #block(data, width) {
    return join(this.number(Buffer.byteLength(data), width), Buffer.from(data));
  }

  option(id, data) {
    this.#options.push(this.#option(id, typeof data === "string" ? label(data) : data));
  }

  #option(id, ...data) {
    return join(this.number(id, 2), this.#block(join(data), 4));
  }

  #record(event) {
    const { id, fields, end } = this.layouts[event.name];
    const values = { ...event, name: event.queue };
    const bytes = Buffer.allocUnsafe(256).fill(0);
    let size = end;
    this.#store(bytes, 0, id, 2);
    bytes[2] = event.flags ?? 0;
    this.#store(bytes, 4, event.tid ?? 0, 4);
    for (const field of fields) {
      const value = values[field.name];
      if (field.type === "comm") {
        bytes.write(value ?? "", field.offset, 16);
      } else if (field.type === "text" || field.type === "rest") {
        const length = bytes.write(value ?? "", size) + 1;
        if (field.size) this.#store(bytes, field.offset, (length << 16) | size, 4);
        size += length;
      } else {
        this.#store(bytes, field.offset, value ?? 0, field.size);
      }
    }
    return bytes.subarray(0, roundUp(size, 4));
  }

  add(event) {
    const { buffer = "", cpu = 0, ns, lost } = event;
    if (!this.#buffers.has(buffer)) this.#buffers.set(buffer, new Map());
    const cpus = this.#buffers.get(buffer);
    if (!cpus.has(cpu)) cpus.set(cpu, []);
    const pages = cpus.get(cpu);
    const record = this.#record(event);
    const start = 8 + this.longBytes;
    let page = pages.at(-1);
    if (!page || lost || page.at + record.length + 16 > PAGE_BYTES || ns - page.ns >= 2 ** 27) {
      page = { bytes: Buffer.alloc(PAGE_BYTES), at: start, ns, lost };
      this.#store(page.bytes, 0, ns, 8);
      pages.push(page);
    }
    const [type, delta] = [record.length > 112 ? 0 : record.length / 4, ns - page.ns];
    this.#store(
      page.bytes,
      page.at,
      this.bigEndian ? (type << 27) | delta : (delta << 5) | type,
      4,
    );
    if (!type) this.#store(page.bytes, page.at + 4, record.length + 4, 4);
    page.at += type ? 4 : 8;
    page.at += record.copy(page.bytes, page.at);
    page.ns = ns;
    this.#store(page.bytes, 8, page.at - start + (page.lost ? 3 * 2 ** 30 : 0), this.longBytes);
    if (page.lost) this.#store(page.bytes, page.at, page.lost, this.longBytes);
  }

  #format(name) {
    const { id, fields } = this.layouts[name];
    const common = [
      line("unsigned short common_type", 0, 2),
      line("unsigned char common_flags", 2, 1),
      line("unsigned char common_preempt_count", 3, 1),
      line("int common_pid", 4, 4, 1),
    ].join("");
    const own = fields.map((f) => line(f.declared, f.offset, f.size, Number(f.type === "int")));
    const shown = fields.map((f) => `${f.name}=${f.shown}`).join(" ");
    const values = fields.map((f) =>
      f.type === "text" ? `__get_str(${f.name})` : `REC->${f.name}`,
    );
    const print =
      name === "print" ? '"%ps: %s", (void *)REC->ip, REC->buf' : `"${shown}", ${values}`;
    const text = `name: ${name}\nID: ${id}\nformat:\n${common}\n${own.join("")}\nprint fmt: ${print}\n`;
    return this.#block(text, 8);
  }

  #parts() {
    const start = 8 + this.longBytes;
    const page = [
      line(" u64 timestamp", 0, 8),
      line(" local_t commit", 8, this.longBytes, 1),
      line(" int overwrite", 8, 1, 1),
      line(" char data", start, PAGE_BYTES - start),
    ].join("");
    const [print, ...others] = Object.keys(FIELDS).map((name) => this.#format(name));
    return [
      join(label("header_page"), this.#block(page, 8), label("header_event"), this.#block("\n", 8)),
      join(this.number(1, 4), print),
      join(this.number(1, 4), label("sched"), this.number(others.length, 4), others),
      this.#block("", 4),
      this.#block("", 4),
      this.#block(this.comms, 8),
    ];
  }

  #pack(bytes) {
    const packed =
      this.packing === "zlib"
        ? deflateSync(bytes)
        : execFileSync("zstd", ["-qc", `--stream-size=${bytes.length}`], { input: bytes });
    return join(this.number(packed.length, 4), this.number(bytes.length, 4), packed);
  }

  #chunks(bytes) {
    if (this.packing === "none") return bytes;
    const chunks = [];
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
      chunks.push(this.#pack(bytes.subarray(at, at + CHUNK_BYTES)));
    }
    return join(this.number(chunks.length, 4), chunks);
  }

  #sectionHeader(id, size, isPacked = this.packing !== "none") {
    const words = [this.number(id, 2), this.number(Number(isPacked), 2), this.number(0, 4)];
    return join(words, this.number(size, 8));
  }

  /** Each CPU's [offset, size], with its bytes added to `out` at the start of a page. */
  #putCpus(out, cpus) {
    return Array.from({ length: this.cpus }, (_, cpu) => {
      const pages = (cpus.get(cpu) ?? []).map((page) => page.bytes);
      const bytes = pages.length ? this.#chunks(Buffer.concat(pages)) : join();
      out.put(Buffer.alloc(roundUp(out.size, PAGE_BYTES) - out.size));
      return [out.put(bytes), bytes.length].map((value) => this.number(value, 8));
    });
  }

  #putVersion6(out) {
    const names = [...this.#buffers.keys()];
    const links = names.map((name) => this.#option(3, Buffer.alloc(8), label(name)));
    out.put(join(this.#parts(), this.number(this.cpus, 4), label("options  "), this.#options));
    for (const link of links.slice(1)) out.put(link);
    out.put(join(this.#option(4), this.number(0, 2)));
    if (this.latency) return void out.put(join(label("latency  "), Buffer.from(this.latency)));
    for (const [i, name] of names.entries()) {
      this.#store(links[i], 6, out.put(label("flyrecord")), 8);
      const table = Buffer.alloc(16 * this.cpus);
      out.put(table);
      out.put(this.#block(`[${this.clock}]\n`, 8));
      join(this.#putCpus(out, this.#buffers.get(name))).copy(table);
    }
  }

  #putVersion7(out) {
    const link = Buffer.alloc(8);
    out.put(join(label(this.packing), label("1.0")));
    out.put(link);
    const options = this.#parts().map((part, i) => {
      const body = this.packing === "none" ? part : this.#pack(part);
      const offset = out.put(join(this.#sectionHeader(16 + i, body.length), body));
      return this.#option(16 + i, this.number(offset, 8));
    });
    for (const [name, cpus] of this.#buffers) {
      const text = this.latency && this.#chunks(Buffer.from(this.latency));
      const id = text ? 22 : 3;
      const offset = this.number(out.put(this.#sectionHeader(id, text?.length ?? 0)), 8);
      if (text) out.put(text);
      const used = (text ? [] : this.#putCpus(out, cpus))
        .map((place, cpu) => [this.number(cpu, 4), place])
        .filter((_, cpu) => cpus.has(cpu));
      const table = text ? [] : [this.number(PAGE_BYTES, 4), this.number(used.length, 4), used];
      options.push(this.#option(id, offset, label(name), label(this.clock), table));
    }
    const count = this.#option(8, this.number(this.cpus, 4));
    const body = join(this.#options, count, options, this.#option(0, Buffer.alloc(8)));
    this.#store(link, 0, out.put(join(this.#sectionHeader(0, body.length, false), body)), 8);
  }

  bytes() {
    const out = {
      parts: [],
      size: 0,
      put(bytes) {
        this.parts.push(bytes);
        this.size += bytes.length;
        return this.size - bytes.length;
      },
    };
    const kinds = Buffer.from([this.bigEndian ? 1 : 0, this.longBytes]);
    out.put(join(label(`\x17\x08\x44tracing${this.version}`), kinds, this.number(PAGE_BYTES, 4)));
    if (this.version === 7) this.#putVersion7(out);
    else this.#putVersion6(out);
    return Buffer.concat(out.parts);
  }
}

/**
 * A game and a worker that take turns on each CPU, with a marker and a wake-up in every turn.
 * Gives the time after the last event.
 */
export function addTurns(dat, turns, { startNs = 5e9, buffer } = {}) {
  let ns = startNs;
  for (let turn = 0; turn < turns; turn++) {
    const cpu = turn % dat.cpus;
    const [game, job] = [50 + 2 * cpu, 51 + 2 * cpu];
    const add = (tid, fields) => {
      dat.add({ buffer, cpu, ns, tid, ...fields });
      ns += 1000 + ((turn * 7919) % 5000);
    };
    const change = (from, fromName, to, toName, state) =>
      add(from, {
        name: "sched_switch",
        ...{ prev_comm: fromName, prev_pid: from, prev_prio: 120, prev_state: state },
        ...{ next_comm: toName, next_pid: to, next_prio: 110 },
      });
    change(job, "job", game, "game", 2);
    add(game, { name: "print", buf: `B|50|Step ${turn % 20}\n` });
    add(game, { name: "sched_waking", comm: "job", pid: job, flags: turn % 3 ? 0 : 8 });
    add(game, { name: "print", buf: "E|50\n" });
    change(game, "game", job, "job", 1);
  }
  return ns;
}
