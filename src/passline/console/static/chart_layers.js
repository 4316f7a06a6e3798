// What is drawn in the time-distance chart. Distance runs upwards, with a band of the chart's height for each area.

import { stages } from "./layout.js";
import { downtimeAt, indexAt, pieceAt } from "./motion.js";
import { equipment, state } from "./state.js";
import { isDoubtful, place, signedName } from "./words.js";

const REACH_PX = 9;
const ROOM_FOR_NAMES_PX = 150;
const CROWD = 150; // marks, which are then drawn smaller
const MOST_TRACKS_A_FRAME = 800;
const SLOT_AS_M = 1;
const DETAIL_UP_TO_S = 1500;
const DOWNTIME = "The tracker was not running";

const labelFont = (px) => `${11 * px}px ${getComputedStyle(document.body).fontFamily}`;
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

/** Heights go by the root of the length, or a short area beside a long one could not be read. `only` names one area. */
export function layOutBands(only) {
  const areas = stages()
    .flat()
    .filter(({ name }) => !only || name === only);
  const weightOf = (area) => Math.sqrt(area.slots ? area.slots * SLOT_AS_M : area.end - area.start);
  const total = areas.reduce((sum, area) => sum + weightOf(area), 0);
  const byArea = new Map();
  let bottom = 0;
  for (const area of areas) {
    const [first, last] = area.slots ? [-0.5, area.slots - 0.5] : [area.start, area.end];
    const [low, height] = [bottom, weightOf(area) / total];
    const yOf = (position) => low + height * Math.min(Math.max((position - first) / (last - first), 0), 1);
    byArea.set(area.name, { low, high: low + height, yOf });
    bottom += height;
  }
  const names = [...byArea].map(([text, { low, high }]) => ({ text, y: (low + high) / 2 }));
  return { byArea, ticks: areas.length === 1 ? ticksAlong(areas[0], byArea.get(areas[0].name)) : names };
}

function ticksAlong(area, { yOf }) {
  const [first, last] = area.slots ? [0, area.slots - 1] : [area.start, area.end];
  const decade = 10 ** Math.floor(Math.log10(Math.max(last - first, area.slots ? 8 : 0) / 8));
  const step = decade * [1, 2, 5, 10].find((factor) => (last - first) / (factor * decade) <= 8);
  const ticks = [];
  for (let at = Math.ceil(first / step) * step; at <= last; at += step) {
    ticks.push({ y: yOf(at), text: area.slots ? `slot ${at}` : `${Number(at.toPrecision(6))} m` });
  }
  return ticks;
}

/** From times and places to the canvas's pixels. */
function projection({ bbox, ctx }, { start, end, bands }) {
  const perSecond = bbox.width / (end - start);
  const yOfShare = (share) => bbox.top + (1 - share) * bbox.height;
  return {
    ctx,
    bbox,
    px: (devicePixelRatio * parseFloat(getComputedStyle(document.body).fontSize)) / 13, // grows with the screen
    xOf: (time) => bbox.left + (time - start) * perSecond,
    yOfShare,
    yOf: (area, position) => yOfShare(bands.byArea.get(area).yOf(position)),
  };
}

const tracksIn = ({ motion, start, end, bands }) =>
  motion.tracks.filter(({ times, area }) => times[0] <= end && times.at(-1) >= start && bands.byArea.has(area));

function drawBands({ ctx, bbox, yOfShare, yOf, px }, { bands }) {
  [...bands.byArea].forEach(([area, { low, high }], index) => {
    ctx.fillStyle = index % 2 ? "#0000000d" : "#00000003";
    ctx.fillRect(bbox.left, yOfShare(high), bbox.width, yOfShare(low) - yOfShare(high));
    ctx.fillStyle = "#00000030";
    for (const machine of [...equipment("stand", area), ...equipment("saw", area)]) {
      ctx.fillRect(bbox.left, Math.round(yOf(area, machine.position)), bbox.width, px);
    }
  });
}

/** Adds the outline of a track to `path`, leaving out points that are less than a pixel apart. */
function outline(path, track, { xOf, yOf, px }, { start, end }) {
  const { times, area, heads, tails, in_slots } = track;
  const last = Math.min(indexAt(times, end) + 1, times.length - 1);
  const kept = [];
  for (let index = Math.max(indexAt(times, start), 0), x = -Infinity; index <= last; index++) {
    if (index < last && xOf(times[index]) - x < px) continue;
    x = xOf(times[index]);
    kept.push(index);
  }
  path.moveTo(xOf(times[kept[0]]), yOf(area, heads[kept[0]]));
  for (const index of kept) path.lineTo(xOf(times[index]), yOf(area, heads[index]));
  if (!in_slots) for (const index of kept.reverse()) path.lineTo(xOf(times[index]), yOf(area, tails[index]));
}

