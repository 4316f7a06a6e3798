// The pieces in the picture of the plant. Each keeps its element as it moves, so it can be clicked and keeps focus.

import { setAttributes, show, svg } from "./dom.js";
import { LETTER_WIDTH, PASS_LINE_Y, spread } from "./layout.js";
import { standingAlarms, state, watch } from "./state.js";
import { openPiece } from "./tabs.js";
import { place, signedName } from "./words.js";

const THICKNESS = 9;
const LONGEST_NAME = 22;
const LEAST_DOUBT_SHOWN_M = 0.25;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** The end of a name is what tells it from its neighbours. */
const shortened = (name, letters) => (name.length > letters ? `…${name.slice(1 - Math.max(letters, 2))}` : name);

function asButton(key) {
  const onkeydown = (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), openPiece(key));
  return { role: "button", tabindex: 0, onclick: () => openPiece(key), onkeydown };
}

function newFigure(key) {
  const parts = {
    title: svg("title"),
    leader: svg("path.leader"),
    doubt: svg("path.doubt-bar"),
    metal: svg("rect.metal", { rx: 2 }),
    name: svg("text.name"),
    status: svg("text.status"),
  };
  return { group: svg("g", asButton(key), Object.values(parts)), ...parts };
}

function write(node, text, attributes) {
  show(node, text, () => text);
  setAttributes(node, attributes);
}

/** A call for review is shown as the doubt that it is. */
const isAlarmed = (piece, alarms) => alarms.some(({ key, kind }) => key === piece.key && kind !== "review");

function statusOf(piece, alarms) {
  const alarm = alarms.find(({ key }) => key === piece.key);
  return [alarm && `▲ ${alarm.kind}`, piece.held && "‖ held", piece.state].filter(Boolean);
}

function describe(figure, piece, alarms) {
  const words = [piece.name, ...statusOf(piece, alarms), piece.identity].join(", ");
  const classes = {
    piece: true,
    [piece.identity]: true,
    "in-slot": piece.slot !== null,
    held: piece.held,
    alarmed: isAlarmed(piece, alarms),
    selected: piece.key === state.selected,
  };
  setAttributes(figure.group, {
    class: Object.keys(classes)
      .filter((name) => classes[name])
      .join(" "),
    "aria-label": words,
  });
  write(figure.title, `${words}, ${place(piece)}`, {});
}

function drawInSlots(card, pieces, figures, alarms) {
  const { y, width, height } = card.slot;
  const hasTwoLines = width > 22;
  const upright = (x) => ({ x: 0, y: 0, transform: `translate(${x} ${y + height / 2}) rotate(-90)` });
  for (const piece of pieces) {
    const { metal, name, status, leader, doubt } = figures.get(piece.key);
    const x = card.xOf(clamp(piece.slot, -0.4, card.area.slots - 0.6));
    const signs = (isAlarmed(piece, alarms) ? "▲" : "") + (signedName(piece, "") || (piece.held ? "‖" : ""));
    const room = Math.floor(height / 5.4) - signs.length;
    setAttributes(metal, { x: x - width / 2, y, width, height });
    write(name, width < 9 ? "" : `${signs} ${shortened(piece.name, room)}`, upright(x + (hasTwoLines ? -1.5 : 3.3)));
    write(status, hasTwoLines ? piece.state : "", upright(x + 9));
    for (const line of [leader, doubt]) line.removeAttribute("d");
  }
}

/** Where there is no room for every label, the ordinary pieces go without. */
function labelsFor(card, pieces, alarms) {
  const labels = pieces.map((piece) => {
    const [name, status] = [signedName(piece, shortened(piece.name, LONGEST_NAME)), statusOf(piece, alarms)];
    const width = Math.max(name.length, status.join(" · ").length * 0.9) * LETTER_WIDTH + 5;
    const x = clamp(card.xOf((piece.head_m + piece.tail_m) / 2), card.left, card.right);
    const rank = 4 * (piece.key === state.selected) + status.length + (piece.identity !== "confirmed");
    return { key: piece.key, name, status: status.join(" · "), width, x, rank };
  });
  let room = card.right - card.left;
  const kept = labels.sort((one, other) => other.rank - one.rank).filter(({ width }) => (room -= width) >= 0);
  const places = spread(
    kept.sort((one, other) => one.x - other.x),
    card.left,
    card.right,
  );
  return new Map(kept.map((label, index) => [label.key, { ...label, at: places[index] }]));
}

