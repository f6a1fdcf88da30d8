// Names and labels come from outside, so they only ever enter the page as text nodes.
const REFRESH_MS = 1500;
const byId = (id) => document.getElementById(id);
let chosen = null;
let latestRequest = 0;

function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

const tag = (state, count = "") => make("span", `tag ${state}`, `${count} ${state.replace("-", " ")}`.trim());
const plural = (count) => `${count.toLocaleString()} machine${count === 1 ? "" : "s"}`;

function age(time, now) {
  const seconds = Math.max(0, now - Date.parse(time) / 1000);
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= size) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit} ago`;
}

async function get(path, query) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(10000) });
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

function describe(result, state) {
  const list = (title, items) =>
    items?.length ? [make("h3", "", title), make("ul", "", ...items.map((item) => make("li", "", item)))] : [];
  const texts = new Set([...(result.findings ?? []), ...result.evidence].map((item) => item.text));
  const when = result.time ? ` · ${new Date(result.time).toLocaleString()}` : "";
  const sure = result.fault === null ? "" : ` · ${Math.round(100 * result.confidence)}% confidence`;
  const source = result.file === result.machine ? "Latest segment" : result.file;
  return [
    make("div", `finding ${state}`, make("b", "", result.verdict), make("p", "", result.summary),
      make("p", "soft", source + sure + when)),
    ...list("Evidence", [...texts]), ...list("Warnings", result.warnings), ...list("Not checked", result.not_checked),
  ];
}

function showFleet(fleet, shownName) {
  const total = Object.values(fleet.counts).reduce((sum, count) => sum + count, 0);
  const alarms = fleet.counts.alarm ?? 0;
  byId("method").textContent = fleet.method ? `monitoring with ${fleet.method}` : "monitoring with no model";
  byId("headline").textContent =
    alarms ? `Alarm on ${alarms} of ${plural(total)}` : total ? `No alarm on ${plural(total)}` : "No machine has sent a signal yet";
  byId("headline").className = alarms ? "alarm" : "";
  document.title = `${alarms ? `(${alarms}) ` : ""}rotorscope monitor`;
  byId("counts").replaceChildren(...Object.entries(fleet.counts).map(([state, count]) => tag(state, count)));
  byId("troubles").replaceChildren(...fleet.troubles.map((text) => make("li", "", text)));
  byId("fleet").hidden = !total;
  const hidden = fleet.found - fleet.machines.length;
  byId("more").textContent = hidden ? `${hidden} more: search by name.` : fleet.found ? "" : "No name matches.";
  for (const [name, value] of Object.entries(fleet.defaults)) byId("upload").elements[name].placeholder = value;

  // Buttons are reused, so that a refresh takes away neither the focus nor a click.
  const list = byId("machines");
  while (list.children.length > fleet.machines.length) list.lastChild.remove();
  fleet.machines.forEach((machine, index) => {
    const button = list.children[index] ?? list.appendChild(make("button", ""));
    const note = machine.time ? `${machine.verdict} · ${age(machine.time, fleet.now)}` : "no result";
    button.replaceChildren(make("b", "", machine.name), tag(machine.state), make("span", "soft", note));
    button.setAttribute("aria-current", machine.name === shownName);
    button.onclick = () => { chosen = machine.name; refresh(); };
  });
}

function showTrend(points) {
  const chart = byId("trend"), left = 44, right = chart.clientWidth - 6;
  if (!points.length) return chart.replaceChildren(shape("text", { x: 0, y: 20 }, "No result in this span."));
  const times = points.map((point) => Date.parse(point.time));
  const span = times.at(-1) - times[0];
  const x = (index) => (span ? left + 4 + (right - left - 4) * (times[index] - times[0]) / span : right);
  const panel = (title, key, top, highest) => {
    const y = (value) => top + 80 * (1 - value / highest);
    const known = points.map((point, index) => [x(index), y(point[key]), point]).filter((at) => at[2][key] !== null);
    return [
      shape("text", { x: left, y: top - 9 }, title),
      ...[0, highest].flatMap((value) => [
        shape("line", { x1: left, x2: right, y1: y(value), y2: y(value) }),
        shape("text", { x: left - 5, y: y(value) + 4, "text-anchor": "end" }, +value.toPrecision(2)),
      ]),
      shape("polyline", { points: known.map(([cx, cy]) => `${cx},${cy}`).join(" ") }),
      ...known.map(([cx, cy, point]) => shape("circle", { cx, cy, r: 2.2, class: point.state })),
    ];
  };
  const clock = (time) => new Date(time).toLocaleString([], span > 432e5 ? { dateStyle: "medium", timeStyle: "short" } : { timeStyle: "medium" });
  chart.replaceChildren(
    ...panel("Severity (0 healthy, 1 faulty)", "severity", 24, 1),
    ...panel("Vibration level (RMS)", "level", 144, Math.max(...points.map((point) => point.level)) || 1),
    shape("text", { x: left, y: 243 }, clock(times[0])),
    shape("text", { x: right, y: 243, "text-anchor": "end" }, clock(times.at(-1))),
  );
}

function showMachine(machine) {
  byId("detail").hidden = false;
  byId("name").textContent = machine.name;
  byId("state").replaceChildren(tag(machine.state));
  byId("problem").textContent = machine.problem ?? "";
  byId("recurrence").hidden = !machine.plot;
  // Left alone while it is unchanged, so that its text can be selected.
  const shown = new URLSearchParams({ name: machine.name, result: machine.latest?.id }).toString();
  if (byId("latest").dataset.shown !== shown) {
    byId("latest").dataset.shown = shown;
    byId("latest").replaceChildren(...(machine.latest ? describe(machine.latest, machine.latest.state) : []));
    if (machine.plot) byId("plot").src = `machine/plot.png?${shown}`;
  }
  showTrend(machine.trend);
}

async function refresh() {
  const request = ++latestRequest;
  try {
    const fleet = await get("machines", { search: byId("search").value });
    const name = chosen ?? fleet.machines[0]?.name;
    const machine = name === undefined ? null : await get("machine", { name, hours: byId("hours").value });
    if (request !== latestRequest) return;
    showFleet(fleet, name);
    if (machine) showMachine(machine);
    document.body.classList.remove("stale");
  } catch {
    chosen = null;
    document.body.classList.add("stale");
    byId("headline").className = "suspect";
    byId("headline").textContent = "The monitor does not answer";
  }
}

byId("search").oninput = byId("hours").onchange = refresh;
byId("upload").onsubmit = async (event) => {
  event.preventDefault();
  const say = (text) => byId("answer").replaceChildren(make("p", "notice", text));
  say("Diagnosing…");
  try {
    const response = await fetch("diagnose", { method: "POST", body: new FormData(event.target) });
    const result = await response.json();
    if (!response.ok) return say(result.detail[0].msg ?? result.detail);
    byId("answer").replaceChildren(...describe(result, { true: "alarm", false: "ok" }[result.fault] ?? "unknown"));
  } catch {
    say("The upload did not go through. The file may be over the size limit, or the monitor has stopped.");
  }
};

for (;;) {
  await refresh();
  await new Promise((resume) => setTimeout(resume, REFRESH_MS));
}