function lookOf(track, { byArea }) {
  if (track.key === state.selected) return "selected";
  return isDoubtful(track) ? "doubt" : track.in_slots && byArea.size > 1 ? "faint" : "metal";
}

function drawTracks(to, view, tracks) {
  const { ctx, px } = to;
  const looks = Map.groupBy(tracks, (track) => lookOf(track, view.bands));
  for (const look of ["faint", "metal", "doubt", "selected"]) {
    ctx.strokeStyle = ctx.fillStyle = colour(look);
    ctx.lineWidth = px * { faint: 0.5, metal: 1, doubt: 1.3, selected: 1.6 }[look];
    for (const track of looks.get(look) ?? []) {
      ctx.beginPath();
      outline(ctx, track, to, view);
      ctx.setLineDash(track.identity === "confirmed" ? [] : [4 * px, 3 * px]);
      ctx.globalAlpha = look === "metal" ? 0.16 : 0.35;
      if (!track.in_slots) ctx.fill();
      ctx.globalAlpha = look === "metal" ? 0.75 : 1;
      ctx.stroke();
    }
  }
  ctx.globalAlpha = 1;
  ctx.setLineDash([]);
}

/** Where there is room: an area's machines, and each piece as it comes in. */
function drawNames({ ctx, bbox, xOf, yOf, yOfShare, px }, { bands, start }, tracks) {
  const taken = [];
  const write = (text, x, y) => {
    const box = { x, y, width: ctx.measureText(text).width };
    if (taken.some((other) => Math.abs(other.y - y) < 12 * px && other.x < x + box.width && x < other.x + other.width))
      return;
    taken.push(box);
    ctx.strokeText(text, x, y);
    ctx.fillText(text, x, y);
  };
  ctx.font = labelFont(px);
  Object.assign(ctx, { textAlign: "left", textBaseline: "middle", lineWidth: 3 * px, lineJoin: "round" });
  [ctx.fillStyle, ctx.strokeStyle] = [colour("quiet"), colour("paper")];
  for (const [area, { low, high }] of bands.byArea) {
    if (yOfShare(low) - yOfShare(high) < ROOM_FOR_NAMES_PX * px) continue;
    const machines = ["stand", "saw", "detector"].flatMap((kind) => equipment(kind, area));
    for (const { name, position } of machines) write(name, bbox.left + 4 * px, yOf(area, position));
    for (const [, [first]] of Map.groupBy(
      tracks.filter((track) => track.area === area),
      (track) => track.key + track.name,
    )) {
      const { head_m, slot } = pieceAt(first, first.times[0]);
      const y = Math.max(yOf(area, slot ?? head_m) - 9 * px, bbox.top);
      if (first.times[0] > start) write(signedName(first), xOf(first.times[0]), y);
    }
  }
}

function drawEdges({ ctx, xOf, yOf, px }, { motion, bands, start, end }) {
  ctx.fillStyle = colour("ink");
  for (const { name, area, position } of equipment("detector").filter(({ area }) => bands.byArea.has(area))) {
    const [edges, y] = [motion.edges[name] ?? [], Math.round(yOf(area, position))];
    for (let index = Math.max(indexAt(edges, start), 0) & ~1; edges[index] <= end; index += 2) {
      const [from, until] = [xOf(Math.max(edges[index], start)), xOf(Math.min(edges[index + 1] ?? motion.end, end))];
      if (until >= from) ctx.fillRect(from, y - px, Math.max(until - from, px), 2 * px);
    }
  }
}

function drawSightings({ ctx, xOf, yOf, px }, tracks) {
  ctx.fillStyle = colour("camera");
  for (const { area, sightings } of tracks) {
    for (const [time, position] of sightings) ctx.fillRect(xOf(time) - px, yOf(area, position) - px, 2 * px, 2 * px);
  }
}

/** Nothing is known of a time when the tracker was not running, so what was drawn through it is taken out. */
function drawDowntimes({ ctx, bbox, xOf, px }, { motion, start, end }) {
  Object.assign(ctx, { font: labelFont(px), fillStyle: colour("quiet"), textAlign: "center", textBaseline: "middle" });
  for (const [stopped, resumed] of motion.downtimes.filter(([from, until]) => from < end && until > start)) {
    const [left, right] = [xOf(Math.max(stopped, start)), xOf(Math.min(resumed, end))];
    ctx.clearRect(left, 0, right - left, ctx.canvas.height);
    if (ctx.measureText(DOWNTIME).width < right - left) ctx.fillText(DOWNTIME, (left + right) / 2, bbox.top + 12 * px);
  }
}

