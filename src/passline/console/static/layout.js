// Where each area goes in the picture: in the order of flow, in rows, with areas that work in parallel stacked.

import { equipment } from "./state.js";

export const TITLE_WIDTH = 17;
export const PASS_LINE_Y = 46;
export const MARGIN = 16;
export const ROW_GAP = 14;
export const LETTER_WIDTH = 5.9;
const WIDTH = 1000;
const WIDTH_OF_ONE_STAGE = 720; // which is then drawn larger
const CARD_HEIGHT = 94;
const CASTER_HEIGHT = 132;
const COLUMN_GAP = 26;
const STACK_GAP = 5;
const PADDING = 10;
const SLOT_WIDTH = 17;
const NARROWEST = 260;

export const casterOn = (area) => equipment("caster", area.name)[0];

/** The areas in the order of flow. Those that are fed from the same places share a stage. */
export function stages() {
  const transfers = equipment("transfer").filter((transfer) => transfer.source && transfer.target);
  const sourcesOf = (area) =>
    transfers.filter(({ source, target }) => target === area.name && source !== target).map(({ source }) => source);
  const found = [];
  let waiting = equipment("area");
  while (waiting.length) {
    const isReady = (area) => !waiting.some((other) => sourcesOf(area).includes(other.name));
    const first = waiting.find(isReady) ?? waiting[0]; // in a loop, none is ready
    const isBeside = (area) => sourcesOf(first).length > 0 && String(sourcesOf(area)) === String(sourcesOf(first));
    found.push(waiting.filter((area) => area === first || isBeside(area)));
    waiting = waiting.filter((area) => !found.at(-1).includes(area));
  }
  return found;
}

function rowsOfColumns(room) {
  const longest = Math.max(...equipment("area").map((area) => area.end - area.start));
  const widthOf = (area) =>
    area.slots
      ? area.slots * SLOT_WIDTH + TITLE_WIDTH + 2 * PADDING
      : Math.max(NARROWEST, ((area.end - area.start) / longest) * room);
  const rows = [];
  let left = 0;
  for (const areas of stages()) {
    const width = Math.min(room, Math.max(...areas.map(widthOf)));
    if (width > left) {
      rows.push([]);
      left = room;
    }
    rows.at(-1).push({ areas, width });
    left -= width + COLUMN_GAP;
  }
  return rows;
}

/** `xOf` takes metres or a slot's number to the card's own x, and `pitch` is the width of one of either. */
function card(area, frame) {
  const [first, last] = area.slots ? [-0.5, area.slots - 0.5] : [area.start, area.end];
  const pitch = (frame.width - TITLE_WIDTH - 2 * PADDING) / (last - first);
  const xOf = (position) => TITLE_WIDTH + PADDING + (position - first) * pitch;
  const top = casterOn(area) ? 42 : 14;
  const slot = {
    y: top,
    width: Math.max(Math.min(pitch * 0.86, pitch < 26 ? 18 : 28), 1),
    height: frame.height - top - 12,
  };
  return { area, ...frame, pitch, xOf, slot, left: TITLE_WIDTH + 3, right: frame.width - 3 };
}

/** A card for each area, by name, and the size of the whole picture. */
export function layOut() {
  const cards = new Map();
  let y = 4;
  const whole = stages().length > 1 ? WIDTH : WIDTH_OF_ONE_STAGE;
  const heightOf = ({ areas }) => areas.length * ((areas.some(casterOn) ? CASTER_HEIGHT : CARD_HEIGHT) + STACK_GAP);
  for (const row of rowsOfColumns(whole - 2 * MARGIN)) {
    const rowHeight = Math.max(...row.map(heightOf)) - STACK_GAP;
    const room = whole - 2 * MARGIN - COLUMN_GAP * (row.length - 1);
    const stretch = room / row.reduce((sum, { width }) => sum + width, 0);
    let x = MARGIN;
    for (const { areas, width } of row) {
      const height = (rowHeight + STACK_GAP) / areas.length - STACK_GAP;
      areas.forEach((area, index) => {
        const top = y + index * (height + STACK_GAP);
        const frame = { x, y: top, width: width * stretch, height, rowTop: y, rowBottom: y + rowHeight };
        if (!area.slots) Object.assign(frame, { y: top + (height - CARD_HEIGHT) / 2, height: CARD_HEIGHT });
        cards.set(area.name, card(area, frame));
      });
      x += width * stretch + COLUMN_GAP;
    }
    y += rowHeight + ROW_GAP;
  }
  return { cards, width: whole, height: Math.max(y - ROW_GAP / 2 + 1, 0) };
}

/** The x of each label, given in order: as near to its own `x` as it can be without touching its neighbours. */
export function spread(labels, left, right) {
  const blocks = [];
  const leftOf = ({ pull, count, width }) => Math.max(left, Math.min(pull / count, right - width));
  for (const { x, width } of labels) {
    let block = { pull: x - width / 2, count: 1, width };
    while (blocks.length && leftOf(blocks.at(-1)) + blocks.at(-1).width > leftOf(block)) {
      const before = blocks.pop();
      const pull = before.pull + block.pull - block.count * before.width;
      block = { pull, count: before.count + block.count, width: before.width + block.width };
    }
    blocks.push(block);
  }
  const places = [];
  for (const block of blocks) {
    let x = leftOf(block);
    for (const { width } of labels.slice(places.length, places.length + block.count)) {
      places.push(x + width / 2);
      x += width;
    }
  }
  return places;
}
