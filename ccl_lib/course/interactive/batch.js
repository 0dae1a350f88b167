const RADIUS = 105;

// As ccl_lib.hard_positives, for one anchor.
function hardPositives({ labels, leastSimilarFirst }, predictions, anchor, k) {
  return leastSimilarFirst[anchor]
    .filter((post) => labels[post] === labels[anchor] && predictions[post] !== predictions[anchor])
    .slice(0, k)
    .sort((a, b) => a - b);
}

// As ccl_lib.contrastive_loss, for one anchor. The slider keeps tau large enough for a plain exp.
function anchorLoss({ cosines }, anchor, positives, tau) {
  if (!positives.length) return 0;
  const logits = cosines[anchor].map((cosine) => cosine / tau);
  const denominator = sum(logits.filter((_, post) => post !== anchor).map(Math.exp));
  const surprises = positives.map((post) => Math.log(denominator / Math.exp(logits[post])));
  return sum(surprises) / positives.length;
}

const pointAt = (angle, radius = RADIUS) => [radius * Math.cos(angle), -radius * Math.sin(angle)];

function addArrow(parent, [x, y], [toX, toY], label) {
  const gap = 13; // clears the two posts
  const tip = Math.hypot(toX - x, toY - y) - gap;
  if (tip <= gap) return;
  addShape(parent, "path", {
    d: `M${gap} 0H${tip}l-7 -3v6l7 -3`,
    transform: `translate(${x} ${y}) rotate(${(Math.atan2(toY - y, toX - x) * 180) / Math.PI})`,
    class: `ccl-arrow ccl-label-${label}`,
    "stroke-width": 1.3,
  });
}

function addPost(svg, post, angle, label) {
  const [x, y] = pointAt(angle);
  const [textX, textY] = pointAt(angle, RADIUS + 24);
  const group = addShape(svg, "g", { class: "ccl-post" });
  addShape(group, "circle", { cx: x, cy: y, r: 20, fill: "transparent" }); // room for a finger
  addShape(group, "text", { x: textX, y: textY }, post);
  const look = { class: `ccl-label-${label}` };
  return label
    ? addShape(group, "rect", { x: x - 7.5, y: y - 7.5, width: 15, height: 15, ...look })
    : addShape(group, "circle", { cx: x, cy: y, r: 8, ...look });
}

start("batch", (batch, find, figure) => {
  const { angles, labels } = batch;
  const [svg, cap, temperature] = ["svg", "[name=k]", "[name=tau]"].map(find);
  const rows = figure.querySelectorAll("tbody tr");
  let predictions = [...batch.predictions];

  addShape(svg, "circle", { r: RADIUS, class: "ccl-guide" });
  const arrows = addShape(svg, "g", {});
  const markers = labels.map((label, post) => addPost(svg, post, angles[post], label));
  markers.forEach((marker, post) => {
    for (const control of [marker.parentNode, rows[post].querySelector("button")]) {
      control.addEventListener("click", () => {
        predictions[post] = 1 - predictions[post];
        draw();
      });
    }
  });

  function drawPost(post, positives, loss) {
    const wrong = predictions[post] !== labels[post];
    const verdict = `${predictions[post]}, ${wrong ? "wrong" : "right"}`;
    const [button, positivesCell, lossCell] = rows[post].querySelectorAll("[class^=ccl-]");
    button.textContent = verdict;
    button.setAttribute("aria-label", `Flip text ${post}, now predicted ${verdict}`);
    positivesCell.textContent = positives.join(", ") || "none";
    lossCell.textContent = positives.length ? loss.toFixed(3) : "\u2013";
    markers[post].classList.toggle("ccl-hollow", wrong);
    for (const positive of positives) {
      addArrow(arrows, pointAt(angles[post]), pointAt(angles[positive]), labels[post]);
    }
  }

  function draw() {
    const [k, tau] = [cap.valueAsNumber, temperature.valueAsNumber];
    const positives = labels.map((_, anchor) => hardPositives(batch, predictions, anchor, k));
    const losses = positives.map((own, anchor) => anchorLoss(batch, anchor, own, tau));
    const anchors = positives.filter((own) => own.length).length;
    arrows.replaceChildren();
    labels.forEach((_, post) => drawPost(post, positives[post], losses[post]));

    const capText = k === batch.noCap ? "no cap" : k;
    cap.setAttribute("aria-valuetext", capText);
    find(".ccl-k").textContent = capText;
    find(".ccl-tau").textContent = tau.toFixed(2);
    find(".ccl-loss").textContent = (sum(losses) / Math.max(anchors, 1)).toFixed(3);
    find(".ccl-anchors").textContent = `${anchors} of ${labels.length}`;
    find(".ccl-pairs").textContent = positives.flat().length;
  }

  return { draw, reset: () => (predictions = [...batch.predictions]) };
});
