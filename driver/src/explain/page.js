// Draws the facts that `warpc explain` gathered. Text only ever enters the page as text nodes.
"use strict";
const facts = JSON.parse(document.getElementById("facts").textContent);
const LINE_HEIGHT = 18, CHUNK = 100;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// Lines go into chunks, which the browser lays out only when they come into view.
function fill(listing, rows) {
  listing.replaceChildren();
  for (let start = 0; start < rows.length; start += CHUNK) {
    const chunk = element("div", "chunk", ...rows.slice(start, start + CHUNK));
    chunk.style.containIntrinsicHeight = `${chunk.children.length * LINE_HEIGHT}px`;
    listing.append(chunk);
  }
}

const COLOURS = {
  source: /(?<comment>\/\/.*)|(?<word>\b(?:__\w+__|if|else|for|while|return|const|struct|template|extern|void|int|float|double|unsigned)\b)/g,
  ir: /(?<value>[%^@$][\w.$]+)|(?<word>(?<== |^ {4})[a-z][\w.]*)/g,
  ptx: /(?<comment>\/\/.*)|(?<value>[%$][\w.]+)|(?<word>(?<=^ {4}(?:@\S+ )?)[a-z][\w.]*)/g,
  sass: /(?<word>(?<=^(?:@\S+ )?)[A-Z][\w.]*)|(?<value>\bU?[RP][\dZT]+\b)/g,
};

function coloured(text, stage) {
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(COLOURS[stage])) {
    const kind = Object.keys(match.groups).find(name => match.groups[name]);
    parts.push(text.slice(done, match.index), element("span", kind, match[0]));
    done = match.index + match[0].length;
  }
  return [...parts, text.slice(done)];
}

// Stages.

const panes = {}, counterparts = new Map(), lineOf = new WeakMap();
const profile = new Map(facts.profile.map(row => [String(row.source), row.figures]));
const hottest = facts.profile.reduce((most, row) => Math.max(most, row.figures[0]), 1);
if (profile.size) document.getElementById("source-note").textContent = "instructions run, and lanes in use";

function gutters(line, stage) {
  const gutter = (text, kind = "") => element("span", `gutter ${kind}`, text);
  if (line.timing) {
    const { live, stall, sets, waits } = line.timing;
    const boards = (sets.length ? `+${sets.join("")} ` : "") + (waits.length ? `?${waits.join("")}` : "");
    return [gutter(live), gutter(stall), gutter(boards, "wide")];
  }
  if (stage !== "source" || !line.source) return [];
  if (!profile.size) return [gutter(line.source[1])];
  const [instructions, lanes] = profile.get(String(line.source)) ?? [0, ""], heat = gutter(lanes, "heat");
  heat.style.backgroundSize = `${100 * instructions / hottest}% 12px`;
  return [gutter(line.source[1]), heat];
}

for (const listing of document.querySelectorAll("[data-stage]")) {
  const stage = listing.dataset.stage;
  const rows = facts[stage].map((line, index) => {
    const isHeading = !line.source && !line.timing && (stage === "source" || stage === "sass");
    const kind = line.divergence ? "divergent" : isHeading ? "heading" : "";
    const row = element("div", `line ${kind}`, ...gutters(line, stage), ...(isHeading ? [line.text] : coloured(line.text, stage)));
    lineOf.set(row, line);
    if (line.source) {
      const key = String(line.source);
      if (!counterparts.has(key)) counterparts.set(key, []);
      counterparts.get(key).push({ stage, index, row });
    }
    return row;
  });
  fill(listing, rows);
  panes[stage] = { listing, rows };
  listing.previousElementSibling.addEventListener("click", () => listing.parentElement.classList.toggle("folded"));
  listing.addEventListener("mouseover", event => point(event.target.closest(".line")));
  listing.addEventListener("click", event => {
    const others = point(event.target.closest(".line")).filter(other => other.stage !== stage);
    others.reverse().forEach(other => reveal(other.stage, other.index));
  });
}

function reveal(stage, index) {
  const { listing } = panes[stage];
  listing.scrollTop = index * LINE_HEIGHT - listing.clientHeight / 3;
}

