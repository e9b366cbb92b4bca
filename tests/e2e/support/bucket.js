// A real S3 server, SeaweedFS, on loopback. All of these end with the test.
//
//   if (!needs(t, WEED)) return;
//   const storage = await startStorage(t)     storage.kill(), await storage.start()
//   const bucket = await storage.bucket(name)
//     await bucket.serve(t, options)          a server that uses it; options as in server.js, and
//                                             `endpoint` and `cache`
//     await bucket.get(key)                   its bytes, or undefined; put(key, bytes), remove(key)
//   const gate = await startGate(t, storage)  an HTTP relay in front of it; a third argument,
//                                             {key, cert}, makes it HTTPS
//     gate.endpoint, gate.log                 the log has "METHOD URL" of each request
//     gate.meddle = (request) => ...          may give {status}, {hang}, or {body, answer}, two
//                                             functions that change the request's body and the
//                                             answer's headers
//   await metric(server, name)                of framewake_bucket_NAME
import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { createServer as createListener } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { cleanUp } from "./cleanup.js";
import { tempDir } from "./paths.js";
import { Process } from "./processes.js";
import { startServer } from "./server.js";

const cache = process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
export const WEED = join(cache, "framewake/seaweedfs/bin/weed");
export const CREDENTIALS = {
  AWS_ACCESS_KEY_ID: "framewake-test",
  AWS_SECRET_ACCESS_KEY: "a/secret+of:the=tests",
  AWS_SESSION_TOKEN: undefined,
  AWS_REGION: undefined,
  AWS_DEFAULT_REGION: undefined,
  AWS_ENDPOINT_URL: undefined,
  AWS_ENDPOINT_URL_S3: undefined,
};
const PREFIX = "lab/team=1";
const PARTS = ["master", "volume", "filer", "s3"];

/** Below the range that the system hands out, so that no connection takes one meanwhile. */
async function freePorts(count) {
  const listeners = [];
  for (let port = 10000 + Math.floor(Math.random() * 20000); listeners.length < count; port++) {
    const listener = createListener().listen(port, "127.0.0.1");
    await once(listener, "listening").then(
      () => listeners.push(listener),
      () => {},
    );
  }
  const ports = listeners.map((listener) => listener.address().port);
  await Promise.all(listeners.map((listener) => once(listener.close(), "close")));
  return ports;
}

function ask(port, method, path, body) {
  return new Promise((resolve, reject) => {
    request({ host: "127.0.0.1", port, method, path, agent: false }, (response) =>
      response
        .toArray()
        .then((pieces) => resolve({ status: response.statusCode, body: Buffer.concat(pieces) }))
        .catch(reject),
    )
      .on("error", reject)
      .end(body);
  });
}

function weedCommand(directory, ports) {
  const { AWS_ACCESS_KEY_ID: accessKey, AWS_SECRET_ACCESS_KEY: secretKey } = CREDENTIALS;
  const identities = [
    { name: "tests", credentials: [{ accessKey, secretKey }], actions: ["Admin"] },
  ];
  writeFileSync(join(directory, "s3.json"), JSON.stringify({ identities }));
  return [
    ...[WEED, `-logdir=${directory}`, "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"],
    ...[`-dir=${directory}`, `-s3.config=${directory}/s3.json`, "-s3.port.iceberg=0"],
    ...[
      "-master.telemetry=false",
      "-master.peers=none",
      "-master.electionTimeout=100ms",
      "-master.heartbeatInterval=20ms",
    ],
    ...["-volume.max=500", "-master.volumeSizeLimitMB=1024"],
    ...["filer", "s3"].map((part) => `-${part}.localSocket=${directory}/${part}.sock`),
    ...PARTS.flatMap((part, i) => [
      `-${part}.port=${ports[i]}`,
      `-${part}.port.grpc=${ports[PARTS.length + i]}`,
    ]),
  ];
}

export async function startStorage(t) {
  const directory = tempDir(t);
  const ports = await freePorts(2 * PARTS.length);
  const [, , filer, s3] = ports;
  const statusOf = async (...question) => (await ask(...question).catch(() => ({}))).status;
  const storage = {
    port: s3,
    endpoint: `http://127.0.0.1:${s3}`,
    async start() {
      storage.process = new Process(weedCommand(directory, ports), { cwd: directory });
      await storage.process.until(
        "SeaweedFS to take a write",
        async () =>
          (await statusOf(s3, "GET", "/")) &&
          (await statusOf(filer, "PUT", "/ready", "ready")) === 201,
      );
    },
    kill: () => storage.process.stop("SIGKILL"),
    // Through the filer, which asks for no signature.
    async bucket(name) {
      assert.equal((await ask(filer, "POST", `/buckets/${name}/`)).status, 201);
      const path = (key) => `/buckets/${name}/${PREFIX}/${key}`;
      const store = `s3://${name}/${PREFIX}`;
      return {
        store,
        serve: (
          scope,
          { endpoint = storage.endpoint, cache = "1G", flags = [], ...options } = {},
        ) =>
          startServer(scope, {
            ...options,
            flags: ["--store", store, "--s3-endpoint", endpoint, "--cache-size", cache, ...flags],
            env: { ...CREDENTIALS, ...options.env },
          }),
        async get(key) {
          const { status, body } = await ask(filer, "GET", path(key));
          return status === 200 ? body : undefined;
        },
        put: (key, bytes) => ask(filer, "PUT", path(key), bytes),
        remove: (key) => ask(filer, "DELETE", `${path(key)}?recursive=true`),
      };
    },
  };
  cleanUp(t, storage.kill);
  await storage.start();
  return storage;
}

export async function startGate(t, storage, tls) {
  const gate = { log: [], meddle: () => {} };
  const pass = async (incoming, outgoing) => {
    const { method, url: path, headers } = incoming;
    const sent = Buffer.concat(await incoming.toArray());
    gate.log.push(`${method} ${path}`);
    const { status, hang, body = (bytes) => bytes, answer } = (await gate.meddle(incoming)) ?? {};
    if (hang) return;
    if (status) return outgoing.writeHead(status, { location: gate.redirect ?? "/" }).end();
    const onward = request({ host: "127.0.0.1", port: storage.port, method, path, headers });
    const [response] = await once(onward.end(body(sent)), "response");
    answer?.(response.headers);
    response.on("error", () => outgoing.destroy());
    response.pipe(outgoing.writeHead(response.statusCode, response.headers));
  };
  const relay = (tls ? createTlsServer : createServer)({ ...tls }, (incoming, outgoing) =>
    pass(incoming, outgoing).catch(() => outgoing.destroy()),
  );
  await once(relay.listen(0, "127.0.0.1"), "listening");
  cleanUp(t, () => {
    relay.close();
    relay.closeAllConnections();
  });
  gate.endpoint = `${tls ? "https" : "http"}://127.0.0.1:${relay.address().port}`;
  return gate;
}

export async function metric(server, name) {
  const { body } = await server.api("GET", "/metrics");
  return Number(new RegExp(`^framewake_bucket_${name} (\\d+)$`, "m").exec(body)[1]);
}
