// The picture of the plant: its equipment, drawn once from the line's description.

import { byId, fill, setAttributes, svg } from "./dom.js";
import { LETTER_WIDTH, MARGIN, PASS_LINE_Y, ROW_GAP, TITLE_WIDTH, casterOn, layOut, spread } from "./layout.js";
import { startPlantPieces } from "./plant_pieces.js";
import { equipment, standingAlarms, state, watch } from "./state.js";
import { metres } from "./words.js";

const ROLLERS_Y = PASS_LINE_Y + 7.5;
const NAMES_Y = 75;
const RULER_Y = 85;

const SYMBOLS = {
  detector: () => [svg("path.beam", { d: "M0 -8V12" }), svg("path.lamp", { d: "M0 11l4 7h-8z" })],
  stand: () => [
    svg("rect.housing", { x: -4, y: -12, width: 8, height: 31, rx: 2 }),
    [-8.5, 11].map((cy) => svg("circle.roll", { cy, r: 6.5 })),
  ],
  saw: () => [
    svg("path.beam", { d: "M0 -4V19" }),
    svg("circle.blade", { cy: -8, r: 6 }),
    svg("circle.hub", { cy: -8, r: 1.5 }),
  ],
};

/** Equipment that can have an alarm. Its name then gains a sign, so that colour is not all that tells. */
const named = (item, ...children) => svg(`g.${item.kind}`, { "data-name": item.name }, children);
const label = (text, attributes) => svg("text", attributes, svg("tspan.sign", "▲ "), text);

function drawTable(table, { xOf }) {
  const [from, to] = [xOf(table.start), xOf(table.end)];
  return named(
    table,
    svg("path.rollers", { d: `M${from + 4} ${ROLLERS_Y}H${to - 2}` }),
    svg("path.ruler", { d: `M${from} ${RULER_Y - 3}v6m0 -3H${to}m0 -3v6` }),
    to - from > 70 && label(table.name, { class: "on-line", x: (from + to) / 2, y: RULER_Y + 3 }),
    to - from > 34 && svg("text.on-line.distance", { x: to - 3, y: RULER_Y + 3 }, `${table.end} m`),
  );
}

function drawMachines({ area, xOf, left, right }) {
  const machines = Object.keys(SYMBOLS).flatMap((kind) => equipment(kind, area.name));
  machines.sort((one, other) => one.position - other.position);
  const labels = machines.map(({ name, position }) => ({ x: xOf(position), width: name.length * LETTER_WIDTH + 6 }));
  const hasRoom = labels.reduce((sum, { width }) => sum + width, 0) <= right - left;
  const places = spread(labels, left, right);
  return machines.map((machine, index) =>
    named(
      machine,
      svg("title", `${machine.kind} ${machine.name} at ${metres(machine.position, 1)}`),
      svg("g", { transform: `translate(${labels[index].x} ${PASS_LINE_Y})` }, SYMBOLS[machine.kind]()),
      hasRoom && label(machine.name, { x: places[index], y: NAMES_Y }),
    ),
  );
}

function cameraLabel(camera, x, y) {
  return [svg("path.icon", { d: `M${x} ${y}h7v2l3 -2v6l-3 -2v2h-7z` }), label(camera.name, { x: x + 13, y: y + 6 })];
}

function drawCameras({ area, xOf }) {
  return equipment("camera").flatMap((camera) =>
    camera.lanes
      .filter((lane) => lane.area === area.name)
      .map((lane) => {
        const [from, to] = [xOf(Math.max(lane.start, area.start)), xOf(Math.min(lane.end, area.end))];
        return named(
          camera,
          svg("title", `camera ${camera.name} sees from ${lane.start} m to ${lane.end} m`),
          svg("rect.view", { x: from, y: 2, width: Math.max(to - from, 0), height: ROLLERS_Y + 3 }),
          cameraLabel(camera, from + 3, 5),
        );
      }),
  );
}

function drawTables(card) {
  const { area, xOf } = card;
  const stop = (x) => svg("rect.stop", { x, y: PASS_LINE_Y - 8, width: 3, height: 19 });
  return [
    drawCameras(card),
    equipment("table", area.name).map((table) => drawTable(table, card)),
    area.end_stop && stop(xOf(area.end)),
    area.back_stop && stop(xOf(area.start) - 3),
    drawMachines(card),
  ];
}

