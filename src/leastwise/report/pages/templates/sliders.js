"use strict";
const fit = JSON.parse(document.getElementById("fit").textContent);
const sliders = [...document.querySelectorAll(".slider [type=range]")];
const boxes = [...document.querySelectorAll(".slider [type=number]")];
/** How far each parameter is from its best. */
const steps = fit.best.map(() => 0);

const sum = (values) => values.reduce((a, b) => a + b, 0);
const OPERATORS = {
  "+": (...terms) => sum(terms),
  "*": (...factors) => factors.reduce((a, b) => a * b),
  "/": (a, b) => a / b,
  "^": Math.pow,
  "==": (a, b) => Number(a === b),
  "<": (a, b) => Number(a < b),
  "<=": (a, b) => Number(a <= b),
  ">": (a, b) => Number(a > b),
  ">=": (a, b) => Number(a >= b),
  // A series of positive terms, so that nothing cancels.
  erf: (x) => {
    if (Math.abs(x) > 6) return Math.sign(x);
    let [term, total] = [x, x];
    for (let n = 1; n < 150; n++) total += term *= (2 * x * x) / (2 * n + 1);
    return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * total;
  },
};

/** A node is a number, or [kind, ...operands]; other functions are those of Math. */
function compute(node, params, row) {
  if (typeof node === "number") return node;
  const [kind, ...operands] = node;
  if (kind === "parameter") return params[operands[0]];
  if (kind === "indexed") return params[operands[0] + row[operands[1]]];
  if (kind === "column") return row[operands[0]];
  const values = operands.map((operand) => compute(operand, params, row));
  return (OPERATORS[kind] ?? Math[kind])(...values);
}

/** By how much the steps change the model's value at each row. */
function changes(rows) {
  const moved = fit.pivot.map((value, place) => value + steps[place]);
  return rows.map(
    (row) => compute(fit.model, moved, row) - compute(fit.model, fit.pivot, row),
  );
}

/** By how much the steps raise the mean squared error. */
function excess() {
  if (fit.root) {
    return sum(fit.root.map((row) => sum(row.map((r, j) => r * steps[j])) ** 2));
  }
  const { rows, residuals, weights } = fit.sample;
  return sum(changes(rows).map((d, i) => weights[i] * d * (d - 2 * residuals[i])));
}

function outline() {
  const { rows, places, gain, dots } = fit.drawing;
  let joined = false;
  const pieces = changes(rows).map((change, i) => {
    if (!places[i] || !Number.isFinite(change)) {
      joined = false;
      return "";
    }
    const point = places[i].map((place, axis) =>
      Math.max(-1e4, Math.min(1e4, place + gain[axis] * change)).toFixed(1),
    );
    const piece = `${joined ? "L" : "M"}${point}${dots ? "h0" : ""}`;
    joined = !dots;
    return piece;
  });
  return pieces.join("");
}

function written(value, digits) {
  if (!Number.isFinite(value)) return "undefined";
  const rounded = Number(value.toPrecision(digits));
  const plain = !rounded || (Math.abs(rounded) >= 1e-4 && Math.abs(rounded) < 1e10);
  return plain ? String(rounded) : rounded.toExponential();
}

function comparison(error) {
  if (steps.every((step) => step === 0)) return "This is the best fit.";
  if (!Number.isFinite(error)) return "The model has no finite value at some row.";
  const ratio = error / fit.mse;
  if (!Number.isFinite(ratio)) return "The best fit has none.";
  if (ratio >= 2) return `${written(ratio, 3)} times that of the best fit`;
  const side = ratio < 1 ? "below" : "above";
  return `${written(100 * Math.abs(ratio - 1), 2)}% ${side} that of the best fit`;
}

/** Bring everything up to date, but for the control that is being used. */
function show(source) {
  steps.forEach((step, place) => {
    const text = written(fit.best[place] + step, fit.digits[place]);
    const slider = sliders[place];
    if (boxes[place] !== source) boxes[place].value = text;
    if (slider !== source) slider.value = (slider.max * step) / fit.spans[place];
    slider.setAttribute("aria-valuetext", text);
  });
  const error = fit.mse + excess();
  document.getElementById("error").textContent = written(error, 6);
  document.getElementById("excess").textContent = comparison(error);
  document.getElementById("moving").setAttribute("d", outline());
}

/** Read a number as people write it; NaN where a comma could mean either thing. */
function read(text) {
  const bare = text.replace(/[−–‒]/g, "-").replace(/[\s']/g, "");
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(bare)) return NaN;
  const commaIsMark = /^[^,]*,[^,.]*$/.test(bare);
  const plain = commaIsMark ? bare.replaceAll(".", "").replace(",", ".") : bare.replaceAll(",", "");
  const powers = "⁰¹²³⁴⁵⁶⁷⁸⁹";
  const digits = [...plain.replace("×10", "e").replace("⁻", "-")].map((letter) =>
    powers.includes(letter) ? powers.indexOf(letter) : letter,
  );
  return Number(digits.join("") || NaN);
}

/** A number box drops a typographic minus or a decimal comma, so put in what they mean. */
function translate(box, event, text) {
  if (!/[^\d.eE+-]/.test(text ?? "")) return;
  event.preventDefault();
  const meant = { ",": ".", "−": "-" }[text];
  if (meant) document.execCommand("insertText", false, meant);
  else if (Number.isFinite(read(text))) {
    box.value = read(text);
    box.dispatchEvent(new Event("input"));
  } else {
    document.getElementById("excess").textContent = "Write that number like -1234.5.";
  }
}

sliders.forEach((slider, place) => {
  const box = boxes[place];
  box.step = `1e${Math.floor(Math.log10(fit.spans[place] / 50))}`;
  box.addEventListener("paste", (event) => translate(box, event, event.clipboardData.getData("text")));
  box.addEventListener("beforeinput", (event) => translate(box, event, event.data));
  box.addEventListener("keydown", (event) => {
    if (event.key === "," || event.key === "−") translate(box, event, event.key);
  });
  slider.addEventListener("input", () => {
    steps[place] = (slider.value / slider.max) * fit.spans[place];
    show(slider);
  });
  box.addEventListener("input", ({ target }) => {
    if (!Number.isFinite(target.valueAsNumber)) return;
    steps[place] = target.valueAsNumber - fit.best[place];
    show(target);
  });
});
document.getElementById("reset").addEventListener("click", () => {
  steps.fill(0);
  show();
});
show();
