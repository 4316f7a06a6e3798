// Where the pieces were. A track is one piece for as long as its name, area, state and identity stay the same.

import { get, paced } from "./api.js";
import { state, update, watch } from "./state.js";

const BEHIND_S = 60;
const AHEAD_S = 240;

/** The index of the last of `sorted` that is at most `value`, or -1. */
export function indexAt(sorted, value) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= value) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export function pieceAt(track, time) {
  const { key, name, area, identity, held, times } = track;
  const index = Math.max(indexAt(times, time), 0);
  const next = Math.min(index + 1, times.length - 1);
  const share = next > index ? Math.max(time - times[index], 0) / (times[next] - times[index]) : 0;
  const between = (values) => values[index] + share * (values[next] - values[index]);
  const where = track.in_slots
    ? { slot: between(track.heads), head_m: null, tail_m: null, sd_m: null }
    : { slot: null, head_m: between(track.heads), tail_m: between(track.tails), sd_m: between(track.sds) };
  return { key, name, area, state: track.state, identity, held, ...where };
}

export const downtimeAt = (motion, time) => motion.downtimes.find(([from, to]) => from < time && time < to) ?? null;

function pictureAt(motion, time) {
  const isOn = (track) => track.times[0] <= time && (time < track.times.at(-1) || track.goes_on);
  const isCovered = (detector) => indexAt(motion.edges[detector], time) % 2 === 0;
  const downtime = downtimeAt(motion, time);
  const asKnown = (piece) => (downtime && piece.identity === "confirmed" ? { ...piece, identity: "inferred" } : piece);
  return {
    downtime,
    pieces: motion.tracks.filter(isOn).map((track) => asKnown(pieceAt(track, time))),
    covered: Object.keys(motion.edges).filter(isCovered),
  };
}

/** Keeps `state.pieces` true to `state.time`, except while a live line is followed. */
export function startMotion() {
  let motion = null;
  const has = (time) => motion && motion.start <= time && time <= motion.end;
  const needsMore = () => !has(state.time) || (state.playing && !has(Math.min(state.time + AHEAD_S / 2, state.end)));
  const draw = () => {
    if (state.following) return;
    document.body.classList.toggle("loading", !has(state.time));
    if (has(state.time)) update(pictureAt(motion, state.time));
  };
  const fetchMore = paced(50, async () => {
    if (state.following || !needsMore()) return;
    motion = await get("motion", { start: state.time - BEHIND_S, end: state.time + AHEAD_S });
    draw();
  });
  watch(["time", "following"], () => {
    if (state.following) return document.body.classList.remove("loading");
    draw();
    if (needsMore()) fetchMore();
  });
}
