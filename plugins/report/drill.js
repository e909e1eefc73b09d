// From connections to actors, owners, packets and one packet. net/profiler/blocks.py gives the layout that is read here.
"use strict";

const LEVELS = ["connection", "actor", "owner", "packet"];
const ARRAYS = {1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: BigUint64Array};
const ROWS_LISTED = 200, BLOCKS_KEPT = 600, BATCH = 32;
const TRANSPORT = 0, FRAMING = 1, WAYS = ["sent", "received"];
const opened = new Map();

async function inflate(script) {
  const {columns, data} = JSON.parse(script.textContent), text = atob(data), packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const bytes = await new Response(new Response(packed).body.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  let at = 0;
  return Object.fromEntries(Object.entries(columns).map(([name, [width, length]]) => {
    const values = new ARRAYS[width](bytes.slice(at, at += width * length));
    return [name, width === 8 ? Float64Array.from(values, Number) : values];
  }));
}

function columnsOf(script) {
  if (!opened.has(script)) {
    if (opened.size >= BLOCKS_KEPT) opened.delete(opened.keys().next().value);
    opened.set(script, inflate(script));
  }
  return opened.get(script);
}

// Calls visit(packet, actor, owner, bits) for each share of each wanted packet.
function walk(trace, columns, wanted, visit) {
  const actors = columns["update.actor"], matrix = columns["update.bits"], counts = columns["packet.updates"];
  const [transport, framing] = [columns["packet.transport"], columns["packet.framing"]];
  for (let packet = 0, first = 0; packet < counts.length; first += counts[packet++]) {
    if (!wanted[packet]) continue;
    if (transport[packet]) visit(packet, 0, TRANSPORT, 8 * transport[packet]);
    if (framing[packet]) visit(packet, 0, FRAMING, framing[packet]);
    for (let update = first; update < first + counts[packet]; update++) {
      for (let cell = update, owner = trace.actors[actors[update]][1]; cell < matrix.length; cell += actors.length, owner++) {
        if (matrix[cell]) visit(packet, actors[update], owner, matrix[cell]);
      }
    }
  }
  columns["part.packet"].forEach((packet, part) =>
    wanted[packet] && visit(packet, columns["part.actor"][part], columns["part.owner"][part], columns["part.bits"][part]));
}

// `path` holds a {key, name} for each level that has been chosen. A key of null takes all.
async function gather(view, stale) {
  const {trace, path, direction} = view, [from, to] = view.range ?? [-Infinity, Infinity];
  const [connection, actor, owner] = [0, 1, 2].map(level => path[level]?.key ?? null);
  const scripts = document.querySelectorAll(`script[data-trace="${DATA.traces.indexOf(trace)}"]`);
  const blocks = trace.spans.flatMap(([start, end], block) => end >= from && start <= to ? [block] : []);
  const nameOf = number => trace.names[number] ?? "(unjoined)", names = new Map();
  const byNumber = new Float64Array(2 * Math.max(trace.actors.length, trace.owners.length));
  let packets = [], count = 0;
  for (const [place, block] of blocks.entries()) {
    if (place % BATCH === 0) blocks.slice(place, place + BATCH).forEach(next => columnsOf(scripts[next]));
    const columns = await columnsOf(scripts[block]), [ways, links, frames] = ["direction", "connection", "frame"].map(name => columns[`packet.${name}`]);
    if (stale()) return null;
    const moments = columns["frame.time"], timeOf = packet => trace.spans[block][0] + moments[frames[packet]] / 1e6;
    const wanted = ways.map((way, packet) => timeOf(packet) >= from && timeOf(packet) <= to
      && (direction === null || way === direction) && (connection === null || nameOf(links[packet]) === connection));
    if (path.length === 0) {
      columns["packet.size"].forEach((bytes, packet) => {
        if (!wanted[packet]) return;
        const name = nameOf(links[packet]);
        if (!names.has(name)) names.set(name, [0, 0]);
        names.get(name)[ways[packet]] += bytes;
      });
      continue;
    }
    const byPacket = new Float64Array(ways.length), level = path.length;
    walk(trace, columns, wanted, (packet, who, what, bits) => {
      if ((actor !== null && who !== actor) || (owner !== null && what !== owner)) return;
      if (level === 3) byPacket[packet] += bits / 8;
      else byNumber[2 * (level === 1 ? who : what) + ways[packet]] += bits / 8;
    });
    if (level < 3) continue;
    byPacket.forEach((bytes, packet) => bytes && ++count && packets.push({
      columns, packet, bytes, time: timeOf(packet), link: nameOf(links[packet]), way: WAYS[ways[packet]],
      size: columns["packet.size"][packet], count: columns["packet.count"][packet], tick: columns["frame.tick"][frames[packet]],
    }));
    packets = (view.largest ? packets.sort((a, b) => b.size - a.size) : packets).slice(0, ROWS_LISTED);
  }
  const numbered = (path.length === 1 ? trace.actors.map(row => row[0]) : trace.owners.map(ownerName))
    .map((name, key) => ({key, name, sent: byNumber[2 * key], received: byNumber[2 * key + 1]}));
  return {packets, count, groups: path.length ? numbered : [...names].map(([name, [sent, received]]) => ({key: name, name, sent, received}))};
}

const ownerName = ([kind, name]) => `${name} (${kind})`;
const exact = bytes => bytes.toLocaleString("en", {maximumFractionDigits: 3});

function groupTable(view, groups, descend) {
  const level = LEVELS[view.path.length], both = group => group.sent + group.received;
  const all = {key: null, name: `All ${level}s`, sent: sum(groups.map(g => g.sent)), received: sum(groups.map(g => g.received))};
  if (!both(all)) return [element("p", {}, "Nothing was sent or received in this range.")];
  const [from, to] = view.range ?? [-Infinity, Infinity], spans = view.trace.spans;
  const seconds = Math.max(Math.min(to, spans.at(-1)[1]) - Math.max(from, spans[0][0]), 1e-3);
  const ranked = groups.filter(both).sort((a, b) => both(b) - both(a));
  const rows = [all, ...ranked.slice(0, ROWS_LISTED)].map(group => Object.assign([
    group.name, exact(group.sent), exact(group.received), `${size(both(group) / seconds)}/s`,
    percent(both(group) / both(all)), element("meter", {value: both(group) / both(all)}),
  ], {open: () => descend(group)}));
  const more = ranked.length > ROWS_LISTED ? [element("p", {}, `The costliest ${ROWS_LISTED} of ${ranked.length}.`)] : [];
  return [table([level === "owner" ? "Property, call or overhead" : `By ${level}`, "Bytes sent", "Bytes received", "Rate", "Share", ""], rows), ...more];
}

function packetTable({packets, count}, descend) {
  const rows = packets.map(row => Object.assign(
    [`${row.time.toFixed(3)} s`, String(row.tick), row.link, row.way, String(row.count), exact(row.size), exact(row.bytes)],
    {open: () => descend({key: row, name: `Packet ${row.way} at ${row.time.toFixed(3)} s`})}));
  return [element("p", {}, `${packets.length} of ${exact(count)} are listed. Narrow the range to see others.`),
    table(["Time", "Tick", "Connection", "Direction", "UDP packets", "Bytes", "Of which chosen"], rows)];
}

function onePacket(trace, {columns, packet}) {
  const rows = [];
  walk(trace, columns, {[packet]: true}, (_, actor, owner, bits) => rows.push([ownerName(trace.owners[owner]), actor ? trace.actors[actor][0] : "", bits]));
  const lines = [["The whole packet", "", sum(rows.map(row => row[2]))], ...rows];
  return [table(["Owner", "Actor", "Bits", "Bytes"], lines.map(([owner, actor, bits]) => [owner, actor, exact(bits), exact(bits / 8)]))];
}

let latestDrill = 0;

async function drill(view) {
  const turn = ++latestDrill, go = path => drill(Object.assign(view, {path})), descend = step => go([...view.path, step]);
  $("drill").ariaBusy = "true";
  $("path").replaceChildren(...[view.trace.node, ...view.path.map(step => step.name)]
    .map((name, depth) => element("button", {onclick: () => go(view.path.slice(0, depth))}, name)));
  const found = view.path.length < LEVELS.length && await gather({...view}, () => turn !== latestDrill);
  if (turn !== latestDrill) return;
  $("drill").replaceChildren(...(!found ? onePacket(view.trace, view.path.at(-1).key)
    : view.path.length === 3 ? packetTable(found, descend) : groupTable(view, found.groups, descend)));
  $("drill").scrollTop = 0;
  $("drill").ariaBusy = "false";
}
