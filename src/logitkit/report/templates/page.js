"use strict";

const PAGE_ROWS = 20;
const dataOf = (element) => JSON.parse(element.querySelector("script").textContent);
const count = (value) =>
  value.toLocaleString("en", value < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

function written(value, isCount) {
  if (value === null) return "–";
  if (isCount || value === 0) return value.toLocaleString("en").replace("-", "−");
  const digits = Math.abs(value) < 1e-4 ? value.toExponential(3) : value.toPrecision(4);
  return digits.replaceAll("-", "−");
}

// Only one page of rows is ever in the document, so the number of rows hardly matters.
function browse(element) {
  const columns = dataOf(element);
  const isText = columns.map((column) => typeof column[0] === "string");
  const isCount = columns.map((column) => column.every((value) => value % 1 === 0));
  const texts = columns.filter((_, at) => isText[at]);
  const order = columns[0].map((_, row) => row);
  const searched = order.map((row) => texts.map((each) => each[row]).join(" ").toLowerCase());
  const search = element.querySelector("input");
  const headings = [...element.querySelectorAll("th")];
  const [previous, next] = element.querySelectorAll(".pager button");
  let found = order;
  let start = 0;

  function show(from) {
    start = from;
    const body = element.querySelector("tbody");
    const rows = found.slice(start, start + PAGE_ROWS);
    body.replaceChildren();
    for (const row of rows) {
      const line = body.insertRow();
      columns.forEach((column, at) => {
        const cell = line.insertCell();
        cell.textContent = isText[at] ? column[row] : written(column[row], isCount[at]);
        cell.classList.toggle("number", !isText[at]);
      });
    }
    previous.disabled = start === 0;
    next.disabled = start + PAGE_ROWS >= found.length;
    previous.hidden = next.hidden = found.length <= PAGE_ROWS;
    element.querySelector("output").textContent = rows.length
      ? `${count(start + 1)}–${count(start + rows.length)} of ${count(found.length)}`
      : "Nothing in this table matches.";
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    found = order.filter((row) => words.every((word) => searched[row].includes(word)));
    show(0);
  }

  function sortBy(at) {
    const current = headings[at].getAttribute("aria-sort");
    const rising = current ? current === "descending" : isText[at];
    const sign = rising ? 1 : -1;
    const values = columns[at];
    const alphabet = new Intl.Collator("en", { numeric: true });
    order.sort((a, b) => {
      if (isText[at]) return sign * alphabet.compare(values[a], values[b]);
      return (values[a] === null) - (values[b] === null) || sign * (values[a] - values[b]);
    });
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[at].setAttribute("aria-sort", rising ? "ascending" : "descending");
    filter();
  }

  headings.forEach((heading, at) => {
    heading.classList.toggle("number", !isText[at]);
    heading.addEventListener("click", () => sortBy(at));
  });
  search.addEventListener("input", filter);
  previous.addEventListener("click", () => show(start - PAGE_ROWS));
  next.addEventListener("click", () => show(start + PAGE_ROWS));
  filter();
}

function slide(element) {
  const { cuts, flagged: [negatives, positives] } = dataOf(element);
  const slider = element.querySelector("input");
  const share = (part, whole) => (whole ? `${((100 * part) / whole).toFixed(1)}%` : "–");

  function show() {
    const at = slider.valueAsNumber;
    const [caught, alarms] = [positives[at], negatives[at]];
    const [missed, cleared] = [positives[0] - caught, negatives[0] - alarms];
    const values = {
      threshold: cuts[at],
      caught: count(caught),
      alarms: count(alarms),
      missed: count(missed),
      cleared: count(cleared),
      precision: share(caught, caught + alarms),
      recall: share(caught, positives[0]),
      accuracy: share(caught + cleared, positives[0] + negatives[0]),
      f1: share(2 * caught, 2 * caught + alarms + missed),
    };
    for (const [name, value] of Object.entries(values)) {
      element.querySelector(`[data-show=${name}]`).textContent = value;
    }
    slider.setAttribute("aria-valuetext", cuts[at]);
  }

  slider.addEventListener("input", show);
  show();
}

document.querySelectorAll(".browser").forEach(browse);
document.querySelectorAll(".slider").forEach(slide);