// Follows a divergent line back to its source. A long chain keeps its two ends.
function causes(line) {
  const chain = new Set();
  for (let step = line; step?.divergence && !chain.has(step); step = facts.ir[step.divergence.line]) chain.add(step);
  const steps = [...chain].map(({ divergence, source, text }) =>
    `  ${divergence.text.padEnd(44)} ${(source ? `line ${source[1]}` : "").padEnd(10)} ${text.trim()}`);
  return steps.length <= 5 ? steps : [...steps.slice(0, 2), `  ... ${steps.length - 4} more steps`, ...steps.slice(-2)];
}

function describe(line, others) {
  const notes = [];
  if (line.divergence) notes.push("Divergent, because:", ...causes(line));
  if (line.timing) {
    const { live, stall, sets, waits } = line.timing;
    notes.push(`${live} registers are live. The next instruction issues ${stall} cycle(s) later at the earliest.`);
    if (waits.length) notes.push(`It waits for scoreboard ${waits.join(", ")}.`);
    if (sets.length) notes.push(`It holds scoreboard ${sets.join(", ")} until it is done.`);
  }
  const figures = profile.get(String(line.source));
  if (figures) {
    notes.push(`Profile: ${figures[0]} instructions, ${figures[1]} of lanes, ${figures[2]} sectors a request, ${figures[3]} bank conflicts.`);
  }
  const count = stage => others.filter(other => other.stage === stage).length;
  if (line.source) notes.push(`Line ${line.source[1]} became ${count("ir")} IR, ${count("ptx")} PTX and ${count("sass")} machine instructions.`);
  return notes.join("\n");
}

let lit = [];
function point(row) {
  if (!row) return [];
  const line = lineOf.get(row), others = counterparts.get(String(line.source)) ?? [];
  lit.forEach(old => old.classList.remove("lit"));
  lit = [row, ...others.map(other => other.row)];
  lit.forEach(current => current.classList.add("lit"));
  document.getElementById("detail").textContent = describe(line, others);
  return others;
}

// Goes to a line from another view.
function visit(stage, index) {
  history.pushState(null, "", "#stages");
  show();
  reveal(stage, index);
  panes[stage].rows[index].click();
}

function sourceOf(line) {
  const found = counterparts.get(String(line.source))?.find(other => other.stage === "source");
  return found ? `${line.source[1]}: ${facts.source[found.index].text.trim()}` : "";
}

// Passes.

function drawPasses() {
  const list = document.getElementById("pass-list");
  for (const { pass, summary, function: name, diff } of facts.passes) {
    const lines = diff.trimEnd().split("\n"), count = sign => lines.filter(line => line[0] === sign).length;
    const button = element("button", "", pass, element("small", "", `+${count("+")} \u2212${count("-")}  ${name}`));
    button.addEventListener("click", () => {
      list.querySelector(".current")?.classList.remove("current");
      button.classList.add("current");
      document.getElementById("pass-title").replaceChildren(pass, element("small", "", summary));
      const kinds = { "+": "added", "-": "removed", "@": "heading" };
      fill(document.getElementById("pass-diff"), lines.map(line => element("div", `line ${kinds[line[0]] ?? ""}`, line)));
    });
    list.append(element("li", "", button));
  }
  list.querySelector("button")?.click();
}

// Control flow: blocks in layout order, with forward edges on the right and back edges on the left.