function drawOnTables(card, pieces, figures, alarms) {
  const labels = labelsFor(card, pieces, alarms);
  const xOf = (position) => clamp(card.xOf(position), card.left, card.right);
  const top = PASS_LINE_Y - THICKNESS / 2;
  for (const piece of pieces) {
    const { metal, name, status, leader, doubt } = figures.get(piece.key);
    const [tail, head, label] = [xOf(piece.tail_m), xOf(piece.head_m), labels.get(piece.key)];
    setAttributes(metal, { x: tail + 0.4, y: top, width: Math.max(head - tail - 0.8, 1.5), height: THICKNESS });
    const [from, to] = [xOf(piece.tail_m - 2 * piece.sd_m), xOf(piece.head_m + 2 * piece.sd_m)];
    setAttributes(doubt, { d: piece.sd_m > LEAST_DOUBT_SHOWN_M && `M${from} ${PASS_LINE_Y - 3}v6m0 -3H${to}m0 -3v6` });
    write(name, label?.name ?? "", { x: label?.at, y: 23, transform: null });
    write(status, label?.status ?? "", { x: label?.at, y: 33, transform: null });
    setAttributes(leader, { d: label && `M${label.at} 35L${label.x} ${top}` });
  }
}

function stateCounts(pieces) {
  const counts = Map.groupBy(pieces, (piece) => piece.state ?? "in all");
  return [...counts].map(([name, members]) => `${members.length} ${name}`).join(", ");
}

/** An alarm on a piece that is no longer in the picture stays where it was raised. */
function drawVanished(card, alarms) {
  return alarms.map((alarm) => {
    const x = clamp(card.xOf(alarm.slot ?? alarm.position_m ?? 0), card.left, card.right);
    const words = `${alarm.subject}: ${alarm.kind}`;
    const attributes = { ...asButton(alarm.key), transform: `translate(${x} 8)`, "aria-label": words };
    return svg(
      "g.vanished",
      attributes,
      svg("title", words),
      svg("path", { d: "M0 -6l6.5 11h-13z" }),
      svg("text", { y: 4 }, "!"),
    );
  });
}

export function startPlantPieces(picture, cards) {
  const layers = [...cards.values()].map((card) => {
    const parts = { counts: svg("text.counts", { x: card.right - 6, y: 10.5 }), vanished: svg("g"), metal: svg("g") };
    picture.append(svg("g", { transform: `translate(${card.x} ${card.y})` }, Object.values(parts)));
    return { card, ...parts };
  });
  let figures = new Map();
  watch(["pieces", "alarms", "selected"], () => {
    const before = figures;
    const alarms = standingAlarms();
    const byArea = Map.groupBy(state.pieces, (piece) => piece.area);
    figures = new Map(state.pieces.map(({ key }) => [key, before.get(key) ?? newFigure(key)]));
    for (const [key, { group }] of before) if (!figures.has(key)) group.remove();
    for (const { card, counts, vanished, metal } of layers) {
      const pieces = byArea.get(card.area.name) ?? [];
      for (const piece of pieces) {
        const figure = figures.get(piece.key);
        if (figure.group.parentNode !== metal) metal.append(figure.group);
        describe(figure, piece, alarms);
      }
      (card.area.slots ? drawInSlots : drawOnTables)(card, pieces, figures, alarms);
      if (card.area.slots) write(counts, stateCounts(pieces), {});
      const gone = alarms.filter(({ key, area }) => key !== null && !figures.has(key) && area === card.area.name);
      show(vanished, gone, () => drawVanished(card, gone));
    }
  });
}