/** Alarms and corrections. One that has no place on the line goes along the top. */
function marks({ motion, bands, start, end }, { xOf, yOf, bbox, px }) {
  const tracks = Map.groupBy(motion.tracks, (track) => track.key);
  const markAt = (shape, time, key, words, where = {}) => {
    const track = !where.area && tracks.get(key)?.findLast(({ times }) => times[0] <= time);
    const { area, slot, position_m, head_m } = track ? pieceAt(track, time) : where;
    const position = slot ?? position_m ?? head_m ?? null;
    if (area && !bands.byArea.has(area)) return [];
    const y = area && position !== null ? yOf(area, position) : bbox.top + 6 * px;
    return { shape, time, key, words, x: xOf(time), y };
  };
  const isIn = (time) => start <= time && time <= end;
  return [
    motion.corrections
      .filter(({ time }) => isIn(time))
      .map(({ time, key, text }) => markAt("correction", time, key, text)),
    state.alarms
      .filter(({ raised }) => isIn(raised))
      .map((alarm) => markAt("alarm", alarm.raised, alarm.key, `${alarm.subject}: ${alarm.kind}`, alarm)),
  ].flat(2);
}

const SHAPES = { alarm: new Path2D("M0 -7L6.5 5H-6.5z"), correction: new Path2D("M0 -4L4 0L0 4L-4 0z") };

function drawMarks({ ctx, px }, found) {
  const styles = { alarm: [colour("alarm"), colour("paper")], correction: [colour("paper"), colour("ink")] };
  const size = found.length > CROWD ? 0.6 * px : px;
  ctx.lineWidth = 1.2;
  for (const { shape, x, y } of found) {
    ctx.setTransform(size, 0, 0, size, x, y);
    [ctx.fillStyle, ctx.strokeStyle] = styles[shape];
    ctx.fill(SHAPES[shape]);
    ctx.stroke(SHAPES[shape]);
  }
  ctx.resetTransform();
}

function drawRecord(to, view) {
  const tracks = tracksIn(view);
  drawTracks(to, view, tracks);
  if (view.end - view.start <= DETAIL_UP_TO_S) {
    drawEdges(to, view);
    drawSightings(to, tracks);
    drawNames(to, view, tracks);
  }
  drawDowntimes(to, view);
  drawMarks(to, marks(view, to));
  return tracks.length;
}

const drawing = { canvas: document.createElement("canvas"), start: 0, end: 0, tracks: 0 };

/** While the wheel turns, a drawing of many tracks is stretched, since making it afresh takes several frames. */
export function drawLayers(plot, view) {
  const to = projection(plot, view);
  const { ctx, bbox, xOf } = to;
  const { width, height } = ctx.canvas;
  if (!view.isTurning || drawing.tracks < MOST_TRACKS_A_FRAME) {
    Object.assign(drawing.canvas, { width, height });
    const tracks = drawRecord({ ...to, ctx: drawing.canvas.getContext("2d") }, view);
    Object.assign(drawing, { start: view.start, end: view.end, tracks });
  }
  ctx.save();
  drawBands(to, view);
  ctx.beginPath();
  ctx.rect(bbox.left, 0, bbox.width, height);
  ctx.clip();
  const [from, until] = [xOf(drawing.start), xOf(drawing.end)];
  ctx.drawImage(drawing.canvas, bbox.left, 0, bbox.width, height, from, 0, until - from, height);
  ctx.restore();
}

/** The mark or the piece at a point of the plot, given in CSS pixels. */
export function nearest(plot, view, left, top) {
  const to = projection(plot, view);
  const [x, y, reach] = [
    to.bbox.left + left * devicePixelRatio,
    to.bbox.top + top * devicePixelRatio,
    REACH_PX * to.px,
  ];
  const mark = marks(view, to).findLast((each) => Math.hypot(each.x - x, each.y - y) < reach);
  if (mark) return mark;
  const time = plot.posToVal(left, "x");
  if (downtimeAt(view.motion, time)) return undefined;
  const distanceTo = ({ area, slot, head_m, tail_m }) =>
    Math.max(to.yOf(area, slot ?? head_m) - y, y - to.yOf(area, slot ?? tail_m), 0);
  const pieces = tracksIn({ ...view, start: time, end: time }).map((track) => pieceAt(track, time));
  const [piece] = pieces
    .filter((each) => distanceTo(each) < reach)
    .sort((one, other) => distanceTo(one) - distanceTo(other));
  return piece && { time, key: piece.key, words: `${signedName(piece)}, ${place(piece)}` };
}
