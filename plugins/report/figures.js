// The main paper's figures 11 to 15, and the links' health. Each function draws one, for a trace.
"use strict";

const TIME = "Session time (s)";
const totals = (trace, way) => trace.time.map((_, i) => sum(Object.values(trace.rates).map(rates => rates[way][i])));
const sameSession = trace => DATA.traces.filter(other => other === trace || (trace.session && other.session === trace.session));

function timeline(trace, range) {
  const areas = Object.keys(DATA.kinds).flatMap((kind, index) => trace.rates[kind].flat().some(Boolean) ? [0, 1].map(way => ({
    x: trace.time, y: trace.rates[kind][way].map(rate => rate / 1000), yaxis: way ? "y2" : "y", stackgroup: `way ${way}`,
    name: DATA.kinds[kind], legendgroup: kind, showlegend: !way, line: {width: 0, color: colour(index)},
    fillcolor: colour(index), hovertemplate: "%{y:.2f} KB/s",
  })) : []);
  return plot("timeline", areas, {
    height: 400, hovermode: "x unified", xaxis: axis(TIME, {anchor: "y2", ...(range ? {range: [...range]} : {autorange: true})}),
    yaxis: axis("Sent (KB/s)", {domain: [0.42, 1], fixedrange: true}),
    yaxis2: axis("Received (KB/s)", {domain: [0, 0.36], fixedrange: true}),
  });
}

function merged(trace) {
  const group = sameSession(trace), host = group.find(other => other.host);
  if ($("merged").hidden = group.length < 2) return;
  const rows = group.flatMap(client => {
    const there = host?.connections.find(row => row.name === client.node);
    const here = client.connections.find(row => row.name === "host");
    return client.host || !there || !here ? []
      : [[client.node, ...[there.bytes_sent, here.bytes_received, here.bytes_sent, there.bytes_received].map(n => n.toLocaleString())]];
  });
  $("delivery").replaceChildren(table(["Bytes", "Host sent", "Client received", "Client sent", "Host received"], rows));
  return plot("machines", group.flatMap((other, index) => [0, 1].map(way => ({
    x: other.time, y: totals(other, way).map(rate => rate / 1000), name: label(other.node), legendgroup: `${index}`,
    showlegend: !way, mode: "lines", line: {color: colour(index), dash: way ? "dot" : "solid", width: 1.5},
  }))), {xaxis: axis(TIME), yaxis: axis("KB/s", {rangemode: "tozero"})});
}

function links(trace) {
  const titles = ["Round trip (ms)", "Loss (%)", "Budget use (%)", "Deferred"], layout = {height: 600, xaxis: axis(TIME, {anchor: "y4"})};
  titles.forEach((title, row) => layout[`yaxis${row ? row + 1 : ""}`] =
    axis(title, {domain: [0.78 - 0.26 * row, 1 - 0.26 * row].map(y => Math.max(y, 0)), rangemode: "nonnegative", autorangeoptions: {include: [0, 1]}}));
  return plot("links", Object.entries(trace.links).slice(0, 32).flatMap(([name, rows], index) => titles.map((_, row) => ({
    x: rows.map(cells => cells[0]), y: rows.map(cells => cells[row + 1]), yaxis: `y${row ? row + 1 : ""}`, mode: "lines",
    name: label(name), legendgroup: `${index}`, showlegend: !row, line: {color: colour(index), width: 1},
  }))), layout);
}

function frequency(trace) {
  $("drawn").textContent = `${trace.drawn.length} of ${trace.streamed} actors are shown, from the fewest bytes to the most.`;
  const places = trace.drawn.map((_, index) => index);
  return plot("frequency", Object.entries(trace.frequencies).map(([name, boxes], index) => ({
    type: "box", name, x: places, marker: {color: colour(index)}, line: {width: 1.3},
    ...Object.fromEntries(["lowerfence", "q1", "median", "q3", "upperfence"].map((key, i) => [key, boxes.map(box => box[i])])),
  })), {
    height: 380, boxmode: "group", xaxis: axis("", {tickvals: places, ticktext: trace.drawn.map(label)}),
    yaxis: axis("Updates a second", {rangemode: "tozero"}),
  });
}

