// Asks for everything once a second, and shows it. Data enters the page only as text nodes.

/**
 * @typedef {Record<string, unknown>} Row
 * @typedef {[age: number, events: number, alerts: number]} Sample
 * @typedef {{reason: string, message: string, input?: string, event?: string}} Reject
 * @typedef {[number: number, state: string, lag: number | null]} Partition
 * @typedef {{name: string, active: number, rejected: number, views: [string, number][],
 *   tables: [string][], samples: Sample[], rejects: [age: number, Reject][], partitions: Partition[] | null}} Status
 * @typedef {{ok: boolean, components: {component: string, detail: string | null, kind: string, partition?: number}[]}} Health
 * @typedef {{count: HTMLElement, table: HTMLElement, order: string, shown: string}} Panel
 */

const MOST_ROWS = 100;
/** The members that every alert has. */
const ALERT_MEMBERS = ["$output", "alert", "state", "at", "since"];
/** @type {Map<string, Panel>} */
const panels = new Map();
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} tag @param {...(Node | string)} children */
function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/** @param {string} path */
async function get(path) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, {
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(15000),
  });
  byId("login").hidden = response.status !== 401;
  if (response.status === 401) throw new Error("Needs a token");
  if (!response.ok && path !== "health") throw new Error("Not answering");
  return response.text();
}

