const MOVING_KEYS = /^(Arrow|Page|Escape$)/;
const TABLE_SIZES = [34, 32, 30, 28, 26, 24, 22, 20, 18]; // px, from that of a slide's title down

// A slider would keep these keys after a click. With Shift held, it still gets them.
function freeMovingKeys(event) {
  if (!MOVING_KEYS.test(event.key) || event.shiftKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  document.activeElement.blur();
}

// Shift with an arrow works the slide's figure. reveal.js would jump to an end of the deck.
function workFigure(event) {
  if (!event.shiftKey || !event.key.startsWith("Arrow") || event.target.matches("input, select")) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  moveControl(event.key);
}

function moveControl(arrow) {
  const control = Reveal.getCurrentSlide().querySelector(".sheet :is(input, select)");
  if (!control) return;
  if (control.matches("input")) control.stepUp(/Right|Up/.test(arrow) ? 1 : -1);
  else (control[control.selectedIndex + (/Right|Down/.test(arrow) ? 1 : -1)] ?? {}).selected = true;
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

// A key that the speaker's window passes on has no target.
function isForTheDeck({ key, shiftKey, target }) {
  return !(target?.matches("summary, button, select") && (key === " " || shiftKey));
}

// A slide is 4:3, and widens up to 16:9 to fill a wider screen. What fits the first fits the second.
function slideWidth() {
  return Math.round(Math.min(Math.max((768 * innerWidth) / innerHeight || 0, 1024), 1366));
}

// A table grows into the room that its slide leaves: first its text, and then its rows.
function growTables() {
  const sheet = Reveal.getCurrentSlide().querySelector(".sheet:has(table):not(:has(img, .ccl-figure))");
  if (!sheet) return;
  const fitsWith = (property) => (value) => {
    sheet.style.setProperty(property, value);
    const floor = sheet.offsetHeight - parseFloat(getComputedStyle(sheet).paddingBottom);
    const width = sheet.querySelector("h2").offsetWidth;
    return (
      [...sheet.children].every((part) => part.offsetTop + part.offsetHeight <= floor) &&
      [...sheet.querySelectorAll("table")].every((table) => table.offsetWidth <= width)
    );
  };
  sheet.style.removeProperty("--row-gap");
  TABLE_SIZES.map((size) => `${size}px`).some(fitsWith("--table-size"));
  ["0.7em", "0.5em", "0.3em"].some(fitsWith("--row-gap"));
}

async function start() {
  await MathJax.startup.defaultPageReady();
  // The speaker's window lacks the style that hides this copy of each formula.
  for (const copy of document.querySelectorAll(".notes mjx-assistive-mml")) copy.remove();
  addEventListener("keydown", freeMovingKeys, { capture: true });
  addEventListener("keydown", workFigure, { capture: true });
  await Reveal.initialize({
    width: slideWidth(),
    height: 768,
    margin: 0,
    center: false,
    controls: false,
    slideNumber: "c/t",
    hash: true,
    transition: "none",
    scrollActivationWidth: null,
    keyboardCondition: isForTheDeck,
    plugins: [RevealNotes],
  });
  growTables();
  Reveal.on("slidechanged", growTables);
  addEventListener("resize", () => {
    Reveal.configure({ width: slideWidth() });
    growTables();
  });
}

window.MathJax = { options: { enableMenu: false }, startup: { pageReady: start } };