function ridges(trace) {
  const rows = trace.times.map((counts, index) => ({counts, name: trace.drawn[index]})).filter(row => row.counts.some(Boolean));
  const used = trace.edges.map((_, bin) => rows.some(({counts}) => counts[bin] > Math.max(...counts) / 50));
  const [first, end] = [Math.max(used.indexOf(true) - 3, 0), used.lastIndexOf(true) + 4];
  const shapes = rows.map(({counts, name}, index) => {
    const smooth = counts.map((count, bin) => (counts[bin - 1] ?? 0) + 2 * count + (counts[bin + 1] ?? 0)).slice(first, end);
    const x = smooth.map((_, bin) => Math.sqrt(trace.edges[first + bin] * trace.edges[first + bin + 1])), top = Math.max(...smooth, 1);
    const hue = 215 - 190 * index / rows.length;
    return {
      x: [x[0], ...x, x.at(-1)], y: [0, ...smooth, 0].map(count => index + 1.7 * count / top), name: label(name), mode: "lines",
      fill: "toself", fillcolor: `hsla(${hue}, 65%, 58%, 0.7)`, line: {color: `hsl(${hue}, 65%, 42%)`, width: 1}, hoverinfo: "name",
    };
  });
  return plot("ridges", shapes.reverse(), {
    height: 180 + 18 * rows.length, showlegend: false, xaxis: axis("Milliseconds in a frame", {type: "log", dtick: "D2", tickformat: "~g"}),
    yaxis: axis("", {tickvals: rows.map((_, index) => index), ticktext: rows.map(row => label(row.name))}),
  });
}

function frames({fit}) {
  $("line").textContent = !fit ? "Too few frames of play to fit a line." :
    `y = ${digits(fit.intercept / 1000)} + ${digits(fit.slope)} x, with R² = ${fit.r2.toFixed(2)}. The paper has 0.0096 + 2.13 x.`;
  const kilo = values => values.map(value => value / 1000), ends = fit && [Math.min(...fit.x), Math.max(...fit.x)];
  return plot("frames", !fit ? [] : [
    {x: kilo(fit.x), y: kilo(fit.y), mode: "markers", name: "frame", marker: {size: 4, opacity: 0.45, color: colour(0)}},
    {x: kilo(ends), y: kilo(ends.map(x => fit.intercept + fit.slope * x)), mode: "lines", name: "fit", line: {color: colour(1)}},
  ], {showlegend: false, xaxis: axis("Properties sent (KB)"), yaxis: axis("Frame sent (KB)")});
}

function share(trace) {
  return plot("share", ["sent", "received"].map((name, way) => ({
    x: trace.time, y: totals(trace, way).map((total, i) => total ? 100 * trace.rates.property[way][i] / total : null),
    name, mode: "lines", line: {color: colour(way), width: 1.5},
  })), {xaxis: axis(TIME), yaxis: axis("%", {range: [0, 100]})});
}