/** Keeps the digits of an id that is too long for a float. @param {string} text @returns {Row[]} */
function parseRows(text) {
  /** @param {string} _ @param {unknown} value @param {{source?: string}} [context] */
  const exact = (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
  return JSON.parse(text, exact);
}

/** @param {unknown} value */
const asText = (value) => (value === null ? "" : typeof value === "object" ? JSON.stringify(value) : `${value}`);

/** @param {number} millis */
function duration(millis) {
  const seconds = Math.max(0, Math.round(millis / 1000));
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

/** Leaves a list alone unless it has changed, so that a selection stays. @param {string} id @param {HTMLElement[]} items */
function showList(id, items) {
  const list = make("ul", ...items);
  if (list.textContent !== byId(id).textContent) byId(id).replaceChildren(...items);
}

/** @param {Row} alert */
function alertItem(alert) {
  const since = new Date(`${alert.since}`).toLocaleString([], { dateStyle: "short", timeStyle: "medium" });
  const own = Object.entries(alert).filter(([name]) => !ALERT_MEMBERS.includes(name));
  const lines = own.map(([name, value]) => make("div", make("small", name), " ", asText(value)));
  return make("li", make("b", asText(alert.alert)), ...lines, make("small", alert.since ? `since ${since}` : ""));
}

/** @param {[number, Reject]} reject */
function rejectItem([age, { reason, message, event }]) {
  return make("li", make("small", `${duration(age)} ago`), make("b", reason), " ", message, make("code", event ?? ""));
}

/** @param {"events" | "alerts"} name @param {Sample[]} samples */
function showChart(name, samples) {
  const column = name === "events" ? 1 : 2;
  const steps = samples.slice(1).map((sample, place) => {
    const before = samples[place];
    return { from: before[0], to: sample[0], rate: (1000 * (sample[column] - before[column])) / (before[0] - sample[0]) };
  });
  const span = samples[0]?.[0] || 1;
  const peak = Math.max(0, ...steps.map(({ rate }) => rate));
  const outline = steps.map(({ to, rate }) => `V${100 - (100 * rate) / (peak || 1)}H${100 - (100 * to) / span}`);
  byId(`${name}-chart`).firstElementChild?.setAttribute("d", `M0 100${outline.join("")}V100`);
  byId(`${name}-rate`).textContent = `${compact.format(steps.at(-1)?.rate ?? 0)}/s, peak ${compact.format(peak)}/s`;
  byId(`${name}-span`).textContent = `${duration(span)} ago`;
}

/** A node's partitions. A single run has none to show. @param {Partition[] | null} partitions */
function showPartitions(partitions) {
  byId("node").hidden = !partitions;
  if (!partitions) return;
  const total = partitions.reduce((sum, [, , lag]) => sum + (lag ?? 0), 0);
  byId("lag").textContent = partitions.length ? `${partitions.length} here, lag ${compact.format(total)}` : "none here";
  /** @param {"th" | "td"} tag @param {string[]} texts */
  const line = (tag, texts) => {
    const cells = texts.map((text) => make(tag, text));
    cells[2].className = "number";
    return make("tr", ...cells);
  };
  const lines = partitions.map(([number, state, lag]) => {
    const row = line("td", [`${number}`, state, lag?.toLocaleString("en") ?? "unknown"]);
    row.className = state === "running" ? "" : "waiting";
    return row;
  });
  showList("partitions", lines.length ? [line("th", ["partition", "state", "messages behind"]), ...lines] : []);
}

/** @param {Health["components"][number]} fault */
function faultItem({ component, detail, kind, partition }) {
  if (kind === "run") return make("li", `${detail}`);
  return make("li", make("b", component), partition === undefined ? "" : ` in partition ${partition}:`, ` ${detail}`);
}

function forgetRelations() {
  panels.clear();
  byId("relations").replaceChildren();
}

/** A heading that sorts by its column. @param {Panel} panel @param {string} column */
function heading(panel, column) {
  const arrow = panel.order === column ? " ↑" : panel.order === `-${column}` ? " ↓" : "";
  const button = make("button", column + arrow);
  button.onclick = () => {
    panel.order = panel.order === column ? `-${column}` : column;
    refresh();
  };
  return make("th", button);
}

/** @param {"view" | "table"} kind @param {string} name @param {number} [total] */
async function showRelation(kind, name, total) {
  const path = `${kind}s/${encodeURIComponent(name)}`;
  const panel = panels.get(path) ?? { count: make("small"), table: make("table"), order: "", shown: "" };
  if (!panels.has(path)) {
    const scroll = make("div", panel.table);
    scroll.className = "scroll";
    byId("relations").append(make("section", make("h2", name, panel.count), scroll));
    panels.set(path, panel);
  }
  const order = panel.order && `&order=${encodeURIComponent(panel.order)}`;
  const text = await get(`${path}?limit=${MOST_ROWS}${order}`);
  const rows = parseRows(text);
  const rest = rows.length < MOST_ROWS ? "" : ` of ${total ?? "the"}`;
  panel.count.textContent = `${kind}, ${rows.length}${rest} ${rows.length === 1 ? "row" : "rows"}`;
  if (panel.shown === order + text) return;
  panel.shown = order + text;
  const columns = [...new Set(rows.flatMap(Object.keys))];
  const headings = columns.map((column) => heading(panel, column));
  const lines = rows.map((row) => {
    const cells = columns.map((column, place) => {
      const cell = make("td", Object.hasOwn(row, column) ? asText(row[column]) : "");
      if (typeof row[column] === "number") cell.className = headings[place].className = "number";
      return cell;
    });
    return make("tr", ...cells);
  });
  panel.table.replaceChildren(make("tr", ...headings), ...lines);
}

async function showAll() {
  const status = /** @type {Status} */ (JSON.parse(await get("status")));
  // These come first, since the rest waits for any partition that is recovering.
  showPartitions(status.partitions);
  byId("main").hidden = false;
  const texts = await Promise.all(["health", `alerts?limit=${MOST_ROWS}`].map(get));
  const health = /** @type {Health} */ (JSON.parse(texts[0]));
  const alerts = parseRows(texts[1]).sort((one, other) => Date.parse(`${other.at}`) - Date.parse(`${one.at}`));
  document.title = status.active ? `(${status.active}) ${status.name}` : status.name;
  byId("name").textContent = status.name;
  byId("active").textContent = status.active > MOST_ROWS ? `${MOST_ROWS} of ${status.active}` : `${status.active}`;
  byId("rejected").textContent = `${status.rejected} in all`;
  const faults = health.components.filter(({ detail, kind }) => detail && kind !== "rejects");
  showList("faults", faults.map(faultItem));
  showList("alerts", alerts.map(alertItem));
  showList("rejects", status.rejects.map(rejectItem));
  showChart("events", status.samples);
  showChart("alerts", status.samples);
  if (panels.size > status.views.length + status.tables.length) forgetRelations();
  await Promise.all([
    ...status.views.map(([name, total]) => showRelation("view", name, total)),
    ...status.tables.map(([name]) => showRelation("table", name)),
  ]);
  byId("plan").textContent ||= await get("plan");
  return health.ok;
}

async function refresh() {
  const badge = byId("health");
  try {
    const isOk = await showAll();
    badge.textContent = isOk ? "Healthy" : "Degraded";
    badge.className = isOk ? "ok" : "";
    byId("main").className = "";
  } catch (error) {
    badge.textContent = error instanceof Error && error.name === "Error" ? error.message : "Not connected";
    badge.className = "";
    byId("main").className = "stale";
    // The rules may be different when it is back.
    forgetRelations();
    byId("plan").textContent = "";
  }
}

async function keepRefreshing() {
  await refresh();
  setTimeout(keepRefreshing, 1000);
}

byId("login").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", /** @type {HTMLInputElement} */ (byId("token")).value.trim());
  refresh();
};
keepRefreshing();
