// The second tap of a double tap does nothing. By then the first may have removed a row, and the
// next has slid under the finger. A control that is meant to be tapped again has `data-repeats`.

const WITHIN_MS = 500;
const WITHIN_PX = 24;

let isTouch = false;
let last = null;

function isSecond(click) {
  // A mouse's clicks are counted at the speed that its owner chose. Safari counts no taps.
  if (!isTouch || !click.detail) return click.detail > 1;
  const distance = last && Math.hypot(click.clientX - last.x, click.clientY - last.y);
  return last && click.timeStamp - last.at < WITHIN_MS && distance < WITHIN_PX;
}

function screen(click) {
  const control = click.target.closest("button, a, summary");
  const repeats = control === last?.control && control?.hasAttribute("data-repeats");
  if (control && isSecond(click) && !repeats) {
    click.preventDefault();
    click.stopImmediatePropagation();
  } else if (click.detail) {
    last = { control, at: click.timeStamp, x: click.clientX, y: click.clientY };
  }
}

export function ignoreDoubleTaps() {
  addEventListener("pointerdown", (event) => (isTouch = event.pointerType !== "mouse"), true);
  addEventListener("click", screen, true);
}