function chord(trace) {
  const group = sameSession(trace), host = group.find(other => other.host);
  const flows = (host ? host.connections.map(row => [row.name, row.bytes_sent, row.bytes_received])
    : group.map(client => [client.node, ...["bytes_received", "bytes_sent"].map(key => sum(client.connections.map(row => row[key])))]));
  const shape = (tag, attributes, ...children) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    Object.entries(attributes).forEach(([key, value]) => node.setAttribute(key, value));
    node.append(...children);
    return node;
  };
  const at = (angle, radius) => [radius * Math.sin(angle), -radius * Math.cos(angle)];
  const arc = (from, to, radius) => `${at(from, radius)} A${radius},${radius} 0 ${+(to - from > Math.PI)} 1 ${at(to, radius)}`;
  const rim = (from, to, text, stroke) => {
    const middle = (from + to) / 2, left = middle > Math.PI, turn = middle * 180 / Math.PI - 90;
    const place = {transform: `rotate(${turn}) translate(220) rotate(${left ? 180 : 0})`, "text-anchor": left ? "end" : "start", dy: 4};
    return [shape("path", {d: `M${arc(from, to, 207)}`, fill: "none", stroke, "stroke-width": 12}),
      ...(to - from + gap > 0.052 ? [shape("text", place, text)] : [])];
  };
  const gap = Math.min(0.03, 0.8 / flows.length), down = sum(flows.map(flow => flow[1]));
  const radians = (2 * Math.PI - gap * (flows.length + 1)) / Math.max(down + sum(flows.map(flow => flow[2])), 1);
  let atHost = 1.5 * Math.PI - down * radians / 2, atClient = atHost - gap;
  const parts = rim(atHost, atHost + down * radians, `host, ${size(down)}`, colour(7));
  flows.forEach(([name, sent, received], index) => {
    const [a, b, c, d] = [atHost, atHost += sent * radians, atClient - received * radians, atClient], wrap = c + d < 0 ? 2 * Math.PI : 0;
    const fill = `hsl(${210 + 360 * index / flows.length}, 60%, 56%)`;
    atClient = c - gap;
    parts.push(...rim(c + wrap, d + wrap, `${name}, ${size(received)}`, fill),
      shape("path", {class: "ribbon", fill, d: `M${arc(a, b, 199)} Q0,0 ${arc(c, d, 199)} Q0,0 ${at(a, 199)}`},
        shape("title", {}, `${name}: ${size(sent)} from the host, ${size(received)} to it`)));
  });
  $("chord").replaceChildren(shape("svg", {viewBox: "-400 -340 800 680", role: "img"}, ...parts));
}

function surface() {
  const scale = DATA.scale, column = (rows, index) => rows.map(row => row[index]);
  $("equation").textContent = scale.needs ? `The surface of equation 10 needs ${scale.needs}. "digital-battle experiments" makes such a set.`
    : `Equation 10: the host sends S = a n D − b n + c D + d KB/s to n clients, with D properties. It misses the runs by ${percent(scale.scatter)} RMS. `
    + "Equation 7 bounds S by (n − 1) D / Ts, with each streamed number as four bytes on every tick, and no headers. Drag to turn.";
  if ($("scale").hidden = Boolean(scale.needs)) return;
  $("coefficients").replaceChildren(table(["Coefficient", "KB/s", "Standard error", "Paper"],
    scale.coefficients.map(row => [row.name, digits(row.value, 4), digits(row.error, 2), String(row.paper)])));
  $("runs").replaceChildren(table(["Clients", "Properties", "Mean KB/s", "Equation 7"], scale.runs.map(run => run.map(value => digits(value)))));
  const sheet = (name, z, color, opacity) => ({type: "surface", name, x: scale.clients, y: scale.properties, z, opacity,
    colorscale: [[0, color], [1, color]], showscale: false, showlegend: true});
  const dots = (name, rows, color, size) => ({type: "scatter3d", mode: "markers", name, x: column(rows, 0), y: column(rows, 1), z: column(rows, 2), marker: {color, size}});
  const edge = (title, more) => ({title: {text: title}, gridcolor: "#8d8d9b", showbackground: false, ...more});
  return plot("surface", [
    sheet("equation 10", scale.surface, "#6db3f2", 0.75), sheet("bound, equation 7", scale.bound, "#e8a22e", 0.5),
    dots("seconds", scale.samples, "#8d8d9b", 2), dots("means", scale.runs, "#e2402c", 4),
  ], {
    height: 560, margin: {l: 0, r: 0, t: 28, b: 0},
    scene: {xaxis: edge("Clients"), yaxis: edge("Properties"), zaxis: edge("KB/s", {type: "log", dtick: 1}),
      aspectmode: "cube", camera: {eye: {x: -1.1, y: -1.7, z: 0.35}, center: {x: 0, y: 0, z: -0.15}}},
  });
}
