// Networks that can be made to fail. All end with the test.
//
//   const [a, b] = await startHosts(t)   two network namespaces joined by a veth pair; each has
//                                        `ip`, a `prefix` that runs a command there, and
//                                        setLink("down" or "up")
//   const relay = await startRelay(t, server)    a TCP relay on loopback
//     relay.address     the server's agent address, through the relay
//     relay.hold()      swallows what the present connections send, either way
//     relay.cut()       closes them
//     relay.strand()    closes only their agent's end, and leaves the server's half open
//     relay.refusing    while true, new connections are closed at once
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { cleanUp } from "./cleanup.js";
import { runOk, start } from "./processes.js";
import { readAddress, showAddress } from "./server.js";

async function startHost(t, ip) {
  const holder = start(t, ["unshare", "-n", "sh", "-c", "echo ready; exec cat"]);
  await holder.printed(/ready/);
  const prefix = ["nsenter", "-n", "-t", holder.pid];
  const configure = (line) => runOk([...prefix, "ip", ...line.split(" ")]);
  const setLink = (state) => configure(`link set wire ${state}`);
  return { ip, prefix, pid: holder.pid, configure, setLink };
}

export async function startHosts(t) {
  const hosts = [await startHost(t, "192.0.2.1"), await startHost(t, "192.0.2.2")];
  await hosts[0].configure(`link add name wire type veth peer name wire netns ${hosts[1].pid}`);
  for (const host of hosts) {
    await host.configure("link set lo up");
    await host.configure(`address add ${host.ip}/24 dev wire`);
    await host.setLink("up");
  }
  return hosts;
}

export async function startRelay(t, server) {
  const pairs = [];
  const relay = {
    refusing: false,
    swallowedBytes: 0,
    hold() {
      for (const pair of pairs) pair.held = true;
    },
    strand() {
      for (const pair of pairs) {
        pair.held = pair.stranded = true;
        pair.near.destroy();
      }
    },
    cut() {
      for (const { near, far } of pairs.splice(0)) {
        near.destroy();
        far.destroy();
      }
    },
  };
  const forward = (pair, from, to) => {
    from.on("error", () => {});
    from.on("close", () => pair.stranded || to.destroy());
    from.on("data", (bytes) => {
      if (pair.held) relay.swallowedBytes += bytes.length;
      else to.write(bytes);
    });
  };
  const listener = createServer((near) => {
    if (relay.refusing) return near.destroy();
    const pair = { near, far: connect(server.port, "127.0.0.1") };
    forward(pair, pair.near, pair.far);
    forward(pair, pair.far, pair.near);
    pairs.push(pair);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  cleanUp(t, () => {
    listener.close();
    relay.cut();
  });
  const { port } = listener.address();
  relay.address = showAddress({ ...readAddress(server.agentAddress), port });
  return relay;
}
