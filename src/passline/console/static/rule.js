// A chain of rules, with the text of each and the values that it matched.

import { get, report } from "./api.js";
import { fill, html, openDialog } from "./dom.js";
import { exactClock } from "./words.js";

const KEYWORDS = /^\s*(?:when|and|then|let|wait|or)\b|^(?:override )?L\d rule/;
const NO_RULE = { operator: "Correction", reload: "Reload" }; // what else begins a chain
const sources = new Map();

export function stepButton(step, id, onclick) {
  const cause = step.layer ? `on ${step.trigger}` : step.trigger;
  return html(
    "button.step",
    { "data-id": id, onclick },
    html("span.layer", step.layer ? `L${step.layer}` : "◇"),
    html("code", step.layer ? step.rule : `a ${NO_RULE[step.rule].toLowerCase()}`),
    html("span.quiet", cause),
  );
}

/** The rule that starts at line `first`, with the comment above it. A statement's body is indented. */
function excerpt(text, first) {
  const lines = text.split("\n");
  let [from, to] = [first - 1, first];
  while (lines[from - 1]?.startsWith("#")) from--;
  while (to < lines.length && /^(\s|#|$)/.test(lines[to])) to++;
  while (/^\s*(#|$)/.test(lines[to - 1])) to--;
  return lines.slice(from, to).map((line, index) => {
    const [keyword] = line.match(KEYWORDS) ?? [""];
    const number = from + index + 1;
    const kind = number === first ? "first" : line.trimStart().startsWith("#") && "comment";
    return html("tr", { class: kind }, html("th", number), html("td", html("b", keyword), line.slice(keyword.length)));
  });
}

function massBar(masses) {
  const rest = 1 - Object.values(masses).reduce((sum, mass) => sum + mass, 0);
  const parts = [
    ...Object.entries(masses).map(([answer, mass]) => [answer, mass, "answer"]),
    ["can't tell", rest, "rest"],
  ];
  const shown = parts.filter(([, mass]) => mass > 0.0005);
  const segment = ([, mass, kind]) => {
    const node = html(`i.${kind}`);
    node.style.flexGrow = mass;
    return node;
  };
  return [
    html("td", html("div.masses", shown.map(segment))),
    html("td", shown.map(([answer, mass]) => `${answer} ${mass.toFixed(2)}`).join(", ")),
  ];
}

function verdict({ name, verdict: { choice, belief, conflict, witnesses } }) {
  return [
    html("h3", "Witnesses", html("span.quiet", `for ${name}`)),
    html(
      "table.witnesses",
      Object.entries(witnesses).map(([witness, masses]) => html("tr", html("th", witness), massBar(masses))),
    ),
    html(
      "p",
      "Together: ",
      html("b", choice),
      `, with belief ${belief.toFixed(2)} and conflict ${conflict.toFixed(2)}`,
    ),
  ];
}

async function detail(step) {
  if (!step.layer) return [html("h3", NO_RULE[step.rule]), html("p", `${step.trigger}, at ${exactClock(step.time)}`)];
  if (!sources.has(step.version)) sources.set(step.version, await get(`sources/${step.version}`));
  const text = sources.get(step.version)[step.file];
  const values = step.values.filter((value) => !value.verdict);
  return [
    html("h3", "Rule", html("span.quiet", `${step.file}:${step.line}`)),
    html("table.source", excerpt(text, step.line)),
    html("h3", "What matched"),
    html(
      "table.values",
      html("tr", html("th", "when"), html("td", `${step.trigger}, at ${exactClock(step.time)}`)),
      values.map(({ name, text }) => html("tr", html("th", html("code", name)), html("td", text))),
    ),
    step.values.filter((value) => value.verdict).map(verdict),
  ];
}

export function openChain(title, steps, chosen = 0) {
  const pane = html("div.rule");
  const buttons = steps.map((step, number) => stepButton(step, number, () => choose(number).catch(report)));
  async function choose(number) {
    buttons.forEach((button, each) => (button.ariaCurrent = each === number));
    buttons[number].focus();
    fill(pane, await detail(steps[number]));
  }
  const chain = html(
    "nav",
    html("h3", "Back to the first cause"),
    html(
      "ol.chain",
      buttons.map((button) => html("li", button)),
    ),
  );
  openDialog("why", title, html("div.why-body", chain, pane));
  return choose(chosen).catch(report);
}

export function openFiring(number, title) {
  get(`firings/${number}`).then((steps) => openChain(title, steps), report);
}
