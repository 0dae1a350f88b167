const SIZE = { width: 1200, height: 700 };

// A chapter's tables were not made for a slide, so whatever is too large is shrunk.
function fit() {
  const content = Reveal.getCurrentSlide().querySelector(".fitted");
  content.style.zoom = 1;
  content.style.zoom = Math.min(
    1,
    SIZE.width / content.scrollWidth,
    SIZE.height / content.scrollHeight,
  );
  Reveal.layout();
}

async function start() {
  await MathJax.startup.defaultPageReady();
  await Reveal.initialize({
    ...SIZE,
    hash: true,
    transition: "none",
    scrollActivationWidth: null,
    // Keys belong to a figure or a quiz while it has the focus. A click beside it gives them back.
    keyboardCondition: (event) => !event.target.closest(".output .fitted, .quiz summary"),
    plugins: [RevealNotes],
  });
  Reveal.on("slidechanged", fit);
  document.addEventListener("toggle", fit, true);
  fit();
}

window.MathJax = { options: { enableMenu: false }, startup: { pageReady: start } };