function drawCaster(caster, { area, xOf, left, right, slot }) {
  const places = { pour: 0, skim: caster.skimming, cool: caster.cooling, "knock out": caster.knock_out };
  const stations = Object.entries(places).map(([name, at]) => {
    return { name, x: xOf(Math.min(at / caster.pitch, area.slots - 1)), width: name.length * LETTER_WIDTH + 6 };
  });
  const labelsAt = spread(stations, left, right);
  const station = ({ name, x }, index) => [
    svg("path.station", { d: `M${x} ${slot.y - 10}v8m-2.5 -3l2.5 3l2.5 -3` }),
    label(name, { x: labelsAt[index], y: slot.y - 13 }),
  ];
  const cameras = equipment("camera").filter((camera) => camera.pools?.caster === caster.name);
  return [
    named(caster, svg("title", `caster ${caster.name}`), stations.map(station)),
    cameras.map((camera, index) => named(camera, cameraLabel(camera, stations[1].x - 6 + 70 * index, 9))),
  ];
}

function drawSlots(card) {
  const { area, xOf, pitch, height } = card;
  const slots = Array.from({ length: area.slots }, (_, slot) => slot);
  const numberEvery = [1, 5, 10, 50, 100, 1000].find((step) => step * pitch >= 15);
  return [
    casterOn(area) && drawCaster(casterOn(area), card),
    pitch > 3 && slots.map((slot) => svg("rect.slot", { ...card.slot, x: xOf(slot) - card.slot.width / 2, rx: 2 })),
    slots
      .filter((slot) => slot % numberEvery === 0)
      .map((slot) => svg("text.slot-number", { x: xOf(slot), y: height - 3 }, slot)),
  ];
}

function drawCard(card) {
  const { area, x, y, width, height } = card;
  const exits = equipment("transfer").filter((transfer) => transfer.source === area.name && !transfer.target);
  const fates = [...new Set(exits.map((transfer) => transfer.fate ?? transfer.name))];
  return svg(
    "g",
    { transform: `translate(${x} ${y})` },
    svg("rect.card", { width, height, rx: 4 }),
    named(
      area,
      svg("path.title", { d: `M${TITLE_WIDTH} 0H4a4 4 0 0 0 -4 4V${height - 4}a4 4 0 0 0 4 4H${TITLE_WIDTH}z` }),
      label(area.name, { transform: `translate(12 ${height / 2}) rotate(-90)` }),
    ),
    area.slots ? drawSlots(card) : drawTables(card),
    svg(
      "text.fates",
      { x: area.slots ? card.left + 6 : width - 6, y: 11, class: area.slots && "left" },
      fates.join(", "),
    ),
  );
}

function route(source, target) {
  const middleOf = (card) => card.y + card.height / 2;
  if (!target) return `M${source.x + source.width} ${middleOf(source)}h${MARGIN - 3}`;
  if (!source) return `M${target.x - MARGIN + 3} ${middleOf(target)}H${target.x}`;
  const out = `M${source.x + source.width} ${middleOf(source)}h7`;
  const gap = target.x - source.x - source.width;
  if (source.rowTop === target.rowTop && gap > 0 && gap < 3 * MARGIN) return `${out}V${middleOf(target)}H${target.x}`;
  const gutter = target.rowTop > source.rowTop ? target.rowTop - ROW_GAP / 2 : target.rowBottom + ROW_GAP / 2;
  return `${out}V${gutter}H${target.x - 11}V${middleOf(target)}H${target.x}`;
}

function drawTransfers(cards) {
  const arrow = { id: "arrow", viewBox: "0 0 6 6", refX: 6, refY: 3, markerWidth: 5, markerHeight: 5, orient: "auto" };
  return [
    svg("marker", arrow, svg("path", { d: "M0 0L6 3L0 6z" })),
    equipment("transfer").map((transfer) => {
      const d = route(cards.get(transfer.source), cards.get(transfer.target));
      return named(
        transfer,
        svg("title", `transfer ${transfer.name}`),
        svg("path", { d, "marker-end": "url(#arrow)" }),
      );
    }),
  ];
}

export function startPlant() {
  const { cards, width, height } = layOut();
  const picture = setAttributes(byId("plant"), { viewBox: `0 0 ${width} ${height}` });
  picture.style.setProperty("--aspect", height / width);
  fill(picture, drawTransfers(cards), [...cards.values()].map(drawCard));
  const machines = [...picture.querySelectorAll("[data-name]")];
  watch(["covered", "alarms", "time"], () => {
    const alarmed = standingAlarms()
      .filter((alarm) => alarm.key === null)
      .map((alarm) => alarm.subject);
    for (const { classList, dataset } of machines) {
      classList.toggle("covered", state.covered.includes(dataset.name));
      classList.toggle("alarmed", alarmed.includes(dataset.name));
    }
  });
  startPlantPieces(picture, cards);
}
