// Line drawings on a square of 24.

import { h } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const SPEAKER = "M4 9.5v5h3.5L12 19V5L7.5 9.5z";

const PATHS = {
  again: "M5 12a7 7 0 1 0 2.4-5.3L5 9M5 4.5V9h4.5",
  back: "M14 6l-6 6 6 6",
  bell: "M6 16v-5a6 6 0 0 1 12 0v5l1.5 2h-15zM10.5 21h3",
  bookmark: "M7 4h10a1 1 0 0 1 1 1v15l-6-4-6 4V5a1 1 0 0 1 1-1z",
  bubble: "M6 5h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-7l-4 3.5V17H6a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2z",
  bulb: "M9.5 17v-1.6a6 6 0 1 1 5 0V17zM10.5 20.5h3",
  check: "M5 12.5l4.5 4.5L19 7.5",
  clock: `${ring(12, 12, 8.5)}M12 7.5V12l3 2`,
  close: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  drop: "M12 4c3 3.6 5.5 6.7 5.5 10a5.5 5.5 0 0 1-11 0C6.5 10.7 9 7.6 12 4z",
  gear: `${ring(12, 12, 2.5)}${ring(12, 12, 6.5)}M12 3v2.5M12 18.5V21M3 12h2.5M18.5 12H21M5.6 5.6l1.8 1.8M16.6 16.6l1.8 1.8M5.6 18.4l1.8-1.8M16.6 7.4l1.8-1.8`,
  house: "M4 10.5L12 4l8 6.5V19a1 1 0 0 1-1 1h-4.5v-5.5h-5V20H5a1 1 0 0 1-1-1z",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  list: "M9 6.5h11M9 12h11M9 17.5h11M4.5 6.5h.1M4.5 12h.1M4.5 17.5h.1",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  microphone: "M9 6.5a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11.5a6.5 6.5 0 0 0 13 0M12 18v3",
  more: `${ring(5.5, 12, 0.8)}${ring(12, 12, 0.8)}${ring(18.5, 12, 0.8)}`,
  muted: `${SPEAKER}M16 9.5l5 5M21 9.5l-5 5`,
  next: "M6 6l9 6-9 6zM18 6v12",
  note: `M10 17V6l9-2v11${ring(7.5, 17, 2.5)}${ring(16.5, 15, 2.5)}`,
  pause: "M9 6v12M15 6v12",
  pencil: "M5 19l1-4L16.5 4.5l3 3L9 18zM14.5 6.5l3 3",
  person: `${ring(12, 8, 3.5)}M5.5 20a6.5 6 0 0 1 13 0`,
  picture: `M4 5h16v14H4zM4 16l5-5 4 4 2.5-2.5L20 17${ring(15.5, 9, 0.6)}`,
  play: "M8 5.5l11 6.5-11 6.5z",
  plug: "M9 3.5V8M15 3.5V8M6.5 8h11v3.5a5.5 5.5 0 0 1-11 0zM12 17v3.5",
  plus: "M12 5.5v13M5.5 12h13",
  power: "M12 4v8M7.5 7a7 7 0 1 0 9 0",
  question: `${ring(12, 12, 8.5)}M9.5 9.8a2.5 2.5 0 1 1 3.6 2.2c-.7.4-1.1.9-1.1 1.6M12 16.6v.1`,
  screen: "M3.5 5h17v11.5h-17zM9 20h6",
  search: `${ring(11, 11, 6)}M15.5 15.5L20 20`,
  send: "M12 19V5.5M6 11l6-6 6 6",
  signal: `${ring(12, 12, 1.5)}M8 8a5.7 5.7 0 0 0 0 8M16 8a5.7 5.7 0 0 1 0 8M5 5a10 10 0 0 0 0 14M19 5a10 10 0 0 1 0 14`,
  sliders: `M4 8h8M17 8h3M4 16h3M12 16h8${ring(14.5, 8, 2.5)}${ring(9.5, 16, 2.5)}`,
  speaker: `${SPEAKER}M15.5 9.5a3.5 3.5 0 0 1 0 5M18 6.5a7.5 7.5 0 0 1 0 11`,
  stop: "M7 7h10v10H7z",
  trash: "M5 7h14M9.5 7V4.5h5V7M7 7l.8 13h8.4L17 7",
  warning: "M12 4l9 15.5H3zM12 10v4M12 16.8v.1",
  waterfall: "M4 6.5h7M8 12h9M14 17.5h6",
};

export function icon(name) {
  const drawing = { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true };
  return h("svg", drawing, h("path", { d: PATHS[name] }));
}