function drawGraph({ function: name, blocks }) {
  const STEP = 46, LEFT = 110, WIDTH = 290, HEIGHT = 28, SOURCE_WIDTH = 760;
  const joins = new Set(blocks.map(block => block.join));
  const RIGHT = LEFT + WIDTH, CENTRE = LEFT + WIDTH / 2;
  const left = index => LEFT + 14 * blocks[index].depth;
  const middle = index => index * STEP + HEIGHT / 2 + 4;

  // The paths of an edge's line and of its tip.
  function edge(from, to) {
    if (to === from + 1) {
      const top = middle(to) - HEIGHT / 2;
      return [`M${CENTRE} ${middle(from) + HEIGHT / 2}V${top}`, `M${CENTRE} ${top}l-4 -7h8z`];
    }
    const start = middle(from) + 6, end = middle(to) - 6;
    const bulge = Math.min(LEFT, 22 + 22 * Math.log2(1 + Math.abs(to - from)));
    const curve = (fromX, outermost, toX) => `M${fromX} ${start}C${outermost} ${start} ${outermost} ${end} ${toX} ${end}`;
    if (to > from) return [curve(RIGHT, RIGHT + bulge, RIGHT), `M${RIGHT} ${end}l7 -4v8z`];
    return [curve(left(from), LEFT - bulge, left(to)), `M${left(to)} ${end}l-7 -4v8z`];
  }

  const svg = shape("svg", { width: 2 * LEFT + WIDTH + SOURCE_WIDTH, height: blocks.length * STEP });
  blocks.forEach((block, from) => {
    for (const to of block.successors) {
      const [path, tip] = edge(from, to);
      svg.append(shape("path", { d: path, class: block.is_divergent ? "divergent" : "" }), shape("path", { d: tip, class: "arrow" }));
    }
    const kinds = [block.is_divergent && "divergent", !block.is_converged && "partial"].filter(Boolean);
    const meeting = block.join === null ? "" : `, joins at ${blocks[block.join].name}`;
    const node = shape("g", { class: kinds.join(" ") },
      shape("rect", { x: left(from), y: middle(from) - HEIGHT / 2, width: LEFT + WIDTH - left(from), height: HEIGHT, rx: 6 }),
      shape("text", { x: left(from) + 10, y: middle(from) + 4 }, `${block.name} (${block.instructions})${meeting}`));
    if (joins.has(from)) node.append(shape("circle", { cx: LEFT + WIDTH - 14, cy: middle(from), r: 6 }));
    const branch = block.successors.length > 1 && sourceOf(facts.ir[block.line + block.instructions]);
    if (branch) node.append(shape("text", { class: "source", x: 2 * LEFT + WIDTH, y: middle(from) + 4 }, branch));
    node.addEventListener("click", () => visit("ir", block.line + block.instructions));
    svg.append(node);
  });
  document.getElementById("graphs").append(element("div", "", element("h3", "", name), svg));
}

// Resources.

function chart(lines, figure, top) {
  const steps = lines.map((line, index) => `V${top - line.timing[figure]}H${index + 1}`).join("");
  const svg = shape("svg", { class: "chart", viewBox: `0 0 ${lines.length} ${top}`, preserveAspectRatio: "none" },
    shape("path", { class: "area", d: `M0 ${top}${steps}V${top}z` }));
  svg.addEventListener("click", event => {
    const { left, width } = svg.getBoundingClientRect();
    const line = lines.at(Math.min(lines.length - 1, (event.clientX - left) / width * lines.length));
    visit("sass", facts.sass.indexOf(line));
  });
  return svg;
}

function drawKernel(kernel) {
  const lines = facts.sass.slice(...kernel.lines).filter(line => line.timing), timings = lines.map(line => line.timing);
  const figure = (value, name) => element("div", "", element("b", "", value), name);
  document.getElementById("kernels").append(
    element("h3", "", kernel.name),
    element("div", "figures",
      figure(timings.length, "instructions"), figure(kernel.registers, "registers"),
      figure(kernel.shared_bytes, "bytes of static shared memory"), figure(kernel.stack_bytes, "bytes of stack"),
      figure(timings.reduce((sum, timing) => sum + timing.stall, 0), "stall cycles"),
      figure(timings.filter(timing => timing.waits.length).length, "scoreboard waits")),
    element("h4", "", "Occupancy, without dynamic shared memory"),
    element("div", "figures", ...kernel.occupancy.map(([threads, warps]) =>
      figure(`${Math.round(100 * warps / kernel.max_warps)}%`, `${warps} warps, in blocks of ${threads}`))),
    element("h4", "", `Live registers along the code, out of ${kernel.registers}`, element("small", "", "click to go there")),
    chart(lines, "live", kernel.registers),
    element("h4", "", "Stall after each instruction, out of 15 cycles"), chart(lines, "stall", 15));
}

// Each view is drawn when it is first shown.
const undrawn = { passes: drawPasses, flow: () => facts.graphs.forEach(drawGraph), resources: () => facts.kernels.forEach(drawKernel) };

function show() {
  const view = location.hash.slice(1) || "stages";
  for (const section of document.querySelectorAll("section")) section.classList.toggle("current", section.dataset.view === view);
  for (const link of document.querySelectorAll("nav a")) link.classList.toggle("current", link.hash === `#${view}`);
  if (Object.hasOwn(undrawn, view)) undrawn[view]();
  delete undrawn[view];
}

document.title = `${facts.title} \u00b7 warpc explain`;
document.getElementById("title").textContent = facts.title;
addEventListener("hashchange", show);
show();
