// The peer for p2_p3_replication.py: node colyseus.mjs POSES ACTORS CLIENTS WARM_TICKS
// POSES holds float64 x, y, z, roll, pitch, yaw for each tick and actor. Prints one line of JSON.
import { readFileSync } from "node:fs";
import { Decoder, Encoder, StateView, schema, t } from "@colyseus/schema";

const [actors, clients, warm] = process.argv.slice(3).map(Number);
const poses = new Float64Array(new Uint8Array(readFileSync(process.argv[2])).buffer);
const ticks = poses.length / actors / 6;

const fields = ["x", "y", "z", "roll", "pitch", "yaw"];
const Drone = schema(Object.fromEntries(fields.map((name) => [name, t.float32()])), "Drone");
const State = schema({ drones: t.map(Drone).view() }, "State");

Encoder.BUFFER_SIZE = 16 << 20;
const state = new State();
const encoder = new Encoder(state);
const drones = Array.from({ length: actors }, () => new Drone());
drones.forEach((drone, index) => state.drones.set(String(index), drone));
const views = Array.from({ length: clients }, () => new StateView());
views.forEach((view) => drones.forEach((drone) => view.add(drone)));
const decoder = new Decoder(new State());

const seconds = [];
let bytes = 0;
for (let tick = 0; tick < ticks; tick++) {
  const began = process.cpuUsage();
  let at = tick * actors * 6;
  for (const drone of drones) {
    drone.x = poses[at++];
    drone.y = poses[at++];
    drone.z = poses[at++];
    drone.roll = poses[at++];
    drone.pitch = poses[at++];
    drone.yaw = poses[at++];
  }
  const iterator = { offset: 0 };
  encoder.encode(iterator);
  const shared = iterator.offset;
  let patch;
  for (const view of views) patch = encoder.encodeView(view, shared, iterator);
  encoder.discardChanges();
  const used = process.cpuUsage(began);
  decoder.decode(patch);
  if (tick >= warm) {
    seconds.push((used.user + used.system) / 1e6);
    bytes += patch.length;
  }
}
if (decoder.state.drones.get("0").x !== Math.fround(drones[0].x)) throw new Error("the replica is wrong");
console.log(JSON.stringify({ seconds, bytes }));
