// The speaker's window holds two more copies of the deck, in frames. reveal.js keeps them on the projector's
// slide. This keeps them on its deck too, with the same answers open and the same figures.
// The windows talk by messages, since a deck opened from a folder may not reach into another.
(() => {
  const CONTROLS = ".sheet :is(details, input, select, .ccl-flip)";
  const projector = new URLSearchParams(location.search).has("receiver") ? parent.opener : window;
  const others = new Set(projector === window ? [] : [projector]);
  let agreed; // the state that was last sent or received
  let metSpeaker;

  const controls = () => [...document.querySelectorAll(CONTROLS)];
  const valueOf = (control) => (control.matches("button") ? control.textContent : (control.open ?? control.value));
  const state = () => JSON.stringify(controls().map(valueOf));
  const send = (other, message) => other.postMessage({ deck: location.pathname, ...message }, "*");

  function setValue(control, value) {
    if (valueOf(control) === value) return;
    if (control.matches("details")) control.open = value;
    else if (control.matches("button")) control.click();
    else Object.assign(control, { value }).dispatchEvent(new Event("input", { bubbles: true }));
  }

  function shareChange(except) {
    if (state() === agreed) return;
    agreed = state();
    for (const other of others) if (other !== except) send(other, { state: agreed });
  }

  function takeState(text, source) {
    const values = JSON.parse(text);
    controls().forEach((control, at) => setValue(control, values[at]));
    shareChange(source);
  }

  function welcome(copy) {
    others.add(copy);
    send(copy, { state: state(), slide: Reveal.getIndices().h });
  }

  function hearSpeaker({ data, source }) {
    if (source?.parent?.opener !== window || !Reveal.isReady()) return;
    // The speaker's window calls each second, but the deck that opened it may be left sooner: any message will do.
    meet(source.parent);
    if (data.shiftWith) return moveControl(data.shiftWith);
    if (data.isNew) return welcome(source);
    if (data.deck !== location.pathname) return;
    if ("link" in data) document.querySelectorAll(".slides a")[data.link].click();
    if (data.state) takeState(data.state, source);
  }

  function meet(speaker) {
    if (speaker === metSpeaker) return;
    metSpeaker = speaker;
    for (let at = 0; at < speaker.length; at++) welcome(speaker[at]);
    try {
      if (!speaker.passesShiftOn) speaker.eval(`(${passShiftOn})()`);
    } catch {
      // An earlier deck in this folder opened the window, and has done so.
    }
  }

  // Runs in the speaker's window, which would pass a key on without its Shift.
  function passShiftOn() {
    const pass = (event) => {
      if (!event.shiftKey || !event.key.startsWith("Arrow")) return;
      event.stopImmediatePropagation();
      opener.postMessage({ shiftWith: event.key }, "*");
    };
    addEventListener("keydown", pass, { capture: true });
    window.passesShiftOn = true;
  }

  function hearProjector({ data, source }) {
    if (source !== projector || !data.deck) return;
    // reveal.js asks only the copy of the present slide for its events. The other is one slide ahead.
    const slide = data.slide + (location.search.includes("postMessageEvents") ? 0 : 1);
    if (data.deck !== location.pathname) {
      return location.replace(Object.assign(new URL(location), { pathname: data.deck, hash: `/${slide}` }));
    }
    if ("slide" in data && Reveal.isReady()) Reveal.slide(slide);
    takeState(data.state, source);
  }

  function followLinkOnProjector(event) {
    const link = event.target.closest(".slides a");
    if (!link) return;
    event.preventDefault();
    send(projector, { link: [...document.querySelectorAll(".slides a")].indexOf(link) });
  }

  // The notes are copied as HTML, so a listener would be lost. A tab could open over the projector's slides.
  for (const link of document.querySelectorAll(".notes a")) {
    link.setAttribute("onclick", "window.open(this.href, '_blank', 'width=1000,height=700'); return false");
  }
  if (!projector) return;
  agreed = state();
  // After the event's other listeners, and after the whole of a state that is being set.
  for (const type of ["click", "input"]) addEventListener(type, () => queueMicrotask(shareChange));
  addEventListener("toggle", () => shareChange(), { capture: true });
  if (projector === window) return addEventListener("message", hearSpeaker);
  addEventListener("message", hearProjector);
  addEventListener("click", followLinkOnProjector);
  Reveal.on("ready", () => send(projector, { isNew: true }));
})();
